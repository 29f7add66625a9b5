//! The linear digest: the detector computes b − as under Ring-LWE encryption, and the recipient tests whether
//! it is small.
//!
//! The idea is UnifOMR's (ePrint 2026/910). Three things make the key and the digest short.
//!
//! - **A subring.** With Z = Y^32, the kept coefficients of a·s are those of Σ aᵢ(Z)·s′ᵢ(Z) over i < 32, modulo
//!   Z^16 + 1, where aᵢ = Σⱼ a\[i + 32j\]·Z^j, s′₀ = s₀ and s′ᵢ = Z·s₃₂₋ᵢ. Setting Z = X^64 embeds that ring 64 times
//!   in the digest's, so 32 plaintext products decrypt a **pack** of 64 rows.
//! - **Shared masks**, after Bae, Cheon, Hanrot, Park and Stehlé (CRYPTO 2024). A ciphertext's c₁, its **mask**, is
//!   most of its size. Key switching merges two ciphertexts into two that have one mask and different secrets, and
//!   a few levels of that leave one mask for a whole **group** of packs. The keys' own masks are public constants,
//!   so a detector computes the mask of every group once, for all recipients.
//! - **Two bits a value.** A stranger's row decrypts to 16 uniform values, so it is enough to know each one's
//!   quadrant. The recipient's random dither makes that rounding independent of the row.

#[cfg(feature = "server")]
mod detector;
mod public;
mod recipient;
mod shape;

#[cfg(feature = "server")]
pub use detector::{BLOCK_WORDS, Detector, Digest, RUN_BLOCKS};
pub use recipient::Decoder;
pub use shape::Shape;

use crate::compact::{self, KEPT};

/// N, for the ring Z\[X\]/(X^N + 1). Secrets are uniform in −1, 0 and 1.
pub const DEGREE: usize = 1024;
/// The ciphertext modulus Q is 2 to this power.
pub const MODULUS_BITS: u32 = 24;
/// The variance of a detection key's errors.
pub const ERROR_VARIANCE: u32 = 2;
/// The rows in a pack.
pub const PACK_ROWS: usize = DEGREE / KEPT;
/// The most levels of merging. One more would make the key longer by more than it saves in 2^19 rows.
pub const MAX_LEVELS: usize = 5;
/// The rows in the largest group, which a detector indexes together: a **run**.
pub const RUN_ROWS: usize = PACK_ROWS << MAX_LEVELS;

/// A decrypted value up to this size adds nothing to its row's [`score`]. Rounding to a quadrant alone
/// spreads a value over ±64.
pub const SLACK: i16 = 54;
/// A row matches when its score is at most this.
pub const MAX_SCORE: i32 = 6400;

/// The number of sub-polynomials aᵢ.
const PARTS: usize = compact::STRIDE;
/// The bits that are kept of a mask's coefficients, both for merging and in a digest.
const MASK_BITS: u32 = 11;
/// The bits that a digest keeps of each coefficient of c₀.
const VALUE_BITS: u32 = 2;

/// What one centred value adds to its row's score: the square of its excess over [`SLACK`]. Constant-time.
#[inline(always)]
pub fn score(value: i16) -> i32 {
    let excess = i32::from(value).abs() - i32::from(SLACK);
    let excess = excess & !(excess >> 31);
    excess * excess
}

#[cfg(test)]
mod tests;
