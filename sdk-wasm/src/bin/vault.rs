//! The module of `zcash-omr/vault`.

#![expect(missing_docs, reason = "each item is documented in zcash-omr-bridge")]

use wasm_bindgen::prelude::*;
use zcash_omr_bridge as bridge;
use zcash_omr_wasm::Failure;

fn main() {}

#[wasm_bindgen]
pub struct Vault(bridge::Vault);

#[wasm_bindgen(js_name = openVault)]
pub fn open_vault(seed: Vec<u8>, settings: &str) -> Result<Vault, Failure> {
    Ok(Vault(bridge::Vault::new(seed, settings)?))
}

#[wasm_bindgen]
impl Vault {
    pub fn start(&mut self, operation: &str, name: String, value: Vec<u8>) -> Result<(), Failure> {
        Ok(self.0.start(operation, name, value)?)
    }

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

    pub fn value(&self) -> Option<Vec<u8>> {
        self.0.value()
    }

    pub fn existed(&self) -> bool {
        self.0.existed()
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    #[wasm_bindgen(js_name = expirySeconds)]
    pub fn expiry_seconds(&self) -> Option<f64> {
        self.0.expiry_seconds()
    }

    pub fn names(&self) -> Vec<String> {
        self.0.names()
    }
}
