//! `send`, with real proofs that the demo chain verifies.

use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use demo_chain::{DemoChain, REGTEST, faucet, unproved};
use serde_json::{Value, json};
use zcash_address::unified::{self, Container, Encoding, MetadataItem, Revision, Uitem};
use zcash_omr::{Address, AttachOptions, Carrier, Keys, Network, attach_clues};
use zcash_primitives::{block::Block, transaction::Transaction};

use crate::servers::{Detector, stall_at};
use crate::support::{
    Folder, TRANSPARENT, address, assert_refused, command, json, printed, run, sapling_address,
};

const SENDER_SEED: [u8; 32] = [9; 32];

/// Mines a note for the sender, with no clue.
fn fund(chain: &DemoChain, pool: &str, zatoshis: u64) {
    let own = Keys::from_seed(&SENDER_SEED, Network::Regtest, 0).unwrap().address(0).unwrap();
    let mut payment = faucet::Payment::new(own.without_clue_key(), zatoshis);
    payment.pool = Some(pool.into());
    chain.pay(&payment).unwrap();
    chain.mine_mempool();
}

struct Sender {
    chain: DemoChain,
    detector: Detector,
    seed_file: String,
    state_file: String,
    folder: Folder,
}

impl Sender {
    fn with_notes(values: &[u64]) -> Self {
        let chain = DemoChain::new();
        for &value in values {
            fund(&chain, "ironwood", value);
        }
        let folder = Folder::new();
        Self {
            detector: Detector::new(&chain, 1),
            chain,
            seed_file: folder.write("seed", hex::encode(SENDER_SEED)),
            state_file: folder.path("state"),
            folder,
        }
    }

    /// A `send` in the form of the first release, through the node.
    fn send<'a>(&'a self, arguments: &[&'a str]) -> Vec<&'a str> {
        let servers = ["--rpc-url", &self.detector.rpc_url, "--detector", &self.detector.url];
        let files = ["--seed-file", &self.seed_file, "--state-file", &self.state_file];
        [&["send", "--birthday", "1"][..], &servers, &files, arguments].concat()
    }

    /// A command that has no node, and so broadcasts through the detector at `url`.
    fn through<'a>(&'a self, url: &'a str, arguments: &[&'a str]) -> Vec<&'a str> {
        let files = ["--seed-file", &self.seed_file, "--state-file", &self.state_file];
        [arguments, &["--birthday", "1", "--detector", url], &files].concat()
    }

    fn sync(&self) -> Vec<&str> {
        self.through(&self.detector.url, &["sync", "--network", "regtest"])
    }

    /// Mines the mempool, which must hold the transaction that `send` reported.
    fn mine(&self, sent: &Value) -> Transaction {
        let raw = self.chain.raw_block(self.chain.mine_mempool()).unwrap();
        let (_, mut transactions) = Block::read(&raw[..], &REGTEST).unwrap().into_parts();
        let transaction = transactions.pop().unwrap();
        assert_eq!(sent["txid"], transaction.txid().to_string());
        self.detector.catch_up(&self.chain);
        transaction
    }
}

#[test]
fn one_uri_pays_three_pools_from_two_notes() {
    let sender = Sender::with_notes(&[40_000_000, 30_000_000, 100_000]);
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

    let reveals = sent["reveals"].as_array().unwrap();
    for reveal in [
        json!({"kind": "transparentPayment", "address": TRANSPARENT, "amount": 30_000_000}),
        json!({"kind": "poolCrossing", "from": "ironwood", "to": "sapling", "amount": 20_000_000}),
    ] {
        assert!(reveals.contains(&reveal), "{reveals:?}");
    }
    assert_eq!(json!([sent["total"], sent["recipients"][0]["memo"]]), json!([60_035_000, "hi"]));

    let transaction = sender.mine(&sent);
    let (ironwood, sapling) =
        (transaction.ironwood_bundle().unwrap(), transaction.sapling_bundle().unwrap());
    assert_eq!(ironwood.actions().len(), 4);
    assert_eq!(i64::from(*ironwood.value_balance()), 50_035_000);
    assert_eq!(i64::from(*sapling.value_balance()), -20_000_000);
    assert_eq!(transaction.transparent_bundle().unwrap().vout[0].value().into_u64(), 30_000_000);
    // The change and the last note are left.
    let all = [TRANSPARENT, "--amount", "max", "--dry-run"];
    assert_eq!(json(&sender.send(&all))["total"], 10_065_000);

    // Restored with no scan, it has the change by its tag, and not the note that has no clue.
    std::fs::remove_file(&sender.state_file).unwrap();
    let options = ["--dry-run", "--scan=0", "--download-threshold", "0"];
    let send = |amount| sender.send(&[&[TRANSPARENT, "--amount", amount][..], &options].concat());
    assert_eq!(json(&send("max"))["total"], 9_965_000);
    assert_refused(&send("1"), "--scan");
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
    // It would have a gap, if the spend had no tagged change.
    let sync = [&sender.sync()[..], &["--clue-only", "--download-threshold", "0"]].concat();
    let balance = &json(&sync)["balance"];
    assert_eq!(json!([balance["spendable"], balance["is_final"]]), json!([100_000, true]));
}

