//! The wallet's part in a send: it gives the funds, and keeps the transaction until the chain has
//! it.
//!
//! This implements the rule in the draft's [Sending] that a transaction is saved, and its notes
//! locked, before it is broadcast.
//!
//! [Sending]: zcash_omr_protocol::drafts::detector_protocol#sending

use zcash_protocol::TxId;

use super::{Confirmations, Funds, Outgoing, Save, Step, Wallet};
use crate::Result;

/// Sending. `zcash-omr-send` makes an [`Outgoing`] from [`Funds`], and `zcash-omr-net` takes all of
/// these steps for you:
///
/// 1. If [`Self::sent_for`] has a transaction for the proposal, broadcast that one again, and stop.
/// 2. Build, sign and prove a transaction from [`Self::funds`].
/// 3. Write the [`Save`] that [`Self::add_outgoing`] gives. If that fails, [`Self::withdraw`] the
///    transaction and stop.
/// 4. Send [`Outgoing::request`]. If the node refuses this first broadcast, [`Self::withdraw`] the
///    transaction.
///
/// After step 3 it does no harm if the app dies or the reply is lost. Each sync broadcasts the same
/// transaction again, until it is mined or has expired.
impl Wallet {
    /// Sets the confirmations that notes need, in place of [`Confirmations::standard`]. From then
    /// on each payment also raises [`EventKind::Confirmed`](super::EventKind::Confirmed).
    ///
    /// The setting is not saved, so call this each time that you open the wallet, before it syncs.
    pub fn set_confirmations(&mut self, confirmations: Confirmations) {
        let ledger = &mut self.state().ledger;
        (ledger.confirmations, ledger.reports_confirmations) = (confirmations, true);
    }

    /// What can be spent as of the tip that the last sync or preview reached. Sync just before you
    /// call it: an old anchor makes a transaction stand out, and an old tip makes it expire sooner.
    ///
    /// # Errors
    ///
    /// - [`InvalidKey`](crate::ErrorCode::InvalidKey) if the keys are from an incoming viewing key.
    /// - [`NotSynced`](crate::ErrorCode::NotSynced) if the wallet has not caught up with a tip, or
    ///   lacks the anchor for it.
    pub fn funds(&self) -> Result<Funds> {
        self.state().ledger.funds(&self.keys)
    }

    /// The transaction that carried out the proposal with this id, if it is mined or can still be.
    ///
    /// A new proposal is a new payment. To avoid paying twice after a crash, store the proposal's
    /// id with your order before you send, and ask this after the restart.
    pub fn sent_for(&self, proposal: &[u8; 16]) -> Option<Outgoing> {
        self.state().ledger.sends().carrying_out(proposal).cloned()
    }

    /// Lists a transaction as pending, and locks its notes so that no other send takes them. `now`
    /// is the time for its history entry, in seconds since 1970. Adding the same transaction again
    /// does no harm.
    ///
    /// **Write the [`Save`] before you broadcast.** It replaces the whole state, even in mid-sync.
    /// So write it after every save that [`Self::poll`] has already given, and before any that it
    /// gives later.
    ///
    /// # Errors
    ///
    /// [`ProposalOutdated`](crate::ErrorCode::ProposalOutdated) if one of the notes is spent,
    /// locked or not this wallet's, if the transaction has expired, or if another has carried out
    /// its proposal.
    pub fn add_outgoing(&mut self, outgoing: &Outgoing, now: u64) -> Result<Save> {
        self.state().ledger.add_send(outgoing, now)?;
        Ok(self.save_whole())
    }

    /// Takes back a transaction that no node has. It leaves the history and its notes are unlocked,
    /// but it shows again if it turns up in the mempool or in a block.
    ///
    /// Write the [`Save`] as you would [`Self::add_outgoing`]'s.
    pub fn withdraw(&mut self, txid: &TxId) -> Save {
        self.state().ledger.withdraw(*txid);
        self.save_whole()
    }

    fn save_whole(&mut self) -> Save {
        // They were made for the state that this one replaces.
        self.steps.retain(|step| !matches!(step, Step::Save(_)));
        self.state().save_whole(&self.keys)
    }
}
