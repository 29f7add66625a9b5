//! Turns requested payments into a PCZT with clues: picks the notes, the padding and the fee.

use std::cmp::Reverse;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow, bail, ensure};
use orchard::keys::FullViewingKey;
use zcash_address::unified::{self, Encoding, Revision, Uitem};
use zcash_keys::address::UnifiedAddress;
use zcash_omr::{
    Address, AttachOptions, Carrier, ErrorCode, Keys, RequestedPayment, Requirements,
    TransactionShape, attach_clues,
};
use zcash_primitives::transaction::fees::zip317::MARGINAL_FEE;
use zcash_protocol::{memo::MemoBytes, value::Zatoshis};
use zcash_transparent::address::Script;

use crate::consensus::Consensus;
use crate::draft::{Draft, Output, Receiver, expiry_height};
use crate::notes::{Funds, Input};

/// Payments that have been checked against a network, and how their clues travel.
pub struct Order {
    sender: Keys,
    recipients: Vec<Address>,
    outputs: Vec<Output>,
    attach: Option<AttachOptions>,
    clues: usize,
    decoys: usize,
}

impl Order {
    /// Checks that each payment has an amount and can be made. With no `attach`, none gets a clue,
    /// and a payment to a clue-only account is refused.
    pub fn new(
        sender: &Keys,
        payments: &[RequestedPayment],
        consensus: Consensus,
        attach: Option<AttachOptions>,
    ) -> Result<Self> {
        let check = |payment: &RequestedPayment| {
            let output = output(payment, consensus)?;
            let own = own_clue_only_address(sender, &output.receiver)?;
            let recipient = own.unwrap_or_else(|| payment.address.clone());
            ensure!(
                attach.is_some() || !recipient.is_clue_only(),
                "the recipient's account is clue-only, and would miss a payment with no clue: choose a carrier"
            );
            Ok((output, recipient))
        };
        let (outputs, recipients): (Vec<_>, Vec<_>) = (payments.iter().zip(1..))
            .map(|(payment, n)| check(payment).with_context(|| format!("payment {n}")))
            .collect::<Result<_>>()?;

        // A receiver may be listed both with and without its clue key. Each output to it gets a clue.
        let keyed: Vec<_> = (outputs.iter().zip(&recipients))
            .filter_map(|(output, address)| Some((&output.receiver, address.clue_key()?)))
            .collect();
        let key_of = |receiver| keyed.iter().find(|(to, _)| *to == receiver).map(|(_, key)| key);
        ensure!(
            attach.is_none() || keyed.iter().all(|(receiver, key)| key_of(*receiver) == Some(key)),
            "two payments have one receiver with different clue keys, so one may be forged: pay them apart"
        );
        let (clues, keyless): (Vec<_>, Vec<_>) = (outputs.iter().map(|output| &output.receiver))
            .filter(|receiver| !matches!(receiver, Receiver::Transparent(_)))
            .partition(|receiver| key_of(*receiver).is_some());
        Ok(Self {
            clues: attach.map_or(0, |_| clues.len()),
            decoys: attach.filter(|a| a.decoys).map_or(0, |_| keyless.len()),
            sender: sender.clone(),
            recipients,
            outputs,
            attach,
        })
    }

    /// The sum of the payments, in zatoshis.
    pub fn total(&self) -> u64 {
        let amounts = self.outputs.iter().map(|output| output.amount.into_u64());
        amounts.fold(0, u64::saturating_add)
    }

    /// The payments that get a clue.
    pub fn clues(&self) -> usize {
        self.clues
    }

    /// The payments that get a decoy.
    pub fn decoys(&self) -> usize {
        self.decoys
    }

    /// What the transaction needs if it spends these notes and has change.
    fn requirements(&self, notes: &[Input]) -> Result<Requirements> {
        let mut shape = TransactionShape::default();
        shape.sapling_spends =
            notes.iter().filter(|note| matches!(note, Input::Sapling { .. })).count();
        shape.ironwood_spends = notes.len() - shape.sapling_spends;
        shape.ironwood_outputs = 1;
        let mut sapling_outputs = 0;
        for output in &self.outputs {
            match output.receiver {
                Receiver::Ironwood(_) => shape.ironwood_outputs += 1,
                Receiver::Sapling(_) => sapling_outputs += 1,
                Receiver::Transparent(address) => {
                    let script = Script::from(address.script());
                    shape.transparent_output_bytes += size_of::<u64>() + script.serialized_size();
                }
            }
        }
        shape.sapling_outputs = (sapling::builder::BundleType::DEFAULT)
            .num_outputs(shape.sapling_spends, sapling_outputs)
            .map_err(|cause| anyhow!(cause))?;
        // With no clue to carry, either carrier asks for nothing.
        let carrier = self.attach.map_or(Carrier::Shielded, |attach| attach.carrier);
        Ok(carrier.requirements(&shape, self.clues + self.decoys)?)
    }
}

/// The notes do not pay for an order.
#[derive(Debug, thiserror::Error)]
pub enum Shortfall {
    /// There are none.
    #[error("no unspent note was found in Ironwood or Sapling")]
    NoNotes,
    /// They hold too little.
    #[error(
        "not enough funds: the wallet holds {held} zatoshis, and needs {amount} and a fee of {fee}"
    )]
    TooLittle {
        /// The sum of the notes.
        held: u64,
        /// The sum of the payments.
        amount: u64,
        /// The fee for spending every note.
        fee: u64,
    },
}

