//! The SIMD view of a plaintext modulo t = 65537.
//!
//! With ζ = 3^(65536 / 2N), slot i of the first half is m(ζ^(3^i)), and slot i of the second half
//! is m(ζ^(−3^i)). Substituting X^(3^k) for X moves both halves k places towards slot 0.

use std::collections::HashMap;

use fhe_math::{ntt::NttOperator, zq::Modulus};
use zeroize::Zeroizing;

/// The plaintext modulus.
pub const MODULUS: u32 = 65537;
/// Generates the units modulo t, and the rotations modulo 2N.
const GENERATOR: u64 = 3;

/// The exponent g for which X → X^g rotates the slots by `places`.
pub fn rotation_exponent(degree: usize, places: usize) -> usize {
    (0..places).fold(1, |power, _| power * GENERATOR as usize % (2 * degree))
}

/// For each odd e below 2N, where a transform puts the value at `root`^e (at index e / 2).
/// `points` is the transform of X, so nothing here depends on a library's choice of order.
pub(crate) fn evaluation_order(points: &[u64], root: u64, modulus: u64) -> Vec<u32> {
    let position: HashMap<u64, u32> = points.iter().copied().zip(0..).collect();
    let step = root * root % modulus;
    let powers = std::iter::successors(Some(root), |power| Some(power * step % modulus));
    powers.take(points.len()).map(|power| position[&power]).collect()
}

/// For each slot, its index in the transform modulo t that takes X to `points`.
pub(crate) fn slot_order(points: &[u64]) -> Vec<u32> {
    let (degree, t) = (points.len(), u64::from(MODULUS));
    let root = (0..(t - 1) / (2 * degree as u64)).fold(1, |power, _| power * GENERATOR % t);
    let order = evaluation_order(points, root, t);
    let exponents = std::iter::successors(Some(1), |e| Some(e * GENERATOR as usize % (2 * degree)));
    let exponents = exponents.take(degree / 2);
    exponents.clone().chain(exponents.map(|e| 2 * degree - e)).map(|e| order[e / 2]).collect()
}

/// Converts between slots and coefficients, in constant time.
pub struct SlotCodec {
    transform: NttOperator,
    order: Vec<u32>,
}

impl SlotCodec {
    /// The codec for a ring of this degree, a power of two up to 32768.
    pub fn new(degree: usize) -> Self {
        let modulus = Modulus::new(MODULUS.into()).expect("t is a valid modulus");
        let transform = NttOperator::new(&modulus, degree).expect("t is 1 modulo 2N");
        let mut points = vec![0; degree];
        points[1] = 1;
        transform.forward(&mut points);
        Self { order: slot_order(&points), transform }
    }

    /// The coefficients of the plaintext with these slots.
    pub fn encode(&self, slots: &[u64]) -> Zeroizing<Vec<i64>> {
        let mut values = Zeroizing::new(vec![0; self.order.len()]);
        for (&index, &slot) in self.order.iter().zip(slots) {
            values[index as usize] = slot;
        }
        self.transform.backward(&mut values);
        Zeroizing::new(values.iter().map(|&value| value as i64).collect())
    }

    /// The slots of the plaintext with these coefficients.
    pub fn decode(&self, mut coefficients: Zeroizing<Vec<u64>>) -> Zeroizing<Vec<u64>> {
        self.transform.forward(&mut coefficients);
        Zeroizing::new(self.order.iter().map(|&index| coefficients[index as usize]).collect())
    }
}
