//! The terms of a send, for the user to agree to.

mod bytes;

use std::fmt;

use rand_core::CryptoRng;
use zcash_omr::{Carrier, ErrorCode, Funds, Outgoing, Recipient, Requirements, Result};
use zcash_protocol::consensus::{NetworkUpgrade, Parameters};
use zeroize::Zeroizing;

use crate::order::{AccountKind, Order};
use crate::pay::each_payment;
use crate::plan::{Note, Plan};
use crate::{Consensus, Pay, ProposeOptions, Reveal, SaplingNeeds};
use crate::{build, pczt_bytes, record, reveal, select};

/// The terms of a send that the wallet can pay for: its payments, its fee, and what it will show to
/// everyone.
///
/// Show these to the user before you send. Making a proposal is quick, and locks no notes. Amounts are in
/// zatoshis. `Debug` shows only the fee.
#[derive(Clone)]
pub struct Proposal {
    id: [u8; 16],
    /// A digest of the id under the account's keys.
    account: [u8; 32],
    order: Order,
    plan: Plan,
    recipients: Vec<Recipient>,
}

impl Proposal {
    /// Selects notes for `pays`, and works out the fee. `funds` come from
    /// [`Wallet::funds`](zcash_omr::Wallet::funds), and `now` is in seconds since 1970.
    ///
    /// # Errors
    ///
    /// | Code | When |
    /// |---|---|
    /// | [`ErrorCode::InsufficientFunds`] | The notes do not cover the payments and the fee. The message gives what can be spent, the fee, and what awaits confirmation or is dust |
    /// | [`ErrorCode::WrongNetwork`] | An address is for another network |
    /// | [`ErrorCode::TexAddress`] | An address is a TEX one, which takes only transparent funds |
    /// | [`ErrorCode::AddressExpired`] | An address's ZIP 316 expiry time has passed, or its expiry height is before the transaction's, which is 120 blocks ahead (40 before NU7) |
    /// | [`ErrorCode::InvalidAddress`] | An address has no valid receiver that can be paid, or two payments have one receiver with different clue keys |
    /// | [`ErrorCode::InvalidMemo`] | A payment to a transparent address has a memo |
    /// | [`ErrorCode::TooLarge`] | The transaction would have over 255 shielded actions, or an OP_RETURN over 16 clues |
    /// | [`ErrorCode::InvalidArgument`] | The payments or the options cannot be used, as with a clue-only address and no carrier |
    pub fn new(
        funds: &Funds,
        pays: &[Pay],
        options: &ProposeOptions,
        now: u64,
        rng: &mut dyn CryptoRng,
    ) -> Result<Self> {
        let mut id = [0; 16];
        rng.fill_bytes(&mut id);
        let account = record::digest(&funds.keys, &id)?;
        let order = Order::from_account(&funds.keys, pays, *options)?;
        let notes: Vec<Note> = funds.notes.iter().map(Note::from).collect();
        let plan = plan(&order, funds, &notes, now)?;
        Ok(Self::from_parts(id, account, order, plan))
    }

    fn from_parts(id: [u8; 16], account: [u8; 32], order: Order, plan: Plan) -> Self {
        let recipients = order.payments.iter().zip(&plan.amounts).map(|(payment, &amount)| {
            let Pay { address, memo, .. } = &payment.pay;
            Recipient { address: address.to_string(), amount, memo: memo.clone() }
        });
        Self { id, account, recipients: recipients.collect(), order, plan }
    }

    /// A random id, by which a wallet knows whether it has sent this proposal. See
    /// [`Wallet::sent_for`](zcash_omr::Wallet::sent_for).
    pub fn id(&self) -> [u8; 16] {
        self.id
    }

    /// The whole fee, with the cost of the clues.
    pub fn fee(&self) -> u64 {
        self.plan.layout.fee
    }

    /// The sum of the payments.
    pub fn amount(&self) -> u64 {
        self.plan.amount()
    }

    /// The sum of the payments and the fee.
    pub fn total(&self) -> u64 {
        self.amount() + self.fee()
    }

    /// The payments, in the order given.
    pub fn recipients(&self) -> &[Recipient] {
        &self.recipients
    }

    /// Where the clues and decoys go, or `None` if there are none.
    pub fn carrier(&self) -> Option<Carrier> {
        self.order.options.carrier.filter(|_| self.clues() + self.decoys() > 0)
    }

    /// How many payments get a clue.
    pub fn clues(&self) -> usize {
        self.order.clues
    }

    /// How many payments get a decoy.
    pub fn decoys(&self) -> usize {
        self.order.decoys
    }

    /// How many actions the fee pays for, how many of those the clues add, and whether nodes with default
    /// settings relay the transaction.
    pub fn requirements(&self) -> Requirements {
        self.plan.layout.requirements
    }

