//! Keeps the tree nodes from which each note's **witness**, its Merkle path to an anchor, is built.
//! This implements the draft's [Witnesses].
//!
//! Each node is kept with the two children that hash to it. A tree's **peaks** are the roots of its
//! largest complete subtrees. So a note's path is found from its peak downwards with no hashing,
//! and nodes that a reorg has left behind are simply never reached.
//!
//! [Witnesses]: zcash_omr_protocol::drafts::detector_protocol#witnesses

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use zcash_omr_protocol::tree::{self, Address, DEPTH, Node, Tree};
use zcash_protocol::consensus::BlockHeight;

use super::Tracked;
use crate::{Pool, note::Note};

/// A pool's tree after a block.
pub(crate) struct Anchor {
    pub(crate) height: BlockHeight,
    pool: Pool,
    pub(crate) tree: Tree,
    /// It is hashed on first use, so that listing the notes in mid-sync does not show that there are any.
    edge: OnceLock<Vec<Node>>,
}

impl Anchor {
    pub(crate) fn new(pool: Pool, tree: Tree, height: BlockHeight) -> Self {
        Self { height, pool, tree, edge: OnceLock::new() }
    }

    fn edge(&self, level: usize) -> Node {
        self.edge.get_or_init(|| self.tree.edge(self.pool))[level]
    }

    pub(crate) fn root(&self) -> Node {
        self.edge(DEPTH.into())
    }
}

/// A note's Merkle path to an anchor.
#[derive(Clone)]
pub(crate) struct Witness {
    pub(crate) anchor: Arc<Anchor>,
    /// From the leaf up to its peak.
    pub(crate) siblings: Vec<Node>,
    path: OnceLock<Box<[Node; DEPTH as usize]>>,
}

impl Witness {
    pub(crate) fn new(anchor: Arc<Anchor>, siblings: Vec<Node>) -> Self {
        Self { anchor, siblings, path: OnceLock::new() }
    }

    /// Every sibling, from the leaf up.
    pub(crate) fn path(&self) -> &[Node; DEPTH as usize] {
        let Anchor { pool, tree, .. } = &*self.anchor;
        let sibling = |level: usize| match self.siblings.get(level) {
            Some(sibling) => *sibling,
            None if level == self.siblings.len() => self.anchor.edge(level),
            None => tree.peak_at(level as u8).copied().unwrap_or(tree::empty(*pool, level as u8)),
        };
        self.path.get_or_init(|| Box::new(std::array::from_fn(sibling)))
    }
}

impl PartialEq for Witness {
    fn eq(&self, other: &Self) -> bool {
        (self.anchor.height, &self.anchor.tree, &self.siblings)
            == (other.anchor.height, &other.anchor.tree, &other.siblings)
    }
}

impl Eq for Witness {}

/// The level of the peak above a position, if the tree has it.
pub(crate) fn peak_level(position: u64, tree: &Tree) -> Option<u8> {
    (position < tree.size()).then(|| (position ^ tree.size()).ilog2() as u8)
}

/// A node, and the two that the wallet has hashed to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Parent {
    pub(crate) address: Address,
    pub(crate) node: Node,
    /// The left one first.
    pub(crate) children: [Node; 2],
}

impl Parent {
    /// It is `None` if a child is no field element.
    pub(crate) fn new(pool: Pool, address: Address, children: [Node; 2]) -> Option<Self> {
        let level = u8::from(address.level()) - 1;
        let node = tree::combine(pool, level, &children[0], &children[1])?;
        Some(Self { address, node, children })
    }

    /// The child that is above `position`, and then its sibling.
    pub(crate) fn children_towards(&self, position: u64) -> [Node; 2] {
        let ([left, right], level) = (self.children, u8::from(self.address.level()) - 1);
        if tree::above(level, position).is_right_child() { [right, left] } else { [left, right] }
    }
}

/// Hashes a leaf up past each of its siblings. Bytes that are no field element count as zero, so that a
/// server's false ones take the same time.
pub(crate) fn climb(pool: Pool, position: u64, leaf: &Node, siblings: &[Node]) -> Vec<Parent> {
    let element = |node: &Node| if tree::is_node(pool, node) { *node } else { Node::default() };
    let (mut node, mut parents) = (element(leaf), Vec::new());
    for (level, sibling) in (0..).zip(siblings.iter().map(element)) {
        let address = tree::above(level, position);
        let children = if address.is_right_child() { [sibling, node] } else { [node, sibling] };
        let parent = Parent::new(pool, address.parent(), children).expect("both are elements");
        node = parent.node;
        parents.push(parent);
    }
    parents
}

/// Whether a node is a peak of `tree`, or the child of one of `parents`, which are known to be in it.
pub(crate) fn is_in_tree(tree: &Tree, parents: &[Parent], address: Address, node: &Node) -> bool {
    let side = usize::from(address.is_right_child());
    tree.each_peak().any(|peak| peak == (address, *node))
        || (parents.iter())
            .any(|parent| parent.address == address.parent() && parent.children[side] == *node)
}

/// The positions of the notes whose paths are kept. They have nothing to do with the protocol's
/// marks, which describe blocks.
pub(crate) struct Marks(pub(crate) BTreeSet<(Pool, u64)>);

impl Marks {
    fn has_any_below(&self, pool: Pool, address: Address) -> bool {
        let below = address.position_range();
        self.0.range((pool, below.start.into())..(pool, below.end.into())).next().is_some()
    }
}

/// The nodes on the kept paths, by pool and address.
#[derive(Clone, Default)]
pub(crate) struct Nodes(pub(crate) Tracked<(Pool, Address), Parent>);

impl Nodes {
    /// Keeps those of `parents` that are above a marked note. All must be in the chain's tree.
    pub(crate) fn add(&mut self, pool: Pool, parents: &[Parent], marks: &Marks) {
        for parent in parents.iter().filter(|parent| marks.has_any_below(pool, parent.address)) {
            if self.0.get(&(pool, parent.address)) != Some(parent) {
                self.0.insert((pool, parent.address), *parent);
            }
        }
    }

    /// Forgets the paths that are no longer marked, as far as no marked note shares them.
    pub(crate) fn release(&mut self, before: &Marks, marks: &Marks) {
        for &(pool, position) in before.0.iter().filter(|mark| !marks.0.contains(mark)) {
            let path = (1..DEPTH).map(|level| tree::above(level, position));
            for address in path.take_while(|address| !marks.has_any_below(pool, *address)) {
                self.0.remove((pool, address));
            }
        }
    }

    /// A note's siblings up to its peak in `tree`, if they are all here and lead to it.
    pub(crate) fn siblings(&self, note: &Note, tree: &Tree) -> Option<Vec<Node>> {
        let (pool, position) = (note.place.pool, note.place.position);
        let top = peak_level(position, tree)?;
        let (mut node, mut siblings) = (*tree.peak_at(top)?, vec![Node::default(); top.into()]);
        for level in (0..top).rev() {
            let parent = self.0.get(&(pool, tree::above(level + 1, position)))?;
            let parent = Some(parent).filter(|parent| parent.node == node)?;
            [node, siblings[usize::from(level)]] = parent.children_towards(position);
        }
        (node == note.commitment).then_some(siblings)
    }
}
