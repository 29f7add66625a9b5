//! Products of small polynomials over the integers, in constant time.

use fhe_math::{ntt::NttOperator, zq::Modulus};
use zeroize::Zeroizing;

/// A prime so large that no such product wraps around it. It is 1 modulo 2^17, for rings up to 65536.
const WIDE_PRIME: u64 = 0x3fff_ffff_ffe8_0001;
/// More than any coefficient of a product.
const OFFSET: u64 = 1 << 60;

/// A polynomial that is ready to be multiplied. Zeroized on drop.
pub struct Factor(Zeroizing<Vec<u64>>);

/// The ring Z\[X\]/(X^N + 1).
pub struct Ring {
    modulus: Modulus,
    transform: NttOperator,
}

impl Ring {
    /// The ring of this degree, a power of two up to 65536.
    pub fn new(degree: usize) -> Self {
        let modulus = Modulus::new(WIDE_PRIME).expect("it is a valid modulus");
        let transform = NttOperator::new(&modulus, degree).expect("the prime is 1 modulo 2N");
        Self { modulus, transform }
    }

    /// Transforms the polynomial with these coefficients.
    pub fn factor(&self, coefficients: &[i64]) -> Factor {
        let mut values = Zeroizing::new(self.modulus.reduce_vec_i64(coefficients));
        self.transform.forward(&mut values);
        Factor(values)
    }

    /// The coefficients of x·y, which must be below 2^60 in size.
    pub fn multiply(&self, x: &Factor, y: &Factor) -> Zeroizing<Vec<i64>> {
        let mut product = x.0.clone();
        self.modulus.mul_vec(&mut product, &y.0);
        self.transform.backward(&mut product);
        let centre = |&residue| self.modulus.add(residue, OFFSET) as i64 - OFFSET as i64;
        Zeroizing::new(product.iter().map(centre).collect())
    }
}
