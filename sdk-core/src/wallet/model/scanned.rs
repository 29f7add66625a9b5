//! Applies a page of the scan to the ledger. It adds the notes that the draft's [Scanning] finds,
//! and matches every note against the page's nullifiers to find spends.
//!
//! What the scan finds in a block replaces what was previewed there, as [Previewing] requires.
//!
//! [Scanning]: zcash_omr_protocol::drafts::detector_protocol#scanning
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing

use super::{
    Evidence, Hit, Ledger, MemoClaim, Mined, NoteId, Opened, Page, Payees, Received, Source, Spend,
    Told, Transaction, opened,
};

impl Ledger {
    pub(super) fn take_page(&mut self, page: &Page) {
        let last = *page.heights.end();
        for (hit, opened) in opened(&page.hits) {
            self.take_scanned(page, hit, opened);
        }
        // The scan has the last word on all that its keys can find.
        self.unmine(&|received| {
            let note = &received.note;
            !received.is_scanned()
                && note.place.height <= last
                && page.reach.finds(note.place.pool, note.scope)
        });
        self.take_spends(page);
        // A scan jumps to the first block that can pay the account.
        self.shorten_gaps(&(self.coverage.scanned.height + 1..=last));
    }

    fn take_scanned(&mut self, page: &Page, hit: &Hit, opened: &Opened) {
        let mut note = opened.note.clone();
        if self.has_scanned(&note) {
            return;
        }
        let twin = self.take_twin(&note);
        note.memo = twin.as_ref().and_then(|twin| twin.note.memo.clone());
        let memo_claim = match hit.source {
            Source::Block { number, .. } if note.memo.is_none() => {
                Some(MemoClaim { number, key: hit.trial.key.clone() })
            }
            _ => None,
        };
        let watched = twin.as_ref().filter(|twin| twin.nullifier == opened.nullifier);
        let received = Received {
            note,
            evidence: Evidence::Scanned,
            is_previewed: watched.is_some_and(|twin| twin.is_previewed),
            nullifier: opened.nullifier,
            spend: watched.and_then(|twin| twin.spend),
            memo_claim,
            told: twin.map_or(Told::Nothing, |twin| twin.told),
        };
        self.notes.insert(NoteId::of(&received.note), received);
        if let Some(mined) = page.transactions.iter().find(|mined| mined.txid == hit.place.txid) {
            self.take_transaction(mined);
        }
    }

    fn take_transaction(&mut self, mined: &Mined) -> &mut Transaction {
        let transaction = self.transactions.edit_or_default(mined.txid);
        transaction.mined = Some(mined.clone());
        transaction
    }

    /// Matches every note against the page's log. That overrules a spend that was only reported.
    fn take_spends(&mut self, page: &Page) {
        let (first, last) = page.heights.clone().into_inner();
        let mut changes = Vec::new();
        for (id, received) in self.notes.iter().filter(|(_, received)| !received.is_unmined()) {
            let Some(nullifier) = &received.nullifier else { continue };
            let is_spent_earlier = received.spend.is_some_and(|spend| {
                spend.height < first && spend.height >= received.note.place.height
            });
            let spender = page.spender(id.pool, nullifier);
            let is_reported_by_now = received.spend.is_some_and(|spend| spend.height <= last);
            if !is_spent_earlier && (spender.is_some() || is_reported_by_now) {
                changes.push((*id, spender));
            }
        }
        for (id, spender) in changes {
            let spend = spender.map(|mined| {
                let payees = &mut self.take_transaction(mined).payees;
                if matches!(payees, Payees::NotOurs) {
                    *payees = Payees::Wanted;
                }
                Spend { height: mined.height, txid: Some(mined.txid), is_pending: false }
            });
            self.notes.edit(id).expect("it was just listed").spend = spend;
        }
    }
}
