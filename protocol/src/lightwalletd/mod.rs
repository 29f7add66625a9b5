//! The six calls that a wallet makes of the standard light-wallet protocol, `CompactTxStreamer`.
//!
//! They give compact blocks, tree states and the mempool, and broadcast transactions. Any
//! light-wallet server answers them, and so does a detector: see [Light-wallet calls] in the
//! detector protocol draft. Each call's constant is its path, and says which message it takes and
//! which it gives.
//!
//! [Light-wallet calls]: crate::drafts::detector_protocol#light-wallet-calls

pub mod grpc;
mod messages;

pub use messages::*;
/// Encodes and decodes the messages.
pub use prost::Message;

use crate::{PerPool, Pool, Result, error::error, tree::Tree};

/// What the path of every call starts with.
pub const SERVICE: &str = "/cash.z.wallet.sdk.rpc.CompactTxStreamer/";
/// [`Empty`] to [`LightdInfo`].
pub const GET_LIGHTD_INFO: &str = "/cash.z.wallet.sdk.rpc.CompactTxStreamer/GetLightdInfo";
/// [`Empty`] to [`BlockId`].
pub const GET_LATEST_BLOCK: &str = "/cash.z.wallet.sdk.rpc.CompactTxStreamer/GetLatestBlock";
/// [`BlockRange`] to a stream of [`CompactBlock`].
pub const GET_BLOCK_RANGE: &str = "/cash.z.wallet.sdk.rpc.CompactTxStreamer/GetBlockRange";
/// [`BlockId`] to [`TreeState`].
pub const GET_TREE_STATE: &str = "/cash.z.wallet.sdk.rpc.CompactTxStreamer/GetTreeState";
/// [`MempoolRequest`] to a stream of [`CompactTx`].
pub const GET_MEMPOOL_TX: &str = "/cash.z.wallet.sdk.rpc.CompactTxStreamer/GetMempoolTx";
/// [`RawTransaction`] to [`SendResponse`].
pub const SEND_TRANSACTION: &str = "/cash.z.wallet.sdk.rpc.CompactTxStreamer/SendTransaction";

impl BlockId {
    /// The block at this height.
    pub fn at(height: u32) -> Self {
        Self { height: height.into(), hash: Vec::new() }
    }
}

impl TreeState {
    /// The three trees. A server leaves out that of a pool that is not active yet.
    pub fn trees(&self) -> Result<PerPool<Tree>> {
        let texts = PerPool([&self.sapling_tree, &self.orchard_tree, &self.ironwood_tree]);
        let read = |pool: Pool| match texts[pool].as_str() {
            "" => Some(Tree::default()),
            text => Tree::from_final_state(pool, &hex::decode(text).ok()?),
        };
        PerPool::try_from_fn(|pool| {
            read(pool).ok_or_else(|| {
                error!(
                    Malformed,
                    "the {} tree at height {} is malformed",
                    pool.as_str(),
                    self.height
                )
            })
        })
    }
}
