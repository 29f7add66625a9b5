//! What the modules in `bin/` share. Each exports a part of the bridge to JavaScript, as
//! `sdk-bridge/ts/core.ts` describes it.

mod secrets;

pub use secrets::{Bytes, Text, secret_bytes, secret_text, with_secrets};
use wasm_bindgen::prelude::*;
use zcash_omr_bridge as bridge;

/// What a call throws.
#[wasm_bindgen(getter_with_clone)]
pub struct Failure {
    /// An `ErrorCode` of TypeScript's.
    #[wasm_bindgen(readonly)]
    pub code: String,
    /// One line, with no secret in it.
    #[wasm_bindgen(readonly)]
    pub message: String,
}

impl From<bridge::Failure> for Failure {
    fn from(failure: bridge::Failure) -> Self {
        Self { code: failure.code.into(), message: failure.message }
    }
}
