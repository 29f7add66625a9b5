//! The board: rows, and the two indexes that answer digests and fetches. It knows nothing of blocks.
//!
//! An index holds only whole packs and runs, which never change as rows are appended. The part-filled
//! last one is encoded afresh for each request.

use std::{ops::Range, path::Path, sync::atomic::AtomicBool};

use omr::{
    compact::Clue,
    linear::{self, DetectionKey, INDEX_WORDS, PACK_ROWS},
};
use omr_ring::{DecodeError, kernel::Isa};
use pirana::{Layout, RUN_ENTRIES};
use rayon::prelude::*;
use zcash_omr_protocol::Kind;

use super::{
    index::{Index, Segment},
    runs::Runs,
};
use crate::error::{Error, Result, payload};
use crate::item_file::ItemFile;

const PACK: u64 = PACK_ROWS as u64;
const RUN: u64 = RUN_ENTRIES as u64;

/// The rows that a request covers.
pub(crate) struct Extent<'a> {
    pub(crate) rows: Range<u64>,
    /// How many rows the board holds for certain.
    pub(crate) committed: u64,
    /// Set when nobody waits for the answer any more.
    pub(crate) cancelled: &'a AtomicBool,
}

pub(crate) struct Board {
    /// Each row's packed clue, then its entry.
    rows: ItemFile,
    digest_index: Index,
    fetch_index: Index,
    entry_bytes: usize,
    layout: Layout,
    detector: linear::Detector,
    server: pirana::Server,
}

impl Board {
    /// Opens the board whose rows each fetch `entry_bytes` bytes, to keep `cache_bytes` of the
    /// newest index in memory.
    pub(crate) fn open(folder: &Path, entry_bytes: usize, cache_bytes: u64) -> Result<Self> {
        let layout =
            Layout::multi(entry_bytes, 1).map_err(|cause| Error::Config(cause.to_string()))?;
        let run_bytes =
            4 * (INDEX_WORDS * RUN_ENTRIES / PACK_ROWS + layout.chunks() * layout.block_words());
        let cached_runs = cache_bytes / run_bytes as u64;
        Ok(Self {
            rows: ItemFile::open(folder, "rows", Clue::BYTES + entry_bytes)?,
            digest_index: Index::open(
                folder,
                "digest-index",
                1,
                INDEX_WORDS,
                cached_runs * (RUN / PACK),
            )?,
            fetch_index: Index::open(
                folder,
                "fetch-index",
                layout.chunks(),
                layout.block_words(),
                cached_runs,
            )?,
            entry_bytes,
            layout,
            detector: linear::Detector::new(Isa::detect()),
            server: pirana::Server::new(Isa::detect()),
        })
    }

    /// The most rows that the files can back.
    pub(crate) fn stored_rows(&self) -> Result<u64> {
        let runs = self.fetch_index.len()?;
        Ok(self
            .rows
            .len()?
            .min((self.digest_index.len()? + 1) * PACK - 1)
            .min((runs + 1) * RUN - 1))
    }

    /// Writes rows from number `first`, and indexes each pack and run that they complete.
    pub(crate) fn append(&self, first: u64, clues: &[Clue], entries: &[Vec<u8>]) -> Result<()> {
        let rows: Vec<Vec<u8>> = clues
            .iter()
            .zip(entries)
            .map(|(clue, entry)| [&clue.to_packed()[..], entry].concat())
            .collect();
        self.rows.write(first, &rows.concat())?;
        let end = first + clues.len() as u64;
        (first / PACK..end / PACK)
            .into_par_iter()
            .try_for_each(|pack| self.digest_index.write(pack, self.encode_pack(pack, end)?))?;
        (first / RUN..end / RUN)
            .try_for_each(|run| self.fetch_index.write(run, self.encode_run(run, end)?))
    }

    /// Keeps the first `rows` rows.
    pub(crate) fn truncate(&self, rows: u64) -> Result<()> {
        self.rows.truncate(rows)?;
        self.digest_index.truncate(rows / PACK)?;
        self.fetch_index.truncate(rows / RUN)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        self.rows.sync()?;
        self.digest_index.sync()?;
        self.fetch_index.sync()
    }

    /// Brings about one more run of the newest index into memory. Returns whether there was any.
    pub(crate) fn warm(&self) -> Result<bool> {
        (0..RUN / PACK).try_fold(self.fetch_index.warm_one()?, |any, _| {
            Ok(any | self.digest_index.warm_one()?)
        })
    }

    /// Expands the key in a detection key message.
    pub(crate) fn detection_key(&self, message: &[u8]) -> Result<DetectionKey> {
        self.detector.detection_key(key_in(message)?).map_err(malformed_key)
    }

