//! A span's table of pieces, read from the tree files.
//!
//! Its entries are numbered within the span, so no index could serve two spans. A private fetch encodes each
//! block as it needs it, which is affordable because there is one entry for 16 outputs.

use std::{
    ops::Range,
    sync::atomic::{AtomicBool, Ordering},
};

use pirana::{Layout, RUN_ENTRIES, Run, Server};
use zcash_omr_protocol::{
    Kind, PerPool,
    paths::{Pieces, SHARD_LEVEL},
    tree::PIECE_LEVEL,
};

use super::{board::checked_query, tree::Tree, view::refuse};
use crate::error::{Error, Result};

const RUN: u64 = RUN_ENTRIES as u64;

pub(super) struct Table<'a> {
    pub(super) pieces: Pieces,
    /// The leaves of each tree at the span's end.
    pub(super) sizes: PerPool<u64>,
    pub(super) trees: &'a PerPool<Tree>,
}

/// The query in a message, if it has the size that its table and batch give.
pub(super) fn query_in<'a>(
    pieces: &Pieces,
    batch: usize,
    message: &'a [u8],
) -> Result<(Layout, &'a [u8])> {
    if pieces.count() == 0 {
        return refuse("the range has no outputs");
    }
    let layout = Layout::multi(Pieces::ENTRY_BYTES, batch)?;
    Ok((layout, checked_query(&layout, &Layout::runs_of(&(0..pieces.count())), message)?))
}

impl Table<'_> {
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

    /// The answer message for a query message.
    pub(super) fn fetch(
        &self,
        server: &Server,
        batch: usize,
        message: &[u8],
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let (layout, query) = query_in(&self.pieces, batch, message)?;
        let numbers = Layout::runs_of(&(0..self.pieces.count()));
        let lay_out = |run: u64| {
            require_wanted(cancelled)?;
            let entries = self.entries(run * RUN..(run + 1) * RUN)?;
            let entries: Vec<&[u8]> = entries.chunks_exact(Pieces::ENTRY_BYTES).collect();
            Ok(Run::new(&layout, run, &entries))
        };
        let runs = numbers.clone().map(lay_out).collect::<Result<_>>()?;
        let answer = server.answer(&layout, numbers, query, &Unencoded { server, runs, cancelled });
        Ok(Kind::Answer.seal(&answer?))
    }
}

fn require_wanted(cancelled: &AtomicBool) -> Result<()> {
    if cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
}

/// Every run of a table, from the first.
struct Unencoded<'a> {
    server: &'a Server,
    runs: Vec<Run>,
    cancelled: &'a AtomicBool,
}

impl pirana::Database for Unencoded<'_> {
    type Error = Error;

    fn block<'a>(&'a self, run: u64, chunk: usize, buffer: &'a mut [u32]) -> Result<&'a [u32]> {
        require_wanted(self.cancelled)?;
        self.server.encode_block(&self.runs[run as usize], chunk, buffer);
        Ok(buffer)
    }
}
