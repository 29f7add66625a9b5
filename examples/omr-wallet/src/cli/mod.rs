//! The commands: their options, and what they print.

pub mod address;
mod birthday;
mod input;
pub mod inspect;
pub mod new;
mod progress;
pub mod qr;
mod recipient;
pub mod send;
pub mod sync;
mod syncing;
pub mod terminal;
pub mod vault;
pub mod viewing_key;
