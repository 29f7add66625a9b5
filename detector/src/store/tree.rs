//! A note commitment tree: every complete node, in the order in which they became so.

use std::{ops::Range, path::Path};

use rayon::prelude::*;
use zcash_omr::{
    Pool,
    internals::tree::{self, Address, DEPTH, Node, PIECE_BYTES, PIECE_LEVEL},
};

use crate::item_file::ItemFile;
use crate::{
    error::{Error, Result},
    source::Edge,
};

/// The complete nodes of a tree of `size` leaves.
fn node_count(size: u64) -> u64 {
    2 * size - u64::from(size.count_ones())
}

/// How many nodes became complete before this one.
fn rank(address: Address) -> u64 {
    node_count(address.max_position().into()) + u64::from(u8::from(address.level()))
}

pub(super) struct Tree {
    pool: Pool,
    /// Of the tree before the first block, only the peaks are known. No later leaf's path has more.
    base: Edge,
    file: ItemFile,
}

impl Tree {
    pub(super) fn open(folder: &Path, pool: Pool, base: Edge) -> Result<Self> {
        Ok(Self {
            pool,
            base,
            file: ItemFile::open(folder, &format!("{}-tree", pool.as_str()), 32)?,
        })
    }

    /// The items of the file when the tree has `size` leaves.
    fn items(&self, size: u64) -> u64 {
        node_count(size) - node_count(self.base.size)
    }

    /// Whether the file backs a tree of each size.
    pub(super) fn backs(&self) -> Result<impl Fn(u64) -> bool + use<>> {
        let (first, stored) = (self.base.size, node_count(self.base.size) + self.file.len()?);
        Ok(move |size| (first..1 << DEPTH).contains(&size) && node_count(size) <= stored)
    }

    /// A node that is complete, or zeros for one that is older than the first block and no peak then.
    fn node(&self, address: Address) -> Result<Node> {
        let mut node = Node::default();
        if let Some(item) = rank(address).checked_sub(node_count(self.base.size)) {
            self.file.read_into(item, &mut node)?;
        } else if let Some(place) = tree::peaks(self.base.size).position(|peak| peak == address) {
            node = self.base.peaks.as_chunks().0[place];
        }
        Ok(node)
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

    /// The peaks at both ends of `sizes`, and between them the nodes from level `lowest` up.
    pub(super) fn effects(&self, sizes: Range<u64>, lowest: u8) -> Result<Vec<u8>> {
        let each = |addresses: &mut dyn Iterator<Item = Address>| {
            Ok::<_, Error>(
                addresses
                    .map(|address| self.node(address))
                    .collect::<Result<Vec<_>>>()?
                    .into_flattened(),
            )
        };
        let between = match lowest {
            0 => self.file.read(self.items(sizes.start)..self.items(sizes.end))?,
            _ => each(&mut tree::completed(sizes.clone(), lowest))?,
        };
        Ok([each(&mut tree::peaks(sizes.start))?, between, each(&mut tree::peaks(sizes.end))?]
            .concat())
    }

    /// The pieces of the shard that starts with `leaves`, in the tree that ends with them.
    pub(super) fn pieces(&self, leaves: Range<u64>) -> Result<Vec<u8>> {
        let known = leaves.start.max(self.base.size);
        let stored = self.file.read(self.items(known)..self.items(leaves.end))?;
        let numbers = leaves.start >> PIECE_LEVEL..leaves.end.div_ceil(1 << PIECE_LEVEL);
        let mut pieces = Vec::with_capacity(numbers.clone().count() * PIECE_BYTES);
        for address in numbers.flat_map(tree::piece) {
            pieces.extend(match rank(address).checked_sub(node_count(known)) {
                Some(place) => {
                    stored.as_chunks().0.get(place as usize).copied().unwrap_or_default()
                }
                None => self.node(address)?,
            });
        }
        Ok(pieces)
    }

    pub(super) fn truncate(&self, size: u64) -> Result<()> {
        self.file.truncate(self.items(size))
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.file.sync()
    }
}
