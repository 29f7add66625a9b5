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
/// A key's error is drawn again while its squared norm exceeds this, so that no key is unluckily
/// noisy. The norm is bounded but never fixed: a fixed norm is an equation in s for each address.
const KEY_ERROR_BOUND: i32 = 128;
/// The bits of a packed coefficient.
const COEFFICIENT_BITS: u32 = 9;

#[cfg(test)]
mod tests;
