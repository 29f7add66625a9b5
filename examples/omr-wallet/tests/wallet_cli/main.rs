//! `omr-wallet` through its real binary.

mod hosted_node;
mod key_files;
mod operators;
mod qr;
mod requests;
mod send;
mod servers;
mod state;
mod support;
mod sync;
mod vault;
