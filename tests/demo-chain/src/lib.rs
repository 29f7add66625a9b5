//! A Zcash chain in memory, for demos and tests that have no node.
//!
//! It is shaped like regtest with every upgrade active from height 1, holds consensus-encoded
//! blocks, and serves the part of Zebra's JSON-RPC that the detector and the example wallet use.
//! A transaction sent to it is verified. What it mines on request is not: the faucet's payments and
//! the *synthetic* rows have zeros for proofs and signatures. Headers carry no proof of work and
//! no block commitments.
//!
//! Its server is also the *native helper* of the web wallet: it drafts, proves and signs payments
//! from the faucet, for a caller that attaches the clues.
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
mod helper;
mod ledger;
mod rpc;
mod server;
pub mod synthetic;
pub mod unproved;
mod verify;

pub use chain::DemoChain;
pub use server::Server;
pub use verify::{DEFAULT_MAX_DATACARRIER_BYTES, Refusal};
