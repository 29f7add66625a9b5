//! The program of `docs/guides/own-builder.md`.

include!(concat!(env!("OUT_DIR"), "/own-builder.rs"));
