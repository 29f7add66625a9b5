//! The detector's HTTP protocol.

#[cfg(feature = "directory")]
pub mod directory;
pub(crate) mod effects;
pub(crate) mod http;
pub(crate) mod messages;
pub(crate) mod tables;
#[cfg(feature = "vault")]
pub mod vault;
pub(crate) mod wire;

/// The version that starts every message and route.
pub const VERSION: u8 = 1;
/// The most rows in one digest or fetch.
pub const PAGE_ROWS: u64 = 1 << 19;
/// The most records in one download, and the most nullifiers.
pub const PAGE_RECORDS: u64 = 1 << 13;
/// Every height is below this, which keeps arithmetic on them in range.
pub const MAX_HEIGHT: u32 = 1 << 31;
/// The deepest reorg that nodes follow.
pub const REORG_DEPTH: u32 = 1000;
/// The most marks in one answer.
pub const MAX_MARKS: u32 = REORG_DEPTH + 1;
/// The HTTP status which says that a request's tip is no longer on the detector's chain.
pub const CHAIN_CHANGED: u16 = 409;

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
