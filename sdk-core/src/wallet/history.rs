//! Builds the account's history, with one entry for each transaction, from the ledger's notes and
//! sends.
//!
//! It is only a view of the ledger, and follows no draft.

use std::collections::BTreeMap;

use zcash_omr_protocol::display_hash;
use zcash_protocol::TxId;

use super::{
    Recipient,
    accounts::add,
    fees,
    model::{Fate, Ledger, Payees, Received, Recovered, Sends, Sent, Transaction},
};
use crate::{Pool, TransactionShape};

/// Whether a transaction is in a block, and if not, whether it still can be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TransactionStatus {
    /// In a block.
    #[default]
    Mined,
    /// In no block yet: this wallet has sent it, or it is in the mempool. A reorg takes a mined
    /// send back to this.
    Pending,
    /// This wallet sent it, and it can no longer be mined: its last block has passed, or another
    /// transaction has spent one of its notes. It paid nobody, and no longer locks any note.
    Expired,
}

impl TransactionStatus {
    /// `mined`, `pending` or `expired`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mined => "mined",
            Self::Pending => "pending",
            Self::Expired => "expired",
        }
    }
}

/// What one transaction did to the account, in zatoshis. Once it is mined, it has changed the
/// balance by `received + change - spent`.
///
/// A clue-only account has no block times, and no recipients of other devices' sends, for the
/// blocks that it only previewed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistoryEntry {
    /// Whether it is in a block.
    pub status: TransactionStatus,
    /// The height of its block, or 0 if it is in none.
    pub height: u32,
    /// Its id in hex, as explorers show it.
    ///
    /// The preview does not learn the id of another wallet's spend unless it finds the change. Such
    /// a spend has `None` until the scan passes it, as can one from saved state of format 1. Those
    /// of one block then share an entry.
    pub txid: Option<String>,
    /// Its block's time, in seconds since 1970, once the scan has passed that block. Until then it
    /// is when this wallet sent it, or `None` if it did not.
    pub time: Option<u64>,
    /// Its confirmations: 1 if it is in the last block, and 0 if it is in none.
    pub confirmations: u32,
    /// The sum of its payments to the account's addresses.
    pub received: u64,
    /// What it gave to the account's internal address. Change raises no event, and is not among
    /// [`Wallet::payments`](crate::Wallet::payments).
    pub change: u64,
    /// The value of the account's notes that it spent.
    pub spent: u64,
    /// The fee that the account paid. It is `None` for a payment from someone else.
    ///
    /// Compact blocks have no fees. So for a send that this wallet did not make, the amount that
    /// the recipients did not get is called the fee only if it is exactly ZIP 317's for that
    /// transaction, at 1,000 or 5,000 zatoshis an action. Otherwise this is `None`.
    pub fee: Option<u64>,
    /// Whom the account paid.
    ///
    /// After a restore, and for a send by another device, the wallet recovers the recipients with
    /// the account's outgoing viewing key. It gets their outputs as privately as it gets memos, and
    /// those that do not fit the fetch make a [`Gap`](crate::Gap). Compact blocks have no
    /// transparent outputs, so a transparent recipient is then missing.
    ///
    /// Those outputs are the detector's word. One that it has garbled looks like padding, so its
    /// recipient is missing and no gap shows that. The balance does not depend on them.
    pub recipients: Vec<Recipient>,
    /// The height of the last block that can hold it, if this wallet sent it.
    pub expiry_height: Option<u32>,
    /// Whether it is a spend that only the preview has seen, and that may have change which is not
    /// found yet. This is not [`TransactionStatus::Pending`]: the transaction is mined.
    pub is_pending: bool,
}

/// An entry that is being summed up.
#[derive(Default)]
struct Tally {
    entry: HistoryEntry,
    sapling_spends: usize,
}

impl HistoryEntry {
    fn unmined(txid: &TxId, status: TransactionStatus) -> Self {
        Self { status, txid: Some(display_hash(txid.as_ref())), ..Self::default() }
    }

    fn describe_send(&mut self, Sent { outgoing, time, .. }: &Sent) {
        (self.fee, self.recipients) = (Some(outgoing.fee), outgoing.recipients.clone());
        (self.time, self.expiry_height) = (Some(*time), Some(outgoing.expiry_height));
    }
}

