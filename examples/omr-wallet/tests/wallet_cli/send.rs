//! `send`, with real proofs that the demo chain verifies.

use demo_chain::{DemoChain, unproved};
use orchard::keys::{FullViewingKey, Scope};
use serde_json::{Value, json};
use zcash_address::unified::{self, Container, Encoding, MetadataItem, Revision, Uitem};
use zcash_omr::{Address, AttachOptions, Carrier, attach_clues};
use zcash_omr_send::{consensus::Consensus, secrets::SpendingKeys};
use zcash_primitives::{block::Block, transaction::Transaction};

use crate::servers::Detector;
use crate::support::{
    Folder, TRANSPARENT, address, assert_refused, json, printed, sapling_address,
};

const SENDER_SEED: [u8; 32] = [9; 32];

fn own_address() -> orchard::Address {
    let key = SpendingKeys::new(&SENDER_SEED, Consensus::REGTEST, 0).unwrap().orchard;
    FullViewingKey::from(&key).address_at(0u32, Scope::External)
}

struct Sender {
    chain: DemoChain,
    detector: Detector,
    seed_file: String,
    state_file: String,
    _folder: Folder,
}

impl Sender {
    fn with_notes(values: &[u64]) -> Self {
        let chain = DemoChain::new();
        for &value in values {
            chain.fund(own_address(), value);
        }
        let folder = Folder::new();
        Self {
            detector: Detector::new(&chain, 1),
            chain,
            seed_file: folder.write("seed", hex::encode(SENDER_SEED)),
            state_file: folder.path("state"),
            _folder: folder,
        }
    }

