//! Scripts, ciphertexts, clues and clue keys.

use omr::compact::Clue;
use zcash_omr::ClueKey;
use zcash_omr_protocol::rows::transaction_rows;

use crate::{fixtures::hex_vectors, tagged};

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let groups =
        [("scripts", "script"), ("shielded", "bytes"), ("clues", "clueKey"), ("clues", "clue")];
    groups
        .iter()
        .flat_map(|(group, field)| hex_vectors(group, field))
        .map(|x| tagged(2, x))
        .collect()
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((&sapling_outputs, bytes)) = input.split_first() else { return };
    let actions = bytes.as_chunks().0;
    let outputs = usize::from(sapling_outputs) + actions.len();
    let rows = transaction_rows([bytes], sapling_outputs.into(), actions);
    assert!((actions.len()..=actions.len() + 16).contains(&rows.len()));
    for row in rows {
        assert!(row.target.map_or(row.clue == Clue::blank(), |target| target < outputs));
        assert_eq!(Clue::from_bytes(&row.clue.to_bytes()), row.clue);
    }
    assert!(Clue::from_packed(bytes).ok().is_none_or(|clue| clue.to_packed() == bytes));
    assert!(ClueKey::from_bytes(bytes).is_none_or(|key| key.to_bytes() == bytes));
}
