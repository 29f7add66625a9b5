//! The bridge, exported through UniFFI. `sdk-bridge/ts/core.ts` describes the same items.

#![expect(missing_docs, reason = "each item is documented in zcash-omr-bridge")]

mod directory;
mod failure;
mod send;
mod wallet;
mod worker;

use std::{alloc::System, mem, ops::DerefMut, sync::Arc};

pub use directory::{LookUp, start_look_up};
pub use failure::Failure;
pub use send::{
    check_signed, combine_pczts, create_pczt, extract_outgoing, pczt_txid, prepare_prover,
    proposal_terms, propose, prove_pczt, sign_pczt,
};
pub use wallet::Wallet;
use worker::{Guarded, off_thread};
use zcash_omr_bridge as bridge;
use zeroizing_alloc::ZeroAlloc;

uniffi::setup_scaffolding!("zcash_omr");

/// UniFFI copies each argument out of a buffer that it frees unwiped, and one argument is the seed.
#[global_allocator]
static ALLOCATOR: ZeroAlloc<System> = ZeroAlloc(System);

/// Gives a secret to UniFFI, which takes only plain types. The allocator wipes it afterwards.
fn hand_over<T: Default>(mut secret: impl DerefMut<Target = T>) -> T {
    mem::take(&mut *secret)
}

#[uniffi::export]
pub async fn new_phrase() -> Result<String, Failure> {
    off_thread(bridge::new_phrase).await.map(hand_over)
}

#[uniffi::export]
pub async fn seed_from_phrase(phrase: String, passphrase: String) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::seed_from_phrase(phrase, passphrase)).await.map(hand_over)
}

#[derive(uniffi::Object)]
pub struct Keys(bridge::Keys);

#[uniffi::export]
pub async fn keys_from_seed(
    seed: Vec<u8>,
    network: String,
    account: u32,
    clue_only: bool,
) -> Result<Keys, Failure> {
    off_thread(move || bridge::Keys::from_seed(seed, &network, account, clue_only)).await.map(Keys)
}

#[uniffi::export]
pub async fn keys_from_viewing_key(text: String, clue_only: bool) -> Result<Keys, Failure> {
    off_thread(move || bridge::Keys::from_viewing_key(text, clue_only)).await.map(Keys)
}

#[uniffi::export]
impl Keys {
    pub fn network(&self) -> String {
        self.0.network()
    }

    pub async fn address(self: Arc<Self>, index: String) -> Result<String, Failure> {
        off_thread(move || self.0.address(&index)).await
    }

    pub async fn find_index(self: Arc<Self>, start: String) -> Result<String, Failure> {
        off_thread(move || self.0.find_index(&start)).await
    }

    pub async fn viewing_key(self: Arc<Self>, kind: String) -> Result<String, Failure> {
        off_thread(move || self.0.viewing_key(&kind)).await.map(hand_over)
    }

    pub async fn add_clue_key(self: Arc<Self>, address: String) -> Result<String, Failure> {
        off_thread(move || self.0.add_clue_key(&address)).await
    }

    pub async fn tag_change(self: Arc<Self>, pczt: Vec<u8>) -> Result<Vec<u8>, Failure> {
        off_thread(move || self.0.tag_change(pczt)).await
    }

    pub async fn open_wallet(
        self: Arc<Self>,
        settings: String,
        saved: Option<Vec<u8>>,
    ) -> Result<Wallet, Failure> {
        let wallet = off_thread(move || bridge::Wallet::open(&self.0, &settings, saved)).await?;
        Ok(Wallet(Guarded::new(wallet)))
    }
}

#[uniffi::export]
pub async fn remove_clue_key(address: String) -> Result<String, Failure> {
    off_thread(move || bridge::remove_clue_key(&address)).await
}

#[uniffi::export]
pub async fn parse_payment(text: String, network: Option<String>) -> Result<String, Failure> {
    off_thread(move || bridge::parse_payment(&text, network.as_deref())).await
}

#[uniffi::export]
pub async fn payment_uri(payments: String) -> Result<String, Failure> {
    off_thread(move || bridge::payment_uri(&payments)).await
}

#[uniffi::export]
pub async fn carrier_requirements(question: String) -> Result<String, Failure> {
    off_thread(move || bridge::carrier_requirements(&question)).await
}

#[uniffi::export]
pub async fn attach_clues(pczt: Vec<u8>, order: String) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::attach_clues(pczt, &order)).await
}

#[uniffi::export]
pub async fn op_return_script(targets: String, rseeds: Vec<u8>) -> Result<Vec<u8>, Failure> {
    off_thread(move || bridge::op_return_script(&targets, rseeds)).await
}

#[cfg(test)]
mod tests {
    use pollster::block_on;

    use super::*;

    #[test]
    fn a_wallet_that_panicked_is_not_saved() {
        let keys =
            Arc::new(block_on(keys_from_seed(vec![7; 32], "regtest".into(), 0, false)).unwrap());
        let settings =
            r#"{"birthday":{"height":1},"detector":"http://127.0.0.1","trustDetector":false}"#;
        let open = || Arc::new(block_on(keys.clone().open_wallet(settings.into(), None)).unwrap());
        let wallet = open();
        let panicked = block_on(wallet.0.with::<()>(|_| panic!("a secret"))).unwrap_err();
        let Failure::Coded { code, message } = panicked;
        assert_eq!(code, "internal");
        assert!(!message.contains("secret"));
        let refused = block_on(wallet.save_changes()).unwrap_err();
        assert!(refused.to_string().contains("open it again"));
        assert!(block_on(open().save_changes()).unwrap().is_some());
    }
}
