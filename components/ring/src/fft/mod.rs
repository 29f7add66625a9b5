//! Floating-point products modulo X^N + 1, for tables that are stored as 16-bit coefficients.
//!
//! A stored transform would be four times as large, and reading it takes longer than making it again. So a
//! server transforms a table as it reads it, several polynomials at a time, one in each lane of a vector.
//! The ciphertexts that multiply them are fractions of their modulus, and only a product's fractional part
//! counts. Its rounding error adds to a ciphertext's noise, and differs between processors.

mod butterflies;
mod products;
mod vector;

use std::f64::consts::PI;

use butterflies::{Backward, Forward, Input};
pub use products::Term;
use products::{AddInnerProduct, AddProduct};
pub use vector::{Double, Single, Vector};

use crate::kernel::Isa;

/// A value of one polynomial. N/2 of them are its **spectrum**.
#[derive(Clone, Copy, Debug, Default)]
pub struct Complex<F> {
    /// The real part.
    pub re: F,
    /// The imaginary part.
    pub im: F,
}

/// A value of each lane's polynomial. Outside the transform, point j holds the coefficients of X^j and of
/// X^(j + N/2).
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Point<V> {
    /// The real parts.
    pub re: V,
    /// The imaginary parts.
    pub im: V,
}

/// The coefficients that some points hold outside the transform, from X⁰ up.
pub fn coefficients<V>(points: &[Point<V>]) -> impl Iterator<Item = &V> {
    points.iter().map(|point| &point.re).chain(points.iter().map(|point| &point.im))
}

/// The integer nearest to `x`, which is below 2^51 in size. Unlike `f64::round`, this is quick on every
/// processor.
#[inline(always)]
pub fn nearest(x: f64) -> i64 {
    // In a sum of this size, the last bit counts ones.
    const SHIFT: f64 = (3u64 << 51) as f64;
    (x + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64
}

/// e^(iπ·`exponent`/`degree`), from an angle in the first octant, where its rounding does the least harm.
fn root_of_unity(exponent: usize, degree: usize) -> Complex<f64> {
    let (quadrant, rest) = (exponent / (degree / 2), exponent % (degree / 2));
    let (sin, cos) = (PI * rest.min(degree / 2 - rest) as f64 / degree as f64).sin_cos();
    let first = if 4 * rest <= degree { (cos, sin) } else { (sin, cos) };
    let (re, im) = (0..quadrant).fold(first, |(re, im), _| (-im, re));
    Complex { re, im }
}

/// The transform for one ring, on one kind of vector.
pub struct Fft<V: Vector> {
    twiddles: Vec<Complex<V::Float>>,
    /// Point j is the value at e^(iπ·`exponents[j]`/N). Each is 1 modulo 4.
    exponents: Vec<usize>,
    isa: Isa,
}

impl<V: Vector> Fft<V> {
    /// # Panics
    /// Unless `degree` is 1,024 or 4,096.
    pub fn new(degree: usize, isa: Isa) -> Self {
        assert!(matches!(degree, 1024 | 4096));
        // The exponent of each node's modulus, as `butterflies` numbers them.
        let mut nodes = vec![degree / 2; degree];
        for node in 2..degree {
            nodes[node] = nodes[node / 2] / 2 + node % 2 * degree;
        }
        let twiddle = |node: usize| {
            let Complex { re, im } = root_of_unity(nodes[2 * node], degree);
            Complex { re: V::float(re), im: V::float(im) }
        };
        let twiddles = (0..degree / 2).map(twiddle).collect();
        Self { twiddles, exponents: nodes.split_off(degree / 2), isa }
    }

    /// The zero polynomial in every lane.
    pub fn zero(&self) -> Vec<Point<V>> {
        vec![Point::default(); self.exponents.len()]
    }

    /// Transforms **interleaved** polynomials: the coefficient of X^j in lane l is `offsets[l]` more than
    /// `integers[j * LANES + l]`.
    pub fn forward(&self, integers: &[i16], offsets: V, points: &mut [Point<V>]) {
        let count = self.exponents.len();
        assert_eq!((integers.len(), points.len()), (2 * count * V::LANES, count));
        let input = Input::Integers(integers, offsets);
        V::run(self.isa, Forward { twiddles: &self.twiddles, input, points });
    }

    /// From a transform back to [`coefficients`].
    pub fn backward(&self, points: &mut [Point<V>]) {
        assert_eq!(points.len(), self.exponents.len());
        V::run(self.isa, Backward { twiddles: &self.twiddles, points });
    }

    /// Adds each lane's polynomial, times the one whose spectrum is `factor`, to that lane's sum.
    pub fn add_product(
        &self,
        sum: &mut [Point<V>],
        points: &[Point<V>],
        factor: &[Complex<V::Float>],
    ) {
        assert_eq!((points.len(), factor.len()), (sum.len(), sum.len()));
        V::run(self.isa, AddProduct { sum, points, factor });
    }

    /// Adds several polynomials, each times a ciphertext, to the ciphertext `sums`. `terms` has the same
    /// number for each of its points, one point after another.
    pub fn add_inner_product(
        &self,
        sums: [&mut [Point<V>]; 2],
        points: &[Point<V>],
        terms: &[Term<V::Float>],
    ) {
        assert!(sums[0].len() == sums[1].len() && terms.len().is_multiple_of(sums[0].len()));
        V::run(self.isa, AddInnerProduct { sums, points, terms });
    }

    /// The substitution X → X^`exponent`, which must be 1 modulo 4: point j takes the value of point
    /// `result[j]`.
    pub fn substitution(&self, exponent: usize) -> Vec<usize> {
        assert_eq!(exponent % 4, 1);
        let count = self.exponents.len();
        let mut places = vec![0; count];
        for (place, own) in self.exponents.iter().enumerate() {
            places[own / 4] = place;
        }
        self.exponents.iter().map(|own| places[(own * exponent / 4) & (count - 1)]).collect()
    }
}

impl Fft<Double> {
    /// Transforms up to four polynomials, one in each lane.
    pub fn transform(&self, polynomials: &[impl AsRef<[f64]>]) -> Vec<Point<Double>> {
        let mut points = self.zero();
        for (lane, polynomial) in polynomials.iter().enumerate() {
            let (low, high) = polynomial.as_ref().split_at(points.len());
            for ((point, &low), &high) in points.iter_mut().zip(low).zip(high) {
                (point.re[lane], point.im[lane]) = (low, high);
            }
        }
        let (twiddles, input) = (&self.twiddles[..], Input::InPlace);
        Double::run(self.isa, Forward { twiddles, input, points: &mut points });
        points
    }

    /// The spectrum of each polynomial.
    pub fn spectra(&self, polynomials: &[impl AsRef<[f64]>]) -> Vec<Vec<Complex<f64>>> {
        let spectra = polynomials.chunks(Double::LANES).flat_map(|four| {
            let points = self.transform(four);
            (0..four.len()).map(move |lane| spectrum(&points, lane))
        });
        spectra.collect()
    }
}

/// The spectrum in one lane.
pub fn spectrum(points: &[Point<Double>], lane: usize) -> Vec<Complex<f64>> {
    points.iter().map(|point| Complex { re: point.re[lane], im: point.im[lane] }).collect()
}

#[cfg(test)]
mod tests;
