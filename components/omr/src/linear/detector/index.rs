//! A run's index, which serves every recipient. It has the clues as they are, and the masks that they lead to.
//!
//! | Blocks | Hold |
//! |---|---|
//! | 33 for each **tile** of eight packs | P₀ to P₃₁ and B, with the eight packs interleaved |
//! | 8 | The 63 rounded masks, four at a time interleaved: those of the packs, then of each level above |

use omr_ring::fft::{self, Complex, Double, Single, Vector};

use super::Detector;
use crate::{
    compact::{Clue, KEPT, MODULUS, centre},
    linear::{DEGREE, MASK_BITS, MAX_LEVELS, MODULUS_BITS, PACK_ROWS, PARTS, RUN_ROWS, public},
};

/// The size of a block of an index, in 16-bit words.
pub const BLOCK_WORDS: usize = DEGREE * Single::LANES;
/// The blocks of a run's index.
pub const RUN_BLOCKS: usize = MASKS_START + 2 * RUN_PACKS * DEGREE / BLOCK_WORDS;

pub(super) const RUN_PACKS: usize = RUN_ROWS / PACK_ROWS;
pub(super) const TILES: usize = RUN_PACKS / Single::LANES;
pub(super) const TILE_BLOCKS: usize = PARTS + 1;
/// The first block of masks.
pub(super) const MASKS_START: usize = TILES * TILE_BLOCKS;

/// The place, among a run's masks, of the first at this level.
pub(super) fn first_mask(level: usize) -> usize {
    2 * RUN_PACKS - ((2 * RUN_PACKS) >> level)
}

/// Where a row's value j of Pᵢ lies, for `part` = i. B is the last part.
fn place(row: usize, part: usize, j: usize) -> usize {
    let (pack, power) = (row / PACK_ROWS, row % PACK_ROWS + PACK_ROWS * j);
    let block = pack / Single::LANES * TILE_BLOCKS + part;
    block * BLOCK_WORDS + power * Single::LANES + pack % Single::LANES
}

/// Up to four polynomials, interleaved.
fn interleave(polynomials: &[Vec<i16>]) -> Vec<i16> {
    let mut words = vec![0; DEGREE * Double::LANES];
    for (lane, polynomial) in polynomials.iter().enumerate() {
        let places = words[lane..].iter_mut().step_by(Double::LANES);
        places.zip(polynomial).for_each(|(word, &coefficient)| *word = coefficient);
    }
    words
}

impl Detector {
    /// The index of a run: [`RUN_BLOCKS`] blocks of [`BLOCK_WORDS`]. Missing rows are blank. Every instruction set
    /// gives the same words.
    ///
    /// # Panics
    /// If there are more than [`RUN_ROWS`] clues.
    pub fn index(&self, clues: &[Clue]) -> Vec<i16> {
        assert!(clues.len() <= RUN_ROWS);
        let (mut index, blank) = (vec![0; MASKS_START * BLOCK_WORDS], Clue::blank());
        // In the order of the words, since those of one row lie far apart.
        for first in (0..RUN_ROWS).step_by(RUN_ROWS / TILES) {
            for row in
                (0..PACK_ROWS).flat_map(|k| (first + k..).step_by(PACK_ROWS).take(Single::LANES))
            {
                let clue = clues.get(row).unwrap_or(&blank);
                for (j, (a, &b)) in clue.a().chunks_exact(PARTS).zip(clue.b()).enumerate() {
                    for (part, &value) in a.iter().chain([&b]).enumerate() {
                        index[place(row, part, j)] = centre(value);
                    }
                }
            }
        }
        let mut masks = self.pack_masks(&index);
        for level in 0..MAX_LEVELS {
            masks.extend(self.merged_masks(level, &masks[first_mask(level)..]));
        }
        index.extend(masks.chunks(Double::LANES).flat_map(interleave));
        index
    }

    /// The clues in a run's index.
    pub fn clues(index: &[i16]) -> Vec<Clue> {
        let clue = |row: usize| {
            let value = |part, j| index[place(row, part, j)].rem_euclid(MODULUS as i16) as u16;
            let b: [u16; KEPT] = std::array::from_fn(|j| value(PARTS, j));
            Clue::from_parts(&std::array::from_fn(|i| value(i % PARTS, i / PARTS)), &b)
        };
        (0..RUN_ROWS).map(clue).collect()
    }

    /// Σ Pᵢ·Aᵢ for each pack, rounded.
    fn pack_masks(&self, index: &[i16]) -> Vec<Vec<i16>> {
        let tiles = index.chunks_exact(TILE_BLOCKS * BLOCK_WORDS);
        let halves = tiles.flat_map(|tile| [(tile, 0), (tile, 1)]).flat_map(|(tile, half)| {
            let four_packs = tile.chunks_exact(BLOCK_WORDS).map(|block| {
                let lanes = block.as_chunks::<{ Double::LANES }>().0[half..].iter().step_by(2);
                Vec::from_iter(lanes.copied()).into_flattened()
            });
            self.rounded_sums(four_packs.zip(&self.part_masks))
        });
        halves.collect()
    }

    /// h(left)·M(λ, 0) + h(right)·M(λ, 1) for each pair of `children`, rounded.
    fn merged_masks(&self, level: usize, children: &[Vec<i16>]) -> Vec<Vec<i16>> {
        let parents = children.chunks(2 * Double::LANES).flat_map(|pairs| {
            let side = |side: usize| Vec::from_iter(pairs[side..].iter().step_by(2).cloned());
            let sides = [0, 1].map(|which| interleave(&side(which)));
            self.rounded_sums(sides.into_iter().zip(&self.merging_masks[level]))
        });
        parents.take(children.len() / 2).collect()
    }

    /// In each lane, the sum of the products modulo Q, rounded to a mask's bits. A sum is below 2^46, so its
    /// floating-point value rounds to the exact one.
    fn rounded_sums<'a>(
        &self,
        products: impl Iterator<Item = (Vec<i16>, &'a Vec<Complex<f64>>)>,
    ) -> [Vec<i16>; Double::LANES] {
        const DROPPED: u32 = MODULUS_BITS - MASK_BITS;
        let (mut sum, mut points) = (self.double.zero(), self.double.zero());
        for (integers, mask) in products {
            self.double.forward(&integers, Double::default(), &mut points);
            self.double.add_product(&mut sum, &points, mask);
        }
        self.double.backward(&mut sum);
        let round =
            |exact: i64| public::centred((exact + (1 << (DROPPED - 1))) >> DROPPED, MASK_BITS);
        std::array::from_fn(|lane| {
            fft::coefficients(&sum).map(|x| round(fft::nearest(x[lane])) as i16).collect()
        })
    }
}
