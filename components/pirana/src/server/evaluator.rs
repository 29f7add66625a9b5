//! The homomorphic operations of an answer, on transformed 32-bit limbs.

use omr_ring::{
    fft,
    kernel::{Isa, Limb, Term},
};

use crate::{
    PARAMETERS,
    layout::{N, QUERY_LIMBS, ROTATION_LIMBS},
};

/// c₀ and c₁, each limb after limb.
pub(super) type Ciphertext = [Vec<u32>; 2];

fn zero(limbs: usize) -> Ciphertext {
    [vec![0; limbs * N], vec![0; limbs * N]]
}

fn limb(polynomial: &[u32], index: usize) -> &[u32] {
    &polynomial[index * N..][..N]
}

fn limb_mut(polynomial: &mut [u32], index: usize) -> &mut [u32] {
    &mut polynomial[index * N..][..N]
}

/// `factor` times one limb of `ciphertext`.
fn term<'a>(factor: &'a [u32], ciphertext: &'a Ciphertext, index: usize) -> Term<'a> {
    Term { factor, ciphertext: ciphertext.each_ref().map(|polynomial| limb(polynomial, index)) }
}

/// A rotation key with its substitution.
pub(super) struct Rotation {
    key: [Ciphertext; 1],
    sources: Vec<u32>,
}

pub(super) struct Evaluator {
    limbs: Vec<Limb>,
    /// `inverses[last][i]` is prime `last`'s inverse modulo an earlier prime.
    inverses: Vec<Vec<u32>>,
    /// For each prime, the fraction of Q that is 1 modulo it and 0 modulo the others, in units of 2^-96.
    units: Vec<u128>,
}

impl Evaluator {
    pub(super) fn new(isa: Isa) -> Self {
        let limbs: Vec<Limb> =
            PARAMETERS.primes.iter().map(|&prime| Limb::new(prime, N, isa)).collect();
        let inverses = |last: usize| {
            limbs[..last].iter().map(|limb| limb.invert(limbs[last].prime())).collect()
        };
        let modulus: u128 = PARAMETERS.primes.iter().map(|&prime| u128::from(prime)).product();
        let unit = |limb: &Limb| {
            let prime = u128::from(limb.prime());
            (u128::from(limb.invert((modulus / prime % prime) as u32)) << 96) / prime
        };
        Self {
            inverses: (0..QUERY_LIMBS).map(inverses).collect(),
            units: limbs.iter().map(unit).collect(),
            limbs,
        }
    }

    pub(super) fn transform(&self, ciphertext: &mut Ciphertext) {
        for polynomial in ciphertext {
            self.limbs
                .iter()
                .zip(polynomial.chunks_exact_mut(N))
                .for_each(|(limb, part)| limb.forward(part));
        }
    }

    pub(super) fn rotation(&self, exponent: usize, key: Ciphertext) -> Rotation {
        Rotation { key: [key], sources: self.limbs[0].substitution(exponent) }
    }

    /// SIMDMul of two fresh ciphertexts, relinearised. The product's plaintext is scaled by −Q.
    ///
    /// t times a phase is small modulo Q, as a BGV phase is, so the tensor product needs no larger
    /// modulus and no rescaling. Its noise, about t·e²·√N, is far below the relinearisation's.
    pub(super) fn multiply(
        &self,
        x: &Ciphertext,
        y: &Ciphertext,
        key: &[Ciphertext],
    ) -> Ciphertext {
        let ([mut c0, mut c1], mut c2) = (zero(QUERY_LIMBS), vec![0; QUERY_LIMBS * N]);
        let mut scaled = vec![0; N];
        for (i, modulus) in self.limbs.iter().enumerate() {
            modulus.scale(&mut scaled, limb(&x[0], i), PARAMETERS.plaintext);
            modulus
                .accumulate([limb_mut(&mut c0, i), limb_mut(&mut c1, i)], &[term(&scaled, y, i)]);
            modulus.scale(&mut scaled, limb(&x[1], i), PARAMETERS.plaintext);
            modulus
                .accumulate([limb_mut(&mut c1, i), limb_mut(&mut c2, i)], &[term(&scaled, y, i)]);
        }
        let mut product = [c0, c1];
        self.switch_key(&mut product, &c2, key);
        product
    }

    /// The coefficients of a polynomial on all limbs, as fractions of Q from −½ to ½.
    pub(super) fn to_fractions(&self, mut polynomial: Vec<u32>) -> Vec<f64> {
        // In units of 2^-64, so that sums wrap as fractions do.
        let mut sums = vec![0u64; N];
        for ((limb, unit), residues) in
            self.limbs.iter().zip(&self.units).zip(polynomial.chunks_exact_mut(N))
        {
            limb.backward(residues);
            let (high, low) = ((unit >> 32) as u64, u64::from(*unit as u32));
            for (sum, &mut residue) in sums.iter_mut().zip(residues) {
                let residue = u64::from(residue);
                *sum = sum
                    .wrapping_add(residue.wrapping_mul(high))
                    .wrapping_add((residue * low) >> 32);
            }
        }
        sums.into_iter().map(|sum| sum as i64 as f64 / 2f64.powi(64)).collect()
    }

    /// The polynomial on the first limb whose coefficients are nearest to these fractions, modulo 1.
    pub(super) fn first_limb(&self, fractions: impl Iterator<Item = f64>) -> Vec<u32> {
        let prime = i64::from(self.limbs[0].prime());
        let scale = |x: f64| {
            let centred = fft::nearest((x - fft::nearest(x) as f64) * prime as f64);
            (centred + (prime & centred >> 63)) as u32
        };
        let mut polynomial: Vec<u32> = fractions.map(scale).collect();
        self.limbs[0].forward(&mut polynomial);
        polynomial
    }

