//! A Zcash chain in memory, for demos and tests that have no node.
//!
//! It is shaped like regtest with every upgrade active from height 1, holds consensus-encoded
//! blocks, and serves the part of Zebra's JSON-RPC that the detector and the example wallet use.
//! A transaction sent to it is verified, and enters a mempool. What it mines on request is not verified: the
//! faucet's payments and the *synthetic* rows have zeros for proofs and signatures. Headers carry no
//! proof of work and no block commitments.
//!
//! It takes nothing from `zcash-omr-send`, so it is an independent check of what that crate builds.
//!
//! ```
//! let chain = demo_chain::DemoChain::new();
//! assert_eq!(chain.mine_synthetic(400), 2); // At most 330 rows a block.
//! let server = chain.serve("127.0.0.1:0")?;
//! assert!(server.url().starts_with("http://127.0.0.1:"));
//! # Ok::<(), std::io::Error>(())
//! ```

pub mod baseline;
mod block;
mod chain;
mod client;
mod consensus;
pub mod draft;
pub mod faucet;
mod ledger;
mod refusal;
mod rpc;
mod server;
mod settings;
pub mod synthetic;
pub mod unproved;
mod verify;

pub use chain::{DemoChain, Orphans};
pub use client::{Client, RpcError};
pub use consensus::{REGTEST, Regtest};
pub use refusal::Refusal;
pub use server::Server;
pub use settings::DEFAULT_MAX_DATACARRIER_BYTES;
