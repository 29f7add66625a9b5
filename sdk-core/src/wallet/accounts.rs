//! What the app sees of the ledger: balance, history, payments and spendable notes.

use std::{collections::BTreeMap, sync::Arc};

use zcash_omr_protocol::{PerPool, display_hash};

use super::{
    SpendableNote,
    model::{Anchor, Cursor, Evidence, Ledger, Received, Witness},
};
use crate::{Payment, Pool};

/// An account's shielded funds in zatoshis, as of the last block that the preview or the scan has reached.
/// Transparent funds are not tracked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Balance {
    /// The notes that are unspent at that block.
    pub total: u64,
    /// Those of them that have a witness at the last block that the wallet has seen.
    pub spendable: u64,
    /// The part of `total` that is in Sapling.
    pub sapling: u64,
    /// The part that is in Orchard.
    pub orchard: u64,
    /// The part that is in Ironwood.
    pub ironwood: u64,
    /// The notes that the scan has found and the preview did not, such as payments with no clue. They stay
    /// out of `total` until the scan has caught up, since the blocks in between may spend them.
    pub maybe_spent: u64,
    /// How many notes wait for the scan before they can be spent, those of `maybe_spent` included.
    pub pending_notes: usize,
    /// Whether the last sync left every block from the birthday to a fresh tip scanned, in every pool that
    /// the keys have. A clue-only account's preview counts, but for a gap. If not, `total` may be too high
    /// or too low. A missing memo makes no difference.
    pub is_final: bool,
}

/// What one transaction did to the account, in zatoshis. The balance changed by
/// `received + change - spent`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistoryEntry {
    /// The height of its block.
    pub height: u32,
    /// As explorers show it. A spend whose change the preview did not find lacks it, until the scan passes
    /// it. Those of one block then share an entry.
    pub txid: Option<String>,
    /// Its payments to the account's addresses.
    pub received: u64,
    /// What it gave to the account's internal address.
    pub change: u64,
    /// The account's notes that it spent.
    pub spent: u64,
    /// Whether it may have change that is not found yet.
    pub is_pending: bool,
}

/// A lone server can invent notes of any value.
fn add(sum: &mut u64, received: &Received) {
    *sum = sum.saturating_add(received.note.value.into());
}

impl Ledger {
    pub(super) fn payments(&self) -> Vec<Payment> {
        let is_listed =
            |received: &Received| received.note.is_payment() && received.is_shown(&self.coverage);
        self.notes_where(is_listed).into_iter().map(Received::to_payment).collect()
    }

    /// The notes that are shown and not known to be spent, oldest first.
    fn unspent(&self) -> Vec<&Received> {
        self.notes_where(|received| received.is_unspent() && received.is_shown(&self.coverage))
    }

    /// Whether a block from which the wallet shows other notes could have spent this one unseen. Counting
    /// both it and its change would make the balance too high.
    fn may_be_spent(&self, received: &Received) -> bool {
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

    pub(super) fn balance(&self) -> Balance {
        let (mut balance, mut pools) = (Balance::default(), PerPool::default());
        let mut is_final = self.coverage.is_at_tip && !self.may_lack_notes();
        for received in self.unspent() {
            let note = &received.note;
            if self.may_be_spent(received) {
                add(&mut balance.maybe_spent, received);
            } else {
                add(&mut balance.total, received);
                add(&mut pools[note.place.pool], received);
            }
            if self.siblings(received).is_some() {
                add(&mut balance.spendable, received);
            } else {
                balance.pending_notes += 1;
                // A note from state that better keys made is beyond these keys' scan.
                is_final &= !self.coverage.reach.finds(note.place.pool, note.scope);
            }
        }
        Balance {
            sapling: pools[Pool::Sapling],
            orchard: pools[Pool::Orchard],
            ironwood: pools[Pool::Ironwood],
            is_final,
            ..balance
        }
    }

    pub(super) fn history(&self) -> Vec<HistoryEntry> {
        let mut entries = BTreeMap::<_, HistoryEntry>::new();
        for received in self.notes.values().filter(|received| received.is_shown(&self.coverage)) {
            let place = received.note.place;
            let entry = entries.entry((place.height, Some(place.txid))).or_default();
            add(
                if received.note.is_payment() { &mut entry.received } else { &mut entry.change },
                received,
            );
            if let Some(spend) = received.spend {
                let entry = entries.entry((spend.height, spend.txid)).or_default();
                add(&mut entry.spent, received);
                entry.is_pending |= spend.is_pending;
            }
        }
        let named = entries.into_iter().map(|((height, txid), entry)| HistoryEntry {
            height: height.into(),
            txid: txid.map(|txid| display_hash(txid.as_ref())),
            ..entry
        });
        named.collect()
    }

    pub(super) fn spendable_notes(&self) -> Vec<SpendableNote> {
        let Cursor { height, trees: Some(trees), .. } = self.coverage.cursor() else {
            return Vec::new();
        };
        let anchors =
            PerPool::from_fn(|pool| Arc::new(Anchor::new(pool, trees[pool].clone(), *height)));
        let spendable = |received: &Received| {
            let anchor = anchors[received.note.place.pool].clone();
            let witness = Witness::new(anchor, self.siblings(received)?);
            Some(SpendableNote { payment: received.to_payment(), witness })
        };
        self.unspent().into_iter().filter_map(spendable).collect()
    }
}