    /// SIMDRotate, on the first limb, and then the sum with `addend`.
    pub(super) fn rotate_and_add(
        &self,
        ciphertext: &Ciphertext,
        rotation: &Rotation,
        addend: &Ciphertext,
    ) -> Ciphertext {
        let [c0, c1] = ciphertext.each_ref().map(|polynomial| {
            Vec::from_iter(rotation.sources.iter().map(|&source| polynomial[source as usize]))
        });
        let mut sum = zero(ROTATION_LIMBS);
        self.switch_key(&mut sum, &c1, &rotation.key);
        self.switch_down(&mut sum);
        for (half, polynomial) in [(0, &c0), (0, &addend[0]), (1, &addend[1])] {
            self.limbs[0].add(&mut sum[half], polynomial);
        }
        sum
    }

    /// Switches from the first limb to the powers of two that a reply is sent in.
    pub(super) fn reply(&self, mut ciphertext: Ciphertext) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(PARAMETERS.reply_bytes());
        for (polynomial, bits) in ciphertext.iter_mut().zip(PARAMETERS.reply_bits) {
            self.limbs[0].backward(polynomial);
            self.limbs[0].round(polynomial, bits, &mut bytes);
        }
        bytes
    }

    /// Adds Σ digitᵢ · keyᵢ to `sum`, where the digits are the centred limbs of `polynomial`.
    fn switch_key(&self, sum: &mut Ciphertext, polynomial: &[u32], key: &[Ciphertext]) {
        let mut digits = polynomial.to_vec();
        self.limbs
            .iter()
            .zip(digits.chunks_exact_mut(N))
            .for_each(|(limb, digit)| limb.backward(digit));
        let mut lifted = vec![0; polynomial.len()];
        for (i, modulus) in self.limbs[..sum[0].len() / N].iter().enumerate() {
            for (j, lifted) in lifted.chunks_exact_mut(N).enumerate() {
                if i == j {
                    lifted.copy_from_slice(limb(polynomial, j));
                } else {
                    modulus.lift(lifted, limb(&digits, j), self.limbs[j].prime());
                }
            }
            let terms: Vec<Term> =
                lifted.chunks_exact(N).zip(key).map(|(digit, row)| term(digit, row, i)).collect();
            modulus.accumulate(sum.each_mut().map(|polynomial| limb_mut(polynomial, i)), &terms);
        }
    }

    /// Divides by the last prime, rounding.
    fn switch_down(&self, ciphertext: &mut Ciphertext) {
        let mut lifted = vec![0; N];
        for polynomial in ciphertext {
            let last = polynomial.len() / N - 1;
            let (kept, dropped) = polynomial.split_at_mut(last * N);
            self.limbs[last].backward(dropped);
            for (i, kept) in kept.chunks_exact_mut(N).enumerate() {
                self.limbs[i].lift(&mut lifted, dropped, self.limbs[last].prime());
                self.limbs[i].subtract_and_scale(kept, &lifted, self.inverses[last][i]);
            }
            polynomial.truncate(last * N);
        }
    }
}

#[cfg(test)]
mod tests {
    use fhe::bfv::{EvaluationKeyBuilder, RelinearizationKey};
    use omr_ring::{Xof, oracle::Oracle};

    use super::*;
    use crate::{Layout, Query};

    #[test]
    fn multiplication_and_rotation_agree_with_stock_fhe() {
        let layout = Layout::new(100, 200).unwrap();
        let query = Query::new(layout, 0..1, &[], &mut Xof::new("test", &[])).unwrap();
        let (fresh, keys) = query.bytes.split_at(PARAMETERS.seeded_bytes(3 + QUERY_LIMBS));
        let fresh = PARAMETERS.expand(fresh, 3 + QUERY_LIMBS).unwrap();
        let key = PARAMETERS.on_primes(ROTATION_LIMBS).expand(keys, 3).unwrap().remove(0);

        let oracle = Oracle::new(PARAMETERS, &query.extractor.secret);
        let rng = &mut rand_for_fhe::rng();
        let mut stock = &oracle.ciphertext(&fresh[0]) * &oracle.ciphertext(&fresh[1]);
        RelinearizationKey::new(&oracle.secret, rng).unwrap().relinearizes(&mut stock).unwrap();
        let rotations = EvaluationKeyBuilder::new(&oracle.secret)
            .unwrap()
            .enable_column_rotation(1)
            .unwrap()
            .build(rng);
        let stock = oracle.decrypt(&rotations.unwrap().rotates_columns_by(&stock, 1).unwrap());
        let scale = 65537 - u64::from(PARAMETERS.modulus_remainder());
        let expected: Vec<u64> = stock.iter().map(|m| m * scale % 65537).collect();
        assert!(expected.iter().any(|&m| m != 0));

        for isa in [Isa::PORTABLE, Isa::detect()] {
            let (evaluator, mut fresh, mut key) = (Evaluator::new(isa), fresh.clone(), key.clone());
            fresh
                .iter_mut()
                .chain([&mut key])
                .for_each(|ciphertext| evaluator.transform(ciphertext));
            let product =
                (evaluator.multiply(&fresh[0], &fresh[1], &fresh[3..])).map(|polynomial| {
                    evaluator.first_limb(evaluator.to_fractions(polynomial).into_iter())
                });
            let rotation = evaluator.rotation(3, key);
            let reply = evaluator.reply(evaluator.rotate_and_add(&product, &rotation, &zero(1)));
            assert_eq!(*query.extractor.secret.decrypt(&reply), expected);
        }
    }
}
