//! The program of `docs/rust.md`.

include!(concat!(env!("OUT_DIR"), "/receive.rs"));
