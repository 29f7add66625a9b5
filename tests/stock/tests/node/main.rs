//! The main job against a real Zebra node. Run with `npm run test:node`.

mod checks;
mod npm;
mod preview;
mod two_operators;

use demo_chain::{Client, DemoChain, RpcError};
use serde_json::{Value, json};
use zcash_omr::{ErrorCode, Pool};
use zcash_omr_stock::LightClient;
use zcash_omr_stock::regtest::binaries::{Detector, Wallet};
use zcash_omr_stock::regtest::zebra::{Settings, Zebra};
use zcash_omr_stock::regtest::{SENDER, catch_up, funded_node, recording_detector};
use zcash_omr_tests::{account, spending, tracking};

use checks::{assert_roots, verdicts};

const RECIPIENT: u8 = 2;
const REGTEST: [&str; 2] = ["--network", "regtest"];
/// The scan would find a payment whose clue was lost.
const PREVIEW_ONLY: [&str; 1] = ["--scan=0"];
const TRANSPARENT: &str = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV";

/// Sends from the funded wallet and mines it. Returns what `send` printed, and the height.
fn pay(node: &Zebra, arguments: &[&str]) -> (Value, u32) {
    let sent = Wallet::new(SENDER).send(node, arguments).unwrap();
    let height = node.confirm(sent["txid"].as_str().unwrap());
    (sent, height)
}

/// The named fields of each payment that `sync` printed, in the order of their amounts.
fn fields(synced: &Value, names: &[&str]) -> Value {
    let mut payments = synced["payments"].as_array().unwrap().clone();
    payments.sort_by_key(|payment| payment["amount"].as_u64());
    let pick = |payment: &Value| Value::from_iter(names.iter().map(|name| payment[name].clone()));
    payments.iter().map(pick).collect()
}

/// One of the recipient's addresses with only its Sapling receiver, and a clue key for that.
fn sapling_address() -> String {
    spending::sapling_address(RECIPIENT).to_string()
}

/// The number of leaves in a pool's tree after a block, by the node's `z_gettreestate`.
fn tree_size(node: &Zebra, pool: &str, height: u32) -> usize {
    let rpc = Client::new(&node.url);
    match pool {
        "sapling" => rpc.tree::<sapling::Node>(pool, height).unwrap().size(),
        _ => rpc.ironwood_tree(height).unwrap().size(),
    }
}

#[test]
#[ignore = "needs Zebra"]
fn a_shielded_clue_passes_a_default_node_and_only_the_scan_finds_a_payment_without_one() {
    let node = funded_node(&Settings { cookie_auth: true, ..Settings::default() });
    let mut detector = Detector::start(&node, None);
    let recipient = Wallet::new(RECIPIENT);
    let address = recipient.address(&REGTEST);

    let (sent, height) =
        pay(&node, &[&address, "--carrier", "shielded", "--amount", "0.25", "--memo", "Grüße 🦓"]);
    assert_eq!(sent["relayed_by_default"], true);
    assert_eq!((&sent["logical_actions"], &sent["fee"]), (&json!(3), &json!(3_000)));
    pay(&node, &[&address, "--carrier", "none", "--amount", "0.5", "--memo", "no clue"]);

    let synced = recipient.sync(detector.catch_up(&node), 1, &PREVIEW_ONLY).unwrap();
    assert_eq!(
        fields(&synced, &["pool", "height", "txid", "amount", "memo"]),
        json!([["ironwood", height, sent["txid"], 25_000_000, "Grüße 🦓"]])
    );
    assert_eq!(synced["detected_through"], node.height());
    let synced = recipient.sync(&detector, 1, &[]).unwrap();
    assert_eq!(
        fields(&synced, &["amount", "memo", "is_scanned"]),
        json!([[25_000_000, "Grüße 🦓", true], [50_000_000, "no clue", true]])
    );
    assert_eq!(Wallet::new(3).sync(&detector, 1, &[]).unwrap()["payments"], json!([]));
}

