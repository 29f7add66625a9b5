//! A span's table of pieces, read from the tree files.
//!
//! Its entries are numbered within the span, so no stored run could serve two spans. A private fetch encodes them
//! for itself, which is affordable because there is one entry for 16 outputs.

use std::{ops::Range, sync::Arc};

use pirana::RUN_ENTRIES;
use zcash_omr_protocol::{
    PerPool,
    paths::{Pieces, SHARD_LEVEL},
    tree::PIECE_LEVEL,
};

use super::tree::Tree;
use crate::{
    error::Result,
    table::{Encoding, Table},
};

const RUN: u64 = RUN_ENTRIES as u64;

pub(super) struct SpanPieces {
    pub(super) pieces: Pieces,
    /// The leaves of each tree at the span's end.
    pub(super) sizes: PerPool<u64>,
    pub(super) trees: Arc<PerPool<Tree>>,
}

impl SpanPieces {
    /// The entries with these numbers, end to end, as far as the table goes.
    pub(super) fn entries(&self, numbers: Range<u64>) -> Result<Vec<u8>> {
        let count = numbers.end.min(self.pieces.count()) - numbers.start;
        let mut entries = Vec::with_capacity(count as usize * Pieces::ENTRY_BYTES);
        let mut earlier = 0;
        for (pool, tree) in self.trees.iter() {
            let all = self.pieces.indices(pool);
            let index = |number: u64| all.end.min(all.start + number.saturating_sub(earlier));
            let indices = index(numbers.start)..index(numbers.end);
            earlier += all.end - all.start;
            if indices.is_empty() {
                continue;
            }
            // An entry has siblings from the rest of its shard.
            let shard_end = (indices.end << PIECE_LEVEL).next_multiple_of(1 << SHARD_LEVEL);
            let nodes =
                tree.nodes(indices.start << PIECE_LEVEL..shard_end.min(self.sizes[pool]))?;
            for index in indices {
                entries.extend(self.pieces.entry(pool, index, |address| nodes.get(address)));
            }
        }
        Ok(entries)
    }

    pub(super) fn into_table(self) -> Table {
        let encode = move |run: u64| {
            let entries = self.entries(run * RUN..(run + 1) * RUN)?;
            Ok(Arc::new(Encoding::Entries(Pieces::ENTRY_BYTES).encode(run, &entries)))
        };
        Table { stored: None, stored_end: 0, encode: Box::new(encode) }
    }
}
