//! Keys and wallets.

#![expect(missing_docs, reason = "each item is documented in zcash-omr-bridge")]

use wasm_bindgen::prelude::*;
use zcash_omr_bridge as bridge;
use zcash_omr_wasm::{Bytes, Failure, Text, secret_bytes, secret_text, with_secrets};

fn main() {}

#[wasm_bindgen(js_name = newPhrase)]
pub fn new_phrase() -> Result<Text, Failure> {
    secret_text(bridge::new_phrase)
}

#[wasm_bindgen(js_name = seedFromPhrase)]
pub fn seed_from_phrase(phrase: String, passphrase: String) -> Result<Bytes, Failure> {
    secret_bytes(|| bridge::seed_from_phrase(phrase, passphrase))
}

#[wasm_bindgen]
pub struct Keys(bridge::Keys);

#[wasm_bindgen(js_name = keysFromSeed)]
pub fn keys_from_seed(
    seed: Vec<u8>,
    network: &str,
    account: u32,
    clue_only: bool,
) -> Result<Keys, Failure> {
    with_secrets(|| bridge::Keys::from_seed(seed, network, account, clue_only)).map(Keys)
}

#[wasm_bindgen(js_name = keysFromViewingKey)]
pub fn keys_from_viewing_key(text: String, clue_only: bool) -> Result<Keys, Failure> {
    with_secrets(|| bridge::Keys::from_viewing_key(text, clue_only)).map(Keys)
}

#[wasm_bindgen]
impl Keys {
    pub fn network(&self) -> String {
        self.0.network()
    }

    pub fn address(&self, index: &str) -> Result<String, Failure> {
        Ok(self.0.address(index)?)
    }

    #[wasm_bindgen(js_name = findIndex)]
    pub fn find_index(&self, start: &str) -> Result<String, Failure> {
        Ok(self.0.find_index(start)?)
    }

    #[wasm_bindgen(js_name = viewingKey)]
    pub fn viewing_key(&self, kind: &str) -> Result<Text, Failure> {
        secret_text(|| self.0.viewing_key(kind))
    }

    #[wasm_bindgen(js_name = addClueKey)]
    pub fn add_clue_key(&self, address: &str) -> Result<String, Failure> {
        Ok(self.0.add_clue_key(address)?)
    }

    #[wasm_bindgen(js_name = tagChange)]
    pub fn tag_change(&self, pczt: Vec<u8>) -> Result<Vec<u8>, Failure> {
        Ok(self.0.tag_change(pczt)?)
    }

    #[wasm_bindgen(js_name = openWallet)]
    pub fn open_wallet(&self, settings: &str, saved: Option<Vec<u8>>) -> Result<Wallet, Failure> {
        Ok(Wallet(bridge::Wallet::open(&self.0, settings, saved)?))
    }
}

#[wasm_bindgen]
pub struct Wallet(bridge::Wallet);

#[wasm_bindgen]
impl Wallet {
    #[wasm_bindgen(js_name = startSync)]
    pub fn start_sync(&mut self, settings: &str) -> Result<(), Failure> {
        Ok(self.0.start_sync(settings)?)
    }

    /// One job at a time, since without a worker it runs on the app's thread.
    pub fn poll(&mut self) -> Result<String, Failure> {
        Ok(self.0.poll(1)?)
    }

    #[wasm_bindgen(js_name = takeBytes)]
    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.0.take_bytes()
    }

    #[wasm_bindgen(js_name = runJobs)]
    pub fn run_jobs(&mut self) {
        self.0.take_jobs().into_iter().for_each(bridge::Job::run);
    }

    pub fn receive(&mut self, id: u32, status: u16, body: &[u8]) -> Result<(), Failure> {
        Ok(self.0.receive(id, status, body)?)
    }

    #[wasm_bindgen(js_name = cancelSync)]
    pub fn cancel_sync(&mut self) {
        self.0.cancel_sync();
    }

    #[wasm_bindgen(js_name = saveChanges)]
    pub fn save_changes(&mut self) -> Option<String> {
        self.0.save_changes()
    }

    #[wasm_bindgen(js_name = saveFailed)]
    pub fn save_failed(&mut self) {
        self.0.save_failed();
    }

    pub fn rescan(&mut self, height: u32) -> Result<(), Failure> {
        Ok(self.0.rescan(height)?)
    }

    pub fn snapshot(&self, last_event: u32) -> String {
        self.0.snapshot(last_event)
    }

    #[wasm_bindgen(js_name = spendableNotes)]
    pub fn spendable_notes(&self) -> String {
        self.0.spendable_notes()
    }

    pub fn acknowledge(&mut self, id: u32) {
        self.0.acknowledge(id);
    }

    pub fn funds(&self) -> Result<Bytes, Failure> {
        secret_bytes(|| self.0.funds())
    }

    #[wasm_bindgen(js_name = sentFor)]
    pub fn sent_for(&self, proposal_id: &str) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.0.sent_for(proposal_id)?)
    }

    #[wasm_bindgen(js_name = addOutgoing)]
    pub fn add_outgoing(&mut self, outgoing: &[u8], now: u32) -> Result<String, Failure> {
        Ok(self.0.add_outgoing(outgoing, now)?)
    }

    pub fn withdraw(&mut self, outgoing: &[u8]) -> Result<String, Failure> {
        Ok(self.0.withdraw(outgoing)?)
    }

    pub fn broadcast(&mut self, outgoing: &[u8]) -> Result<String, Failure> {
        Ok(self.0.broadcast(outgoing)?)
    }

    #[wasm_bindgen(js_name = checkBroadcast)]
    pub fn check_broadcast(
        &self,
        outgoing: &[u8],
        status: u16,
        body: &[u8],
    ) -> Result<(), Failure> {
        Ok(self.0.check_broadcast(outgoing, status, body)?)
    }
}

#[wasm_bindgen(js_name = attachClues)]
pub fn attach_clues(pczt: Vec<u8>, order: &str) -> Result<Vec<u8>, Failure> {
    Ok(bridge::attach_clues(pczt, order)?)
}

#[wasm_bindgen(js_name = opReturnScript)]
pub fn op_return_script(targets: &str, rseeds: Vec<u8>) -> Result<Vec<u8>, Failure> {
    Ok(bridge::op_return_script(targets, rseeds)?)
}
