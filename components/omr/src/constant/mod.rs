//! The constant digest: PerfOMR in full, in two phases.
//!
//! **Phase 1** turns each batch of N rows into an encrypted **match vector**, whose slots are
//! non-zero exactly at the recipient's rows: it decrypts the clues under BFV and range-checks them
//! (§5.2.1 for `wide`, §6 for `compact`).
//!
//! **Phase 2** compresses the match vectors and records of any range into one digest, whose size
//! depends only on the capacity and the record size. It uses SophOMR's power sums in place of
//! PerfOMR's §5.2.2 and §5.2.3.

#[cfg(feature = "server")]
mod circuit;
#[cfg(feature = "server")]
mod compress;
#[cfg(feature = "server")]
mod detector;
mod field;
mod parameters;
mod power_sums;
mod recipient;

#[cfg(feature = "server")]
pub use compress::Compressor;
#[cfg(feature = "server")]
pub use detector::{Detector, MatchKey, Row};
use omr_ring::DecodeError;
#[cfg(feature = "insecure")]
pub use parameters::INSECURE_COMPACT;
pub use parameters::{COMPACT, Parameters, WIDE};
pub use power_sums::{MAX_BATCHES, MAX_CAPACITY, Request};
pub use recipient::{Decoded, Recipient};

/// Why a constant digest cannot be made or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The capacity is not supported.
    #[error("the capacity must be 1 to {MAX_CAPACITY}, not {0}")]
    Capacity(usize),
    /// The record size is not supported.
    #[error("a record must be 1 to 4,096 bytes, not {0}")]
    RecordSize(usize),
    /// The range is empty, or too long for the noise budget.
    #[error("a digest must cover at least one row and at most {MAX_BATCHES} batches")]
    Range,
    /// A key chunk, match vector or digest has the wrong size or form.
    #[error(transparent)]
    Malformed(#[from] DecodeError),
}

#[cfg(test)]
mod tests;
