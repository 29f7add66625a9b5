//! Finds wildcards: crafted clues that match many secrets, and would overflow every recipient.
//!
//! No test on a clue's statistics catches them all, so each clue is decrypted under private decoy
//! secrets, and put to the tests of both digests. A clue that passes can still match a few secrets in a
//! thousand.

use omr_ring::{Xof, kernel::Isa};
use zeroize::Zeroizing;

use crate::{
    compact::{
        Clue, ClueSecret, DEGREE, KEPT, MODULUS, RANGE, RANGE_CHECKED, REACH, STRIDE, WEIGHT,
        centre,
    },
    linear,
};

/// The number of decoy secrets.
const DECOYS: usize = 4096;
/// A clue that matches this many is a wildcard. An honest one does so with probability below 2^-39.
const WILDCARD_MATCHES: u16 = 5;

/// Clues are screened this many at a time, one in each lane of a vector.
pub const LANES: usize = 16;
type Lanes = [i16; LANES];

/// A table with aligned entries: entry i multiplies s\[i\] = 1, and entry n + i multiplies −1.
#[repr(align(32))]
struct Table([Lanes; 2 * DEGREE]);

/// One decoy's progress through both tests, on each lane.
#[derive(Clone, Copy)]
struct Trial {
    decoy: usize,
    score: [i32; LANES],
    /// The largest distance from a multiple of q, among the values within the range check's reach.
    largest: Lanes,
}

impl Trial {
    #[inline(always)]
    fn matches(&self, lane: usize) -> bool {
        (self.score[lane] <= linear::MAX_SCORE) | (self.largest[lane] <= RANGE)
    }
}

/// The decoys.
pub struct Screen {
    /// Each secret, as offsets into a [`Table`]'s values, which spares the inner loop a shift.
    secrets: Zeroizing<Vec<[u16; WEIGHT]>>,
    errors: Zeroizing<Vec<[u16; KEPT]>>,
    isa: Isa,
}

impl Screen {
    /// Derives the decoys from `seed`, which must stay private: whoever knows it can craft a
    /// wildcard that avoids them.
    pub fn new(seed: &[u8; 32], isa: Isa) -> Self {
        let offsets = |secret: ClueSecret| {
            let terms = secret.coefficients().iter().enumerate().filter(|(_, s)| **s != 0);
            let mut terms =
                terms.map(|(i, &s)| (LANES * if s > 0 { i } else { DEGREE + i }) as u16);
            std::array::from_fn(|_| terms.next().expect("a secret has the exact weight"))
        };
        Self {
            secrets: Zeroizing::new(decoy_secrets(seed).map(offsets).collect()),
            errors: Zeroizing::new(decoy_errors(seed).collect()),
            isa,
        }
    }

    /// Replaces each wildcard with [`Clue::blank`], and returns how many there were.
    pub fn blank_wildcards(&self, clues: &mut [Clue]) -> usize {
        let mut blanked = 0;
        for clues in clues.chunks_mut(LANES) {
            let counts = self.count_matches(clues);
            for (clue, _) in
                clues.iter_mut().zip(counts).filter(|(_, count)| *count >= WILDCARD_MATCHES)
            {
                *clue = Clue::blank();
                blanked += 1;
            }
        }
        blanked
    }

    /// How many decoys each clue matches. A decoy is dropped once it has failed on every lane,
    /// which takes about five coefficients.
    fn count_matches(&self, clues: &[Clue]) -> [u16; LANES] {
        let lanes = |value: &dyn Fn(&Clue) -> u16, spare: u16| -> Lanes {
            std::array::from_fn(|lane| centre(clues.get(lane).map_or(spare, value)))
        };
        let a: Vec<Lanes> = (0..DEGREE).map(|i| lanes(&|clue| clue.a()[i], 0)).collect();
        let fresh = |decoy| Trial { decoy, score: [0; LANES], largest: [0; LANES] };
        let mut trials: Vec<Trial> = (0..DECOYS).map(fresh).collect();
        let mut table = Box::new(Table([[0; LANES]; 2 * DEGREE]));
        let others = (0..KEPT).filter(|index| !RANGE_CHECKED.contains(index));
        for index in RANGE_CHECKED.into_iter().chain(others) {
            let power = index * STRIDE;
            for i in 0..DEGREE {
                // The term of b − as in s[i] is −a[power − i], negated again where that wraps.
                let term = a[(DEGREE + power - i) % DEGREE];
                let term = if i <= power { term.map(|x| -x) } else { term };
                table.0[i] = term;
                table.0[DEGREE + i] = term.map(|x| -x);
            }
            let b = lanes(&|clue| clue.b()[index], MODULUS / 2);
            self.advance(&mut trials, &table, b, index);
        }
        std::array::from_fn(|lane| trials.iter().filter(|trial| trial.matches(lane)).count() as u16)
    }

    /// Decrypts one coefficient under each remaining decoy, and keeps those that may still match.
    fn advance(&self, trials: &mut Vec<Trial>, table: &Table, b: Lanes, index: usize) {
        let reach = if RANGE_CHECKED.contains(&index) { REACH } else { -1 };
        let kept = self.isa.run(
            #[inline(always)]
            || {
                let mut kept = 0;
                for position in 0..trials.len() {
                    let mut trial = trials[position];
                    let sums = sum_entries(table, &self.secrets[trial.decoy], b);
                    let (error, mut alive) = (self.errors[trial.decoy][index], false);
                    for (lane, sum) in sums.into_iter().enumerate() {
                        let residue = sum.rem_euclid(MODULUS as i16) as u16;
                        trial.score[lane] += linear::score(distance(residue + error));
                        trial.largest[lane] = trial.largest[lane]
                            .max(distance(residue) * i16::from(sum.abs() <= reach));
                        alive |= trial.matches(lane);
                    }
                    trials[kept] = trial;
                    kept += usize::from(alive);
                }
                kept
            },
        );
        trials.truncate(kept);
    }
}

