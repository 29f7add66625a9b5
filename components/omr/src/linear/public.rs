//! The polynomials that recipient and detector both expand from seeds.

use omr_ring::{Xof, bits};

use super::{DEGREE, MASK_BITS, MODULUS_BITS, VALUE_BITS};

/// The representative nearest zero of `value` modulo 2^`width`.
pub(super) fn centred(value: i64, width: u32) -> i64 {
    value << (64 - width) >> (64 - width)
}

/// The centred coefficients that are packed in `bytes`.
pub(super) fn unpack(bytes: &[u8], width: u32) -> Vec<i64> {
    bits::unpack(bytes, width).map(|value| centred(value.into(), width)).collect()
}

fn uniform(domain: &str, seed: &[u8], width: u32) -> Vec<i64> {
    unpack(&Xof::new(domain, &[seed]).bytes(bits::packed_len(DEGREE, width)), width)
}

/// Aᵢ: the mask of every key's encryption of part i of the clue secret.
pub(super) fn part_mask(part: usize) -> Vec<i64> {
    uniform("omr/linear/part-mask", &[part as u8], MODULUS_BITS)
}

/// M(λ, side): the mask of every switching key for one level's left or right child.
pub(super) fn merging_mask(level: usize, side: usize) -> Vec<i64> {
    uniform("omr/linear/merging-mask", &[level as u8, side as u8], MODULUS_BITS)
}

/// d, in the units of a rounded mask: uniform over one quadrant.
pub(super) fn dither(seed: &[u8]) -> Vec<i64> {
    uniform("omr/linear/dither", seed, MASK_BITS - VALUE_BITS)
}
