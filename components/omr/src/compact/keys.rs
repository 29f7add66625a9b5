use omr_ring::{DecodeError, Xof, bits};
use zeroize::Zeroizing;

use super::{
    COEFFICIENT_BITS, Clue, DEGREE, KEPT, MODULUS, STRIDE, WEIGHT,
    clue::unpack_residues,
    poly::{self, Multiplicand, Small},
};
use crate::sample;

const SEED_BYTES: usize = 32;

/// The recipient's secret s. Zeroized on drop.
#[derive(Clone)]
pub struct ClueSecret(Small);

impl ClueSecret {
    /// Draws a secret.
    pub fn generate(random: &mut Xof) -> Self {
        Self(random.fixed_weight(WEIGHT))
    }

    /// Draws one of this secret's clue keys: first α's seed, then e. Keys from independent streams
    /// cannot be linked, and one detection key serves them all.
    ///
    /// `random` must be secret, and a stream that gave one key must never give another.
    pub fn clue_key(&self, random: &mut Xof) -> ClueKey {
        let seed = random.array();
        let error = sample::key_error(random);
        ClueKey { seed, beta: expand_alpha(&seed).sample(&self.0, &error) }
    }

    /// b − as at the kept coefficients, centred: small exactly when the clue is for this secret.
    pub fn decrypt(&self, clue: &Clue) -> Zeroizing<[i16; KEPT]> {
        Zeroizing::new(self.unreduced(clue).map(|x| poly::centre(poly::reduce(x))))
    }

    /// The same over the integers, from the centred coefficients of the clue.
    pub(crate) fn unreduced(&self, clue: &Clue) -> Zeroizing<[i32; KEPT]> {
        let a = Multiplicand::new(clue.a());
        let phase =
            |j: usize| i32::from(poly::centre(clue.b()[j])) - a.product_at(&self.0, j * STRIDE);
        Zeroizing::new(std::array::from_fn(phase))
    }

    /// The coefficients of s, which a detection key encrypts.
    pub fn coefficients(&self) -> &[i16; DEGREE] {
        &self.0
    }
}

pub(super) fn expand_alpha(seed: &[u8; SEED_BYTES]) -> Multiplicand {
    let residues = Xof::new("omr/compact/alpha", &[seed]).uniform(MODULUS.into(), DEGREE);
    Multiplicand::new(&std::array::from_fn(|i| residues[i] as u16))
}

/// What a sender needs to make a clue: α's seed, and β.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClueKey {
    pub(super) seed: [u8; SEED_BYTES],
    pub(super) beta: [u16; DEGREE],
}

impl ClueKey {
    /// The size of [`Self::to_bytes`].
    pub const BYTES: usize = SEED_BYTES + bits::packed_len(DEGREE, COEFFICIENT_BITS);

    /// Draws a clue: u, then e′, then e″. `random` must be secret and used for no other clue.
    pub fn clue(&self, random: &mut Xof) -> Clue {
        let u = random.fixed_weight(WEIGHT);
        let a = expand_alpha(&self.seed).sample(&u, &sample::errors(random));
        let (beta, errors) = (Multiplicand::new(&self.beta), sample::errors::<KEPT>(random));
        let b = std::array::from_fn(|j| {
            poly::reduce(beta.product_at(&u, j * STRIDE) + i32::from(errors[j]))
        });
        Clue::from_parts(&a, &b)
    }

    /// The seed, then β at nine bits a coefficient.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.seed.to_vec();
        bits::pack(self.beta.map(u32::from), COEFFICIENT_BITS, &mut bytes);
        bytes
    }

    /// Reads [`Self::to_bytes`]. Each key has one encoding.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::check_length(bytes, Self::BYTES)?;
        let (seed, beta) = bytes.split_first_chunk().expect("the length was checked");
        Ok(Self { seed: *seed, beta: unpack_residues(beta)? })
    }
}
