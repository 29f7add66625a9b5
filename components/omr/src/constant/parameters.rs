//! The parameter sets, and the layout of a detection key.

use std::ops::Range;

use omr_ring::bfv;

use crate::{compact, wide};

/// The largest primes below 2^30 that are 1 modulo 2^17, descending.
pub(super) static PRIMES: [u32; 78] = {
    let mut primes = [
        8190, 8175, 8169, 8150, 8129, 8123, 8109, 8106, 8093, 8060, 8058, 8051, 8043, 8040, 8030,
        8024, 8004, 8001, 7976, 7961, 7953, 7941, 7935, 7925, 7914, 7910, 7895, 7875, 7871, 7863,
        7853, 7833, 7829, 7806, 7793, 7779, 7778, 7770, 7755, 7746, 7739, 7728, 7721, 7710, 7688,
        7676, 7668, 7664, 7631, 7629, 7625, 7623, 7616, 7601, 7596, 7589, 7583, 7578, 7569, 7563,
        7553, 7545, 7520, 7515, 7511, 7506, 7478, 7470, 7458, 7449, 7448, 7445, 7440, 7433, 7416,
        7415, 7410, 7394,
    ];
    let mut i = 0;
    while i < primes.len() {
        primes[i] = (primes[i] << 17) + 1;
        i += 1;
    }
    primes
};

/// The limbs of a stored match vector, and of the special modulus of phase 2's keys.
pub(super) const MATCH_LIMBS: usize = 3;
/// The baby steps of decrypting clues, and of compression.
pub(super) const MATCH_STEPS: usize = 64;
pub(super) const COMPRESSION_STEPS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Suite {
    Compact,
    Wide,
}

/// A clue suite with its BFV parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameters {
    pub(super) suite: Suite,
    pub(super) degree: usize,
    /// The limbs that phase 1 starts with.
    pub(super) limbs: usize,
    /// The special primes of its keys.
    pub(super) special: usize,
}

/// PerfOMR2 on `compact` clues: depth 17. The keys' modulus has 839 bits, of the 868 that ring 32768
/// allows at 128 bits of security.
pub const COMPACT: Parameters =
    Parameters { suite: Suite::Compact, degree: 32768, limbs: 21, special: 7 };
/// PerfOMR1 on `wide` clues: depth 28. The keys' modulus has 1,707 bits, of the 1,747 that ring
/// 65536 allows at 128 bits of security.
pub const WIDE: Parameters =
    Parameters { suite: Suite::Wide, degree: 65536, limbs: 38, special: 19 };
/// [`COMPACT`] on a toy ring, in which anyone can read the clue secret from the detection key.
#[cfg(feature = "insecure")]
pub const INSECURE_COMPACT: Parameters = Parameters { degree: 2048, limbs: 19, ..COMPACT };

/// A key-switching key: from s² if there is no rotation.
#[derive(Clone, Copy)]
pub(super) struct KeyShape {
    pub(super) rotation: Option<usize>,
    pub(super) limbs: usize,
    pub(super) special: usize,
}

/// Phase 1's three keys and then phase 2's two, as indices into [`Parameters::keys`].
#[cfg(feature = "server")]
pub(super) const MATCH_KEYS: [usize; 3] = [0, 1, 2];
#[cfg(feature = "server")]
pub(super) const COMPRESSION_KEYS: [usize; 2] = [3, 4];

impl Parameters {
    /// The rows in a batch.
    pub fn batch_rows(&self) -> usize {
        self.degree
    }

    /// The batches that hold these rows.
    pub fn batches_of(&self, rows: &Range<u64>) -> Range<u64> {
        rows.start / self.degree as u64..rows.end.div_ceil(self.degree as u64)
    }

    /// A detection key is this many **chunks**, each one fresh ciphertext: first the clue secret,
    /// then every digit of every key-switching key.
    pub fn chunks(&self) -> usize {
        self.chunks_of(self.keys().len() - 1).end
    }

    /// The size of a chunk, if there is one with this number.
    pub fn chunk_bytes(&self, chunk: usize) -> Option<usize> {
        self.chunk_bfv(chunk).map(|bfv| bfv.seeded_bytes(1))
    }

    /// Checks a chunk's size and coefficients.
    pub fn check_chunk(&self, chunk: usize, bytes: &[u8]) -> Result<(), omr_ring::DecodeError> {
        let bfv = self
            .chunk_bfv(chunk)
            .ok_or(omr_ring::DecodeError::Length { expected: 0, actual: bytes.len() })?;
        bfv.expand(bytes, 1).map(drop)
    }

    /// The size of a stored match vector.
    pub fn match_vector_bytes(&self) -> usize {
        8 * MATCH_LIMBS * self.degree
    }

    pub(super) fn clue_degree(&self) -> usize {
        match self.suite {
            Suite::Compact => compact::DEGREE,
            Suite::Wide => wide::DEGREE,
        }
    }

    /// BFV on the first `limbs` primes.
    pub(super) fn bfv(&self, limbs: usize) -> bfv::Parameters {
        let (plaintext, reply_bits) = match self.suite {
            Suite::Compact => (65537, [21, 29]),
            Suite::Wide => (wide::MODULUS, [24, 32]),
        };
        bfv::Parameters {
            degree: self.degree,
            plaintext,
            primes: &PRIMES[..limbs],
            error_variance: 10,
            reply_bits,
        }
    }

    pub(super) fn plaintext(&self) -> u32 {
        self.bfv(0).plaintext
    }

    pub(super) fn keys(&self) -> [KeyShape; 5] {
        let large = |rotation| KeyShape { rotation, limbs: self.limbs, special: self.special };
        let small =
            |places| KeyShape { rotation: Some(places), limbs: MATCH_LIMBS, special: MATCH_LIMBS };
        [large(None), large(Some(1)), large(Some(MATCH_STEPS)), small(1), small(COMPRESSION_STEPS)]
    }

    /// The chunks of key number `key`.
    pub(super) fn chunks_of(&self, key: usize) -> Range<usize> {
        let digits = self.keys().map(|key| key.limbs.div_ceil(key.special));
        let first = 1 + digits[..key].iter().sum::<usize>();
        first..first + digits[key]
    }

    /// The key that a chunk after the first belongs to, and which digit it is.
    pub(super) fn digit_of(&self, chunk: usize) -> Option<(KeyShape, usize)> {
        let key = (0..self.keys().len()).find(|&key| self.chunks_of(key).contains(&chunk))?;
        Some((self.keys()[key], chunk - self.chunks_of(key).start))
    }

    /// The parameters that a chunk is encrypted under, if there is one with this number.
    pub fn chunk_bfv(&self, chunk: usize) -> Option<bfv::Parameters> {
        let limbs = if chunk == 0 {
            self.limbs
        } else {
            self.digit_of(chunk).map(|(key, _)| key.limbs + key.special)?
        };
        Some(self.bfv(limbs))
    }
}
