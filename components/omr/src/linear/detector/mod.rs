//! The detector's half: indexing rows, and computing digests from the index.
//!
//! As a fraction of Q, a pack's c₀ is Σ Pᵢ·keyᵢ + B/q + d, plus h(left)·K(λ, 0, j) + h(right)·K(λ, 1, j) for each
//! of its ancestors. The first sum is most of the work, and single precision is enough for it only because
//! c₁, whose error the secret would multiply, is not computed this way.

mod index;
mod key;

use std::ops::Range;

pub use index::{BLOCK_WORDS, RUN_BLOCKS};
use index::{MASKS_START, RUN_PACKS, TILE_BLOCKS, TILES, first_mask};
use key::Key;
use omr_ring::{
    DecodeError, bits,
    fft::{self, Complex, Double, Fft, Point, Single, Vector},
    kernel::Isa,
};
use rayon::prelude::*;

use super::{DEGREE, MASK_BITS, MAX_LEVELS, PARTS, Shape, VALUE_BITS, public, shape::PACK_BYTES};
use crate::compact::MODULUS;

type Spectrum = Vec<Complex<f64>>;

/// A digest in the making.
pub struct Digest {
    shape: Shape,
    key: Key,
    bytes: Vec<u8>,
}

impl Digest {
    /// The digest, once each of its runs has been [swept](Detector::sweep).
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Takes those of a run's groups that have one of its rows.
    fn insert(&mut self, run: u64, groups: &[u8]) {
        let (wanted, size) = (self.shape.groups(), self.shape.group_bytes());
        let first = run * (RUN_PACKS >> self.shape.levels) as u64;
        for (bytes, group) in groups.chunks_exact(size).zip(first..) {
            if wanted.contains(&group) {
                self.bytes[(group - wanted.start) as usize * size..][..size].copy_from_slice(bytes);
            }
        }
    }
}

/// Indexes rows and computes digests, on the current rayon pool.
pub struct Detector {
    single: Fft<Single>,
    double: Fft<Double>,
    part_masks: Vec<Spectrum>,
    /// For each level, those of both sides.
    merging_masks: Vec<Vec<Spectrum>>,
}

impl Detector {
    /// A detector that runs on `isa`.
    pub fn new(isa: Isa) -> Self {
        let double = Fft::<Double>::new(DEGREE, isa);
        let floats = |mask: Vec<i64>| Vec::from_iter(mask.into_iter().map(|x| x as f64));
        let merging =
            |level| double.spectra(&[0, 1].map(|side| floats(public::merging_mask(level, side))));
        Self {
            single: Fft::new(DEGREE, isa),
            part_masks: double
                .spectra(&Vec::from_iter((0..PARTS).map(public::part_mask).map(floats))),
            merging_masks: (0..MAX_LEVELS).map(merging).collect(),
            double,
        }
    }

    /// Starts a digest with a recipient's detection key.
    pub fn begin(&self, shape: Shape, key: &[u8]) -> Result<Digest, DecodeError> {
        let key = Key::read(&self.double, &shape, key)?;
        Ok(Digest { bytes: vec![0; shape.digest_bytes()], shape, key })
    }

    /// Reads and transforms each of `runs` once, for all the digests that cover it. `read` fills a buffer with
    /// one block of a run's [index](Self::index).
    pub fn sweep(
        &self,
        runs: Range<u64>,
        digests: &mut [&mut Digest],
        read: impl Fn(u64, usize, &mut [i16]) + Sync,
    ) {
        let compute = |run: u64| {
            let covers = |&number: &usize| digests[number].shape.runs().contains(&run);
            let numbers: Vec<usize> = (0..digests.len()).filter(covers).collect();
            let keys: Vec<&Key> = numbers.iter().map(|&number| &digests[number].key).collect();
            let groups = match keys.is_empty() {
                true => Vec::new(),
                false => self.digest_run(&keys, |block, words| read(run, block, words)),
            };
            (run, numbers, groups)
        };
        for (run, numbers, groups) in runs.into_par_iter().map(compute).collect::<Vec<_>>() {
            for (number, groups) in numbers.into_iter().zip(groups) {
                digests[number].insert(run, &groups);
            }
        }
    }

