//! An index: equal-sized segments on disk, of which the newest are also kept in memory.
//!
//! Nearly every request is for the newest rows, and reading their index costs more than computing
//! on it, even from the page cache. Older segments stream from disk.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
};

use crate::error::Result;
use crate::item_file::ItemFile;

const _: () = assert!(cfg!(target_endian = "little"), "indexes are stored in native byte order");

pub(super) type Segment = Arc<Vec<u32>>;

/// Only the store's one writer adds to or cuts an index, so the cache never holds a stale segment.
pub(super) struct Index {
    file: ItemFile,
    /// A segment is read and checked in this many blocks.
    blocks: u64,
    block_words: usize,
    capacity: u64,
    newest: Mutex<BTreeMap<u64, Segment>>,
}

impl Index {
    /// Opens the index, to keep `capacity` segments in memory.
    pub(super) fn open(
        folder: &Path,
        name: &str,
        blocks: usize,
        block_words: usize,
        capacity: u64,
    ) -> Result<Self> {
        let file = ItemFile::open(folder, name, 4 * block_words)?;
        Ok(Self { file, blocks: blocks as u64, block_words, capacity, newest: Mutex::default() })
    }

    fn newest(&self) -> MutexGuard<'_, BTreeMap<u64, Segment>> {
        self.newest.lock().expect("nothing panics under this lock")
    }

    /// The number of whole segments.
    pub(super) fn len(&self) -> Result<u64> {
        Ok(self.file.len()? / self.blocks)
    }

    pub(super) fn write(&self, number: u64, segment: Vec<u32>) -> Result<()> {
        self.file.write(number * self.blocks, bytemuck::cast_slice(&segment))?;
        self.keep(number, segment);
        Ok(())
    }

    fn keep(&self, number: u64, segment: Vec<u32>) {
        let mut newest = self.newest();
        newest.insert(number, Arc::new(segment));
        if newest.len() as u64 > self.capacity {
            newest.pop_first();
        }
    }

    /// Loads the newest segment that there is room for and that is not in memory yet. Returns
    /// whether there was one.
    pub(super) fn warm_one(&self) -> Result<bool> {
        let count = self.len()?;
        let next =
            self.newest().first_key_value().map_or(count, |(&first, _)| first).checked_sub(1);
        let Some(number) = next.filter(|number| count - number <= self.capacity) else {
            return Ok(false);
        };
        let mut segment = vec![0; self.blocks as usize * self.block_words];
        for (block, words) in segment.chunks_exact_mut(self.block_words).enumerate() {
            self.read(number, block, words)?;
        }
        self.keep(number, segment);
        Ok(true)
    }

    pub(super) fn in_memory(&self, number: u64) -> Option<Segment> {
        self.newest().get(&number).cloned()
    }

    /// Reads one block of a segment from disk.
    pub(super) fn read(&self, number: u64, block: usize, words: &mut [u32]) -> Result<()> {
        self.file.read_into(number * self.blocks + block as u64, bytemuck::cast_slice_mut(words))
    }

    /// Keeps the first `count` segments.
    pub(super) fn truncate(&self, count: u64) -> Result<()> {
        self.newest().retain(|&number, _| number < count);
        self.file.truncate(count * self.blocks)
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.file.sync()
    }
}
