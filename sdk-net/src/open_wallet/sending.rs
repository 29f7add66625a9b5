//! From a proposal to a transaction that is saved, and then broadcast.

use std::sync::Once;
use std::{io, thread};

use zcash_omr::{ErrorCode, Funds, Outgoing, TransactionStatus, Wallet};
use zcash_omr_send::{self as send, Pay, Proposal, ProposeOptions, SaplingParameters};
use zeroize::Zeroizing;

use super::{OpenWallet, Stored, Undo};
use crate::updates::lock;
use crate::{Cancel, Error, Node, Result, Storage, servers};

/// The step that a send is about to take, for an app that shows progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendStep {
    /// Catching up with the chain, unless the wallet has just done so.
    Syncing,
    /// Choosing notes, attaching clues and signing.
    Building,
    /// Making the proofs, which takes most of the time.
    Proving,
    /// Locking the notes, and storing the transaction. A cancel before this leaves nothing behind.
    Saving,
    /// Handing the transaction to a server.
    Broadcasting,
}

impl SendStep {
    /// The step's name, which is the same in JavaScript.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Syncing => "syncing",
            Self::Building => "building",
            Self::Proving => "proving",
            Self::Saving => "saving",
            Self::Broadcasting => "broadcasting",
        }
    }
}

/// The result of a send. The transaction is saved and is in the history, and its notes are locked until it
/// is mined or expires.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sent {
    /// The transaction's id, in hex as explorers show it.
    pub txid: String,
    /// Whether a server said that it has the transaction. **If not, do not pay anew**: it may still be
    /// mined, and each sync broadcasts it again.
    pub is_broadcast: bool,
    /// What went wrong, if [`Self::is_broadcast`] is false.
    pub broadcast_error: Option<Error>,
}

impl<S: Storage> OpenWallet<S> {
    /// Makes sends broadcast through this node, in place of the wallet's servers. If a later sync finds a
    /// transaction still unmined, it does give it to those servers.
    pub fn broadcasting_through(self, node: Node) -> Self {
        Self { node: Some(node), ..self }
    }

    /// Works out the fee of these payments, and what they will show to everyone. Nothing is locked or sent.
    /// To send everything, give one payment [`Amount::Max`](crate::Amount::Max).
    ///
    /// It syncs first, unless the wallet has done so in the last 30 seconds. If a long sync is under way,
    /// it waits only for that sync's preview, and uses the funds found so far. If the preview is older than
    /// 30 seconds, the sync renews it and then goes on.
    ///
    /// # Errors
    ///
    /// Those of a sync, and those of [`Proposal::new`].
    pub fn propose(
        &self,
        payments: &[Pay],
        options: &ProposeOptions,
        cancel: &Cancel,
    ) -> Result<Proposal> {
        let funds = self.fresh_funds(cancel)?;
        let proposal = Proposal::new(&funds, payments, options, self.now(), &mut rand::rng())?;
        // The proving key is made while the user reads the fee. With no thread, the proof makes it.
        static PREPARING: Once = Once::new();
        let builder = thread::Builder::new().name("zcash-omr-prover".into());
        PREPARING.call_once(|| _ = builder.spawn(send::prepare_prover));
        Ok(proposal)
    }

    /// Builds, signs, proves, saves and broadcasts a proposal. Calling it is the user's consent to the
    /// proposal's [fee](Proposal::fee) and to what it [reveals](Proposal::reveals).
    ///
    /// `seed` and `account` are those that the wallet's keys were derived from. `on_step` is called before
    /// each step. The wallet syncs first, as for [`Self::propose`].
    ///
    /// # When a send is cut off
    ///
    /// The transaction is saved before any server sees it, and is never built twice.
    ///
    /// | What happens | Result |
    /// |---|---|
    /// | A cancel, an error or a crash before the save | Nothing is sent. A cancel waits for the proof to end |
    /// | The save fails | [`Error::Save`], and nothing is sent |
    /// | The node refuses the first try | [`ErrorCode::TransactionRefused`], and the notes are free again |
    /// | A lost reply or a cancel after the save | A [`Sent`] whose `is_broadcast` is false. Each sync broadcasts the same transaction again, until it is mined or has expired |
    /// | A crash after the save | The history has the transaction as pending, and syncs broadcast it likewise |
    /// | The same proposal is sent again | Its first transaction, unless that has expired |
    ///
    /// A new proposal is a new payment. So to be safe across a crash, store [`Proposal::id`] with your
    /// order before you send, and ask [`Self::sent_for`] after the restart. The `omr-wallet` example does
    /// so in `src/cli/send/unreported.rs`.
    pub fn send(
        &self,
        proposal: &Proposal,
        seed: &[u8],
        account: u32,
        cancel: &Cancel,
        mut on_step: impl FnMut(SendStep),
    ) -> Result<Sent> {
        let _turn = self.send_turn(cancel)?;
        if let Some(earlier) = self.sent_for(&proposal.id()) {
            on_step(SendStep::Broadcasting);
            return Ok(self.broadcast_again(&earlier, cancel));
        }
        on_step(SendStep::Syncing);
        let funds = self.fresh_funds(cancel)?;
        on_step(SendStep::Building);
        let rng = &mut rand::rng();
        let pczt = proposal.to_pczt(&funds, self.now(), rng)?;
        let signed = send::sign(&pczt, seed, self.keys.network(), account, rng)?;
        self.finish(&signed, cancel, on_step)
    }

    /// Builds a proposal as a PCZT, the form in which an unsigned transaction goes to a hardware signer.
    /// Its clues are already attached. Give the signer's reply to [`Self::send_pczt`].
    ///
    /// The PCZT holds the account's full viewing key, so show it only to the signer. Its notes are not
    /// locked until it is sent, and it expires as any transaction does.
    pub fn export_pczt(&self, proposal: &Proposal, cancel: &Cancel) -> Result<Zeroizing<Vec<u8>>> {
        Ok(proposal.to_pczt(&self.fresh_funds(cancel)?, self.now(), &mut rand::rng())?)
    }

