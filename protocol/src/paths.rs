//! The tree nodes from which a wallet makes its notes' Merkle paths without a scan.
//!
//! Spending a note takes its path to the root of the note commitment tree, but asking for that path
//! would show which note it is. So a path comes in two parts:
//!
//! - A **shard** is the 1,024 leaves under one node. The roots of a page's shards are few, so every
//!   wallet downloads them all, as [`Shards`].
//! - The way from a leaf up to its shard's root is its [`Branch`]. That is in the entry of the
//!   leaf's **piece** of 16 leaves, which a wallet fetches privately from the table of [`Pieces`].
//!
//! This implements [Shards and pieces] in the detector protocol draft.
//!
//! [Shards and pieces]: crate::drafts::detector_protocol#shards-and-pieces

use std::ops::Range;

use crate::{
    Kind, Mark, PerPool, Pool, Result,
    error::error,
    tree::{self, Address, Node, PIECE_LEAVES, PIECE_LEVEL, Tree},
    wire::Reader,
};

/// The level of a shard's root.
pub const SHARD_LEVEL: u8 = 10;

/// The table of the pieces in which some blocks have leaves: Sapling's, then Orchard's, then Ironwood's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pieces {
    base: PerPool<u64>,
    end: PerPool<u64>,
}

impl Pieces {
    /// The size of an entry.
    pub const ENTRY_BYTES: usize =
        size_of::<Node>() * (2 * PIECE_LEAVES - 2 + (SHARD_LEVEL - PIECE_LEVEL) as usize);

    /// The table of the blocks after `base` up to `end`.
    pub fn new(base: &Mark, end: &Mark) -> Self {
        Self { base: base.trees, end: end.trees }
    }

    /// The indices, at [`PIECE_LEVEL`], of one pool's pieces.
    pub fn indices(&self, pool: Pool) -> Range<u64> {
        match (self.base[pool], self.end[pool]) {
            (base, end) if base < end => base >> PIECE_LEVEL..end.div_ceil(PIECE_LEAVES as u64),
            _ => 0..0,
        }
    }

    /// How many entries it has.
    pub fn count(&self) -> u64 {
        Pool::ALL.into_iter().map(|pool| self.indices(pool).count() as u64).sum()
    }

    /// The number of the entry that has this leaf, if the blocks do.
    pub fn number(&self, pool: Pool, position: u64) -> Option<u64> {
        let earlier_pools = Pool::ALL.into_iter().filter(|&other| other < pool);
        let earlier: u64 = earlier_pools.map(|other| self.indices(other).count() as u64).sum();
        (self.base[pool]..self.end[pool])
            .contains(&position)
            .then(|| earlier + (position >> PIECE_LEVEL) - self.indices(pool).start)
    }

    /// The entry of one piece. Nodes that the last block does not complete are zeros, as are those that
    /// `node` lacks because they are from before the detector's first block.
    pub fn entry(&self, pool: Pool, index: u64, node: impl Fn(Address) -> Option<Node>) -> Vec<u8> {
        let is_complete = |address: &Address| u64::from(address.max_position()) < self.end[pool];
        let nodes =
            addresses(index).map(|address| Some(address).filter(is_complete).and_then(&node));
        Vec::from_iter(nodes.map(Option::unwrap_or_default)).into_flattened()
    }
}

/// What an entry holds: each level of the piece from its leaves up, less its root, and then the sibling of
/// that root and of each node above it in the shard.
fn addresses(index: u64) -> impl Iterator<Item = Address> {
    let first = index << PIECE_LEVEL;
    let inside = (0..PIECE_LEVEL).flat_map(move |level| {
        let positions = (first..first + PIECE_LEAVES as u64).step_by(1 << level);
        positions.map(move |position| tree::above(level, position))
    });
    inside.chain((PIECE_LEVEL..SHARD_LEVEL).map(move |level| tree::above(level, first).sibling()))
}

/// The part of a leaf's Merkle path that lies within its shard. It is the detector's word until the
/// wallet has hashed it up to a root that it trusts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Branch {
    /// The leaf.
    pub leaf: Node,
    /// The sibling at each level, from the leaf up.
    pub siblings: [Node; SHARD_LEVEL as usize],
}

