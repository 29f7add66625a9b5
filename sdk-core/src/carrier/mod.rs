//! How clues and change tags travel in transactions.
//!
//! Each clue has a **pointer** to the output that it is for. The candidates are the transaction's
//! Sapling outputs and then its Ironwood actions, and the pointer is read modulo their number.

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

/// Where a transaction holds its clues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Carrier {
    /// One OP_RETURN output. It is valid in blocks, but default nodes do not relay it, and everyone
    /// sees which outputs have clues.
    OpReturn,
    /// The ciphertexts of a dummy Ironwood action for each clue. Default nodes relay it, and it
    /// looks like any other action.
    Shielded,
}

/// An output that gets a clue.
#[derive(Clone)]
pub struct PaidOutput {
    clue_key: Option<ClueKey>,
    rseed: Zeroizing<[u8; 32]>,
    index: u16,
}

impl PaidOutput {
    /// `rseed` is the paid note's. `index` counts the final transaction's Sapling outputs and then
    /// its Ironwood actions, after any shuffle. With no `clue_key` the output gets a decoy.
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
