//! What a sync learns from one page of the preview: the outputs that may be the account's, the
//! markers that show spends, and the tree nodes that prove notes.
//!
//! It is the result of steps 1 to 4 of the draft's [Previewing]. `previewed` applies it to the
//! ledger.
//!
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing

use std::ops::Range;

use zcash_omr_protocol::{
    PerPool,
    markers::prefix,
    paths::SHARD_LEVEL,
    tree::{self, Tree},
};
use zcash_protocol::consensus::BlockHeight;

use super::{BlockHash, Heights, Hit, Parent, Revealed, is_in_tree, opened, peak_level};
use crate::{Pool, decrypt::Reach, note::Place};

/// Consecutive blocks as the detector gives them, and the trees after them, on which all servers agree.
pub(crate) struct PreviewPage {
    pub(crate) heights: Heights,
    /// Whether it ends at the tip.
    pub(crate) is_last: bool,
    pub(crate) search: Search,
    pub(crate) follow_up: FollowUp,
    /// Of its last block.
    pub(crate) hash: BlockHash,
    /// Of the blocks that a reorg could reach, if no scan will follow.
    pub(crate) hashes: Vec<(BlockHeight, BlockHash)>,
    pub(crate) closing: PerPool<Tree>,
    /// Every node above a shard that it completes, and the branch of its first leaf. Together they have all
    /// that older notes' paths need.
    pub(crate) parents: PerPool<Vec<Parent>>,
    pub(crate) markers: Vec<MarkerLog>,
    /// Of the keys that it was searched with.
    pub(crate) reach: Reach,
    pub(crate) hits: Vec<Hit>,
    pub(crate) shortfall: Option<Shortfall>,
}

impl PreviewPage {
    /// The part of a leaf's hashed branch that is complete, if it leads to the page's tree.
    pub(crate) fn proved<'a>(
        &self,
        pool: Pool,
        position: u64,
        branch: &'a [Parent],
    ) -> Option<&'a [Parent]> {
        proved(&self.closing[pool], &self.parents[pool], position, branch)
    }

    /// The branches of its notes that are proved.
    pub(super) fn branches(&self) -> impl Iterator<Item = (Pool, &[Parent])> {
        opened(&self.hits).filter_map(|(Hit { place, .. }, opened)| {
            Some((place.pool, self.proved(place.pool, place.position, &opened.parents)?))
        })
    }

    /// The transaction whose markers have the start of this nullifier.
    pub(crate) fn spender(&self, pool: Pool, nullifier: &[u8; 32]) -> Option<&Marked> {
        let (wanted, key) =
            ((pool, prefix(nullifier)), |one: &Revealed| (one.pool, prefix(&one.prefix)));
        self.markers.iter().find_map(|MarkerLog { transactions, log }| {
            transactions.get(log[log.binary_search_by_key(&wanted, key).ok()?].transaction as usize)
        })
    }
}

/// As [`PreviewPage::proved`], given the nodes above the shards of `tree`.
pub(crate) fn proved<'a>(
    tree: &Tree,
    upper: &[Parent],
    position: u64,
    branch: &'a [Parent],
) -> Option<&'a [Parent]> {
    let top = peak_level(position, tree)?.min(SHARD_LEVEL);
    // The branch may end below this parent, whose other child is then not complete.
    let node = match branch.get(usize::from(top)) {
        Some(parent) => parent.children_towards(position)[0],
        None => branch.last()?.node,
    };
    is_in_tree(tree, upper, tree::above(top, position), &node).then(|| &branch[..top.into()])
}

/// How a page's notes were looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Search {
    /// By their clues and tags.
    Digest,
    /// Among all of its outputs.
    Download,
    /// They were not looked for, since the wallet has them from before it went back to recover a
    /// gap.
    Replay,
}

/// When the scan will pass a preview's blocks, which decides what the app must hear of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FollowUp {
    ThisSync,
    LaterSync,
    /// The app has a scan of its own.
    Never,
    /// The account is clue-only, and the preview is its ledger.
    NoneNeeded,
}

impl FollowUp {
    /// Whether this wallet's scan will pass the blocks.
    pub(crate) fn is_scan(self) -> bool {
        matches!(self, Self::ThisSync | Self::LaterSync)
    }
}

/// The markers of some blocks, ready to be matched.
pub(crate) struct MarkerLog {
    pub(crate) transactions: Vec<Marked>,
    /// Sorted. Only the first 7 bytes of each entry are a nullifier's.
    pub(crate) log: Vec<Revealed>,
}

/// A transaction, as far as markers tell.
pub(crate) struct Marked {
    pub(crate) height: BlockHeight,
    /// Of its outputs.
    pub(crate) positions: PerPool<Range<u32>>,
}

impl Marked {
    pub(crate) fn has(&self, place: &Place) -> bool {
        u32::try_from(place.position).is_ok_and(|at| self.positions[place.pool].contains(&at))
    }
}

/// Why a page may hold more of the account's notes than were found.
#[derive(Clone, Copy)]
pub(crate) struct Shortfall {
    pub(crate) is_damage: bool,
    /// The outputs that were wanted and not fetched, if their number is known.
    pub(crate) rows: Option<u32>,
}

impl Shortfall {
    pub(crate) const DAMAGE: Self = Self { is_damage: true, rows: None };
    pub(crate) const UNCOUNTED: Self = Self { is_damage: false, rows: None };

    /// Both of them, or whichever there is.
    pub(crate) fn sum(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let Some((first, second)) = first.zip(second) else { return first.or(second) };
        let rows = first.rows.zip(second.rows).map(|(first, second)| first + second);
        Some(Self { is_damage: first.is_damage || second.is_damage, rows })
    }
}
