//! Applies a page of the preview to the ledger. It adds the notes whose Merkle paths hold, matches
//! every note against the page's markers to find spends, and records a gap if the page may hold
//! more.
//!
//! This is step 5 of the draft's [Previewing], with the rules for [Clue-only accounts].
//!
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing
//! [Clue-only accounts]: zcash_omr_protocol::drafts::detector_protocol#clue-only-accounts

use zcash_protocol::consensus::BlockHeight;

use super::{
    Evidence, FollowUp, Hole, Ledger, Marked, Missing, NoteId, Opened, PreviewPage, Received,
    Search, Shortfall, Spend, Told, opened,
};

/// The blocks in the gap around a note that has lost its witness, so that its recovery names no one block.
const GAP_BLOCKS: u32 = 1000;

impl Ledger {
    pub(super) fn take_preview(&mut self, page: &PreviewPage) {
        if page.search != Search::Replay {
            self.shorten_gaps(&page.heights);
        }
        self.watch_held_notes(page);
        let mut shortfall = page.shortfall;
        for (hit, opened) in opened(&page.hits) {
            if page.proved(hit.place.pool, hit.place.position, &opened.parents).is_some() {
                self.take_previewed(opened);
            } else {
                shortfall = Some(Shortfall::DAMAGE);
            }
        }
        let lacks_change = self.take_markers(page);
        if lacks_change && page.follow_up == FollowUp::NoneNeeded {
            shortfall.get_or_insert(Shortfall::UNCOUNTED);
        }
        if page.is_last {
            self.end_preview(page);
        }
        if let Some(Shortfall { is_damage, rows }) = shortfall {
            let gap = Hole { heights: page.heights.clone(), missing: Missing::Notes(rows) };
            if page.follow_up != FollowUp::ThisSync {
                self.report(&gap, is_damage);
            }
            self.gaps.push(gap);
        }
    }

    /// The notes that the wallet already holds of a page's blocks meet every marker from here on. Those that
    /// format 1 had yet to look up have missed some, and are no longer shown as they were.
    fn watch_held_notes(&mut self, page: &PreviewPage) {
        let is_unwatched = |received: &Received| {
            !received.is_unmined() && !received.is_previewed && received.nullifier.is_some()
        };
        self.notes.edit_where(
            |received| is_unwatched(received) && page.heights.contains(&received.note.place.height),
            |received| received.is_previewed = true,
        );
        let first = *page.heights.start();
        let run = self.coverage.previewed.as_ref().filter(|run| run.cursor.height + 1 == first);
        let earlier = run.map_or(first, |run| run.from)..first;
        self.notes.edit_where(
            |received| {
                is_unwatched(received)
                    && received.evidence == Evidence::Reported
                    && earlier.contains(&received.note.place.height)
            },
            |received| received.evidence = Evidence::Previewed,
        );
    }

    fn take_previewed(&mut self, Opened { note, nullifier, .. }: &Opened) {
        if self.has_scanned(note) {
            return;
        }
        let twin = self.take_twin(note);
        let watched = twin.as_ref().filter(|twin| twin.nullifier == *nullifier);
        let was_shown = watched.is_some_and(|twin| twin.evidence == Evidence::Reported);
        let received = Received {
            note: note.clone(),
            evidence: if was_shown { Evidence::Reported } else { Evidence::Previewed },
            is_previewed: true,
            nullifier: *nullifier,
            spend: watched.and_then(|twin| twin.spend),
            memo_claim: None,
            told: twin.map_or(Told::Nothing, |twin| twin.told),
        };
        self.notes.insert(NoteId::of(note), received);
    }

    /// Matches every note against the page's markers. Gives whether a spend lacks its change, outside
    /// any gap.
    fn take_markers(&mut self, page: &PreviewPage) -> bool {
        let mut spends = Vec::new();
        for (id, received) in self.notes.iter().filter(|(_, received)| !received.is_unmined()) {
            let spender =
                received.nullifier.and_then(|nullifier| page.spender(id.pool, &nullifier));
            if let Some(spender) = spender
                && received.spend.is_none_or(|spend| spend.is_pending)
            {
                spends.push((*id, self.spend_by(page, spender)));
            }
        }
        let mut lacks_change = false;
        for (id, spend) in spends {
            let is_in_gap = |gap: &Hole| gap.lacks_notes() && gap.heights.contains(&spend.height);
            lacks_change |= spend.is_pending && !self.gaps.iter().any(is_in_gap);
            self.notes.edit(id).expect("it was just listed").spend = Some(spend);
        }
        lacks_change
    }

    /// Markers name no transaction, but the notes that it gave the account do, or the wallet sent it.
    fn spend_by(&self, page: &PreviewPage, transaction: &Marked) -> Spend {
        let held = self.notes.values().filter(|received| !received.is_unmined());
        let mut outputs =
            held.map(|received| &received.note).filter(|note| transaction.has(&note.place));
        let named = outputs.clone().next().map(|note| note.place.txid);
        let sent = self.send_marked_as(page, transaction);
        let may_have_change = sent.is_none_or(|sent| !sent.change.is_empty());
        Spend {
            height: transaction.height,
            txid: named.or(sent.map(|sent| sent.txid)),
            is_pending: page.search != Search::Download
                && may_have_change
                && outputs.all(|note| note.is_payment()),
        }
    }

    fn end_preview(&mut self, page: &PreviewPage) {
        match page.follow_up {
            FollowUp::ThisSync | FollowUp::LaterSync => {}
            FollowUp::Never => self.tell(&|received| {
                let is_news = received.is_previewed && !received.is_scanned();
                if is_news && received.note.memo.is_some() { Told::Payment } else { received.told }
            }),
            FollowUp::NoneNeeded => {
                self.unmine(&|Received { note, .. }| {
                    note.place.position >= page.closing[note.place.pool].size()
                });
                self.notes.edit_where(
                    |received| !received.is_unmined() && !received.is_scanned(),
                    |received| received.evidence = Evidence::Scanned,
                );
            }
        }
    }

    /// No scan will come to mend a clue-only account's witnesses. So if a note cannot be spent, and no gap
    /// explains that, it gets a gap of its own.
    pub(super) fn require_witnesses(&mut self) {
        let reach = self.coverage.reach;
        let broken = self.notes_where(|received| {
            received.is_scanned()
                && received.is_unspent()
                && reach.finds(received.note.place.pool, zip32::Scope::Internal)
                && self.siblings(received).is_none()
        });
        let Some(oldest) = broken.first().filter(|_| !self.may_lack_notes()) else { return };
        let height = u32::from(oldest.note.place.height);
        let first = BlockHeight::from(height - height % GAP_BLOCKS);
        let last = (first + (GAP_BLOCKS - 1)).min(self.coverage.scanned.height);
        let heights = first.max(self.coverage.birthday).min(last)..=last;
        let gap = Hole { heights, missing: Missing::Notes(None) };
        self.report(&gap, true);
        self.gaps.push(gap);
    }
}
