//! Works out the balance, the list of payments and the spendable notes from the ledger's notes.
//!
//! The draft says what may count in a balance under [Previewing] and [The mempool], and when a
//! balance is final under [Syncing].
//!
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing
//! [The mempool]: zcash_omr_protocol::drafts::detector_protocol#the-mempool
//! [Syncing]: zcash_omr_protocol::drafts::detector_protocol#syncing

use std::sync::Arc;

use zcash_omr_protocol::PerPool;
use zcash_protocol::consensus::BlockHeight;

use super::{
    SpendableNote,
    model::{Anchor, Cursor, Evidence, Ledger, Received, Sends, Witness},
};
use crate::{Payment, Pool};

/// An account's shielded funds in zatoshis, as of the last block that the preview or the scan has
/// reached. Transparent funds are not tracked.
///
/// A preview may miss notes, but with an honest detector its balance is never too high.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Balance {
    /// The notes that are not known to be spent, as they will be once the account's pending sends
    /// are mined. The notes that such a send spends are left out, and its change is counted.
    pub total: u64,
    /// The part of `total` that a transaction can spend now.
    pub spendable: u64,
    /// The part of `total` that waits for more [`Confirmations`](super::Confirmations).
    pub confirming: u64,
    /// The part of `total` that is the change of pending sends.
    pub pending_change: u64,
    /// The part of `total` that is in the Sapling pool.
    pub sapling: u64,
    /// The part of `total` that is in the Orchard pool.
    pub orchard: u64,
    /// The part of `total` that is in the Ironwood pool.
    pub ironwood: u64,
    /// The payments in the mempool, which are not in `total`. They are one server's word and may
    /// never be mined, so **give nothing for them**.
    ///
    /// A sync ends by reading up to the first megabyte of the mempool, from the server that gives
    /// the blocks. A payment that it finds there is also in the history, but has no memo and raises
    /// no event. A spend that it finds there, such as another device's, locks its notes. None of
    /// this is saved. If the server does not give its mempool, the sync succeeds and this is 0.
    pub unconfirmed: u64,
    /// The notes that the scan has found and the preview did not, such as payments with no clue.
    /// They stay out of `total` until the scan has caught up with the preview, since the blocks in
    /// between may spend them.
    pub maybe_spent: u64,
    /// How many unspent notes wait for the scan before they can be spent, including those of
    /// `maybe_spent`. This is a count, and not an amount.
    pub pending_notes: usize,
    /// Whether every block from the birthday to a fresh tip is scanned, in every pool that the keys
    /// have. If not, `total` may be too high or too low.
    ///
    /// A clue-only account's preview counts as a scan, unless it left a [`Gap`](super::Gap) of
    /// notes. A missing memo makes no difference. A sync that reaches no server, or only another
    /// chain, leaves this as it was.
    pub is_final: bool,
}

/// Adds without overflowing, since a lone server can invent notes of any value.
pub(super) fn add(sum: &mut u64, value: impl Into<u64>) {
    *sum = sum.saturating_add(value.into());
}

/// Whether an unspent note can go into a transaction.
enum Readiness {
    Spendable(Witness),
    Confirming,
    /// The scan has yet to give its witness, or to see that it is unspent.
    Unchecked,
}

impl Ledger {
    pub(super) fn payments(&self) -> Vec<Payment> {
        let is_listed =
            |received: &Received| received.note.is_payment() && received.is_shown(&self.coverage);
        self.notes_where(is_listed).into_iter().map(Received::to_payment).collect()
    }

    /// The notes that are shown, and that neither a block nor a pending send is known to spend, oldest first.
    fn unspent(&self, sends: &Sends) -> Vec<&Received> {
        self.notes_where(|received| {
            received.is_unspent() && received.is_shown(&self.coverage) && !sends.locks(received)
        })
    }

