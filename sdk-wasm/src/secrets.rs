//! Calls that leave no secret in a module's memory.
//!
//! wasm-bindgen frees a returned `Vec` or `String` without wiping it, and moves leave copies of keys on the
//! stack, which in WebAssembly is part of that memory.

use wasm_bindgen::prelude::*;
use zcash_omr_bridge as bridge;
use zeroize::{Zeroize, Zeroizing};

use crate::Failure;

/// Half of the stack that the linker gives a module, and more than any call uses.
const WIPED_STACK_BYTES: usize = 512 << 10;

#[wasm_bindgen]
extern "C" {
    /// Bytes in JavaScript's memory.
    #[wasm_bindgen(js_name = Uint8Array, typescript_type = "Uint8Array")]
    pub type Bytes;

    #[wasm_bindgen(constructor, js_class = "Uint8Array")]
    fn new(bytes: &[u8]) -> Bytes;

    /// A string in JavaScript's memory.
    #[wasm_bindgen(js_name = String, typescript_type = "string")]
    pub type Text;
}

/// Runs `call`, and wipes the stack that it used.
pub fn with_secrets<T>(call: impl FnOnce() -> Result<T, bridge::Failure>) -> Result<T, Failure> {
    let result = in_own_frame(call);
    wipe_stack();
    Ok(result?)
}

/// [`with_secrets`], for a call whose result is itself a secret.
pub fn secret_bytes(
    call: impl FnOnce() -> Result<Zeroizing<Vec<u8>>, bridge::Failure>,
) -> Result<Bytes, Failure> {
    Ok(Bytes::new(&with_secrets(call)?))
}

/// [`secret_bytes`], for a string.
pub fn secret_text(
    call: impl FnOnce() -> Result<Zeroizing<String>, bridge::Failure>,
) -> Result<Text, Failure> {
    Ok(JsValue::from_str(&with_secrets(call)?).unchecked_into())
}

#[inline(never)]
fn in_own_frame<T>(call: impl FnOnce() -> T) -> T {
    call()
}

#[inline(never)]
fn wipe_stack() {
    [0u64; WIPED_STACK_BYTES / 8].zeroize();
}
