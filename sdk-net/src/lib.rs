//! Runs a [`zcash_omr::Wallet`] against its servers, and keeps its state in a file.
//!
//! The wallet itself does no I/O. This crate carries its requests over HTTP and gRPC, sends them again
//! when they fail, and spreads its computing over all cores. Every call blocks, so from async code make
//! it on a thread that may block.
//!
//! ```no_run
//! use zcash_omr::{Birthday, EventKind, Keys, SyncOptions, Wallet};
//! use zcash_omr_net::{Options, Servers, StateFile, Storage};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let keys = Keys::from_viewing_key(std::fs::read_to_string("viewing-key.txt")?.trim())?;
//!
//!     // With two operators, neither can invent or hide a payment.
//!     let mut options = Options::default();
//!     options.lightwalletd = Some("https://lightwalletd.example".into());
//!     let servers = Servers::open(keys.network(), "https://detector.example", &options)?;
//!
//!     let mut file = StateFile::open("wallet.state")?;
//!     let birthday = Birthday::Height(3_500_000); // The height at which the account was made.
//!     let mut wallet = Wallet::open(keys, file.load()?.as_deref(), birthday)?;
//!     servers.sync(&mut wallet, SyncOptions::default(), &mut file)?;
//!
//!     for event in wallet.events() {
//!         if let EventKind::Payment(payment) = &event.kind {
//!             println!("received {} zatoshis in {}", payment.amount(), payment.txid());
//!         }
//!         wallet.acknowledge(event.id);
//!     }
//!     file.save_changes(&mut wallet)?;
//!     println!("{:?}", wallet.balance());
//!     Ok(())
//! }
//! ```
//!
//! [`Servers::sync_with`] also reports progress, gives the preview's spendable notes while the scan goes
//! on, and can be cancelled. [`Storage`] keeps the state elsewhere than in a file.
//! An [`OpenWallet`] holds a wallet, its storage and its servers for threads to share: it keeps syncing on a
//! clock, and sends meanwhile.
//!
//! | Feature | Adds |
//! |---|---|
//! | `send` | `OpenWallet`'s `propose`, `send`, `export_pczt` and `send_pczt`, and the next two |
//! | `node` | `Node`, a client for Zebra's JSON-RPC, and the next |
//! | `secrets` | `secrets`, which reads phrase, seed and key files, and `files`, for other files that people name |
//! | `vault`, `directory` | `Detector`, which runs a vault or a look-up of names |

mod cancel;
mod connector;
#[cfg(any(feature = "directory", feature = "vault"))]
mod detector;
mod endpoint;
mod error;
mod file_lock;
#[cfg(feature = "secrets")]
pub mod files;
mod network_thread;
#[cfg(feature = "node")]
mod node;
mod open_wallet;
mod options;
mod retry;
#[cfg(feature = "secrets")]
pub mod secrets;
mod servers;
mod state_file;
mod storage;
mod sync;
mod traffic;
mod updates;
mod workers;

pub use cancel::Cancel;
#[cfg(any(feature = "directory", feature = "vault"))]
pub use detector::Detector;
pub use error::{Error, Result};
#[cfg(feature = "node")]
pub use node::Node;
pub use open_wallet::OpenWallet;
#[cfg(feature = "send")]
pub use open_wallet::{SendStep, Sent};
pub use options::Options;
pub use servers::Servers;
pub use state_file::StateFile;
pub use storage::Storage;
pub use traffic::Traffic;
pub use updates::{Snapshot, Update};
#[cfg(feature = "send")]
pub use zcash_omr_send::{Amount, Pay, Proposal, ProposeOptions, Reveal};
