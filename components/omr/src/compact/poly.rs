//! Arithmetic in the clue ring: constant-time, with no division.

use zeroize::Zeroizing;

use super::{DEGREE, MODULUS};

/// A polynomial with small signed coefficients.
pub(super) type Small = Zeroizing<[i16; DEGREE]>;

/// The representative of a residue that is nearest zero.
pub(crate) fn centre(residue: u16) -> i16 {
    let residue = residue as i16;
    residue - (((MODULUS as i16 / 2 - residue) >> 15) & MODULUS as i16)
}

/// `x` modulo q, for |x| ≤ 2^16.
pub(super) fn reduce(x: i32) -> u16 {
    const Q: u64 = MODULUS as u64;
    const RECIPROCAL: u64 = (1u64 << 32).div_ceil(Q);
    let positive = (x + 256 * Q as i32) as u64;
    (positive - ((positive * RECIPROCAL) >> 32) * Q) as u16
}

/// A public polynomial, laid out so that each coefficient of a product is one dot product.
pub(super) struct Multiplicand([i16; 2 * DEGREE]);

impl Multiplicand {
    pub(super) fn new(residues: &[u16; DEGREE]) -> Self {
        // Reversed, and then negated for the terms that wrap around Y^n = −1.
        Self(std::array::from_fn(|i| {
            let coefficient = centre(residues[DEGREE - 1 - i % DEGREE]);
            if i < DEGREE { coefficient } else { -coefficient }
        }))
    }

    /// Coefficient `index` of the product with a fixed-weight polynomial, unreduced. It is at
    /// most 128 · 254, so it fits 16 bits.
    pub(super) fn product_at(&self, sparse: &[i16; DEGREE], index: usize) -> i32 {
        let window = &self.0[DEGREE - 1 - index..][..DEGREE];
        window
            .iter()
            .zip(sparse)
            .fold(0i16, |sum, (x, y)| sum.wrapping_add(x.wrapping_mul(*y)))
            .into()
    }

    /// self · `sparse` + `error`, reduced.
    pub(super) fn sample(&self, sparse: &[i16; DEGREE], error: &[i16; DEGREE]) -> [u16; DEGREE] {
        std::array::from_fn(|i| reduce(self.product_at(sparse, i) + i32::from(error[i])))
    }
}
