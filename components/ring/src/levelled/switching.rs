//! Hybrid key switching, and rotations.

use rayon::prelude::*;

use super::{
    Ciphertext, Evaluator,
    basis::{Centred, Limbs, divide},
};
use crate::{DecodeError, bfv::Parameters, kernel::Term, slots};

/// A key for ciphertexts of up to `limbs` limbs. Its other primes are special: their product P
/// scales the key, and their number is the size of a digit.
pub struct SwitchingKey {
    limbs: usize,
    special: usize,
    /// For each digit, an encryption of P times the old secret on that digit's primes and of zero
    /// on the rest, transformed.
    rows: Vec<[Limbs; 2]>,
}

impl Evaluator {
    /// Reads a key from one fresh ciphertext for each digit, on the primes of `parameters`.
    pub fn switching_key(
        &self,
        parameters: &Parameters,
        limbs: usize,
        rows: &[Vec<u8>],
    ) -> Result<SwitchingKey, DecodeError> {
        let special = parameters.primes.len() - limbs;
        assert_eq!(rows.len(), limbs.div_ceil(special));
        let rows = rows.par_iter().map(|row| Ok(self.transformed(&self.fresh(parameters, row)?)));
        Ok(SwitchingKey { limbs, special, rows: rows.collect::<Result<_, _>>()? })
    }

    pub(super) fn transformed(&self, ciphertext: &Ciphertext) -> [Limbs; 2] {
        ciphertext.polynomials.clone().map(|mut parts| {
            parts.par_iter_mut().zip(&self.limbs).for_each(|(part, limb)| limb.forward(part));
            parts
        })
    }

    /// An encryption of `polynomial` times the key's old secret.
    pub(super) fn switch_key(&self, polynomial: &Limbs, key: &SwitchingKey) -> [Limbs; 2] {
        let (own, special) = (&self.limbs[..polynomial.len()], key.limbs..key.limbs + key.special);
        assert!(own.len() <= key.limbs);
        let digits = own.chunks(key.special).zip(polynomial.chunks(key.special));
        let digits: Vec<Centred> =
            digits.map(|(primes, parts)| Centred::new(primes, parts, 1, self.isa)).collect();
        let dot = |i: usize| {
            let limb = &self.limbs[i];
            let transform = |(number, digit): (usize, &Centred)| {
                let part = polynomial.get(i).filter(|_| i / key.special == number);
                let mut part = part.cloned().unwrap_or_else(|| digit.modulo(limb));
                limb.forward(&mut part);
                part
            };
            let digits: Limbs = digits.iter().enumerate().map(transform).collect();
            let terms = digits
                .iter()
                .zip(&key.rows)
                .map(|(factor, [c0, c1])| Term { factor, ciphertext: [&c0[i], &c1[i]] });
            let (mut c0, mut c1) = (vec![0; self.degree], vec![0; self.degree]);
            limb.accumulate([&mut c0, &mut c1], &terms.collect::<Vec<_>>());
            limb.backward(&mut c0);
            limb.backward(&mut c1);
            (c0, c1)
        };
        let (c0, c1): (Limbs, Limbs) =
            (0..own.len()).into_par_iter().chain(special.clone()).map(dot).unzip();
        [c0, c1].map(|parts| {
            divide(
                (own, &parts[..own.len()]),
                (&self.limbs[special.clone()], &parts[own.len()..]),
                1,
                self.isa,
            )
        })
    }

    /// Moves both halves of the slots `places` towards slot 0, with the key for that rotation.
    pub fn rotate(&self, ciphertext: &Ciphertext, places: usize, key: &SwitchingKey) -> Ciphertext {
        let (degree, exponent) = (self.degree, slots::rotation_exponent(self.degree, places));
        let [c0, c1] = ciphertext.polynomials.each_ref().map(|parts| {
            let substitute = |(part, limb): (&Vec<u32>, &crate::kernel::Limb)| {
                let mut image = vec![0; degree];
                for (power, &x) in part.iter().enumerate() {
                    let power = power * exponent;
                    image[power & (degree - 1)] =
                        if power & degree == 0 || x == 0 { x } else { limb.prime() - x };
                }
                image
            };
            parts.par_iter().zip(&self.limbs).map(substitute).collect::<Limbs>()
        });
        let mut polynomials = self.switch_key(&c1, key);
        self.add_limbs(&mut polynomials[0], &c0);
        Ciphertext { polynomials, headroom: ciphertext.headroom }
    }
}
