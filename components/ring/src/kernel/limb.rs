use tfhe_ntt::prime32::Plan;

use super::Isa;
use crate::{bits, slots};

/// Coefficients that [`Limb::accumulate`] sums at a time, so that its sums stay in the L1 cache.
const TILE: usize = 1024;
/// Terms that it reads side by side. One stream from memory stalls at every page boundary.
const STREAMS: usize = 4;

/// One summand of [`Limb::accumulate`]: a polynomial times both halves of a ciphertext.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    /// The multiplier, transformed.
    pub factor: &'a [u32],
    /// c₀ and c₁, transformed.
    pub ciphertext: [&'a [u32]; 2],
}

/// A constant with Shoup's precomputed quotient.
#[derive(Clone, Copy)]
struct Multiplier {
    value: u32,
    quotient: u32,
    prime: u32,
}

impl Multiplier {
    fn new(value: u32, prime: u32) -> Self {
        Self { value, quotient: ((u64::from(value) << 32) / u64::from(prime)) as u32, prime }
    }

    /// The product with any `x`, reduced.
    #[inline(always)]
    fn times(self, x: u32) -> u32 {
        let estimate = ((u64::from(x) * u64::from(self.quotient)) >> 32) as u32;
        reduce_once(
            x.wrapping_mul(self.value).wrapping_sub(estimate.wrapping_mul(self.prime)),
            self.prime,
        )
    }
}

/// `x` modulo `prime`, for `x` below twice it.
#[inline(always)]
fn reduce_once(x: u32, prime: u32) -> u32 {
    x.min(x.wrapping_sub(prime))
}

/// Reduces sums of products.
#[derive(Clone, Copy)]
struct WideReducer {
    high: Multiplier,
    low: Multiplier,
    /// How many products of two residues, and one residue more, fit 64 bits.
    lazy_terms: usize,
}

impl WideReducer {
    fn new(prime: u32) -> Self {
        let largest = u64::from(prime - 1);
        Self {
            high: Multiplier::new(((1u64 << 32) % u64::from(prime)) as u32, prime),
            low: Multiplier::new(1, prime),
            lazy_terms: ((u64::MAX - largest) / (largest * largest)) as usize,
        }
    }

    #[inline(always)]
    fn add_into(self, sum: &mut [u32; TILE], wide: &[u64; TILE]) {
        for (sum, &wide) in sum.iter_mut().zip(wide) {
            let wide = wide + u64::from(*sum);
            *sum = reduce_once(
                self.high.times((wide >> 32) as u32) + self.low.times(wide as u32),
                self.low.prime,
            );
        }
    }
}

/// Adds one tile of each polynomial, times its scalar, to unreduced sums.
#[inline(always)]
fn add_multiples<const K: usize>(wide: &mut [u64; TILE], terms: &[(u32, &[u32]); K], tile: usize) {
    let tiles = terms
        .map(|(scalar, polynomial)| (u64::from(scalar), &polynomial.as_chunks::<TILE>().0[tile]));
    for (i, wide) in wide.iter_mut().enumerate() {
        for (scalar, polynomial) in tiles {
            *wide += scalar * u64::from(polynomial[i]);
        }
    }
}

/// Adds one tile of each term to unreduced sums.
#[inline(always)]
fn add_products<const K: usize>(wide: &mut [[u64; TILE]; 2], terms: &[Term; K], tile: usize) {
    let tiles = terms.map(|Term { factor, ciphertext: [c0, c1] }| {
        [factor, c0, c1].map(|polynomial| &polynomial.as_chunks::<TILE>().0[tile])
    });
    for i in 0..TILE {
        let (mut sum0, mut sum1) = (wide[0][i], wide[1][i]);
        for [factor, c0, c1] in tiles {
            sum0 += u64::from(factor[i]) * u64::from(c0[i]);
            sum1 += u64::from(factor[i]) * u64::from(c1[i]);
        }
        (wide[0][i], wide[1][i]) = (sum0, sum1);
    }
}

/// Polynomials modulo X^N + 1 and one prime below 2^30. All inputs and outputs are reduced.
pub struct Limb {
    prime: u32,
    plan: Plan,
    isa: Isa,
}

impl Limb {
    /// # Panics
    /// Unless `degree` is a power of two from 1024, and `prime` is below 2^30 and 1 modulo 2N.
    pub fn new(prime: u32, degree: usize, isa: Isa) -> Self {
        assert!(prime < 1 << 30 && degree.is_multiple_of(TILE));
        Self { prime, plan: Plan::try_new(degree, prime).expect("the prime is 1 modulo 2N"), isa }
    }

    /// The modulus.
    pub fn prime(&self) -> u32 {
        self.prime
    }

    /// The inverse of `value`, by Fermat's little theorem.
    pub fn invert(&self, value: u32) -> u32 {
        slots::power(value, self.prime - 2, self.prime)
    }

    /// Coefficients to transform.
    pub fn forward(&self, polynomial: &mut [u32]) {
        self.plan.fwd(polynomial);
    }

    /// Transform to coefficients.
    pub fn backward(&self, polynomial: &mut [u32]) {
        self.plan.inv(polynomial);
        self.plan.normalize(polynomial);
    }

