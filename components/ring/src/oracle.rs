//! Our keys and ciphertexts as stock fhe.rs objects, for tests. Not constant-time.

use std::sync::Arc;

use fhe::bfv::{BfvParameters, BfvParametersBuilder, Ciphertext, Encoding, Plaintext};
use fhe_math::rq::{Poly, Representation, traits::TryConvertFrom};
use fhe_traits::{DeserializeParametrized, FheDecoder, FheDecrypter, FheEncoder};

use crate::bfv::{Parameters, SecretKey};

/// Stock fhe.rs under one of our secret keys.
pub struct Oracle {
    /// The same parameter set.
    pub parameters: Arc<BfvParameters>,
    /// The same key.
    pub secret: fhe::bfv::SecretKey,
}

impl Oracle {
    /// Mirrors `secret`, which was made for `parameters`.
    pub fn new(parameters: Parameters, secret: &SecretKey) -> Self {
        let moduli: Vec<u64> = parameters.primes.iter().map(|&prime| prime.into()).collect();
        let parameters = BfvParametersBuilder::new()
            .set_degree(parameters.degree)
            .set_plaintext_modulus(parameters.plaintext.into())
            .set_moduli(&moduli)
            .set_variance(parameters.error_variance as usize)
            .build_arc()
            .expect("fhe.rs accepts our parameters");
        // fhe.rs imports a key only as protobuf: field 1, length-delimited, of zigzag varints.
        let (mut message, mut length) = (vec![0x0a], parameters.degree());
        while length >= 0x80 {
            message.push(length as u8 | 0x80);
            length >>= 7;
        }
        message.push(length as u8);
        message.extend(secret.coefficients().iter().map(|&x| ((x << 1) ^ (x >> 63)) as u8));
        let secret =
            fhe::bfv::SecretKey::from_bytes(&message, &parameters).expect("a well-formed key");
        Self { parameters, secret }
    }

    /// The ciphertext with these polynomials, in coefficient form on the first primes.
    pub fn ciphertext(&self, polynomials: &[Vec<u32>; 2]) -> Ciphertext {
        let level =
            self.parameters.moduli().len() - polynomials[0].len() / self.parameters.degree();
        let context = self.parameters.context_at_level(level).expect("a level of the chain");
        let convert = |limbs: &Vec<u32>| {
            let limbs: Vec<u64> = limbs.iter().map(|&x| x.into()).collect();
            let mut polynomial =
                Poly::try_convert_from(limbs, context, true, Representation::PowerBasis)
                    .expect("whole limbs");
            polynomial.change_representation(Representation::Ntt);
            polynomial
        };
        Ciphertext::new(polynomials.iter().map(convert).collect(), &self.parameters)
            .expect("two polynomials")
    }

    /// The plaintext with these coefficients.
    pub fn plaintext(&self, coefficients: &[i64]) -> Plaintext {
        Plaintext::try_encode(coefficients, Encoding::poly(), &self.parameters)
            .expect("at most N coefficients")
    }

    /// How many bits the noise of `ciphertext` could grow by before decryption fails.
    pub fn noise_margin(&self, ciphertext: &Ciphertext) -> f64 {
        // SAFETY: fhe.rs marks this unsafe only because it is not constant-time.
        #[expect(unsafe_code)]
        let noise = unsafe { self.secret.measure_noise(ciphertext) }.expect("the same parameters");
        let modulus: f64 =
            ciphertext[0].ctx().moduli().iter().map(|&prime| (prime as f64).log2()).sum();
        modulus - (2.0 * self.parameters.plaintext() as f64).log2() - noise as f64
    }

    /// The coefficients that `ciphertext` decrypts to.
    pub fn decrypt(&self, ciphertext: &Ciphertext) -> Vec<u64> {
        let plaintext = self.secret.try_decrypt(ciphertext).expect("the same parameters");
        Vec::try_decode(&plaintext, Encoding::poly_at_level(plaintext.level()))
            .expect("coefficients")
    }
}
