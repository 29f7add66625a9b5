//! Writes the `opReturn` carrier: a script of `OP_RETURN`, a tag, and then two pushes for each
//! clue.
//!
//! This implements [The `opReturn` carrier] in the carriers draft.
//!
//! [The `opReturn` carrier]: zcash_omr_protocol::drafts::clue_carriers#the-opreturn-carrier

use zcash_omr_protocol::rows::op_return::{ENTRY_BYTES, HALF, HEADER, MAX_CLUES, PUSH};

use super::PaidOutput;
use crate::{Result, error::error};

/// The size of the script for one or more clues.
pub(super) fn script_bytes(clues: usize) -> Result<usize> {
    if clues > MAX_CLUES {
        return Err(error!(
            TooLarge,
            "an OP_RETURN output holds at most {MAX_CLUES} clues, not {clues}"
        ));
    }
    Ok(HEADER.len() + clues * ENTRY_BYTES)
}

/// The script that carries a clue for each of 1 to 16 outputs, for a transaction builder that makes
/// no PCZT. Put it in a transparent output of no value before anything is signed, and do not
/// reorder the shielded outputs afterwards.
///
/// Default nodes do not relay such a transaction: see
/// [`Carrier::OpReturn`](crate::Carrier::OpReturn).
pub fn op_return_script(outputs: &[PaidOutput]) -> Result<Vec<u8>> {
    if outputs.is_empty() {
        return Err(error!(InvalidArgument, "an OP_RETURN carrier needs at least one output"));
    }
    let mut script = Vec::with_capacity(script_bytes(outputs.len())?);
    script.extend(HEADER);
    // The caller's order could tell an observer which recipient came first.
    let mut outputs: Vec<&PaidOutput> = outputs.iter().collect();
    outputs.sort_by_key(|output| output.index);
    for output in outputs {
        for half in
            [&output.index.to_le_bytes()[..], &output.clue().to_bytes()].concat().chunks(HALF)
        {
            script.extend(PUSH);
            script.extend(half);
        }
    }
    Ok(script)
}
