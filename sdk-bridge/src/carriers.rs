//! Putting clues in transactions.

use serde::{Deserialize, Serialize};
use zcash_omr::{ClueKey, PaidOutput};
use zeroize::Zeroizing;

use crate::{
    Failure, Result,
    json::{self, BigInt, Bytes},
};

/// Where a transaction holds its clues.
///
/// - `"shielded"` hides each clue in a dummy Ironwood action. Nodes relay that by default.
/// - `"opReturn"` puts them in a transparent output. That is public, costs more, and is relayed
///   only by nodes with a raised `max_datacarrier_bytes`.
///
/// @category Sending
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum Carrier {
    Shielded,
    OpReturn,
}

impl From<Carrier> for zcash_omr::Carrier {
    fn from(carrier: Carrier) -> Self {
        match carrier {
            Carrier::Shielded => Self::Shielded,
            Carrier::OpReturn => Self::OpReturn,
        }
    }
}

impl Carrier {
    fn options(self, marginal_fee: Option<BigInt>) -> Result<zcash_omr::AttachOptions> {
        let mut options = zcash_omr::AttachOptions::new(self.into());
        options.marginal_fee = marginal_fee.map_or(Ok(options.marginal_fee), BigInt::zatoshis)?;
        Ok(options)
    }
}

/// The size of a transaction before any clue is added. Every count is 0 by default.
///
/// @category Your own builder
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct TransactionShape {
    /// The size of the transparent inputs. Count 150 for each P2PKH input.
    transparent_input_bytes: Option<usize>,
    /// The size of the transparent outputs. Count 34 for each P2PKH output.
    transparent_output_bytes: Option<usize>,
    /// How many Sapling notes it spends.
    sapling_spends: Option<usize>,
    /// How many Sapling outputs it has, with the padding that the builder adds.
    sapling_outputs: Option<usize>,
    /// How many Orchard actions it has, with the padding that the builder adds.
    orchard_actions: Option<usize>,
    /// How many Ironwood notes it spends.
    ironwood_spends: Option<usize>,
    /// How many Ironwood outputs it has. Count the change, but no padding.
    ironwood_outputs: Option<usize>,
}

impl From<TransactionShape> for zcash_omr::TransactionShape {
    fn from(counts: TransactionShape) -> Self {
        let mut shape = Self::default();
        shape.transparent_input_bytes = counts.transparent_input_bytes.unwrap_or(0);
        shape.transparent_output_bytes = counts.transparent_output_bytes.unwrap_or(0);
        shape.sapling_spends = counts.sapling_spends.unwrap_or(0);
        shape.sapling_outputs = counts.sapling_outputs.unwrap_or(0);
        shape.orchard_actions = counts.orchard_actions.unwrap_or(0);
        shape.ironwood_spends = counts.ironwood_spends.unwrap_or(0);
        shape.ironwood_outputs = counts.ironwood_outputs.unwrap_or(0);
        shape
    }
}

/// The arguments of `carrierRequirements`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct RequirementsQuestion {
    carrier: Carrier,
    shape: TransactionShape,
    clues: usize,
    marginal_fee: Option<BigInt>,
}

/// What to build so that {@link attachClues} succeeds, and what it costs.
///
/// @category Your own builder
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Requirements {
    /// The size of the OP_RETURN script, or 0.
    script_bytes: usize,
    /// The number of actions to pad the Ironwood bundle to.
    ironwood_actions: usize,
    /// How many actions ZIP 317, the fee rule, counts in the whole transaction.
    logical_actions: usize,
    /// How many of those actions the clues add.
    extra_actions: usize,
    /// The whole fee, in zatoshis.
    fee: BigInt,
    /// The part of the fee that is due to the clues.
    extra_fee: BigInt,
    /// Whether nodes with default settings relay the transaction.
    relayed_by_default: bool,
}

/// The `Requirements` for a `RequirementsQuestion`.
pub fn carrier_requirements(question: &str) -> Result<String> {
    let RequirementsQuestion { carrier, shape, clues, marginal_fee } = json::read(question)?;
    let options = carrier.options(marginal_fee)?;
    let needs = options.carrier.requirements(&shape.into(), clues)?;
    let fee = |actions: usize| BigInt::new(actions as u128 * u128::from(options.marginal_fee));
    Ok(json::write(&Requirements {
        script_bytes: needs.script_bytes,
        ironwood_actions: needs.ironwood_actions,
        logical_actions: needs.logical_actions,
        extra_actions: needs.extra_actions,
        fee: fee(needs.logical_actions),
        extra_fee: fee(needs.extra_actions),
        relayed_by_default: needs.relayed_by_default,
    }))
}

/// The arguments of `attachClues`, but for the PCZT.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct AttachOrder {
    recipients: Vec<String>,
    carrier: Carrier,
    decoys: bool,
    marginal_fee: Option<BigInt>,
}

/// See [`zcash_omr::attach_clues`]. It takes an `AttachOrder`.
pub fn attach_clues(pczt: Vec<u8>, order: &str) -> Result<Vec<u8>> {
    let pczt = Zeroizing::new(pczt);
    let AttachOrder { recipients, carrier, decoys, marginal_fee } = json::read(order)?;
    let recipients =
        recipients.iter().map(|address| address.parse()).collect::<zcash_omr::Result<Vec<_>>>()?;
    let mut options = carrier.options(marginal_fee)?;
    options.decoys = decoys;
    Ok(zcash_omr::attach_clues(&pczt, &recipients, &options)?)
}

/// An output that gets a clue, but for its note's `rseed`, which is secret and so crosses as bytes.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClueTarget {
    clue_key: Option<Bytes>,
    index: u16,
}

/// The script for an array of `ClueTarget`, whose notes' `rseeds` lie end to end.
pub fn op_return_script(targets: &str, rseeds: Vec<u8>) -> Result<Vec<u8>> {
    let rseeds = Zeroizing::new(rseeds);
    let targets: Vec<ClueTarget> = json::read(targets)?;
    if rseeds.len() != 32 * targets.len() {
        return Err(Failure::argument("an rseed must have 32 bytes"));
    }
    let clue_key = |bytes: Bytes| {
        ClueKey::from_bytes(&bytes.decode()?)
            .ok_or_else(|| Failure::argument("the bytes are not a clue key of a known suite"))
    };
    let output = |(target, rseed): (ClueTarget, &[u8; 32])| {
        Ok(PaidOutput::new(target.clue_key.map(clue_key).transpose()?, *rseed, target.index))
    };
    let outputs =
        targets.into_iter().zip(rseeds.as_chunks().0).map(output).collect::<Result<Vec<_>>>()?;
    Ok(zcash_omr::op_return_script(&outputs)?)
}
