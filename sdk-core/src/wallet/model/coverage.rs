//! Which blocks a wallet has covered, and how.
//!
//! Nothing here depends on what was decrypted, and it is all that a sync plans its requests from.

use zcash_omr_protocol::{MAX_HEIGHT, PerPool, REORG_DEPTH, tree::Tree};
use zcash_protocol::consensus::BlockHeight;

use super::{BlockHash, HeightSet, Observation, Page, Tracked};
use crate::decrypt::Reach;

/// The last block scanned.
#[derive(Clone)]
pub(crate) struct Cursor {
    pub(crate) height: BlockHeight,
    pub(crate) hash: Option<BlockHash>,
    /// Unknown at the birthday, and after a rollback.
    pub(crate) trees: Option<PerPool<Tree>>,
}

impl Cursor {
    /// The number of the next output.
    pub(crate) fn outputs(&self) -> Option<u64> {
        self.trees.as_ref().map(|trees| trees.0.iter().map(Tree::size).sum())
    }
}

/// The start of a block.
#[derive(Clone, Copy)]
pub(crate) struct Boundary {
    pub(crate) height: BlockHeight,
    /// The number of its first output.
    pub(crate) output: u64,
}

#[derive(Clone)]
pub(crate) struct Coverage {
    pub(crate) birthday: BlockHeight,
    pub(crate) scanned: Cursor,
    /// Where the scanned blocks start whose memos have not been asked for.
    pub(crate) undetailed: Option<Boundary>,
    /// The blocks that a digest has covered.
    pub(crate) detected: HeightSet,
    /// What every key that has covered a block shows.
    pub(crate) reach: Reach,
    /// Whether the scan has reached a fresh tip, and no server has since shown a later or another.
    pub(crate) is_at_tip: bool,
    /// Of the covered blocks that a reorg could reach.
    pub(crate) hashes: Tracked<BlockHeight, BlockHash>,
}

impl Coverage {
    pub(crate) fn new(birthday: u32) -> Self {
        // The genesis block pays nobody.
        let birthday = BlockHeight::from(birthday.clamp(1, MAX_HEIGHT));
        Self {
            birthday,
            scanned: Cursor { height: birthday - 1, hash: None, trees: None },
            undetailed: None,
            detected: HeightSet::default(),
            reach: Reach::FULL,
            is_at_tip: false,
            hashes: Tracked::default(),
        }
    }

    /// The last block of the unbroken run from the birthday that a scan or a digest has covered.
    pub(crate) fn detected_through(&self) -> BlockHeight {
        self.detected.run_after(self.scanned.height)
    }

    /// The highest block that the wallet has seen.
    pub(crate) fn top(&self) -> BlockHeight {
        let hashed = self.hashes.last_key_value().map(|(height, _)| *height);
        hashed.max(self.detected.last()).unwrap_or(self.scanned.height).max(self.scanned.height)
    }

    /// Whether `page` comes next.
    pub(crate) fn leads_to(&self, page: &Page) -> bool {
        *page.heights.start() == self.scanned.height + 1
            && self.scanned.hash.is_none_or(|hash| hash == page.parent)
    }

    /// The last block that stands, if an observation says that later ones do not.
    pub(crate) fn fork_in(&self, observation: &Observation) -> Option<BlockHeight> {
        let differs = |(height, hash): &&(BlockHeight, BlockHash)| {
            self.hashes.get(height).is_some_and(|known| known != hash)
        };
        match observation {
            Observation::Fork(height) => Some(*height),
            // Only a digest, or state of format 1, can have come so far, and the scan's word is the better one.
            Observation::Page(page) => {
                page.hashes.iter().find(differs).map(|(height, _)| *height - 1)
            }
            _ => None,
        }
    }

    pub(crate) fn apply(&mut self, observation: &Observation) {
        if let Some(fork) = self.fork_in(observation) {
            self.roll_back(fork);
        }
        match observation {
            Observation::Fork(_) => {}
            Observation::Page(page) => {
                let (first, last) = page.heights.clone().into_inner();
                self.remember(&[(first - 1, page.parent)]);
                self.remember(&page.hashes);
                let hash = page.hashes.last().map(|(_, hash)| *hash);
                self.scanned = Cursor { height: last, hash, trees: Some(page.closing.clone()) };
                self.undetailed
                    .get_or_insert(Boundary { height: first, output: page.opening.total() });
                (self.reach, self.is_at_tip) = (self.reach.common(page.reach), false);
            }
            Observation::Detection(detection) => {
                let is_new = |(height, _): &(BlockHeight, _)| !self.hashes.contains_key(height);
                self.remember(&Vec::from_iter(detection.hashes.iter().copied().filter(is_new)));
                self.detected.insert(detection.heights.clone());
                self.reach = self.reach.common(detection.reach);
            }
            Observation::Details(details) => {
                self.undetailed.take_if(|start| details.heights.contains(&start.height));
            }
            Observation::Tip { is_reached } => self.is_at_tip = *is_reached,
        }
    }

    fn remember(&mut self, hashes: &[(BlockHeight, BlockHash)]) {
        // Unrelated regtest chains share their genesis block, so that shows nothing.
        for &(height, hash) in hashes.iter().filter(|(height, _)| u32::from(*height) > 0) {
            if self.hashes.get(&height) != Some(&hash) {
                self.hashes.insert(height, hash);
            }
        }
        let deepest = self.hashes.keys().next_back().map_or(0.into(), |&last| last - REORG_DEPTH);
        self.hashes.remove_where(|height, _| *height < deepest);
    }

    /// Forgets every block above `height`.
    pub(crate) fn roll_back(&mut self, height: BlockHeight) {
        self.hashes.remove_where(|other, _| *other > height);
        self.uncover(height);
    }

    /// Has the blocks above `height` covered again, but keeps their hashes, by which the wallet knows
    /// its chain.
    pub(crate) fn uncover(&mut self, height: BlockHeight) {
        let height = height.max(self.birthday - 1);
        if self.scanned.height > height {
            self.scanned = Cursor { height, hash: self.hashes.get(&height).copied(), trees: None };
        }
        if height < self.birthday {
            self.reach = Reach::FULL;
        }
        self.undetailed.take_if(|start| start.height > height);
        self.detected.truncate(height);
        self.is_at_tip = false;
    }
}
