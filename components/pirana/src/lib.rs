//! *PIRANA: Faster Multi-query PIR via Constant-weight Codes*, over BFV.
//!
//! The database is a list of equal-sized entries, cut into **runs** of 4,096. A run fills a **column**, an entry in
//! each SIMD slot. Runs are encoded on their own and are no larger than their entries, so the database grows by
//! appending, and a query costs only the runs that it names.
//!
//! A [`Query`] encrypts, in each slot that it reads, the constant-weight codeword of a column. The server multiplies
//! pairs of its ciphertexts into a selection vector for each column, takes the inner product with the payloads, and
//! packs the result by rotations. For one entry that is the paper's §3.
//!
//! For a batch, the paper's §4 stores three copies of the database, so that the reads can be in different buckets,
//! which one packing keeps apart. Here the other copies are rotations of the one that is stored. Those give reads
//! different slots (`batch_code`), but entries that share a bucket would share it in every copy. So there are no
//! buckets: the server packs in three ways, and the client solves for the entries (`packing`).

mod batch_code;
mod client;
mod code;
#[cfg(feature = "insecure")]
mod disclosed;
pub mod keyword;
#[cfg(feature = "labelled")]
pub mod labelled;
mod layout;
mod packing;
#[cfg(feature = "server")]
mod server;

pub use client::{Draft, Extractor, Query};
#[cfg(feature = "insecure")]
pub use disclosed::Disclosed;
pub use layout::{Layout, MAX_BATCH, MAX_PAYLOAD_BYTES, PARAMETERS, RUN_ENTRIES, SECRET_WEIGHT};
use omr_ring::DecodeError;
#[cfg(feature = "server")]
pub use server::{Answer, BLOCK_WORDS, Server, run_blocks};

/// What went wrong with a query or an answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The payload size is not supported.
    #[error("a payload must be 1 to {MAX_PAYLOAD_BYTES} bytes, not {0}")]
    PayloadSize(usize),
    /// The batch size is not supported.
    #[error("a batch must be 1 to {MAX_BATCH} entries, not {0}")]
    BatchSize(usize),
    /// The range is empty, or too long for the noise budget.
    #[error("a query must cover 1 to {limit} runs, not {runs}")]
    Range {
        /// The runs asked for.
        runs: u64,
        /// The most that the layout allows.
        limit: u64,
    },
    /// The caller asked for more entries than the batch, or for one outside the range.
    #[error("the wanted entries do not fit the query's batch and range")]
    Wanted,
    /// A query or an answer has the wrong size or form for its layout and range.
    #[error(transparent)]
    Malformed(#[from] DecodeError),
    /// The batch code could not place every entry that labels needed, which has probability 2^-20.
    #[error("these items cannot be looked up together: split them")]
    Unplaced,
    /// The answer does not decrypt to the entries that were asked for.
    #[error("the answer is corrupt")]
    CorruptAnswer,
}

#[cfg(test)]
mod tests;
