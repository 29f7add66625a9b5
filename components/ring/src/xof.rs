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

    /// `count` uniform draws from −1, 0 and 1, in constant time. Each is ⌊3·w / 2^32⌋ − 1, for the next four
    /// bytes w, little-endian.
    pub fn ternary(&mut self, count: usize) -> Zeroizing<Vec<i64>> {
        let bytes = self.bytes(4 * count);
        let draw = |word: &[u8; 4]| ((3 * i64::from(u32::from_le_bytes(*word))) >> 32) - 1;
        Zeroizing::new(bytes.as_chunks().0.iter().map(draw).collect())
    }

    /// Exactly `weight` coefficients of ±1, at uniform places (selection sampling), in constant time. Each
    /// coefficient takes a 64-bit word: its top 54 bits decide whether it is non-zero, and its lowest bit the
    /// sign.
    pub fn fixed_weight<const N: usize>(&mut self, weight: usize) -> Zeroizing<[i16; N]> {
        let bytes = self.bytes(8 * N);
        let mut polynomial = Zeroizing::new([0; N]);
        let mut wanted = weight as u64;
        for (index, (coefficient, word)) in
            polynomial.iter_mut().zip(bytes.as_chunks().0).enumerate()
        {
            let word = u64::from_le_bytes(*word);
            let draw = ((u128::from(word >> 10) * (N - index) as u128) >> 54) as u64;
            let taken = draw.wrapping_sub(wanted) >> 63;
            wanted -= taken;
            *coefficient = taken as i16 * (1 - 2 * (word & 1) as i16);
        }
        polynomial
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
    fn ternary_draws_take_each_value_a_third_of_the_time() {
        let draws = Xof::new("test", &[]).ternary(90_000);
        let counts = [-1, 0, 1].map(|value| draws.iter().filter(|&&x| x == value).count());
        assert_eq!(counts.iter().sum::<usize>(), 90_000);
        assert!(counts.iter().all(|count| count.abs_diff(30_000) < 700), "{counts:?}");
    }

    #[test]
    fn a_long_polynomial_has_its_weight_spread_evenly() {
        let polynomial = Xof::new("test", &[]).fixed_weight::<4096>(512);
        let weights: Vec<i16> =
            polynomial.chunks(1024).map(|part| part.iter().map(|x| x * x).sum()).collect();
        assert_eq!(weights.iter().sum::<i16>(), 512);
        assert!(weights.iter().all(|weight| (weight - 128).abs() < 45), "{weights:?}");
    }

    #[test]
    fn uniform_residues_cover_the_range_and_stay_in_it() {
        let residues = Xof::new("test", &[]).uniform(509, 20_000);
        let distinct: std::collections::BTreeSet<_> = residues.iter().copied().collect();
        assert_eq!(residues.len(), 20_000);
        assert!(distinct.into_iter().eq(0..509));
    }
}
