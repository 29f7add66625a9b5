//! The wallet's side of a linear digest, and of a private fetch.

use std::ops::Range;

use omr::{
    compact::ClueSecret,
    linear::{Decoder, PACK_DIGEST_BYTES, PACK_ROWS},
};
use omr_ring::Xof;
use pirana::{Extractor, Layers, Layout, Query};

use crate::{Result, error::error, protocol::messages::Kind};

/// A digest that has been asked for.
pub struct Detection {
    decoder: Decoder,
    rows: Range<u64>,
}

impl Detection {
    /// Makes a fresh detection key for `rows`, and returns the message that holds it.
    pub fn new(secret: &ClueSecret, rows: Range<u64>, random: &mut Xof) -> (Self, Vec<u8>) {
        let (decoder, key) = Decoder::generate(secret, random);
        (Self { decoder, rows }, Kind::DetectionKey.seal(&key))
    }

    /// The packs that a digest of `rows` covers.
    pub fn packs_of(rows: &Range<u64>) -> Range<u64> {
        rows.start / PACK_ROWS as u64..rows.end.div_ceil(PACK_ROWS as u64)
    }

    /// The size of the response.
    pub fn response_bytes(&self) -> usize {
        Self::packs_of(&self.rows).count() * PACK_DIGEST_BYTES + Kind::OVERHEAD
    }

    /// The first `limit` matching rows from `first_row` on, and the number of all of them. Whether it
    /// fails depends on public bytes alone.
    pub fn matches(
        &self,
        response: &[u8],
        first_row: u64,
        limit: usize,
    ) -> Result<(Vec<u64>, usize)> {
        let origin = Self::packs_of(&self.rows).start * PACK_ROWS as u64;
        let offset = |row: u64| (row.clamp(self.rows.start, self.rows.end) - origin) as usize;
        let (offsets, count) = (self.decoder)
            .matches(Kind::Digest.open(response)?, offset(first_row)..offset(u64::MAX), limit)
            .map_err(|cause| error!(BadResponse, "the digest has the wrong size: {cause}"))?;
        Ok((offsets.into_iter().map(|offset| origin + offset as u64).collect(), count))
    }
}

/// A private fetch that has been asked for.
pub struct Fetch(Extractor);

impl Fetch {
    /// Asks for the `wanted` entries of `runs`, and returns the message, whose size is the same for
    /// any of them.
    pub fn new(
        layout: Layout,
        runs: Range<u64>,
        wanted: &[u64],
        random: &mut Xof,
    ) -> Result<(Self, Vec<u8>)> {
        let query = Query::new(layout, runs, wanted, random);
        let query = query.map_err(|cause| error!(InvalidArgument, "{cause}"))?;
        Ok((Self(query.extractor), Kind::Query.seal(&query.bytes)))
    }

    /// The size of the response.
    pub fn response_bytes(&self) -> usize {
        self.0.answer_bytes() + Kind::OVERHEAD
    }

    /// Each wanted entry, or `None` for one that could not be placed in the batch.
    ///
    /// The outer error depends on public bytes alone. The inner one says that the answer decrypted
    /// to garbage, and so must not change what the wallet sends next.
    pub fn entries(&self, response: &[u8]) -> Result<Result<Vec<Option<Vec<u8>>>>> {
        sort_errors(self.0.extract(Kind::Answer.open(response)?))
    }

    /// The same, with every layer's entry at each wanted place.
    pub(crate) fn layers(&self, response: &[u8]) -> Result<Result<Vec<Option<Layers>>>> {
        sort_errors(self.0.extract_layers(Kind::Answer.open(response)?))
    }
}

fn sort_errors<T>(extracted: std::result::Result<T, pirana::Error>) -> Result<Result<T>> {
    match extracted {
        Err(pirana::Error::Malformed(cause)) => {
            Err(error!(BadResponse, "the answer has the wrong size: {cause}"))
        }
        entries => Ok(entries.map_err(|cause| error!(BadResponse, "{cause}"))),
    }
}
