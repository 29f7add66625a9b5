//! The sender's side: puts clues and change tags into transactions.
//!
//! A transaction has no field for a clue, so a **carrier** holds it, beside a **pointer** to the
//! output that it is for. The pointer counts the transaction's Sapling outputs and then its
//! Ironwood actions. The protocol crate's `rows` module reads back what is written here.
//!
//! This implements [Output numbers] and [Sending] in the carriers draft.
//!
//! [Output numbers]: zcash_omr_protocol::drafts::clue_carriers#output-numbers
//! [Sending]: zcash_omr_protocol::drafts::clue_carriers#sending

pub(crate) mod attach;
pub(crate) mod change;
pub(crate) mod cost;
mod op_return;
mod pczt_edit;
pub(crate) mod shielded;

pub use attach::{AttachOptions, attach_clues};
pub use change::tag_change;
pub use cost::{Requirements, TransactionShape};
use omr::compact::Clue;
use omr_ring::Xof;
pub use op_return::op_return_script;
use zeroize::Zeroizing;

use crate::ClueKey;

/// Where a transaction holds its clues. Use [`Self::Shielded`] unless you know that every node
/// between you and a miner relays the other.
///
/// The [carriers draft](zcash_omr_protocol::drafts::clue_carriers) specifies both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Carrier {
    /// One OP_RETURN output. It is valid in blocks, but default nodes do not relay it, and everyone
    /// sees which outputs have clues.
    OpReturn,
    /// The ciphertexts of a dummy Ironwood action, one for each clue. Default nodes relay it, and
    /// it looks like any other action. It adds to the fee unless the transaction has a spare
    /// action.
    Shielded,
}

/// An output that gets a clue, as [`op_return_script`] takes it.
#[derive(Clone)]
pub struct PaidOutput {
    clue_key: Option<ClueKey>,
    rseed: Zeroizing<[u8; 32]>,
    index: u16,
}

impl PaidOutput {
    /// Describes an output of the final transaction.
    ///
    /// `clue_key` is the recipient's. With `None` the output gets a decoy, which is a random clue.
    /// `rseed` is the paid note's random seed, from which the clue is derived. `index` counts the
    /// transaction's Sapling outputs and then its Ironwood actions, after any padding and
    /// shuffling.
    pub fn new(clue_key: Option<ClueKey>, rseed: [u8; 32], index: u16) -> Self {
        Self { clue_key, rseed: Zeroizing::new(rseed), index }
    }

    fn clue(&self) -> Clue {
        match &self.clue_key {
            Some(key) => key.clue(&self.rseed),
            None => Clue::decoy(&mut Xof::new("zcash-omr/decoy", &[&self.rseed[..]])),
        }
    }
}

#[cfg(test)]
mod tests;