    /// Adds every term to the ciphertext `sum`, reducing only when 64 bits could overflow.
    pub fn accumulate(&self, sum: [&mut [u32]; 2], terms: &[Term]) {
        let wide_reducer = WideReducer::new(self.prime);
        let [sum0, sum1] = sum;
        self.isa.run(
            #[inline(always)]
            move || {
                for terms in terms.chunks(wide_reducer.lazy_terms) {
                    let tiles = sum0
                        .as_chunks_mut::<TILE>()
                        .0
                        .iter_mut()
                        .zip(sum1.as_chunks_mut::<TILE>().0);
                    for (tile, (sum0, sum1)) in tiles.enumerate() {
                        let mut wide = [[0u64; TILE]; 2];
                        let (groups, rest) = terms.as_chunks::<STREAMS>();
                        for group in groups {
                            add_products(&mut wide, group, tile);
                        }
                        for term in rest {
                            add_products(&mut wide, &[*term], tile);
                        }
                        for (sum, wide) in [sum0, sum1].into_iter().zip(&wide) {
                            wide_reducer.add_into(sum, wide);
                        }
                    }
                }
            },
        );
    }

    /// The sum of each scalar times its polynomial. Both need only be below 2^30.
    pub fn combine(&self, terms: &[(u32, &[u32])]) -> Vec<u32> {
        const LAZY_TERMS: usize = 16;
        let (mut sum, wide_reducer) = (vec![0; self.plan.ntt_size()], WideReducer::new(self.prime));
        let tiles = sum.as_chunks_mut::<TILE>().0;
        self.isa.run(
            #[inline(always)]
            move || {
                for (tile, sum) in tiles.iter_mut().enumerate() {
                    for terms in terms.chunks(LAZY_TERMS) {
                        let mut wide = [0; TILE];
                        let (groups, rest) = terms.as_chunks::<STREAMS>();
                        for group in groups {
                            add_multiples(&mut wide, group, tile);
                        }
                        for term in rest {
                            add_multiples(&mut wide, &[*term], tile);
                        }
                        wide_reducer.add_into(sum, &wide);
                    }
                }
            },
        );
        sum
    }

    /// `sum` += `addend`.
    pub fn add(&self, sum: &mut [u32], addend: &[u32]) {
        let prime = self.prime;
        self.zip(sum, addend, move |x, y| reduce_once(x + y, prime));
    }

    /// `target` = `factor` · `source`. The source need not be reduced.
    pub fn scale(&self, target: &mut [u32], source: &[u32], factor: u32) {
        let factor = Multiplier::new(factor % self.prime, self.prime);
        self.zip(target, source, move |_, y| factor.times(y));
    }

    /// `target` = `factor` · (`target` − `subtrahend`).
    pub fn subtract_and_scale(&self, target: &mut [u32], subtrahend: &[u32], factor: u32) {
        let (prime, factor) = (self.prime, Multiplier::new(factor, self.prime));
        self.zip(target, subtrahend, move |x, y| factor.times(x + prime - y));
    }

    /// Sets `target` to the representatives nearest zero of `source` modulo `modulus`, which is below
    /// twice our prime.
    pub fn centre(&self, target: &mut [u32], source: &[u32], modulus: u32) {
        assert!(modulus / 2 < self.prime);
        let shift = self.prime.wrapping_sub(modulus);
        self.zip(target, source, move |_, y| y.wrapping_add(shift * u32::from(y > modulus / 2)));
    }

    /// The same, transformed.
    pub fn lift(&self, target: &mut [u32], source: &[u32], modulus: u32) {
        self.centre(target, source, modulus);
        self.forward(target);
    }

    #[inline(always)]
    fn zip(&self, target: &mut [u32], source: &[u32], combine: impl Fn(u32, u32) -> u32) {
        assert_eq!(target.len(), source.len());
        self.isa.run(
            #[inline(always)]
            move || {
                for (x, &y) in target.iter_mut().zip(source) {
                    *x = combine(*x, y);
                }
            },
        );
    }

    /// Appends `coefficients` switched to the modulus 2^`width`.
    pub fn round(&self, coefficients: &[u32], width: u32, out: &mut Vec<u8>) {
        let unit = u64::MAX / u64::from(self.prime);
        let round = |&x: &u32| {
            ((u64::from(x) * unit).wrapping_add(1 << (63 - width)) >> (64 - width)) as u32
        };
        bits::pack(coefficients.iter().map(round), width, out);
    }

    /// The transform of X: the point at which each index evaluates a polynomial.
    fn points(&self) -> Vec<u64> {
        let mut x = vec![0; self.plan.ntt_size()];
        x[1] = 1;
        self.forward(&mut x);
        x.into_iter().map(u64::from).collect()
    }

    /// The substitution X → X^`exponent` on transforms: index i takes the value at `result[i]`.
    pub fn substitution(&self, exponent: usize) -> Vec<u32> {
        let points = self.points();
        let order = slots::evaluation_order(&points, points[0], self.prime.into());
        let mut sources = vec![0; order.len()];
        for (half, &index) in order.iter().enumerate() {
            sources[index as usize] = order[(2 * half + 1) * exponent % (2 * order.len()) / 2];
        }
        sources
    }

    /// For each slot, its index in a transform. The prime is then the plaintext modulus.
    pub fn slot_order(&self) -> Vec<u32> {
        slots::slot_order(&self.points(), self.prime)
    }
}
