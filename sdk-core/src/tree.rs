//! The note commitment trees, as wallets and detectors share them.
//!
//! Only **complete** nodes travel: those with a leaf at every position below them, which never change.
//! A tree of n leaves is one complete subtree for each bit of n, and their roots are its **peaks**.

use std::ops::Range;

pub use incrementalmerkletree::Address;
use incrementalmerkletree::{Hashable, Level};
use orchard::tree::MerkleHashOrchard;

use crate::Pool;

/// A node of either pool's tree.
pub type Node = [u8; 32];

/// The pools, in the order of every pair.
pub const POOLS: [Pool; 2] = [Pool::Sapling, Pool::Ironwood];
/// The level of the root.
pub const DEPTH: u8 = 32;
/// Nodes from this level up are public. It is the level of librustzcash's shards.
pub const SHARD_LEVEL: u8 = 16;
/// A **piece** has the leaves under one node of this level, so that a shard's pieces fill one run.
pub const PIECE_LEVEL: u8 = 4;
/// The size of a piece: its leaves, and then the siblings on the way to the shard's root.
pub const PIECE_BYTES: usize = 32 * ((1 << PIECE_LEVEL) + (SHARD_LEVEL - PIECE_LEVEL) as usize);

/// A pool's place in [`POOLS`].
pub fn pool_index(pool: Pool) -> usize {
    usize::from(pool == Pool::Ironwood)
}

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

/// The nodes from level `lowest` up that become complete as a tree grows through `sizes`, in the
/// order in which they do.
pub fn completed(sizes: Range<u64>, lowest: u8) -> impl Iterator<Item = Address> {
    ((sizes.start >> lowest) + 1..=sizes.end >> lowest).flat_map(move |count| {
        (lowest..=lowest + count.trailing_zeros() as u8)
            .map(move |level| above(level, (count << lowest) - 1))
    })
}

/// The nodes of a piece. A detector gives zeros for those that are not complete.
pub fn piece(number: u64) -> impl Iterator<Item = Address> {
    let first = number << PIECE_LEVEL;
    let leaves = (first..first + (1 << PIECE_LEVEL)).map(|position| above(0, position));
    leaves.chain((PIECE_LEVEL..SHARD_LEVEL).map(move |level| above(level, first).sibling()))
}

/// Whether the bytes are a field element, as every node is.
pub fn is_node(pool: Pool, node: &Node) -> bool {
    match pool {
        Pool::Sapling => sapling::Node::from_bytes(*node).is_some().into(),
        Pool::Ironwood => MerkleHashOrchard::from_bytes(node).is_some().into(),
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
        Pool::Ironwood => {
            parent(level, [left, right].map(|node| MerkleHashOrchard::from_bytes(node).into()))
                .map(|node: MerkleHashOrchard| node.to_bytes())
        }
    }
}

/// The node at `level` with no leaf below it.
pub(crate) fn empty(pool: Pool, level: u8) -> Node {
    match pool {
        Pool::Sapling => sapling::Node::empty_root(Level::from(level)).to_bytes(),
        Pool::Ironwood => MerkleHashOrchard::empty_root(Level::from(level)).to_bytes(),
    }
}
