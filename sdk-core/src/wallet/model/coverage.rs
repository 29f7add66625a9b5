//! Which blocks a wallet has **covered**, by the scan or by the preview, and the hashes by which it
//! knows its chain.
//!
//! Nothing here depends on what was decrypted, and it is all that a sync plans its requests from.
//! The two cursors are the blocks d and c of the draft's [Syncing].
//!
//! [Syncing]: zcash_omr_protocol::drafts::detector_protocol#syncing

use zcash_omr_protocol::{MAX_HEIGHT, PerPool, REORG_DEPTH, tree::Tree};
use zcash_protocol::consensus::BlockHeight;

use super::{BlockHash, FollowUp, Observation, Page, PreviewPage, Tracked};
use crate::decrypt::Reach;

/// The last block that the scan or the preview has covered.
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

/// The unbroken run of blocks that previews have covered. It ends ahead of the scan.
#[derive(Clone)]
pub(crate) struct Previewed {
    pub(crate) from: BlockHeight,
    pub(crate) cursor: Cursor,
    /// The tip that the last preview reached. What later pages found is hidden, since the pages after them
    /// may spend it.
    pub(crate) shown_through: BlockHeight,
    /// Whether it began at the scan's cursor, so that it has seen every spend of the older notes. It does
    /// not if the detector starts later.
    pub(crate) follows_scan: bool,
    /// Whether all of it was made for a clue-only account, with that one's gaps.
    pub(crate) is_clue_only: bool,
}

/// What a transaction needs of the chain, as of the last tip that the scan or the preview reached.
#[derive(Clone)]
pub(crate) struct Terms {
    pub(crate) tip: BlockHeight,
    /// The block to which spends are anchored, unless that is the tip itself.
    pub(crate) anchor: Option<Cursor>,
    /// The fee rate that the detector's node advised.
    pub(crate) marginal_fee: Option<u64>,
}

/// What has become of the birthday since the scan last reached the tip.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BirthdayStatus {
    AsGiven,
    /// A rescan has started at it, or has lowered it.
    Lowered,
    /// It is from the clock, for an account that had never been paid.
    New,
    /// A sync has refused what was `AsGiven`.
    TooLate,
}

/// How far the scan and the preview have come.
#[derive(Clone)]
pub(crate) struct Coverage {
    pub(crate) birthday: BlockHeight,
    /// In seconds since 1970, until a sync has found its block. `birthday` is then only the latest that
    /// this may be.
    pub(crate) birth_time: Option<u64>,
    pub(crate) birthday_status: BirthdayStatus,
    /// The last block scanned. A clue-only account's previews move this too, as each ends.
    pub(crate) scanned: Cursor,
    /// The first block that such an account previewed in place of scanning it.
    pub(crate) first_skipped: Option<BlockHeight>,
    /// The blocks up to this one are being rescanned, so no preview stands in for them: it would drop the
    /// payments that a scan had found there.
    pub(crate) rescan_through: BlockHeight,
    /// Where the scanned blocks start whose memos have not been asked for.
    pub(crate) undetailed: Option<Boundary>,
    pub(crate) previewed: Option<Previewed>,
    /// How far the wallet had come when it last went back, keeping its notes. Up to here a preview
    /// is a **replay**: it needs only the markers and the tree nodes, and does not search for
    /// notes.
    pub(crate) replay_through: BlockHeight,
    /// Which notes every set of keys that has covered a block was able to find. Keys that show more
    /// must scan again.
    pub(crate) reach: Reach,
    /// Whether the scan has reached a fresh tip, and no server has since shown a later or another.
    pub(crate) is_at_tip: bool,
    pub(crate) terms: Option<Terms>,
    /// The hashes of the covered blocks that a reorg could reach. A preview adds none if the scan
    /// will follow it.
    pub(crate) hashes: Tracked<BlockHeight, BlockHash>,
}

impl Coverage {
    pub(crate) fn new(birthday: u32) -> Self {
        // The genesis block pays nobody.
        let birthday = BlockHeight::from(birthday.clamp(1, MAX_HEIGHT));
        Self {
            birthday,
            birth_time: None,
            birthday_status: BirthdayStatus::AsGiven,
            scanned: Cursor { height: birthday - 1, hash: None, trees: None },
            first_skipped: None,
            rescan_through: 0.into(),
            undetailed: None,
            previewed: None,
            replay_through: 0.into(),
            reach: Reach::FULL,
            is_at_tip: false,
            terms: None,
            hashes: Tracked::default(),
        }
    }

    pub(crate) fn born_at(time: u64) -> Self {
        Self { birth_time: Some(time), ..Self::new(MAX_HEIGHT) }
    }

    /// The preview's cursor, or with none the scan's.
    pub(crate) fn cursor(&self) -> &Cursor {
        self.previewed.as_ref().map_or(&self.scanned, |previewed| &previewed.cursor)
    }

    /// The last block of the unbroken run from the birthday whose payments with clues are shown.
    pub(crate) fn detected_through(&self) -> BlockHeight {
        let scanned = self.scanned.height;
        let joined = self.previewed.as_ref().filter(|previewed| previewed.from <= scanned + 1);
        joined.map_or(scanned, |previewed| previewed.shown_through.max(scanned))
    }

    /// The highest block that the wallet has seen.
    pub(crate) fn top(&self) -> BlockHeight {
        let known = self.cursor().height.max(self.replay_through);
        self.hashes.last_key_value().map_or(known, |(height, _)| known.max(*height))
    }

    /// Whether it has seen no block from the birthday on.
    pub(crate) fn is_blank(&self) -> bool {
        self.top() < self.birthday
    }

