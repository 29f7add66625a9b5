//! The untrusted detector for zcash-omr wallets.
//!
//! It follows a chain, keeps every shielded output and candidate clue in flat files, and computes
//! digests and private fetches for wallets without learning their results. Most operators want the
//! `omr-detector` binary; [`start`] runs the same service inside another program.

#[doc(hidden)]
pub mod bench;
mod block;
mod error;
mod follower;
mod http;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod memory;
mod service;
mod source;
mod store;
mod subscriptions;

pub use error::Error;
pub use service::{Config, Running, start};
pub use source::SourceConfig;
