//! F_t\[w\]/(w² − ν), which has a distinct locator for far more rows than t.

use omr_ring::slots;

/// x₀ + x₁·w.
pub(super) type Element = [u32; 2];

pub(super) const ZERO: Element = [0, 0];
pub(super) const ONE: Element = [1, 0];

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) t: u32,
    /// ν, the least quadratic non-residue.
    pub(super) non_residue: u32,
    reciprocal: u64,
}

impl Field {
    pub(super) fn new(t: u32) -> Self {
        Self { t, non_residue: slots::non_residue(t), reciprocal: u64::MAX / u64::from(t) }
    }

    /// `x` modulo t, by Barrett's method.
    pub(super) fn reduce(&self, x: u64) -> u32 {
        let quotient = ((u128::from(x) * u128::from(self.reciprocal)) >> 64) as u64;
        self.reduce_once((x - quotient * u64::from(self.t)) as u32)
    }

    pub(super) fn reduce_once(&self, x: u32) -> u32 {
        x.min(x.wrapping_sub(self.t))
    }

    pub(super) fn add(&self, x: Element, y: Element) -> Element {
        [0, 1].map(|i| self.reduce_once(x[i] + y[i]))
    }

    pub(super) fn subtract(&self, x: Element, y: Element) -> Element {
        [0, 1].map(|i| self.reduce_once(x[i] + self.t - y[i]))
    }

    pub(super) fn multiply(&self, x: Element, y: Element) -> Element {
        self.dot([(x, y)])
    }

    /// The sum of up to 2^16 products, reduced once.
    pub(super) fn dot(&self, pairs: impl IntoIterator<Item = (Element, Element)>) -> Element {
        let mut sums = [0; 3];
        for (x, y) in pairs {
            let ([x0, x1], [y0, y1]) = (x.map(u64::from), y.map(u64::from));
            sums = [sums[0] + x0 * y0, sums[1] + x1 * y1, sums[2] + x0 * y1 + x1 * y0];
        }
        [self.reduce(sums[0] + u64::from(self.non_residue) * sums[1]), self.reduce(sums[2])]
    }

    /// The conjugate over the norm. Zero gives zero.
    pub(super) fn invert(&self, x: Element) -> Element {
        let conjugate = self.subtract([x[0], 0], [0, x[1]]);
        let norm = self.multiply(x, conjugate)[0];
        self.multiply(conjugate, [slots::power(norm, self.t - 2, self.t), 0])
    }

    /// The polynomial with these coefficients, highest first, at `x`.
    pub(super) fn evaluate(&self, polynomial: &[Element], x: Element) -> Element {
        polynomial
            .iter()
            .fold(ZERO, |value, &coefficient| self.add(self.multiply(value, x), coefficient))
    }
}
