//! The bridge, exported to JavaScript. `sdk-bridge/ts/core.ts` describes the same items.

#![expect(missing_docs, reason = "each item is documented in zcash-omr-bridge")]

#[cfg(feature = "directory")]
pub mod directory;
#[cfg(feature = "vault")]
pub mod vault;
#[cfg(feature = "wallet")]
pub mod wallet;

use wasm_bindgen::prelude::*;
use zcash_omr_bridge as bridge;

#[wasm_bindgen(getter_with_clone)]
pub struct Failure {
    #[wasm_bindgen(readonly)]
    pub code: String,
    #[wasm_bindgen(readonly)]
    pub message: String,
}

impl From<bridge::Failure> for Failure {
    fn from(failure: bridge::Failure) -> Self {
        Self { code: failure.code.into(), message: failure.message }
    }
}
