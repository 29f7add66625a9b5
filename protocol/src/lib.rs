//! What zcash-omr wallets and detectors send each other: messages, routes and limits.
//!
//! `zip-drafts/draft-zcash-omr-detector-protocol.md` specifies every byte. Apps use the `zcash-omr`
//! crate, and need none of this.

pub mod compact;
#[cfg(feature = "directory")]
pub mod directory;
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
/// The set of routes that a detector serves. It is the highest number that starts a path.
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
/// No block has more rows, outputs or nullifiers. The smallest, a Sapling spend, takes 352 bytes.
pub const BLOCK_ITEMS: u64 = 6000;
/// Every height is below this, which keeps arithmetic on them in range.
pub const MAX_HEIGHT: u32 = 1 << 31;
/// The deepest reorg that nodes follow.
pub const REORG_DEPTH: u32 = 1000;
/// The most marks in one answer.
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

/// Reads [`display_hash`].
pub fn parse_hash(text: &str) -> Option<[u8; 32]> {
    let mut hash: [u8; 32] = hex::FromHex::from_hex(text).ok()?;
    hash.reverse();
    Some(hash)
}
