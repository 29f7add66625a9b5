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

/// What kind of address it is. A `"unified"` one need not be shielded: see
/// {@link RequestedPayment.pool}. A `"tex"` one takes only transparent funds, so this wallet cannot
/// pay it.
///
/// @category Addresses and requests
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct AddressKind(&'static str);

/// A payment to ask for with {@link paymentUri}.
///
/// @category Addresses and requests
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(rename_all = "camelCase")]
pub(crate) struct PaymentInput {
    /// The address to be paid.
    address: String,
    /// The amount in zatoshis. Without it, the payer chooses.
    amount: Option<BigInt>,
    /// Text of at most 512 bytes, which the payer sends with the payment.
    memo: Option<String>,
    /// A memo that is not text. It is used if there is no `memo`.
    memo_bytes: Option<Bytes>,
    /// A name for the address, which the payer's wallet may show.
    label: Option<String>,
    /// A description of the payment, which the payer's wallet may show.
    message: Option<String>,
    /// Parameters to add to the URI that ZIP 321 does not define.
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

/// One payment that an address or a URI asks for. A stranger wrote its memo, label and message, so
/// show them only as text, and never as HTML.
///
/// @category Addresses and requests
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct RequestedPayment {
    /// The address to pay, with its clue key if it has one.
    address: String,
    /// What kind of address it is.
    kind: AddressKind,
    /// The shielded pool that it would be paid in. It is `null` if the address has no shielded
    /// receiver, as even a Unified Address may not. A payment is then public, and has no memo.
    pool: Option<Pool>,
    /// Whether the address may be paid only with a clue. Its owner does not scan, and misses any
    /// other payment.
    clue_only: bool,
    /// The address to give your own transaction builder, and to put in a PCZT's `user_address`. It
    /// equals `address`, unless that is clue-only. Then it is the bare Orchard address inside.
    ///
    /// Use it for nothing else. Above all, give {@link attachClues} the whole `address`: the bare
    /// one has no clue key, so the payment would get no clue and its recipient would miss it.
    receiving_address: String,
    /// The public key that clues for this address are made with. It is `null` if the address has
    /// none that this release knows, and the address can still be paid.
    clue_key: Option<Bytes>,
    /// The amount in zatoshis, or `null` if the payer is to choose it.
    amount: Option<BigInt>,
    /// The memo to send, or `null` if there is none or it is not text.
    memo: Option<String>,
    /// All 512 bytes of the memo, or `null` if there is none.
    memo_bytes: Option<Bytes>,
    /// A name for the address, to show to the payer.
    label: Option<String>,
    /// A description of the payment, to show to the payer.
    message: Option<String>,
    /// The URI's parameters that ZIP 321 does not define.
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

/// What an address or a URI asks for, as {@link parsePayment} reads it.
///
/// @category Addresses and requests
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct PaymentRequest {
    /// The payments, of which there is at least one.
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