/// How far a value below 2q is from a multiple of q.
#[inline(always)]
fn distance(value: u16) -> i16 {
    let residue = value.min(value.wrapping_sub(MODULUS));
    residue.min(MODULUS - residue) as i16
}

/// `start` plus the indexed entries. With 129 terms of at most 254, no lane overflows.
#[inline(always)]
fn sum_entries(table: &Table, indices: &[u16; WEIGHT], start: Lanes) -> Lanes {
    #[inline(always)]
    fn add(x: Lanes, y: Lanes) -> Lanes {
        std::array::from_fn(|lane| x[lane] + y[lane])
    }
    // The mask changes no offset. It lets the compiler drop the bounds check.
    const MASK: usize = (2 * DEGREE - 1) * LANES;
    let values = table.0.as_flattened();
    let entry =
        |offset: u16| *values[usize::from(offset) & MASK..].first_chunk().expect("within the mask");
    let mut sums = [start, [0; LANES]];
    for pair in indices.as_chunks::<2>().0 {
        sums = [add(sums[0], entry(pair[0])), add(sums[1], entry(pair[1]))];
    }
    add(sums[0], sums[1])
}

fn decoy_secrets(seed: &[u8; 32]) -> impl Iterator<Item = ClueSecret> {
    let mut random = Xof::new("omr/screen/decoys", &[seed]);
    (0..DECOYS).map(move |_| ClueSecret::generate(&mut random))
}

/// What the linear digest would add to each decoy's values, modulo q: its noise, and its rounding to a
/// quadrant. Without these, a = 0 with one b of 150 would pass, yet often match.
fn decoy_errors(seed: &[u8; 32]) -> impl Iterator<Item = [u16; KEPT]> {
    let mut random = Xof::new("omr/screen/errors", &[seed]);
    (0..DECOYS).map(move |_| {
        let noise = random.binomial(16, 2 * KEPT);
        std::array::from_fn(|j| {
            let rounding = random.below(127) as i64 - 63;
            (rounding + noise[j] + noise[KEPT + j]).rem_euclid(MODULUS.into()) as u16
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEED: [u8; 32] = [7; 32];

    fn wildcards() -> Vec<Clue> {
        let single = |value| std::array::from_fn(|i| if i == 5 { value } else { 0 });
        let small = std::array::from_fn(|i| [0, 1, 508, 2][i * i % 7 % 4]);
        vec![
            Clue::from_parts(&[0; DEGREE], &[0; KEPT]),
            Clue::from_parts(&small, &[0; KEPT]),
            Clue::from_parts(&[254; DEGREE], &[0; KEPT]),
            Clue::from_parts(&single(200), &[0; KEPT]),
            // Matches only through the linear digest's rounding.
            Clue::from_parts(&[0; DEGREE], &[60; KEPT]),
            Clue::from_parts(&[0; DEGREE], &std::array::from_fn(|j| if j == 0 { 150 } else { 0 })),
            // Matches only a range check.
            Clue::from_parts(&[0; DEGREE], &std::array::from_fn(|j| if j == 5 { 254 } else { 50 })),
        ]
    }

    #[test]
    fn wildcards_are_blanked_and_honest_clues_are_not() {
        let mut random = Xof::new("test", &[]);
        let key = ClueSecret::generate(&mut random).clue_key(&mut random);
        let honest: Vec<Clue> =
            (0..500).map(|_| key.clue(&mut random)).chain([Clue::blank()]).collect();
        let mut clues = [honest.clone(), wildcards()].concat();
        assert_eq!(
            Screen::new(&SEED, Isa::detect()).blank_wildcards(&mut clues),
            wildcards().len()
        );
        assert_eq!(clues, [honest, vec![Clue::blank(); wildcards().len()]].concat());
    }

    #[test]
    fn both_builds_count_what_plain_decryption_counts() {
        let mut clues = wildcards();
        let mut random = Xof::new("test", &[]);
        clues.push(decoy_secrets(&SEED).nth(99).unwrap().clue_key(&mut random).clue(&mut random));
        let mut expected = [0; LANES];
        for (decoy, errors) in decoy_secrets(&SEED).zip(decoy_errors(&SEED)) {
            for (count, clue) in expected.iter_mut().zip(&clues) {
                let all = decoy.decrypt(clue);
                let noisy = |j: usize| centre((all[j] + errors[j] as i16).rem_euclid(509) as u16);
                let score: i32 = (0..KEPT).map(noisy).map(linear::score).sum();
                let values = RANGE_CHECKED.map(|j| all[j]);
                *count += u16::from(
                    score <= linear::MAX_SCORE
                        || RANGE_CHECKED.iter().zip(values).all(|(&j, x)| {
                            x.abs() <= RANGE || decoy.unreduced(clue)[j].abs() > REACH.into()
                        }),
                );
            }
        }
        assert_eq!((expected[0], expected[7]), (4096, 1));
        for isa in [Isa::PORTABLE, Isa::detect()] {
            assert_eq!(Screen::new(&SEED, isa).count_matches(&clues), expected);
        }
    }
}