impl Tally {
    fn describe(&mut self, Transaction { mined, sent, payees }: &Transaction) {
        match (sent, payees) {
            (Some(sent), _) => self.entry.describe_send(sent),
            (None, Payees::Recovered(recovered)) => {
                self.entry.fee = self.fee(recovered);
                self.entry.recipients.clone_from(&recovered.recipients);
            }
            (None, _) => {}
        }
        self.entry.time = mined.as_ref().map(|mined| mined.time.into()).or(self.entry.time);
    }

    /// Compact blocks have neither fees nor transparent outputs. So what the recipients did not get is called
    /// the fee only if it is the usual one for such a transaction.
    fn fee(&self, Recovered { recipients, outputs }: &Recovered) -> Option<u64> {
        let amounts = recipients.iter().map(|recipient| recipient.amount);
        let left =
            amounts.chain([self.entry.change]).try_fold(self.entry.spent, u64::checked_sub)?;
        let shape = TransactionShape {
            sapling_spends: self.sapling_spends,
            sapling_outputs: outputs[Pool::Sapling] as usize,
            orchard_actions: outputs[Pool::Orchard] as usize,
            ironwood_outputs: outputs[Pool::Ironwood] as usize,
            ..TransactionShape::default()
        };
        fees::is_conventional(left, &shape, recipients.len()).then_some(left)
    }
}

impl Ledger {
    pub(super) fn history(&self) -> Vec<HistoryEntry> {
        let mut entries = self.mined_history();
        entries.extend(unmined_history(&self.sends()));
        entries
    }

    fn mined_history(&self) -> Vec<HistoryEntry> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        let shown = self.notes.values().filter(|received| received.is_shown(&self.coverage));
        for Received { note, spend, .. } in shown {
            let entry =
                &mut tallies.entry((note.place.height, Some(note.place.txid))).or_default().entry;
            add(
                if note.is_payment() { &mut entry.received } else { &mut entry.change },
                note.value,
            );
            if let Some(spend) = spend {
                let tally = tallies.entry((spend.height, spend.txid)).or_default();
                add(&mut tally.entry.spent, note.value);
                tally.entry.is_pending |= spend.is_pending;
                tally.sapling_spends += usize::from(note.place.pool == Pool::Sapling);
            }
        }
        let entries = tallies.into_iter().map(|((height, txid), mut tally)| {
            if let Some(transaction) = txid.and_then(|txid| self.transactions.get(&txid)) {
                tally.describe(transaction);
            }
            HistoryEntry {
                height: height.into(),
                txid: txid.map(|txid| display_hash(txid.as_ref())),
                confirmations: self.confirmations_of(height),
                ..tally.entry
            }
        });
        entries.collect()
    }
}

/// The account's sends in no block, oldest first, and then what else the mempool has for it.
fn unmined_history(sends: &Sends) -> Vec<HistoryEntry> {
    let mut entries = Vec::new();
    for (sent, fate) in sends.all() {
        let status = match fate {
            Fate::Pending => TransactionStatus::Pending,
            Fate::Expired => TransactionStatus::Expired,
            Fate::Mined | Fate::Withdrawn => continue,
        };
        let outgoing = &sent.outgoing;
        let mut entry = HistoryEntry::unmined(&outgoing.txid, status);
        entry.describe_send(sent);
        outgoing.change.iter().for_each(|&(_, value)| add(&mut entry.change, value));
        let paid = outgoing.recipients.iter().map(|recipient| recipient.amount);
        paid.chain([entry.change, outgoing.fee]).for_each(|value| add(&mut entry.spent, value));
        entries.push(entry);
    }
    for transaction in sends.unconfirmed() {
        let mut entry = HistoryEntry::unmined(&transaction.txid, TransactionStatus::Pending);
        if let Some(own) = entries.iter_mut().find(|own| own.txid == entry.txid) {
            own.received = transaction.received;
            continue;
        }
        entry.received = transaction.received;
        transaction.change.iter().for_each(|&(_, value)| add(&mut entry.change, value));
        for received in sends.notes_of(&transaction.nullifiers).flatten() {
            add(&mut entry.spent, received.note.value);
        }
        entries.push(entry);
    }
    entries
}