/// An order, with the notes that pay for it.
pub struct Plan<'a> {
    order: &'a Order,
    funds: Funds,
    /// The padding and the ZIP 317 actions, and whether default nodes relay the transaction.
    pub requirements: Requirements,
    /// The fee in zatoshis.
    pub fee: u64,
}

impl<'a> Plan<'a> {
    /// Takes the largest notes of `funds` until they cover the payments and the fee, or fails with a
    /// [`Shortfall`].
    pub fn new(order: &'a Order, mut funds: Funds) -> Result<Self> {
        for (address, number) in order.recipients.iter().zip(1..) {
            ensure!(
                !expires(address, &funds),
                "payment {number}: the address has expired, or is about to"
            );
        }
        // A clue-only account's change can be worth nothing.
        funds.notes.retain(|note| note.value() > 0);
        ensure!(!funds.notes.is_empty(), Shortfall::NoNotes);
        funds.notes.sort_by_key(|note| Reverse(note.value()));
        let marginal_fee = (order.attach).map_or(MARGINAL_FEE.into_u64(), |a| a.marginal_fee);

        let mut spends = 1;
        loop {
            let requirements = order.requirements(&funds.notes[..spends])?;
            let fee = marginal_fee.saturating_mul(requirements.logical_actions as u64);
            let held: u64 = funds.notes[..spends].iter().map(Input::value).sum();
            if held >= order.total().saturating_add(fee) {
                funds.notes.truncate(spends);
                return Ok(Self { order, funds, requirements, fee });
            }
            if spends == funds.notes.len() {
                bail!(Shortfall::TooLittle { held, amount: order.total(), fee });
            }
            spends += 1;
        }
    }

    /// The unfinalised PCZT, with its change tagged and its clues attached. `fvk` is the sender's.
    pub fn to_pczt(&self, fvk: &FullViewingKey) -> Result<Vec<u8>> {
        let pczt = self.to_pczt_before_clues(fvk)?;
        match &self.order.attach {
            Some(options) => Ok(attach_clues(&pczt, &self.order.recipients, options)?),
            None => Ok(pczt),
        }
    }

    /// The same with the padding and the fee for its clues, for a caller that attaches them itself.
    pub fn to_pczt_before_clues(&self, fvk: &FullViewingKey) -> Result<Vec<u8>> {
        let draft = Draft {
            consensus: self.funds.consensus,
            target_height: self.funds.height + 1,
            fvk,
            keys: Some(&self.order.sender),
            notes: &self.funds.notes,
            ironwood_anchor: self.funds.ironwood_anchor,
            outputs: &self.order.outputs,
            ironwood_actions: self.requirements.ironwood_actions,
            fee: zatoshis(self.fee)?,
        };
        draft.to_pczt()
    }
}

fn output(payment: &RequestedPayment, consensus: Consensus) -> Result<Output> {
    payment.address.require_network(consensus.network())?;
    let receiver = Receiver::of(&payment.address.receiving_address().to_string(), consensus)?;
    ensure!(
        payment.memo.is_none() || !matches!(receiver, Receiver::Transparent(_)),
        "a transparent address cannot take a memo"
    );
    Ok(Output {
        receiver,
        amount: zatoshis(payment.amount.context("it has no amount")?)?,
        memo: match &payment.memo {
            Some(memo) => MemoBytes::from_bytes(memo.as_bytes()).expect("a memo has 512 bytes"),
            None => MemoBytes::empty(),
        },
    })
}

/// The address with the clue key for `receiver`, if a clue-only `sender` pays itself. It may have named
/// the receiver in an address that has none.
fn own_clue_only_address(sender: &Keys, receiver: &Receiver) -> Result<Option<Address>> {
    if !sender.is_clue_only() {
        return Ok(None);
    }
    let item = match receiver {
        Receiver::Ironwood(to) => unified::Receiver::Orchard(to.to_raw_address_bytes()),
        Receiver::Sapling(to) => unified::Receiver::Sapling(to.to_bytes()),
        Receiver::Transparent(_) => return Ok(None),
    };
    let bare = unified::Address::try_from_items(Revision::R0, vec![Uitem::Data(item)])?;
    match sender.add_clue_key(&bare.encode(&sender.network().into()).parse()?) {
        Err(error) if error.code() == ErrorCode::ForeignAddress => Ok(None),
        own => Ok(Some(own?)),
    }
}

/// Whether ZIP 316's expiry items forbid a payment that is built now.
fn expires(address: &Address, funds: &Funds) -> bool {
    let Ok(unified) = UnifiedAddress::decode(&funds.consensus, &address.to_string()) else {
        return false;
    };
    let last_block = expiry_height(funds.consensus, funds.height + 1);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    unified.expiry_height().is_some_and(|height| height < last_block)
        || unified.expiry_time().is_some_and(|time| time <= now.as_secs())
}

fn zatoshis(amount: u64) -> Result<Zatoshis> {
    Zatoshis::from_u64(amount).map_err(|_| anyhow!("the amount is over 21 million ZEC"))
}