#[test]
#[ignore = "needs Zebra"]
fn op_return_clues_pass_a_node_with_the_limit_raised() {
    let node = funded_node(&Settings { max_datacarrier_bytes: Some(2_000), ..Settings::default() });
    let mut detector = Detector::start(&node, None);
    let recipient = Wallet::new(RECIPIENT);
    let uri = format!(
        "zcash:{}?amount=0.1&memo=b25l&address.1={}&amount.1=0.2&memo.1=dHdv\
         &address.2={TRANSPARENT}&amount.2=0.3",
        recipient.address(&REGTEST),
        sapling_address(),
    );
    let (sent, _) = pay(&node, &[&uri, "--carrier", "op-return"]);
    assert_eq!((&sent["clues"], &sent["relayed_by_default"]), (&json!(2), &json!(false)));

    let synced = recipient.sync(detector.catch_up(&node), 1, &PREVIEW_ONLY).unwrap();
    assert_eq!(
        fields(&synced, &["pool", "amount", "memo"]),
        json!([["ironwood", 10_000_000, "one"], ["sapling", 20_000_000, "two"]])
    );
    let unspent = node.call("getaddressutxos", json!([{"addresses": [TRANSPARENT]}]));
    let paid = |output: &Value| output["txid"] == sent["txid"] && output["satoshis"] == 30_000_000;
    assert!(unspent.as_array().unwrap().iter().any(paid));
}

