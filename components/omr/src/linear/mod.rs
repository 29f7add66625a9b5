//! The linear digest: the detector computes b − as under BFV, and the recipient tests its norm.
//!
//! The idea is UnifOMR's (ePrint 2026/910). The key is small because of which coefficients are
//! read. With Z = Y^64, the coefficients of a·s at multiples of 64 are those of Σ aᵢ(Z)·s′ᵢ(Z) over
//! i < 64, modulo Z^8 + 1, where aᵢ = Σⱼ a\[i + 64j\]·Z^j, s′₀ = s₀ and s′ᵢ = Z·s₆₄₋ᵢ. Setting
//! Z = X^256 embeds that ring 256 times in BFV's, so 64 plaintext products decrypt a **pack** of
//! 256 rows, with no evaluation key.

#[cfg(feature = "server")]
mod detector;
mod recipient;

#[cfg(feature = "server")]
pub use detector::{DetectionKey, Detector, INDEX_WORDS};
use omr_ring::bfv::Parameters;
pub use recipient::Decoder;

use crate::compact;

/// BFV with t = q, so that the plaintext ring wraps as the clue ring does.
pub const PARAMETERS: Parameters = Parameters {
    degree: 2048,
    plaintext: compact::MODULUS as u32,
    primes: &[0x1fff_2001],
    error_variance: 1,
    reply_bits: [6, 12],
};

/// How many coefficients of a clue's b the digest reads.
pub const READ: usize = 8;
/// A row matches when the squares of its decrypted values sum to at most this.
pub const MAX_SQUARED_NORM: i32 = 4750;
/// The rows in a pack.
pub const PACK_ROWS: usize = PARAMETERS.degree / READ;
/// The size of one pack's digest.
pub const PACK_DIGEST_BYTES: usize = PARAMETERS.reply_bytes();
/// The size of a detection key.
pub const DETECTION_KEY_BYTES: usize = PARAMETERS.seeded_bytes(PARTS);

/// The number of sub-polynomials aᵢ, which is also the distance between the coefficients read.
const PARTS: usize = compact::DEGREE / READ;

/// A bound on the variance that the digest adds to each value: 5.3 from rounding c₀, 2.6 from
/// rounding c₁ under an average key, and 0.1 from rounding the result.
#[cfg(test)]
pub(crate) const ROUNDING_VARIANCE: f64 = 8.4;

#[cfg(test)]
mod tests;
