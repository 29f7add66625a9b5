//! The checks that a **page**, a run of consecutive compact blocks, must pass before the scan takes
//! anything from it.
//!
//! The blocks must follow the wallet's last block and each other, and count their outputs rightly.
//! They must also have the hash in the detector's **summary** of the page, which is how two
//! operators check each other. This is step 3 of the draft's [Scanning], and [Summaries] defines
//! the hash.
//!
//! [Scanning]: zcash_omr_protocol::drafts::detector_protocol#scanning
//! [Summaries]: zcash_omr_protocol::drafts::detector_protocol#summaries

use zcash_omr_protocol::{PerPool, Summary, compact::Block, page_hash, tree::Tree};

use super::model::BlockHash;
use crate::Pool;

/// What is wrong with a page. Each message completes the sentence "the server is wrong about …".
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("blocks {from} to {to}")]
    NotAsSummarised { from: u32, to: u32 },
    #[error("the parent of block {0}")]
    NotTheWalletsChild(u32),
    #[error("the parent of block {0}")]
    Parent(u32),
    #[error("the height of block {expected}, which it gave as {given}")]
    Height { expected: u32, given: u32 },
    #[error("the order of the transactions in block {0}")]
    Order(u32),
    #[error("the size of the {} tree at block {height}: {given}, where the outputs make {counted}", pool.as_str())]
    Size { pool: Pool, height: u32, given: u64, counted: u64 },
    #[error("the {} tree of blocks {from} to {to}", pool.as_str())]
    Tree { pool: Pool, from: u32, to: u32 },
    #[error("the size of block {0}, which is more than a block can hold")]
    TooLarge(u32),
}

/// What the wallet knows of a page before it has the blocks.
pub(super) struct Expected<'a> {
    pub(super) from: u32,
    /// The hash of the last block scanned, unless this is the first page.
    pub(super) parent: Option<BlockHash>,
    /// The trees' sizes before it.
    pub(super) opening: PerPool<u64>,
    pub(super) summary: Option<&'a Summary>,
}

pub(super) fn sizes(trees: &PerPool<Tree>) -> PerPool<u64> {
    PerPool::from_fn(|pool| trees[pool].size())
}

/// Checks a page of one block or more, and the trees after it. Whether its outputs hash to those trees is
/// checked as they are hashed.
pub(super) fn page(
    blocks: &[Block],
    closing: &PerPool<Tree>,
    expected: &Expected,
) -> Result<(), Fault> {
    let (from, last) = (expected.from, &blocks[blocks.len() - 1]);
    let to = from + blocks.len() as u32 - 1;
    if let Some(Summary { base, end, hash, .. }) = expected.summary {
        let is_as_summarised = *hash == page_hash(blocks, closing)
            && (base.hash, end.hash, end.trees) == (blocks[0].parent, last.hash, last.trees);
        if !is_as_summarised {
            return Err(Fault::NotAsSummarised { from, to });
        }
    }
    if expected.parent.is_some_and(|parent| parent != blocks[0].parent) {
        return Err(Fault::NotTheWalletsChild(from));
    }
    let (mut parent, mut counted) = (blocks[0].parent, expected.opening);
    for (block, height) in blocks.iter().zip(from..) {
        if block.height != height {
            return Err(Fault::Height { expected: height, given: block.height });
        }
        if std::mem::replace(&mut parent, block.hash) != block.parent {
            return Err(Fault::Parent(height));
        }
        if !block.transactions.is_sorted_by(|first, second| first.index < second.index) {
            return Err(Fault::Order(height));
        }
        for (pool, ..) in
            block.transactions.iter().flat_map(|transaction| transaction.each_output())
        {
            counted[pool] += 1;
        }
        require_sizes(height, &block.trees, &counted)?;
    }
    require_sizes(to, &sizes(closing), &counted)?;
    // This sets how many piece roots the summary has. Any beyond the tree's end would go unchecked.
    match expected.summary {
        Some(summary) if summary.base.trees != expected.opening => {
            Err(Fault::NotAsSummarised { from, to })
        }
        _ => Ok(()),
    }
}

fn require_sizes(height: u32, given: &PerPool<u64>, counted: &PerPool<u64>) -> Result<(), Fault> {
    match Pool::ALL.into_iter().find(|&pool| given[pool] != counted[pool]) {
        Some(pool) => Err(Fault::Size { pool, height, given: given[pool], counted: counted[pool] }),
        None => Ok(()),
    }
}
