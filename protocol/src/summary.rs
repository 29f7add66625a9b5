//! What a detector says about one page of the scan, so that a wallet can check another operator's
//! blocks against it.
//!
//! The wallet hashes the blocks that it got from the light-wallet server, and takes nothing from
//! them unless the hash is the detector's. So neither server alone can invent or hide a payment
//! there.
//!
//! This implements [Summaries] in the detector protocol draft.
//!
//! [Summaries]: crate::drafts::detector_protocol#summaries

use std::ops::Range;

use crate::{
    Kind, Mark, PerPool, Pool, Result,
    compact::Block,
    error::error,
    tree::{self, Node, PIECE_LEVEL, Tree},
    wire::Reader,
};

/// The detector's account of a page of the scan, against which a wallet checks the light-wallet
/// server's blocks. See [Summaries] in the detector protocol draft.
///
/// [Summaries]: crate::drafts::detector_protocol#summaries
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The block before the page.
    pub base: Mark,
    /// Its last block.
    pub end: Mark,
    /// The page's [`page_hash`].
    pub hash: [u8; 32],
    /// The root of each of [`Self::pieces`], which saves a wallet most of its hashing.
    pub piece_roots: PerPool<Vec<Node>>,
}

impl Summary {
    /// The indices, at [`PIECE_LEVEL`], of the pieces whose last leaf is in the page.
    pub fn pieces(base: &Mark, end: &Mark, pool: Pool) -> Range<u64> {
        base.trees[pool] >> PIECE_LEVEL..end.trees[pool] >> PIECE_LEVEL
    }

    /// A bound on the message for a page of this many outputs.
    pub fn max_bytes(outputs: u64) -> usize {
        let pieces = (outputs >> PIECE_LEVEL) as usize + Pool::ALL.len();
        Kind::OVERHEAD + 2 * Mark::BYTES + 32 * (1 + pieces)
    }

    /// The message: the fields in order.
    pub fn seal(&self) -> Vec<u8> {
        let roots = self.piece_roots.0.concat().into_flattened();
        Kind::Summary
            .seal(&[self.base.to_bytes(), self.end.to_bytes(), self.hash.into(), roots].concat())
    }

    /// Reads the message.
    pub fn open(message: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(Kind::Summary.open(message)?);
        let (base, end) = (Mark::read(&mut reader)?, Mark::read(&mut reader)?);
        base.require_before(&end)?;
        let hash = reader.array()?;
        let mut root = |pool| match reader.array()? {
            node if tree::is_node(pool, &node) => Ok(node),
            _ => Err(error!(Malformed, "a tree node in the summary is no field element")),
        };
        let piece_roots = PerPool::try_from_fn(|pool| {
            Self::pieces(&base, &end, pool).map(|_| root(pool)).collect::<Result<_>>()
        })?;
        reader.finish()?;
        Ok(Self { base, end, hash, piece_roots })
    }
}

/// The hash of all that a wallet takes from a page: its blocks, and the trees after the last.
///
/// Servers differ on the other fields of a compact block, so this has an encoding of its own.
pub fn page_hash(blocks: &[Block], closing: &PerPool<Tree>) -> [u8; 32] {
    let mut state =
        blake2b_simd::Params::new().hash_length(32).personal(b"ZcashOmrPageHash").to_state();
    let count = |items: usize| (items as u32).to_le_bytes();
    state.update(&count(blocks.len()));
    for block in blocks {
        state.update(&block.height.to_le_bytes()).update(&block.hash).update(&block.parent);
        state.update(&block.time.to_le_bytes());
        state.update(block.trees.0.map(u64::to_le_bytes).as_flattened());
        state.update(&count(block.transactions.len()));
        for transaction in &block.transactions {
            state.update(&transaction.index.to_le_bytes()).update(&transaction.txid);
            state.update(&count(transaction.sapling_nullifiers.len()));
            state.update(transaction.sapling_nullifiers.as_flattened());
            for (_, outputs) in transaction.outputs.iter() {
                state.update(&count(outputs.len()));
                for output in outputs {
                    state.update(&output.nullifier).update(&output.commitment);
                    state.update(&output.ephemeral_key).update(&output.ciphertext);
                }
            }
        }
    }
    for (_, tree) in closing.iter() {
        state.update(&tree.size().to_le_bytes()).update(tree.peaks().as_flattened());
    }
    state.finalize().as_bytes().try_into().expect("the length that was asked for")
}
