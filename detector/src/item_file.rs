use std::{
    fs::File,
    io::{self, IoSliceMut},
    ops::Range,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use crate::{
    error::{At, Error, Result},
    files,
};

const CHECKSUM_BYTES: usize = 4;

/// A hint to the system's page cache.
#[derive(Clone, Copy)]
pub(crate) enum Advice {
    WillNeed,
    DontNeed,
}

/// A flat file of equal-sized items, each followed by the CRC-32 of its number and its bytes.
///
/// Reads are positioned and not mapped, so a failing disk is an error and not a signal, and a
/// query's memory does not grow with the bytes that it streams.
pub(crate) struct ItemFile {
    file: File,
    path: PathBuf,
    item_bytes: usize,
    /// Whether its items can be had again from the chain.
    is_derived: bool,
}

fn checksum(number: u64, item: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&number.to_le_bytes());
    hasher.update(item);
    hasher.finalize().to_le_bytes()
}

fn write_items(file: &File, item_bytes: usize, first: u64, items: &[u8]) -> io::Result<()> {
    const BUFFER_BYTES: usize = 1 << 18;
    let (per_write, stride) = (BUFFER_BYTES.div_ceil(item_bytes), item_bytes + CHECKSUM_BYTES);
    let mut buffer = Vec::with_capacity(per_write * stride);
    for (items, first) in items.chunks(per_write * item_bytes).zip((first..).step_by(per_write)) {
        buffer.clear();
        for (item, number) in items.chunks_exact(item_bytes).zip(first..) {
            buffer.extend(item);
            buffer.extend(checksum(number, item));
        }
        file.write_all_at(&buffer, first * stride as u64)?;
    }
    Ok(())
}

impl ItemFile {
    pub(crate) fn open(folder: &Path, name: &str, item_bytes: usize) -> Result<Self> {
        let path = folder.join(name);
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .at(&path)?;
        Ok(Self { file, path, item_bytes, is_derived: true })
    }

    /// Opens a file only to read it, such as one that [`Self::replace`] wrote.
    pub(crate) fn kept(folder: &Path, name: &str, item_bytes: usize) -> Result<Self> {
        let path = folder.join(name);
        Ok(Self { file: File::open(&path).at(&path)?, path, item_bytes, is_derived: false })
    }

    /// Writes a whole file, atomically.
    pub(crate) fn replace(path: &Path, item_bytes: usize, items: &[u8]) -> Result<()> {
        files::replace_with(path, |file| write_items(file, item_bytes, 0, items))
    }

    fn stride(&self) -> usize {
        self.item_bytes + CHECKSUM_BYTES
    }

    fn offset(&self, number: u64) -> u64 {
        number * self.stride() as u64
    }

    /// The number of whole items.
    pub(crate) fn len(&self) -> Result<u64> {
        Ok(self.file.metadata().at(&self.path)?.len() / self.stride() as u64)
    }

    /// Whether it has `count` items, and no byte more.
    pub(crate) fn ends_at(&self, count: u64) -> Result<bool> {
        Ok(self.file.metadata().at(&self.path)?.len() == self.offset(count))
    }

    /// Writes consecutive items from number `first`.
    pub(crate) fn write(&self, first: u64, items: &[u8]) -> Result<()> {
        write_items(&self.file, self.item_bytes, first, items).at(&self.path)
    }

    /// Reads one large item straight into `item`.
    pub(crate) fn read_into(&self, number: u64, item: &mut [u8]) -> Result<()> {
        let mut stored = [0; CHECKSUM_BYTES];
        let parts = &mut [IoSliceMut::new(item), IoSliceMut::new(&mut stored)];
        let read = rustix::io::retry_on_intr(|| {
            rustix::io::preadv(&self.file, parts, self.offset(number))
        });
        if read.map_err(io::Error::from).at(&self.path)? < self.stride() {
            return Err(self.corrupt(number));
        }
        self.check(number, item, &stored)
    }

    /// Reads consecutive items, end to end.
    pub(crate) fn read(&self, numbers: Range<u64>) -> Result<Vec<u8>> {
        let mut stored = vec![0; self.offset(numbers.end - numbers.start) as usize];
        self.file.read_exact_at(&mut stored, self.offset(numbers.start)).at(&self.path)?;
        let mut items = Vec::with_capacity(stored.len());
        for (stored, number) in stored.chunks_exact(self.stride()).zip(numbers) {
            let (item, stored) = stored.split_at(self.item_bytes);
            self.check(number, item, stored)?;
            items.extend(item);
        }
        Ok(items)
    }

    /// Reads every item up to the first that is corrupt.
    pub(crate) fn read_sound(&self) -> Result<Vec<u8>> {
        match self.read(0..self.len()?) {
            Err(Error::Corrupt { item, .. } | Error::Lost { item, .. }) => self.read(0..item),
            items => items,
        }
    }

    fn check(&self, number: u64, item: &[u8], stored: &[u8]) -> Result<()> {
        if checksum(number, item) == stored { Ok(()) } else { Err(self.corrupt(number)) }
    }

    pub(crate) fn corrupt(&self, item: u64) -> Error {
        let path = self.path.clone();
        if self.is_derived { Error::Corrupt { path, item } } else { Error::Lost { path, item } }
    }

    /// Only Linux takes advice, and its failure changes nothing but speed.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub(crate) fn advise(&self, numbers: Range<u64>, advice: Advice) {
        #[cfg(target_os = "linux")]
        {
            let (start, end) = (self.offset(numbers.start), self.offset(numbers.end));
            let (advice, most) = match advice {
                // It reads ahead only so much for one call.
                Advice::WillNeed => (rustix::fs::Advice::WillNeed, 128 << 10),
                Advice::DontNeed => (rustix::fs::Advice::DontNeed, end),
            };
            for offset in (start..end).step_by(most as usize) {
                let length = std::num::NonZero::new(most.min(end - offset));
                let _ = rustix::fs::fadvise(&self.file, offset, length, advice);
            }
        }
    }

    /// Keeps the first `count` items.
    pub(crate) fn truncate(&self, count: u64) -> Result<()> {
        self.file.set_len(self.offset(count)).at(&self.path)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        self.file.sync_data().at(&self.path)
    }
}
