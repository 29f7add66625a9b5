//! A note commitment tree: every complete node, in the order in which they became so.

use std::{io::Write, ops::Range, path::Path};

use rayon::prelude::*;
use zcash_encoding::{Optional, Vector};
use zcash_omr_protocol::{
    Pool,
    tree::{self, Address, DEPTH, Node, PIECE_LEVEL},
};

use crate::{
    error::{Error, Result},
    item_file::ItemFile,
    source::FinalState,
};

/// The complete nodes of a tree of `size` leaves.
fn node_count(size: u64) -> u64 {
    2 * size - u64::from(size.count_ones())
}

/// How many nodes became complete before this one.
fn rank(address: Address) -> u64 {
    node_count(address.max_position().into()) + u64::from(u8::from(address.level()))
}

/// The nodes that some leaves complete, and those to their left that the leaves' paths have.
pub(super) struct Nodes {
    /// The tree before the leaves.
    before: tree::Tree,
    /// In the file's order.
    completed: Vec<u8>,
}

impl Nodes {
    pub(super) fn get(&self, address: Address) -> Option<Node> {
        match rank(address).checked_sub(node_count(self.before.size())) {
            Some(item) => self.completed.as_chunks().0.get(item as usize).copied(),
            None => peak(&self.before, address),
        }
    }
}

fn peak(tree: &tree::Tree, address: Address) -> Option<Node> {
    tree.each_peak().find_map(|(peak, node)| (peak == address).then_some(node))
}

pub(super) struct Tree {
    pool: Pool,
    /// Of the tree before the first block, only the right edge is known. No later leaf's path has more.
    base: FinalState,
    file: ItemFile,
}

impl Tree {
    pub(super) fn open(folder: &Path, pool: Pool, base: FinalState) -> Result<Self> {
        Ok(Self {
            pool,
            base,
            file: ItemFile::open(folder, &format!("{}-tree", pool.as_str()), 32)?,
        })
    }

    /// The items of the file when the tree has `size` leaves.
    fn items(&self, size: u64) -> u64 {
        node_count(size) - node_count(self.base.tree().size())
    }

    /// Whether the file backs a tree of each size.
    pub(super) fn backs(&self) -> Result<impl Fn(u64) -> bool + use<>> {
        let (first, stored) =
            (self.base.tree().size(), node_count(self.base.tree().size()) + self.file.len()?);
        Ok(move |size| (first..1 << DEPTH).contains(&size) && node_count(size) <= stored)
    }

    /// A node that became complete after the base, or is one of the base's peaks.
    pub(super) fn node(&self, address: Address) -> Result<Node> {
        let base = self.base.tree();
        let Some(item) = rank(address).checked_sub(node_count(base.size())) else {
            return Ok(peak(base, address).expect("no later leaf needs another old node"));
        };
        let mut node = Node::default();
        self.file.read_into(item, &mut node).map(|()| node)
    }

    /// The nodes of the leaves at these positions, in one read. Of leaves before the first block, only
    /// the peaks are known.
    pub(super) fn nodes(&self, leaves: Range<u64>) -> Result<Nodes> {
        let first = leaves.start.max(self.base.tree().size());
        let completed = self.file.read(self.items(first)..self.items(leaves.end))?;
        Ok(Nodes { before: self.at(first)?, completed })
    }

    /// Adds leaves to the tree of `size`, hashing on every core.
    pub(super) fn append(&self, size: u64, leaves: Vec<Node>) -> Result<()> {
        let end = size + leaves.len() as u64;
        if end >= 1 << DEPTH {
            return Err(Error::Source(format!("the {} tree is full", self.pool.as_str())));
        }
        let mut added = vec![Node::default(); (node_count(end) - node_count(size)) as usize];
        let mut nodes = leaves;
        for level in 0..DEPTH {
            let first = tree::above(level, size);
            for (node, index) in nodes.iter().zip(first.index()..) {
                let address = Address::from_parts(level.into(), index);
                added[(rank(address) - node_count(size)) as usize] = *node;
            }
            if first.is_right_child() && !nodes.is_empty() {
                nodes.insert(0, self.node(first.sibling())?);
            }
            let parents = nodes
                .par_chunks_exact(2)
                .map(|pair| tree::combine(self.pool, level, &pair[0], &pair[1]));
            nodes = (parents.collect::<Option<_>>())
                .ok_or_else(|| Error::Source("a note commitment is no field element".into()))?;
        }
        self.file.write(self.items(size), added.as_flattened())
    }

    /// The tree when it had `size` leaves.
    pub(super) fn at(&self, size: u64) -> Result<tree::Tree> {
        let peaks = tree::peaks(size).map(|peak| self.node(peak)).collect::<Result<_>>()?;
        tree::Tree::new(self.pool, size, peaks).ok_or_else(|| self.file.corrupt(self.items(size)))
    }

    /// The roots of the pieces with these indices.
    pub(super) fn piece_roots(&self, pieces: Range<u64>) -> Result<Vec<Node>> {
        pieces.map(|index| self.node(Address::from_parts(PIECE_LEVEL.into(), index))).collect()
    }

    /// The tree of `size` leaves as a node's `finalState`: the last one or two leaves, and then at each
    /// level the complete node to their left, if there is one.
    pub(super) fn final_state(&self, size: u64) -> Result<Vec<u8>> {
        if size == self.base.tree().size() {
            return Ok(self.base.bytes().to_vec());
        }
        let last = tree::above(0, size - 1);
        let to_the_left = |level| {
            let above = tree::above(level, size - 1);
            above.is_right_child().then(|| self.node(above.sibling())).transpose()
        };
        let leaves = match to_the_left(0)? {
            Some(left) => [Some(left), Some(self.node(last)?)],
            None => [Some(self.node(last)?), None],
        };
        let parents = (1..DEPTH).map(to_the_left).collect::<Result<Vec<_>>>()?;

        let write = |bytes: &mut &mut Vec<u8>, node: &Option<Node>| {
            Optional::write(bytes, *node, |bytes, node| bytes.write_all(&node))
        };
        let mut bytes = Vec::new();
        (leaves.iter().try_for_each(|leaf| write(&mut &mut bytes, leaf)))
            .and_then(|()| Vector::write(&mut bytes, &parents, write))
            .expect("a vector takes any bytes");
        Ok(bytes)
    }

    pub(super) fn truncate(&self, size: u64) -> Result<()> {
        self.file.truncate(self.items(size))
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.file.sync()
    }
}
