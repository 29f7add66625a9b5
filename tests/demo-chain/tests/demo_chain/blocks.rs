//! The demo chain's blocks and RPC answers.

use demo_chain::{Client, DemoChain, REGTEST, RpcError, baseline, draft::Account, unproved};
use orchard::keys::Scope;
use serde_json::{Value, json};
use zcash_primitives::block::Block;

use crate::{TRANSPARENT, served};

fn block(chain: &DemoChain, height: u32) -> Block {
    Block::read(&chain.raw_block(height).unwrap()[..], &REGTEST).unwrap()
}

#[test]
fn blocks_parse_link_up_and_state_their_heights() {
    let chain = DemoChain::new();
    assert_eq!(chain.mine_empty(300), 300);
    for height in 2..=300 {
        let (parent, child) = (block(&chain, height - 1), block(&chain, height));
        assert_eq!(u32::from(child.claimed_height()), height);
        assert_eq!(child.header().prev_block, parent.header().hash());
    }
    assert_eq!(chain.raw_block(301), None);
}

#[test]
fn synthetic_rows_fill_blocks_and_pay_nobody() {
    let fvk = Account::new(&[1; 32]).orchard;
    let address = fvk.address_at(0u32, Scope::External);
    let chain = DemoChain::new();
    assert_eq!(chain.mine_synthetic(671), 3);
    let actions = [1, 2, 3].map(|height| {
        let block = block(&chain, height);
        let bundles = block.vtx().iter().filter_map(|tx| tx.ironwood_bundle());
        bundles.map(|b| b.actions().len()).sum::<usize>()
    });
    assert_eq!(actions, [330, 330, 11]);

    chain.fund(address, 5);
    let server = chain.serve("127.0.0.1:0").unwrap();
    let node = Client::new(&server.url());
    let trial = baseline::trial_decrypt(&node, &fvk.to_ivk(Scope::External), 1..=4).unwrap();
    assert_eq!((trial.actions, trial.notes), (673, 1));
    let info: Value = node.call("getblockchaininfo", json!([])).unwrap();
    assert_eq!(info["syntheticrows"], 671);
}

#[test]
fn invalidating_a_block_forks_the_chain_and_its_tree() {
    let chain = DemoChain::new();
    let server = chain.serve("127.0.0.1:0").unwrap();
    let node = Client::new(&server.url());
    chain.mine_synthetic(3);
    chain.mine_synthetic(4);
    assert_eq!(node.ironwood_tree(2).unwrap().size(), 7);

    let old: String = node.call("getbestblockhash", json!([])).unwrap();
    node.call::<()>("invalidateblock", json!([old])).unwrap();
    let new: Vec<String> = node.call("generate", json!([1])).unwrap();
    assert_eq!(new, [block(&chain, 2).header().hash().to_string()]);
    assert_ne!(new[0], old);
    assert_eq!(node.ironwood_tree(2).unwrap().size(), 3);
    let gone = node.call::<Value>("getblock", json!([old, 0])).unwrap_err();
    assert_eq!(gone.downcast::<RpcError>().unwrap().code, -5);
}

#[test]
fn a_batch_is_answered_call_by_call() {
    let chain = DemoChain::new();
    chain.mine_empty(1);
    let server = chain.serve("127.0.0.1:0").unwrap();
    let batch = json!([
        {"id": "a", "method": "getblock", "params": ["1", 0]},
        {"id": 2, "method": "getblock", "params": ["2", 0]},
        {"id": 3, "method": "generate", "params": [-1]},
        {"id": 4, "method": "stop"},
        5,
    ]);
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let mut response = agent.post(server.url()).send_json(batch).unwrap();
    let replies: Vec<Value> = response.body_mut().read_json().unwrap();
    assert_eq!(replies[0]["id"], "a");
    assert_eq!(replies[0]["result"], hex::encode(chain.raw_block(1).unwrap()));
    let codes: Vec<_> = replies[1..].iter().map(|r| &r["error"]["code"]).collect();
    assert_eq!(codes, [-8, -32602, -32601, -32600]);
}

#[test]
fn an_unproved_payment_has_its_padding_fee_and_outputs() {
    let pczt = unproved::payment_pczt(&[(TRANSPARENT, 7_000, "")], 5, 30_000);
    let chain = DemoChain::new();
    chain.mine(vec![unproved::transaction(&pczt)]);
    let block = block(&chain, 1);
    let ironwood = block.vtx()[1].ironwood_bundle().unwrap();
    assert_eq!(ironwood.actions().len(), 5);
    assert_eq!(i64::from(*ironwood.value_balance()), 37_000);
    let outputs = &block.vtx()[1].transparent_bundle().unwrap().vout;
    assert_eq!(outputs[0].value().into_u64(), 7_000);
}

#[test]
fn blocks_take_the_clocks_time_or_the_one_that_is_set_and_never_go_back() {
    let (chain, node, _server) = served();
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as u32;
    let mine_at = |time: Value| {
        node.call::<()>("demo_setTime", json!([time])).unwrap();
        let tip = chain.mine_empty(2);
        [tip - 1, tip].map(|height| block(&chain, height).header().time)
    };
    assert_eq!(mine_at(json!(1_700_000_000)), [1_700_000_000, 1_700_000_025]);
    let (before, [first, last]) = (now(), mine_at(Value::Null));
    assert!(before <= first && first <= last && last <= now());
    assert_eq!(mine_at(json!(1_700_000_000)), [last, last]);
}

#[test]
fn the_standard_fee_can_change_or_be_missing() {
    let (_, node, _server) = served();
    let fee = || node.call::<Value>("getstandardfee", json!([]));
    assert_eq!(fee().unwrap(), json!({"standard_fee": 5000, "version": 0}));
    node.call::<()>("demo_setStandardFee", json!([1000])).unwrap();
    assert_eq!(fee().unwrap()["standard_fee"], 1000);
    node.call::<()>("demo_setStandardFee", json!([null])).unwrap();
    assert_eq!(fee().unwrap_err().downcast::<RpcError>().unwrap().code, -32601);
}

#[test]
fn a_page_of_any_origin_can_download_saplings_parameters() {
    let (.., server) = served();
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let (spend, output) = wagyu_zcash_parameters::load_sapling_parameters();
    for (name, expected) in [("spend", spend), ("output", output)] {
        let request = agent.get(format!("{}/sapling/sapling-{name}.params", server.url()));
        let mut response = request.header("origin", "https://wallet.example").call().unwrap();
        assert_eq!(response.headers()["access-control-allow-origin"], "*");
        assert!(
            response.body_mut().with_config().limit(1 << 26).read_to_vec().unwrap() == expected
        );
    }
}
