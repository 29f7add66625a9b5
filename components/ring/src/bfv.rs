//! Secret-key BFV for clients: seeded encryption, and decryption of rounded replies.
//!
//! A ciphertext (c₀, c₁) has the phase c₀ + c₁·s = ⌊Q·m / t⌋ + e modulo Q.

use std::borrow::BorrowMut;

use fhe_math::{ntt::NttOperator, zq::Modulus};
use zeroize::Zeroizing;

use crate::{
    DecodeError, Xof, bits,
    exact::{Factor, Ring},
};

/// The variance of the coefficients that [`SecretKey::generate`] draws.
pub const SECRET_VARIANCE: u32 = 1;
/// The size of the seed that stands for every c₁ of a list of ciphertexts.
pub const SEED_BYTES: usize = 32;

/// A BFV parameter set.
#[derive(Clone, Copy, Debug)]
pub struct Parameters {
    /// N, for the ring Z\[X\]/(X^N + 1).
    pub degree: usize,
    /// The plaintext modulus t.
    pub plaintext: u32,
    /// The primes whose product is Q, each below 2^30 and 1 modulo 2N.
    pub primes: &'static [u32],
    /// The variance of an encryption's error.
    pub error_variance: u32,
    /// The bits that a reply keeps of each coefficient of c₀ and of c₁.
    pub reply_bits: [u32; 2],
}

impl Parameters {
    /// The same set on its first `limbs` primes.
    pub const fn on_primes(self, limbs: usize) -> Self {
        Self { primes: self.primes.split_at(limbs).0, ..self }
    }

    /// The size of `count` fresh ciphertexts: one seed, then each c₀, limb by limb.
    pub const fn seeded_bytes(&self, count: usize) -> usize {
        let (mut each, mut limb) = (0, 0);
        while limb < self.primes.len() {
            each += bits::packed_len(self.degree, bit_length(self.primes[limb]));
            limb += 1;
        }
        SEED_BYTES + count * each
    }

    /// The size of one rounded ciphertext: c₀, then c₁.
    pub const fn reply_bytes(&self) -> usize {
        bits::packed_len(self.degree, self.reply_bits[0] + self.reply_bits[1])
    }

    /// Q modulo t.
    pub fn modulus_remainder(&self) -> u32 {
        let t = u64::from(self.plaintext);
        self.primes.iter().fold(1, |product, &prime| product * u64::from(prime) % t) as u32
    }

    /// Expands fresh ciphertexts into their two polynomials, limb after limb in coefficient form.
    pub fn expand(&self, bytes: &[u8], count: usize) -> Result<Vec<[Vec<u32>; 2]>, DecodeError> {
        DecodeError::check_length(bytes, self.seeded_bytes(count))?;
        let (seed, mut rest) = bytes.split_at(SEED_BYTES);
        let mut ciphertexts = Vec::with_capacity(count);
        for index in 0..count {
            let mut stream = mask_stream(seed, index);
            let [mut c0, mut c1] = [Vec::new(), Vec::new()];
            for &prime in self.primes {
                let width = bit_length(prime);
                let limb;
                (limb, rest) = rest.split_at(bits::packed_len(self.degree, width));
                if bits::unpack(limb, width).any(|coefficient| coefficient >= prime) {
                    return Err(DecodeError::Coefficient);
                }
                c0.extend(bits::unpack(limb, width));
                c1.extend(stream.uniform(prime, self.degree));
            }
            ciphertexts.push([c0, c1]);
        }
        Ok(ciphertexts)
    }
}

const fn bit_length(prime: u32) -> u32 {
    u32::BITS - prime.leading_zeros()
}

/// The stream that gives c₁ of ciphertext number `index`.
fn mask_stream(seed: &[u8], index: usize) -> Xof {
    Xof::new("omr/bfv/mask", &[seed, &(index as u32).to_le_bytes()])
}

/// Multiplication by the secret modulo one prime.
struct SecretLimb {
    modulus: Modulus,
    transform: NttOperator,
    secret: Zeroizing<Vec<u64>>,
}

impl SecretLimb {
    fn new(prime: u64, secret: &[i64]) -> Self {
        let modulus = Modulus::new(prime).expect("parameter sets hold valid primes");
        let transform =
            NttOperator::new(&modulus, secret.len()).expect("the primes are 1 modulo 2N");
        let mut secret = Zeroizing::new(modulus.reduce_vec_i64(secret));
        transform.forward(&mut secret);
        Self { modulus, transform, secret }
    }

