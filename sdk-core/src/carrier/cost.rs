//! Works out what a carrier adds to a transaction's padding and fee, before the transaction is
//! built.
//!
//! This implements [Fees] in the carriers draft, which applies ZIP 317.
//!
//! [Fees]: zcash_omr_protocol::drafts::clue_carriers#fees

use super::{Carrier, op_return};
use crate::{Result, error::error};

const GRACE_ACTIONS: usize = 2;
pub(super) const STANDARD_INPUT_BYTES: usize = 150;
const STANDARD_OUTPUT_BYTES: usize = 34;
/// Builders pad an Ironwood bundle to this many actions.
const MIN_IRONWOOD_ACTIONS: usize = 2;
/// No count in a transaction exceeds the size of a block.
const MAX_COUNT: usize = 2_000_000;

/// The counts that decide a transaction's fee, before any carrier is added. Start from
/// `TransactionShape::default()`, set the fields that are not zero, and give it to
/// [`Carrier::requirements`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TransactionShape {
    /// The size of its transparent inputs: 150 bytes for each P2PKH one.
    pub transparent_input_bytes: usize,
    /// The size of its transparent outputs: 34 bytes for each P2PKH one.
    pub transparent_output_bytes: usize,
    /// Its Sapling spends.
    pub sapling_spends: usize,
    /// Its Sapling outputs, with the padding that the builder adds.
    pub sapling_outputs: usize,
    /// Its Orchard actions, with the padding that the builder adds.
    pub orchard_actions: usize,
    /// The Ironwood notes that it spends.
    pub ironwood_spends: usize,
    /// The Ironwood notes that it creates, change included and padding not.
    pub ironwood_outputs: usize,
}

impl TransactionShape {
    /// The actions that ZIP 317 charges for, with this many Ironwood actions and bytes of OP_RETURN
    /// script.
    pub(super) fn logical_actions(&self, ironwood_actions: usize, script_bytes: usize) -> usize {
        let carrier_bytes = if script_bytes == 0 { 0 } else { output_bytes(script_bytes) };
        let inputs = self.transparent_input_bytes.div_ceil(STANDARD_INPUT_BYTES);
        let outputs =
            (self.transparent_output_bytes + carrier_bytes).div_ceil(STANDARD_OUTPUT_BYTES);
        let shielded =
            self.sapling_spends.max(self.sapling_outputs) + self.orchard_actions + ironwood_actions;
        GRACE_ACTIONS.max(inputs.max(outputs) + shielded)
    }

    /// The Ironwood actions that leave `dummies` outputs unused.
    fn ironwood_actions(&self, dummies: usize) -> usize {
        match self.ironwood_spends.max(self.ironwood_outputs + dummies) {
            0 => 0,
            actions => actions.max(MIN_IRONWOOD_ACTIONS),
        }
    }
}

/// The size of a transparent output: its value, the script's length as a CompactSize, the script.
pub(crate) fn output_bytes(script_bytes: usize) -> usize {
    let length = match script_bytes {
        0..0xfd => 1,
        0xfd..0x1_0000 => 3,
        _ => 5,
    };
    8 + length + script_bytes
}

/// What to build so that [`attach_clues`](crate::attach_clues) succeeds, and what it costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirements {
    /// The size of the OP_RETURN script, or 0. A node relays it if its `max_datacarrier_bytes` is
    /// at least this.
    pub script_bytes: usize,
    /// The number of actions to pad the Ironwood bundle to, or 0 for no bundle.
    pub ironwood_actions: usize,
    /// The ZIP 317 actions of the whole transaction. The fee is this times the marginal fee.
    pub logical_actions: usize,
    /// How many of those the carrier adds.
    pub extra_actions: usize,
    /// Whether nodes with default settings relay the transaction.
    pub relayed_by_default: bool,
}

impl Carrier {
    /// The padding and the fee that a transaction of this shape needs to carry `clues` clues,
    /// decoys included. Ask before you select the notes to spend, since the carrier can raise the
    /// fee.
    ///
    /// Fails if the transaction could not fit in a block, or if [`Self::OpReturn`] is asked for
    /// over 16 clues.
    pub fn requirements(self, shape: &TransactionShape, clues: usize) -> Result<Requirements> {
        let transparent = [shape.transparent_input_bytes, shape.transparent_output_bytes];
        let shielded = [
            shape.sapling_spends,
            shape.sapling_outputs,
            shape.orchard_actions,
            shape.ironwood_spends,
            shape.ironwood_outputs,
        ];
        if transparent.iter().chain(&shielded).chain([&clues]).any(|&count| count > MAX_COUNT) {
            return Err(error!(TooLarge, "the transaction would not fit in a block"));
        }
        let (script_bytes, dummies) = match self {
            _ if clues == 0 => (0, 0),
            Self::OpReturn => (op_return::script_bytes(clues)?, 0),
            Self::Shielded => (0, clues),
        };
        let ironwood_actions = shape.ironwood_actions(dummies);
        let logical_actions = shape.logical_actions(ironwood_actions, script_bytes);
        Ok(Requirements {
            script_bytes,
            ironwood_actions,
            logical_actions,
            extra_actions: logical_actions - shape.logical_actions(shape.ironwood_actions(0), 0),
            relayed_by_default: script_bytes == 0,
        })
    }
}