    /// Whether a sync has reached the tip, or a rescan has chosen the birthday. An app still gives its first
    /// birthday after that, so the wallet must neither start later nor give way to another.
    pub(crate) fn is_settled(&self) -> bool {
        self.birthday_status == BirthdayStatus::Lowered || self.is_at_tip || self.terms.is_some()
    }

    /// The height to which the preview must go back if its last block has left the chain. It is
    /// `None` unless the preview is ahead of every hash that the wallet keeps, since those would
    /// otherwise show the fork.
    pub(crate) fn below_unchecked_preview(&self) -> Option<BlockHeight> {
        let (previewed, scanned) = (self.cursor().height, self.scanned.height);
        let checked =
            self.hashes.last_key_value().map_or(scanned, |(height, _)| scanned.max(*height));
        let has_hash = self.cursor().hash.is_some();
        (has_hash && previewed > checked).then(|| checked.max(previewed - REORG_DEPTH))
    }

    /// The run that the next preview adds to. One that is to stand in for the scan must start just there.
    pub(crate) fn resumable(&self, is_clue_only: bool) -> Option<&Previewed> {
        self.previewed.as_ref().filter(|previewed| {
            !is_clue_only || (previewed.is_clue_only && previewed.from == self.scanned.height + 1)
        })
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
            // Only a preview, or state of format 1, can have come so far, and the scan's word is the better one.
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
            Observation::Fork(_) | Observation::Mempool(_) => {}
            Observation::Birthday(height) => {
                let birthday_status = match self.birthday_status {
                    BirthdayStatus::TooLate => BirthdayStatus::AsGiven,
                    status => status,
                };
                *self = Self { birthday_status, ..Self::new(self.birthday.min(*height).into()) };
            }
            Observation::BirthdayTooLate => {
                if self.birthday_status == BirthdayStatus::AsGiven {
                    self.birthday_status = BirthdayStatus::TooLate;
                }
                self.is_at_tip = false;
            }
            Observation::Terms(terms) => self.terms = Some((**terms).clone()),
            Observation::PreviewFork(height) => {
                self.uncover(*height);
                if let Some(previewed) = &mut self.previewed {
                    previewed.shown_through = previewed.from - 1;
                }
            }
            Observation::Rewind(height) => self.rewind(*height),
            Observation::Page(page) => self.take_page(page),
            Observation::Preview(page) => self.take_preview(page),
            Observation::Details(details) => {
                self.undetailed.take_if(|start| details.heights.contains(&start.height));
            }
            Observation::Tip { is_reached: false } => self.is_at_tip = false,
            Observation::Tip { is_reached: true } => {
                (self.birthday_status, self.is_at_tip) = (BirthdayStatus::AsGiven, true);
            }
        }
    }

    fn take_page(&mut self, page: &Page) {
        let (first, last) = page.heights.clone().into_inner();
        self.remember(&[(first - 1, page.parent)]);
        self.remember(&page.hashes);
        let hash = page.hashes.last().map(|(_, hash)| *hash);
        self.scanned = Cursor { height: last, hash, trees: Some(page.closing.clone()) };
        self.undetailed.get_or_insert(Boundary { height: first, output: page.opening.total() });
        self.previewed.take_if(|previewed| previewed.cursor.height <= last);
        (self.reach, self.is_at_tip) = (self.reach.common(page.reach), false);
    }

    fn take_preview(&mut self, page: &PreviewPage) {
        let is_new = |(height, _): &(BlockHeight, _)| !self.hashes.contains_key(height);
        self.remember(&Vec::from_iter(page.hashes.iter().copied().filter(is_new)));
        self.reach = self.reach.common(page.reach);

        let (first, last) = page.heights.clone().into_inner();
        let is_clue_only = page.follow_up == FollowUp::NoneNeeded;
        let earlier = self.resumable(is_clue_only).filter(|run| run.cursor.height + 1 == first);
        let (from, shown_through, follows_scan) = match earlier {
            Some(run) => (run.from, run.shown_through, run.follows_scan),
            None => (first, first - 1, first == self.scanned.height + 1),
        };
        let cursor =
            Cursor { height: last, hash: Some(page.hash), trees: Some(page.closing.clone()) };
        if page.is_last && is_clue_only {
            self.first_skipped.get_or_insert(from);
            (self.scanned, self.previewed) = (cursor, None);
        } else {
            let shown_through = if page.is_last { last } else { shown_through };
            self.previewed =
                Some(Previewed { from, cursor, shown_through, follows_scan, is_clue_only });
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

    /// Goes back to `height`, for a ledger that keeps the notes of the later blocks.
    pub(crate) fn rewind(&mut self, height: BlockHeight) {
        let kept = (self.cursor().height.max(self.replay_through), self.reach);
        self.uncover(height);
        (self.replay_through, self.reach) = kept;
    }

    /// Has the blocks above `height` covered again, but keeps their hashes, by which the wallet knows
    /// its chain.
    pub(crate) fn uncover(&mut self, height: BlockHeight) {
        self.replay_through = self.replay_through.min(height);
        let height = height.max(self.birthday - 1);
        let cursor = Cursor { height, hash: self.hashes.get(&height).copied(), trees: None };
        let scanned = self.scanned.height;
        self.previewed.take_if(|previewed| height < previewed.from || height <= scanned);
        if let Some(previewed) = self.previewed.as_mut().filter(|run| run.cursor.height > height) {
            previewed.cursor = cursor.clone();
            previewed.shown_through = previewed.shown_through.min(height);
        }
        if scanned > height {
            self.scanned = cursor;
        }
        if height < self.birthday {
            self.reach = Reach::FULL;
        }
        self.first_skipped.take_if(|first| *first > height);
        self.undetailed.take_if(|start| start.height > height);
        self.terms.take_if(|terms| terms.tip > height);
        self.is_at_tip = false;
    }
}
