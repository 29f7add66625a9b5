//! Where blocks come from.

mod chain_info;
mod folder;
mod node;
mod tree_state;

use std::{ops::RangeInclusive, path::PathBuf};

pub(crate) use chain_info::ChainInfo;
pub(crate) use node::{ITEMS_PER_CALL, Node, RpcError};
pub(crate) use tree_state::{FinalState, TreeState};
use zcash_omr::Network;

use crate::{Config, error::Result};

/// The chain that a detector follows.
#[derive(Clone)]
#[non_exhaustive]
pub enum SourceConfig {
    /// A Zebra node.
    Node {
        /// Its JSON-RPC endpoint, which may have a path, a query, and a user and a password.
        url: String,
        /// Its cookie file, if it has cookie authentication on.
        cookie_file: Option<PathBuf>,
    },
    /// A folder of consecutive raw blocks, one in each file, in hex or binary, under any names.
    Folder {
        /// The folder. Files added later are picked up.
        blocks: PathBuf,
        /// A file with `z_gettreestate`'s result for the block before the first.
        tree_state: PathBuf,
    },
}

pub(crate) trait Source: Send {
    /// Fails if the source is on another network.
    fn check_network(&mut self, network: Network) -> Result<()>;
    /// The state before the first block: the one at `start_height`, if that is given.
    fn base(&mut self, network: Network, start_height: Option<u32>) -> Result<TreeState>;
    fn tip_height(&mut self) -> Result<u32>;
    /// The zatoshis for each ZIP 317 action that the source calls standard for the next block, if it says.
    fn marginal_fee(&mut self) -> Result<Option<u64>> {
        Ok(None)
    }
    fn hash(&mut self, height: u32) -> Result<[u8; 32]>;
    fn blocks(&mut self, heights: RangeInclusive<u32>) -> Result<Vec<Vec<u8>>>;
}

/// Opens the source that `config` names. If that is a node, it also gives a handle on the same client.
pub(crate) fn open(config: &Config) -> Result<(Box<dyn Source>, Option<Node>)> {
    match &config.source {
        SourceConfig::Node { url, cookie_file } => {
            let node = Node::new(url, cookie_file.clone(), config)?;
            Ok((Box::new(node.clone()), Some(node)))
        }
        SourceConfig::Folder { blocks, tree_state } => {
            Ok((Box::new(folder::Folder::open(blocks, tree_state)?), None))
        }
    }
}
