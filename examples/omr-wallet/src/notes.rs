//! Finds an account's unspent Ironwood notes by trial decryption of a node's full blocks.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use incrementalmerkletree::witness::IncrementalWitness;
use orchard::keys::{FullViewingKey, Scope};
use orchard::tree::{MerkleHashOrchard, MerklePath};
use orchard::{Anchor, Note};
use zcash_protocol::consensus::{NetworkUpgrade, Parameters};

use crate::consensus::Consensus;
use crate::node::{IronwoodTree, Node};

const REORGANISED: &str = "the chain changed while it was being read: try again";

/// An Ironwood note, and the witness that it is in the tree.
#[derive(Clone)]
pub struct SpendableNote {
    /// The note.
    pub note: Note,
    /// Its Merkle path.
    pub path: MerklePath,
}

impl SpendableNote {
    /// The note's value in zatoshis.
    pub fn value(&self) -> u64 {
        self.note.value().inner()
    }

    /// The root that the path leads to.
    pub fn anchor(&self) -> Anchor {
        self.path.root(self.note.commitment().into())
    }
}

/// What an account can spend.
pub struct Funds {
    /// The network.
    pub consensus: Consensus,
    /// The height of the block whose tree the notes are witnessed to.
    pub height: u32,
    /// The unspent notes.
    pub notes: Vec<SpendableNote>,
}

/// Reads every block from `birthday` to the tip, and returns the notes still unspent there.
///
/// `progress` is told the blocks read and the blocks in all.
pub fn find_notes(
    node: &Node,
    fvk: &FullViewingKey,
    birthday: u32,
    mut progress: impl FnMut(u64, u64),
) -> Result<Funds> {
    let consensus = node.consensus()?;
    let tip = node.tip_height()?;
    ensure!(birthday <= tip, "the birthday {birthday} is above the node's tip, {tip}");
    let ironwood_start = consensus
        .activation_height(NetworkUpgrade::Nu6_3)
        .context("this network has no Ironwood pool")?;
    let start = birthday.max(ironwood_start.into());

    let keys = [Scope::External, Scope::Internal].map(|scope| fvk.to_ivk(scope));
    let mut leaves = Vec::new();
    // By nullifier: each unspent note, and its place in `leaves`.
    let mut unspent = BTreeMap::new();
    let mut previous = None;
    for height in start..=tip {
        let block = node.block(height, consensus)?;
        let header = block.header();
        ensure!(previous.is_none_or(|hash| hash == header.prev_block), REORGANISED);
        previous = Some(header.hash());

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
        progress(u64::from(height - start) + 1, u64::from(tip - start) + 1);
    }

    let mut notes = Vec::new();
    if !unspent.is_empty() {
        let tree = node.ironwood_tree(start - 1)?;
        notes = witness(tree, &leaves, unspent.into_values().collect())?;
        let anchor = Anchor::from(node.ironwood_tree(tip)?.root());
        ensure!(notes.iter().all(|n| n.anchor() == anchor), REORGANISED);
    }
    Ok(Funds { consensus, height: tip, notes })
}

/// Appends `leaves` to `tree`, and gives the paths of the notes, each keyed by its leaf's index.
fn witness(
    mut tree: IronwoodTree,
    leaves: &[MerkleHashOrchard],
    notes: BTreeMap<usize, Note>,
) -> Result<Vec<SpendableNote>> {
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
        spendable.push(SpendableNote { note, path });
    }
    Ok(spendable)
}
