//! A JSON-RPC client for a demo chain that is being served, or for Zebra on regtest.

use std::time::Duration;

use anyhow::Result;
use incrementalmerkletree::frontier::CommitmentTree;
use orchard::tree::MerkleHashOrchard;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zcash_omr_net::{Error, Node, Options};
use zcash_primitives::merkle_tree::{HashSer, read_commitment_tree};
use zcash_primitives::{block::Block, transaction::Transaction};

use crate::REGTEST;

/// Mining is the slowest call: minutes for the most synthetic rows, on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(900);

/// An error that the node itself answered with.
#[derive(Debug, thiserror::Error)]
#[error("{message} (code {code})")]
pub struct RpcError {
    /// The JSON-RPC error code.
    pub code: i64,
    /// The node's words.
    pub message: String,
}

/// A connection to a regtest node.
pub struct Client(Node);

impl Client {
    /// A client for the node at `url`, which may have a user and a password.
    pub fn open(url: &str) -> Result<Self> {
        let mut options = Options::default();
        options.timeout = TIMEOUT;
        Ok(Self(Node::with_options(url, None, &options)?))
    }

    /// [`Self::open`] for the URL that a test's own server gave. It panics if that is malformed.
    pub fn new(url: &str) -> Self {
        Self::open(url).expect("a server's own URL is sound")
    }

    /// Calls any method. The node's refusal comes back as an [`RpcError`].
    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        self.0.call(method, params).map_err(|error| match error {
            Error::NodeRefused { code, message } => RpcError { code: code.into(), message }.into(),
            other => other.into(),
        })
    }

    /// The tip's height.
    pub fn tip_height(&self) -> Result<u32> {
        Ok(self.0.tip_height()?)
    }

    /// The block at `height`, which is at least 1.
    pub fn block(&self, height: u32) -> Result<Block> {
        Ok(Block::read(&self.0.raw_block(height)?[..], &REGTEST)?)
    }

    /// The tree of the pool with this name, after the block at `height`.
    pub fn tree<H: HashSer>(&self, pool: &str, height: u32) -> Result<CommitmentTree<H, 32>> {
        match self.0.raw_tree(pool, height)? {
            Some(tree) => Ok(read_commitment_tree(&tree[..])?),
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
