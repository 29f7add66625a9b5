//! The probabilistic batch code (§2.3): three copies of each entry, and a schedule that reads at
//! most one entry from each bucket.
//!
//! Each copy of a run is placed by its own pseudorandom permutation of the slots. Unlike hashing
//! into buckets, that leaves no slot empty and keeps a range of entries in a range of columns.

use omr_ring::Xof;

pub(crate) const COPIES: usize = 3;
const ROUNDS: usize = 12;
/// The values of half a 12-bit slot number.
const HALF: usize = 64;

/// The buckets for which a batch cannot be scheduled with probability at most 2^-20. The paper's
/// 1.5 for each query is far too few for small batches.
pub(crate) fn buckets_for(batch: usize) -> usize {
    if batch <= 25 { 64 } else { (2 * batch).next_power_of_two().max(128) }
}

/// A Feistel permutation of the slots, keyed by a run and a copy.
pub(crate) struct Placement([u8; ROUNDS * HALF]);

impl Placement {
    pub(crate) fn new(run: u64, copy: usize) -> Self {
        Self(Xof::new("pirana/placement", &[&run.to_le_bytes(), &[copy as u8]]).array())
    }

    /// The slot of the run's entry number `offset`.
    pub(crate) fn slot(&self, offset: usize) -> usize {
        let round = |(high, low): (usize, usize), table: &[u8]| {
            (low, high ^ (usize::from(table[low]) % HALF))
        };
        let (high, low) = self.0.chunks_exact(HALF).fold((offset / HALF, offset % HALF), round);
        high * HALF + low
    }
}

/// GenSchedule: for each bucket, the query that reads it and which of its `choices` that is.
///
/// This is cuckoo insertion by exhaustive search, so it places as many queries as can be placed,
/// and never gives up an earlier query for a later one.
pub(crate) fn schedule(choices: &[Vec<usize>], buckets: usize) -> Vec<Option<(usize, usize)>> {
    fn place(
        query: usize,
        choices: &[Vec<usize>],
        owners: &mut [Option<(usize, usize)>],
        seen: &mut [bool],
    ) -> bool {
        for (choice, &bucket) in choices[query].iter().enumerate() {
            if !std::mem::replace(&mut seen[bucket], true)
                && owners[bucket].is_none_or(|(owner, _)| place(owner, choices, owners, seen))
            {
                owners[bucket] = Some((query, choice));
                return true;
            }
        }
        false
    }
    let mut owners = vec![None; buckets];
    for query in 0..choices.len() {
        place(query, choices, &mut owners, &mut vec![false; buckets]);
    }
    owners
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Layout, MAX_BATCH, RUN_ENTRIES};

    /// By Hall's theorem a schedule fails only if some k queries have all their choices in k − 1
    /// buckets. Permutations collide less than the independent choices that this sum assumes.
    #[test]
    fn every_batch_size_fails_at_most_2_to_the_minus_20() {
        let ln_factorials: Vec<f64> = (0..=4096)
            .scan(0.0, |sum, i| {
                *sum += f64::from(i.max(1)).ln();
                Some(*sum)
            })
            .collect();
        let ln_choose =
            |n: usize, k: usize| ln_factorials[n] - ln_factorials[k] - ln_factorials[n - k];
        for batch in 1..=MAX_BATCH {
            let buckets = buckets_for(batch);
            let crowded = |k: usize| {
                let inside = ((k - 1) as f64 / buckets as f64).ln() * (COPIES * k) as f64;
                (ln_choose(batch, k) + ln_choose(buckets, k - 1) + inside).exp()
            };
            let bound: f64 = (2..=batch).map(crowded).sum();
            assert!(bound <= 2f64.powi(-20), "{batch} in {buckets}: {bound}");
        }
    }

    #[test]
    fn placements_are_permutations_whose_buckets_collide_as_random_ones_do() {
        let layout = Layout::multi(1, 50).unwrap();
        let mut collisions = [0; 2];
        for run in 0..64 {
            let placements = [0, 1].map(|copy| Placement::new(run, copy));
            let mut slots: Vec<usize> =
                (0..RUN_ENTRIES).map(|offset| placements[0].slot(offset)).collect();
            for offset in 0..RUN_ENTRIES {
                let bucket = layout.bucket_of(slots[offset]);
                collisions[0] += i32::from(bucket == layout.bucket_of(placements[1].slot(offset)));
                collisions[1] +=
                    i32::from(bucket == layout.bucket_of(slots[(offset + 1) % RUN_ENTRIES]));
            }
            slots.sort_unstable();
            assert!(slots.into_iter().eq(0..RUN_ENTRIES));
        }
        assert!(collisions.iter().all(|count| (count - 2048).abs() < 250), "{collisions:?}");
    }

    #[test]
    fn the_schedule_moves_earlier_queries_but_never_drops_them() {
        let choices = [vec![0, 1], vec![1, 2], vec![0], vec![0, 1]];
        assert_eq!(schedule(&choices, 4), [Some((2, 0)), Some((0, 1)), Some((1, 1)), None]);
    }
}
