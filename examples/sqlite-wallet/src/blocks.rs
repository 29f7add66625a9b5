//! A node in the place of a light-wallet server.

use anyhow::{Context, Result};
use incrementalmerkletree::{Hashable, frontier::Frontier};
use serde_json::json;
use zcash_client_backend::data_api::chain::{BlockSource, ChainState, error::Error};
use zcash_client_backend::proto::compact_formats::{ChainMetadata, CompactBlock, CompactTx};
use zcash_omr_net::Node;
use zcash_omr_send::Consensus;
use zcash_primitives::block::{Block, BlockHash};
use zcash_primitives::merkle_tree::{HashSer, read_commitment_tree};
use zcash_primitives::transaction::Transaction;
use zcash_protocol::{TxId, consensus::BlockHeight};

/// The block at `height`, and the trees after it.
pub(crate) fn chain_state(node: &Node, height: u32) -> Result<ChainState> {
    let hash: String = node.call("getblockhash", json!([height]))?;
    // A block hash is printed as a txid is.
    let hash = TxId::from_hex(&hash).context("the node gave a malformed block hash")?;
    Ok(ChainState::new(
        height.into(),
        BlockHash(hash.into()),
        frontier(node, "sapling", height)?,
        frontier(node, "orchard", height)?,
        frontier(node, "ironwood", height)?,
    ))
}

fn frontier<H>(node: &Node, pool: &str, height: u32) -> Result<Frontier<H, 32>>
where
    H: Hashable + HashSer + Clone,
{
    let Some(tree) = node.raw_tree(pool, height)? else { return Ok(Frontier::empty()) };
    let tree = read_commitment_tree(&tree[..])
        .with_context(|| format!("cannot read the tree state at height {height}"))?;
    Ok(tree.to_frontier())
}

fn compact((transaction, index): (&Transaction, u64)) -> CompactTx {
    let sapling = transaction.sapling_bundle();
    let actions = |bundle: Option<&orchard::Bundle<_, _>>| {
        bundle.iter().flat_map(|bundle| bundle.actions()).map(Into::into).collect()
    };
    CompactTx {
        index,
        txid: transaction.txid().as_ref().to_vec(),
        spends: sapling
            .iter()
            .flat_map(|bundle| bundle.shielded_spends())
            .map(Into::into)
            .collect(),
        outputs: sapling
            .iter()
            .flat_map(|bundle| bundle.shielded_outputs())
            .map(Into::into)
            .collect(),
        actions: actions(transaction.orchard_bundle()),
        ironwood_actions: actions(transaction.ironwood_bundle()),
        ..CompactTx::default()
    }
}

/// Consecutive compact blocks.
pub(crate) struct Blocks(Vec<CompactBlock>);

impl Blocks {
    /// Reads the blocks after `state`, up to `last`.
    pub(crate) fn read(
        node: &Node,
        consensus: Consensus,
        state: &ChainState,
        last: u32,
    ) -> Result<Self> {
        let mut sizes = ChainMetadata {
            sapling_commitment_tree_size: state.final_sapling_tree().tree_size() as u32,
            orchard_commitment_tree_size: state.final_orchard_tree().tree_size() as u32,
            ironwood_commitment_tree_size: state.final_ironwood_tree().tree_size() as u32,
        };
        let read = |height: u32| {
            let block = Block::read(&node.raw_block(height)?[..], &consensus)
                .with_context(|| format!("cannot read block {height}"))?;
            let vtx: Vec<CompactTx> = block.vtx().iter().zip(0..).map(compact).collect();
            for transaction in &vtx {
                sizes.sapling_commitment_tree_size += transaction.outputs.len() as u32;
                sizes.orchard_commitment_tree_size += transaction.actions.len() as u32;
                sizes.ironwood_commitment_tree_size += transaction.ironwood_actions.len() as u32;
            }
            Ok(CompactBlock {
                height: height.into(),
                hash: block.header().hash().0.to_vec(),
                prev_hash: block.header().prev_block.0.to_vec(),
                time: block.header().time,
                header: Vec::new(),
                vtx,
                chain_metadata: Some(sizes),
            })
        };
        (u32::from(state.block_height()) + 1..=last).map(read).collect::<Result<_>>().map(Self)
    }
}

impl BlockSource for Blocks {
    type Error = std::convert::Infallible;

    fn with_blocks<F, E>(
        &self,
        from: Option<BlockHeight>,
        limit: Option<usize>,
        each: F,
    ) -> Result<(), Error<E, Self::Error>>
    where
        F: FnMut(CompactBlock) -> Result<(), Error<E, Self::Error>>,
    {
        let blocks = self.0.iter().filter(|block| from.is_none_or(|from| block.height() >= from));
        blocks.take(limit.unwrap_or(usize::MAX)).cloned().try_for_each(each)
    }
}