    /// Reads each of `packs` once, and gives each key's digests of those that lie in its range.
    pub(crate) fn digests(
        &self,
        packs: Range<u64>,
        committed: u64,
        keys: &[(&DetectionKey, Range<u64>)],
    ) -> Result<Vec<Vec<u8>>> {
        let load = |pack: u64| match self.digest_index.in_memory(pack) {
            _ if pack >= committed / PACK => Ok(self.encode_pack(pack, committed)?.into()),
            Some(segment) => Ok(segment),
            None => {
                let mut words = vec![0; INDEX_WORDS];
                self.digest_index.read(pack, 0, &mut words).map(|()| words.into())
            }
        };
        let segments: Vec<Segment> = packs.clone().map(load).collect::<Result<_>>()?;
        let digests = |(key, wanted): &(&DetectionKey, Range<u64>)| {
            let mut digests = Vec::with_capacity(segments.len() * linear::PACK_DIGEST_BYTES);
            let segments = packs.clone().zip(&segments).filter(|(pack, _)| wanted.contains(pack));
            let indexes: Vec<&[u32]> = segments.map(|(_, segment)| &segment[..]).collect();
            self.detector.digest(key, &indexes, &mut digests);
            digests
        };
        Ok(keys.iter().map(digests).collect())
    }

    /// The answer message for a query message.
    pub(crate) fn fetch(&self, extent: &Extent, batch: usize, message: &[u8]) -> Result<Vec<u8>> {
        let ((layout, query), runs) =
            (self.query_in(&extent.rows, batch, message)?, Layout::runs_of(&extent.rows));
        let segment = |run: u64| match run < extent.committed / RUN {
            true => Ok(self.fetch_index.in_memory(run)),
            false => Ok(Some(self.encode_run(run, extent.committed)?.into())),
        };
        let database = Runs::new(&self.fetch_index, 0, &runs, extent.cancelled, segment)?;
        let answer = self.server.answer(&layout, runs, query, &database)?;
        Ok(Kind::Answer.seal(&answer))
    }

    /// The query in a message, if it has the size that its range and batch give.
    pub(crate) fn query_in<'a>(
        &self,
        rows: &Range<u64>,
        batch: usize,
        message: &'a [u8],
    ) -> Result<(Layout, &'a [u8])> {
        let layout = Layout::multi(self.entry_bytes, batch)?;
        Ok((layout, checked_query(&layout, &Layout::runs_of(rows), message)?))
    }

    /// Each row's packed clue and entry, end to end.
    pub(crate) fn read_rows(&self, rows: Range<u64>) -> Result<Vec<u8>> {
        self.rows.read(rows)
    }

    fn encode_pack(&self, pack: u64, end: u64) -> Result<Vec<u32>> {
        let rows = self.rows.read(pack * PACK..end.min((pack + 1) * PACK))?;
        let clues = rows.chunks_exact(Clue::BYTES + self.entry_bytes).zip(pack * PACK..);
        let clues = clues.map(|(row, number)| {
            Clue::from_packed(&row[..Clue::BYTES]).map_err(|_| self.rows.corrupt(number))
        });
        Ok(self.detector.index(&clues.collect::<Result<Vec<_>>>()?))
    }

    fn encode_run(&self, run: u64, end: u64) -> Result<Vec<u32>> {
        let rows = self.rows.read(run * RUN..end.min((run + 1) * RUN))?;
        let entries: Vec<&[u8]> = rows
            .chunks_exact(Clue::BYTES + self.entry_bytes)
            .map(|row| &row[Clue::BYTES..])
            .collect();
        Ok(self.server.encode_run(&self.layout, run, &entries))
    }
}

/// The detection key in a message, if it has the right size.
pub(crate) fn key_in(message: &[u8]) -> Result<&[u8]> {
    let key = payload(Kind::DetectionKey, message)?;
    DecodeError::check_length(key, linear::DETECTION_KEY_BYTES).map_err(malformed_key)?;
    Ok(key)
}

/// The query in a message, if it has the size that its layout and runs give.
pub(super) fn checked_query<'a>(
    layout: &Layout,
    runs: &Range<u64>,
    message: &'a [u8],
) -> Result<&'a [u8]> {
    let query = payload(Kind::Query, message)?;
    DecodeError::check_length(query, layout.query_bytes(runs)?).map_err(pirana::Error::from)?;
    Ok(query)
}

fn malformed_key(cause: DecodeError) -> Error {
    Error::BadRequest(format!("the detection key is malformed: {cause}"))
}
