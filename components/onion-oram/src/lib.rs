//! *Onion Ring ORAM: Efficient Constant Bandwidth Oblivious RAM from (Leveled) TFHE*, as a store of named
//! values whose client keeps nothing but a secret.
//!
//! The server holds a tree of buckets. An access has it add up one slot of each bucket on a path, and an
//! eviction has it permute buckets under encrypted swap bits.
//!
//! Both follow one public schedule of **steps** ([`Shape`]). The client **commits** each with a sealed
//! **entry** in the server's log, and the client's state is whatever that log gives. So a step happens
//! whole or not at all, and any client can go on where another stopped. Every slot that a step names
//! follows from entries committed before it, so a step that is tried again names the same ones.

mod client;
mod parameters;
#[cfg(feature = "server")]
pub mod server;
mod shape;
mod waksman;

pub use client::{Client, Operation, Outcome, Phase, Request};
use omr_ring::DecodeError;
pub use shape::{MAX_LEVELS, MAX_NAME_BYTES, MAX_VALUE_BYTES, MIN_LEVELS, Shape};

/// The kinds of request. Each but `Log` starts with the shape and the **head**: a hash of the last entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// The entries from a version on.
    Log,
    /// The first step, which makes the store.
    Create,
    /// The slots that the next step needs.
    Read,
    /// Any later step.
    Commit,
}

/// What went wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The shape is not supported.
    #[error(
        "a vault has {MIN_LEVELS} to {MAX_LEVELS} levels, values of 1 to {MAX_VALUE_BYTES} bytes, and a format that this release knows"
    )]
    Shape,
    /// A name is empty or too long.
    #[error("a name must have 1 to {MAX_NAME_BYTES} bytes, not {0}")]
    Name(usize),
    /// A value is too long for the store.
    #[error("the value is over this vault's limit of {0} bytes")]
    Value(usize),
    /// There is no room for another name.
    #[error("the vault is full, with {0} records: delete one first")]
    Full(usize),
    /// A message has the wrong size or form.
    #[error(transparent)]
    Malformed(#[from] DecodeError),
    /// A request is not one that the schedule allows now.
    #[error("the request does not fit the vault's next step")]
    Unscheduled,
    /// The head that a request names is not the server's.
    #[error("another device is using the vault: try again")]
    Conflict,
    /// The server no longer has a store that the client saw.
    #[error(
        "the detector no longer has this vault, which has expired, or was erased or lost: open it again to start an empty one"
    )]
    Gone,
    /// The log is not one that the client wrote, or is older than one that it saw.
    #[error(
        "the vault's log has been altered or rolled back, or the vault was erased and made anew"
    )]
    TamperedLog,
    /// A block is not the one that the client wrote. The operation ran to its end all the same.
    #[error("a record in the vault has been altered")]
    TamperedBlock,
    /// A bucket ran out of room or of dummies, which has probability 2^-80.
    #[error("a bucket of the vault overflowed")]
    Overflow,
}

/// Takes the next `N` bytes of a message.
fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], DecodeError> {
    let (first, rest) = (bytes.split_first_chunk())
        .ok_or(DecodeError::Length { expected: N, actual: bytes.len() })?;
    *bytes = rest;
    Ok(*first)
}

#[cfg(test)]
mod tests;
