//! From what an app wants to pay, to a PCZT.

use serde::{Deserialize, Serialize};
use zcash_omr::PaymentRequest;
use zcash_omr_send::{Pay, Proposal, ProposeOptions};
use zeroize::Zeroizing;

use super::read_funds;
use crate::{
    Result,
    carriers::Carrier,
    json::{self, BigInt, Bytes},
    requests::read_memo,
    rng,
    wallet::{history::Recipient, shown::Pool},
};

/// Zatoshis, or all that can be spent.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum Amount {
    Exact(BigInt),
    Max,
}

/// One payment to make.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Payee {
    address: String,
    amount: Amount,
    memo: Option<String>,
    memo_bytes: Option<Bytes>,
}

impl Payee {
    fn parse(self) -> Result<Pay> {
        Ok(Pay {
            address: self.address.parse()?,
            amount: match self.amount {
                Amount::Exact(amount) => zcash_omr_send::Amount::Exact(amount.zatoshis()?),
                Amount::Max => zcash_omr_send::Amount::Max,
            },
            memo: read_memo(self.memo, self.memo_bytes)?,
        })
    }
}

/// A ZIP 321 URI, or the payments one by one.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum Payees {
    Text(String),
    List(Vec<Payee>),
}

impl Payees {
    fn parse(self) -> Result<Vec<Pay>> {
        match self {
            Self::Text(text) => Ok(Pay::from_request(&PaymentRequest::parse(&text)?)?),
            Self::List(payees) => payees.into_iter().map(Payee::parse).collect(),
        }
    }
}

/// The arguments of `propose`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProposeOrder {
    payees: Payees,
    /// Without it no clue is attached.
    carrier: Option<Carrier>,
    decoys: bool,
    marginal_fee: Option<BigInt>,
}

/// Something that a transaction shows to everyone, beyond what every shielded one does. Later
/// releases may add kinds, so warn of those that you do not know.
///
/// - `"transparentPayment"`: the address and the amount of a payment to a transparent address.
/// - `"poolCrossing"`: an amount that moves from one shielded pool to another.
/// - `"opReturn"`: that the transaction has clues, and how many.
/// - `"actionCount"`: that it has more actions than a plain payment has.
///
/// @category Sending
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum Reveal {
    TransparentPayment {
        /// The address that is paid.
        address: String,
        /// What it is paid, in zatoshis.
        amount: BigInt,
    },
    PoolCrossing {
        /// The pool that the funds leave.
        from: Pool,
        /// The pool that they enter.
        to: Pool,
        /// What moves between them, in zatoshis.
        amount: BigInt,
    },
    OpReturn {
        /// How many clues the transaction has.
        clues: usize,
    },
    ActionCount {
        /// How many actions the transaction has.
        actions: usize,
    },
}

impl From<zcash_omr_send::Reveal> for Reveal {
    fn from(reveal: zcash_omr_send::Reveal) -> Self {
        use zcash_omr_send::Reveal::{ActionCount, OpReturn, PoolCrossing, TransparentPayment};
        match reveal {
            TransparentPayment { address, amount } => {
                Self::TransparentPayment { address, amount: BigInt::new(amount) }
            }
            PoolCrossing { from, to, amount } => {
                Self::PoolCrossing { from: from.into(), to: to.into(), amount: BigInt::new(amount) }
            }
            OpReturn { clues } => Self::OpReturn { clues },
            ActionCount { actions } => Self::ActionCount { actions },
        }
    }
}

/// The fields of a {@link Proposal}: what a send will cost and show. Amounts are in zatoshis.
///
/// @category Sending
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProposalTerms {
    /// A random id. A wallet pays each id once.
    id: String,
    /// What the recipients get, in all.
    amount: BigInt,
    /// The fee, with what the clues add to it.
    fee: BigInt,
    /// What leaves the account, which is `amount + fee`.
    total: BigInt,
    /// Who is paid, and how much.
    recipients: Vec<Recipient>,
    /// Where the clues go, or `null` if the transaction has no clue or decoy.
    carrier: Option<Carrier>,
    /// How many payments get a clue.
    clues: usize,
    /// How many payments get a decoy.
    decoys: usize,
    /// Whether nodes with default settings relay the transaction.
    relayed_by_default: bool,
    /// Whether it spends or pays in Sapling, so that sending it needs
    /// {@link WalletOptions.saplingParameters}.
    needs_sapling_parameters: bool,
    /// What the transaction will show to everyone. Show these to the user first, since to send the
    /// proposal is to consent to them.
    reveals: Vec<Reveal>,
}

/// The proposal for a `ProposeOrder`.
pub fn propose(funds: Vec<u8>, order: &str, now: u32) -> Result<Zeroizing<Vec<u8>>> {
    let funds = read_funds(funds)?;
    let ProposeOrder { payees, carrier, decoys, marginal_fee } = json::read(order)?;
    let options = ProposeOptions {
        carrier: carrier.map(Into::into),
        decoys,
        marginal_fee: marginal_fee.map(BigInt::zatoshis).transpose()?,
    };
    Ok(Proposal::new(&funds, &payees.parse()?, &options, now.into(), &mut rng()?)?.to_bytes())
}

/// Its `ProposalTerms`.
pub fn proposal_terms(proposal: &[u8]) -> Result<String> {
    let proposal = Proposal::from_bytes(proposal)?;
    Ok(json::write(&ProposalTerms {
        id: hex::encode(proposal.id()),
        amount: BigInt::new(proposal.amount()),
        fee: BigInt::new(proposal.fee()),
        total: BigInt::new(proposal.total()),
        recipients: proposal.recipients().iter().map(Into::into).collect(),
        carrier: proposal.carrier().map(|carrier| match carrier {
            zcash_omr::Carrier::OpReturn => Carrier::OpReturn,
            _ => Carrier::Shielded,
        }),
        clues: proposal.clues(),
        decoys: proposal.decoys(),
        relayed_by_default: proposal.requirements().relayed_by_default,
        needs_sapling_parameters: proposal.needs_sapling(),
        reveals: proposal.reveals().into_iter().map(Into::into).collect(),
    }))
}

/// See [`Proposal::to_pczt`].
pub fn create_pczt(proposal: &[u8], funds: Vec<u8>, now: u32) -> Result<Zeroizing<Vec<u8>>> {
    let funds = read_funds(funds)?;
    Ok(Proposal::from_bytes(proposal)?.to_pczt(&funds, now.into(), &mut rng()?)?)
}
