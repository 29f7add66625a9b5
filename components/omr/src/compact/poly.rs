//! Sampling and arithmetic in the clue ring: constant-time, with no division.

use omr_ring::Xof;
use zeroize::Zeroizing;

use super::{DEGREE, MODULUS, WEIGHT};

/// A polynomial with small signed coefficients.
pub(super) type Small = Zeroizing<[i16; DEGREE]>;

/// Exactly [`WEIGHT`] coefficients of ±1, at uniform places (selection sampling). Each coefficient
/// takes a 64-bit word: its top 54 bits decide whether it is non-zero, and its lowest bit the sign.
pub(super) fn fixed_weight(random: &mut Xof) -> Small {
    let bytes = random.bytes(8 * DEGREE);
    let mut polynomial = Zeroizing::new([0; DEGREE]);
    let mut wanted = WEIGHT as u64;
    for (index, (coefficient, word)) in polynomial.iter_mut().zip(bytes.as_chunks().0).enumerate() {
        let word = u64::from_le_bytes(*word);
        let draw = ((word >> 10) * (DEGREE - index) as u64) >> 54;
        let taken = draw.wrapping_sub(wanted) >> 63;
        wanted -= taken;
        *coefficient = taken as i16 * (1 - 2 * (word & 1) as i16);
    }
    polynomial
}

/// Errors of variance 1/4, one byte each: the sum over both nibbles of +1 for 0 and −1 for 1.
/// Two draws are summed because three-valued errors fall to Arora–Ge after enough addresses.
pub(super) fn errors<const N: usize>(random: &mut Xof) -> Zeroizing<[i16; N]> {
    let is_zero = |nibble: u8| (u16::from(nibble).wrapping_sub(1) >> 15) as i16;
    let draw = |nibble: u8| is_zero(nibble) - is_zero(nibble ^ 1);
    let bytes = random.bytes(N);
    Zeroizing::new(std::array::from_fn(|i| draw(bytes[i] & 15) + draw(bytes[i] >> 4)))
}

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

    /// Coefficient `index` of the product with a [`fixed_weight`] polynomial, unreduced. It is at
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
