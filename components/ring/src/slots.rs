//! The SIMD view of a plaintext modulo a prime t that is 1 modulo 2N.
//!
//! With g the least quadratic non-residue and ζ = g^((t − 1) / 2N), slot i of the first half is
//! m(ζ^(3^i)), and slot i of the second half
//! is m(ζ^(−3^i)). Substituting X^(3^k) for X moves both halves k places towards slot 0.

use std::collections::HashMap;

use fhe_math::{ntt::NttOperator, zq::Modulus};
use zeroize::Zeroizing;

/// Generates the rotations modulo 2N.
const GENERATOR: usize = 3;

/// `base`^`exponent` modulo `modulus`. Variable-time.
pub fn power(base: u32, exponent: u32, modulus: u32) -> u32 {
    let times = |x: u32, y: u32| (u64::from(x) * u64::from(y) % u64::from(modulus)) as u32;
    (0..u32::BITS)
        .rev()
        .fold(1, |x, bit| times(times(x, x), if exponent >> bit & 1 == 1 { base } else { 1 }))
}

/// The least quadratic non-residue modulo an odd prime.
pub fn non_residue(prime: u32) -> u32 {
    (2..prime).find(|&x| power(x, prime / 2, prime) != 1).expect("half of the units are one")
}

/// The exponent g for which X → X^g rotates the slots by `places`.
pub fn rotation_exponent(degree: usize, places: usize) -> usize {
    (0..places).fold(1, |power, _| power * GENERATOR % (2 * degree))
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
pub(crate) fn slot_order(points: &[u64], t: u32) -> Vec<u32> {
    let degree = points.len();
    let root = power(non_residue(t), (t - 1) / (2 * degree as u32), t);
    let order = evaluation_order(points, root.into(), t.into());
    let exponents = std::iter::successors(Some(1), |e| Some(e * GENERATOR % (2 * degree)));
    let exponents = exponents.take(degree / 2);
    exponents.clone().chain(exponents.map(|e| 2 * degree - e)).map(|e| order[e / 2]).collect()
}

/// Converts between slots and coefficients, in constant time.
pub struct SlotCodec {
    transform: NttOperator,
    order: Vec<u32>,
}

impl SlotCodec {
    /// The codec for a ring of this degree and the plaintext modulus `t`.
    pub fn new(degree: usize, t: u32) -> Self {
        let modulus = Modulus::new(t.into()).expect("t is a valid modulus");
        let transform = NttOperator::new(&modulus, degree).expect("t is 1 modulo 2N");
        let mut points = vec![0; degree];
        points[1] = 1;
        transform.forward(&mut points);
        Self { order: slot_order(&points, t), transform }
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
