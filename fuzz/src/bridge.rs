//! The JSON that the bindings take.

use std::{fs, sync::LazyLock};

use serde_json::json;
use zcash_omr_bridge::{self as bridge, Keys, Wallet};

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

/// See the crate.
pub fn run(input: &[u8]) {
    let json = String::from_utf8_lossy(input);
    let mut wallet = Wallet::open(&ACCOUNT, SETTINGS, None).unwrap();
    let failures = [
        bridge::payment_uri(&json).map(|uri| bridge::parse_payment(&uri, None).unwrap()).err(),
        bridge::carrier_requirements(&json).err(),
        bridge::attach_clues(PCZT.clone(), &json).err(),
        bridge::op_return_script(&json, vec![0; 32]).err(),
        bridge::propose(FUNDS.clone(), &json, 0)
            .map(|proposal| bridge::proposal_terms(&proposal).unwrap())
            .err(),
        ACCOUNT.address(&json).err(),
        Wallet::open(&ACCOUNT, &json, None).err(),
        wallet.start_sync(&json).and_then(|()| wallet.poll(1)).err(),
    ];
    assert!(failures.iter().flatten().all(|failure| failure.code != "internal"));
}
