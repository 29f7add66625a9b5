//! Fills one **gap**, a range of blocks in which memos or notes are missing, as the draft's [Gaps]
//! describes. The servers see which range that is, so this runs only if the user asked.
//!
//! For a gap of memos the wallet downloads every output in the range. For a gap of notes it goes
//! back to the gap's start, keeps the notes that it holds, and scans or downloads the gap in full.
//! The preview then **replays** the later blocks, which means covering them again with no search
//! for notes. Their markers show whether the new notes are spent, and their tree nodes complete
//! those notes' Merkle paths.
//!
//! [Gaps]: zcash_omr_protocol::drafts::detector_protocol#gaps

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::{Outcome, Session, calls::contradiction, head::Chain};
use crate::wallet::model::{Delivery, Details, Hole, Observation};

/// What a reorg has left of a gap.
fn blocks_of(Hole { heights, .. }: &Hole, chain: &Chain) -> Option<RangeInclusive<u32>> {
    let heights = u32::from(*heights.start())..=chain.tip.height.min((*heights.end()).into());
    Some(heights).filter(|heights| !heights.is_empty())
}

impl Session {
    /// Takes the preview back as far as a reorg could reach, if only the hash of its last block
    /// would show that one had happened. Call it before that hash is lost, or the hashes of later
    /// blocks are kept.
    pub(super) fn forget_unchecked_preview(&self) {
        let below = self.public().coverage.below_unchecked_preview();
        below.into_iter().for_each(|height| self.observe(Observation::PreviewFork(height)));
    }

    fn gap_of_notes(&self, chain: &Chain) -> Option<RangeInclusive<u32>> {
        self.recovery.as_ref().filter(|gap| gap.lacks_notes()).and_then(|gap| blocks_of(gap, chain))
    }

    fn rewind(&self, gap: &RangeInclusive<u32>) {
        if !std::mem::replace(&mut self.public().is_rewound, true) {
            self.forget_unchecked_preview();
            self.observe(Observation::Rewind((gap.start() - 1).into()));
        }
    }

    /// Takes the preview back to a gap, which it must then download. The scan is too far behind to fill it.
    pub(super) fn rewind_for_download(
        &self,
        chain: &Chain,
    ) -> Outcome<Option<RangeInclusive<u32>>> {
        let Some(gap) = self.gap_of_notes(chain) else { return Ok(None) };
        chain.require_start(chain.first_shielded_height().max(*gap.start()))?;
        self.rewind(&gap);
        Ok(Some(gap))
    }

    /// For a clue-only account: scans its gap, what it rescans, and any blocks from before the detector's first.
    pub(super) async fn scan_what_no_preview_can(&self, chain: &Chain) -> Outcome<()> {
        let rescanned = u32::from(self.public().coverage.rescan_through);
        let mut last = (chain.start - 1).max(rescanned.min(chain.tip.height));
        if let Some(gap) = self.gap_of_notes(chain) {
            if self.block_server() == crate::Server::Detector {
                chain.require_start(chain.first_shielded_height().max(*gap.start()))?;
            }
            // The later blocks will not be scanned again, so this is the last chance for their memos.
            self.ask_details(chain).await?;
            self.rewind(&gap);
            self.public().scan_budget = u64::MAX;
            last = last.max(*gap.end());
        }
        let scanned = u32::from(self.public().coverage.scanned.height);
        if chain.first_shielded_height().max(scanned + 1) <= last {
            self.scan(chain, &self.mark(chain, last).await?).await?;
            self.end_stretch(chain).await?;
        }
        Ok(())
    }

    /// Downloads a gap of memos.
    pub(super) async fn recover_memos(&self, chain: &Chain) -> Outcome<()> {
        let Some(gap) = self.recovery.as_ref().filter(|gap| !gap.lacks_notes()) else {
            return Ok(());
        };
        let Some(blocks) = blocks_of(gap, chain) else { return Ok(()) };
        let ((from, to), heights) = (blocks.into_inner(), gap.heights.clone());
        if to < chain.start {
            // It goes last, so that the next recovery takes another.
            let (outputs, delivery) = (BTreeMap::new(), Delivery::Unavailable);
            self.observe(Observation::Details(Details { heights, outputs, delivery }));
            return chain.require_start(from);
        }
        let (base, end) =
            (self.mark(chain, from.max(chain.start) - 1).await?, self.mark(chain, to).await?);
        base.require_before(&end).map_err(contradiction)?;
        let details = self.download_memos(chain, heights, base.outputs()..end.outputs()).await?;
        self.observe(Observation::Details(details));
        Ok(())
    }
}
