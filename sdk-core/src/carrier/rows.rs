//! A transaction's rows, as a detector reads them.

use omr::compact::Clue;

use super::{op_return, shielded};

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
