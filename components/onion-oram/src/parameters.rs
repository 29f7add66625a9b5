//! The encryption scheme.
//!
//! Blocks are RLWE ciphertexts modulo the first prime q alone. A swap bit b is the RGSW ciphertext with
//! ℓ = 1 modulo Q = q·P: encryptions of P·b and P·b·s. The external product multiplies by those and divides
//! by P, which takes the place of the paper's eight digits.

use omr_ring::bfv::Parameters;

/// The bits of a block in one coefficient.
pub(crate) const PLAINTEXT_BITS: u32 = 14;
pub(crate) const LIMBS: usize = 3;
/// The bits of each prime.
const PRIME_BITS: usize = 30;

/// The paper's ring of 2048 allows 53 bits at 128 bits of security, and it uses 55 above the noise. This
/// one allows 106, and has 90.
const RING: Parameters = Parameters {
    degree: 4096,
    plaintext: 1 << PLAINTEXT_BITS,
    primes: &[0x3fff_4001, 0x3ffe_e001, 0x3ffe_a001],
    error_variance: 10,
    reply_bits: [17, 24],
};

/// A ring, and the sizes of §3.4.
#[derive(Clone, Copy)]
pub(crate) struct Set {
    pub(crate) ring: Parameters,
    /// Z: a bucket has twice as many slots.
    pub(crate) z: usize,
    /// A: the accesses between evictions.
    pub(crate) a: usize,
}

/// The sets, by their number in a shape.
pub(crate) const SETS: &[Set] = &[
    Set { ring: RING, z: 254, a: 249 },
    #[cfg(feature = "insecure")]
    Set { ring: Parameters { degree: 1024, ..RING }, z: 18, a: 12 },
];

impl Set {
    /// The levels of the expansion. Key i serves level i, and the one after them switches from s².
    pub(crate) fn depth(&self) -> usize {
        self.ring.degree.ilog2() as usize
    }

    /// The substitution at a level of the expansion.
    pub(crate) fn exponent(&self, level: usize) -> usize {
        (self.ring.degree >> level) + 1
    }

    /// The digits into which a key splits each limb, and their width. Every later level doubles the
    /// variance of a level's noise, but the first levels have few ciphertexts, so they get small digits.
    pub(crate) fn digits(&self, key: usize) -> (usize, usize) {
        let digits = if key < self.depth() / 2 { 3 } else { 2 };
        (digits, PRIME_BITS / digits)
    }

    pub(crate) fn key_rows(&self, key: usize) -> usize {
        LIMBS * self.digits(key).0
    }

    /// The bytes of a block in one ciphertext: a **chunk**.
    pub(crate) fn chunk_bytes(&self) -> usize {
        self.ring.degree * PLAINTEXT_BITS as usize / 8
    }
}
