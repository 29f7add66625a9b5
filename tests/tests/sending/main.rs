//! `zcash-omr-send`, with the notes of a wallet that has synced with the demo chain.

mod fixture;
mod proposing;
mod proving;
mod shapes;
mod signer;
