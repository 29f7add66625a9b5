//! The demo chain's blocks, RPC answers and verification.

mod scan;

use demo_chain::{DemoChain, Refusal, baseline, unproved};
use orchard::keys::{FullViewingKey, Scope};
use serde_json::{Value, json};
use zcash_omr::{Keys, Network};
use zcash_omr_send::consensus::Consensus;
use zcash_omr_send::draft::{Draft, Output, Receiver};
use zcash_omr_send::node::{Node, RpcError};
use zcash_omr_send::notes::Input;
use zcash_omr_send::{prove::prove_and_sign, secrets::SpendingKeys};
use zcash_primitives::{block::Block, transaction::Transaction};
use zcash_protocol::{consensus::BranchId, memo::MemoBytes, value::Zatoshis};

const TRANSPARENT: &str = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV";

fn account(seed: u8) -> (SpendingKeys, FullViewingKey, orchard::Address) {
    let key = SpendingKeys::new(&[seed; 32], Consensus::REGTEST, 0).unwrap();
    let fvk = FullViewingKey::from(&key.orchard);
    let address = fvk.address_at(0u32, Scope::External);
    (key, fvk, address)
}

fn block(chain: &DemoChain, height: u32) -> Block {
    Block::read(&chain.raw_block(height).unwrap()[..], &Consensus::REGTEST).unwrap()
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
    let (_, fvk, address) = account(1);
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
    let node = Node::new(&server.url(), None).unwrap();
    let trial = baseline::trial_decrypt(&node, &fvk.to_ivk(Scope::External), 1..=4).unwrap();
    assert_eq!((trial.actions, trial.notes), (673, 1));
    let info: Value = node.call("getblockchaininfo", json!([])).unwrap();
    assert_eq!(info["syntheticrows"], 671);
}

#[test]
fn invalidating_a_block_forks_the_chain_and_its_tree() {
    let chain = DemoChain::new();
    let server = chain.serve("127.0.0.1:0").unwrap();
    let node = Node::new(&server.url(), None).unwrap();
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
fn only_a_valid_transaction_enters_the_mempool() {
    let ((key, fvk, address), (_, payee_fvk, payee)) = (account(1), account(2));
    let chain = DemoChain::new();
    let server = chain.serve("127.0.0.1:0").unwrap();
    let node = Node::new(&server.url(), None).unwrap();
    chain.mine_synthetic(5);
    let birthday = chain.fund(address, 100_000);
    chain.mine_synthetic(6);
    let funds = |fvk| scan::find_notes(&node, fvk, birthday).unwrap();
    let values = |fvk| Vec::from_iter(funds(fvk).iter().map(Input::value));
    let (notes, keys) = (funds(&fvk), Keys::from_seed(&[1; 32], Network::Regtest, 0).unwrap());
    let pczt = |fee| {
        let draft = Draft {
            ironwood_anchor: notes[0].ironwood_anchor().unwrap(),
            consensus: Consensus::REGTEST,
            target_height: 4,
            fvk: &fvk,
            keys: Some(&keys),
            notes: &notes,
            outputs: &[Output {
                receiver: Receiver::Ironwood(payee),
                amount: Zatoshis::const_from_u64(60_000),
                memo: MemoBytes::empty(),
            }],
            ironwood_actions: 2,
            fee: Zatoshis::const_from_u64(fee),
        };
        draft.to_pczt().unwrap()
    };
    let submit_unproved = |pczt: Vec<u8>| chain.submit(unproved::transaction(&pczt));

    let made_up = || unproved::payment_pczt(&[(TRANSPARENT, 7_000, "")], 2, 15_000);
    assert_eq!(submit_unproved(made_up()), Err(Refusal::UnknownAnchor));
    assert_eq!(submit_unproved(pczt(1_999)), Err(Refusal::Fee(2_000)));
    assert_eq!(submit_unproved(pczt(2_000)), Err(Refusal::Unauthorized));

    let valid = prove_and_sign(&pczt(10_000), &key).unwrap();
    let mut bytes = Vec::new();
    valid.write(&mut bytes).unwrap();
    // From the end: the binding signature, two spend signatures, and the proof.
    for from_end in [20, 64 + 20, 3 * 64 + 20] {
        let mut altered = bytes.clone();
        altered[bytes.len() - from_end] ^= 1;
        let altered = Transaction::read(&altered[..], BranchId::Nu7).unwrap();
        assert_eq!(chain.submit(altered), Err(Refusal::Unauthorized));
    }

    node.broadcast(&valid).unwrap();
    assert_eq!(submit_unproved(pczt(10_000)), Err(Refusal::DoubleSpend));
    let height = chain.mine_mempool();
    assert_eq!(submit_unproved(pczt(10_000)), Err(Refusal::DoubleSpend));
    assert_eq!((values(&fvk), values(&payee_fvk)), (vec![30_000], vec![60_000]));

    chain.rewind(height - 1);
    assert_eq!(values(&fvk), [100_000]);
    node.broadcast(&valid).unwrap();
    chain.mine_empty(200);
    assert_eq!(submit_unproved(pczt(10_000)), Err(Refusal::Expired));
}