    fn times_secret(&self, polynomial: Vec<u64>) -> Zeroizing<Vec<u64>> {
        let mut product = Zeroizing::new(polynomial);
        self.transform.forward(&mut product);
        self.modulus.mul_vec(&mut product, &self.secret);
        self.transform.backward(&mut product);
        product
    }
}

/// A BFV secret key. Zeroized on drop.
pub struct SecretKey {
    parameters: Parameters,
    coefficients: Zeroizing<Vec<i64>>,
    ring: Ring,
    factor: Factor,
}

impl SecretKey {
    /// Draws a key.
    pub fn generate(parameters: Parameters, random: &mut Xof) -> Self {
        Self::new(parameters, random.binomial(SECRET_VARIANCE, parameters.degree))
    }

    /// The key with these small coefficients.
    pub fn new(parameters: Parameters, coefficients: Zeroizing<Vec<i64>>) -> Self {
        let ring = Ring::new(parameters.degree);
        Self { parameters, factor: ring.factor(&coefficients), coefficients, ring }
    }

    /// The coefficients of s.
    #[cfg(feature = "oracle")]
    pub(crate) fn coefficients(&self) -> &[i64] {
        &self.coefficients
    }

    /// s², which a relinearisation key encrypts.
    pub fn squared(&self) -> Zeroizing<Vec<i64>> {
        self.ring.multiply(&self.factor, &self.factor)
    }

    /// s(X^`exponent`), which a rotation key encrypts. The exponent is odd and public.
    pub fn substituted(&self, exponent: usize) -> Zeroizing<Vec<i64>> {
        let degree = self.parameters.degree;
        let mut image = Zeroizing::new(vec![0; degree]);
        for (power, &coefficient) in self.coefficients.iter().enumerate() {
            let power = power * exponent % (2 * degree);
            image[power % degree] = if power < degree { coefficient } else { -coefficient };
        }
        image
    }

    /// Starts a list of fresh ciphertexts.
    pub fn encryptor<'a>(&self, random: &'a mut Xof) -> Encryptor<'a> {
        self.encryptor_with(self.parameters.primes.len(), Box::new(random))
    }

    /// The same on the first `limbs` primes, with randomness that the encryptor may own.
    pub fn encryptor_with<'a>(&self, limbs: usize, mut random: Randomness<'a>) -> Encryptor<'a> {
        let parameters = self.parameters.on_primes(limbs);
        let limb = |&prime: &u32| SecretLimb::new(prime.into(), &self.coefficients);
        Encryptor {
            parameters,
            limbs: parameters.primes.iter().map(limb).collect(),
            bytes: (*random).borrow_mut().array::<SEED_BYTES>().to_vec(),
            count: 0,
            random,
        }
    }

    /// Decrypts one rounded ciphertext to coefficients below t.
    ///
    /// # Panics
    /// If `reply` is not [`Parameters::reply_bytes`] long. Any content decrypts to something.
    pub fn decrypt(&self, reply: &[u8]) -> Zeroizing<Vec<u64>> {
        let (t, bits) = (u64::from(self.parameters.plaintext), self.parameters.reply_bits[1]);
        let mut values = self.phase(reply);
        for value in values.iter_mut() {
            let rounded = (*value * t + (1 << (bits - 1))) >> bits;
            // Only t itself is out of range, and t − 1 − t is the only difference that is negative.
            *value = rounded & !((((t - 1).wrapping_sub(rounded)) as i64 >> 63) as u64);
        }
        values
    }

    /// How many bits the noise of a rounded ciphertext could grow by before decryption fails,
    /// if it decrypts right now. A measurement for tests and benchmarks: not constant-time.
    pub fn noise_margin(&self, reply: &[u8]) -> f64 {
        -self.noise(reply).into_iter().fold(f64::MIN_POSITIVE, f64::max).log2()
    }

    /// The same as a number of standard deviations, for noise that is a sum of many terms.
    #[cfg(feature = "oracle")]
    pub fn noise_margin_in_deviations(&self, reply: &[u8]) -> f64 {
        let squares: f64 = self.noise(reply).iter().map(|noise| noise * noise).sum();
        (self.parameters.degree as f64 / squares).sqrt()
    }

    /// The size of each coefficient's noise, as a share of the most that decrypts.
    fn noise(&self, reply: &[u8]) -> Vec<f64> {
        let (t, unit) =
            (u64::from(self.parameters.plaintext), 1u64 << self.parameters.reply_bits[1]);
        let distance = |phase: &u64| (phase * t % unit).min(unit - phase * t % unit);
        self.phase(reply).iter().map(|phase| 2.0 * distance(phase) as f64 / unit as f64).collect()
    }

    /// c₀ + c₁·s modulo 2^`reply_bits[1]`.
    fn phase(&self, reply: &[u8]) -> Zeroizing<Vec<u64>> {
        assert_eq!(reply.len(), self.parameters.reply_bytes());
        let [c0_bits, c1_bits] = self.parameters.reply_bits;
        let (c0, c1) = reply.split_at(bits::packed_len(self.parameters.degree, c0_bits));
        let c1: Vec<i64> = bits::unpack(c1, c1_bits).map(i64::from).collect();
        let product = self.ring.multiply(&self.ring.factor(&c1), &self.factor);
        let phase = product.iter().zip(bits::unpack(c0, c0_bits)).map(|(x, c0)| {
            (x + (i64::from(c0) << (c1_bits - c0_bits))) as u64 & ((1 << c1_bits) - 1)
        });
        Zeroizing::new(phase.collect())
    }
}

