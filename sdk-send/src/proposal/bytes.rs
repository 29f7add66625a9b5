//! A proposal as bytes, to cross to another module or thread.
//!
//! Only its inputs are written. Reading checks them and works out the terms again.

use serde::{Deserialize, Serialize};
use zcash_omr::{Carrier, Memo, Pool, Result};
use zeroize::Zeroizing;

use super::Proposal;
use crate::order::{AccountKind, Order};
use crate::plan::{Note, Plan};
use crate::{Amount, Pay, ProposeOptions};

const VERSION: u8 = 1;
/// Room for the most payments, each with a long address and a memo.
const MAX_BYTES: usize = 1 << 20;
/// Written as an index into this list.
const CARRIERS: [Carrier; 2] = [Carrier::OpReturn, Carrier::Shielded];

#[derive(Serialize, Deserialize)]
struct Written<'a> {
    version: u8,
    id: [u8; 16],
    account: [u8; 32],
    network: &'a str,
    sender: AccountKind,
    #[serde(borrow)]
    pays: Vec<WrittenPay<'a>>,
    carrier: Option<usize>,
    decoys: bool,
    asked_marginal_fee: Option<u64>,
    marginal_fee: u64,
    notes: Vec<WrittenNote>,
}

#[derive(Serialize, Deserialize)]
struct WrittenPay<'a> {
    address: &'a str,
    amount: Amount,
    #[serde(borrow)]
    memo: Option<&'a [u8]>,
}

#[derive(Serialize, Deserialize)]
struct WrittenNote {
    pool: u8,
    value: u64,
    nullifier: [u8; 32],
}

impl Proposal {
    /// The proposal as bytes, to pass to another thread or module of the same release. They hold no key,
    /// but show its payments and notes.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let Self { order, plan, .. } = self;
        let pays = order.payments.iter().zip(&self.recipients).map(|(payment, to)| WrittenPay {
            address: &to.address,
            amount: payment.pay.amount,
            memo: to.memo.as_ref().map(|memo| &memo.as_bytes()[..]),
        });
        let notes = plan.notes.iter().map(|&Note { pool, value, nullifier }| WrittenNote {
            pool: pool as u8,
            value,
            nullifier,
        });
        let written = Written {
            version: VERSION,
            id: self.id,
            account: self.account,
            network: order.network.as_str(),
            sender: order.sender,
            pays: pays.collect(),
            carrier: CARRIERS.iter().position(|&carrier| Some(carrier) == order.options.carrier),
            decoys: order.options.decoys,
            asked_marginal_fee: order.options.marginal_fee,
            marginal_fee: plan.marginal_fee,
            notes: notes.collect(),
        };
        Zeroizing::new(postcard::to_allocvec(&written).expect("a vector takes any bytes"))
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(error!(TooLarge, "a proposal has at most {MAX_BYTES} bytes"));
        }
        read(bytes).ok_or_else(|| {
            error!(InvalidArgument, "the bytes are not a proposal of this release: propose again")
        })
    }
}

fn read(bytes: &[u8]) -> Option<Proposal> {
    let (written, rest) = postcard::take_from_bytes::<Written>(bytes).ok()?;
    if written.version != VERSION || !rest.is_empty() {
        return None;
    }
    let pays = written.pays.iter().map(|pay| {
        let memo = pay.memo.map(Memo::from_bytes).transpose().ok()?;
        Some(Pay { address: pay.address.parse().ok()?, amount: pay.amount, memo })
    });
    let notes = written.notes.iter().map(|&WrittenNote { pool, value, nullifier }| {
        Some(Note { pool: Pool::from_byte(pool)?, value, nullifier })
    });
    let (pays, notes) = (pays.collect::<Option<Vec<_>>>()?, notes.collect::<Option<Vec<_>>>()?);
    let carrier = match written.carrier {
        Some(index) => Some(*CARRIERS.get(index)?),
        None => None,
    };
    let options = ProposeOptions {
        carrier,
        decoys: written.decoys,
        marginal_fee: written.asked_marginal_fee,
    };
    let order = Order::new(written.network.parse().ok()?, written.sender, &pays, options).ok()?;
    let plan = Plan::new(&order, &notes, written.marginal_fee).ok()??;
    Some(Proposal::from_parts(written.id, written.account, order, plan))
}
