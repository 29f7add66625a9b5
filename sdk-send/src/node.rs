//! A client for the part of Zebra's JSON-RPC that sending needs.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use incrementalmerkletree::frontier::CommitmentTree;
use orchard::tree::MerkleHashOrchard;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use zcash_primitives::merkle_tree::{HashSer, read_commitment_tree};
use zcash_primitives::{block::Block, transaction::Transaction};

use crate::{consensus::Consensus, http, secrets};

/// Mining a shielded coinbase on regtest is the slowest call, at tens of seconds.
const TIMEOUT: Duration = Duration::from_secs(300);
/// A 2 MB block in hex, with room to spare.
const MAX_REPLY_BYTES: u64 = 16 << 20;

/// The right edge of the Ironwood note commitment tree.
pub type IronwoodTree = CommitmentTree<MerkleHashOrchard, 32>;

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

/// A Zebra node, or the demo chain.
pub struct Node {
    agent: ureq::Agent,
    url: String,
    cookie_file: Option<PathBuf>,
}

impl Node {
    /// A client for the node at `url`. `cookie_file` is the node's `.cookie`, if it asks for one.
    pub fn new(url: &str, cookie_file: Option<PathBuf>) -> Result<Self> {
        Ok(Self { agent: http::agent("node", url, TIMEOUT)?, url: url.to_owned(), cookie_file })
    }

    /// Calls any method. The node's refusal comes back as an [`RpcError`].
    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let mut request = self.agent.post(&self.url);
        if let Some(path) = &self.cookie_file {
            // Read for each call, since the node writes a new cookie whenever it starts.
            let cookie = secrets::read_text("cookie file", path)?;
            let credentials = BASE64_STANDARD.encode(cookie.trim());
            request = request.header("Authorization", format!("Basic {credentials}"));
        }
        let mut response = request
            .send_json(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            .context(
                "no answer from the node (check --rpc-url, and --rpc-cookie-file if it uses one)",
            )?;
        let status = response.status();
        let reply: Reply =
            (response.body_mut().with_config().limit(MAX_REPLY_BYTES))
                .read_json()
                .with_context(|| format!("the node's answer (HTTP {status}) is not JSON-RPC"))?;
        match reply.error {
            Some(error) => Err(error.into()),
            None => serde_json::from_value(reply.result)
                .with_context(|| format!("the node's answer to {method} has an unknown form")),
        }
    }

    /// The network that the node is on.
    pub fn consensus(&self) -> Result<Consensus> {
        let genesis: String = self.call("getblockhash", json!([0]))?;
        Consensus::from_genesis_hash(&genesis)
            .context("the node is on none of mainnet, testnet and regtest")
    }

    /// The height of the node's best block.
    pub fn tip_height(&self) -> Result<u32> {
        self.call("getblockcount", json!([]))
    }

    /// The block at `height`, which is at least 1.
    pub fn block(&self, height: u32, consensus: Consensus) -> Result<Block> {
        let read = || -> Result<Block> {
            let text: String = self.call("getblock", json!([height.to_string(), 0]))?;
            Ok(Block::read(&hex::decode(text)?[..], &consensus)?)
        };
        read().with_context(|| format!("cannot read block {height}"))
    }

    /// The tree of the pool with this name, as it stands after the block at `height`.
    pub fn tree<H: HashSer>(&self, pool: &str, height: u32) -> Result<CommitmentTree<H, 32>> {
        let read = || -> Result<_> {
            let state: Value = self.call("z_gettreestate", json!([height.to_string()]))?;
            // The node leaves a pool out until it activates.
            match state[pool]["commitments"]["finalState"].as_str() {
                Some(tree) => Ok(read_commitment_tree(&hex::decode(tree)?[..])?),
                None => Ok(CommitmentTree::empty()),
            }
        };
        read().with_context(|| format!("cannot read the tree state at height {height}"))
    }

    /// The Ironwood tree as it stands after the block at `height`.
    pub fn ironwood_tree(&self, height: u32) -> Result<IronwoodTree> {
        self.tree("ironwood", height)
    }

    /// The roots of both trees after the block at `height`.
    pub fn anchors(&self, height: u32) -> Result<(sapling::Anchor, orchard::Anchor)> {
        let sapling = self.tree::<sapling::Node>("sapling", height)?;
        Ok((sapling.root().into(), self.ironwood_tree(height)?.root().into()))
    }

    /// Hands a transaction to the node's mempool.
    pub fn broadcast(&self, transaction: &Transaction) -> Result<()> {
        let mut bytes = Vec::new();
        (transaction.write(&mut bytes))
            .map_err(|e| anyhow!("cannot write the transaction: {e}"))?;
        self.call::<String>("sendrawtransaction", json!([hex::encode(bytes)]))?;
        Ok(())
    }
}
