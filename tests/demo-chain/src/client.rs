//! A JSON-RPC client for a demo chain that is being served, or for Zebra on regtest.

use std::time::Duration;

use anyhow::{Context, Result};
use incrementalmerkletree::frontier::CommitmentTree;
use orchard::tree::MerkleHashOrchard;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use zcash_primitives::merkle_tree::{HashSer, read_commitment_tree};
use zcash_primitives::{block::Block, transaction::Transaction};

use crate::REGTEST;

/// Mining is the slowest call: minutes for the most synthetic rows, on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(900);
/// The hashes of the most blocks that one call mines, with room to spare.
const MAX_REPLY_BYTES: u64 = 16 << 20;

/// An error that the node itself answered with.
#[derive(Debug, Deserialize, thiserror::Error)]
#[error("{message} (code {code})")]
pub struct RpcError {
    /// The JSON-RPC error code.
    pub code: i64,
    /// The node's words.
    pub message: String,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    result: Value,
    error: Option<RpcError>,
}

/// A connection to a regtest node.
pub struct Client {
    agent: ureq::Agent,
    url: String,
}

impl Client {
    /// A client for the node at `url`, which may have a user and a password.
    pub fn new(url: &str) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).timeout_global(Some(TIMEOUT));
        Self { agent: config.build().into(), url: url.to_owned() }
    }

    /// Calls any method. The node's refusal comes back as an [`RpcError`].
    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut response = (self.agent.post(&self.url).send_json(call))
            .context("no answer from the chain (check --rpc-url)")?;
        let reply: Reply = (response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_json())
            .context("the chain's answer is not JSON-RPC")?;
        match reply.error {
            Some(error) => Err(error.into()),
            None => serde_json::from_value(reply.result)
                .with_context(|| format!("the chain's answer to {method} has an unknown form")),
        }
    }

    /// The tip's height.
    pub fn tip_height(&self) -> Result<u32> {
        self.call("getblockcount", json!([]))
    }

    /// The block at `height`, which is at least 1.
    pub fn block(&self, height: u32) -> Result<Block> {
        let text: String = self.call("getblock", json!([height.to_string(), 0]))?;
        Ok(Block::read(&hex::decode(text)?[..], &REGTEST)?)
    }

    /// The tree of the pool with this name, after the block at `height`.
    pub fn tree<H: HashSer>(&self, pool: &str, height: u32) -> Result<CommitmentTree<H, 32>> {
        let state: Value = self.call("z_gettreestate", json!([height.to_string()]))?;
        // A node leaves a pool out until it activates.
        match state[pool]["commitments"]["finalState"].as_str() {
            Some(tree) => Ok(read_commitment_tree(&hex::decode(tree)?[..])?),
            None => Ok(CommitmentTree::empty()),
        }
    }

    /// The Ironwood tree after the block at `height`.
    pub fn ironwood_tree(&self, height: u32) -> Result<CommitmentTree<MerkleHashOrchard, 32>> {
        self.tree("ironwood", height)
    }

    /// Hands a transaction to the mempool.
    pub fn broadcast(&self, transaction: &Transaction) -> Result<()> {
        let mut bytes = Vec::new();
        transaction.write(&mut bytes)?;
        self.call::<String>("sendrawtransaction", json!([hex::encode(bytes)])).map(drop)
    }
}
