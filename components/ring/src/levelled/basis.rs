//! Moving polynomials between sets of primes, in coefficient form.

use rayon::prelude::*;

use crate::kernel::{Isa, Limb};

/// A polynomial, limb by limb.
pub(super) type Limbs = Vec<Vec<u32>>;

/// The product of `primes` modulo `limb`'s.
fn product<'a>(primes: impl IntoIterator<Item = &'a Limb>, limb: &Limb) -> u32 {
    primes
        .into_iter()
        .fold(1, |product, prime| product * u64::from(prime.prime()) % u64::from(limb.prime()))
        as u32
}

/// The same without prime number `i`.
fn cofactor(primes: &[Limb], i: usize, limb: &Limb) -> u32 {
    product(primes[..i].iter().chain(&primes[i + 1..]), limb)
}

/// The representative nearest zero of a polynomial modulo Q, ready to be read modulo any prime:
/// Σ yᵢ·Q/qᵢ − v·Q, as in Halevi, Polyakov and Shoup's basis extension.
pub(super) struct Centred<'a> {
    primes: &'a [Limb],
    y: Limbs,
    v: Vec<u32>,
}

impl<'a> Centred<'a> {
    /// Centres `factor` · `polynomial`.
    pub(super) fn new(primes: &'a [Limb], polynomial: &[Vec<u32>], factor: u32, isa: Isa) -> Self {
        const TILE: usize = 1024;
        let scaled = |(i, (limb, part)): (usize, (&Limb, &Vec<u32>))| {
            let scalar = u64::from(limb.invert(cofactor(primes, i, limb))) * u64::from(factor)
                % u64::from(limb.prime());
            let mut y = vec![0; part.len()];
            limb.scale(&mut y, part, scalar as u32);
            y
        };
        let y: Limbs = primes.par_iter().zip(polynomial).enumerate().map(scaled).collect();
        let mut v = vec![0; polynomial[0].len()];
        v.par_chunks_mut(TILE).enumerate().with_min_len(8).for_each(|(tile, v)| {
            isa.run(
                #[inline(always)]
                || {
                    // Σ yᵢ/qᵢ with 56 fractional bits, each term short by under 2^-26. A sum that
                    // near a half rounds the wrong way, to a representative as good as the other.
                    let mut sums = [1u64 << 55; TILE];
                    for (limb, y) in primes.iter().zip(&y) {
                        let reciprocal = ((1u64 << 56) / u64::from(limb.prime())) as u32;
                        for (sum, &y) in sums.iter_mut().zip(&y[tile * TILE..]) {
                            *sum += u64::from(y) * u64::from(reciprocal);
                        }
                    }
                    v.iter_mut().zip(sums).for_each(|(v, sum)| *v = (sum >> 56) as u32);
                },
            );
        });
        Self { primes, y, v }
    }

    /// The terms of `scale` times the polynomial, modulo `limb`'s prime.
    fn terms(&self, limb: &Limb, scale: u32) -> Vec<(u32, &[u32])> {
        let times = |x: u32| (u64::from(x) * u64::from(scale) % u64::from(limb.prime())) as u32;
        let terms =
            self.y.iter().enumerate().map(|(i, y)| (times(cofactor(self.primes, i, limb)), &y[..]));
        terms.chain([(times(limb.prime() - product(self.primes, limb)), &self.v[..])]).collect()
    }

    /// The polynomial modulo a prime that does not divide Q.
    pub(super) fn modulo(&self, limb: &Limb) -> Vec<u32> {
        limb.combine(&self.terms(limb, 1))
    }
}

/// round(`factor` · x / D) modulo the `kept` primes, where D is the product of the `dropped` ones,
/// from x modulo both.
pub(super) fn divide(
    kept: (&[Limb], &[Vec<u32>]),
    dropped: (&[Limb], &[Vec<u32>]),
    factor: u32,
    isa: Isa,
) -> Limbs {
    let remainder = Centred::new(dropped.0, dropped.1, factor, isa);
    let quotient = |(limb, part): (&Limb, &Vec<u32>)| {
        let inverse = limb.invert(product(dropped.0, limb));
        let mut terms = remainder.terms(limb, limb.prime() - inverse);
        terms.push((
            (u64::from(inverse) * u64::from(factor) % u64::from(limb.prime())) as u32,
            part,
        ));
        limb.combine(&terms)
    };
    kept.0.par_iter().zip(kept.1).map(quotient).collect()
}
