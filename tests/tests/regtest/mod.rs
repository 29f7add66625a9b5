//! Zebra, the detector and the wallet as real processes.

pub mod binaries;
mod process;
pub mod zebra;
