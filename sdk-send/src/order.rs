//! Payments that have passed every check that needs no notes.

use serde::{Deserialize, Serialize};
use zcash_address::unified::{self, Encoding, Revision, Uitem};
use zcash_omr::{Address, ErrorCode, Keys, Network, Pool, Result};
use zcash_protocol::value::MAX_MONEY;

use crate::pay::{Amount, Pay, ProposeOptions, each_payment};
use crate::plan::MAX_ACTIONS;
use crate::receiver::{Destination, Receiver};

/// Nodes relay no transparent output of less than this many zatoshis.
const MIN_TRANSPARENT_AMOUNT: u64 = 54;

/// What it takes to know where an account's change goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum AccountKind {
    Ordinary,
    /// Its wallet learns of a send by the tag on its Ironwood change, so there always is some.
    ClueOnly,
    /// It has no Orchard key.
    SaplingOnly,
}

impl AccountKind {
    pub(crate) fn of(keys: &Keys) -> Self {
        match keys.orchard_full() {
            Some(_) if keys.is_clue_only() => Self::ClueOnly,
            Some(_) => Self::Ordinary,
            None => Self::SaplingOnly,
        }
    }
}

/// A payment that can be made.
#[derive(Clone, Debug)]
pub(crate) struct Payment {
    pub pay: Pay,
    pub to: Destination,
}

impl Payment {
    fn new(pay: &Pay, network: Network, options: &ProposeOptions) -> Result<Self> {
        pay.address.require_network(network)?;
        let payment = Self { pay: pay.clone(), to: Destination::of(&pay.address)? };
        if pay.address.is_clue_only() && options.carrier.is_none() {
            return Err(error!(
                InvalidArgument,
                "the recipient's account is clue-only, and would miss a payment with no clue: choose a carrier"
            ));
        }
        if pay.memo.is_some() && payment.pool().is_none() {
            return Err(error!(InvalidMemo, "a transparent address cannot take a memo"));
        }
        match pay.amount {
            Amount::Exact(amount) if amount < payment.least_amount() => Err(error!(
                InvalidArgument,
                "nodes relay no payment of less than {MIN_TRANSPARENT_AMOUNT} zatoshis to a transparent address"
            )),
            _ => Ok(payment),
        }
    }

    /// The pool that it is paid in, or `None` if it is transparent.
    pub(crate) fn pool(&self) -> Option<Pool> {
        self.to.receiver.pool()
    }

    /// A shielded payment may be of nothing but its memo, unless it is to be of everything.
    pub(crate) fn least_amount(&self) -> u64 {
        match (self.pool(), self.pay.amount) {
            (None, _) => MIN_TRANSPARENT_AMOUNT,
            (Some(_), Amount::Max) => 1,
            (Some(_), Amount::Exact(_)) => 0,
        }
    }
}

/// The payments of one transaction, and how their clues travel.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub network: Network,
    pub sender: AccountKind,
    pub payments: Vec<Payment>,
    pub options: ProposeOptions,
    /// The sum of the exact amounts.
    pub exact_total: u64,
    pub clues: usize,
    pub decoys: usize,
}

impl Order {
    /// An order from the account of `keys`.
    pub(crate) fn from_account(keys: &Keys, pays: &[Pay], options: ProposeOptions) -> Result<Self> {
        let pays = each_payment(pays, |pay| {
            let own = own_clue_only_address(keys, &pay.address)?;
            Ok(Pay { address: own.unwrap_or_else(|| pay.address.clone()), ..pay.clone() })
        })?;
        Self::new(keys.network(), AccountKind::of(keys), &pays, options)
    }

    pub(crate) fn new(
        network: Network,
        sender: AccountKind,
        pays: &[Pay],
        options: ProposeOptions,
    ) -> Result<Self> {
        check_options(&options)?;
        let exact_total = exact_total(pays)?;
        let payments = each_payment(pays, |pay| Payment::new(pay, network, &options))?;
        let shielded = payments.iter().filter(|payment| payment.pool().is_some());
        let shielded: Vec<_> = shielded.collect();
        let clues = if options.carrier.is_some() { count_clues(&shielded)? } else { 0 };
        let decoys = if options.decoys { shielded.len() - clues } else { 0 };
        Ok(Self { network, sender, payments, options, exact_total, clues, decoys })
    }

    /// The payment that takes all that is left, if there is one.
    pub(crate) fn max_payment(&self) -> Option<&Payment> {
        self.payments.iter().find(|payment| payment.pay.amount == Amount::Max)
    }

    /// The payments that are made in a pool.
    pub(crate) fn paid_in(&self, pool: Pool) -> impl Iterator<Item = &Payment> {
        self.payments.iter().filter(move |payment| payment.pool() == Some(pool))
    }
}

fn check_options(options: &ProposeOptions) -> Result<()> {
    if options.decoys && options.carrier.is_none() {
        return Err(error!(InvalidArgument, "decoys need a carrier"));
    }
    if options.marginal_fee == Some(0) {
        return Err(error!(InvalidArgument, "the marginal fee must be above 0"));
    }
    Ok(())
}

fn exact_total(pays: &[Pay]) -> Result<u64> {
    if pays.is_empty() {
        return Err(error!(InvalidArgument, "there is no payment to make"));
    }
    if pays.len() > MAX_ACTIONS {
        return Err(error!(TooLarge, "one transaction makes at most {MAX_ACTIONS} payments"));
    }
    let (mut total, mut has_max) = (0u64, false);
    for pay in pays {
        match pay.amount {
            Amount::Exact(amount) => total = total.saturating_add(amount),
            Amount::Max if has_max => {
                return Err(error!(InvalidArgument, "only one payment can take the maximum"));
            }
            Amount::Max => has_max = true,
        }
    }
    if total > MAX_MONEY {
        return Err(error!(InvalidArgument, "the amount is over 21 million ZEC"));
    }
    Ok(total)
}

/// A receiver may be listed both with and without its clue key, and then each output to it gets a clue.
fn count_clues(shielded: &[&Payment]) -> Result<usize> {
    let mut clues = 0;
    for payment in shielded {
        let alike = shielded.iter().filter(|other| other.to.receiver == payment.to.receiver);
        let mut keys = alike.filter_map(|other| other.pay.address.clue_key());
        let Some(key) = keys.next() else { continue };
        if keys.any(|other| other != key) {
            return Err(error!(
                InvalidAddress,
                "two payments have one receiver with different clue keys, so one may be forged: pay them apart"
            ));
        }
        clues += 1;
    }
    Ok(clues)
}

/// The form of `address` that has its clue key, if a clue-only account pays itself. It may have named its
/// own receiver in an address that has none, and would then miss the payment.
fn own_clue_only_address(keys: &Keys, address: &Address) -> Result<Option<Address>> {
    if !keys.is_clue_only() {
        return Ok(None);
    }
    address.require_network(keys.network())?;
    let item = match Destination::of(address)?.receiver {
        Receiver::Ironwood(to) => unified::Receiver::Orchard(to.to_raw_address_bytes()),
        Receiver::Sapling(to) => unified::Receiver::Sapling(to.to_bytes()),
        Receiver::Transparent(_) => return Ok(None),
    };
    let bare = unified::Address::try_from_items(Revision::R0, vec![Uitem::Data(item)]);
    let bare = bare.expect("one shielded receiver makes an address");
    match keys.add_clue_key(&bare.encode(&keys.network().into()).parse()?) {
        Err(error) if error.code() == ErrorCode::ForeignAddress => Ok(None),
        own => own.map(Some),
    }
}
