//! The size of a store, and the schedule and message sizes that follow from it.
//!
//! Buckets are numbered as in a heap: the root is 1, and the children of b are 2b and 2b + 1.

use std::ops::Range;

use omr_ring::Xof;

use crate::{
    Error,
    parameters::{SETS, Set},
    waksman,
};

/// The shallowest tree.
pub const MIN_LEVELS: u8 = 2;
/// The deepest tree. A test measures the noise margin there.
pub const MAX_LEVELS: u8 = 8;
/// The longest name.
pub const MAX_NAME_BYTES: usize = 128;
/// The largest limit on values.
pub const MAX_VALUE_BYTES: usize = 1 << 16;

/// The version of everything that is stored or sent.
const FORMAT: u8 = 1;
pub(crate) const ROOT: usize = 1;
/// A nonce and a tag.
pub(crate) const SEAL_BYTES: usize = 24 + 16;
pub(crate) const SEED_BYTES: usize = 32;
/// A name's length, the name, and zeros.
pub(crate) const NAME_BYTES: usize = 1 + MAX_NAME_BYTES;
/// A name, a stamp and a leaf.
const RECORD_BYTES: usize = NAME_BYTES + 8 + 2;
/// A page of the log ends with the entry that passes this size, and a piece of a leaf stays within it.
pub(crate) const PAGE_BYTES: usize = 3 << 20;

/// A hash of the last entry.
pub(crate) type Head = [u8; 32];

/// One step of the schedule: first the keys, and then A accesses and an eviction, over and over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Uploads a switching key.
    Key(usize),
    /// Fixes what an access will touch, before the server sees any of it.
    Announce,
    /// Ends the access, with a block for this slot of the root.
    Store(usize),
    /// Algorithm 2, lines 2 to 6: permutes the stored blocks into the root.
    Root,
    /// Half a triplet eviction: Z slots of the target's parent and Z of its own, permuted. The paper gives
    /// a sibling Z dummies for its own, but a sibling that is a leaf has blocks to keep.
    Merge { target: usize, empties_parent: bool },
    /// Lines 23 to 25, for these of the Z blocks.
    Refresh { leaf: usize, blocks: Range<usize> },
    /// Lines 26 to 30. Its entry is a **checkpoint**: the client's whole state.
    Leaf(usize),
}

/// The size of a store, which is public and fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    set: u8,
    levels: u8,
    value_bytes: u32,
}

impl Shape {
    /// The size of [`Self::to_bytes`].
    pub const BYTES: usize = 7;

    /// A tree of this many levels, with Z = 254 and A = 249, for values of up to `value_bytes`.
    pub fn new(levels: u8, value_bytes: usize) -> Result<Self, Error> {
        Self::of_set(0, levels, value_bytes)
    }

    /// The same with small buckets on a toy ring.
    #[cfg(feature = "insecure")]
    pub fn insecure(levels: u8, value_bytes: usize) -> Result<Self, Error> {
        Self::of_set(1, levels, value_bytes)
    }

    fn of_set(set: u8, levels: u8, value_bytes: usize) -> Result<Self, Error> {
        let is_known = usize::from(set) < SETS.len()
            && (MIN_LEVELS..=MAX_LEVELS).contains(&levels)
            && (1..=MAX_VALUE_BYTES).contains(&value_bytes);
        is_known
            .then_some(Self { set, levels, value_bytes: value_bytes as u32 })
            .ok_or(Error::Shape)
    }

