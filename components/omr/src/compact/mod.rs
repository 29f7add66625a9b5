//! The `compact` suite: a clue is a Ring-LWE encryption of zero (PerfOMR §5.1) in
//! Z_q\[Y\]/(Y^n + 1).
//!
//! The key is (α, β = αs + e). The clue is a = αu + e′, with some coefficients of b = βu + e″.
//! For the key's owner b − as is small; for anyone else it is uniform.
//!
//! The paper's own parameters fall to a hybrid attack at about 92 bits, so these differ.

mod clue;
mod keys;
mod poly;

pub use clue::Clue;
pub use keys::{ClueKey, ClueSecret};
#[cfg(feature = "server")]
pub(crate) use poly::centre;

/// The degree n.
pub const DEGREE: usize = 512;
/// The modulus q. It is an odd prime on purpose: modulo a power of two, the keys of many addresses
/// fold into a small LPN problem that leaks s.
pub const MODULUS: u16 = 509;
/// The number of non-zero coefficients of s and of u.
pub const WEIGHT: usize = 128;
/// How many coefficients of b a clue keeps: those at multiples of [`STRIDE`].
pub const KEPT: usize = 16;
/// The distance between kept coefficients.
pub const STRIDE: usize = DEGREE / KEPT;
/// The indices into b that the constant digest reads.
pub const RANGE_CHECKED: [usize; 10] = [0, 2, 4, 6, 8, 10, 12, 14, 1, 3];
/// The constant digest accepts a value within this of a multiple of q.
pub const RANGE: i16 = 53;
/// It computes b − as over the integers, and also accepts any value beyond this, which is 2.5
/// standard deviations. Rejecting those too would take 8,400 roots in place of 3,300.
pub const REACH: i16 = 4157;
/// The bits of a packed coefficient.
const COEFFICIENT_BITS: u32 = 9;

#[cfg(test)]
pub(crate) mod tests;
