//! The calls that need no keys. They run on the app's own thread.

#![expect(missing_docs, reason = "each item is documented in zcash-omr-bridge")]

use wasm_bindgen::prelude::*;
use zcash_omr_bridge as bridge;
use zcash_omr_wasm::Failure;

fn main() {}

#[wasm_bindgen(js_name = removeClueKey)]
pub fn remove_clue_key(address: &str) -> Result<String, Failure> {
    Ok(bridge::remove_clue_key(address)?)
}

#[wasm_bindgen(js_name = parsePayment)]
pub fn parse_payment(text: &str, network: Option<String>) -> Result<String, Failure> {
    Ok(bridge::parse_payment(text, network.as_deref())?)
}

#[wasm_bindgen(js_name = paymentUri)]
pub fn payment_uri(payments: &str) -> Result<String, Failure> {
    Ok(bridge::payment_uri(payments)?)
}

#[wasm_bindgen(js_name = carrierRequirements)]
pub fn carrier_requirements(question: &str) -> Result<String, Failure> {
    Ok(bridge::carrier_requirements(question)?)
}
