//! What the app sees of the purse: balance, history and spendable notes.

use std::collections::BTreeMap;

use super::{
    SpendableNote,
    purse::{Coin, Purse, Status},
};
use crate::{
    Payment,
    protocol::display_hash,
    tree::{POOLS, pool_index},
};

/// What an account holds, in zatoshis, as of [`Wallet::detected_through`](crate::Wallet::detected_through).
/// It lacks any payment without a clue that no scan has reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Balance {
    /// The notes that are not known to be spent.
    pub total: u64,
    /// Those of them that are known to be unspent, and have a checked witness.
    pub spendable: u64,
    /// How many notes wait for a look-up: of whether they are spent, of the change from spending
    /// them, or of a witness. See [`SyncOptions::look_up`](crate::SyncOptions::look_up).
    pub pending_notes: usize,
    /// Whether no note is pending and there is no gap. If not, `total` may be too high or too low.
    pub is_final: bool,
}

/// What one transaction did to the account, in zatoshis. The balance changed by
/// `received + change - spent`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistoryEntry {
    /// The height of its block.
    pub height: u32,
    /// As explorers show it. It is `None` for a spend whose outputs are not fetched yet, or that has no
    /// shielded ones. Those of one block then share an entry.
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

/// The purse as it was when a sync last ended, so that nothing shows between two requests.
pub(super) struct Accounts {
    pub(super) purse: Purse,
    pub(super) detected_through: Option<u32>,
    pub(super) scanned_through: Option<u32>,
    pub(super) has_gaps: bool,
}

/// A detector can invent notes of any value.
fn sum<'a>(coins: impl Iterator<Item = &'a Coin>) -> u64 {
    coins.fold(0, |sum, coin| sum.saturating_add(coin.note.value))
}

impl Accounts {
    pub(super) fn payments(&self) -> Vec<Payment> {
        let notes = self.purse.coins.iter().map(|coin| &coin.note);
        notes.filter(|note| !note.change).cloned().map(Payment).collect()
    }

    fn height(&self) -> u32 {
        self.detected_through.unwrap_or(0)
    }

    fn is_spendable(&self, coin: &Coin) -> bool {
        let peaks =
            self.purse.trees_at(self.height()).map(|trees| &trees[pool_index(coin.note.pool())]);
        coin.is_unspent()
            && coin.is_accounted_for(self.height())
            && peaks.is_some_and(|peaks| coin.witness.is_checked(&coin.note, peaks))
    }

    pub(super) fn balance(&self) -> Balance {
        let coins = || self.purse.coins.iter();
        let is_pending = |coin: &&Coin| match coin.is_unspent() {
            true => !self.is_spendable(coin),
            false => !coin.is_accounted_for(self.height()),
        };
        let pending_notes = coins().filter(is_pending).count();
        Balance {
            total: sum(coins().filter(|coin| coin.is_unspent())),
            spendable: sum(coins().filter(|coin| self.is_spendable(coin))),
            pending_notes,
            is_final: pending_notes == 0 && !self.has_gaps && self.detected_through.is_some(),
        }
    }

    pub(super) fn history(&self) -> Vec<HistoryEntry> {
        let mut entries = BTreeMap::<_, HistoryEntry>::new();
        for Coin { note, status, .. } in &self.purse.coins {
            let entry = entries.entry((note.height, Some(note.txid))).or_default();
            let gained = if note.change { &mut entry.change } else { &mut entry.received };
            *gained = gained.saturating_add(note.value);
            if let Status::Spent { height, txid, unsearched } = *status {
                let entry = entries.entry((height, txid)).or_default();
                entry.spent = entry.spent.saturating_add(note.value);
                entry.is_pending |= unsearched > 0;
            }
        }
        let named = entries.into_iter().map(|((height, txid), entry)| HistoryEntry {
            height,
            txid: txid.as_ref().map(display_hash),
            ..entry
        });
        named.collect()
    }

    pub(super) fn spendable_notes(&self) -> Vec<SpendableNote> {
        let Some(trees) = self.purse.trees_at(self.height()) else { return Vec::new() };
        let edges = POOLS.map(|pool| trees[pool_index(pool)].edge(pool));
        let spendable = self.purse.coins.iter().filter(|coin| self.is_spendable(coin));
        let notes = spendable.filter_map(|Coin { note, witness, .. }| {
            let index = pool_index(note.pool());
            let edge = edges[index].as_ref()?;
            Some(SpendableNote {
                note: Payment(note.clone()),
                path: witness.path(note, &trees[index], edge),
                anchor: *edge.last()?,
                anchor_height: self.height(),
            })
        });
        notes.collect()
    }
}
