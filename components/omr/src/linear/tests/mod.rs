mod exact;
mod rates;

use std::ops::Range;

use omr_ring::{Xof, kernel::Isa};

use super::*;
use crate::compact::{Clue, ClueSecret, MODULUS};

/// A bound on the variance of the noise that a digest adds to each value, before it rounds that to a quadrant.
/// Each level of merging adds 4.8 and the last mask's rounding 3.5. The products with the clues add 2.5, and
/// three times that if a pack's other rows are crafted.
const NOISE_VARIANCE: f64 = 36.0;

/// Some runs of clues, and one recipient.
struct Board {
    secret: ClueSecret,
    clues: Vec<Clue>,
    random: Xof,
}

impl Board {
    /// Rows that are a multiple of `period` pay the recipient.
    fn new(rows: usize, period: usize) -> Self {
        let mut random = Xof::new("test", &[]);
        let secret = ClueSecret::generate(&mut random);
        let key = secret.clue_key(&mut random);
        let clue = |row: usize| match row.is_multiple_of(period) {
            true => key.clue(&mut random),
            false => Clue::decoy(&mut random),
        };
        Self { clues: (0..rows).map(clue).collect(), secret, random }
    }

    fn key(&mut self, rows: Range<u64>, levels: usize) -> (Decoder, Vec<u8>) {
        Decoder::generate(Shape { rows, levels }, &self.secret, &mut self.random)
    }

    /// From one sweep.
    fn digests(&self, keys: &[(Decoder, Vec<u8>)], isa: Isa) -> Vec<Vec<u8>> {
        let detector = Detector::new(isa);
        let indexes: Vec<_> = self.clues.chunks(RUN_ROWS).map(|run| detector.index(run)).collect();
        let mut digests: Vec<Digest> = (keys.iter())
            .map(|(decoder, key)| detector.begin(decoder.shape().clone(), key).unwrap())
            .collect();
        let read = |run: u64, block: usize, words: &mut [i16]| {
            words.copy_from_slice(&indexes[run as usize][block * BLOCK_WORDS..][..BLOCK_WORDS]);
        };
        detector.sweep(0..indexes.len() as u64, &mut Vec::from_iter(&mut digests), read);
        digests.into_iter().map(Digest::into_bytes).collect()
    }

    /// Each row's 16 values, from a digest with the most levels under a fresh key.
    fn values(&mut self) -> Vec<[i16; KEPT]> {
        let key = [self.key(0..self.clues.len() as u64, MAX_LEVELS)];
        let (digest, decoder) = (self.digests(&key, Isa::detect()).remove(0), &key[0].0);
        let packs = decoder.shape().groups().flat_map(|group| decoder.decrypt(&digest, group));
        let rows = packs.flat_map(|(_, values)| {
            (0..PACK_ROWS).map(move |row| std::array::from_fn(|j| values[row + PACK_ROWS * j]))
        });
        rows.collect()
    }
}

#[test]
fn digests_of_every_depth_share_a_sweep_and_find_exactly_the_recipients_rows() {
    let mut board = Board::new(2 * RUN_ROWS + 100, 7);
    let ranges = [0..4196, 63..65, 2000..4100, 1..2048, 2049..4196, 700..4190];
    let keys: Vec<_> =
        (ranges.iter().zip(0..)).map(|(rows, levels)| board.key(rows.clone(), levels)).collect();
    for isa in [Isa::PORTABLE, Isa::detect()] {
        for (((decoder, key), digest), rows) in
            keys.iter().zip(board.digests(&keys, isa)).zip(&ranges)
        {
            let expected: Vec<u64> = rows.clone().filter(|row| row % 7 == 0).collect();
            let count = expected.len();
            assert_eq!(key.len(), decoder.shape().key_bytes());
            assert_eq!(decoder.matches(&digest, rows.clone(), 1000), Ok((expected, count)));
            assert!(decoder.matches(&digest[1..], rows.clone(), 1000).is_err());
        }
    }
    let digest = board.digests(&keys[5..], Isa::detect()).remove(0);
    assert_eq!(keys[5].0.matches(&digest, 2049..2100, 2), Ok((vec![2086, 2093], 7)));
}

