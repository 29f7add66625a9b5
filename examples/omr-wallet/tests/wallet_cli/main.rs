//! `omr-wallet` through its real binary.

mod key_files;
mod qr;
mod requests;
mod send;
mod servers;
mod support;
mod sync;
mod vault;
