//! Encoded runs on disk.

use std::ops::Range;

use super::Encoding;
use crate::{
    error::{Error, Result},
    item_file::{Advice, ItemFile},
};

const _: () = assert!(cfg!(target_endian = "little"), "runs are stored in native byte order");

/// Consecutive runs, in files whose items are blocks.
pub(crate) struct Stored {
    pub(crate) encoding: Encoding,
    first_run: u64,
    /// Each has one run, but for the last, which has all the rest.
    files: Vec<ItemFile>,
}

impl Stored {
    pub(crate) fn new(encoding: Encoding, first_run: u64, files: Vec<ItemFile>) -> Self {
        Self { encoding, first_run, files }
    }

    /// A run's file, and its blocks there.
    fn place(&self, run: u64) -> (&ItemFile, Range<u64>) {
        let (earlier, blocks) = (run - self.first_run, self.encoding.run_blocks() as u64);
        let file = earlier.min(self.files.len() as u64 - 1);
        let first = (earlier - file) * blocks;
        (&self.files[file as usize], first..first + blocks)
    }

    /// The whole runs that the files hold.
    pub(crate) fn runs(&self) -> Result<Range<u64>> {
        let last = self.first_run + self.files.len() as u64 - 1;
        Ok(self.first_run..last + self.place(last).0.len()? / self.encoding.run_blocks() as u64)
    }

    pub(crate) fn read_block(&self, run: u64, block: usize, words: &mut [i16]) -> Result<()> {
        let (file, blocks) = self.place(run);
        file.read_into(blocks.start + block as u64, bytemuck::cast_slice_mut(words))
    }

    /// What to tell those who needed a block that could not be read.
    pub(crate) fn corrupt(&self, run: u64, block: usize) -> Error {
        let (file, blocks) = self.place(run);
        file.corrupt(blocks.start + block as u64)
    }

    /// All of a run's items, end to end.
    pub(crate) fn items(&self, run: u64) -> Result<Vec<u8>> {
        let mut words = vec![0; self.encoding.run_blocks() * self.encoding.block_words()];
        for (block, words) in words.chunks_exact_mut(self.encoding.block_words()).enumerate() {
            self.read_block(run, block, words)?;
        }
        Ok(self.encoding.decode(run, &words))
    }

    pub(crate) fn advise(&self, runs: Range<u64>, advice: Advice) {
        for (file, blocks) in runs.map(|run| self.place(run)) {
            file.advise(blocks, advice);
        }
    }

    pub(super) fn write(&self, run: u64, items: &[u8]) -> Result<()> {
        let (file, blocks) = self.place(run);
        file.write(blocks.start, bytemuck::cast_slice(&self.encoding.encode(run, items)))
    }

    /// Whether the files end where this run would start.
    pub(super) fn ends_at(&self, run: u64) -> Result<bool> {
        let (file, blocks) = self.place(run);
        file.ends_at(blocks.start)
    }

    /// Drops this run, and those after it.
    pub(super) fn truncate(&self, run: u64) -> Result<()> {
        let (file, blocks) = self.place(run);
        file.truncate(blocks.start)
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.files.iter().try_for_each(ItemFile::sync)
    }
}
