//! Keeps track of whom a transaction paid, if it spent the account's notes and this wallet did not
//! send it. That is so when another device sent it, or the wallet is restored from its seed.
//!
//! The transaction's outputs come with the memos, as the draft's [Memos] describes, and the
//! outgoing viewing key recovers the recipients from them.
//!
//! [Memos]: zcash_omr_protocol::drafts::detector_protocol#memos

use std::ops::Range;

use zcash_omr_protocol::{Detail, PerPool};
use zcash_protocol::TxId;

use super::{Details, Heights, Ledger, Transaction};
use crate::Recipient;

/// How far the wallet has come in learning a transaction's recipients.
#[derive(Clone, Default)]
pub(crate) enum Payees {
    /// It spent none of the account's notes.
    #[default]
    NotOurs,
    /// Its outputs have not come.
    Wanted,
    /// Its outputs have come. Decrypting them would show in the time between two requests, so that
    /// waits until after the last.
    Sealed(Vec<Detail>),
    Recovered(Recovered),
}

#[derive(Clone)]
pub(crate) struct Recovered {
    pub(crate) recipients: Vec<Recipient>,
    /// How many outputs it has in each pool, padding included.
    pub(crate) outputs: PerPool<u32>,
}

impl Transaction {
    /// The numbers of its outputs, if the wallet needs them for its recipients.
    pub(crate) fn wanted_outputs(&self) -> Option<Range<u64>> {
        let is_wanted = self.sent.is_none() && matches!(self.payees, Payees::Wanted);
        self.mined.as_ref().filter(|_| is_wanted).map(|mined| mined.outputs.clone())
    }

    pub(super) fn lacks_payees_in(&self, heights: &Heights) -> bool {
        self.wanted_outputs().is_some()
            && self.mined.as_ref().is_some_and(|mined| heights.contains(&mined.height))
    }
}

impl Ledger {
    pub(super) fn take_payees(&mut self, details: &Details) {
        let outputs = |transaction: &Transaction| -> Option<Vec<Detail>> {
            let txid = transaction.mined.as_ref()?.txid;
            let output = |number| details.outputs.get(&number)?.clone();
            let outputs: Vec<_> =
                transaction.wanted_outputs()?.map(output).collect::<Option<_>>()?;
            let is_its_own = |detail: &Detail| detail.record.txid == *txid.as_ref();
            outputs.iter().all(is_its_own).then_some(outputs)
        };
        self.transactions.edit_where(
            |transaction| outputs(transaction).is_some(),
            |transaction| {
                transaction.payees = Payees::Sealed(outputs(transaction).unwrap_or_default())
            },
        );
    }

    /// The outputs that wait to be opened, but for the account's own change.
    pub(crate) fn sealed_payees(&self) -> Vec<(TxId, Vec<Detail>)> {
        let is_change = |Detail { record, .. }: &Detail| {
            self.twins(record.pool, record.commitment).any(|twin| !twin.note.is_payment())
        };
        let sealed = self.transactions.iter().filter_map(|(txid, transaction)| {
            let Payees::Sealed(outputs) = &transaction.payees else { return None };
            Some((*txid, outputs.iter().filter(|output| !is_change(output)).cloned().collect()))
        });
        sealed.collect()
    }

    /// Takes what [`Self::sealed_payees`] held.
    pub(crate) fn take_recipients(&mut self, txid: TxId, recipients: Vec<Recipient>) {
        let Some(Transaction { payees, .. }) = self.transactions.edit(txid) else { return };
        let Payees::Sealed(sealed) = payees else { return };
        let count = |pool| sealed.iter().filter(|output| output.record.pool == pool).count() as u32;
        *payees = Payees::Recovered(Recovered { recipients, outputs: PerPool::from_fn(count) });
    }
}