#[test]
#[ignore = "needs Zebra"]
fn a_default_node_refuses_op_return_and_the_wallet_says_why() {
    let node = funded_node(&Settings::default());
    let address = Wallet::new(RECIPIENT).address(&REGTEST);
    let arguments = [&address, "--carrier", "op-return", "--amount", "0.1"];
    let error = Wallet::new(SENDER).send(&node, &arguments).unwrap_err();
    assert_eq!(error.lines().count(), 1, "{error}");
    for part in ["OP_RETURN", "max_datacarrier_bytes", "--carrier shielded"] {
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(node.call("getrawmempool", json!([])), json!([]));
}

#[test]
#[ignore = "needs Zebra"]
fn positions_from_mid_chain_are_those_from_genesis_and_the_nodes() {
    let node = funded_node(&Settings::default());
    let uri = format!(
        "zcash:{}?amount=0.1&address.1={}&amount.1=0.2",
        Wallet::new(RECIPIENT).address(&REGTEST),
        sapling_address(),
    );
    // The first payment leaves both trees with leaves that the late detector never sees.
    let (_, first) = pay(&node, &[&uri, "--carrier", "shielded"]);
    let start = first + 1;
    let (_, second) = pay(&node, &[&uri, "--carrier", "shielded"]);

    let mut early = Detector::start(&node, None);
    let mut late = Detector::start(&node, Some(start));
    let from_genesis =
        Wallet::new(RECIPIENT).sync(early.catch_up(&node), start, &PREVIEW_ONLY).unwrap();
    let from_middle =
        Wallet::new(RECIPIENT).sync(late.catch_up(&node), start, &PREVIEW_ONLY).unwrap();
    assert_eq!(from_middle["payments"], from_genesis["payments"]);
    let scanned = Wallet::new(RECIPIENT).sync(&late, start, &[]).unwrap();
    let place = ["pool", "height", "txid", "index", "position"];
    assert_eq!(fields(&scanned, &place), fields(&from_middle, &place));
    assert_eq!(
        fields(&from_middle, &["pool", "height"]),
        json!([["ironwood", second], ["sapling", second]])
    );
    for payment in from_middle["payments"].as_array().unwrap() {
        // The payment's transaction is the block's only shielded one.
        let before = tree_size(&node, payment["pool"].as_str().unwrap(), second - 1) as u64;
        assert!(before > 0);
        assert_eq!(payment["position"], before + payment["index"].as_u64().unwrap());
    }

    let error = Wallet::new(RECIPIENT).sync(&late, first, &[]).unwrap_err();
    assert!(error.contains("birthday") && error.contains(&start.to_string()), "{error}");
}

#[test]
#[ignore = "needs Zebra"]
fn detector_and_wallet_follow_a_reorg() {
    let (node, rival) = (funded_node(&Settings::default()), funded_node(&Settings::default()));
    let mut detector = Detector::start(&node, None);
    let recipient = Wallet::new(RECIPIENT);
    let address = recipient.address(&REGTEST);
    // On the rival's branch, the same note pays another amount. A second node mines that branch,
    // because the first would put the old payment back in its blocks.
    let [first, second] = [(&node, "0.1"), (&rival, "0.2")].map(|(node, amount)| {
        Wallet::new(SENDER).send(node, &[&address, "--amount", amount]).unwrap()["txid"].take()
    });
    let double_spend = rival.raw_transaction(&second);
    let refused = [Err(ErrorCode::TransactionRefused); 2];
    assert_eq!(verdicts(&double_spend, &detector.url, &node), refused);
    let height = node.confirm(first.as_str().unwrap());
    assert_eq!(verdicts(&double_spend, &detector.url, &node), refused);

    let synced = recipient.sync(detector.catch_up(&node), 1, &[]).unwrap();
    assert_eq!(fields(&synced, &["amount"]), json!([[10_000_000]]));
    let recording = recording_detector(&node);
    let [mut one_operator, mut two_operators] =
        [(); 2].map(|()| zcash_omr::Wallet::new(account(RECIPIENT), 1));
    let mut check_roots = || {
        catch_up(&recording, &node);
        recording.sync(&mut one_operator, tracking());
        checks::sync(&mut two_operators, &recording.url(), &node).unwrap();
        for wallet in [&one_operator, &two_operators] {
            assert_roots(wallet, &node, &[Pool::Ironwood]);
        }
    };
    check_roots();

    let new_height = rival.confirm(second.as_str().unwrap());
    for node in [&node, &rival] {
        while node.height() <= height.max(new_height) {
            node.mine();
        }
    }
    // A detector on one branch and a light-wallet server on the other get nothing credited.
    let mut torn = zcash_omr::Wallet::new(account(RECIPIENT), 1);
    let error = checks::sync(&mut torn, &detector.catch_up(&node).url, &rival).unwrap_err();
    assert_eq!((error.code(), torn.payments()), (Some(ErrorCode::ServersDisagree), vec![]));

    // `catch_up` goes by heights.
    let last = rival.mine();
    node.call("invalidateblock", json!([node.call("getblockhash", json!([2]))]));
    assert_eq!(node.height(), 1);
    (2..=last).for_each(|height| node.submit(&rival.raw_block(height)));

    let synced = recipient.sync(detector.catch_up(&node), 1, &[]).unwrap();
    assert_eq!(fields(&synced, &["amount", "height"]), json!([[20_000_000, new_height]]));
    assert_eq!(synced["detected_through"], last);
    assert_eq!(synced["events"][0]["kind"], "reorg");
    check_roots();
}

#[test]
#[ignore = "needs Zebra"]
fn the_demo_chain_and_the_detector_give_zebras_answers_for_the_same_transactions() {
    let node = funded_node(&Settings::default());
    let mut detector = Detector::start(&node, None);
    let chain = DemoChain::new();
    let server = chain.serve("127.0.0.1:0").unwrap();
    let (demo, zebra) = (Client::new(&server.url()), Client::new(&node.url));
    assert_eq!(hex::encode(chain.raw_block(0).unwrap()), node.raw_block(0));
    let copy_blocks = || {
        for height in chain.height() + 1..=node.height() {
            chain.mine(zebra.block(height).unwrap().into_parts().1.into());
        }
    };
    copy_blocks();

    let sent = Wallet::new(SENDER).send(&node, &[&sapling_address(), "--amount", "0.1"]).unwrap();
    let (txid, url) = (&sent["txid"], &detector.catch_up(&node).url);
    let raw = node.raw_transaction(txid);
    let send = |rpc: &Client| rpc.call::<Value>("sendrawtransaction", json!([hex::encode(&raw)]));
    assert_eq!(send(&demo).unwrap(), *txid);
    // Waiting or mined, a transaction that is broadcast again counts as accepted.
    let compare = |waiting: usize| {
        let [ours, real] = [&demo, &zebra].map(|rpc| {
            let again: RpcError = send(rpc).unwrap_err().downcast().unwrap();
            let mempool: Value = rpc.call("getrawmempool", json!([])).unwrap();
            let fetched: Value = rpc.call("getrawtransaction", json!([txid, 0])).unwrap();
            (again.code, again.message, mempool, fetched)
        });
        assert_eq!(ours, real);
        assert_eq!(verdicts(&raw, url, &node), [Ok(()); 2]);
        let [ours, real] =
            [url, &node.lightwalletd].map(|url| LightClient::new(url).unwrap().mempool().unwrap());
        assert_eq!((ours.len(), ours), (waiting, real));
    };
    compare(1);
    node.confirm(txid.as_str().unwrap());
    copy_blocks();
    compare(0);
    // Bytes that are no transaction, and one that no block could hold.
    let mut forged = Vec::new();
    zcash_omr_tests::payment(RECIPIENT, 1).write(&mut forged).unwrap();
    for bad in [&raw[1..], &forged] {
        assert_eq!(verdicts(bad, url, &node), [Err(ErrorCode::TransactionRefused); 2]);
    }

    for height in 0..=node.height() {
        let params = json!([height.to_string()]);
        let mut real = node.call("z_gettreestate", params.clone());
        let ours: Value = demo.call("z_gettreestate", params).unwrap();
        if height > 0 {
            (real["hash"], real["time"]) = (ours["hash"].clone(), ours["time"].clone());
        }
        assert_eq!(ours, real);
    }
}
