//! What the app sees of the ledger: balance, history, payments and spendable notes.

use std::{cell::OnceCell, collections::BTreeMap};

use zcash_omr_protocol::{
    PerPool, display_hash,
    tree::{Node, Tree},
};

use super::{
    Gap, SpendableNote,
    model::{Evidence, Hole, Ledger, Missing, Received, Witness},
};
use crate::{Payment, Pool};

/// An account's shielded funds in zatoshis, as of [`Wallet::scanned_through`](crate::Wallet::scanned_through).
/// Transparent funds are not tracked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Balance {
    /// The notes that are not known to be spent. One that only a digest has found is not among them.
    pub total: u64,
    /// Those of them that are unspent at the last block that the wallet has seen, and have a witness.
    pub spendable: u64,
    /// The part of `total` that is in Sapling.
    pub sapling: u64,
    /// The part that is in Orchard.
    pub orchard: u64,
    /// The part that is in Ironwood.
    pub ironwood: u64,
    /// How many unspent notes wait for the scan before they can be spent.
    pub pending_notes: usize,
    /// Whether the last sync left every block from the birthday to a fresh tip scanned, in every pool that
    /// the keys have. If not, `total` may be too high or too low. A missing memo makes no difference.
    pub is_final: bool,
}

/// What one transaction did to the account, in zatoshis. The balance changed by
/// `received + change - spent`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistoryEntry {
    /// The height of its block.
    pub height: u32,
    /// As explorers show it. Only a spend from state of format 1 can lack it, until the scan passes it.
    /// Those of one block then share an entry.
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

/// What makes an unspent note spendable.
enum Proof<'a> {
    Reported(&'a Witness),
    Scanned { siblings: Vec<Node>, tree: &'a Tree },
}

/// A lone server can invent notes of any value.
fn add(sum: &mut u64, received: &Received) {
    *sum = sum.saturating_add(received.note.value.into());
}

impl Ledger {
    pub(super) fn payments(&self) -> Vec<Payment> {
        let payments =
            self.notes_where(|received| received.note.is_payment() && !received.is_unmined());
        payments.into_iter().map(Received::to_payment).collect()
    }

    fn proof<'a>(&'a self, received: &'a Received) -> Option<Proof<'a>> {
        let (top, scanned) = (self.coverage.top(), &self.coverage.scanned);
        match &received.evidence {
            Evidence::Reported(Some(witness)) if witness.height == top => {
                Some(Proof::Reported(witness))
            }
            // Without its nullifier the wallet could not have seen it spent.
            Evidence::Scanned if scanned.height == top && received.nullifier.is_some() => {
                let tree = &scanned.trees.as_ref()?[received.note.place.pool];
                Some(Proof::Scanned { siblings: self.nodes.siblings(&received.note, tree)?, tree })
            }
            _ => None,
        }
    }

    pub(super) fn balance(&self) -> Balance {
        let (mut balance, mut pools) = (Balance::default(), PerPool::default());
        let mut is_final = self.coverage.is_at_tip;
        for received in
            self.notes.values().filter(|received| received.is_unspent() && !received.is_unmined())
        {
            if received.is_counted() {
                add(&mut balance.total, received);
                add(&mut pools[received.note.place.pool], received);
            }
            match self.proof(received) {
                Some(_) => add(&mut balance.spendable, received),
                None => {
                    balance.pending_notes += 1;
                    // A note from state that better keys made is beyond these keys' scan.
                    is_final &=
                        !self.coverage.reach.finds(received.note.place.pool, received.note.scope);
                }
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
        for received in self.notes.values().filter(|received| received.is_counted()) {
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
        let edges = PerPool::<OnceCell<Vec<Node>>>::default();
        let spendable = |received: &Received| {
            let pool = received.note.place.pool;
            let witness = match self.proof(received)? {
                Proof::Reported(witness) => witness.clone(),
                Proof::Scanned { siblings, tree } => {
                    let edge = edges[pool].get_or_init(|| tree.edge(pool));
                    Witness::new(pool, &siblings, (tree, edge), self.coverage.scanned.height)
                }
            };
            Some(SpendableNote { payment: received.to_payment(), witness })
        };
        self.notes_where(Received::is_unspent).into_iter().filter_map(spendable).collect()
    }

    pub(super) fn describe(&self, Hole { heights, missing }: &Hole) -> Gap {
        let pending_rows = match missing {
            Missing::Memos => {
                Some(self.notes.values().filter(|received| received.lacks_memo_in(heights)).count())
            }
            Missing::Rows(rows) => rows.map(|rows| rows as usize),
        };
        Gap {
            from_height: (*heights.start()).into(),
            to_height: (*heights.end()).into(),
            pending_rows,
        }
    }
}
