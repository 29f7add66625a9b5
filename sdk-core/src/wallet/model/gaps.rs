//! Keeps the list of **gaps**: the ranges of blocks in which memos, recipients or notes are
//! missing. This implements the table in the draft's [Gaps], and `sync::recover` fills them.
//!
//! [Gaps]: zcash_omr_protocol::drafts::detector_protocol#gaps

use super::{Heights, Ledger};
use crate::{EventKind, Gap};

/// The ledger's form of a [`Gap`], which also says what is missing in it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Hole {
    pub(crate) heights: Heights,
    pub(crate) missing: Missing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    Memos,
    /// Notes or witnesses that a preview did not get. The number is of those that did not fit its
    /// fetches, if that is all and is known.
    Notes(Option<u32>),
}

impl Hole {
    pub(crate) fn lacks_notes(&self) -> bool {
        self.missing != Missing::Memos
    }
}

impl Ledger {
    /// Whether a preview has left a gap that no scan has passed.
    pub(crate) fn may_lack_notes(&self) -> bool {
        self.gaps.iter().any(Hole::lacks_notes)
    }

    /// How many payments in these blocks lack their memos, and sends their recipients.
    pub(super) fn undetailed_in(&self, heights: &Heights) -> usize {
        self.notes.values().filter(|received| received.lacks_memo_in(heights)).count()
            + self.transactions.values().filter(|one| one.lacks_payees_in(heights)).count()
    }

    pub(crate) fn describe(&self, Hole { heights, missing }: &Hole) -> Gap {
        let pending_rows = match missing {
            Missing::Memos => Some(self.undetailed_in(heights)),
            Missing::Notes(rows) => rows.map(|rows| rows as usize),
        };
        Gap {
            from_height: (*heights.start()).into(),
            to_height: (*heights.end()).into(),
            pending_rows,
        }
    }

    pub(super) fn report(&mut self, gap: &Hole, is_damage: bool) {
        let gap = self.describe(gap);
        self.raise(if is_damage { EventKind::Damage(gap) } else { EventKind::Overflow(gap) });
    }

    /// Takes blocks that have been searched again off the start of each gap of notes.
    pub(super) fn shorten_gaps(&mut self, searched: &Heights) {
        for gap in self.gaps.iter_mut().filter(|gap| gap.lacks_notes()) {
            if searched.contains(gap.heights.start()) {
                gap.heights = *searched.end() + 1..=*gap.heights.end();
            }
        }
        self.gaps.retain(|gap| !gap.heights.is_empty());
    }

    /// Drops the gaps that have nothing missing any more.
    pub(super) fn close_gaps(&mut self) {
        let mut gaps = std::mem::take(&mut self.gaps);
        gaps.retain(|Hole { heights, missing }| match missing {
            Missing::Memos => self.undetailed_in(heights) > 0,
            Missing::Notes(_) => !heights.is_empty(),
        });
        self.gaps = gaps;
    }
}
