//! BFV for deep circuits, on a long chain of 30-bit primes and the current rayon pool.
//!
//! It differs from stock fhe.rs where that costs most: one set of tables and one hybrid
//! key-switching key serve every level, and a ciphertext sheds limbs as its noise grows.

mod basis;
mod matrix;
mod switching;

use std::borrow::Cow;

use basis::{Centred, Limbs, divide};
pub use matrix::{BabySteps, InnerSum};
use rayon::prelude::*;
pub use switching::SwitchingKey;

use crate::{
    DecodeError,
    bfv::Parameters,
    bits,
    kernel::{Isa, Limb, Term},
};

/// Bits of modulus kept below a ciphertext's noise, so that rounding and key switching add little.
const GUARD_BITS: f64 = 10.0;
/// Every prime has at least this many bits.
const PRIME_BITS: f64 = 29.75;

/// A ciphertext in coefficient form, on the first primes of the chain.
#[derive(Clone)]
pub struct Ciphertext {
    polynomials: [Limbs; 2],
    /// An estimate of log₂(Q / noise). It only decides when limbs are shed, and errs high, which
    /// costs time and never correctness.
    headroom: f64,
}

impl Ciphertext {
    /// The number of primes.
    pub fn limbs(&self) -> usize {
        self.polynomials[0].len()
    }

    /// Each polynomial, limb after limb.
    #[cfg(feature = "oracle")]
    pub fn flat(&self) -> [Vec<u32>; 2] {
        self.polynomials.each_ref().map(|limbs| limbs.concat())
    }

    /// Both polynomials at 32 bits a coefficient, for [`Evaluator::load`].
    pub fn to_bytes(&self) -> Vec<u8> {
        self.polynomials.iter().flatten().flatten().flat_map(|x| x.to_le_bytes()).collect()
    }
}

/// The homomorphic operations.
pub struct Evaluator {
    degree: usize,
    limbs: Vec<Limb>,
    plaintext: Limb,
    slot_order: Vec<u32>,
    isa: Isa,
}

impl Evaluator {
    /// `chain` lists primes in descending order. Multiplying ciphertexts of ℓ limbs borrows the next
    /// ℓ + 2 for its tensor product. No key is made modulo those, so they cost no security.
    pub fn new(chain: Parameters, isa: Isa) -> Self {
        assert!(chain.primes.iter().all(|&prime| f64::from(prime).log2() >= PRIME_BITS));
        let limbs =
            chain.primes.par_iter().map(|&prime| Limb::new(prime, chain.degree, isa)).collect();
        let plaintext = Limb::new(chain.plaintext, chain.degree, isa);
        Self { degree: chain.degree, limbs, slot_order: plaintext.slot_order(), plaintext, isa }
    }

    fn with_polynomials(&self, flat: [Vec<u32>; 2]) -> Ciphertext {
        let polynomials =
            flat.map(|flat| flat.chunks_exact(self.degree).map(<[u32]>::to_vec).collect::<Limbs>());
        let modulus_bits: f64 = self.limbs[..polynomials[0].len()]
            .iter()
            .map(|limb| f64::from(limb.prime()).log2())
            .sum();
        Ciphertext { polynomials, headroom: modulus_bits - 2.0 }
    }

    /// Reads one fresh ciphertext, made on a prefix of the chain.
    pub fn fresh(&self, parameters: &Parameters, bytes: &[u8]) -> Result<Ciphertext, DecodeError> {
        Ok(self.with_polynomials(parameters.expand(bytes, 1)?.remove(0)))
    }

    /// Reads [`Ciphertext::to_bytes`] of a ciphertext with this many limbs.
    pub fn load(&self, bytes: &[u8], limbs: usize) -> Result<Ciphertext, DecodeError> {
        DecodeError::check_length(bytes, 8 * limbs * self.degree)?;
        let (c0, c1) = bytes.split_at(bytes.len() / 2);
        let ciphertext =
            self.with_polynomials([c0, c1].map(|bytes| bits::unpack(bytes, 32).collect()));
        let reduced = |limbs: &Limbs| {
            limbs.iter().zip(&self.limbs).all(|(part, limb)| part.iter().all(|&x| x < limb.prime()))
        };
        if ciphertext.polynomials.iter().all(reduced) {
            Ok(ciphertext)
        } else {
            Err(DecodeError::Coefficient)
        }
    }