/// An [`Xof`], or a borrowed one.
pub type Randomness<'a> = Box<dyn BorrowMut<Xof> + Send + Sync + 'a>;

/// Writes fresh ciphertexts in the form that [`Parameters::expand`] reads.
pub struct Encryptor<'a> {
    parameters: Parameters,
    limbs: Vec<SecretLimb>,
    bytes: Vec<u8>,
    count: usize,
    random: Randomness<'a>,
}

impl Encryptor<'_> {
    /// Appends an encryption of the plaintext with these coefficients.
    pub fn push_plaintext(&mut self, message: &[i64]) {
        // With r = Q·m mod t, ⌊Q·m / t⌋ = (Q·m − r) / t, which is −r / t modulo each prime.
        let t = Modulus::new(self.parameters.plaintext.into()).expect("t is a valid modulus");
        let mut remainders = Zeroizing::new(t.reduce_vec_i64(message));
        t.scalar_mul_vec(&mut remainders, self.parameters.modulus_remainder().into());
        let remainders = Zeroizing::new(remainders.iter().map(|&r| r as i64).collect::<Vec<_>>());
        let minus_inverse = |limb: &SecretLimb| {
            limb.modulus
                .neg(limb.modulus.inv(self.parameters.plaintext.into()).expect("t is prime to Q"))
        };
        let factors: Vec<u64> = self.limbs.iter().map(minus_inverse).collect();
        self.push_phase(&remainders, &factors);
    }

    /// Appends a ciphertext whose phase modulo prime i is `factors[i]` · `polynomial` plus an error:
    /// one row of a key-switching key.
    pub fn push_phase(&mut self, polynomial: &[i64], factors: &[u64]) {
        let Parameters { degree, primes, error_variance, .. } = self.parameters;
        assert_eq!((polynomial.len(), factors.len()), (degree, primes.len()));
        let error = (*self.random).borrow_mut().binomial(error_variance, degree);
        let mut stream = mask_stream(&self.bytes[..SEED_BYTES], self.count);
        for ((limb, &prime), &factor) in self.limbs.iter().zip(primes).zip(factors) {
            let modulus = &limb.modulus;
            let c1 = stream.uniform(prime, degree).into_iter().map(u64::from).collect();
            let mut c0 = Zeroizing::new(modulus.reduce_vec_i64(polynomial));
            modulus.scalar_mul_vec(&mut c0, factor);
            modulus.add_vec(&mut c0, &Zeroizing::new(modulus.reduce_vec_i64(&error)));
            modulus.sub_vec(&mut c0, &limb.times_secret(c1));
            bits::pack(c0.iter().map(|&x| x as u32), bit_length(prime), &mut self.bytes);
        }
        self.count += 1;
    }

    /// The seed and every c₀.
    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}
