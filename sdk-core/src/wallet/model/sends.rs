//! Transactions that may be in no block: those that the wallet sent, and those that the mempool
//! has. They lock their notes, as the draft's [Sending] requires, and those from [The mempool] add
//! no payment to the balance.
//!
//! A send's [`Fate`], which says whether it is mined, pending or expired, is worked out from the
//! notes and the covered blocks each time. So a reorg leaves nothing to undo.
//!
//! [Sending]: zcash_omr_protocol::drafts::detector_protocol#sending
//! [The mempool]: zcash_omr_protocol::drafts::detector_protocol#the-mempool

use std::collections::{BTreeMap, BTreeSet};

use zcash_omr_protocol::REORG_DEPTH;
use zcash_protocol::{TxId, consensus::BlockHeight};

use super::{Ledger, Marked, PreviewPage, Received, Transaction};
use crate::{Outgoing, Pool, Result, error::error};

type Nullifier = (Pool, [u8; 32]);

/// A transaction that this wallet sent.
#[derive(Clone)]
pub(crate) struct Sent {
    pub(crate) outgoing: Outgoing,
    /// When, in seconds since 1970.
    pub(crate) time: u64,
    /// Its fate for as long as the wallet knows no better: `Pending`, unless it was withdrawn, or a rescan
    /// has forgotten the blocks that settled it.
    pub(crate) presumed: Fate,
}

/// What has become of a send.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Pending,
    Mined,
    /// Its last block has passed, or another transaction has spent one of its notes.
    Expired,
    /// A node refused it, or it never left.
    Withdrawn,
}

/// A transaction in the mempool that pays the account or spends its notes.
#[derive(Clone)]
pub(crate) struct Unconfirmed {
    pub(crate) txid: TxId,
    pub(crate) received: u64,
    pub(crate) change: Vec<(Pool, u64)>,
    /// All that it reveals, whether of the account's notes or not.
    pub(crate) nullifiers: Vec<Nullifier>,
}

/// The wallet's sends and the mempool, set against its notes.
pub(crate) struct Sends<'a> {
    ledger: &'a Ledger,
    /// Those that are shown.
    notes: BTreeMap<Nullifier, &'a Received>,
    /// Oldest first.
    sent: Vec<(&'a Sent, Fate)>,
    /// Those that no covered block has mined or ruled out.
    unconfirmed: Vec<&'a Unconfirmed>,
    locked: BTreeSet<Nullifier>,
}

impl<'a> Sends<'a> {
    fn of(ledger: &'a Ledger) -> Self {
        let shown = ledger.notes.values().filter(|received| received.is_shown(&ledger.coverage));
        let keyed = |one: &'a Received| Some(((one.note.place.pool, one.nullifier?), one));
        let (notes, locked) = (shown.clone().filter_map(keyed).collect(), BTreeSet::new());
        let mut sends = Self { ledger, notes, sent: Vec::new(), unconfirmed: Vec::new(), locked };

        let is_open = |transaction: &&Unconfirmed| {
            shown.clone().all(|received| received.note.place.txid != transaction.txid)
                && sends.notes_of(&transaction.nullifiers).flatten().all(Received::is_in_no_spend)
        };
        sends.unconfirmed = ledger.mempool.iter().filter(is_open).collect();
        sends.sent = ledger.sent().map(|sent| (sent, sends.fate(sent))).collect();
        sends.sent.sort_by_key(|(sent, _)| sent.time);

        let own = sends.with_fate(Fate::Pending).map(|outgoing| &outgoing.nullifiers);
        let others = sends.unconfirmed.iter().map(|transaction| &transaction.nullifiers);
        sends.locked = own.chain(others).flatten().copied().collect();
        sends
    }

