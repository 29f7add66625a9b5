//! The parameters, and the sizes of queries and answers.

use std::ops::Range;

use omr_ring::{Xof, bfv::Parameters};

use crate::{Error, batch_code, code, packing::Packing};

/// Ring 4096 allows a 106-bit modulus at 128 bits of security; this one has 90. The secret and the errors spend
/// some of what that leaves.
pub const PARAMETERS: Parameters = Parameters {
    degree: 4096,
    plaintext: 65537,
    primes: &[0x3fff_4001, 0x3ffe_e001, 0x3ffe_a001],
    error_variance: 1,
    reply_bits: [20, 26],
};
/// The coefficients of a secret that are ±1 and not 0. Decryption multiplies the server's floating-point error by
/// the secret, and with a dense one that would leave room for an eighth of the runs.
pub const SECRET_WEIGHT: usize = 512;

/// The entries in a run.
pub const RUN_ENTRIES: usize = N;
/// The largest batch.
pub const MAX_BATCH: usize = 1024;
/// The largest payload.
pub const MAX_PAYLOAD_BYTES: usize = 32 * 1024;

pub(crate) const N: usize = PARAMETERS.degree;
/// The limbs of a codeword's ciphertexts, and of the relinearisation key.
pub(crate) const QUERY_LIMBS: usize = PARAMETERS.primes.len();
/// The limbs of a rotation key. Sums are rotated on the first prime, and the second is the special one.
pub(crate) const ROTATION_LIMBS: usize = 2;
/// The bytes of an entry that one slot holds: a **chunk**.
pub(crate) const CHUNK_BYTES: usize = 2;
/// Each entry ends with a hash of its index and payload, by which a client knows a corrupt answer.
pub(crate) const TAG_BYTES: usize = 8;
/// The most columns that one query covers.
const MAX_COLUMNS: usize = 1024;
/// The most products of a selection vector and a plaintext that may be summed into one reply. A test measures
/// the noise margin at this bound.
pub(crate) const MAX_PRODUCTS: usize = 29 * 1024;

pub(crate) fn tag(index: u64, payload: &[u8]) -> [u8; TAG_BYTES] {
    Xof::new("pirana/entry", &[&index.to_le_bytes(), payload]).array()
}

/// The chunks of an entry with a payload of this size.
pub(crate) fn chunks(payload_bytes: usize) -> usize {
    (payload_bytes + TAG_BYTES).div_ceil(CHUNK_BYTES)
}

/// The shape of queries and answers. One encoded database serves every batch size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) payload_bytes: usize,
    pub(crate) batch: usize,
    /// The columns of a run.
    pub(crate) copies: usize,
    pub(crate) packing: Packing,
}

impl Layout {
    /// For `batch` entries a query.
    pub fn new(payload_bytes: usize, batch: usize) -> Result<Self, Error> {
        if !(1..=MAX_PAYLOAD_BYTES).contains(&payload_bytes) {
            return Err(Error::PayloadSize(payload_bytes));
        }
        if !(1..=MAX_BATCH).contains(&batch) {
            return Err(Error::BatchSize(batch));
        }
        let packing = Packing::new(chunks(payload_bytes), batch);
        Ok(Self { payload_bytes, batch, copies: batch_code::copies_for(batch), packing })
    }

    /// The most runs that one query may cover.
    pub fn max_runs(&self) -> u64 {
        (MAX_COLUMNS.min(MAX_PRODUCTS / self.packing.width) / self.copies) as u64
    }

    /// The size of a query over `runs`: one list of the codewords and the relinearisation key, and another of the
    /// rotation keys.
    pub fn query_bytes(&self, runs: &Range<u64>) -> Result<usize, Error> {
        Ok(PARAMETERS.seeded_bytes(self.code_length(runs)? + QUERY_LIMBS)
            + self.rotation_key_bytes())
    }

    /// The size of every answer.
    pub fn answer_bytes(&self) -> usize {
        let sections = chunks(self.payload_bytes).div_ceil(self.packing.width);
        sections * self.packing.steps.len() * PARAMETERS.reply_bytes()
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

    pub(crate) fn rotation_key_bytes(&self) -> usize {
        PARAMETERS.on_primes(ROTATION_LIMBS).seeded_bytes(self.packing.steps.len())
    }
}