    fn send<'a>(&'a self, arguments: &[&'a str]) -> Vec<&'a str> {
        let servers = ["--rpc-url", &self.detector.rpc_url, "--detector", &self.detector.url];
        let files = ["--seed-file", &self.seed_file, "--state-file", &self.state_file];
        [&["send", "--birthday", "1"][..], &servers, &files, arguments].concat()
    }

    /// Mines the mempool, which must hold the transaction that `send` reported.
    fn mine(&self, sent: &Value) -> Transaction {
        let raw = self.chain.raw_block(self.chain.mine_mempool()).unwrap();
        let (_, mut transactions) =
            Block::read(&raw[..], &Consensus::REGTEST).unwrap().into_parts();
        let transaction = transactions.pop().unwrap();
        assert_eq!(sent["txid"], transaction.txid().to_string());
        self.detector.catch_up(&self.chain);
        transaction
    }
}

#[test]
fn one_uri_pays_three_pools_from_two_notes() {
    let sender = Sender::with_notes(&[40_000_000, 1_000, 30_000_000]);
    let uri = format!(
        "zcash:{}?amount=0.1&memo=aGk&address.1={}&amount.1=0.2&address.2={TRANSPARENT}&amount.2=0.3",
        address(&[]),
        sapling_address()
    );
    let sent = json(&sender.send(&[&uri, "--decoys"]));
    // Ironwood has the payment, the change, a clue and a decoy. Sapling is padded to two outputs.
    let counts =
        ["clues", "decoys", "logical_actions", "extra_actions", "fee"].map(|name| &sent[name]);
    assert_eq!(json!(counts), json!([1, 1, 4 + 2 + 1, 2, 35_000]));

    let transaction = sender.mine(&sent);
    let (ironwood, sapling) =
        (transaction.ironwood_bundle().unwrap(), transaction.sapling_bundle().unwrap());
    assert_eq!(ironwood.actions().len(), 4);
    assert_eq!(i64::from(*ironwood.value_balance()), 50_035_000);
    assert_eq!(i64::from(*sapling.value_balance()), -20_000_000);
    assert_eq!(transaction.transparent_bundle().unwrap().vout[0].value().into_u64(), 30_000_000);
    // The change and the smallest note are left.
    assert_refused(&sender.send(&[TRANSPARENT, "--amount", "1"]), "holds 9966000 zatoshis");

    // Restored with no scan, it has the change by its tag, and not the note that has no clue.
    std::fs::remove_file(&sender.state_file).unwrap();
    let options = ["--dry-run", "--scan=0", "--download-threshold", "0"];
    let send = |amount| sender.send(&[&[TRANSPARENT, "--amount", amount][..], &options].concat());
    assert_eq!(json(&send("0.05"))["amount"], 5_000_000);
    assert!(assert_refused(&send("1"), "holds 9965000 zatoshis").contains("--scan"));
}

#[test]
fn op_return_needs_a_raised_limit_and_the_refusal_says_so() {
    let (sender, address) = (Sender::with_notes(&[50_000_000]), address(&[]));
    let arguments = sender.send(&[&address, "--amount", ".1", "--carrier", "op-return"]);
    let quote = json(&[&arguments[..], &["--dry-run"]].concat());
    assert_eq!((&quote["txid"], &quote["relayed_by_default"]), (&Value::Null, &json!(false)));
    let bytes = quote["script_bytes"].as_u64().unwrap() as usize;
    assert_refused(&arguments, &format!("max_datacarrier_bytes of {bytes} or more"));

    sender.chain.set_max_datacarrier_bytes(bytes);
    let transaction = sender.mine(&json(&arguments));
    let output = &transaction.transparent_bundle().unwrap().vout[0];
    assert_eq!(output.script_pubkey().0.0.len(), bytes);
    assert_eq!(quote["fee"], i64::from(*transaction.ironwood_bundle().unwrap().value_balance()));
}

#[test]
fn a_clue_only_account_spends_previewed_notes_and_finds_what_it_sends_itself() {
    let sender = Sender::with_notes(&[]);
    let arguments = ["address", "--seed-file", &sender.seed_file, "--network", "regtest"];
    let own: Address = printed(&[&arguments[..], &["--clue-only"]].concat()).parse().unwrap();
    let pczt = unproved::payment_pczt(&[(&own.to_string(), 115_000, "")], 3, 15_000);
    let options = AttachOptions::new(Carrier::Shielded);
    let pczt = attach_clues(&pczt, std::slice::from_ref(&own), &options).unwrap();
    sender.chain.mine(vec![unproved::transaction(&pczt)]);
    sender.detector.catch_up(&sender.chain);

    // All of it, to the address that has no clue key: the change is worth nothing.
    let bare = own.receiving_address().to_string();
    let send = |amount| {
        sender.send(&[&bare, "--amount", amount, "--clue-only", "--download-threshold", "0"])
    };
    let sent = json(&send("0.001"));
    assert_eq!(sent["clues"], 1);
    sender.mine(&sent);
    // The line would go on to name a gap, if the spend had no tagged change.
    assert_refused(&send("1"), "holds 100000 zatoshis, and needs 100000000 and a fee of 15000\n");
}

#[test]
fn orchard_notes_are_passed_over_and_named_when_funds_fall_short() {
    let sender = Sender::with_notes(&[]);
    sender.chain.mine(vec![unproved::orchard_gift(own_address(), 300_000_000)]);
    sender.detector.catch_up(&sender.chain);
    let send = |amount| sender.send(&[TRANSPARENT, "--amount", amount, "--dry-run"]);
    assert_refused(&send("1"), "3 ZEC is in the Orchard pool");

    sender.chain.fund(own_address(), 50_000_000);
    sender.detector.catch_up(&sender.chain);
    assert_eq!(json(&send("0.1"))["amount"], 10_000_000);
    let error = assert_refused(&send("1"), "holds 50000000 zatoshis");
    assert!(error.contains("3 ZEC is in the Orchard pool"), "{error}");
}

#[test]
fn a_dry_run_tells_the_fee_and_who_gets_no_clue() {
    let sender = Sender::with_notes(&[50_000_000]);
    let told =
        printed(&sender.send(&[&address(&["--no-clue-key"]), "--amount", "0.1", "--dry-run"]));
    for part in ["Fee: 0.0001 ZEC", "with a clue: 0 of 1", "Default nodes relay it"] {
        assert!(told.contains(part), "{told}");
    }
    let address = address(&[]);
    let twice = format!("zcash:{address}?amount=0.1&address.1={address}&amount.1=0.1");
    assert_eq!(json(&sender.send(&[&twice, "--dry-run"]))["clues"], 2);
    assert_eq!(json(&sender.send(&[&twice, "--dry-run", "--carrier", "none"]))["clues"], 0);
}

#[test]
fn what_cannot_be_sent_is_refused_with_its_cause() {
    let clue_only = address(&["--clue-only"]);
    let (sender, address) = (Sender::with_notes(&[50_000_000]), address(&[]));
    let mainnet = printed(&["address", "--seed-file", &sender.seed_file]);
    let priced = format!("zcash:{address}?amount=0.1");
    let (network, _, parsed) = unified::Address::decode(&address).unwrap();
    let mut items = parsed.items_as_parsed().to_vec();
    items.push(Uitem::Metadata(MetadataItem::ExpiryHeight(5)));
    let expiring = unified::Address::try_from_items(Revision::R2, items).unwrap().encode(&network);
    let long_memo = "a".repeat(513);
    for (arguments, cause) in [
        (&[&address[..]][..], "no amount"),
        (&[&address, "--amount", "1,5"], "with a point"),
        (&[&address, "--amount", "0.000000001"], "8 decimals"),
        (&[&address, "--amount", "21000001"], "21 million"),
        (&[&address, "--amount", "0.5"], "not enough funds"),
        (&[&priced, "--amount", "0.2"], "its own amount"),
        (&[&priced, "--memo", &long_memo], "512"),
        (&[&priced, "--carrier", "none", "--decoys"], "needs a carrier"),
        (&[&clue_only, "--amount", "0.1", "--carrier", "none"], "clue-only"),
        (&[&priced, "--account", "1"], "another account"),
        (&[&mainnet, "--amount", "0.1"], "network"),
        (&[&expiring, "--amount", "0.1"], "expired"),
        (&[TRANSPARENT, "--amount", "0.1", "--memo", "hi"], "cannot take a memo"),
    ] {
        assert_refused(&sender.send(arguments), cause);
    }
}

#[test]
fn a_detector_of_another_chain_is_caught_before_anything_is_proved() {
    let (sender, other) = (Sender::with_notes(&[50_000_000]), Sender::with_notes(&[1]));
    let mut arguments = sender.send(&[TRANSPARENT, "--amount", "0.1"]);
    arguments[4] = &other.detector.rpc_url;
    assert_refused(&arguments, "different trees");
}
