//! Proposing and proving. These calls share no lock with a wallet, so a proof holds up no sync.

use zcash_omr_bridge as bridge;

use crate::{Failure, hand_over, worker::off_thread};

#[uniffi::export]
pub async fn propose(funds: Vec<u8>, order: String, now: u32) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::propose(funds, &order, now)).await.map(hand_over)
}

#[uniffi::export]
pub async fn proposal_terms(proposal: Vec<u8>) -> Result<String, Failure> {
    off_thread(move || bridge::proposal_terms(&proposal)).await
}

#[uniffi::export]
pub async fn prepare_prover() -> Result<(), Failure> {
    off_thread(|| {
        bridge::prepare_prover();
        Ok(())
    })
    .await
}

#[uniffi::export]
pub async fn create_pczt(proposal: Vec<u8>, funds: Vec<u8>, now: u32) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::create_pczt(&proposal, funds, now)).await.map(hand_over)
}

#[uniffi::export]
pub async fn pczt_txid(pczt: Vec<u8>) -> Result<String, Failure> {
    off_thread(move || bridge::pczt_txid(pczt)).await
}

#[uniffi::export]
pub async fn check_signed(pczt: Vec<u8>, funds: Vec<u8>) -> Result<String, Failure> {
    off_thread(move || bridge::check_signed(pczt, funds)).await
}

#[uniffi::export]
pub async fn sign_pczt(
    pczt: Vec<u8>,
    seed: Vec<u8>,
    network: String,
    account: u32,
) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::sign_pczt(pczt, seed, &network, account)).await.map(hand_over)
}

#[uniffi::export]
pub async fn combine_pczts(first: Vec<u8>, second: Vec<u8>) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::combine_pczts(first, second)).await.map(hand_over)
}

#[uniffi::export]
pub async fn prove_pczt(
    pczt: Vec<u8>,
    spend_parameters: Option<Vec<u8>>,
    output_parameters: Option<Vec<u8>>,
) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::prove_pczt(pczt, spend_parameters, output_parameters))
        .await
        .map(hand_over)
}

#[uniffi::export]
pub async fn extract_outgoing(pczt: Vec<u8>, funds: Vec<u8>) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::extract_outgoing(pczt, funds)).await
}
