use omr_ring::{
    DecodeError,
    kernel::{Isa, Limb, Term},
};

use super::{PACK_ROWS, PARAMETERS, PARTS, READ};
use crate::compact::{Clue, KEPT, MODULUS};

const N: usize = PARAMETERS.degree;
const PRIME: u32 = PARAMETERS.primes[0];
/// This many coefficients of a key go over every pack before the next ones do. They stay in the L2 cache
/// meanwhile, which the whole key would not.
const SLICE: usize = N / 2;

/// The size of one pack's index, in 32-bit words: the 64 transformed plaintexts Pᵢ, then ⌊Q·b / t⌋.
pub const INDEX_WORDS: usize = (PARTS + 1) * N;

/// A detection key, expanded and transformed.
pub struct DetectionKey(Vec<[Vec<u32>; 2]>);

/// Indexes rows and computes digests.
pub struct Detector(Limb);

impl Detector {
    /// A detector that runs on `isa`. Every instruction set gives the same bytes.
    pub fn new(isa: Isa) -> Self {
        Self(Limb::new(PRIME, N, isa))
    }

    /// Reads a recipient's detection key.
    pub fn detection_key(&self, bytes: &[u8]) -> Result<DetectionKey, DecodeError> {
        let mut ciphertexts = PARAMETERS.expand(bytes, PARTS)?;
        ciphertexts.iter_mut().flatten().for_each(|polynomial| self.0.forward(polynomial));
        Ok(DetectionKey(ciphertexts))
    }

    /// The index of one pack, which serves every recipient. Missing rows are blank.
    ///
    /// # Panics
    /// If there are more than [`PACK_ROWS`] clues.
    pub fn index(&self, clues: &[Clue]) -> Vec<u32> {
        assert!(clues.len() <= PACK_ROWS);
        let blank = Clue::blank();
        let rows: Vec<&Clue> = (0..PACK_ROWS).map(|row| clues.get(row).unwrap_or(&blank)).collect();
        let mut index = vec![0; INDEX_WORDS];
        let (plaintexts, b) = index.split_at_mut(PARTS * N);
        let mut coefficients = vec![0; N];
        for (part, plaintext) in plaintexts.chunks_exact_mut(N).enumerate() {
            for (power, coefficient) in coefficients.iter_mut().enumerate() {
                *coefficient =
                    rows[power % PACK_ROWS].a()[part + PARTS * (power / PACK_ROWS)].into();
            }
            self.0.lift(plaintext, &coefficients, MODULUS.into());
        }
        for (power, scaled) in b.iter_mut().enumerate() {
            let value = rows[power % PACK_ROWS].b()[power / PACK_ROWS * (KEPT / READ)];
            *scaled = (u64::from(value) * u64::from(PRIME) / u64::from(MODULUS)) as u32;
        }
        index
    }

    /// Appends the digest of each pack with one of these indexes: Σ Pᵢ·keyᵢ + b, rounded. A few packs at a
    /// time are quicker than one.
    pub fn digest(&self, key: &DetectionKey, indexes: &[&[u32]], out: &mut Vec<u8>) {
        for ciphertext in self.decrypt_clues(key, indexes) {
            for (polynomial, bits) in ciphertext.iter().zip(PARAMETERS.reply_bits) {
                self.0.round(polynomial, bits, out);
            }
        }
    }

    pub(super) fn decrypt_clues(
        &self,
        key: &DetectionKey,
        indexes: &[&[u32]],
    ) -> Vec<[Vec<u32>; 2]> {
        let mut sums = vec![[vec![0; N], vec![0; N]]; indexes.len()];
        for start in (0..N).step_by(SLICE) {
            let slice = || start..start + SLICE;
            for ([c0, c1], index) in sums.iter_mut().zip(indexes) {
                let terms = index.chunks_exact(N).zip(&key.0).map(|(factor, [c0, c1])| Term {
                    factor: &factor[slice()],
                    ciphertext: [&c0[slice()], &c1[slice()]],
                });
                self.0.accumulate([&mut c0[slice()], &mut c1[slice()]], &terms.collect::<Vec<_>>());
            }
        }
        for ([c0, c1], index) in sums.iter_mut().zip(indexes) {
            self.0.backward(c0);
            self.0.backward(c1);
            self.0.add(c0, &index[PARTS * N..]);
        }
        sums
    }
}
