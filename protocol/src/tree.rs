//! The note commitment trees, as wallets and detectors share them.
//!
//! Each pool has a Merkle tree with one leaf for each of its outputs. Only **complete** nodes are
//! ever sent: those with a leaf at every position below them, which new blocks do not change. A
//! tree of n leaves is one complete subtree for each bit that is set in n, and their roots are its
//! **peaks**. The peaks are enough to compute the tree's root and to append to it.
//!
//! This implements [Trees] in the detector protocol draft, and the edge of [Witnesses].
//!
//! [Trees]: crate::drafts::detector_protocol#trees
//! [Witnesses]: crate::drafts::detector_protocol#witnesses

use std::io::{self, Read};

pub use incrementalmerkletree::Address;
use incrementalmerkletree::{Hashable, Level};
use orchard::tree::MerkleHashOrchard;
use zcash_encoding::{Optional, Vector};

use crate::Pool;

/// A node of any pool's tree.
pub type Node = [u8; 32];

/// The level of the root.
pub const DEPTH: u8 = 32;
/// A **piece** is the leaves under one node of this level.
pub const PIECE_LEVEL: u8 = 4;
/// The number of leaves in a piece.
pub const PIECE_LEAVES: usize = 1 << PIECE_LEVEL;

/// The node at `level` above the leaf at `position`.
pub fn above(level: u8, position: u64) -> Address {
    Address::above_position(level.into(), position.into())
}

/// The peaks of a tree of `size` leaves, lowest first.
pub fn peaks(size: u64) -> impl Iterator<Item = Address> {
    (0..DEPTH)
        .filter(move |level| size >> level & 1 == 1)
        .map(move |level| above(level, size).sibling())
}

/// Whether the bytes are a field element, as every node is.
pub fn is_node(pool: Pool, node: &Node) -> bool {
    match pool {
        Pool::Sapling => sapling::Node::from_bytes(*node).is_some().into(),
        Pool::Orchard | Pool::Ironwood => MerkleHashOrchard::from_bytes(node).is_some().into(),
    }
}

/// The parent of two nodes at `level`, or `None` if either is no node.
pub fn combine(pool: Pool, level: u8, left: &Node, right: &Node) -> Option<Node> {
    fn parent<H: Hashable>(level: u8, [left, right]: [Option<H>; 2]) -> Option<H> {
        Some(H::combine(level.into(), &left?, &right?))
    }
    match pool {
        Pool::Sapling => {
            parent(level, [left, right].map(|node| sapling::Node::from_bytes(*node).into()))
                .map(|node: sapling::Node| node.to_bytes())
        }
        Pool::Orchard | Pool::Ironwood => {
            parent(level, [left, right].map(|node| MerkleHashOrchard::from_bytes(node).into()))
                .map(|node: MerkleHashOrchard| node.to_bytes())
        }
    }
}

/// The node at `level` with no leaf below it.
pub fn empty(pool: Pool, level: u8) -> Node {
    match pool {
        Pool::Sapling => sapling::Node::empty_root(Level::from(level)).to_bytes(),
        Pool::Orchard | Pool::Ironwood => {
            MerkleHashOrchard::empty_root(Level::from(level)).to_bytes()
        }
    }
}

/// A tree, by its size and its peaks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    size: u64,
    peaks: Vec<Node>,
}

impl Tree {
    /// The tree of `size` leaves with these peaks, lowest first, if there can be one.
    pub fn new(pool: Pool, size: u64, peaks: Vec<Node>) -> Option<Self> {
        let is_sound = size < 1 << DEPTH
            && peaks.len() == size.count_ones() as usize
            && peaks.iter().all(|peak| is_node(pool, peak));
        is_sound.then_some(Self { size, peaks })
    }

    /// Reads the encoding that nodes call `finalState`: the last one or two leaves, and then at each
    /// level the complete node to their left, if there is one.
    pub fn from_final_state(pool: Pool, mut bytes: &[u8]) -> Option<Self> {
        fn optional_node(reader: impl Read) -> io::Result<Option<Node>> {
            Optional::read(reader, |mut reader| {
                let mut node = Node::default();
                reader.read_exact(&mut node).map(|()| node)
            })
        }
        let leaves = [optional_node(&mut bytes).ok()?, optional_node(&mut bytes).ok()?];
        let parents = Vector::read(&mut bytes, |reader| optional_node(reader)).ok()?;
        if parents.len() >= DEPTH.into() {
            return None;
        }
        // The last pair of leaves is unhashed, so their parent may carry upwards.
        let (mut levels, mut carry) = match leaves {
            [Some(left), Some(right)] => (vec![None], Some(combine(pool, 0, &left, &right)?)),
            [left, None] => (vec![left], None),
            [None, Some(_)] => return None,
        };
        for (level, parent) in (1..).zip(parents) {
            if let (Some(left), Some(right)) = (parent, carry) {
                carry = Some(combine(pool, level, &left, &right)?);
                levels.push(None);
            } else {
                levels.push(parent.or(carry.take()));
            }
        }
        levels.push(carry);
        let size = (0..).zip(&levels).filter_map(|(level, peak)| peak.map(|_| 1u64 << level)).sum();
        Self::new(pool, size, levels.into_iter().flatten().collect())
    }

    /// The number of its leaves.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Its peaks, lowest first.
    pub fn peaks(&self) -> &[Node] {
        &self.peaks
    }

    /// Each peak with its address.
    pub fn each_peak(&self) -> impl Iterator<Item = (Address, Node)> {
        peaks(self.size).zip(self.peaks.iter().copied())
    }

    /// The peak at `level`, if it has one.
    pub fn peak_at(&self, level: u8) -> Option<&Node> {
        let lower = (self.size % (1 << level)).count_ones();
        self.peaks.get(lower as usize).filter(|_| self.size >> level & 1 == 1)
    }

    /// At each level, the node above the first free position. The last is the root.
    pub fn edge(&self, pool: Pool) -> Vec<Node> {
        let mut edge = vec![empty(pool, 0)];
        for level in 0..DEPTH {
            let below = edge[usize::from(level)];
            let parent = match self.peak_at(level) {
                Some(peak) => combine(pool, level, peak, &below),
                None => combine(pool, level, &below, &empty(pool, level)),
            };
            edge.push(parent.expect("every peak is a node"));
        }
        edge
    }
}
