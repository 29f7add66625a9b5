//! The homomorphic operations of an answer, on transformed 32-bit limbs.

use omr_ring::kernel::{Isa, Limb, Term};

use crate::{
    PARAMETERS,
    layout::{DATA_LIMBS, N, QUERY_LIMBS},
};

/// c₀ and c₁, each limb after limb.
pub(super) type Ciphertext = [Vec<u32>; 2];

pub(super) fn zero(limbs: usize) -> Ciphertext {
    [vec![0; limbs * N], vec![0; limbs * N]]
}

pub(super) fn limb(polynomial: &[u32], index: usize) -> &[u32] {
    &polynomial[index * N..][..N]
}

pub(super) fn limb_mut(polynomial: &mut [u32], index: usize) -> &mut [u32] {
    &mut polynomial[index * N..][..N]
}

/// `factor` times one limb of `ciphertext`.
pub(super) fn term<'a>(factor: &'a [u32], ciphertext: &'a Ciphertext, index: usize) -> Term<'a> {
    Term { factor, ciphertext: ciphertext.each_ref().map(|polynomial| limb(polynomial, index)) }
}

/// A rotation key with its substitution on each limb.
pub(super) struct Rotation<'a> {
    key: &'a [Ciphertext],
    sources: Vec<Vec<u32>>,
}

pub(super) struct Evaluator {
    pub(super) limbs: Vec<Limb>,
    /// `inverses[last][i]` is prime `last`'s inverse modulo an earlier prime.
    inverses: Vec<Vec<u32>>,
}

impl Evaluator {
    pub(super) fn new(isa: Isa) -> Self {
        let limbs: Vec<Limb> =
            PARAMETERS.primes.iter().map(|&prime| Limb::new(prime, N, isa)).collect();
        let inverses = |last: usize| {
            limbs[..last].iter().map(|limb| limb.invert(limbs[last].prime())).collect()
        };
        Self { inverses: (0..QUERY_LIMBS).map(inverses).collect(), limbs }
    }

    pub(super) fn transform(&self, ciphertext: &mut Ciphertext) {
        for polynomial in ciphertext {
            self.limbs
                .iter()
                .zip(polynomial.chunks_exact_mut(N))
                .for_each(|(limb, part)| limb.forward(part));
        }
    }

    pub(super) fn rotation<'a>(&self, exponent: usize, key: &'a [Ciphertext]) -> Rotation<'a> {
        Rotation {
            key,
            sources: self.limbs[..DATA_LIMBS]
                .iter()
                .map(|limb| limb.substitution(exponent))
                .collect(),
        }
    }

    /// SIMDMul of two fresh ciphertexts, relinearised and switched down one prime. The product's
    /// plaintext is scaled by −Q.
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
        self.switch_down(&mut product);
        product
    }

    /// SIMDRotate.
    pub(super) fn rotate(&self, ciphertext: &Ciphertext, rotation: &Rotation) -> Ciphertext {
        let [c0, c1] = ciphertext.each_ref().map(|polynomial| {
            let mut image = Vec::with_capacity(polynomial.len());
            for (part, sources) in polynomial.chunks_exact(N).zip(&rotation.sources) {
                image.extend(sources.iter().map(|&source| part[source as usize]));
            }
            image
        });
        let mut rotated = zero(QUERY_LIMBS);
        self.switch_key(&mut rotated, &c1, rotation.key);
        self.switch_down(&mut rotated);
        self.add(&mut rotated[0], &c0);
        rotated
    }

    pub(super) fn add(&self, sum: &mut [u32], addend: &[u32]) {
        for (i, addend) in addend.chunks_exact(N).enumerate() {
            self.limbs[i].add(limb_mut(sum, i), addend);
        }
    }

    /// Switches to the last prime, and then to the powers of two that a reply is sent in.
    pub(super) fn reply(&self, mut ciphertext: Ciphertext) -> Vec<u8> {
        self.switch_down(&mut ciphertext);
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
        for (i, modulus) in self.limbs.iter().enumerate() {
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
        let layout = Layout::multi(100, 50).unwrap();
        let query = Query::new(layout, 0..1, &[], &mut Xof::new("test", &[])).unwrap();
        let fresh = PARAMETERS.expand(&query.bytes, 3 + QUERY_LIMBS + DATA_LIMBS).unwrap();

        let oracle = Oracle::new(PARAMETERS, &query.extractor.secret);
        let rng = &mut rand_for_fhe::rng();
        let mut stock = &oracle.ciphertext(&fresh[0]) * &oracle.ciphertext(&fresh[1]);
        RelinearizationKey::new(&oracle.secret, rng).unwrap().relinearizes(&mut stock).unwrap();
        let rotations = EvaluationKeyBuilder::new(&oracle.secret)
            .unwrap()
            .enable_column_rotation(64)
            .unwrap()
            .build(rng);
        let stock = oracle.decrypt(&rotations.unwrap().rotates_columns_by(&stock, 64).unwrap());
        let scale = 65537 - u64::from(PARAMETERS.modulus_remainder());
        let expected: Vec<u64> = stock.iter().map(|m| m * scale % 65537).collect();
        assert!(expected.iter().any(|&m| m != 0));

        for isa in [Isa::PORTABLE, Isa::detect()] {
            let (evaluator, mut fresh) = (Evaluator::new(isa), fresh.clone());
            fresh.iter_mut().for_each(|ciphertext| evaluator.transform(ciphertext));
            let product = evaluator.multiply(&fresh[0], &fresh[1], &fresh[3..6]);
            let rotation = evaluator.rotation(layout.rotation_exponents()[1].unwrap(), &fresh[6..]);
            let reply = evaluator.reply(evaluator.rotate(&product, &rotation));
            assert_eq!(*query.extractor.secret.decrypt(&reply), expected);
        }
    }
}
