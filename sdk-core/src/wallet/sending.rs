//! The wallet's part in a send: it gives the funds, and keeps the transaction until the chain has it.

use zcash_protocol::TxId;

use super::{Confirmations, Funds, Outgoing, Save, Step, Wallet};
use crate::Result;

/// Sending. `zcash-omr-send` makes an [`Outgoing`] from [`Funds`], and `zcash-omr-net` does all of this:
///
/// 1. If [`Self::sent_for`] has the proposal, broadcast that again, and stop.
/// 2. Build, sign and prove a transaction from [`Self::funds`].
/// 3. Write what [`Self::add_outgoing`] gives. If that fails, [`Self::withdraw`] it and stop.
/// 4. Send [`Outgoing::request`]. If the node refuses it, [`Self::withdraw`] it.
///
/// After step 3 the app can die, or the reply be lost: each sync broadcasts the same transaction again, until
/// it is mined or has expired.
impl Wallet {
    /// Sets the confirmations that notes need, in place of [`Confirmations::standard`]. From then on each
    /// payment also raises [`EventKind::Confirmed`](super::EventKind::Confirmed). Neither is saved, so call
    /// this on each opening.
    pub fn set_confirmations(&mut self, confirmations: Confirmations) {
        let ledger = &mut self.state().ledger;
        (ledger.confirmations, ledger.reports_confirmations) = (confirmations, true);
    }

    /// What can be spent as of the tip that the last sync or preview reached. Sync just before: an old
    /// anchor marks a transaction, and shortens its life.
    pub fn funds(&self) -> Result<Funds> {
        self.state().ledger.funds(&self.keys)
    }

    /// The transaction that carried out a proposal, if it is mined or can still be.
    pub fn sent_for(&self, proposal: &[u8; 16]) -> Option<Outgoing> {
        self.state().ledger.sends().carrying_out(proposal).cloned()
    }

    /// Lists a transaction as pending, and locks its notes. `now` is in seconds since 1970. It fails if they
    /// are spent or locked already.
    ///
    /// **Write the [`Save`] before broadcasting.** It replaces the state whole, also in mid-sync, so it must
    /// be written after every save that [`Self::poll`] has given, and before any that it gives later.
    pub fn add_outgoing(&mut self, outgoing: &Outgoing, now: u64) -> Result<Save> {
        self.state().ledger.add_send(outgoing, now)?;
        Ok(self.save_whole())
    }

    /// Takes back a transaction that no node has, and unlocks its notes. It shows again if it turns up in the
    /// mempool or a block. The [`Save`] is as [`Self::add_outgoing`]'s.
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
