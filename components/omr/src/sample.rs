//! The errors of both suites: constant-time, with no division.

use omr_ring::Xof;
use zeroize::Zeroizing;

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
