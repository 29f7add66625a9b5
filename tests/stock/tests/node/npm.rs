//! Sending from the npm package, which builds and proves in WASM.

use serde_json::json;
use zcash_omr_stock::regtest::binaries::{Detector, Wallet};
use zcash_omr_stock::regtest::zebra::Settings;
use zcash_omr_stock::regtest::{SENDER, funded_node};

use crate::checks::{run_npm, stock_balances};
use crate::{PREVIEW_ONLY, RECIPIENT, fields};

#[test]
#[ignore = "needs Zebra"]
fn a_transaction_proved_in_wasm_is_mined_with_its_clue_by_each_carrier() {
    let node = funded_node(&Settings { max_datacarrier_bytes: Some(2_000), ..Settings::default() });
    let mut detector = Detector::start(&node, None);
    let funds = stock_balances(SENDER, &node).total();
    let accounts = [SENDER, RECIPIENT].map(|number| number.to_string());
    let urls = [&node.url, &detector.catch_up(&node).url, &node.lightwalletd];
    let arguments = Vec::from_iter(accounts.iter().chain(urls).map(String::as_str));
    let sent = run_npm("send.mjs", &arguments);

    // The Rust wallet finds both by their clues, and librustzcash by its scan.
    let synced = Wallet::new(RECIPIENT).sync(detector.catch_up(&node), 1, &PREVIEW_ONLY).unwrap();
    assert_eq!(
        fields(&synced, &["txid", "amount", "memo", "is_scanned"]),
        json!([
            [sent[0]["txid"], 10_000_000, "shielded", false],
            [sent[1]["txid"], 20_000_000, "opReturn", false],
        ])
    );
    let fees: u64 = [0, 1].iter().map(|index| sent[index]["fee"].as_u64().unwrap()).sum();
    let balances = [SENDER, RECIPIENT].map(|number| stock_balances(number, &node).total());
    assert_eq!(balances, [funds - 30_000_000 - fees, 30_000_000]);
}