impl Branch {
    /// Reads the branch of the leaf at `position` from its piece's entry.
    ///
    /// # Panics
    /// If the entry is too short.
    pub fn read(entry: &[u8], position: u64) -> Self {
        let node = |wanted: Address| {
            let place = addresses(position >> PIECE_LEVEL).position(|address| address == wanted);
            entry.as_chunks().0[place.expect("an entry has the whole branch of each leaf")]
        };
        Self {
            leaf: node(tree::above(0, position)),
            siblings: std::array::from_fn(|level| {
                node(tree::above(level as u8, position).sibling())
            }),
        }
    }
}

/// The shards of one pool that some blocks complete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shards {
    /// The tree of the whole shards before them.
    pub before: Tree,
    /// The roots of the completed shards, in order.
    pub roots: Vec<Node>,
}

impl Shards {
    /// The nodes of one pool in the message: the peaks of [`Self::before`], and then [`Self::roots`].
    pub fn addresses(base: &Mark, end: &Mark, pool: Pool) -> impl Iterator<Item = Address> + use<> {
        let (first, end) = (base.trees[pool] >> SHARD_LEVEL, end.trees[pool] >> SHARD_LEVEL);
        let roots = (first..end).map(|index| Address::from_parts(SHARD_LEVEL.into(), index));
        tree::peaks(first << SHARD_LEVEL).chain(roots)
    }

    /// The size of the message, which has each pool's nodes in turn.
    pub fn message_bytes(base: &Mark, end: &Mark) -> usize {
        let nodes = Pool::ALL.into_iter().flat_map(|pool| Self::addresses(base, end, pool));
        Kind::OVERHEAD + nodes.count() * size_of::<Node>()
    }

    /// Reads the message for the blocks after `base` up to `end`.
    pub fn open(message: &[u8], base: &Mark, end: &Mark) -> Result<PerPool<Self>> {
        let mut reader = Reader::new(Kind::Shards.open(message)?);
        let shards = PerPool::try_from_fn(|pool| {
            let size = base.trees[pool] >> SHARD_LEVEL << SHARD_LEVEL;
            let nodes = reader.arrays(Self::addresses(base, end, pool).count())?;
            let (peaks, roots) = nodes.split_at(size.count_ones() as usize);
            let before = Tree::new(pool, size, peaks.to_vec())
                .ok_or_else(|| error!(Malformed, "a shard's root is no field element"))?;
            Ok(Self { before, roots: roots.to_vec() })
        })?;
        reader.finish().map(|()| shards)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(trees: [u64; 3]) -> Mark {
        Mark { height: 0, hash: [0; 32], time: 0, rows: 0, nullifiers: 0, trees: PerPool(trees) }
    }

    /// A node that spells its address.
    fn label(address: Address) -> Node {
        let mut node = [0; 32];
        node[0] = 1 + u8::from(address.level());
        node[1..9].copy_from_slice(&address.index().to_le_bytes());
        node
    }

    #[test]
    fn the_table_numbers_each_pools_pieces_in_turn() {
        let table = Pieces::new(&mark([15, 40, 32]), &mark([17, 40, 65]));
        assert_eq!(table.count(), 5);
        let numbers = |pool, positions: [u64; 4]| positions.map(|at| table.number(pool, at));
        assert_eq!(numbers(Pool::Sapling, [14, 15, 16, 17]), [None, Some(0), Some(1), None]);
        assert_eq!(numbers(Pool::Orchard, [0, 39, 40, u64::MAX]), [None; 4]);
        assert_eq!(numbers(Pool::Ironwood, [32, 47, 48, 64]), [2, 2, 3, 4].map(Some));
    }

    #[test]
    fn an_entry_gives_each_of_its_leaves_the_siblings_that_are_complete() {
        let size = 1700;
        let table = Pieces::new(&mark([0; 3]), &mark([0, 0, size]));
        for position in [0, 21, 1023, 1024, 1535, 1536, 1699] {
            let entry = table.entry(Pool::Ironwood, position >> PIECE_LEVEL, |at| Some(label(at)));
            assert_eq!(entry.len(), Pieces::ENTRY_BYTES);
            let Branch { leaf, siblings } = Branch::read(&entry, position);
            assert_eq!(leaf, label(tree::above(0, position)));
            for (level, node) in (0..).zip(siblings) {
                let sibling = tree::above(level, position).sibling();
                let is_complete = u64::from(sibling.max_position()) < size;
                assert_eq!(node, if is_complete { label(sibling) } else { [0; 32] });
            }
        }
    }
}
