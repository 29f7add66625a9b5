use std::collections::HashMap;

use incrementalmerkletree::{MerklePath, frontier::Frontier};
use orchard::tree::MerkleHashOrchard;
use proptest::prelude::*;

use super::*;

/// Every complete node of a tree with these leaves, by incrementalmerkletree, and its root.
fn grow(leaves: &[Node]) -> (HashMap<(u8, u64), Node>, Node) {
    let (mut frontier, mut nodes) = (Frontier::<_, 32>::empty(), HashMap::new());
    let leaves: Vec<_> =
        leaves.iter().map(|leaf| MerkleHashOrchard::from_bytes(leaf).unwrap()).collect();
    let visit = |first: Address, level: &[MerkleHashOrchard]| {
        let keys = (first.index()..).map(|index| (first.level().into(), index));
        nodes.extend(keys.zip(level.iter().map(MerkleHashOrchard::to_bytes)));
        Ok::<_, ()>(())
    };
    assert_eq!(frontier.append_batch_visiting(&leaves, visit), Ok(true));
    (nodes, frontier.root().to_bytes())
}

fn note_at(position: u64, commitment: Node) -> Note {
    Note {
        ironwood: true,
        height: 1,
        txid: [0; 32],
        index: 0,
        position,
        change: false,
        diversifier_index: [0; 11],
        recipient: Vec::new(),
        value: 1,
        rho: [0; 32],
        rseed: [0; 32],
        before_zip212: false,
        commitment,
        memo: Vec::new(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_path_follows_the_tree_through_pieces_downloads_and_reorgs(
        position in 0u64..40, steps in prop::collection::vec((0u64..40, 0u64..40, any::<bool>()), 1..4),
    ) {
        let leaf = |branch: usize, position: u64| std::array::from_fn(|i| [branch as u8, position as u8].get(i).copied().unwrap_or(0));
        let mut leaves: Vec<Node> = (0..=position).map(|position| leaf(0, position)).collect();
        let (note, mut witness) = (note_at(position, leaves[position as usize]), Witness::default());
        for (branch, (kept, added, by_piece)) in steps.into_iter().enumerate() {
            leaves.truncate((position + 1 + kept) as usize);
            let before = if branch == 0 { position } else { leaves.len() as u64 };
            witness.truncate(&note, leaves.len() as u64);
            let size = leaves.len() as u64 + added;
            leaves.extend((leaves.len() as u64..size).map(|position| leaf(branch + 1, position)));
            let (nodes, root) = grow(&leaves);
            let node = |address: Address| nodes.get(&(address.level().into(), address.index())).copied();

            if by_piece {
                let piece = tree::piece(position >> PIECE_LEVEL).flat_map(|address| node(address).unwrap_or_default());
                witness.extend_from_piece(&note, size, &piece.collect::<Vec<_>>(), |_| None);
            } else {
                let listed: Vec<_> = tree::peaks(before).chain(tree::completed(before..size, 0)).collect();
                witness.extend(&note, size, |address| node(address).filter(|_| listed.contains(&address)));
            }
            let peaks = Peaks::new(size, node);
            prop_assert!(witness.check(&note, &peaks) && witness.is_checked(&note, &peaks));
            let edge = peaks.edge(Pool::Ironwood).unwrap();
            let read = |node: &Node| MerkleHashOrchard::from_bytes(node).unwrap();
            let path = witness.path(&note, &peaks, &edge).iter().map(read).collect();
            let path = MerklePath::<_, 32>::from_parts(path, position.into()).unwrap();
            prop_assert_eq!((path.root(read(&note.commitment)).to_bytes(), edge[32]), (root, root));

            let mut forged = Witness { hashed: None, ..witness.clone() };
            prop_assert!(!forged.check(&note_at(position, leaf(9, 9)), &peaks) && forged.siblings.is_empty());
        }
    }
}