    /// The same plaintext on at most `limbs` limbs.
    pub fn switch_to<'a>(&self, ciphertext: &'a Ciphertext, limbs: usize) -> Cow<'a, Ciphertext> {
        if ciphertext.limbs() <= limbs {
            return Cow::Borrowed(ciphertext);
        }
        let (kept, dropped) = self.limbs[..ciphertext.limbs()].split_at(limbs);
        let switch = |parts: &Limbs| {
            divide((kept, &parts[..limbs]), (dropped, &parts[limbs..]), 1, self.isa)
        };
        Cow::Owned(Ciphertext {
            polynomials: ciphertext.polynomials.each_ref().map(switch),
            headroom: ciphertext.headroom,
        })
    }

    /// Sheds the limbs that hold only noise, keeping the two that a reply is rounded from.
    fn shed(&self, ciphertext: Ciphertext) -> Ciphertext {
        let needed = ((ciphertext.headroom + GUARD_BITS) / PRIME_BITS).ceil().max(2.0) as usize;
        if needed < ciphertext.limbs() {
            self.switch_to(&ciphertext, needed).into_owned()
        } else {
            ciphertext
        }
    }

    /// Σ scalar · ciphertext + `constant` in every slot, for scalars below t and at least one term.
    pub fn combine(&self, terms: &[(u32, &Ciphertext)], constant: u32) -> Ciphertext {
        let t = self.plaintext.prime();
        let limbs = terms.iter().map(|(_, ciphertext)| ciphertext.limbs()).min().expect("a term");
        let aligned: Vec<_> = terms
            .iter()
            .map(|&(scalar, ciphertext)| (scalar, self.switch_to(ciphertext, limbs)))
            .collect();
        let polynomials = [0, 1].map(|half| {
            let sum = |(i, limb): (usize, &Limb)| {
                let centred =
                    |scalar: u32| if scalar > t / 2 { limb.prime() - (t - scalar) } else { scalar };
                let parts = aligned.iter().map(|(scalar, ciphertext)| {
                    (centred(*scalar), &ciphertext.polynomials[half][i][..])
                });
                limb.combine(&parts.collect::<Vec<_>>())
            };
            self.limbs[..limbs].par_iter().enumerate().map(sum).collect()
        });
        let headroom = |&(scalar, ciphertext): &(u32, &Ciphertext)| {
            ciphertext.headroom - f64::from(scalar.min(t - scalar).max(1)).log2()
        };
        let mut sum = Ciphertext {
            polynomials,
            headroom: terms.iter().map(headroom).fold(f64::INFINITY, f64::min),
        };
        self.add_coefficients(&mut sum, &[constant]);
        self.shed(sum)
    }

    /// Adds the plaintext with these slots.
    pub fn add_slots(&self, ciphertext: &mut Ciphertext, slots: &[u32]) {
        self.add_coefficients(ciphertext, &self.encode(slots));
    }

    /// Adds ⌊Q·m / t⌋, for the plaintext m that starts with these coefficients.
    fn add_coefficients(&self, ciphertext: &mut Ciphertext, coefficients: &[u32]) {
        let (t, limbs) = (u64::from(self.plaintext.prime()), &self.limbs[..ciphertext.limbs()]);
        let modulus = limbs.iter().fold(1, |product, limb| product * u64::from(limb.prime()) % t);
        let remainders: Vec<u32> =
            coefficients.iter().map(|&m| (u64::from(m) * modulus % t) as u32).collect();
        let mut scaled = vec![0; remainders.len()];
        for (limb, part) in limbs.iter().zip(&mut ciphertext.polynomials[0]) {
            limb.scale(&mut scaled, &remainders, limb.prime() - limb.invert(t as u32));
            limb.add(&mut part[..scaled.len()], &scaled);
        }
    }

    /// The coefficients of the plaintext with these slots.
    fn encode(&self, slots: &[u32]) -> Vec<u32> {
        let mut values = vec![0; self.degree];
        self.slot_order.iter().zip(slots).for_each(|(&index, &slot)| values[index as usize] = slot);
        self.plaintext.backward(&mut values);
        values
    }

    /// The slot-wise product, relinearised.
    pub fn multiply(
        &self,
        x: &Ciphertext,
        y: &Ciphertext,
        relinearisation: &SwitchingKey,
    ) -> Ciphertext {
        let (count, t) = (x.limbs().min(y.limbs()), self.plaintext.prime());
        let (own, borrowed) = self.limbs[..2 * count + 2].split_at(count);
        let operands = if std::ptr::eq(x, y) { vec![x] } else { vec![x, y] };
        let operands: Vec<_> =
            operands.into_iter().map(|operand| self.switch_to(operand, count)).collect();
        let polynomials = operands.iter().flat_map(|operand| &operand.polynomials);
        let centred: Vec<_> =
            polynomials.map(|parts| (parts, Centred::new(own, parts, 1, self.isa))).collect();

        // The tensor product over the integers, one prime at a time while its operands are in cache.
        let tensor = |(i, limb): (usize, &Limb)| {
            let transform = |(parts, centred): &(&Limbs, Centred)| {
                let mut part = parts.get(i).cloned().unwrap_or_else(|| centred.modulo(limb));
                limb.forward(&mut part);
                part
            };
            let parts: Limbs = centred.iter().map(transform).collect();
            let ciphertext = [&parts[parts.len() - 2][..], &parts[parts.len() - 1]];
            let [mut d0, mut d1, mut d2] = [(); 3].map(|()| vec![0; self.degree]);
            limb.accumulate([&mut d0, &mut d1], &[Term { factor: &parts[0], ciphertext }]);
            limb.accumulate([&mut d1, &mut d2], &[Term { factor: &parts[1], ciphertext }]);
            [&mut d0, &mut d1, &mut d2].into_iter().for_each(|part| limb.backward(part));
            (d0, (d1, d2))
        };
        let (d0, (d1, d2)): (Limbs, (Limbs, Limbs)) =
            self.limbs[..2 * count + 2].par_iter().enumerate().map(tensor).unzip();

        let headroom = x.headroom.min(y.headroom) - (f64::from(t) * self.degree as f64).log2();
        let [c0, c1, c2] = [d0, d1, d2].map(|parts| {
            let scaled = divide((borrowed, &parts[count..]), (own, &parts[..count]), t, self.isa);
            let scaled = Centred::new(borrowed, &scaled, 1, self.isa);
            own.par_iter().map(|limb| scaled.modulo(limb)).collect::<Limbs>()
        });
        let mut polynomials = self.switch_key(&c2, relinearisation);
        self.add_limbs(&mut polynomials[0], &c0);
        self.add_limbs(&mut polynomials[1], &c1);
        self.shed(Ciphertext { polynomials, headroom })
    }

    fn add_limbs(&self, sum: &mut Limbs, addend: &Limbs) {
        sum.par_iter_mut()
            .zip(addend)
            .zip(&self.limbs)
            .for_each(|((sum, addend), limb)| limb.add(sum, addend));
    }

    /// Appends the ciphertext rounded to `reply_bits`, each at most 32.
    pub fn reply(&self, ciphertext: &Ciphertext, reply_bits: [u32; 2], out: &mut Vec<u8>) {
        let [p, q] = [0, 1].map(|i| u64::from(self.limbs[i].prime()));
        let inverse = u64::from(self.limbs[1].invert(p as u32));
        for (parts, width) in self.switch_to(ciphertext, 2).polynomials.iter().zip(reply_bits) {
            let round = |(&x, &y): (&u32, &u32)| {
                let whole =
                    u64::from(x) + p * ((u64::from(y) + 2 * q - u64::from(x)) * inverse % q);
                let rounded =
                    ((u128::from(whole) << width) + u128::from(p * q / 2)) / u128::from(p * q);
                (rounded % (1 << width)) as u32
            };
            bits::pack(parts[0].iter().zip(&parts[1]).map(round), width, out);
        }
    }
}
