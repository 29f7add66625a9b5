//! The server's half of the homomorphic permutation (§4), on 32-bit limbs.

use std::ops::Range;

use omr_ring::{
    bits,
    kernel::{Isa, Limb, Term},
};
use rayon::prelude::*;

use crate::{
    Error,
    parameters::{LIMBS, PLAINTEXT_BITS, Set},
    waksman,
};

/// The last levels of the expansion run for one subtree at a time, so that only 64 RGSW ciphertexts, of
/// 200 kB each, exist at once.
const BATCH_LEVELS: usize = 6;

/// An RLWE ciphertext of one chunk, modulo q: the coefficients of c₀ and then of c₁.
pub(crate) type Chunk = Vec<u32>;
/// An RLWE ciphertext modulo Q: c₀ and c₁, transformed, limb after limb.
type Wide = [Vec<u32>; 2];
/// Encryptions of P·b and of P·b·s.
type Rgsw = [Wide; 2];

/// The switching keys, with the tables that the expansion needs at each level.
pub(crate) struct Keys {
    rows: Vec<Vec<Wide>>,
    /// For each limb: the substitution, and the transform of X^−2^level.
    tables: Vec<Vec<(Vec<u32>, Vec<u32>)>>,
}

pub(crate) struct Evaluator {
    set: &'static Set,
    degree: usize,
    isa: Isa,
    limbs: Vec<Limb>,
    /// Each earlier prime, each later one, and the later's inverse modulo the earlier, last prime first.
    divisions: [(usize, usize, u32); 3],
}

impl Evaluator {
    pub(crate) fn new(set: &'static Set, isa: Isa) -> Self {
        let degree = set.ring.degree;
        let limbs: Vec<Limb> = set.ring.primes.iter().map(|&q| Limb::new(q, degree, isa)).collect();
        let divisions =
            [(0, 2), (1, 2), (0, 1)].map(|(i, j)| (i, j, limbs[i].invert(limbs[j].prime())));
        Self { set, degree, isa, limbs, divisions }
    }

    /// A dummy. The server knows that it is one only until a permutation, so it needs no public key.
    pub(crate) fn zero(&self) -> Chunk {
        vec![0; 2 * self.degree]
    }

    /// The trivial encryption of at most a chunk of bytes.
    pub(crate) fn encode(&self, bytes: &[u8]) -> Chunk {
        let (mut padded, mut chunk) = (bytes.to_vec(), self.zero());
        padded.resize(self.set.chunk_bytes(), 0);
        for (c0, value) in chunk.iter_mut().zip(bits::unpack(&padded, PLAINTEXT_BITS)) {
            *c0 = ((u64::from(value) * u64::from(self.limbs[0].prime())) >> PLAINTEXT_BITS) as u32;
        }
        chunk
    }

    pub(crate) fn add(&self, sum: &mut Chunk, addend: &Chunk) {
        self.limbs[0].add(sum, addend);
    }

    /// Modulus switching (§5.1).
    pub(crate) fn reply(&self, chunk: &Chunk, out: &mut Vec<u8>) {
        for (polynomial, bits) in chunk.chunks(self.degree).zip(self.set.ring.reply_bits) {
            self.limbs[0].round(polynomial, bits, out);
        }
    }

