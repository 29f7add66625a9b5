//! The JSON that the bindings take.

use std::sync::LazyLock;

use serde_json::json;
use zcash_omr_bridge::{self as bridge, Keys, Wallet};

use crate::fixtures::{KEYS, hex_vectors, vectors};

static ACCOUNT: LazyLock<Keys> =
    LazyLock::new(|| Keys::from_seed(vec![1; 32], "regtest", 0).unwrap());
static PCZT: LazyLock<Vec<u8>> = LazyLock::new(|| hex_vectors("pczts", "pczt").remove(0));

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let address = KEYS.address(0).unwrap().without_clue_key().to_string();
    let recipient = vectors("pczts", "recipient").remove(0);
    let seeds = [
        json!([{ "address": address, "amount": "1", "memo": "m", "label": "é", "otherParameters": [["x", "y"]] }]),
        json!([{ "address": address, "memoBytes": "ff", "message": "", "otherParameters": [] }]),
        json!({ "carrier": "opReturn", "clues": 1, "marginalFee": "1000", "shape": [0, 0, 0, 0, 0, 1, 2] }),
        json!({ "recipients": [recipient], "carrier": "shielded", "decoys": true }),
        json!([[vectors("clues", "clueKey")[0], 0]]),
        json!([[null, 65535]]),
        json!({ "downloadThreshold": 0, "batch": 64, "recover": false, "lookUp": true, "scan": 1, "spendRounds": 4, "capacity": 50 }),
    ];
    seeds.iter().map(|seed| seed.to_string().into()).collect()
}

/// See the crate.
pub fn run(input: &[u8]) {
    let json = String::from_utf8_lossy(input);
    let failures = [
        bridge::payment_uri(&json).map(|uri| bridge::parse_payment(&uri, None).unwrap()).err(),
        bridge::carrier_requirements(&json).err(),
        bridge::attach_clues(PCZT.clone(), &json).err(),
        bridge::op_return_script(&json, vec![0; 32]).err(),
        ACCOUNT.address(&json).err(),
        Wallet::open(&ACCOUNT, 1, None).unwrap().start_sync(&json).err(),
    ];
    assert!(failures.iter().flatten().all(|failure| failure.code != "internal"));
}
