//! What zcash-omr wallets and detectors send each other: messages, routes and limits.
//!
//! A **detector** is a server that finds a wallet's Zcash payments without learning which they are.
//! The wallet and the detector both build on this crate, so that they agree on every byte. It does
//! no I/O.
//!
//! **An app does not need this crate.** A wallet uses `zcash-omr`, whose page introduces the SDK,
//! and an operator runs the `omr-detector` program. Come here to work on either side, to write a
//! tool that talks to a detector, or to read the specifications in [`drafts`]. Most of the crate
//! implements [Specification] in the detector protocol draft, whose [Terminology] defines the words
//! used here.
//!
//! # Finding your way
//!
//! | To | See |
//! |---|---|
//! | Make a request's path and query | [`routes`] |
//! | Put a payload in a binary message, or take it out | [`Kind`] |
//! | Read a detector's status, or its error | [`Status`], [`Problem`] |
//! | Learn how many outputs the chain has up to a block | [`Mark`] |
//! | Read the clues out of a transaction | [`rows`] |
//! | Ask which clues are a wallet's, and fetch their outputs privately | [`retrieval`], [`Record`] |
//! | See spends and change without a scan | [`markers`] |
//! | Make a note's Merkle path without a scan | [`paths`], [`tree`] |
//! | Get compact blocks and the mempool, or broadcast | [`lightwalletd`], [`compact`] |
//! | Check another server's blocks against the detector's | [`Summary`], [`page_hash`] |
//! | Get the part of an output that holds its memo | [`Detail`] |
//!
//! The constants on this page include the protocol's [Limits].
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `directory` | The `directory` module: the messages that look up an address by name, privately |
//! | `vault` | The `vault` module: the messages of oblivious storage |
//! | `insecure` | Toy parameters for the constant digest, which give its secrets away. For tests only |
//!
//! # Example
//!
//! Every binary body has a version, a kind and a checksum around its payload, so a receiver notices
//! one that was cut off.
//!
//! ```
//! use zcash_omr_protocol::Kind;
//!
//! let handle = [7; 32];
//! let message = Kind::Handle.seal(&handle);
//! assert_eq!(Kind::Handle.open(&message)?, handle);
//! assert!(Kind::Handle.open(&message[..20]).is_err());
//! # Ok::<(), zcash_omr_protocol::Error>(())
//! ```
//!
//! [Specification]: crate::drafts::detector_protocol#specification
//! [Terminology]: crate::drafts::detector_protocol#terminology
//! [Limits]: crate::drafts::detector_protocol#limits

pub mod compact;
#[cfg(feature = "directory")]
pub mod directory;
pub mod drafts;
mod error;
pub mod lightwalletd;
pub mod markers;
mod messages;
pub mod paths;
mod pool;
mod record;
pub mod retrieval;
pub mod routes;
pub mod rows;
mod summary;
pub mod text;
pub mod tree;
#[cfg(feature = "vault")]
pub mod vault;
mod wire;

pub use error::{Error, Result};
pub use messages::{Kind, Mark, NodeProblem, Problem, Status, Subscribed};
pub use pool::{PerPool, Pool};
pub use record::{Detail, Record};
pub use summary::{Summary, page_hash};
pub use wire::{checked, with_checksum};

/// The version that starts every message.
pub const VERSION: u8 = 1;
/// The version of the set of routes that a detector serves. It is the highest number that starts a
/// path, as in `/v2/digest`.
pub const PROTOCOL: u8 = 2;
/// The most rows in one digest or fetch, and the most outputs in one private fetch of details or pieces.
pub const PAGE_ROWS: u64 = 1 << 19;
/// The most outputs in one download of markers or of pieces, and the most nullifiers.
pub const MARKER_ITEMS: u64 = 1 << 15;
/// The most blocks in one download of markers.
pub const MARKER_BLOCKS: u32 = 1 << 14;
/// The most outputs in one page of the scan or one download of details, and the most nullifiers.
pub const PAGE_OUTPUTS: u64 = 1 << 13;
/// The most blocks in one page of the scan.
pub const PAGE_BLOCKS: u32 = 1000;
/// A bound on the rows, the outputs and the nullifiers of one block. It follows from the size of a
/// block, since the smallest of them, a Sapling spend, takes 352 bytes.
pub const BLOCK_ITEMS: u64 = 6000;
/// Every height is below this, which keeps arithmetic on them in range.
pub const MAX_HEIGHT: u32 = 1 << 31;
/// The deepest reorg that nodes follow, in blocks.
pub const REORG_DEPTH: u32 = 1000;
/// The most [`Mark`]s in one response.
pub const MAX_MARKS: u32 = REORG_DEPTH + 1;
/// The HTTP status which says that a request's tip is no longer on the detector's chain.
pub const CHAIN_CHANGED: u16 = 409;
/// How far a tip's time may be behind the clock before the chain counts as stale. It is the slack that
/// consensus allows a block's time, and covers a clock that is an hour off.
pub const STALE_SECONDS: u64 = 90 * 60;

/// The constant digest's parameter set with this name. Only a build for tests knows the toy one.
pub fn constant_parameters(name: &str) -> Option<omr::constant::Parameters> {
    match name {
        "compact" => Some(omr::constant::COMPACT),
        #[cfg(feature = "insecure")]
        "insecure" => Some(omr::constant::INSECURE_COMPACT),
        _ => None,
    }
}

/// A block hash or txid in hex, reversed as nodes show it.
pub fn display_hash(hash: &[u8; 32]) -> String {
    hex::encode(hash.iter().rev().copied().collect::<Vec<u8>>())
}

/// Reads a hash that [`display_hash`] wrote. Gives `None` unless the text is 64 hex digits.
pub fn parse_hash(text: &str) -> Option<[u8; 32]> {
    let mut hash: [u8; 32] = hex::FromHex::from_hex(text).ok()?;
    hash.reverse();
    Some(hash)
}
