//! The range checks, as circuits over any implementation of slot-wise arithmetic modulo t.

use omr_ring::slots;

use super::{Parameters, parameters::Suite};
use crate::{compact, wide};

/// Slot-wise arithmetic.
pub(super) trait Arithmetic {
    type Value: Clone;

    fn multiply(&self, x: &Self::Value, y: &Self::Value) -> Self::Value;
    /// Σ scalar · value + `constant`, with at least one term.
    fn combine(&self, terms: &[(u32, &Self::Value)], constant: u32) -> Self::Value;
    /// Brings values that will often be combined into one form.
    fn align(&self, _values: &mut [Self::Value]) {}
}

/// The test of one suite.
pub(super) struct RangeCheck {
    suite: Suite,
    t: u32,
    /// ∏(y − ρ²) over the roots ρ, lowest coefficient first.
    polynomial: Vec<u32>,
}

impl RangeCheck {
    pub(super) fn new(parameters: &Parameters) -> Self {
        let roots: Vec<u32> = match parameters.suite {
            // §6: the values that do not match. A match then gives an unknown non-zero weight.
            Suite::Compact => {
                let is_far =
                    |&x: &u16| compact::centre(x % compact::MODULUS).abs() > compact::RANGE;
                (0..=compact::REACH as u16).filter(is_far).map(u32::from).collect()
            }
            // §5.2.1: the values that do.
            Suite::Wide => (0..=wide::RANGE).collect(),
        };
        let t = u64::from(parameters.plaintext());
        let mut polynomial = vec![1];
        for root in roots {
            let minus_square = t - u64::from(root).pow(2) % t;
            polynomial.insert(0, 0);
            for i in 0..polynomial.len() - 1 {
                polynomial[i] = ((u64::from(polynomial[i])
                    + minus_square * u64::from(polynomial[i + 1]))
                    % t) as u32;
            }
        }
        Self { suite: parameters.suite, t: t as u32, polynomial }
    }

    /// The polynomial at x², by Paterson–Stockmeyer at the least depth.
    pub(super) fn test<A: Arithmetic>(&self, arithmetic: &A, x: &A::Value) -> A::Value {
        let block = self.polynomial.len().isqrt().next_power_of_two();
        // babies[i] is y^(i + 1), from the largest power of two below it and the rest.
        let mut babies = vec![arithmetic.multiply(x, x)];
        for power in 2..=block {
            let high = power.next_power_of_two() / 2;
            babies.push(arithmetic.multiply(&babies[high - 1], &babies[power - high - 1]));
        }
        // giants[i] is y^(block · 2^i).
        let mut giants = babies[block - 1..].to_vec();
        while block << giants.len() < self.polynomial.len() {
            giants.push(arithmetic.multiply(&giants[giants.len() - 1], &giants[giants.len() - 1]));
        }
        babies.truncate(block - 1);
        arithmetic.align(&mut babies);
        evaluate(arithmetic, &self.polynomial, &babies, &giants)
    }

    /// From the tests of a clue's values to its weight, which is non-zero exactly for a match.
    pub(super) fn weight<A: Arithmetic>(&self, arithmetic: &A, tests: &[A::Value]) -> A::Value {
        let square = |x: &A::Value| arithmetic.multiply(x, x);
        match (self.suite, tests) {
            (Suite::Wide, [first, second]) => {
                // A norm from F_{t²} vanishes only if both tests do, so one Fermat power serves both.
                let norm = arithmetic.combine(
                    &[(1, &square(first)), (self.t - slots::non_residue(self.t), &square(second))],
                    0,
                );
                const _: () = assert!(wide::MODULUS - 1 == 3 << 18);
                let power = (0..18)
                    .fold(arithmetic.multiply(&square(&norm), &norm), |power, _| square(&power));
                arithmetic.combine(&[(self.t - 1, &power)], 1)
            }
            (_, [test]) => test.clone(),
            _ => {
                let (left, right) = tests.split_at(tests.len() / 2);
                arithmetic.multiply(&self.weight(arithmetic, left), &self.weight(arithmetic, right))
            }
        }
    }
}

/// Splits at the largest giant power: low + giant · high.
fn evaluate<A: Arithmetic>(
    arithmetic: &A,
    coefficients: &[u32],
    babies: &[A::Value],
    giants: &[A::Value],
) -> A::Value {
    let block = babies.len() + 1;
    if coefficients.len() <= block {
        let terms: Vec<_> = coefficients[1..].iter().copied().zip(babies).collect();
        return arithmetic.combine(&terms, coefficients[0]);
    }
    let level = ((coefficients.len() - 1) / block).ilog2() as usize;
    let (low, high) = coefficients.split_at(block << level);
    let low = evaluate(arithmetic, low, babies, giants);
    match *high {
        [constant] => arithmetic.combine(&[(1, &low), (constant, &giants[level])], 0),
        _ => {
            let high =
                arithmetic.multiply(&giants[level], &evaluate(arithmetic, high, babies, giants));
            arithmetic.combine(&[(1, &low), (1, &high)], 0)
        }
    }
}