    fn limb<'a>(&self, polynomial: &'a [u32], index: usize) -> &'a [u32] {
        &polynomial[index * self.degree..][..self.degree]
    }

    fn wide_zero(&self) -> Wide {
        [(); 2].map(|()| vec![0; LIMBS * self.degree])
    }

    /// Adds limb `index` of each ciphertext, times its factor, to `sum`.
    fn accumulate<'a>(
        &self,
        sum: &mut Wide,
        index: usize,
        terms: impl IntoIterator<Item = (&'a [u32], &'a Wide)>,
    ) {
        let term = |(factor, wide): (&'a [u32], &'a Wide)| Term {
            factor,
            ciphertext: wide.each_ref().map(|polynomial| self.limb(polynomial, index)),
        };
        let sum = sum.each_mut().map(|x| &mut x[index * self.degree..][..self.degree]);
        self.limbs[index].accumulate(sum, &terms.into_iter().map(term).collect::<Vec<_>>());
    }

    /// Reads seeded ciphertexts.
    fn fresh(&self, bytes: &[u8], count: usize) -> Result<Vec<Wide>, Error> {
        let mut ciphertexts = self.set.ring.expand(bytes, count)?;
        for polynomial in ciphertexts.as_flattened_mut() {
            let parts = self.limbs.iter().zip(polynomial.chunks_mut(self.degree));
            parts.for_each(|(limb, part)| limb.forward(part));
        }
        Ok(ciphertexts)
    }

    pub(crate) fn keys(&self, keys: &[Vec<u8>]) -> Result<Keys, Error> {
        let rows =
            keys.par_iter().enumerate().map(|(i, key)| self.fresh(key, self.set.key_rows(i)));
        let tables = |level: usize| {
            let table = |limb: &Limb| {
                let mut monomial = vec![0; self.degree];
                monomial[self.degree - (1 << level)] = limb.prime() - 1;
                limb.forward(&mut monomial);
                (limb.substitution(self.set.exponent(level)), monomial)
            };
            self.limbs.iter().map(table).collect()
        };
        let tables = (0..self.set.depth()).into_par_iter().map(tables).collect();
        Ok(Keys { rows: rows.collect::<Result<_, _>>()?, tables })
    }

    /// Algorithm 7: adds to `sum` an encryption of `polynomial` times the old secret of key `number`.
    fn switch_key(&self, sum: &mut Wide, mut polynomial: Vec<u32>, keys: &Keys, number: usize) {
        let (digits, width) = self.set.digits(number);
        let half = 1 << (width - 1);
        // With this added to a centred residue, each digit less a half is balanced.
        let offset: u32 = (0..digits).map(|digit| half << (digit * width)).sum();
        for (limb, part) in self.limbs.iter().zip(polynomial.chunks_mut(self.degree)) {
            limb.backward(part);
            let prime = limb.prime();
            self.isa.run(
                #[inline(always)]
                || {
                    part.iter_mut()
                        .for_each(|x| *x = *x + offset - prime * u32::from(*x > prime / 2))
                },
            );
        }
        let mut lifted = vec![0; LIMBS * digits * self.degree];
        for (index, limb) in self.limbs.iter().enumerate() {
            for (row, lifted) in lifted.chunks_mut(self.degree).enumerate() {
                let (part, digit) = (self.limb(&polynomial, row / digits), row % digits);
                let (shift, prime) = (digit * width, limb.prime());
                let mask = if digit + 1 == digits { u32::MAX } else { 2 * half - 1 };
                self.isa.run(
                    #[inline(always)]
                    || {
                        for (lifted, x) in lifted.iter_mut().zip(part) {
                            let signed = (x >> shift & mask).wrapping_sub(half);
                            *lifted = signed.min(signed.wrapping_add(prime));
                        }
                    },
                );
                limb.forward(lifted);
            }
            self.accumulate(sum, index, lifted.chunks(self.degree).zip(&keys.rows[number]));
        }
    }

    /// Subs (Algorithm 8).
    fn substitute(&self, wide: &Wide, keys: &Keys, level: usize) -> Wide {
        let [c0, c1] = wide.each_ref().map(|polynomial| {
            let mut image = Vec::with_capacity(polynomial.len());
            for (part, (sources, _)) in polynomial.chunks(self.degree).zip(&keys.tables[level]) {
                image.extend(sources.iter().map(|&source| part[source as usize]));
            }
            image
        });
        let mut image = [c0, vec![0; c1.len()]];
        self.switch_key(&mut image, c1, keys, level);
        image
    }

    /// expandRLWE (Algorithm 3) through these levels, for the first `count` of the results.
    fn expand(&self, wide: Wide, keys: &Keys, mut levels: Range<usize>, count: usize) -> Vec<Wide> {
        let Some(level) = levels.next().filter(|_| count > 0) else {
            return vec![wide; count];
        };
        let image = self.substitute(&wide, keys, level);
        let (mut even, mut difference, mut odd) = (wide.clone(), wide, self.wide_zero());
        for (index, limb) in self.limbs.iter().enumerate() {
            let part = index * self.degree..(index + 1) * self.degree;
            for half in 0..2 {
                let image = &image[half][part.clone()];
                limb.add(&mut even[half][part.clone()], image);
                limb.subtract_and_scale(&mut difference[half][part.clone()], image, 1);
            }
            self.accumulate(&mut odd, index, [(&keys.tables[level][index].1[..], &difference)]);
        }
        let first = count.min(1 << levels.len());
        let (mut all, rest) = rayon::join(
            || self.expand(even, keys, levels.clone(), first),
            || self.expand(odd, keys, levels.clone(), count - first),
        );
        all.extend(rest);
        all
    }

    /// Algorithm 4, lines 7 and 8. The phase times s is c₀·s + c₁·s², so half of RGSW(s) is enough.
    fn complete(&self, bit: Wide, keys: &Keys) -> Rgsw {
        let mut times_secret = [vec![0; bit[0].len()], bit[0].clone()];
        self.switch_key(&mut times_secret, bit[1].clone(), keys, self.set.depth());
        [bit, times_secret]
    }

    /// The external product.
    fn multiply(&self, bit: &Rgsw, chunk: &Chunk) -> Chunk {
        let (mut product, mut scratch) = (self.wide_zero(), self.zero());
        for (index, limb) in self.limbs.iter().enumerate() {
            for (lifted, part) in scratch.chunks_mut(self.degree).zip(chunk.chunks(self.degree)) {
                limb.lift(lifted, part, self.limbs[0].prime());
            }
            self.accumulate(&mut product, index, scratch.chunks(self.degree).zip(bit));
        }
        for (polynomial, result) in product.iter_mut().zip(scratch.chunks_mut(self.degree)) {
            let mut parts: Vec<&mut [u32]> = polynomial.chunks_mut(self.degree).collect();
            self.limbs.iter().zip(&mut parts).for_each(|(limb, part)| limb.backward(part));
            for (kept, dropped, inverse) in self.divisions {
                self.limbs[kept].centre(result, parts[dropped], self.limbs[dropped].prime());
                self.limbs[kept].subtract_and_scale(parts[kept], result, inverse);
            }
            result.copy_from_slice(parts[0]);
        }
        scratch
    }

    /// CSwap: one CMux, whose product serves both outputs.
    fn swap(&self, bit: &Rgsw, [x, y]: [&mut Chunk; 2]) {
        let mut difference = y.clone();
        self.limbs[0].subtract_and_scale(&mut difference, x, 1);
        let product = self.multiply(bit, &difference);
        self.add(x, &product);
        self.limbs[0].subtract_and_scale(y, &product, 1);
    }

    /// evalPerm (Algorithm 6), after the first `uploads` slots are each multiplied by a bit of their
    /// own. A column holds one chunk of every slot. An error from `proceed` stops it.
    pub(crate) fn permute<E: From<Error>>(
        &self,
        columns: &mut [Vec<Chunk>],
        (packed, uploads): (&[u8], usize),
        keys: &Keys,
        proceed: impl Fn() -> Result<(), E>,
    ) -> Result<(), E> {
        let (gates, depth) = (waksman::gates(columns[0].len()), self.set.depth());
        let (total, top, mut done) = (uploads + gates.len(), depth - BATCH_LEVELS, 0);
        for wide in self.fresh(packed, total.div_ceil(self.degree))? {
            let subtrees = (total - done).min(self.degree).div_ceil(1 << BATCH_LEVELS);
            for subtree in self.expand(wide, keys, 0..top, subtrees) {
                proceed()?;
                let bits =
                    self.expand(subtree, keys, top..depth, (total - done).min(1 << BATCH_LEVELS));
                let bits: Vec<Rgsw> =
                    bits.into_par_iter().map(|bit| self.complete(bit, keys)).collect();
                columns.par_iter_mut().for_each(|column| {
                    for (bit, number) in bits.iter().zip(done..) {
                        match usize::checked_sub(number, uploads) {
                            None => column[number] = self.multiply(bit, &column[number]),
                            Some(gate) => self.swap(
                                bit,
                                column.get_disjoint_mut(gates[gate]).expect("two of the wires"),
                            ),
                        }
                    }
                });
                done += bits.len();
            }
        }
        Ok(())
    }
}
