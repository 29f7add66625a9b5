//! Reads the clues out of a transaction, as a detector does.
//!
//! A **carrier** is a place in a transaction that holds clues, and a **row** is one candidate clue
//! from either carrier. Each clue has a **pointer** to the output that it is for. The pointer
//! counts the transaction's Sapling outputs and then its Ironwood actions, and is read modulo the
//! number of candidates, so none is out of range.
//!
//! This implements [Rows] in the carriers draft.
//!
//! [Rows]: crate::drafts::clue_carriers#rows

use omr::compact::Clue;

/// The byte that names the `compact` suite, the one set of parameters for clues, in addresses,
/// scripts and derivations.
pub const SUITE: u8 = 1;

/// The layout of the `opReturn` carrier: `OP_RETURN`, a tag, and then two pushes for each clue.
///
/// See [its section](crate::drafts::clue_carriers#the-opreturn-carrier) of the carriers draft.
pub mod op_return {
    use super::{Clue, SUITE};

    /// The opcode that makes an output unspendable.
    pub const OP_RETURN: u8 = 0x6a;
    const OP_PUSHDATA2: u8 = 0x4d;
    /// How the script starts.
    pub const HEADER: [u8; 7] = [OP_RETURN, 5, b'Z', b'O', b'M', b'R', SUITE];
    /// A pointer and a clue are cut in half, since a push holds at most 520 bytes. The halves also avoid
    /// pushes of 128 to 255 bytes, which zcash_script 0.6 writes wrongly.
    pub const HALF: usize = (2 + Clue::BYTES) / 2;
    /// What comes before each half.
    pub const PUSH: [u8; 3] = [OP_PUSHDATA2, HALF as u8, (HALF >> 8) as u8];
    /// What each clue adds to the script.
    pub const ENTRY_BYTES: usize = 2 * (PUSH.len() + HALF);
    /// The most clues that keep the script within Zcash's limit of 10,000 bytes.
    pub const MAX_CLUES: usize = 16;

    /// The pointers and clues in `script`. Anything but the exact layout holds none.
    pub fn parse(script: &[u8]) -> Option<Vec<(u16, Clue)>> {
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
}

/// The layout of the `shielded` carrier: the two ciphertexts of a dummy Ironwood action hold a clue
/// that looks like random bytes, and then a pointer.
///
/// See [its section](crate::drafts::clue_carriers#the-shielded-carrier) of the carriers draft.
pub mod shielded {
    use super::Clue;

    /// The size of an action's `encCiphertext` and `outCiphertext` together.
    pub const BYTES: usize = 580 + 80;

    /// The number of the output that an action's ciphertexts point to, and their clue.
    ///
    /// `carrier` is the action's own number, among the transaction's `outputs` Sapling outputs and
    /// Ironwood actions. Any bytes decode, so this gives `None` only if there is no other output to
    /// point to.
    pub fn decode(bytes: &[u8; BYTES], carrier: usize, outputs: usize) -> Option<(usize, Clue)> {
        let (clue, pointer) = bytes.split_last_chunk()?;
        let target = usize::from(u16::from_le_bytes(*pointer)).checked_rem(outputs - 1)?;
        Some((target + usize::from(target >= carrier), Clue::from_bytes(clue)))
    }
}

/// A candidate clue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The clue, which is blank if there is no target.
    pub clue: Clue,
    /// The output that it points to, counting Sapling outputs and then Ironwood actions.
    pub target: Option<usize>,
}

/// One row for each tagged OP_RETURN clue, in order, and then one for each Ironwood action, since
/// a carrier cannot be told from the rest. `actions` are their two ciphertexts.
pub fn transaction_rows<'a>(
    scripts: impl IntoIterator<Item = &'a [u8]>,
    sapling_outputs: usize,
    actions: &[[u8; shielded::BYTES]],
) -> Vec<Row> {
    let outputs = sapling_outputs + actions.len();
    let tagged = scripts.into_iter().filter_map(op_return::parse).flatten();
    let tagged =
        tagged.map(|(pointer, clue)| Some((usize::from(pointer).checked_rem(outputs)?, clue)));
    let hidden = actions
        .iter()
        .zip(sapling_outputs..)
        .map(|(bytes, carrier)| shielded::decode(bytes, carrier, outputs));
    let row = |decoded: Option<(usize, Clue)>| match decoded {
        Some((target, clue)) if clue != Clue::blank() => Row { clue, target: Some(target) },
        _ => Row { clue: Clue::blank(), target: None },
    };
    tagged.chain(hidden).map(row).collect()
}
