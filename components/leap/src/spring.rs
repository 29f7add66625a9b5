//! SPRING-BCH (§2.4) in the subset-sum form of §5.1, and the outer hashes of §3.5. Constant-time.

use std::sync::LazyLock;

use fhe_math::zq::Modulus;
use omr_ring::{Xof, slots::SlotCodec};
use zeroize::Zeroizing;

/// n, the ring's degree.
pub(crate) const N: usize = 128;
/// κ, the bits of an input.
pub(crate) const INPUT_BITS: usize = 128;
pub(crate) const Q: u64 = 257;
/// Generates the units modulo q.
const GENERATOR: u64 = 3;
/// The generator polynomial of the BCH code [127, 64, 21], over GF(2)\[x\]/(x⁷ + x³ + 1).
pub(crate) const BCH_GENERATOR: u64 = 0xa1ab_815b_c7ec_8025;

pub(crate) static FIELD: LazyLock<Modulus> =
    LazyLock::new(|| Modulus::new(Q).expect("q is a valid modulus"));
static CODEC: LazyLock<SlotCodec> = LazyLock::new(|| SlotCodec::new(N, Q as u32));

/// A unit of the ring, as the logarithm of each of its slots. Units multiply by adding these.
pub(crate) type Logarithms = [u8; N];
/// The slots or the coefficients of a ring element.
pub(crate) type Element = Zeroizing<Vec<u64>>;

/// The PRF's value, after H₂.
pub type Output = Zeroizing<[u8; 32]>;

/// H₁: c₁ is the lowest bit.
pub(crate) fn hash_input(input: &[u8]) -> u128 {
    u128::from_le_bytes(Xof::new("leap/input", &[input]).array())
}

/// H₂.
pub(crate) fn hash_output(input: &[u8], value: u64) -> Output {
    Zeroizing::new(Xof::new("leap/output", &[input, &value.to_le_bytes()]).array())
}

/// Adds `bit` · `term`.
pub(crate) fn add_if(sum: &mut Logarithms, term: &[u8], bit: u8) {
    let mask = std::hint::black_box(bit.wrapping_neg());
    for (sum, term) in sum.iter_mut().zip(term) {
        *sum = sum.wrapping_add(term & mask);
    }
}

/// The paper's `lookup`, from subset sum to subset product, with no table to index by a secret.
pub(crate) fn exponentiate(logarithms: &Logarithms) -> Element {
    let (mut slots, mut square) = (Zeroizing::new(vec![1; N]), GENERATOR);
    for bit in 0..8 {
        for (slot, logarithm) in slots.iter_mut().zip(logarithms) {
            *slot = FIELD.mul(*slot, 1 + (square - 1) * u64::from(logarithm >> bit & 1));
        }
        square = FIELD.mul(square, square);
    }
    slots
}

/// iNTT.
pub(crate) fn coefficients(slots: &[u64]) -> Element {
    Zeroizing::new(CODEC.encode(slots).iter().map(|&x| x as u64).collect())
}

/// S: 1 between q/4 and 3q/4, else 0.
#[cfg(feature = "server")]
pub(crate) fn round(x: u32) -> u32 {
    (64u32.wrapping_sub(x) & x.wrapping_sub(193)) >> 31
}

/// The product with the generator matrix of the extended code [128, 64, 22]. Row j is xʲ·g(x), whose
/// weight is odd, and then a parity bit.
pub(crate) fn bch(bits: u128) -> u64 {
    (0..64).fold(0, |value, j| {
        let row = u128::from(BCH_GENERATOR) << j | 1 << 127;
        value | u64::from((row & bits).count_ones() & 1) << j
    })
}

/// The server's key: k₀, and then one unit for each input bit.
#[cfg(feature = "server")]
pub struct Key(pub(crate) Zeroizing<Vec<Logarithms>>);

#[cfg(feature = "server")]
impl Key {
    /// Expands a secret seed.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let mut stream = Xof::new("leap/key", &[seed]);
        Self(Zeroizing::new((0..=INPUT_BITS).map(|_| stream.array()).collect()))
    }

    /// The PRF, computed directly.
    pub fn evaluate(&self, input: &[u8]) -> Output {
        hash_output(input, self.spring(hash_input(input)))
    }

    pub(crate) fn spring(&self, input: u128) -> u64 {
        let mut sum = Zeroizing::new(self.0[0]);
        for (i, unit) in self.0[1..].iter().enumerate() {
            add_if(&mut sum, unit, (input >> i & 1) as u8);
        }
        let product = coefficients(&exponentiate(&sum));
        bch(product.iter().rev().fold(0, |bits, &x| bits << 1 | u128::from(round(x as u32))))
    }
}
