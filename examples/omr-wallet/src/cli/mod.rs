//! The commands: their options, and what they print.

pub mod address;
mod input;
pub mod inspect;
mod progress;
pub mod qr;
pub mod send;
pub mod sync;
mod syncing;
pub mod terminal;
pub mod vault;
