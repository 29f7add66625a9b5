//! Addresses and ZIP 321 URIs.

use serde::{Deserialize, Serialize};
use zcash_omr::{Address, Memo};

use crate::{
    Failure, Result,
    json::{self, BigInt, Bytes},
    wallet::shown::Pool,
};

/// The memo that an app gave as text, or else as bytes.
pub(crate) fn read_memo(text: Option<String>, bytes: Option<Bytes>) -> Result<Option<Memo>> {
    Ok(match (text, bytes) {
        (Some(text), _) => Some(Memo::from_text(&text)?),
        (None, Some(bytes)) => Some(Memo::from_bytes(&bytes.decode()?)?),
        (None, None) => None,
    })
}

/// What kind of address it is. A `unified` one need not be shielded, and a `tex` one takes only
/// transparent funds, so that this wallet cannot pay it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct AddressKind(&'static str);

/// A payment to ask for.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(rename_all = "camelCase")]
pub(crate) struct PaymentInput {
    address: String,
    /// Zatoshis. Without it, the payer chooses.
    amount: Option<BigInt>,
    /// Text of at most 512 bytes.
    memo: Option<String>,
    /// A memo that is not text. Used if there is no `memo`.
    memo_bytes: Option<Bytes>,
    label: Option<String>,
    message: Option<String>,
    #[cfg_attr(test, ts(optional, type = "readonly (readonly [name: string, value: string])[]"))]
    other_parameters: Option<Vec<(String, String)>>,
}

impl PaymentInput {
    fn parse(self) -> Result<zcash_omr::RequestedPayment> {
        let mut payment = zcash_omr::RequestedPayment::new(self.address.parse()?);
        payment.amount = self.amount.map(BigInt::zatoshis).transpose()?;
        payment.memo = read_memo(self.memo, self.memo_bytes)?;
        payment.label = self.label;
        payment.message = self.message;
        payment.other_parameters = self.other_parameters.unwrap_or_default();
        Ok(payment)
    }
}

/// A payment that was asked for. Its texts are a stranger's: show them only as text.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct RequestedPayment {
    address: String,
    kind: AddressKind,
    /// The shielded pool that it would be paid in. `null` if the address has no shielded receiver: a
    /// payment is then public, and has no memo.
    pool: Option<Pool>,
    /// Whether the address may be paid only with a clue. Its owner does not scan, and misses any other
    /// payment.
    clue_only: bool,
    /// What to give a transaction builder: `address`, or the bare Orchard address inside a clue-only
    /// one. Everything else takes `address`, and `attachClues` above all.
    receiving_address: String,
    /// `null` if the address has none that this release knows. It can still be paid.
    clue_key: Option<Bytes>,
    amount: Option<BigInt>,
    /// `null` if there is no memo, or it is not text.
    memo: Option<String>,
    /// All 512 bytes of the memo.
    memo_bytes: Option<Bytes>,
    label: Option<String>,
    message: Option<String>,
    /// Parameters that ZIP 321 does not define.
    #[cfg_attr(test, ts(type = "[name: string, value: string][]"))]
    other_parameters: Vec<(String, String)>,
}

impl From<&zcash_omr::RequestedPayment> for RequestedPayment {
    fn from(payment: &zcash_omr::RequestedPayment) -> Self {
        let memo = payment.memo.as_ref();
        Self {
            address: payment.address.to_string(),
            kind: AddressKind(payment.address.kind().as_str()),
            pool: payment.address.pool().map(Into::into),
            clue_only: payment.address.is_clue_only(),
            receiving_address: payment.address.receiving_address().to_string(),
            clue_key: payment.address.clue_key().map(|key| Bytes::new(key.to_bytes())),
            amount: payment.amount.map(BigInt::new),
            memo: memo.and_then(Memo::text).map(str::to_owned),
            memo_bytes: memo.map(|memo| Bytes::new(memo.as_bytes())),
            label: payment.label.clone(),
            message: payment.message.clone(),
            other_parameters: payment.other_parameters.clone(),
        }
    }
}

/// What an address or a URI asks for.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct PaymentRequest {
    /// At least one.
    payments: Vec<RequestedPayment>,
}

/// The address with no clue key.
pub fn remove_clue_key(address: &str) -> Result<String> {
    let address: Address = address.parse()?;
    if address.is_clue_only() {
        return Err(Failure::argument(
            "a clue-only address has no form without its clue key: its owner would miss the payments",
        ));
    }
    Ok(address.without_clue_key().to_string())
}

/// The `PaymentRequest` in an address or URI.
pub fn parse_payment(text: &str, network: Option<&str>) -> Result<String> {
    let request = zcash_omr::PaymentRequest::parse(text)?;
    if let Some(network) = network {
        request.require_network(network.parse()?)?;
    }
    let payments = request.payments().iter().map(Into::into).collect();
    Ok(json::write(&PaymentRequest { payments }))
}

/// The URI for an array of `PaymentInput`.
pub fn payment_uri(payments: &str) -> Result<String> {
    let inputs: Vec<PaymentInput> = json::read(payments)?;
    let payments = inputs.into_iter().map(PaymentInput::parse).collect::<Result<Vec<_>>>()?;
    Ok(zcash_omr::PaymentRequest::new(&payments)?.to_uri())
}
