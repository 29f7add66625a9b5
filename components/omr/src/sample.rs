//! The secrets and errors of both suites: constant-time, with no division.

use omr_ring::Xof;
use zeroize::Zeroizing;

/// Exactly `weight` coefficients of ±1, at uniform places (selection sampling). Each coefficient
/// takes a 64-bit word: its top 54 bits decide whether it is non-zero, and its lowest bit the sign.
pub(crate) fn fixed_weight<const N: usize>(weight: usize, random: &mut Xof) -> Zeroizing<[i16; N]> {
    let bytes = random.bytes(8 * N);
    let mut polynomial = Zeroizing::new([0; N]);
    let mut wanted = weight as u64;
    for (index, (coefficient, word)) in polynomial.iter_mut().zip(bytes.as_chunks().0).enumerate() {
        let word = u64::from_le_bytes(*word);
        let draw = ((word >> 10) * (N - index) as u64) >> 54;
        let taken = draw.wrapping_sub(wanted) >> 63;
        wanted -= taken;
        *coefficient = taken as i16 * (1 - 2 * (word & 1) as i16);
    }
    polynomial
}

/// Errors of variance 1/4, one byte each: the sum over both nibbles of +1 for 0 and −1 for 1.
/// Two draws are summed because three-valued errors fall to Arora–Ge after enough addresses.
pub(crate) fn errors<const N: usize>(random: &mut Xof) -> Zeroizing<[i16; N]> {
    let is_zero = |nibble: u8| (u16::from(nibble).wrapping_sub(1) >> 15) as i16;
    let draw = |nibble: u8| is_zero(nibble) - is_zero(nibble ^ 1);
    let bytes = random.bytes(N);
    Zeroizing::new(std::array::from_fn(|i| draw(bytes[i] & 15) + draw(bytes[i] >> 4)))
}

/// A key's error, drawn again while its squared norm exceeds the mean, so that no key is unluckily
/// noisy. The norm is bounded but never fixed: a fixed norm is an equation in s for each address.
pub(crate) fn key_error<const N: usize>(random: &mut Xof) -> Zeroizing<[i16; N]> {
    // How often this repeats says nothing of the error that is kept.
    loop {
        let error = errors::<N>(random);
        if error.iter().map(|&e| (e * e) as usize).sum::<usize>() <= N / 4 {
            return error;
        }
    }
}
