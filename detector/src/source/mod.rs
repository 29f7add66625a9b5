//! Where blocks come from.

mod folder;
mod node;
mod tree_state;

use std::{ops::RangeInclusive, path::PathBuf, time::Duration};

pub(crate) use node::{ITEMS_PER_CALL, Node, RpcError};
pub(crate) use tree_state::{FinalState, TreeState};
use zcash_omr::Network;

use crate::error::Result;

/// The chain that a detector follows.
#[derive(Clone)]
#[non_exhaustive]
pub enum SourceConfig {
    /// A Zebra node.
    Node {
        /// Its JSON-RPC endpoint.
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

impl SourceConfig {
    /// A connection of its own to the node, if the source is one.
    pub(crate) fn node(&self, timeout: Duration) -> Result<Option<Node>> {
        let Self::Node { url, cookie_file } = self else { return Ok(None) };
        Node::new(url, cookie_file.clone(), timeout).map(Some)
    }

    pub(crate) fn open(&self, timeout: Duration) -> Result<Box<dyn Source>> {
        Ok(match self {
            Self::Node { url, cookie_file } => {
                Box::new(Node::new(url, cookie_file.clone(), timeout)?)
            }
            Self::Folder { blocks, tree_state } => {
                Box::new(folder::Folder::open(blocks, tree_state)?)
            }
        })
    }
}
