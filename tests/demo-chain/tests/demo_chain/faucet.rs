//! The faucet's JSON-RPC methods.

use demo_chain::{Client, RpcError, baseline};
use serde_json::{Value, json};
use zcash_keys::address::Address as Decoded;
use zcash_omr::{Address, AttachOptions, Carrier, Keys, Network, attach_clues};
use zcash_transparent::address::TransparentAddress;

use crate::{TRANSPARENT, served};

const SEED: [u8; 32] = [7; 32];

fn keys() -> Keys {
    Keys::from_seed(&SEED, Network::Regtest, 0).unwrap()
}

fn address() -> Address {
    keys().address(0).unwrap()
}

fn refusal(node: &Client, method: &str, param: Value) -> String {
    let error = node.call::<Value>(method, json!([param])).unwrap_err();
    error.downcast::<RpcError>().unwrap().message
}

#[test]
fn it_pays_every_kind_of_address_in_every_pool() {
    let (chain, node, _server) = served();
    chain.resume_mining();
    let encode = |address: Decoded| address.encode(&demo_chain::REGTEST);
    let sapling = encode(demo_chain::draft::Account::new(&SEED).sapling.default_address().1.into());
    let clue_only = keys().clue_only().unwrap().address(0).unwrap().to_string();
    let (keyed, plain) = (address().to_string(), address().without_clue_key().to_string());
    let script = encode(TransparentAddress::ScriptHash([1; 20]).into());
    // Transparent outputs, Sapling outputs, Orchard actions and Ironwood actions.
    let cases = [
        (json!({"address": keyed, "memo": "héllo"}), [0, 0, 0, 3]),
        (json!({"address": keyed, "carrier": "opReturn"}), [1, 0, 0, 2]),
        (json!({"address": keyed, "carrier": "none"}), [0, 0, 0, 2]),
        (json!({"address": keyed, "pool": "orchard"}), [0, 0, 2, 0]),
        (json!({"address": plain}), [0, 0, 0, 2]),
        (json!({"address": clue_only}), [0, 0, 0, 3]),
        (json!({"address": sapling, "memo": "two"}), [0, 2, 0, 2]),
        (json!({"address": TRANSPARENT}), [1, 0, 0, 2]),
        (json!({"address": script}), [1, 0, 0, 2]),
        (json!({"address": encode(Decoded::Tex([1; 20]))}), [1, 0, 0, 2]),
    ];
    for ((mut payment, shape), height) in cases.into_iter().zip(1..) {
        payment["amount"] = json!(1 << height);
        let paid: Value = node.call("demo_pay", json!([payment])).unwrap();
        let block = node.block(height).unwrap();
        let transaction = &block.vtx()[1];
        assert_eq!(paid, json!({"txid": transaction.txid().to_string(), "height": height}));
        let found = [
            transaction.transparent_bundle().map_or(0, |bundle| bundle.vout.len()),
            transaction.sapling_bundle().map_or(0, |bundle| bundle.shielded_outputs().len()),
            transaction.orchard_bundle().map_or(0, |bundle| bundle.actions().len()),
            transaction.ironwood_bundle().map_or(0, |bundle| bundle.actions().len()),
        ];
        assert_eq!(found, shape, "payment {height}");
    }
    assert_eq!(node.call::<u32>("demo_fund", json!([sapling, 1])).unwrap(), 11);
    assert_eq!(baseline::balance(&chain, &SEED), 255);
}

#[test]
fn drafts_are_mined_in_any_order_and_again_only_after_a_reorg() {
    let (chain, node, _server) = served();
    let draft = |name: &str, carrier: Option<Carrier>| {
        let uri = format!("zcash:{}?amount=1.5", address());
        let draft: Value = node.call("demo_draft", json!([{"uri": uri, "carrier": name}])).unwrap();
        let mut pczt = hex::decode(draft["pczt"].as_str().unwrap()).unwrap();
        if let Some(carrier) = carrier {
            pczt = attach_clues(&pczt, &[address()], &AttachOptions::new(carrier)).unwrap();
        }
        (hex::encode(pczt), draft["fee"].as_u64().unwrap())
    };
    let send = |pczt: &str| {
        let mined: Value = node.call("demo_sendUnproved", json!([pczt])).unwrap();
        let txid = node.block(chain.height()).unwrap().vtx()[1].txid().to_string();
        assert_eq!(mined, json!({"txid": txid, "height": chain.height()}));
    };
    let drafts = [
        draft("shielded", Some(Carrier::Shielded)),
        draft("opReturn", Some(Carrier::OpReturn)),
        draft("none", None),
    ];
    assert_eq!(drafts.each_ref().map(|(_, fee)| *fee), [15_000, 105_000, 10_000]);
    drafts.iter().rev().for_each(|(pczt, _)| send(pczt));

    let (last, _) = &drafts[0];
    assert!(refusal(&node, "demo_sendUnproved", json!(last)).contains("nullifier"));
    chain.rewind(chain.height() - 1);
    send(last);
}

#[test]
fn refusals_name_their_cause_and_mine_nothing() {
    let (chain, node, _server) = served();
    let uri = |query: &str| format!("zcash:{}{query}", address());
    let needs_clue = format!("zcash:{}?amount=1", keys().clue_only().unwrap().address(0).unwrap());
    for (request, cause) in [
        (json!({"uri": needs_clue, "carrier": "none"}), "clue-only"),
        (json!({"uri": uri(""), "carrier": "shielded"}), "no amount"),
        (json!({"uri": uri("?amount=21000000"), "carrier": "shielded"}), "at most"),
        (json!({"uri": uri("?amount=1"), "carrier": "pigeon"}), "pigeon"),
        (json!({"uri": uri("?amount=1"), "carrier": "none", "decoys": true}), "need a carrier"),
        (json!({"carrier": "none"}), "missing field `uri`"),
    ] {
        let message = refusal(&node, "demo_draft", request);
        assert!(message.contains(cause), "{message}");
    }
    let own = address().to_string();
    let main = Keys::from_seed(&SEED, Network::Main, 0).unwrap().address(0).unwrap().to_string();
    for (payment, cause) in [
        (json!({"address": main, "amount": 1}), "network"),
        (json!({"address": own, "amount": u64::MAX}), "at most"),
        (json!({"address": own, "amount": 2_100_000_000_000_000u64}), "at most"),
        (json!({"address": own, "amount": 1, "memo": "x".repeat(513)}), "512"),
        (json!({"address": own, "amount": 1, "pool": "sprout"}), "no pool"),
        (json!({"address": TRANSPARENT, "amount": 1, "pool": "sapling"}), "no such receiver"),
        (json!({"address": TRANSPARENT, "amount": 1, "memo": "x"}), "memo"),
    ] {
        let message = refusal(&node, "demo_pay", payment);
        assert!(message.contains(cause), "{message}");
    }
    assert!(refusal(&node, "demo_sendUnproved", json!("zz")).contains("hex"));
    assert!(refusal(&node, "demo_sendUnproved", json!("00ff")).contains("not a readable PCZT"));
    assert_eq!((chain.height(), chain.mempool()), (0, vec![]));
}