#[test]
fn a_page_takes_under_4_8_bytes_a_row_and_a_short_range_a_short_key() {
    let sizes = |rows: Range<u64>| {
        let shape = Shape::new(rows);
        (shape.levels, shape.key_bytes(), shape.digest_bytes())
    };
    assert_eq!(sizes(0..1 << 19), (5, 479_264, 2_457_600));
    assert_eq!(sizes(1000..1000 + (1 << 19)), (5, 479_264, 2_467_200));
    assert_eq!(sizes(0..30_000), (3, 184_352, 203_904));
    assert_eq!(sizes(5..6), (0, 98_336, 1664));
    let detector = Detector::new(Isa::detect());
    assert!(detector.begin(Shape::new(5..6), &[0; 98_337]).is_err());
}

#[test]
fn an_index_gives_its_clues_back() {
    let mut clues = Board::new(700, 3).clues;
    clues.extend([0, 254, 255, 508].map(|x| Clue::from_parts(&[x; 512], &[x; KEPT])));
    let index = Detector::new(Isa::detect()).index(&clues);
    assert_eq!(index.len(), RUN_BLOCKS * BLOCK_WORDS);
    clues.resize(RUN_ROWS, Clue::blank());
    assert_eq!(Detector::clues(&index), clues);
}

/// Rows with a = 0 decrypt to their b under every secret, and these have b near the edge of matching.
#[test]
fn crafted_rows_that_pass_the_screen_rarely_match() {
    let crafted = [1, 2, 4, 16].into_iter().flat_map(|places| {
        let b = move |size: u16| std::array::from_fn(|j| if j < places { size } else { 0 });
        (54..254).step_by(2).map(move |size| Clue::from_parts(&[0; 512], &b(size)))
    });
    let mut crafted: Vec<Clue> = crafted.collect();
    let blanked = crate::screen::Screen::new(&[7; 32], Isa::detect()).blank_wildcards(&mut crafted);
    assert!((100..300).contains(&blanked), "{blanked}");

    // Strangers' rows between them give the packs their noise.
    let mut board = Board::new(2 * crafted.len(), usize::MAX);
    board
        .clues
        .iter_mut()
        .skip(1)
        .step_by(2)
        .zip(&crafted)
        .for_each(|(row, clue)| *row = clue.clone());
    let rows = 0..board.clues.len() as u64;
    for levels in [0, MAX_LEVELS] {
        let mut counts = vec![0; crafted.len()];
        for _ in 0..10 {
            let keys: Vec<_> = (0..100).map(|_| board.key(rows.clone(), levels)).collect();
            for ((decoder, _), digest) in keys.iter().zip(board.digests(&keys, Isa::detect())) {
                let (matches, _) = decoder.matches(&digest, rows.clone(), 1000).unwrap();
                matches
                    .into_iter()
                    .filter(|row| row % 2 == 1)
                    .for_each(|row| counts[row as usize / 2] += 1);
            }
        }
        // Under 1,000 keys.
        assert!(counts.iter().all(|&count| count <= 8), "{levels}: {:?}", counts.iter().max());
    }
}

/// What a digest adds to b − as is the noise and a uniform rounding. The variance of their sum would hide the
/// noise's, so that is read from how far the sum lies outside the rounding's range.
#[test]
fn the_deepest_digest_adds_no_more_noise_than_the_bound_even_to_crafted_rows() {
    let mut board = Board::new(8 * RUN_ROWS, 1 << 20);
    let mut measured = Vec::new();
    for is_crafted in [false, true] {
        let mut excess = 0.0;
        for _ in 0..4 {
            for (values, clue) in board.values().into_iter().zip(&board.clues) {
                for (value, exact) in values.into_iter().zip(*board.secret.decrypt(clue)) {
                    let error = compact::centre((value - exact).rem_euclid(MODULUS as i16) as u16);
                    excess += (f64::from(error.abs()) - rates::QUADRANT / 2.0).max(0.0);
                }
            }
        }
        // For symmetric noise g, the mean excess is E[g²] / 2 over the range's width.
        let variance = 2.0 * rates::QUADRANT * excess / (4 * KEPT * board.clues.len()) as f64;
        println!("crafted: {is_crafted}, variance {variance:.1}");
        measured.push(variance);
        // As large as coefficients can be.
        for clue in &mut board.clues {
            *clue = Clue::from_parts(&clue.a().map(|x| 254 + x % 2), clue.b());
        }
    }
    assert!(28.0 < measured[0] && measured[0] < measured[1], "{measured:?}");
    assert!(measured[1] < NOISE_VARIANCE, "{measured:?}");
}