    fn fate(&self, Sent { outgoing, presumed, .. }: &Sent) -> Fate {
        let spends: Vec<_> =
            self.notes_of(&outgoing.nullifiers).flatten().filter_map(|note| note.spend).collect();
        let has_run_out =
            u32::from(self.ledger.coverage.detected_through()) >= outgoing.expiry_height;
        if spends.iter().any(|spend| spend.txid == Some(outgoing.txid)) {
            Fate::Mined
        } else if *presumed != Fate::Withdrawn && (has_run_out || !spends.is_empty()) {
            Fate::Expired
        } else if !has_run_out && self.unconfirmed.iter().any(|one| one.txid == outgoing.txid) {
            Fate::Pending
        } else {
            *presumed
        }
    }

    fn with_fate(&self, wanted: Fate) -> impl Iterator<Item = &'a Outgoing> {
        self.all().filter(move |(_, fate)| *fate == wanted).map(|(sent, _)| &sent.outgoing)
    }

    /// Every send, oldest first.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&'a Sent, Fate)> {
        self.sent.iter().copied()
    }

    /// What the mempool has for the account.
    pub(crate) fn unconfirmed(&self) -> impl Iterator<Item = &'a Unconfirmed> {
        self.unconfirmed.iter().copied()
    }

    /// The note of each nullifier, if the wallet shows it.
    pub(crate) fn notes_of(
        &self,
        nullifiers: &[Nullifier],
    ) -> impl Iterator<Item = Option<&'a Received>> {
        nullifiers.iter().map(|nullifier| self.notes.get(nullifier).copied())
    }

    pub(crate) fn carrying_out(&self, proposal: &[u8; 16]) -> Option<&'a Outgoing> {
        let mut live = self.with_fate(Fate::Pending).chain(self.with_fate(Fate::Mined));
        live.find(|outgoing| outgoing.proposal == *proposal)
    }

    /// Whether a transaction that may yet be mined spends this note.
    pub(crate) fn locks(&self, Received { note, nullifier, .. }: &Received) -> bool {
        nullifier.is_some_and(|nullifier| self.locked.contains(&(note.place.pool, nullifier)))
    }

    /// Whether a send that was withdrawn or has expired would have spent the note with this nullifier.
    pub(crate) fn failed_to_spend(&self, pool: Pool, nullifier: &[u8; 32]) -> bool {
        let mut failed = self.with_fate(Fate::Withdrawn).chain(self.with_fate(Fate::Expired));
        failed.any(|outgoing| outgoing.nullifiers.contains(&(pool, *nullifier)))
    }

    /// The change that takes the place of locked notes in the balance. A note gives change only once, and
    /// only while it would count itself: a reorg may have taken it.
    pub(crate) fn pending_change(&self) -> Vec<(Pool, u64)> {
        let own = self.with_fate(Fate::Pending).map(|own| (own.nullifiers.clone(), &own.change));
        let others = self.unconfirmed().map(|other| {
            let ours = other.nullifiers.iter().filter(|one| self.notes.contains_key(one));
            (ours.copied().collect(), &other.change)
        });
        let (mut replaced, mut pending) = (BTreeSet::new(), Vec::new());
        for (nullifiers, change) in own.chain(others) {
            let counts = |note: Option<_>| note.is_some_and(|note| !self.ledger.may_be_spent(note));
            if !nullifiers.is_empty()
                && self.notes_of(&nullifiers).all(counts)
                && nullifiers.iter().all(|nullifier| !replaced.contains(nullifier))
            {
                replaced.extend(nullifiers);
                pending.extend(change);
            }
        }
        pending
    }
}

