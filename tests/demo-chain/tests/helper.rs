//! The native helper's JSON-RPC methods.

use demo_chain::{DemoChain, Server};
use serde_json::{Value, json};
use zcash_omr::{Address, AttachOptions, Carrier, Keys, Network, attach_clues};
use zcash_omr_send::consensus::Consensus;
use zcash_omr_send::node::{Node, RpcError};

struct Helper {
    chain: DemoChain,
    node: Node,
    address: Address,
    _server: Server,
}

impl Helper {
    fn start() -> Self {
        let chain = DemoChain::new();
        let server = chain.serve("127.0.0.1:0").unwrap();
        let node = Node::new(&server.url(), None).unwrap();
        let address = Keys::from_seed(&[7; 32], Network::Regtest, 0).unwrap().address(0).unwrap();
        Self { chain, node, address, _server: server }
    }

    /// A draft's PCZT and fee.
    fn draft(&self, carrier: &str) -> (Vec<u8>, u64) {
        let uri = format!("zcash:{}?amount=1.5", self.address);
        let draft: Value =
            self.node.call("demo_draft", json!([{"uri": uri, "carrier": carrier}])).unwrap();
        (hex::decode(draft["pczt"].as_str().unwrap()).unwrap(), draft["fee"].as_u64().unwrap())
    }

    fn with_clue(&self, pczt: &[u8], carrier: Carrier) -> String {
        let recipients = std::slice::from_ref(&self.address);
        hex::encode(attach_clues(pczt, recipients, &AttachOptions::new(carrier)).unwrap())
    }

    /// Sends a PCZT, and checks that the tip holds its transaction.
    fn send(&self, method: &str, pczt: &str) {
        let mined: Value = self.node.call(method, json!([pczt])).unwrap();
        assert_eq!(mined["height"], self.chain.height());
        let block = self.node.block(self.chain.height(), Consensus::REGTEST).unwrap();
        assert_eq!(mined["txid"], block.vtx()[1].txid().to_string());
    }

    fn refusal(&self, method: &str, param: Value) -> String {
        let error = self.node.call::<Value>(method, json!([param])).unwrap_err();
        error.downcast::<RpcError>().unwrap().message
    }
}

#[test]
fn drafts_are_proved_and_mined_in_any_order_and_only_once() {
    let helper = Helper::start();
    assert_eq!(helper.node.call::<u32>("demo_mineSynthetic", json!([5])).unwrap(), 1);
    let (shielded, shielded_fee) = helper.draft("shielded");
    let (op_return, op_return_fee) = helper.draft("opReturn");
    assert_eq!((shielded_fee, op_return_fee), (15_000, 105_000));

    helper.send("demo_send", &helper.with_clue(&op_return, Carrier::OpReturn));
    let shielded = helper.with_clue(&shielded, Carrier::Shielded);
    helper.send("demo_send", &shielded);
    assert!(helper.refusal("demo_send", json!(shielded)).contains("nullifier"));
}

#[test]
fn an_unproved_payment_is_mined_again_only_after_a_reorg() {
    let helper = Helper::start();
    let (pczt, fee) = helper.draft("none");
    assert_eq!(fee, 10_000);
    let pczt = hex::encode(pczt);
    helper.send("demo_sendUnproved", &pczt);
    assert!(helper.refusal("demo_sendUnproved", json!(pczt)).contains("nullifier"));
    helper.chain.rewind(helper.chain.height() - 1);
    helper.send("demo_sendUnproved", &pczt);
}

#[test]
fn refusals_name_their_cause_and_mine_nothing() {
    let helper = Helper::start();
    let uri = |query: &str| format!("zcash:{}{query}", helper.address);
    let clue_only = Keys::from_seed(&[7; 32], Network::Regtest, 0).unwrap().clue_only().unwrap();
    let needs_clue = format!("zcash:{}?amount=1", clue_only.address(0).unwrap());
    for (request, cause) in [
        (json!({"uri": needs_clue, "carrier": "none"}), "clue-only"),
        (json!({"uri": uri(""), "carrier": "shielded"}), "no amount"),
        (json!({"uri": uri("?amount=21000000"), "carrier": "shielded"}), "at most"),
        (json!({"uri": uri("?amount=1"), "carrier": "pigeon"}), "pigeon"),
        (json!({"uri": uri("?amount=1"), "carrier": "none", "decoys": true}), "need a carrier"),
        (json!({"carrier": "none"}), "missing field `uri`"),
    ] {
        let message = helper.refusal("demo_draft", request);
        assert!(message.contains(cause), "{message}");
    }
    for method in ["demo_send", "demo_sendUnproved"] {
        assert!(helper.refusal(method, json!("zz")).contains("hex"));
        assert!(helper.refusal(method, json!("00ff")).contains("not a readable PCZT"));
    }
    assert_eq!(helper.chain.height(), 0);
}
