//! Scripts, ciphertexts, clues and clue keys.

use omr::compact::Clue;
use zcash_omr::ClueKey;
use zcash_omr_protocol::rows::{op_return, transaction_rows};

use crate::{fixtures::hex_vectors, tagged};

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let groups = [("scripts", "script"), ("shielded", "bytes"), ("clues", "clueKey")];
    let vectors = groups.iter().flat_map(|(group, field)| hex_vectors(group, field));
    let clues = hex_vectors("clues", "clue");
    let packed = Vec::from_iter(clues.iter().map(|clue| Clue::from_bytes(clue).to_packed()));
    vectors.chain(clues).chain(packed).map(|bytes| tagged(2, bytes)).collect()
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((&sapling_outputs, bytes)) = input.split_first() else { return };
    let (sapling_outputs, actions) = (usize::from(sapling_outputs), bytes.as_chunks().0);
    let rows = transaction_rows([bytes], sapling_outputs, actions);
    let (of_script, of_actions) = rows.split_at(rows.len() - actions.len());
    if !of_script.is_empty() {
        assert!(of_script.len() <= op_return::MAX_CLUES && bytes.starts_with(&op_return::HEADER));
        assert_eq!(bytes.len(), op_return::HEADER.len() + of_script.len() * op_return::ENTRY_BYTES);
    }
    for (row, carrier) in of_actions.iter().zip(sapling_outputs..) {
        assert_ne!(row.target, Some(carrier));
    }
    for row in &rows {
        assert_eq!(row.target.is_none(), row.clue == Clue::blank());
        assert!(row.target < Some(sapling_outputs + actions.len()));
        assert_eq!(Clue::from_bytes(&row.clue.to_bytes()), row.clue);
        assert_eq!(Clue::from_packed(&row.clue.to_packed()).as_ref(), Ok(&row.clue));
    }
    assert!(Clue::from_packed(bytes).ok().is_none_or(|clue| clue.to_packed() == bytes));
    assert!(ClueKey::from_bytes(bytes).is_none_or(|key| key.to_bytes() == bytes));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_parser_accepts_a_seed() {
        let seeds = seeds();
        let any = |accepts: fn(&[u8]) -> bool| seeds.iter().any(|seed| accepts(&seed[1..]));
        assert!(any(|bytes| op_return::parse(bytes).is_some_and(|clues| !clues.is_empty())));
        assert!(any(|bytes| Clue::from_packed(bytes).is_ok()));
        assert!(any(|bytes| ClueKey::from_bytes(bytes).is_some()));
    }
}