    /// Like [`Self::send`], for a PCZT that has come back signed. If the signer removes fields from its
    /// reply, pass what [`Self::export_pczt`] returned as `exported`.
    pub fn send_pczt(
        &self,
        signed: &[u8],
        exported: Option<&[u8]>,
        cancel: &Cancel,
        mut on_step: impl FnMut(SendStep),
    ) -> Result<Sent> {
        let _turn = self.send_turn(cancel)?;
        let combined = exported.map(|exported| send::combine(signed, exported)).transpose()?;
        let signed = combined.as_deref().map_or(signed, Vec::as_slice);
        if let Some(earlier) = self.sent_for(&send::check_signed(signed, &self.keys)?.proposal) {
            on_step(SendStep::Broadcasting);
            return Ok(self.broadcast_again(&earlier, cancel));
        }
        on_step(SendStep::Syncing);
        self.freshen(cancel)?;
        self.finish(signed, cancel, on_step)
    }

    /// The transaction that was saved for the proposal with this id, unless it has expired or was refused.
    /// An app that notes the id before it sends can tell by this, after a crash, whether it has paid.
    pub fn sent_for(&self, proposal_id: &[u8; 16]) -> Option<Outgoing> {
        lock(&self.stored).wallet.sent_for(proposal_id)
    }

    /// Broadcasts what [`Self::sent_for`] gave, unless it is mined. A refusal leaves it pending, since an
    /// earlier try may have got through.
    pub fn broadcast_again(&self, outgoing: &Outgoing, cancel: &Cancel) -> Sent {
        let (snapshot, txid) = (self.snapshot(), Some(outgoing.display_txid()));
        let is_mined = (snapshot.history.iter())
            .any(|entry| entry.txid == txid && entry.status == TransactionStatus::Mined);
        let outcome = match is_mined {
            true => Ok(()),
            false => self.keep_trying(outgoing, self.try_broadcast(outgoing, cancel), cancel),
        };
        sent(outgoing, outcome)
    }

    fn finish(
        &self,
        signed: &[u8],
        cancel: &Cancel,
        mut on_step: impl FnMut(SendStep),
    ) -> Result<Sent> {
        let rng = &mut rand::rng();
        on_step(SendStep::Proving);
        cancel.check()?;
        let proved = send::prove(signed, &SaplingParameters::bundled(), rng)?;
        let outgoing = send::extract(&proved, &self.keys, rng)?;
        on_step(SendStep::Saving);
        cancel.check()?;
        self.add(&outgoing)?;

        on_step(SendStep::Broadcasting);
        match self.try_broadcast(&outgoing, cancel) {
            Err(refusal) if refusal.code() == Some(ErrorCode::TransactionRefused) => {
                self.withdraw(&mut lock(&self.stored), &outgoing)?;
                Err(refusal)
            }
            first => Ok(sent(&outgoing, self.keep_trying(&outgoing, first, cancel))),
        }
    }

    fn add(&self, outgoing: &Outgoing) -> Result<()> {
        let stored = &mut *lock(&self.stored);
        let save = stored.wallet.add_outgoing(outgoing, self.now())?;
        if let Err(cause) = stored.storage.write(&save) {
            // A write that reports failure may still have happened, and the next sync would broadcast it.
            let _ = self.withdraw(stored, outgoing);
            return Err(Error::Save(cause));
        }
        self.show(&stored.wallet);
        let mut activity = lock(&self.activity);
        // The next send may need this one's change, which only a sync can find mined.
        if activity.sync.is_none() {
            activity.fresh_at = None;
        }
        Ok(())
    }

    fn withdraw(&self, stored: &mut Stored<S>, outgoing: &Outgoing) -> Result<()> {
        let save = stored.wallet.withdraw(&outgoing.txid);
        let written = stored.storage.write(&save);
        if let Err(cause) = &written {
            self.end_sync_unsaved(&mut stored.wallet, cause);
        }
        self.show(&stored.wallet);
        written.map_err(Error::Save)
    }

    /// A failed save cancels the wallet's sync, which must not then pass for finished.
    fn end_sync_unsaved(&self, wallet: &mut Wallet, cause: &io::Error) {
        wallet.save_failed();
        if let Some(sync) = &mut lock(&self.activity).sync {
            sync.failed_save = Some(io::Error::new(cause.kind(), cause.to_string()));
            sync.stop.cancel();
        }
    }

    fn send_turn(&self, cancel: &Cancel) -> Result<Undo<'_>> {
        self.wait_until(cancel, |activity| !activity.is_sending)?.is_sending = true;
        Ok(self.until_dropped(|activity| activity.is_sending = false))
    }

    fn fresh_funds(&self, cancel: &Cancel) -> Result<Funds> {
        let funds = || lock(&self.stored).wallet.funds();
        self.freshen(cancel)?;
        match funds() {
            // A later sync is part of the way to a newer tip.
            Err(error) if error.code() == ErrorCode::NotSynced => {
                lock(&self.activity).fresh_at = None;
                self.freshen(cancel)?;
                Ok(funds()?)
            }
            funds => Ok(funds?),
        }
    }

    fn now(&self) -> u64 {
        self.options.now.unwrap_or_else(servers::now)
    }
}

fn sent(outgoing: &Outgoing, outcome: Result<()>) -> Sent {
    Sent {
        txid: outgoing.display_txid(),
        is_broadcast: outcome.is_ok(),
        broadcast_error: outcome.err(),
    }
}
