//! The module of `zcash-omr/directory`.

#![expect(missing_docs, reason = "each item is documented in zcash-omr-bridge")]

use wasm_bindgen::prelude::*;
use zcash_omr_bridge as bridge;
use zcash_omr_wasm::Failure;

fn main() {}

#[wasm_bindgen]
pub struct LookUp(bridge::LookUp);

#[wasm_bindgen(js_name = startLookUp)]
pub fn start_look_up(order: &str) -> Result<LookUp, Failure> {
    Ok(LookUp(bridge::LookUp::new(order)?))
}

#[wasm_bindgen]
impl LookUp {
    pub fn step(&self) -> Option<String> {
        self.0.step()
    }

    #[wasm_bindgen(js_name = requestBody)]
    pub fn request_body(&self) -> Vec<u8> {
        self.0.request_body()
    }

    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<(), Failure> {
        Ok(self.0.respond(status, body)?)
    }

    pub fn addresses(&self) -> String {
        self.0.addresses()
    }
}
