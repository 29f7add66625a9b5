use std::ops::Range;

use omr_ring::{Xof, bfv::Parameters, slots};

use crate::{Error, batch_code, code};

/// Ring 4096 allows a 106-bit modulus at 128 bits of security; this one has 90.
pub const PARAMETERS: Parameters = Parameters {
    degree: 4096,
    plaintext: 65537,
    primes: &[0x3fff_4001, 0x3ffe_e001, 0x3ffe_a001],
    error_variance: 10,
    reply_bits: [20, 26],
};

/// The entries in a run.
pub const RUN_ENTRIES: usize = N;
/// The largest batch.
pub const MAX_BATCH: usize = 1024;
/// The most columns that one query covers.
pub const MAX_COLUMNS: usize = 2048;
/// The largest payload.
pub const MAX_PAYLOAD_BYTES: usize = 32 * 1024;

pub(crate) const N: usize = PARAMETERS.degree;
/// The limbs of a query and of its keys.
pub(crate) const QUERY_LIMBS: usize = PARAMETERS.primes.len();
/// The limbs of a selection vector and of the database. The last prime then serves rotations as
/// their special prime.
pub(crate) const DATA_LIMBS: usize = QUERY_LIMBS - 1;
/// The bytes of an entry that one slot holds: a **chunk**.
pub(crate) const CHUNK_BYTES: usize = 2;
/// Each entry ends with a hash of its index and payload, by which a client knows a corrupt answer.
pub(crate) const TAG_BYTES: usize = 8;
/// The most products of a selection vector and a plaintext that may be summed into one answer
/// ciphertext. A test measures the noise margin at this bound.
pub(crate) const MAX_PRODUCTS: usize = 1 << 20;

pub(crate) fn tag(index: u64, payload: &[u8]) -> [u8; TAG_BYTES] {
    Xof::new("pirana/entry", &[&index.to_le_bytes(), payload]).array()
}

/// How entries lie in slots, and so the shape of queries and answers.
///
/// Rotations keep each half of the slots apart, so a bucket is the slots of one half that are
/// congruent modulo B/2. Its N/B slots are its **lanes**: an answer holds one chunk in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) payload_bytes: usize,
    pub(crate) batch: usize,
    pub(crate) buckets: usize,
    /// The columns of a run.
    pub(crate) copies: usize,
    /// α of §3.3: how many rotations of each selection vector meet rotated payloads.
    pub(crate) alpha: usize,
}

impl Layout {
    /// Single-query PIRANA (§3): one entry a query, from one copy of the database.
    pub fn single(payload_bytes: usize) -> Result<Self, Error> {
        if !(1..=MAX_PAYLOAD_BYTES).contains(&payload_bytes) {
            return Err(Error::PayloadSize(payload_bytes));
        }
        Ok(Self { payload_bytes, batch: 1, buckets: 2, copies: 1, alpha: 1 })
    }

    /// Multi-query PIRANA (§4): `batch` entries a query, from three copies. One encoded database
    /// serves every batch size, unless [`Self::balanced_for`] changes the layout.
    pub fn multi(payload_bytes: usize, batch: usize) -> Result<Self, Error> {
        if !(1..=MAX_BATCH).contains(&batch) {
            return Err(Error::BatchSize(batch));
        }
        let buckets = batch_code::buckets_for(batch);
        Ok(Self { batch, buckets, copies: batch_code::COPIES, ..Self::single(payload_bytes)? })
    }

    /// The rotation trade-off (§3.3): takes the α with the fewest rotations for queries over `runs`
    /// runs, among those that the noise allows. It pays for large payloads in few runs.
    pub fn balanced_for(self, runs: u64) -> Self {
        let layouts = (0..=self.lanes().ilog2()).map(|log| Self { alpha: 1 << log, ..self });
        layouts
            .filter(|layout| runs <= layout.max_runs())
            .min_by_key(|layout| layout.rotations(runs))
            .unwrap_or(self)
    }

    /// f(α): the rotations in an answer over `runs` runs.
    pub fn rotations(&self, runs: u64) -> u64 {
        let before = (self.alpha - 1) as u64 * runs * self.copies as u64;
        before + (self.chunks().div_ceil(self.alpha) - self.replies()) as u64
    }

    /// The most runs that one query may cover.
    pub fn max_runs(&self) -> u64 {
        // On average, rotating a selection vector adds (α − 1)/3 of the variance that it starts with.
        let per_column = self.lanes().min(self.chunks()) * (self.alpha + 2).div_ceil(3);
        (MAX_COLUMNS.min(MAX_PRODUCTS / per_column) / self.copies) as u64
    }

    /// The size of a query over `runs`, keys included.
    pub fn query_bytes(&self, runs: &Range<u64>) -> Result<usize, Error> {
        Ok(PARAMETERS.seeded_bytes(self.query_ciphertexts(runs)?))
    }

    /// The size of every answer.
    pub fn answer_bytes(&self) -> usize {
        self.replies() * PARAMETERS.reply_bytes()
    }

    /// The plaintexts in a column. A run is encoded as one block for each.
    pub fn chunks(&self) -> usize {
        (self.payload_bytes + TAG_BYTES).div_ceil(CHUNK_BYTES)
    }

    /// The size of an encoded block in 32-bit words: one chunk of each of a run's columns.
    pub fn block_words(&self) -> usize {
        self.copies * DATA_LIMBS * N
    }

    /// The runs that hold these entries.
    pub fn runs_of(entries: &Range<u64>) -> Range<u64> {
        entries.start / RUN_ENTRIES as u64..entries.end.div_ceil(RUN_ENTRIES as u64)
    }

    /// m: the ciphertexts that hold the codewords.
    pub(crate) fn code_length(&self, runs: &Range<u64>) -> Result<usize, Error> {
        let (count, limit) = (runs.end.saturating_sub(runs.start), self.max_runs());
        if !(1..=limit).contains(&count) || runs.end > u64::MAX / RUN_ENTRIES as u64 {
            return Err(Error::Range { runs: count, limit });
        }
        Ok(code::length::<{ code::WEIGHT }>(count as usize * self.copies))
    }

    /// The codewords, then the relinearisation key, then the rotation keys.
    pub(crate) fn query_ciphertexts(&self, runs: &Range<u64>) -> Result<usize, Error> {
        let rotation_keys = self.rotation_exponents().iter().flatten().count();
        Ok(self.code_length(runs)? + QUERY_LIMBS + rotation_keys * DATA_LIMBS)
    }

    /// The substitutions that rotate selection vectors by one lane and sums by α, where needed.
    pub(crate) fn rotation_exponents(&self) -> [Option<usize>; 2] {
        let by = |lanes: usize| slots::rotation_exponent(N, lanes * self.buckets / 2);
        [
            (self.alpha > 1).then(|| by(1)),
            (self.alpha < self.lanes().min(self.chunks())).then(|| by(self.alpha)),
        ]
    }

    pub(crate) fn lanes(&self) -> usize {
        N / self.buckets
    }

    pub(crate) fn replies(&self) -> usize {
        self.chunks().div_ceil(self.lanes())
    }

    pub(crate) fn bucket_of(&self, slot: usize) -> usize {
        slot / (N / 2) * (self.buckets / 2) + slot % (self.buckets / 2)
    }

    /// Where `slot` is after a rotation by `lanes`.
    pub(crate) fn rotated(&self, slot: usize, lanes: usize) -> usize {
        slot / (N / 2) * (N / 2) + (slot + N - lanes * self.buckets / 2) % (N / 2)
    }
}
