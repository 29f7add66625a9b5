//! Proposing, signing and proving.

#![expect(missing_docs, reason = "each item is documented in zcash-omr-bridge")]

use wasm_bindgen::prelude::*;
use zcash_omr_bridge as bridge;
use zcash_omr_wasm::{Bytes, Failure, secret_bytes, with_secrets};

fn main() {}

#[wasm_bindgen]
pub fn propose(funds: Vec<u8>, order: &str, now: u32) -> Result<Bytes, Failure> {
    secret_bytes(|| bridge::propose(funds, order, now))
}

#[wasm_bindgen(js_name = proposalTerms)]
pub fn proposal_terms(proposal: &[u8]) -> Result<String, Failure> {
    Ok(bridge::proposal_terms(proposal)?)
}

#[wasm_bindgen(js_name = prepareProver)]
pub fn prepare_prover() {
    bridge::prepare_prover();
}

#[wasm_bindgen(js_name = createPczt)]
pub fn create_pczt(proposal: &[u8], funds: Vec<u8>, now: u32) -> Result<Bytes, Failure> {
    secret_bytes(|| bridge::create_pczt(proposal, funds, now))
}

#[wasm_bindgen(js_name = pcztTxid)]
pub fn pczt_txid(pczt: Vec<u8>) -> Result<String, Failure> {
    Ok(bridge::pczt_txid(pczt)?)
}

#[wasm_bindgen(js_name = signPczt)]
pub fn sign_pczt(
    pczt: Vec<u8>,
    seed: Vec<u8>,
    network: &str,
    account: u32,
) -> Result<Bytes, Failure> {
    secret_bytes(|| bridge::sign_pczt(pczt, seed, network, account))
}

#[wasm_bindgen(js_name = combinePczts)]
pub fn combine_pczts(first: Vec<u8>, second: Vec<u8>) -> Result<Bytes, Failure> {
    secret_bytes(|| bridge::combine_pczts(first, second))
}

#[wasm_bindgen(js_name = checkSigned)]
pub fn check_signed(pczt: Vec<u8>, funds: Vec<u8>) -> Result<String, Failure> {
    with_secrets(|| bridge::check_signed(pczt, funds))
}

#[wasm_bindgen(js_name = provePczt)]
pub fn prove_pczt(
    pczt: Vec<u8>,
    spend_parameters: Option<Vec<u8>>,
    output_parameters: Option<Vec<u8>>,
) -> Result<Bytes, Failure> {
    secret_bytes(|| bridge::prove_pczt(pczt, spend_parameters, output_parameters))
}

#[wasm_bindgen(js_name = extractOutgoing)]
pub fn extract_outgoing(pczt: Vec<u8>, funds: Vec<u8>) -> Result<Vec<u8>, Failure> {
    with_secrets(|| bridge::extract_outgoing(pczt, funds))
}
