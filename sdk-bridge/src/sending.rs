//! Addresses, payment requests and carriers.

use serde::Deserialize;
use serde_json::{Value, json};
use zcash_omr::{
    Address, AttachOptions, Carrier, ClueKey, Memo, PaidOutput, PaymentRequest, RequestedPayment,
    TransactionShape,
};
use zeroize::Zeroizing;

use crate::{Failure, Result, memo_json, read};

fn zatoshis(decimal: &str) -> Result<u64> {
    decimal.parse().map_err(|_| Failure::argument("an amount is over 21 million ZEC"))
}

fn bytes(hex: &str) -> Result<Vec<u8>> {
    hex::decode(hex).map_err(Failure::argument)
}

/// The address with no clue key.
pub fn remove_clue_key(address: &str) -> Result<String> {
    Ok(address.parse::<Address>()?.without_clue_key().to_string())
}

/// The payments in an address or URI, as a JSON array.
pub fn parse_payment(text: &str, network: Option<&str>) -> Result<String> {
    let request = PaymentRequest::parse(text)?;
    if let Some(network) = network {
        request.require_network(network.parse()?)?;
    }
    let describe = |payment: &RequestedPayment| {
        let (memo, memo_bytes) = payment.memo.as_ref().map(memo_json).unzip();
        json!({
            "address": payment.address.to_string(),
            "clueKey": payment.address.clue_key().map(|key| hex::encode(key.to_bytes())),
            "amount": payment.amount.map(|amount| amount.to_string()),
            "memo": memo.flatten(),
            "memoBytes": memo_bytes,
            "label": payment.label,
            "message": payment.message,
            "otherParameters": payment.other_parameters,
        })
    };
    Ok(request.payments().iter().map(describe).collect::<Value>().to_string())
}

/// The URI for a JSON array of payments.
pub fn payment_uri(payments: &str) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Fields {
        address: String,
        amount: Option<String>,
        memo: Option<String>,
        memo_bytes: Option<String>,
        label: Option<String>,
        message: Option<String>,
        other_parameters: Vec<(String, String)>,
    }
    let payment = |fields: Fields| {
        let mut payment = RequestedPayment::new(fields.address.parse()?);
        payment.amount = fields.amount.as_deref().map(zatoshis).transpose()?;
        payment.memo = match (fields.memo, fields.memo_bytes) {
            (Some(text), _) => Some(Memo::from_text(&text)?),
            (None, Some(hex)) => Some(Memo::from_bytes(&bytes(&hex)?)?),
            (None, None) => None,
        };
        (payment.label, payment.message, payment.other_parameters) =
            (fields.label, fields.message, fields.other_parameters);
        Ok(payment)
    };
    let payments =
        read::<Vec<Fields>>(payments)?.into_iter().map(payment).collect::<Result<Vec<_>>>()?;
    Ok(PaymentRequest::new(&payments)?.to_uri())
}

fn options(carrier: &str, marginal_fee: Option<&str>) -> Result<AttachOptions> {
    let mut options = AttachOptions::new(match carrier {
        "opReturn" => Carrier::OpReturn,
        "shielded" => Carrier::Shielded,
        _ => return Err(Failure::argument("the carrier must be \"shielded\" or \"opReturn\"")),
    });
    options.marginal_fee = marginal_fee.map_or(Ok(options.marginal_fee), zatoshis)?;
    Ok(options)
}

/// What a carrier needs and costs, from JSON to JSON.
pub fn carrier_requirements(question: &str) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Question {
        carrier: String,
        clues: usize,
        marginal_fee: Option<String>,
        /// In the order of [`TransactionShape`]'s fields.
        shape: [usize; 7],
    }
    let question: Question = read(question)?;
    let options = options(&question.carrier, question.marginal_fee.as_deref())?;
    let mut shape = TransactionShape::default();
    [
        shape.transparent_input_bytes,
        shape.transparent_output_bytes,
        shape.sapling_spends,
        shape.sapling_outputs,
        shape.orchard_actions,
        shape.ironwood_spends,
        shape.ironwood_outputs,
    ] = question.shape;
    let needs = options.carrier.requirements(&shape, question.clues)?;
    let fee = |actions: usize| (actions as u128 * u128::from(options.marginal_fee)).to_string();
    let answer = json!({
        "scriptBytes": needs.script_bytes,
        "ironwoodActions": needs.ironwood_actions,
        "logicalActions": needs.logical_actions,
        "extraActions": needs.extra_actions,
        "fee": fee(needs.logical_actions),
        "extraFee": fee(needs.extra_actions),
        "relayedByDefault": needs.relayed_by_default,
    });
    Ok(answer.to_string())
}

/// See [`zcash_omr::attach_clues`].
pub fn attach_clues(pczt: Vec<u8>, order: &str) -> Result<Vec<u8>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Order {
        recipients: Vec<String>,
        carrier: String,
        decoys: bool,
        marginal_fee: Option<String>,
    }
    let (pczt, order) = (Zeroizing::new(pczt), read::<Order>(order)?);
    let recipients = order
        .recipients
        .iter()
        .map(|address| address.parse())
        .collect::<zcash_omr::Result<Vec<_>>>()?;
    let mut options = options(&order.carrier, order.marginal_fee.as_deref())?;
    options.decoys = order.decoys;
    Ok(zcash_omr::attach_clues(&pczt, &recipients, &options)?)
}

/// The script for a JSON array of clue keys and indices, whose notes' `rseeds` lie end to end.
pub fn op_return_script(outputs: &str, rseeds: Vec<u8>) -> Result<Vec<u8>> {
    let (rseeds, outputs) = (Zeroizing::new(rseeds), read::<Vec<(Option<String>, u16)>>(outputs)?);
    if rseeds.len() != 32 * outputs.len() {
        return Err(Failure::argument("an rseed must have 32 bytes"));
    }
    let clue_key = |hex: String| {
        ClueKey::from_bytes(&bytes(&hex)?)
            .ok_or_else(|| Failure::argument("the bytes are not a clue key of a known suite"))
    };
    let output = |((key, index), rseed): ((Option<String>, u16), &[u8; 32])| {
        Ok(PaidOutput::new(key.map(clue_key).transpose()?, *rseed, index))
    };
    let outputs =
        outputs.into_iter().zip(rseeds.as_chunks().0).map(output).collect::<Result<Vec<_>>>()?;
    Ok(zcash_omr::op_return_script(&outputs)?)
}