#[test]
fn a_send_that_is_killed_is_finished_by_the_same_command_and_paid_once() {
    let (sender, address) = (Sender::with_notes(&[50_000_000]), address(&[]));
    let (stalling, has_stalled) = stall_at(&sender.detector.url, "/SendTransaction");
    let payment = ["send", &address, "--amount", "0.1", "--memo", "a\n\u{1b}[2J"];
    let (stalled, direct) =
        (sender.through(&stalling, &payment), sender.through(&sender.detector.url, &payment));
    let kill_when = |is_time: &dyn Fn() -> bool| {
        let mut running = command(&stalled).spawn().unwrap();
        while !is_time() && running.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(2));
        }
        running.kill().unwrap();
        assert_eq!(running.wait().unwrap().code(), None, "it ended by itself");
        assert!(sender.chain.mempool().is_empty());
    };

    // While it proves.
    let list = format!("{}.sending", sender.state_file);
    kill_when(&|| Path::new(&list).exists());
    let report = json(&sender.sync());
    assert_eq!(
        json!([report["balance"]["spendable"], report["history"][1]]),
        json!([50_000_000, null])
    );

    // After the save. The next run gets no reply either, and says so.
    kill_when(&|| has_stalled.try_recv().is_ok());
    let unsure =
        run(&[&stalled[..], &["--json", "--timeout", "4", "--retries", "0"]].concat(), b"");
    let saved: Value = serde_json::from_slice(&unsure.stdout).unwrap();
    assert_eq!((unsure.status.code(), &saved["is_broadcast"]), (Some(3), &json!(false)));

    // After the broadcast, and before anyone has read of it.
    let (reader, closed_pipe) = std::io::pipe().unwrap();
    drop(reader);
    assert!(!command(&direct).stdout(Stdio::from(closed_pipe)).status().unwrap().success());
    assert_eq!(sender.chain.mempool().len(), 1);
    let text = printed(&sender.sync());
    assert!(text.contains("sent    unmined") && text.contains(r"memo: a\n\u{1b}[2J"), "{text}");
    sender.mine(&saved);

    let other = run(&sender.send(&[&address, "--amount", "0.2", "--dry-run"]), b"");
    assert!(String::from_utf8(other.stderr).unwrap().contains("An earlier send was cut off"));
    let repeat = json(&direct);
    let fields = ["txid", "is_repeat", "is_broadcast", "total"].map(|name| &repeat[name]);
    assert_eq!(json!(fields), json!([saved["txid"], true, true, 10_015_000]));
    assert!(sender.chain.mempool().is_empty() && !Path::new(&list).exists());
    let entry = &json(&sender.sync())["history"][1];
    let fields = [&entry["status"], &entry["fee"], &entry["recipients"][0]["address"]];
    assert_eq!(json!(fields), json!(["mined", 15_000, address]));

    // Now that it is reported, the same command is another payment.
    let second = json(&direct);
    assert!(second["is_repeat"] == false && second["txid"] != saved["txid"]);
    sender.mine(&second);
    assert_eq!(json(&sender.sync())["balance"]["total"], 50_000_000 - 2 * 10_015_000);
}

#[test]
fn a_viewing_key_sends_all_of_two_pools_by_a_pczt_that_is_signed_elsewhere() {
    let (sender, address) = (Sender::with_notes(&[50_000_000]), address(&[]));
    fund(&sender.chain, "orchard", 300_000_000);
    sender.detector.catch_up(&sender.chain);
    let key =
        ["viewing-key", "--kind", "full", "--seed-file", &sender.seed_file, "--network", "regtest"];
    let (key, exported) = (sender.folder.write("key", printed(&key)), sender.folder.path("pczt"));
    let files = ["--viewing-key-file", &key, "--state-file", &sender.state_file];
    let wallet = [&files[..], &["--birthday", "1", "--detector", &sender.detector.url]].concat();

    let send = [&["send", &address, "--amount", "max"][..], &wallet].concat();
    assert_refused(&send, "cannot sign");
    let export = [&send[..], &["--export-pczt", &exported]].concat();
    let terms = json(&export);
    assert_eq!(json!([terms["txid"], terms["total"]]), json!([null, 350_000_000]));
    assert_refused(&export, "exists");
    assert_refused(&[&["send-pczt", &exported][..], &wallet].concat(), "sign");
    assert_refused(&[&["send-pczt", &key, "--json"][..], &wallet].concat(), "[invalid_pczt]");

    let pczt = std::fs::read(&exported).unwrap();
    let signed = zcash_omr_send::sign(&pczt, &SENDER_SEED, Network::Regtest, 0, &mut rand::rng());
    let signed = sender.folder.write("signed", signed.unwrap());
    let send_pczt = [&["send-pczt", &signed, "--exported", &exported][..], &wallet].concat();
    let (sent, again) = (json(&send_pczt), json(&send_pczt));
    assert_eq!(json!([sent["is_repeat"], sent["fee"]]), json!([false, terms["fee"]]));
    assert_eq!(json!([again["is_repeat"], again["txid"]]), json!([true, sent["txid"]]));
    sender.mine(&sent);
    assert_eq!(json(&sender.sync())["balance"]["total"], 0);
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
    assert_eq!(
        json(&sender.send(&[&address, "--amount", "0.1", "--dry-run", "--marginal-fee", "1000"]))["fee"],
        3_000
    );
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
        (&[&priced, "--confirmations", "1/2"], "await confirmation"),
        (&[&priced, "--network", "test"], "the node is on regtest"),
        (&[&priced, "--amount", "0.2"], "its own amount"),
        (&[&priced, "--memo", &long_memo], "512"),
        (&[&priced, "--carrier", "none", "--decoys"], "needs a carrier"),
        (&[&clue_only, "--amount", "0.1", "--carrier", "none"], "clue-only"),
        (&[&priced, "--account", "1"], "another account"),
        (&[&mainnet, "--amount", "0.1"], "network"),
        (&[&expiring, "--amount", "0.1"], "expires after block 5"),
        (&[TRANSPARENT, "--amount", "0.1", "--memo", "hi"], "cannot take a memo"),
    ] {
        assert_refused(&sender.send(arguments), cause);
    }
}
