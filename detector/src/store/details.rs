//! Every output's details by its number: in the clear in `details`, and for PIRANA in `details-index`.
//!
//! A full run never changes, and is in the index. The open one is encoded on request, once for each tip.

use std::{
    ops::Range,
    path::Path,
    sync::{Arc, Mutex, atomic::AtomicBool},
};

use omr_ring::kernel::Isa;
use pirana::{Layout, RUN_ENTRIES, Server};
use zcash_omr_protocol::{Detail, Kind};

use super::{
    board::checked_query,
    index::{Index, Segment},
    runs::Runs,
};
use crate::{error::Result, item_file::ItemFile};

const RUN: u64 = RUN_ENTRIES as u64;

/// What a request reads the table as of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    /// The count of rollbacks.
    pub(super) generation: u64,
    /// The number after that of the last output.
    pub(super) end: u64,
}

struct OpenRun {
    stamp: Stamp,
    segment: Segment,
}

pub(super) struct Details {
    /// The number of the first output.
    first: u64,
    file: ItemFile,
    layout: Layout,
    server: Server,
    index: Index,
    open: Mutex<Option<OpenRun>>,
}

impl Details {
    /// Opens the table that starts at output number `first`, to keep `cache_bytes` of its index in memory.
    pub(super) fn open(folder: &Path, first: u64, cache_bytes: u64) -> Result<Self> {
        let layout = Layout::multi(Detail::BYTES, 1)?;
        let (chunks, block_words) = (layout.chunks(), layout.block_words());
        let cached_runs = cache_bytes / (4 * chunks * block_words) as u64;
        Ok(Self {
            first,
            file: ItemFile::open(folder, "details", Detail::BYTES)?,
            layout,
            server: Server::new(Isa::detect()),
            index: Index::open(folder, "details-index", chunks, block_words, cached_runs)?,
            open: Mutex::default(),
        })
    }

    /// The run that the index starts with.
    fn origin(&self) -> u64 {
        self.first / RUN
    }

    /// The number after that of the last output that the files can back.
    pub(super) fn stored(&self) -> Result<u64> {
        let open_run = self.origin() + self.index.len()?;
        Ok((self.first + self.file.len()?).min((open_run + 1) * RUN - 1))
    }

    /// Writes details from number `first`, and indexes each run that they complete.
    pub(super) fn append(&self, first: u64, details: &[Detail]) -> Result<()> {
        let encoded: Vec<Vec<u8>> = details.iter().map(Detail::to_bytes).collect();
        self.file.write(first - self.first, &encoded.concat())?;
        let end = first + details.len() as u64;
        (first / RUN..end / RUN)
            .try_for_each(|run| self.index.write(run - self.origin(), self.encode_run(run, end)?))
    }

    /// The details of these outputs, end to end.
    pub(super) fn read(&self, numbers: Range<u64>) -> Result<Vec<u8>> {
        self.file.read(numbers.start - self.first..numbers.end - self.first)
    }

    /// Places before the first output, and from `end` on, are zeros.
    fn encode_run(&self, run: u64, end: u64) -> Result<Vec<u32>> {
        let held = self.first.max(run * RUN)..end.min((run + 1) * RUN);
        let mut entries = vec![&[0; Detail::BYTES][..]; (held.start - run * RUN) as usize];
        let details = self.read(held)?;
        entries.extend(details.chunks_exact(Detail::BYTES));
        Ok(self.server.encode_run(&self.layout, run, &entries))
    }

    fn open_run(&self, stamp: Stamp) -> Result<Segment> {
        // Held while encoding, so that requests which come together share the work.
        let mut open = self.open.lock().expect("nothing panics under this lock");
        let segment = match open.take().filter(|open| open.stamp == stamp) {
            Some(open) => open.segment,
            None => Arc::new(self.encode_run(stamp.end / RUN, stamp.end)?),
        };
        *open = Some(OpenRun { stamp, segment: segment.clone() });
        Ok(segment)
    }

    /// The query in a message, if it has the size that its range and batch give.
    pub(super) fn query_in<'a>(
        numbers: &Range<u64>,
        batch: usize,
        message: &'a [u8],
    ) -> Result<(Layout, &'a [u8])> {
        let layout = Layout::multi(Detail::BYTES, batch)?;
        Ok((layout, checked_query(&layout, &Layout::runs_of(numbers), message)?))
    }

    /// The answer message for a query message.
    pub(super) fn fetch(
        &self,
        numbers: &Range<u64>,
        stamp: Stamp,
        batch: usize,
        message: &[u8],
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let ((layout, query), runs) =
            (Self::query_in(numbers, batch, message)?, Layout::runs_of(numbers));
        let in_memory = |run: u64| match run < stamp.end / RUN {
            true => Ok(self.index.in_memory(run - self.origin())),
            false => self.open_run(stamp).map(Some),
        };
        let database = Runs::new(&self.index, self.origin(), &runs, cancelled, in_memory)?;
        Ok(Kind::Answer.seal(&self.server.answer(&layout, runs, query, &database)?))
    }

    /// Keeps the outputs before number `end`.
    pub(super) fn truncate(&self, end: u64) -> Result<()> {
        self.file.truncate(end - self.first)?;
        self.index.truncate(end / RUN - self.origin())
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.file.sync()?;
        self.index.sync()
    }

    /// Brings one more run into memory. Returns whether there was any.
    pub(super) fn warm(&self) -> Result<bool> {
        self.index.warm_one()
    }
}
