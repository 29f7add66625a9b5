//! Random oblivious transfers from the server to the client, made ahead of the inputs (§5.6).
//!
//! `cryprot-ot` has the same protocols, but only over its own QUIC connections on Tokio, which neither
//! WebAssembly nor a core with no I/O can use.

pub(crate) mod base;
pub(crate) mod extension;
mod pads;

pub(crate) use pads::Pads;

/// The size of the server's first message.
pub const OFFER_BYTES: usize = base::COUNT * base::OFFER_BYTES;

/// The size of the client's preprocessing message for this many inputs.
pub const fn preprocessing_bytes(inputs: usize) -> usize {
    base::COUNT * base::REPLY_BYTES + extension::message_bytes(inputs * crate::steps::TRANSFERS)
}
