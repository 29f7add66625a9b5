//! Reads and writes payment requests, the `zcash:` URIs of ZIP 321, with errors that say what is
//! wrong with one.
//!
//! This implements the rules for text in [URIs and QR codes] of the clue keys draft.
//!
//! [URIs and QR codes]: zcash_omr_protocol::drafts::clue_keys#uris-and-qr-codes

use zcash_protocol::value::Zatoshis;
use zip321::{TransactionRequest, Zip321Error};

use crate::{Address, Error, Memo, Network, Result, error::error, text};

const SCHEME: &str = "zcash:";
/// The parameters that ZIP 321 defines.
const DEFINED_NAMES: [&str; 5] = ["address", "amount", "memo", "label", "message"];

/// One payment that a request asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RequestedPayment {
    /// Who is to be paid.
    pub address: Address,
    /// The amount in zatoshis, or `None` if the payer chooses.
    pub amount: Option<u64>,
    /// The memo to send.
    pub memo: Option<Memo>,
    /// A name for the address, to show the payer.
    pub label: Option<String>,
    /// A description of the payment, to show the payer.
    pub message: Option<String>,
    /// Parameters that ZIP 321 does not define, as names and decoded values.
    pub other_parameters: Vec<(String, String)>,
}

impl RequestedPayment {
    /// A payment to `address` with no other field set.
    pub fn new(address: Address) -> Self {
        Self {
            address,
            amount: None,
            memo: None,
            label: None,
            message: None,
            other_parameters: Vec::new(),
        }
    }

    /// The payment, to its receiving address.
    pub(crate) fn to_upstream(&self) -> Result<zip321::Payment> {
        let amount = self.amount.map(Zatoshis::from_u64).transpose();
        zip321::Payment::new(
            self.address.receiving_address().upstream().clone(),
            amount.map_err(|_| error!(InvalidArgument, "the amount is over 21 million ZEC"))?,
            self.memo.clone().map(|memo| memo.0),
            self.label.clone(),
            self.message.clone(),
            self.other_parameters.clone(),
        )
        .map_err(|cause| error!(InvalidArgument, "{cause}"))
    }

    fn from_upstream(address: Address, payment: &zip321::Payment) -> Self {
        Self {
            address,
            amount: payment.amount().map(u64::from),
            memo: payment.memo().cloned().map(Memo),
            label: payment.label().cloned(),
            message: payment.message().cloned(),
            other_parameters: payment.other_params().to_vec(),
        }
    }
}

/// A request for one or more payments on one network: the content of a `zcash:` URI (ZIP 321), or
/// of a bare address.
///
/// A recipient makes one with [`Self::new`], and shows [`Self::to_uri`] as a link or a QR code. A
/// payer reads it with [`Self::parse`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PaymentRequest {
    payments: Vec<RequestedPayment>,
    uri: String,
}

impl PaymentRequest {
    /// A request for these payments. Fails if there are none, if they are on different networks, or
    /// if one breaks ZIP 321, as a memo for a transparent address does.
    pub fn new(payments: &[RequestedPayment]) -> Result<Self> {
        if payments
            .iter()
            .flat_map(|payment| &payment.other_parameters)
            .any(|(name, _)| !is_other_name(name))
        {
            return Err(error!(
                InvalidArgument,
                "a parameter's name is reserved, or is not letters, digits, + and -"
            ));
        }
        let indexed =
            payments.iter().enumerate().map(|(index, payment)| Ok((index, payment.to_upstream()?)));
        let request =
            TransactionRequest::from_indexed(indexed.collect::<Result<_>>()?).map_err(uri_error)?;
        Self::parse(&to_uri(&request, payments))
    }

