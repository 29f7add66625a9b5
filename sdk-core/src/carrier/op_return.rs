//! The `opReturn` carrier: `OP_RETURN <tag>`, then two pushes for each clue.

use omr::compact::Clue;

use super::PaidOutput;
use crate::{Result, clue::SUITE, error::error};

pub(super) const OP_RETURN: u8 = 0x6a;
const OP_PUSHDATA2: u8 = 0x4d;
const HEADER: [u8; 7] = [OP_RETURN, 5, b'Z', b'O', b'M', b'R', SUITE];

/// A pointer and a clue are cut in half, since a push holds at most 520 bytes. The halves also avoid
/// pushes of 128 to 255 bytes, which zcash_script 0.6 writes wrongly.
const HALF: usize = (2 + Clue::BYTES) / 2;
const PUSH: [u8; 3] = [OP_PUSHDATA2, HALF as u8, (HALF >> 8) as u8];
const ENTRY_BYTES: usize = 2 * (PUSH.len() + HALF);
/// The most clues that keep the script within Zcash's limit of 10,000 bytes.
const MAX_CLUES: usize = 16;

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

/// The script of a zero-value output that carries a clue for each of 1 to 16 outputs, for wallets
/// with their own transaction builder.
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

/// The pointers and clues in `script`. Anything but the exact layout holds none.
#[cfg(feature = "internals")]
pub(super) fn parse(script: &[u8]) -> Option<Vec<(u16, Clue)>> {
    let (entries, rest) = script.strip_prefix(&HEADER)?.as_chunks::<ENTRY_BYTES>();
    if !rest.is_empty() || entries.len() > MAX_CLUES {
        return None;
    }
    let parse = |entry: &[u8; ENTRY_BYTES]| {
        let (first, second) = entry.split_at(ENTRY_BYTES / 2);
        let data = [first.strip_prefix(&PUSH)?, second.strip_prefix(&PUSH)?].concat();
        let (pointer, clue) = data.split_first_chunk()?;
        Some((u16::from_le_bytes(*pointer), Clue::from_bytes(clue)))
    };
    entries.iter().map(parse).collect()
}