    /// The format, the parameter set, the levels and the limit on values.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let [a, b, c, d] = self.value_bytes.to_le_bytes();
        [FORMAT, self.set, self.levels, a, b, c, d]
    }

    /// Reads [`Self::to_bytes`].
    pub fn from_bytes(bytes: [u8; Self::BYTES]) -> Result<Self, Error> {
        let [FORMAT, set, levels, value_bytes @ ..] = bytes else { return Err(Error::Shape) };
        Self::of_set(set, levels, u32::from_le_bytes(value_bytes) as usize)
    }

    /// N: the most records, which is A/2 for each leaf.
    pub fn capacity(&self) -> usize {
        self.set().a * self.leaves() / 2
    }

    /// The longest value.
    pub fn value_bytes(&self) -> usize {
        self.value_bytes as usize
    }

    /// A: the accesses between evictions.
    pub fn accesses_per_eviction(&self) -> usize {
        self.set().a
    }

    pub(crate) fn set(&self) -> &'static Set {
        &SETS[usize::from(self.set)]
    }

    pub(crate) fn levels(&self) -> usize {
        self.levels.into()
    }

    /// The number of leaves, and the first leaf's number.
    pub(crate) fn leaves(&self) -> usize {
        1 << (self.levels - 1)
    }

    pub(crate) fn slots(&self) -> usize {
        2 * self.set().z
    }

    /// The buckets from below the root down to `leaf`.
    pub(crate) fn path(&self, leaf: usize) -> impl Iterator<Item = usize> + use<> {
        (0..self.levels() - 1).rev().map(move |height| leaf >> height)
    }

    /// A sealed value, with its length and its padding.
    pub(crate) fn block_bytes(&self) -> usize {
        SEAL_BYTES + 4 + self.value_bytes()
    }

    pub(crate) fn chunks(&self) -> usize {
        self.block_bytes().div_ceil(self.set().chunk_bytes())
    }

    /// A slot as the server sends it.
    pub(crate) fn reply_bytes(&self) -> usize {
        self.chunks() * self.set().ring.reply_bytes()
    }

    /// The blocks in one piece of a leaf's refresh.
    fn piece_blocks(&self) -> usize {
        (PAGE_BYTES / self.reply_bytes()).min(self.set().z.div_ceil(2))
    }

    /// The blocks in each piece.
    pub(crate) fn pieces(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let (z, size) = (self.set().z, self.piece_blocks());
        (0..z).step_by(size).map(move |first| first..z.min(first + size))
    }

    pub(crate) fn key_steps(&self) -> usize {
        self.set().depth() + 1
    }

    pub(crate) fn eviction_steps(&self) -> usize {
        2 * self.levels() + self.pieces().len()
    }

    fn cycle(&self) -> u64 {
        (2 * self.set().a + self.eviction_steps()) as u64
    }

    /// How many steps of an eviction are done at `version`, if one is due.
    pub(crate) fn evicted(&self, version: u64) -> Option<usize> {
        let place = version.checked_sub(self.key_steps() as u64)? % self.cycle();
        (place as usize).checked_sub(2 * self.set().a)
    }

    /// The step that follows `version` committed ones.
    pub(crate) fn step(&self, version: u64) -> Step {
        let Some(since_keys) = version.checked_sub(self.key_steps() as u64) else {
            return Step::Key(version as usize);
        };
        let Some(evicted) = self.evicted(version) else {
            let place = (since_keys % self.cycle()) as usize;
            return if place.is_multiple_of(2) { Step::Announce } else { Step::Store(place / 2) };
        };
        // Reverse lexicographic order.
        let reversed = (since_keys / self.cycle()).reverse_bits() >> (65 - self.levels);
        let leaf = self.leaves() + reversed as usize;
        let Some(merge) = evicted.checked_sub(1) else { return Step::Root };
        if let Some(destination) = self.path(leaf).nth(merge / 2) {
            let empties_parent = merge % 2 == 1;
            return Step::Merge {
                target: destination ^ usize::from(!empties_parent),
                empties_parent,
            };
        }
        let piece = self.pieces().nth(merge - 2 * (self.levels() - 1));
        piece.map_or(Step::Leaf(leaf), |blocks| Step::Refresh { leaf, blocks })
    }

    /// The first entry that a client needs at `version`: the last checkpoint, or else the very first.
    pub(crate) fn base(&self, version: u64) -> u64 {
        let keys = self.key_steps() as u64;
        match version.saturating_sub(keys) / self.cycle() {
            0 => 0,
            cycles => keys + cycles * self.cycle() - 1,
        }
    }

    /// The sealed part of a step's entry: a seed, and what the step adds to the client's state.
    pub(crate) fn note_bytes(&self, step: &Step) -> usize {
        let buckets = 2 * self.leaves() - 1;
        let content = match step {
            Step::Announce => NAME_BYTES,
            Step::Store(_) => 1,
            Step::Leaf(_) => self.capacity() * RECORD_BYTES + buckets * self.slots() * 2,
            _ => 0,
        };
        SEAL_BYTES + SEED_BYTES + content
    }

    /// A step's entry: the note, and after an access its block.
    pub(crate) fn entry_bytes(&self, step: &Step) -> usize {
        self.note_bytes(step) + if matches!(step, Step::Store(_)) { self.block_bytes() } else { 0 }
    }

    /// The blocks that a step's permutation takes as the client uploaded them. Each has a bit that keeps
    /// it or makes it a dummy, so that an access never adds a stale block to its sum.
    pub(crate) fn uploads(&self, step: &Step) -> usize {
        match step {
            Step::Root => self.set().a,
            Step::Leaf(_) => self.set().z,
            _ => 0,
        }
    }

    /// The encrypted bits of a step's permutation.
    pub(crate) fn bits(&self, step: &Step) -> usize {
        self.uploads(step) + waksman::gate_count(self.slots())
    }

    /// The head after a step's entry.
    pub(crate) fn head(&self, step: &Step, entry: &[u8]) -> Head {
        Xof::new("onion-oram/head", &[&entry[..self.note_bytes(step)]]).array()
    }
}

/// Slots or buckets, two bytes each.
pub(crate) fn encode_numbers(numbers: impl IntoIterator<Item = usize>) -> Vec<u8> {
    numbers.into_iter().flat_map(|number| (number as u16).to_le_bytes()).collect()
}

pub(crate) fn decode_numbers(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.as_chunks().0.iter().map(|&number| u16::from_le_bytes(number).into())
}
