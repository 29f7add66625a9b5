//! The tree nodes on the paths of the account's notes.
//!
//! A node comes in only with a page whose nodes were hashed to the trees that the servers agreed on. So a
//! note's path is right if all of it is here, and it ends in one of the tree's peaks.

use std::collections::BTreeSet;

use zcash_omr_protocol::tree::{self, Address, DEPTH, Node, Tree};
use zcash_protocol::consensus::BlockHeight;

use super::Tracked;
use crate::{Pool, note::Note};

/// A Merkle path, and the root that it leads to after a block.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Witness {
    /// The siblings, from the leaf up.
    pub(crate) path: [Node; DEPTH as usize],
    pub(crate) anchor: Node,
    pub(crate) height: BlockHeight,
}

impl Witness {
    /// Completes the `siblings` below a note's peak, given the tree's [`Tree::edge`].
    pub(crate) fn new(
        pool: Pool,
        siblings: &[Node],
        (tree, edge): (&Tree, &[Node]),
        height: BlockHeight,
    ) -> Self {
        let path = std::array::from_fn(|level| match siblings.get(level) {
            Some(sibling) => *sibling,
            None if level == siblings.len() => edge[level],
            None => tree.peak_at(level as u8).copied().unwrap_or(tree::empty(pool, level as u8)),
        });
        Self { path, anchor: edge[usize::from(DEPTH)], height }
    }
}

/// The level of the peak above a position, if the tree has it.
pub(crate) fn peak_level(position: u64, tree: &Tree) -> Option<u8> {
    (position < tree.size()).then(|| (position ^ tree.size()).ilog2() as u8)
}

/// The positions of the notes whose paths are kept.
pub(crate) struct Marks(pub(crate) BTreeSet<(Pool, u64)>);

impl Marks {
    /// Whether a node is above a marked position, or is the sibling of one that is.
    fn need(&self, pool: Pool, address: Address) -> bool {
        let below = address.parent().position_range();
        self.0.range((pool, below.start.into())..(pool, below.end.into())).next().is_some()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Nodes(pub(crate) Tracked<(Pool, Address), Node>);

impl Nodes {
    /// Keeps those of `nodes` that the marked notes need.
    pub(crate) fn add(&mut self, pool: Pool, nodes: &[(Address, Node)], marks: &Marks) {
        for &(address, node) in nodes.iter().filter(|(address, _)| marks.need(pool, *address)) {
            match self.0.get(&(pool, address)) {
                Some(known) if *known == node => continue,
                // After a rescan onto another chain, what was below this node no longer leads to it.
                Some(_) => {
                    self.0.remove_where(|(of, below), _| *of == pool && address.contains(below))
                }
                None => {}
            }
            self.0.insert((pool, address), node);
        }
    }

    /// Keeps what is true of a tree that has been cut back to `size` leaves.
    pub(crate) fn truncate(&mut self, pool: Pool, size: u64) {
        self.0.remove_where(|(of, address), _| {
            *of == pool && u64::from(address.max_position()) >= size
        });
    }

    /// Forgets the path of a position, as far as no marked note shares it.
    pub(crate) fn release(&mut self, pool: Pool, position: u64, marks: &Marks) {
        let path = (0..DEPTH).map(|level| tree::above(level, position));
        for address in path.take_while(|address| !marks.need(pool, *address)) {
            self.0.remove((pool, address));
            self.0.remove((pool, address.sibling()));
        }
    }

    /// A note's siblings up to its peak in `tree`, if they are all here and lead to it.
    pub(crate) fn siblings(&self, note: &Note, tree: &Tree) -> Option<Vec<Node>> {
        let (pool, position) = (note.place.pool, note.place.position);
        let (node, top) = (|address| self.0.get(&(pool, address)), peak_level(position, tree)?);
        let is_anchored = node(tree::above(0, position)) == Some(&note.commitment)
            && node(tree::above(top, position)) == tree.peak_at(top);
        let siblings = (0..top).map(|level| node(tree::above(level, position).sibling()).copied());
        is_anchored.then(|| siblings.collect())?
    }
}
