//! Merkle paths. These types are part of the saved state's format.
//!
//! A note's witness is its path up to the peak above it, which never changes. The rest of the path,
//! like the anchor, follows from the tree's peaks.

use serde::{Deserialize, Serialize};

use crate::{
    Pool,
    note::Note,
    tree::{self, Address, DEPTH, Node, PIECE_LEVEL, SHARD_LEVEL},
};

/// A tree, by its size and its peaks.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Peaks {
    size: u64,
    nodes: Vec<Node>,
}

impl Peaks {
    pub(super) fn new(size: u64, node: impl Fn(Address) -> Option<Node>) -> Self {
        Self { size, nodes: tree::peaks(size).filter_map(node).collect() }
    }

    fn at(&self, level: u8) -> Option<&Node> {
        let lower = (self.size % (1 << level)).count_ones();
        self.nodes.get(lower as usize).filter(|_| self.size >> level & 1 == 1)
    }

    /// At each level, the node above the first free position. The last is the anchor.
    pub(super) fn edge(&self, pool: Pool) -> Option<Vec<Node>> {
        (0..DEPTH).try_fold(vec![tree::empty(pool, 0)], |mut edge, level| {
            let below = &edge[usize::from(level)];
            edge.push(match self.at(level) {
                Some(peak) => tree::combine(pool, level, peak, below)?,
                None => tree::combine(pool, level, below, &tree::empty(pool, level))?,
            });
            Some(edge)
        })
    }
}

/// The level of the peak above a note, in a tree of `size` leaves that has it.
fn peak_level(note: &Note, size: u64) -> Option<u8> {
    (note.position < size && size < 1 << DEPTH).then(|| (note.position ^ size).ilog2() as u8)
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Witness {
    /// From the leaf up, as far as they are known.
    siblings: Vec<Node>,
    /// The level up to which they are hashed, and the node there. `None` at the leaf.
    hashed: Option<(u8, Node)>,
}

impl Witness {
    /// Takes what `node` has of the siblings that are next. Hashing waits for [`Self::check`].
    pub(super) fn extend(
        &mut self,
        note: &Note,
        size: u64,
        node: impl Fn(Address) -> Option<Node>,
    ) {
        let levels =
            self.siblings.len().min(DEPTH.into()) as u8..peak_level(note, size).unwrap_or(0);
        self.siblings
            .extend(levels.map_while(|level| node(tree::above(level, note.position).sibling())));
    }

    /// Whether a sibling within the note's shard is missing.
    pub(super) fn needs_piece(&self, note: &Note, size: u64) -> bool {
        peak_level(note, size)
            .is_some_and(|level| self.siblings.len() < level.min(SHARD_LEVEL).into())
    }

    /// Takes the siblings in the note's piece. That has zeros for the leaves before the detector's first
    /// block, so the `public` nodes, among which are the peaks above those, come first.
    pub(super) fn extend_from_piece(
        &mut self,
        note: &Note,
        size: u64,
        piece: &[u8],
        public: impl Fn(Address) -> Option<Node>,
    ) {
        fn node(
            pool: Pool,
            given: &dyn Fn(Address) -> Option<Node>,
            address: Address,
        ) -> Option<Node> {
            given(address).or_else(|| {
                let level = u8::from(address.level());
                let (left, right) = address.children().filter(|_| level < PIECE_LEVEL)?;
                tree::combine(
                    pool,
                    level - 1,
                    &node(pool, given, left)?,
                    &node(pool, given, right)?,
                )
            })
        }
        let given = |address| {
            let place =
                || tree::piece(note.position >> PIECE_LEVEL).position(|listed| listed == address);
            public(address).or_else(|| piece.as_chunks().0.get(place()?).copied())
        };
        self.extend(note, size, |address| node(note.pool(), &given, address));
    }

    /// Keeps what is true of a tree that a reorg has cut to `size` leaves.
    pub(super) fn truncate(&mut self, note: &Note, size: u64) {
        let level = peak_level(note, size).unwrap_or(0);
        self.siblings.truncate(level.into());
        self.hashed.take_if(|(hashed, _)| *hashed > level);
    }

    /// Hashes a witness that has all of its siblings. If that does not give the peak, it forgets them
    /// and returns false.
    pub(super) fn check(&mut self, note: &Note, peaks: &Peaks) -> bool {
        let Some(top) =
            peak_level(note, peaks.size).filter(|&top| self.siblings.len() >= top.into())
        else {
            return true;
        };
        let (from, node) = self.hashed.unwrap_or((0, note.commitment));
        let peak = (from..top).try_fold(node, |node, level| {
            let sibling = &self.siblings[usize::from(level)];
            let (left, right) =
                if note.position >> level & 1 == 0 { (&node, sibling) } else { (sibling, &node) };
            tree::combine(note.pool(), level, left, right)
        });
        self.hashed = peak.map(|peak| (top, peak));
        let is_right = self.is_checked(note, peaks);
        if !is_right {
            *self = Self::default();
        }
        is_right
    }

    /// Whether the witness leads to its peak, and so to the anchor.
    pub(super) fn is_checked(&self, note: &Note, peaks: &Peaks) -> bool {
        self.hashed.is_some_and(|(level, node)| {
            peak_level(note, peaks.size) == Some(level)
                && self.siblings.len() == usize::from(level)
                && peaks.at(level) == Some(&node)
        })
    }

    /// The whole path of a checked witness, given the tree's [`Peaks::edge`].
    pub(super) fn path(&self, note: &Note, peaks: &Peaks, edge: &[Node]) -> [Node; DEPTH as usize] {
        std::array::from_fn(|level| match self.siblings.get(level) {
            Some(sibling) => *sibling,
            None if level == self.siblings.len() => edge[level],
            None => peaks
                .at(level as u8)
                .copied()
                .unwrap_or_else(|| tree::empty(note.pool(), level as u8)),
        })
    }
}

#[cfg(test)]
mod tests;
