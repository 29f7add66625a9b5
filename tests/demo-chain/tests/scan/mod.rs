//! Finds an account's unspent Ironwood notes by trial decryption of a node's full blocks.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use incrementalmerkletree::witness::IncrementalWitness;
use orchard::Note;
use orchard::keys::{FullViewingKey, Scope};
use orchard::tree::MerkleHashOrchard;
use zcash_omr_send::node::{IronwoodTree, Node};
use zcash_omr_send::notes::Input;

/// Reads every block from `start` to the tip, and returns the notes still unspent there.
pub fn find_notes(node: &Node, fvk: &FullViewingKey, start: u32) -> Result<Vec<Input>> {
    let (consensus, tip) = (node.consensus()?, node.tip_height()?);
    let keys = [Scope::External, Scope::Internal].map(|scope| fvk.to_ivk(scope));
    let mut leaves = Vec::new();
    // By nullifier: each unspent note, and its place in `leaves`.
    let mut unspent = BTreeMap::new();
    for height in start..=tip {
        let block = node.block(height, consensus)?;
        for bundle in block.vtx().iter().filter_map(|tx| tx.ironwood_bundle()) {
            for (index, _, note, ..) in bundle.decrypt_outputs_with_keys(&keys) {
                if note.value().inner() > 0 {
                    unspent.insert(note.nullifier(fvk), (leaves.len() + index, note));
                }
            }
            for action in bundle.actions() {
                unspent.remove(action.nullifier());
                leaves.push(MerkleHashOrchard::from_cmx(action.cmx()));
            }
        }
    }
    witness(node.ironwood_tree(start - 1)?, &leaves, unspent.into_values().collect())
}

/// Appends `leaves` to `tree`, and gives the paths of the notes, each keyed by its leaf's index.
fn witness(
    mut tree: IronwoodTree,
    leaves: &[MerkleHashOrchard],
    notes: BTreeMap<usize, Note>,
) -> Result<Vec<Input>> {
    let full = || anyhow!("the node's Ironwood tree is full");
    let mut appended = 0;
    let mut spendable = Vec::new();
    for (index, note) in notes {
        let mut frontier = tree.to_frontier();
        (frontier.append_batch(&leaves[appended..=index]).then_some(())).ok_or_else(full)?;
        tree = IronwoodTree::from_frontier(&frontier);
        appended = index + 1;

        let mut witness = IncrementalWitness::from_tree(tree.clone()).expect("a leaf was appended");
        for leaf in &leaves[appended..] {
            witness.append(*leaf).map_err(|()| full())?;
        }
        let path = witness.path().expect("a leaf was appended").into();
        spendable.push(Input::Ironwood { note, path });
    }
    Ok(spendable)
}
