//! Runs a [`zcash_omr::Wallet`] against its servers, keeps its state in a file, and sends from it.
//!
//! The wallet itself does no I/O. This crate carries its requests over HTTP and gRPC, sends them again when
//! they fail, and spreads its computing over all cores. Every call blocks, so from async code make it on a
//! thread that may block.
//!
//! # Open a wallet, sync and pay
//!
//! This needs the `send` feature.
//!
//! ```no_run
//! # #[cfg(feature = "send")]
//! # fn pay(phrase: &str, uri: &str) -> Result<(), Box<dyn std::error::Error>> {
//! use zcash_omr::{Birthday, Keys, Network, PaymentRequest, SyncOptions, Wallet, seed_from_phrase};
//! use zcash_omr_net::{Cancel, OpenWallet, Options, Pay, ProposeOptions, Servers, StateFile};
//!
//! let seed = seed_from_phrase(phrase, "")?;
//! let keys = Keys::from_seed(&seed[..], Network::Test, 0)?;
//! let servers = Servers::open(Network::Test, "https://detector.example", &Options::default())?;
//! let file = StateFile::open("wallet.state")?;
//! let birthday = Birthday::Height(4_200_000); // The height at which the account was made.
//! let wallet = Wallet::open(keys, file.load()?.as_deref(), birthday)?;
//! let wallet = OpenWallet::new(wallet, file, servers, SyncOptions::default());
//!
//! wallet.sync()?;
//! println!("{:?}", wallet.snapshot().balance);
//!
//! let (payments, cancel) = (Pay::from_request(&PaymentRequest::parse(uri)?)?, Cancel::new());
//! let proposal = wallet.propose(&payments, &ProposeOptions::default(), &cancel)?;
//! println!("the fee is {} zatoshis, and it reveals {:?}", proposal.fee(), proposal.reveals());
//!
//! // Sending is the user's consent to those terms, so ask first.
//! let sent = wallet.send(&proposal, &seed[..], 0, &cancel, |step| println!("{step:?}"))?;
//! println!("sent in {}", sent.txid);
//! # Ok(()) }
//! ```
//!
//! # Where to start
//!
//! An [`OpenWallet`] holds a wallet, its storage and its servers, for threads to share. It can keep syncing
//! on a clock, and send meanwhile.
//!
//! A program that only receives, on one thread, can keep the [`Wallet`](zcash_omr::Wallet) itself and use
//! the parts:
//!
//! 1. Name the servers with [`Servers::open`].
//! 2. Lock and read the saved state with [`StateFile`], or with a [`Storage`] of your own.
//! 3. Call [`Servers::sync`]. Or call [`Servers::sync_with`], which also reports progress, shows the first
//!    spendable notes while the rest of the sync goes on, and can be cancelled.
//! 4. Handle the wallet's events, acknowledge them, and call [`Storage::save_changes`].
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `send` | [`OpenWallet::propose`], [`OpenWallet::send`] and the calls for hardware signers. It brings a prover that uses all cores, and Sapling's parameters, which make a program 51 MB larger. It includes `node` |
//! | `node` | [`Node`], a client for Zebra's JSON-RPC. It includes `secrets` |
//! | `secrets` | [`secrets`], which reads phrase, seed and key files, and [`files`], for other files that a user names |
//! | `vault` | [`Detector::run_vault`], for private backups on a detector |
//! | `directory` | [`Detector::run_look_up`], for private look-up of an address by name |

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
