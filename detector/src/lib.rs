//! The untrusted detector for zcash-omr wallets.
//!
//! It follows a chain, keeps every shielded output and candidate clue in flat files, serves
//! compact blocks and the mempool, relays transactions, and computes digests and private fetches for
//! wallets without learning their results.
//! Most operators want the `omr-detector` binary; [`start`] runs the same service inside another program.
//!
//! The features `cluster`, `directory` and `vault` are on by default, and each can be left out.

// Some shared code serves only those.
#![cfg_attr(
    not(all(feature = "cluster", feature = "directory", feature = "vault")),
    allow(dead_code)
)]

mod background;
#[doc(hidden)]
pub mod bench;
mod block;
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod config;
#[cfg(feature = "directory")]
mod directory;
mod error;
mod files;
mod follower;
mod http;
mod item_file;
mod memory;
mod mempool;
mod metrics;
mod migration;
mod node_watch;
#[doc(hidden)]
pub mod parsers;
mod service;
mod source;
mod store;
mod subscriptions;
mod sweep;
mod table;
mod text;
mod threads;
mod tokens;
mod usage;
#[cfg(feature = "vault")]
mod vaults;

pub use config::Config;
pub use error::Error;
pub use service::{Running, start};
pub use source::SourceConfig;