    /// Reads an address or a ZIP 321 URI of up to 64 kB, as pasted or scanned. It may be for any
    /// network, so call [`Self::require_network`] next.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text::trim(text)?;
        if text.is_empty() {
            return Err(error!(
                NotZcash,
                "the text is empty: expected a Zcash address or a zcash: URI"
            ));
        }
        let mut addresses = Addresses::new();
        let uri = match text.split_at_checked(SCHEME.len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case(SCHEME) => {
                normalise(rest, &mut addresses)?
            }
            _ => format!("{SCHEME}{}", read_address(text, 0, &mut addresses)?),
        };
        let request = TransactionRequest::from_uri(&uri).map_err(uri_error)?;
        let payments = addresses.into_values().zip(request.payments().values());
        let payments = payments
            .map(|(address, payment)| RequestedPayment::from_upstream(address, payment))
            .collect::<Vec<_>>();
        let request = Self { uri: to_uri(&request, &payments), payments };
        if request.payments.is_empty() {
            return Err(error!(InvalidUri, "the URI has no address"));
        }
        if [Network::Main, Network::Test, Network::Regtest]
            .iter()
            .all(|&network| request.require_network(network).is_err())
        {
            return Err(error!(
                WrongNetwork,
                "wrong network: the URI mixes addresses of different networks"
            ));
        }
        Ok(request)
    }

    /// The payments, in order. There is at least one.
    pub fn payments(&self) -> &[RequestedPayment] {
        &self.payments
    }

    /// Fails unless every address can be paid on `network`.
    pub fn require_network(&self, network: Network) -> Result<()> {
        self.payments.iter().try_for_each(|payment| payment.address.require_network(network))
    }

    /// The ZIP 321 URI, in the form that other wallets accept.
    pub fn to_uri(&self) -> String {
        self.uri.clone()
    }
}

/// A URI's addresses, by payment index.
type Addresses = std::collections::BTreeMap<u16, Address>;

/// The URI of `request`, which has the receiving addresses of `payments`: the `zip321` crate sees no receiver
/// in a clue-only address, and would refuse its memo. They are put back here.
fn to_uri(request: &TransactionRequest, payments: &[RequestedPayment]) -> String {
    let mut uri = request.to_uri();
    for (index, RequestedPayment { address, .. }) in request.payments().keys().zip(payments) {
        if address.is_clue_only() {
            let name = match index {
                _ if !uri.starts_with("zcash:?") => SCHEME.to_owned(),
                0 => "address=".to_owned(),
                index => format!("address.{index}="),
            };
            // A payment's address comes before its other parameters, so this is the first match.
            let bare = format!("{name}{}", address.receiving_address());
            uri = uri.replacen(&bare, &format!("{name}{address}"), 1);
        }
    }
    uri
}

/// Notes a payment's address, and returns its receiving address in lower case.
fn read_address(text: &str, index: u16, addresses: &mut Addresses) -> Result<String> {
    // `Address` forgives what is around it, and the grammar does not.
    if text::trim(text)? != text {
        return Err(error!(
            InvalidUri,
            "the URI has a space or an invisible character beside an address: remove it"
        ));
    }
    Ok(addresses.entry(index).insert_entry(text.parse()?).get().receiving_address().to_string())
}

fn is_other_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c))
        && !lower.starts_with("req-")
        && !DEFINED_NAMES.contains(&lower.as_str())
}

/// Rewrites what follows the scheme in the one spelling that the `zip321` crate accepts. Parameters
/// are checked here because that crate's errors do not say which one is wrong.
fn normalise(rest: &str, addresses: &mut Addresses) -> Result<String> {
    if rest.starts_with('/') {
        return Err(error!(InvalidUri, "a zcash: URI has no / after its colon: remove it"));
    }
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut uri = SCHEME.to_owned();
    if !address.is_empty() {
        uri += &read_address(address, 0, addresses)?;
    }
    for (position, parameter) in
        query.split('&').filter(|parameter| !parameter.is_empty()).enumerate()
    {
        uri.push(if position == 0 { '?' } else { '&' });
        uri += &normalise_parameter(parameter, addresses)?;
    }
    Ok(uri)
}

