//! The `wide` suite, after PerfOMR1: the clue modulus is BFV's plaintext modulus, so decryption
//! wraps around by itself and two coefficients are enough. Its 2.6 kB key is too long for an address.

use omr_ring::{Xof, bits};
use zeroize::Zeroizing;

use crate::sample;

/// The degree n.
pub const DEGREE: usize = 1024;
/// The modulus q.
pub const MODULUS: u32 = 786_433;
/// The number of non-zero coefficients of s and of u.
pub const WEIGHT: usize = 96;
/// A clue keeps the coefficients of b at these powers.
pub const KEPT: [usize; 2] = [0, DEGREE / 2];
/// A row matches when both of its values are within this of zero.
pub const RANGE: u32 = 47;
const COEFFICIENT_BITS: u32 = 20;

/// Coefficient `index` of `residues` · `sparse` + `error`, in constant time with no division.
fn sample_at(residues: &[u32], sparse: &[i16; DEGREE], error: i16, index: usize) -> u32 {
    const Q: i32 = MODULUS as i32;
    let dot = |residues: &[u32], sparse: &[i16]| {
        residues.iter().rev().zip(sparse).map(|(&x, &s)| x as i32 * i32::from(s)).sum::<i32>()
    };
    let (direct, wrapped) = sparse.split_at(index + 1);
    // Within 96·q of zero, so adding 128·q leaves eight bits of quotient to take off.
    let sum = dot(&residues[..=index], direct) - dot(&residues[index + 1..], wrapped)
        + i32::from(error)
        + 128 * Q;
    (0..8).rev().fold(sum, |x, bit| x - ((Q << bit) & !((x - (Q << bit)) >> 31))) as u32
}

fn sample_all(residues: &[u32], sparse: &[i16; DEGREE], error: &[i16; DEGREE]) -> Vec<u32> {
    (0..DEGREE).map(|i| sample_at(residues, sparse, error[i], i)).collect()
}

fn expand_alpha(seed: &[u8; 32]) -> Vec<u32> {
    Xof::new("omr/wide/alpha", &[seed]).uniform(MODULUS, DEGREE)
}

/// The recipient's secret s. Zeroized on drop.
pub struct ClueSecret(Zeroizing<[i16; DEGREE]>);

impl ClueSecret {
    /// Draws a secret.
    pub fn generate(random: &mut Xof) -> Self {
        Self(random.fixed_weight(WEIGHT))
    }

    /// Draws one of this secret's clue keys, from a secret stream that gives no other.
    pub fn clue_key(&self, random: &mut Xof) -> ClueKey {
        let seed = random.array();
        ClueKey {
            seed,
            beta: sample_all(&expand_alpha(&seed), &self.0, &sample::key_error(random)),
        }
    }

    /// The coefficients of s, which a detection key encrypts.
    pub fn coefficients(&self) -> &[i16; DEGREE] {
        &self.0
    }
}

/// α's seed, and β = αs + e.
pub struct ClueKey {
    seed: [u8; 32],
    beta: Vec<u32>,
}

impl ClueKey {
    /// Draws a clue, from a secret stream that gives no other.
    pub fn clue(&self, random: &mut Xof) -> Clue {
        let u = random.fixed_weight(WEIGHT);
        let mut coefficients = sample_all(&expand_alpha(&self.seed), &u, &sample::errors(random));
        let errors = sample::errors::<2>(random);
        coefficients.extend(
            KEPT.iter().zip(*errors).map(|(&power, error)| sample_at(&self.beta, &u, error, power)),
        );
        Clue(coefficients)
    }

    /// The seed, then β at 20 bits a coefficient.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.seed.to_vec();
        bits::pack(self.beta.iter().copied(), COEFFICIENT_BITS, &mut bytes);
        bytes
    }
}

/// The coefficients of a, then the kept coefficients of b.
#[derive(Clone)]
pub struct Clue(pub(crate) Vec<u32>);

impl Clue {
    /// The coefficients at 20 bits each.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        bits::pack(self.0.iter().copied(), COEFFICIENT_BITS, &mut bytes);
        bytes
    }
}
