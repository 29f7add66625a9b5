//! The JSON that the bindings take.

use std::{fs, sync::LazyLock};

use serde_json::{Value, json};
use zcash_omr::ErrorCode;
use zcash_omr_bridge::{self as bridge, Failure, Keys, Wallet};

use crate::fixtures::{KEYS, golden, hex_vectors, vectors};

const SETTINGS: &str =
    r#"{"birthday":{"height":1},"detector":"http://127.0.0.1","trustDetector":false}"#;

static ACCOUNT: LazyLock<Keys> =
    LazyLock::new(|| Keys::from_seed(vec![1; 32], "regtest", 0, false).unwrap());
static PCZT: LazyLock<Vec<u8>> = LazyLock::new(|| hex_vectors("pczts", "pczt").remove(0));
/// Those of a golden wallet that has notes to spend.
static FUNDS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let saved = fs::read(golden("2/previewed.state")).unwrap();
    let funds = zcash_omr::Wallet::restore(KEYS.clone(), &saved).unwrap().funds().unwrap();
    funds.to_bytes().to_vec()
});

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let address = KEYS.address(0).unwrap().without_clue_key().to_string();
    let recipient = vectors("pczts", "recipient").remove(0);
    let seeds = [
        json!([{ "address": address, "amount": { "$bigint": "1" }, "memo": "m", "label": "é", "otherParameters": [["x", "y"]] }]),
        json!([{ "address": address, "memoBytes": { "$hex": "ff" }, "message": "" }]),
        json!({ "carrier": "opReturn", "clues": 1, "marginalFee": { "$bigint": "1000" }, "shape": { "ironwoodSpends": 1, "ironwoodOutputs": 2 } }),
        json!({ "recipients": [recipient], "carrier": "shielded", "decoys": true }),
        json!([{ "clueKey": { "$hex": vectors("clues", "clueKey")[0] }, "index": 0 }]),
        json!([{ "clueKey": null, "index": 65535 }]),
        json!({ "birthday": { "height": 7 }, "detector": "https://a.example", "lightwalletd": "http://[::1]:9067", "trustDetector": true }),
        json!({ "birthday": { "time": 1_800_000_000 }, "confirmations": { "change": 3, "others": 10 }, "detector": "https://a.example", "trustDetector": false }),
        json!({ "payees": { "text": format!("zcash:{address}?amount=0.00000001") }, "decoys": false }),
        // The golden wallet has a few zatoshis, which pay no other fee.
        json!({ "payees": { "list": [{ "address": address, "amount": "max" }] }, "decoys": false, "marginalFee": { "$bigint": "1" } }),
        json!({ "payees": { "list": [{ "address": recipient, "amount": "max", "memo": "m" }] }, "carrier": "opReturn", "decoys": true, "marginalFee": { "$bigint": "1" } }),
        json!({ "downloadThreshold": 0, "batch": 64, "capacity": 50, "scan": 1, "recover": false, "unsubscribe": false, "now": 1_800_000_000 }),
    ];
    seeds.iter().map(|seed| seed.to_string().into()).collect()
}

/// Pieces of the messages of `serde_json`, `hex` and the standard parsers.
const PARSERS_WORDS: [&str; 10] = [
    " at line ",
    "invalid type",
    "invalid value",
    "invalid length",
    "invalid digit",
    "unknown variant",
    "missing field",
    "while parsing",
    "Invalid character '",
    "Odd number of digits",
];

fn assert_is_for_people(Failure { code, message }: &Failure, input: &str) {
    assert!(ErrorCode::ALL.iter().any(|known| known.as_str() == *code), "{code}: {message}");
    assert!((1..=500).contains(&message.len()) && !message.contains(char::is_control), "{message}");
    for words in PARSERS_WORDS {
        // A message may quote a little of the input.
        assert!(!message.contains(words) || input.contains(words), "{message}");
    }
}

fn read(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// What was read from a URI gives that URI again.
fn assert_round_trip(uri: &str) {
    let mut request = read(&bridge::parse_payment(uri, None).unwrap());
    for payment in request["payments"].as_array_mut().unwrap() {
        // Bytes leave the core without their last zeros, and enter it whole.
        if let Some(hex) = payment["memoBytes"]["$hex"].as_str().map(str::to_owned) {
            payment["memoBytes"] = json!({ "$hex": format!("{hex:0<1024}") });
        }
    }
    assert_eq!(bridge::payment_uri(&request["payments"].to_string()).unwrap(), uri);
}

fn assert_adds_up(proposal: &[u8]) {
    let terms = read(&bridge::proposal_terms(proposal).unwrap());
    let zatoshis = |name: &str| terms[name]["$bigint"].as_str().unwrap().parse::<u64>().unwrap();
    assert_eq!(zatoshis("amount") + zatoshis("fee"), zatoshis("total"));
}

/// See the crate.
pub fn run(input: &[u8]) {
    let json = String::from_utf8_lossy(input);
    let mut wallet = Wallet::open(&ACCOUNT, SETTINGS, None).unwrap();
    let failures = [
        bridge::payment_uri(&json).map(|uri| assert_round_trip(&uri)).err(),
        bridge::carrier_requirements(&json).err(),
        bridge::attach_clues(PCZT.clone(), &json).err(),
        bridge::op_return_script(&json, vec![0; 32]).err(),
        bridge::propose(FUNDS.clone(), &json, 0).map(|proposal| assert_adds_up(&proposal)).err(),
        ACCOUNT.address(&json).err(),
        Wallet::open(&ACCOUNT, &json, None).map(|opened| assert_reopens(opened, &json)).err(),
        wallet.start_sync(&json).and_then(|()| wallet.poll(1)).err(),
    ];
    for failure in failures.iter().flatten() {
        assert_is_for_people(failure, &json);
    }
}

/// A new wallet's state opens with the same settings, and shows the same.
fn assert_reopens(mut wallet: Wallet, settings: &str) {
    wallet.save_changes().unwrap();
    let reopened = Wallet::open(&ACCOUNT, settings, Some(wallet.take_bytes())).unwrap();
    assert_eq!(reopened.snapshot(0), wallet.snapshot(0));
}
