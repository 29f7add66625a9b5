//! The sizes of a detection key and of its digest, which follow from the rows alone.

use std::ops::Range;

use omr_ring::bits::packed_len;

use super::{DEGREE, MASK_BITS, MAX_LEVELS, MODULUS_BITS, PACK_ROWS, PARTS, RUN_ROWS, VALUE_BITS};

/// The seed of the dither, which starts a detection key.
pub(super) const SEED_BYTES: usize = 32;
/// One c₀ in a detection key.
pub(super) const CIPHERTEXT_BYTES: usize = packed_len(DEGREE, MODULUS_BITS);
/// A group's mask in a digest.
pub(super) const MASK_BYTES: usize = packed_len(DEGREE, MASK_BITS);
/// A pack's values in a digest.
pub(super) const PACK_BYTES: usize = packed_len(DEGREE, VALUE_BITS);

/// The form of the digest of some rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub(super) rows: Range<u64>,
    /// Λ: a group has 2^Λ packs.
    pub(super) levels: usize,
}

impl Shape {
    /// The shape whose key and digest are the shortest together. Longer ranges have larger groups.
    pub fn new(rows: Range<u64>) -> Self {
        let shapes = (0..=MAX_LEVELS).map(|levels| Self { rows: rows.clone(), levels });
        shapes.min_by_key(|shape| shape.key_bytes() + shape.digest_bytes()).expect("there are six")
    }

    /// The size of the detection key: the seed, the parts of the clue secret, and each level's switching keys.
    pub fn key_bytes(&self) -> usize {
        SEED_BYTES + (PARTS + 4 * (self.group_packs() - 1)) * CIPHERTEXT_BYTES
    }

    /// The size of the digest: for each group that has one of the rows, its mask and then its packs.
    pub fn digest_bytes(&self) -> usize {
        self.groups().count() * self.group_bytes()
    }

    /// The runs that hold the rows.
    pub fn runs(&self) -> Range<u64> {
        self.rows.start / RUN_ROWS as u64..self.rows.end.div_ceil(RUN_ROWS as u64)
    }

    pub(super) fn group_packs(&self) -> usize {
        1 << self.levels
    }

    pub(super) fn group_bytes(&self) -> usize {
        MASK_BYTES + self.group_packs() * PACK_BYTES
    }

    pub(super) fn groups(&self) -> Range<u64> {
        let size = (PACK_ROWS * self.group_packs()) as u64;
        self.rows.start / size..self.rows.end.div_ceil(size)
    }
}
