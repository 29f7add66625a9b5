//! The wallet's side of the two questions that a detector answers without being able to read them.
//!
//! A [`Detection`] asks which rows hold the wallet's clues. A [`Fetch`] then reads those rows'
//! entries, or items of any other table, without showing which. Each makes a request's body and
//! keeps the fresh secret that decrypts the response. The cryptography is in the `omr` and `pirana`
//! crates.
//!
//! This implements the messages of [The linear digest] and [The private fetch] in the detector
//! protocol draft.
//!
//! [The linear digest]: crate::drafts::detector_protocol#the-linear-digest
//! [The private fetch]: crate::drafts::detector_protocol#the-private-fetch

use std::ops::Range;

use omr::{
    compact::ClueSecret,
    linear::{Decoder, Shape},
};
use omr_ring::{DecodeError, Xof};
use pirana::{Extractor, Layout, Query};

use crate::{Kind, Result, error::error};

/// A digest that has been asked for.
pub struct Detection(Decoder);

impl Detection {
    /// Makes a fresh detection key for `rows`, and returns the message that holds it.
    pub fn new(secret: &ClueSecret, rows: Range<u64>, random: &mut Xof) -> (Self, Vec<u8>) {
        let (decoder, key) = Decoder::generate(Shape::new(rows), secret, random);
        (Self(decoder), Kind::DetectionKey.seal(&key))
    }

    /// The size of the response.
    pub fn response_bytes(&self) -> usize {
        self.0.shape().digest_bytes() + Kind::OVERHEAD
    }

    /// The digest in a response. Whether this fails depends on public bytes alone.
    pub fn open<'a>(&self, response: &'a [u8]) -> Result<&'a [u8]> {
        let digest = Kind::Digest.open(response)?;
        DecodeError::check_length(response, self.response_bytes())
            .map_err(|cause| error!(Malformed, "the digest has the wrong size: {cause}"))?;
        Ok(digest)
    }

    /// The last `limit` matches among `rows`, and the number of all of them. A long digest can be read
    /// a part at a time.
    ///
    /// # Panics
    /// If `digest` is not from [`Self::open`], or `rows` are not among those that were asked for.
    pub fn matches(&self, digest: &[u8], rows: Range<u64>, limit: usize) -> (Vec<u64>, usize) {
        self.0.matches(digest, rows, limit).expect("its size was checked")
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
        match self.0.extract(Kind::Answer.open(response)?) {
            Err(pirana::Error::Malformed(cause)) => {
                Err(error!(Malformed, "the answer has the wrong size: {cause}"))
            }
            entries => Ok(entries.map_err(|cause| error!(Malformed, "{cause}"))),
        }
    }
}
