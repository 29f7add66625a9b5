//! What an app asks for.

use serde::{Deserialize, Serialize};
use zcash_omr::{Address, Carrier, Memo, PaymentRequest, RequestedPayment, Result};

/// How much to pay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Amount {
    /// This many zatoshis.
    Exact(u64),
    /// All that can be spent now, less the fee and the other payments. Only one payment of a proposal can
    /// ask for this.
    Max,
}

/// One payment to make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pay {
    /// Who is paid.
    pub address: Address,
    /// How much.
    pub amount: Amount,
    /// The memo, which only a shielded address can take.
    pub memo: Option<Memo>,
}

impl Pay {
    /// A payment of this many zatoshis, with no memo.
    pub fn new(address: Address, zatoshis: u64) -> Self {
        Self { address, amount: Amount::Exact(zatoshis), memo: None }
    }

    /// The payments that a `zcash:` URI (ZIP 321) asks for. It fails if one has no amount, as a bare
    /// address has none: ask the user, and call [`Self::new`].
    pub fn from_request(request: &PaymentRequest) -> Result<Vec<Self>> {
        each_payment(request.payments(), |RequestedPayment { address, amount, memo, .. }| {
            let amount = amount.ok_or_else(|| {
                error!(InvalidArgument, "the request has no amount: give one with the address")
            })?;
            Ok(Self { memo: memo.clone(), ..Self::new(address.clone(), amount) })
        })
    }
}

/// How a proposal carries its clues, and what fee rate it pays. The defaults suit most wallets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProposeOptions {
    /// Where the clues go. The default is [`Carrier::Shielded`]. [`Carrier::OpReturn`] needs a node that
    /// relays it.
    ///
    /// With `None` no payment gets a clue, so recipients find theirs only by scanning, and a payment to a
    /// clue-only address is refused.
    pub carrier: Option<Carrier>,
    /// Whether shielded recipients with no clue key get a decoy, which looks like a clue and costs as much.
    /// The transaction then does not show who has a key. It needs a carrier, and is off by default.
    pub decoys: bool,
    /// Zatoshis for each ZIP 317 action. By default it is the network's rate. Fees are public, so another
    /// rate makes a transaction stand out.
    pub marginal_fee: Option<u64>,
}

impl Default for ProposeOptions {
    fn default() -> Self {
        Self { carrier: Some(Carrier::Shielded), decoys: false, marginal_fee: None }
    }
}

/// Maps each payment. If there are several, an error says which one failed.
pub(crate) fn each_payment<P, T>(payments: &[P], map: impl Fn(&P) -> Result<T>) -> Result<Vec<T>> {
    let numbered = |(payment, number): (&P, usize)| {
        map(payment).map_err(|error| match payments.len() {
            1 => error,
            _ => zcash_omr::Error::new(error.code(), format!("payment {number}: {error}")),
        })
    };
    payments.iter().zip(1..).map(numbered).collect()
}
