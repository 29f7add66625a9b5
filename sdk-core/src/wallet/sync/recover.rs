//! Filling the gap that the user asked for. The servers see which range that is.
//!
//! For a gap of notes the wallet goes back to its start, and keeps what it holds. It covers the gap in full,
//! and the preview then **replays** the later blocks: their markers show whether the new notes are spent,
//! and their tree nodes give those witnesses.

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::{Outcome, Session, calls::contradiction, head::Chain};
use crate::wallet::model::{Delivery, Details, Hole, Observation};

impl Session {
    /// The blocks of the gap to fill, if it is of this kind and a reorg has left any of it.
    fn gap(&self, chain: &Chain, lacks_notes: bool) -> Option<RangeInclusive<u32>> {
        let Hole { heights, .. } =
            self.recovery.as_ref().filter(|gap| gap.lacks_notes() == lacks_notes)?;
        let heights = u32::from(*heights.start())..=chain.tip.height.min((*heights.end()).into());
        Some(heights).filter(|heights| !heights.is_empty())
    }

    fn rewind(&self, gap: &RangeInclusive<u32>) {
        if !std::mem::replace(&mut self.public().is_rewound, true) {
            self.observe(Observation::Rewind((gap.start() - 1).into()));
        }
    }

    /// Takes the preview back to a gap, which it must then download. The scan is too far behind to fill it.
    pub(super) fn rewind_for_download(
        &self,
        chain: &Chain,
    ) -> Outcome<Option<RangeInclusive<u32>>> {
        let Some(gap) = self.gap(chain, true) else { return Ok(None) };
        chain.require_start(chain.first_shielded_height().max(*gap.start()))?;
        self.rewind(&gap);
        Ok(Some(gap))
    }

    /// For a clue-only account: scans its gap, and any blocks from before the detector's first.
    pub(super) async fn scan_what_no_preview_can(&self, chain: &Chain) -> Outcome<()> {
        let mut last = chain.start - 1;
        if let Some(gap) = self.gap(chain, true) {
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
            self.ask_details(chain).await?;
            self.show_stretch().await;
        }
        Ok(())
    }

    /// Downloads a gap of memos.
    pub(super) async fn recover_memos(&self, chain: &Chain) -> Outcome<()> {
        let Some((gap, Hole { heights, .. })) = self.gap(chain, false).zip(self.recovery.clone())
        else {
            return Ok(());
        };
        let (from, to) = gap.into_inner();
        if to < chain.start {
            // It goes last, so that the next recovery takes another.
            let (ciphertexts, delivery) = (BTreeMap::new(), Delivery::Unavailable);
            self.observe(Observation::Details(Details { heights, ciphertexts, delivery }));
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