    /// Whether proving needs any of Sapling's parameters.
    pub fn needs_sapling(&self) -> bool {
        self.sapling_needs() != SaplingNeeds::default()
    }

    /// Which of Sapling's parameters proving needs.
    pub fn sapling_needs(&self) -> SaplingNeeds {
        let shape = self.plan.layout.shape;
        SaplingNeeds { spend: shape.sapling_spends > 0, output: shape.sapling_outputs > 0 }
    }

    /// What everyone will see of this transaction, beyond what every transaction shows. Sending the
    /// proposal is the user's consent to this.
    pub fn reveals(&self) -> Vec<Reveal> {
        reveal::reveals(&self.order, &self.plan)
    }

    /// Builds the transaction as a finalised PCZT, with its clues attached and its change tagged. It lacks
    /// only signatures and proofs.
    ///
    /// It selects notes again from `funds`, since another send may have taken the proposal's. If that would
    /// change an amount, raise the fee or reveal more, it fails with [`ErrorCode::ProposalOutdated`].
    ///
    /// For a hardware signer, each payment has its `user_address`, and each spend has its ZIP 32 path if
    /// the keys came from a seed. The PCZT holds the account's full viewing key, so show it only to the
    /// signer.
    pub fn to_pczt(
        &self,
        funds: &Funds,
        now: u64,
        rng: &mut dyn CryptoRng,
    ) -> Result<Zeroizing<Vec<u8>>> {
        if record::digest(&funds.keys, &self.id)? != self.account
            || AccountKind::of(&funds.keys) != self.order.sender
        {
            return Err(error!(InvalidArgument, "the proposal is another wallet's"));
        }
        let plan = self.plan_again(funds, now)?;
        let pczt = build::build(&self.order, &plan, funds, rng)?;
        let outgoing = Outgoing {
            proposal: self.id,
            txid: pczt_bytes::txid(&pczt)?,
            raw: Vec::new(),
            expiry_height: *pczt.global().expiry_height(),
            nullifiers: plan.notes.iter().map(|note| (note.pool, note.nullifier)).collect(),
            fee: plan.layout.fee,
            change: plan.change.iter().map(|change| (change.pool, change.value)).collect(),
            recipients: self.recipients.clone(),
        };
        pczt_bytes::write(record::attach(pczt, &outgoing, &funds.keys)?)
    }

    fn plan_again(&self, funds: &Funds, now: u64) -> Result<Plan> {
        let outdated = |why: &str| error!(ProposalOutdated, "{why}: propose the payment again");
        let mut notes: Vec<Note> = funds.notes.iter().map(Note::from).collect();
        if self.order.max_payment().is_some() {
            // The user agreed to an amount, and not to whatever has arrived since.
            notes.retain(|note| self.plan.notes.contains(note));
        }
        let plan = plan(&self.order, funds, &notes, now).map_err(|error| match error.code() {
            ErrorCode::InsufficientFunds | ErrorCode::TooLarge => {
                outdated("the notes that can be spent now no longer pay for the proposal")
            }
            _ => error,
        })?;

        if plan.layout.fee > self.fee() {
            let why = format!("the fee has risen from {} to {}", self.fee(), plan.layout.fee);
            return Err(outdated(&why));
        }
        if plan.amounts != self.plan.amounts {
            return Err(outdated("the most that can be sent has changed"));
        }
        let agreed = self.reveals();
        let is_agreed = |reveal: &Reveal| agreed.iter().any(|agreed| agreed.covers(reveal));
        if !reveal::reveals(&self.order, &plan).iter().all(is_agreed) {
            return Err(outdated("the notes that can be spent now would reveal more"));
        }
        Ok(plan)
    }
}

/// Plans `order` for the next block, from some of `notes`.
fn plan(order: &Order, funds: &Funds, notes: &[Note], now: u64) -> Result<Plan> {
    let (consensus, height) = (Consensus::from(order.network), funds.target_height);
    if !consensus.is_nu_active(NetworkUpgrade::Nu6_3, height.into()) {
        return Err(error!(NotSynced, "block {height} is before Ironwood began: sync to the tip"));
    }
    let last_block = consensus.expiry_height(height);
    each_payment(&order.payments, |payment| payment.to.check_expiry(last_block, now))?;

    let marginal_fee = order.options.marginal_fee.unwrap_or(funds.marginal_fee);
    let confirming = funds.balance.confirming.saturating_add(funds.balance.pending_change);
    select::select(order, notes, marginal_fee, confirming)
}

impl fmt::Debug for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Proposal").field("fee", &self.fee()).finish_non_exhaustive()
    }
}
