use shake::{ExtendableOutput, Shake256, Shake256Reader, Update, XofReader};
use zeroize::Zeroizing;

/// A domain-separated SHAKE256 stream: the source of every derived or sampled value.
///
/// The input is the domain and then each part, all prefixed by their length as four
/// little-endian bytes. The state is zeroized on drop.
pub struct Xof(Shake256Reader);

impl Xof {
    /// Starts the stream for `domain` and `parts`.
    pub fn new(domain: &str, parts: &[&[u8]]) -> Self {
        let mut shake = Shake256::default();
        for part in [domain.as_bytes()].iter().chain(parts) {
            shake.update(&(part.len() as u32).to_le_bytes());
            shake.update(part);
        }
        Self(shake.finalize_xof())
    }

    /// The next `N` bytes.
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    /// The next `count` bytes, zeroized on drop.
    pub fn bytes(&mut self, count: usize) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(vec![0; count]);
        self.fill(&mut bytes);
        bytes
    }

    /// Overwrites `bytes` with the next bytes of the stream.
    pub fn fill(&mut self, bytes: &mut [u8]) {
        self.0.read(bytes);
    }

    /// A value below `bound`, within 2^-64 · `bound` of uniform, from the next eight bytes.
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(u64::from_le_bytes(self.array())) * u128::from(bound)) >> 64) as u64
    }

    /// `count` uniform residues, by rejection: each candidate is the next four bytes, little-endian,
    /// cut to the modulus's bit length. Variable-time, so for public values only.
    pub fn uniform(&mut self, modulus: u32, count: usize) -> Vec<u32> {
        let mask = u32::MAX >> modulus.leading_zeros();
        let mut residues = Vec::with_capacity(count);
        let mut bytes = vec![0; 4 * count];
        while residues.len() < count {
            let bytes = &mut bytes[..4 * (count - residues.len())];
            self.fill(bytes);
            let candidates =
                bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word) & mask);
            residues.extend(candidates.filter(|&candidate| candidate < modulus));
        }
        residues
    }

    /// `count` draws of the centred binomial distribution with this variance (at most 16), in
    /// constant time. A draw takes ⌈variance / 2⌉ bytes, little-endian, and is the weight of their
    /// first 2 · variance bits less the weight of the next 2 · variance.
    pub fn binomial(&mut self, variance: u32, count: usize) -> Zeroizing<Vec<i64>> {
        assert!((1..=16).contains(&variance));
        let width = variance.div_ceil(2) as usize;
        let mask = (1u64 << (2 * variance)) - 1;
        let bytes = self.bytes(width * count);
        let draw = |bytes: &[u8]| {
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            i64::from((word & mask).count_ones())
                - i64::from((word >> (2 * variance) & mask).count_ones())
        };
        Zeroizing::new(bytes.chunks_exact(width).map(draw).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_do_not_run_together() {
        let first = |parts: &[&[u8]]| Xof::new("test", parts).array::<16>();
        assert_ne!(first(&[b"ab", b"c"]), first(&[b"a", b"bc"]));
        assert_ne!(first(&[b""]), first(&[]));
    }

    #[test]
    fn binomial_draws_have_the_stated_variance() {
        for variance in [1, 10] {
            let draws = Xof::new("test", &[]).binomial(variance, 200_000);
            let mean = draws.iter().sum::<i64>() as f64 / 200_000.0;
            let square = draws.iter().map(|x| x * x).sum::<i64>() as f64 / 200_000.0;
            assert!(mean.abs() < 0.03, "mean {mean}");
            assert!((square / f64::from(variance) - 1.0).abs() < 0.02, "variance {square}");
        }
    }

    #[test]
    fn uniform_residues_cover_the_range_and_stay_in_it() {
        let residues = Xof::new("test", &[]).uniform(509, 20_000);
        let distinct: std::collections::BTreeSet<_> = residues.iter().copied().collect();
        assert_eq!(residues.len(), 20_000);
        assert!(distinct.into_iter().eq(0..509));
    }
}