    /// All of a run's groups, for each key.
    fn digest_run(&self, keys: &[&Key], read: impl Fn(usize, &mut [i16])) -> Vec<Vec<u8>> {
        let mut masks = vec![0; (RUN_BLOCKS - MASKS_START) * BLOCK_WORDS];
        for (block, words) in (MASKS_START..).zip(masks.chunks_exact_mut(BLOCK_WORDS)) {
            read(block, words);
        }
        let levels = keys.iter().map(|key| key.levels.len()).max().unwrap_or(0);
        let spectra = self.mask_spectra(&masks, first_mask(levels));

        let (mut words, mut points) = (vec![0; BLOCK_WORDS], self.single.zero());
        let mut packs = vec![Vec::with_capacity(RUN_PACKS * PACK_BYTES); keys.len()];
        for tile in 0..TILES {
            let mut sums = vec![self.single.zero(); keys.len()];
            for part in 0..PARTS {
                read(tile * TILE_BLOCKS + part, &mut words);
                self.single.forward(&words, Single::default(), &mut points);
                for (sum, key) in sums.iter_mut().zip(keys) {
                    self.single.add_product(sum, &points, &key.parts[part]);
                }
            }
            read(tile * TILE_BLOCKS + PARTS, &mut words);
            for ((sum, key), packs) in sums.iter().zip(keys).zip(&mut packs) {
                for half in 0..2 {
                    let quad = self.switch_keys(sum, 2 * tile + half, key, &spectra);
                    packs.extend(
                        round(&quad, &words[half * Double::LANES..], &key.dither).as_flattened(),
                    );
                }
            }
        }
        keys.iter()
            .zip(packs)
            .map(|(key, packs)| groups(key.levels.len(), &masks, &packs))
            .collect()
    }

    /// The spectra of a run's first `count` masks, at least.
    fn mask_spectra(&self, masks: &[i16], count: usize) -> Vec<Spectrum> {
        let (mut spectra, mut points) = (Vec::new(), self.double.zero());
        for four in masks.chunks_exact(DEGREE * Double::LANES).take(count.div_ceil(Double::LANES)) {
            self.double.forward(four, Double::default(), &mut points);
            spectra.extend((0..Double::LANES).map(|lane| fft::spectrum(&points, lane)));
        }
        spectra
    }

    /// Takes a quad's half of its tile's sums, adds every level's key switch, and gives the coefficients.
    fn switch_keys(
        &self,
        tile: &[Point<Single>],
        quad: usize,
        key: &Key,
        masks: &[Spectrum],
    ) -> Vec<Point<Double>> {
        let widen = |lanes: &Single| lanes.as_chunks().0[quad % 2].map(f64::from);
        let mut sum: Vec<Point<Double>> =
            tile.iter().map(|point| Point { re: widen(&point.re), im: widen(&point.im) }).collect();
        for (level, keys) in key.levels.iter().enumerate() {
            for (child, key) in keys.of_quad(quad) {
                self.double.add_product(&mut sum, key, &masks[first_mask(level) + child]);
            }
        }
        self.double.backward(&mut sum);
        sum
    }
}

/// Adds B/q and the dither to a quad's coefficients, and rounds each to a quadrant. `b` has a tile's lanes,
/// from the quad's first.
fn round(quad: &[Point<Double>], b: &[i16], dither: &[f64]) -> [[u8; PACK_BYTES]; Double::LANES] {
    const A_BYTE: usize = (u8::BITS / VALUE_BITS) as usize;
    const QUADRANTS: i64 = 1 << VALUE_BITS;
    let mut packs = [[0; PACK_BYTES]; Double::LANES];
    for (power, (sums, dither)) in fft::coefficients(quad).zip(dither).enumerate() {
        let b = &b[power * Single::LANES..][..Double::LANES];
        for ((pack, sum), &b) in packs.iter_mut().zip(sums).zip(b) {
            let c0 = sum + f64::from(b) * (1.0 / f64::from(MODULUS)) + dither;
            let quadrant = (fft::nearest(c0 * QUADRANTS as f64) & (QUADRANTS - 1)) as u8;
            pack[power / A_BYTE] |= quadrant << (power % A_BYTE * VALUE_BITS as usize);
        }
    }
    packs
}

/// Puts each group's mask before its packs.
fn groups(levels: usize, masks: &[i16], packs: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (packs, mask) in packs.chunks_exact(PACK_BYTES << levels).zip(first_mask(levels)..) {
        let four = &masks[mask / Double::LANES * Double::LANES * DEGREE..];
        let coefficients = four[mask % Double::LANES..].iter().step_by(Double::LANES).take(DEGREE);
        bits::pack(coefficients.map(|&x| x as u32 % (1 << MASK_BITS)), MASK_BITS, &mut bytes);
        bytes.extend(packs);
    }
    bytes
}
