//! One of the tables that wallets look things up in, encoded for PIRANA.
//!
//! It grows by **units**: a run of records, a sheet of nullifiers or a shard of a tree. A full unit
//! never changes, and is in an index. The open one is encoded on request, once for each tip.

use std::{
    ops::Range,
    path::Path,
    sync::{Arc, Mutex, atomic::AtomicBool},
};

use omr_ring::kernel::Isa;
use pirana::{Layout, RUN_ENTRIES, Server};
use zcash_omr::internals::Table;

use super::{
    index::{Index, Segment},
    runs::Runs,
};
use crate::error::Result;

/// Gives the entries, end to end, of the unit that holds these items. They start the unit.
pub(super) trait Entries: Fn(Range<u64>) -> Result<Vec<u8>> {}
impl<F: Fn(Range<u64>) -> Result<Vec<u8>>> Entries for F {}

/// What a request reads a table as of: the count of rollbacks, and of the table's items.
pub(super) type Stamp = (u64, u64);

pub(super) struct EncodedTable {
    table: Table,
    layout: Layout,
    server: Server,
    index: Index,
    /// The unit that the index starts with.
    origin: u64,
    open: Mutex<Option<(Stamp, Vec<Segment>)>>,
}

impl EncodedTable {
    /// Opens the table whose items start at number `first`, to keep `cache_bytes` of it in memory.
    pub(super) fn open(folder: &Path, table: Table, first: u64, cache_bytes: u64) -> Result<Self> {
        let layout = table.layout(1)?;
        let cached_runs = cache_bytes / (4 * layout.chunks() * layout.block_words()) as u64;
        let name = format!("{}-index", table.name());
        Ok(Self {
            table,
            layout,
            server: Server::new(Isa::detect()),
            index: Index::open(folder, &name, layout.chunks(), layout.block_words(), cached_runs)?,
            origin: first / table.unit().0,
            open: Mutex::default(),
        })
    }

    /// The runs of the index that these many items fill.
    fn full_runs(&self, items: u64) -> u64 {
        let (unit_items, unit_runs) = self.table.unit();
        (items / unit_items - self.origin) * unit_runs
    }

    /// The most items that the index can back.
    pub(super) fn stored(&self) -> Result<u64> {
        let (unit_items, unit_runs) = self.table.unit();
        Ok((self.origin + self.index.len()? / unit_runs + 1) * unit_items - 1)
    }

    fn encode(&self, items: Range<u64>, entries: impl Entries) -> Result<Vec<Vec<u32>>> {
        let (unit_items, unit_runs) = self.table.unit();
        let (first_run, entry_bytes) =
            (items.start / unit_items * unit_runs, self.table.entry_bytes());
        let entries = entries(items)?;
        let runs =
            entries.chunks(RUN_ENTRIES * entry_bytes).zip(first_run..).map(|(run, number)| {
                self.server.encode_run(
                    &self.layout,
                    number,
                    &run.chunks(entry_bytes).collect::<Vec<_>>(),
                )
            });
        Ok(runs.collect())
    }

    /// Indexes each unit that these items complete.
    pub(super) fn append(&self, items: Range<u64>, entries: impl Entries) -> Result<()> {
        let unit_items = self.table.unit().0;
        for first in
            (items.start / unit_items..items.end / unit_items).map(|unit| unit * unit_items)
        {
            for (run, number) in self
                .encode(first..first + unit_items, &entries)?
                .into_iter()
                .zip(self.full_runs(first)..)
            {
                self.index.write(number, run)?;
            }
        }
        Ok(())
    }

    /// Keeps the items before number `end`.
    pub(super) fn truncate(&self, end: u64) -> Result<()> {
        self.index.truncate(self.full_runs(end))
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.index.sync()
    }

    /// Brings one more run into memory. Returns whether there was any.
    pub(super) fn warm(&self) -> Result<bool> {
        self.index.warm_one()
    }

    pub(super) fn answer(
        &self,
        (layout, runs, query): (&Layout, Range<u64>, &[u8]),
        stamp @ (_, items): Stamp,
        entries: impl Entries,
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let (unit_items, unit_runs) = self.table.unit();
        let (origin, full) = (self.origin * unit_runs, self.full_runs(items));
        let mut open = Vec::new();
        if runs.end > origin + full {
            // Held while encoding, so that requests which come together share the work.
            let mut cached = self.open.lock().expect("nothing panics under this lock");
            open = match cached.take_if(|(cached, _)| *cached == stamp) {
                Some((_, open)) => open,
                None => self
                    .encode(items - items % unit_items..items, entries)?
                    .into_iter()
                    .map(Arc::new)
                    .collect(),
            };
            *cached = Some((stamp, open.clone()));
        }
        let in_memory = |run: u64| match (run - origin).checked_sub(full) {
            Some(place) => Ok(Some(open[place as usize].clone())),
            None => Ok(self.index.in_memory(run - origin)),
        };
        let database = Runs::new(&self.index, origin, &runs, cancelled, in_memory)?;
        self.server.answer(layout, runs, query, &database)
    }
}