fn normalise_parameter(parameter: &str, addresses: &mut Addresses) -> Result<String> {
    // ZIP 321 lets an unknown parameter go without a value.
    let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
    let (name, index) = key.split_at(key.find('.').unwrap_or(key.len()));
    let (lower, shown) = (name.to_ascii_lowercase(), text::excerpt(key, 40));
    let is_index = |digits: &str| {
        (1..=4).contains(&digits.len()) && is_number(digits) && !digits.starts_with('0')
    };
    if !index.is_empty() && !is_index(&index[1..]) {
        return Err(error!(InvalidUri, "the index of the parameter \"{shown}\" must be 1 to 9999"));
    }
    if key == parameter && DEFINED_NAMES.contains(&lower.as_str()) {
        return Err(error!(InvalidUri, "the parameter \"{shown}\" needs = and a value"));
    }
    match lower.as_str() {
        "address" if value.is_empty() => {
            return Err(error!(InvalidUri, "the parameter \"{shown}\" has no address"));
        }
        "address" => {
            let number = index.trim_start_matches('.').parse().unwrap_or(0);
            return Ok(format!("address{index}={}", read_address(value, number, addresses)?));
        }
        "amount" => check_amount(value)?,
        "memo" if name != lower => {
            return Err(error!(
                InvalidMemo,
                "the URI was put in upper case, which destroys its memo"
            ));
        }
        "memo" => check_memo(value)?,
        _ if lower.starts_with("req-") => {
            return Err(error!(
                InvalidUri,
                "the URI has the unknown required parameter \"{shown}\", so it must not be paid"
            ));
        }
        "label" | "message" => check_text(&shown, value)?,
        _ if is_other_name(name) => {
            return check_text(&shown, value).map(|()| format!("{key}={value}"));
        }
        _ => return Err(error!(InvalidUri, "\"{shown}\" is not a valid parameter name")),
    }
    Ok(format!("{lower}{index}={value}"))
}

fn is_number(digits: &str) -> bool {
    !digits.is_empty() && digits.bytes().all(|c| c.is_ascii_digit())
}

fn check_amount(value: &str) -> Result<()> {
    let (coins, fraction) = value.split_once('.').unwrap_or((value, "0"));
    if !is_number(coins) || !is_number(fraction) || fraction.len() > 8 {
        return Err(error!(
            InvalidUri,
            "the amount must be ZEC in digits, with a point and at most 8 decimals, as in 0.25"
        ));
    }
    match format!("{coins}{fraction:0<8}").parse().map(Zatoshis::from_u64) {
        Ok(Ok(_)) => Ok(()),
        _ => Err(error!(InvalidUri, "the amount is over 21 million ZEC")),
    }
}

fn check_memo(value: &str) -> Result<()> {
    match zip321::memo_from_base64(value) {
        Ok(_) => Ok(()),
        Err(Zip321Error::MemoBytesError(_)) => {
            Err(error!(InvalidMemo, "the memo is over the limit of 512 bytes"))
        }
        Err(_) if value.contains(['+', '/', '=', '%']) => Err(error!(
            InvalidMemo,
            "the memo is in plain base64: ZIP 321 needs base64url, with - and _ and no ="
        )),
        Err(_) => Err(error!(InvalidMemo, "the memo is not base64url")),
    }
}

/// ZIP 321's `*qchar`. The `zip321` crate takes a `%` that starts no escape as itself.
fn check_text(name: &str, value: &str) -> Result<()> {
    if !value.chars().all(|c| c.is_ascii_alphanumeric() || "-._~!$'()*+,;:@%".contains(c)) {
        return Err(error!(
            InvalidUri,
            "the parameter \"{name}\" has a space or another character that must be percent-encoded"
        ));
    }
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !value.split('%').skip(1).all(is_escape) {
        return Err(error!(
            InvalidUri,
            "the parameter \"{name}\" has a % without two hex digits after it: write a percent sign as %25"
        ));
    }
    Ok(())
}

pub(crate) fn uri_error(cause: Zip321Error) -> Error {
    match cause {
        // Its text quotes the URI, and this is the one cause that the checks above leave.
        Zip321Error::ParseError(_) => {
            error!(InvalidUri, "a parameter of the URI is not percent-encoded UTF-8")
        }
        cause => error!(InvalidUri, "{}", text::excerpt(&cause.to_string(), 200)),
    }
}