impl Ledger {
    pub(crate) fn sends(&self) -> Sends<'_> {
        Sends::of(self)
    }

    pub(crate) fn sent(&self) -> impl Iterator<Item = &Sent> {
        self.transactions.values().filter_map(|transaction| transaction.sent.as_ref())
    }

    /// Keeps those of the mempool's transactions that are the account's.
    pub(super) fn take_mempool(&mut self, transactions: &[Unconfirmed]) {
        let sends = self.sends();
        let is_ours = |transaction: &&Unconfirmed| {
            transaction.received > 0
                || sends.notes_of(&transaction.nullifiers).any(|one| one.is_some())
        };
        self.mempool = transactions.iter().filter(is_ours).cloned().collect();
    }

    fn edit_send(&mut self, txid: TxId, edit: impl FnOnce(&mut Sent)) {
        if let Some(Transaction { sent: Some(sent), .. }) = self.transactions.edit(txid) {
            edit(sent);
        }
    }

    pub(crate) fn add_send(&mut self, outgoing: &Outgoing, time: u64) -> Result<()> {
        let sends = self.sends();
        let outdated = |cause| Err(error!(ProposalOutdated, "{cause}. Nothing was sent"));
        match sends.carrying_out(&outgoing.proposal) {
            Some(earlier) if earlier.txid == outgoing.txid => return Ok(()),
            Some(_) => return outdated("another transaction has carried out this proposal"),
            None => {}
        }
        if outgoing.expiry_height <= self.coverage.top().into() {
            return outdated("the transaction has expired: propose it again");
        }
        let is_free = |note: Option<&Received>| {
            note.is_some_and(|note| note.is_in_no_spend() && !sends.locks(note))
        };
        // A signer, or another device, may have broadcast this very transaction already.
        let is_public = sends.unconfirmed().any(|other| other.txid == outgoing.txid)
            || (sends.notes_of(&outgoing.nullifiers).flatten())
                .any(|note| note.spend.is_some_and(|spend| spend.txid == Some(outgoing.txid)));
        let can_be_mined =
            !outgoing.nullifiers.is_empty() && sends.notes_of(&outgoing.nullifiers).all(is_free);
        if !is_public && !can_be_mined {
            return outdated(
                "a note of the transaction is spent, or is not this wallet's: propose again",
            );
        }
        let sent = Sent { outgoing: outgoing.clone(), time, presumed: Fate::Pending };
        self.transactions.edit_or_default(outgoing.txid).sent = Some(sent);
        Ok(())
    }

    pub(crate) fn withdraw(&mut self, txid: TxId) {
        self.edit_send(txid, |sent| sent.presumed = Fate::Withdrawn);
    }

    /// Keeps old sends from seeming pending, while the blocks that settled them are scanned again.
    pub(super) fn remember_fates(&mut self) {
        let sends = self.sends();
        let fates: Vec<_> = sends.all().map(|(sent, fate)| (sent.outgoing.txid, fate)).collect();
        for (txid, fate) in fates {
            self.edit_send(txid, |sent| sent.presumed = fate);
        }
    }

    /// Once the whole chain is covered it says what is mined, and a send that it lacks is pending again. One
    /// that no reorg can bring back needs its bytes no more.
    pub(super) fn settle_sends(&mut self) {
        let deepest = u32::from(self.coverage.scanned.height).saturating_sub(REORG_DEPTH);
        let is_past = |sent: &Sent| sent.outgoing.expiry_height < deepest;
        let is_presumed = |sent: &Sent| matches!(sent.presumed, Fate::Mined | Fate::Expired);
        let is_due =
            |sent: &&Sent| is_presumed(sent) || (is_past(sent) && !sent.outgoing.raw.is_empty());
        for txid in Vec::from_iter(self.sent().filter(is_due).map(|sent| sent.outgoing.txid)) {
            self.edit_send(txid, |sent| {
                if is_presumed(sent) {
                    sent.presumed = Fate::Pending;
                }
                if is_past(sent) {
                    sent.outgoing.raw = Vec::new();
                }
            });
        }
    }

    /// Markers name no transaction. But one that spends every note of a send in time is taken for that send,
    /// until the scan knows.
    pub(super) fn send_marked_as(&self, page: &PreviewPage, marked: &Marked) -> Option<&Outgoing> {
        let spends = |(pool, nullifier): &Nullifier| {
            page.spender(*pool, nullifier).is_some_and(|spender| std::ptr::eq(spender, marked))
        };
        let candidates = self.sent().filter(|Sent { outgoing, .. }| {
            marked.height <= BlockHeight::from(outgoing.expiry_height)
                && outgoing.nullifiers.iter().all(spends)
        });
        let likeliest = candidates.min_by_key(|sent| (sent.presumed == Fate::Withdrawn, sent.time));
        likeliest.map(|sent| &sent.outgoing)
    }
}
