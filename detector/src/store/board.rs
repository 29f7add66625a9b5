//! The board: each row's clue, for digests, and its entry, for fetches. It knows nothing of blocks.

use std::{ops::Range, path::Path};

use axum::body::Bytes;
use omr::compact::Clue;
use pirana::Layout;

use crate::{
    error::{Error, Result},
    sweep::Request,
    table::{Encoding, Growing},
};

pub(crate) struct Board {
    pub(crate) clues: Growing,
    pub(crate) entries: Growing,
    entry_bytes: usize,
}

impl Board {
    /// Opens the board whose rows each fetch `entry_bytes` bytes.
    pub(crate) fn open(folder: &Path, entry_bytes: usize) -> Result<Self> {
        Layout::new(entry_bytes, 1).map_err(|cause| Error::Config(cause.to_string()))?;
        Ok(Self {
            clues: Growing::open(folder, "clues", Encoding::Clues, 0)?,
            entries: Growing::open(folder, "entries", Encoding::Entries(entry_bytes), 0)?,
            entry_bytes,
        })
    }

    /// The rows that the files hold.
    pub(crate) fn rows(&self) -> u64 {
        self.clues.end().min(self.entries.end())
    }

    /// Writes rows from number `first`.
    pub(crate) fn append(&self, first: u64, clues: &[Clue], entries: &[Vec<u8>]) -> Result<()> {
        self.clues
            .append(first, &clues.iter().map(Clue::to_packed).collect::<Vec<_>>().concat())?;
        self.entries.append(first, &entries.concat())
    }

    /// Keeps the first `rows` rows.
    pub(crate) fn truncate(&self, rows: u64) -> Result<()> {
        self.clues.truncate(rows)?;
        self.entries.truncate(rows)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        self.clues.sync()?;
        self.entries.sync()
    }

    pub(crate) fn digest(&self, rows: Range<u64>, key: &Bytes) -> Result<Request> {
        Request::digest(self.clues.table(), rows, key)
    }

    pub(crate) fn fetch(&self, rows: Range<u64>, batch: usize, query: &Bytes) -> Result<Request> {
        Request::fetch(self.entries.table(), Layout::new(self.entry_bytes, batch)?, rows, query)
    }
}