    /// Whether this note could have been spent, without the wallet seeing it, in a block whose
    /// other notes are shown. Counting both the note and its change would make the balance too
    /// high.
    pub(crate) fn may_be_spent(&self, received: &Received) -> bool {
        let coverage = &self.coverage;
        let shown = coverage.previewed.as_ref().filter(|run| run.shown_through >= run.from);
        if received.evidence == Evidence::Reported {
            let is_left_behind =
                shown.is_some_and(|run| !run.follows_scan && received.note.place.height < run.from);
            return is_left_behind || received.nullifier.is_none();
        }
        let replayed = coverage.replay_through;
        let shown_through = shown.map_or(replayed, |run| run.shown_through.max(replayed));
        received.watched_through(coverage).is_none_or(|height| height < shown_through)
    }

    /// How many blocks the wallet has seen from this one on.
    pub(super) fn confirmations_of(&self, height: BlockHeight) -> u32 {
        (u32::from(self.coverage.top()) + 1).saturating_sub(height.into())
    }

    /// The trees to which spends are anchored, if a sync has got them.
    pub(super) fn anchors(&self) -> Option<PerPool<Arc<Anchor>>> {
        let Cursor { height, trees, .. } = match self.confirmations.change() {
            1 => self.coverage.cursor(),
            _ => self.coverage.terms.as_ref()?.anchor.as_ref()?,
        };
        let trees = trees.as_ref()?;
        Some(PerPool::from_fn(|pool| Arc::new(Anchor::new(pool, trees[pool].clone(), *height))))
    }

    fn readiness(&self, received: &Received, anchors: Option<&PerPool<Arc<Anchor>>>) -> Readiness {
        let note = &received.note;
        if self.siblings(received).is_none() {
            return Readiness::Unchecked;
        }
        if self.confirmations_of(note.place.height) < self.confirmations.needed_by(note.scope) {
            return Readiness::Confirming;
        }
        let Some(anchor) = anchors.map(|anchors| &anchors[note.place.pool]) else {
            return Readiness::Unchecked;
        };
        if note.place.height > anchor.height {
            return Readiness::Confirming;
        }
        match self.nodes.siblings(note, &anchor.tree) {
            Some(siblings) => Readiness::Spendable(Witness::new(anchor.clone(), siblings)),
            None => Readiness::Unchecked,
        }
    }

    pub(super) fn balance(&self) -> Balance {
        let (sends, anchors) = (self.sends(), self.anchors());
        let (mut balance, mut pools) = (Balance::default(), PerPool::default());
        let mut is_final = self.coverage.is_at_tip && !self.may_lack_notes();
        for received in self.unspent(&sends) {
            let note = &received.note;
            if self.may_be_spent(received) {
                add(&mut balance.maybe_spent, note.value);
            } else {
                add(&mut balance.total, note.value);
                add(&mut pools[note.place.pool], note.value);
            }
            match self.readiness(received, anchors.as_ref()) {
                Readiness::Spendable(_) => add(&mut balance.spendable, note.value),
                Readiness::Confirming => add(&mut balance.confirming, note.value),
                Readiness::Unchecked => {
                    balance.pending_notes += 1;
                    // A note from state that better keys made is beyond these keys' scan.
                    is_final &= !self.coverage.reach.finds(note.place.pool, note.scope);
                }
            }
        }
        for (pool, value) in sends.pending_change() {
            for sum in [&mut balance.total, &mut balance.pending_change, &mut pools[pool]] {
                add(sum, value);
            }
        }
        for transaction in sends.unconfirmed() {
            add(&mut balance.unconfirmed, transaction.received);
        }
        Balance {
            sapling: pools[Pool::Sapling],
            orchard: pools[Pool::Orchard],
            ironwood: pools[Pool::Ironwood],
            is_final,
            ..balance
        }
    }

    pub(super) fn spendable_notes(&self) -> Vec<SpendableNote> {
        let anchors = self.anchors();
        let spendable = |received: &Received| match self.readiness(received, anchors.as_ref()) {
            Readiness::Spendable(witness) => {
                let (payment, nullifier) = (received.to_payment(), received.nullifier?);
                Some(SpendableNote { payment, nullifier, witness })
            }
            Readiness::Confirming | Readiness::Unchecked => None,
        };
        self.unspent(&self.sends()).into_iter().filter_map(spendable).collect()
    }
}
