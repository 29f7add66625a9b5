use std::sync::LazyLock;

use num_bigint::BigUint;
use omr_ring::{DecodeError, Xof, bits};

use super::{COEFFICIENT_BITS, DEGREE, KEPT, MODULUS};

const DIGITS: usize = DEGREE + KEPT;
/// The most base-q digits that fit a 64-bit word.
const DIGITS_PER_WORD: usize = 7;
const WORD: u64 = (MODULUS as u64).pow(DIGITS_PER_WORD as u32);
/// The number of clues.
static CLUE_COUNT: LazyLock<BigUint> = LazyLock::new(|| BigUint::from(MODULUS).pow(DIGITS as u32));

/// A clue: the coefficients of a, then the kept coefficients of b. Clues are public.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clue([u16; DIGITS]);

impl Clue {
    /// The size of [`Self::to_bytes`] and of [`Self::to_packed`].
    pub const BYTES: usize = bits::packed_len(DIGITS, COEFFICIENT_BITS);

    /// The clue with these coefficients, reduced.
    pub fn from_parts(a: &[u16; DEGREE], b: &[u16; KEPT]) -> Self {
        let digit = |i: usize| if i < DEGREE { a[i] } else { b[i - DEGREE] };
        Self(std::array::from_fn(|i| super::poly::reduce(digit(i).into())))
    }

    /// a = 0 and b = ⌊q/2⌋, which matches no secret.
    pub fn blank() -> Self {
        Self::from_parts(&[0; DEGREE], &[MODULUS / 2; KEPT])
    }

    /// A uniform clue, which nobody can tell from a real one.
    pub fn decoy(random: &mut Xof) -> Self {
        let residues = random.uniform(MODULUS.into(), DIGITS);
        Self(std::array::from_fn(|i| residues[i] as u16))
    }

    /// The coefficients of a.
    pub fn a(&self) -> &[u16; DEGREE] {
        self.0.first_chunk().expect("a comes first")
    }

    /// The kept coefficients of b.
    pub fn b(&self) -> &[u16; KEPT] {
        self.0.last_chunk().expect("b comes last")
    }

    /// A hash of the coefficients, computed in constant time.
    pub fn hash(&self) -> [u8; 32] {
        Xof::new("omr/compact/clue-hash", &[&self.to_packed()]).array()
    }

    /// The little-endian integer whose base-q digits, least significant first, are the coefficients.
    pub fn to_bytes(&self) -> Vec<u8> {
        padded(&self.integer(), Self::BYTES)
    }

    /// That integer plus a random multiple of q^528, in `length` bytes. For a uniform clue they
    /// are within 2^(4748 − 8 · `length`) of uniform bytes.
    ///
    /// # Panics
    /// If `length` is less than [`Self::BYTES`].
    pub fn to_uniform_bytes(&self, length: usize, random: &mut Xof) -> Vec<u8> {
        assert!(length >= Self::BYTES);
        let clue = self.integer();
        loop {
            let noise = BigUint::from_bytes_le(&random.bytes(length));
            let integer = &noise - &noise % &*CLUE_COUNT + &clue;
            if integer.bits() <= 8 * length as u64 {
                return padded(&integer, length);
            }
        }
    }

    /// Reads either integer form. Any bytes are a clue, by reduction modulo q^528.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut integer = BigUint::from_bytes_le(bytes);
        let mut digits = [0; DIGITS];
        for digits in digits.chunks_mut(DIGITS_PER_WORD) {
            let low = |x: &BigUint| x.iter_u64_digits().next().unwrap_or(0);
            let whole = low(&integer);
            integer /= WORD;
            // The remainder fits a word, so the lowest words determine it.
            let mut word = whole.wrapping_sub(low(&integer).wrapping_mul(WORD));
            for digit in digits {
                *digit = (word % u64::from(MODULUS)) as u16;
                word /= u64::from(MODULUS);
            }
        }
        Self(digits)
    }

    /// The coefficients at nine bits each: quicker than the integer form, but not uniform.
    pub fn to_packed(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(Self::BYTES);
        bits::pack(self.0.iter().map(|&x| x.into()), COEFFICIENT_BITS, &mut bytes);
        bytes
    }

    /// Reads [`Self::to_packed`].
    pub fn from_packed(bytes: &[u8]) -> Result<Self, DecodeError> {
        unpack_residues(bytes).map(Self)
    }

    fn integer(&self) -> BigUint {
        self.0.iter().rev().fold(BigUint::ZERO, |integer, &digit| integer * MODULUS + digit)
    }
}

fn padded(integer: &BigUint, length: usize) -> Vec<u8> {
    let mut bytes = integer.to_bytes_le();
    bytes.resize(length, 0);
    bytes
}

pub(super) fn unpack_residues<const N: usize>(bytes: &[u8]) -> Result<[u16; N], DecodeError> {
    DecodeError::check_length(bytes, bits::packed_len(N, COEFFICIENT_BITS))?;
    let mut residues = [0; N];
    for (residue, value) in residues.iter_mut().zip(bits::unpack(bytes, COEFFICIENT_BITS)) {
        *residue = value as u16;
    }
    if residues.iter().all(|&residue| residue < MODULUS) {
        Ok(residues)
    } else {
        Err(DecodeError::Coefficient)
    }
}
