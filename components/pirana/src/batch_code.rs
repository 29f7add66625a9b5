//! The probabilistic batch code (§2.3): copies of each entry, and a schedule that reads no slot twice.
//!
//! A pseudorandom permutation gives each entry of a run its own slot. Unlike hashing, that leaves no slot empty
//! and keeps a range of entries in a range of columns. The other copies are that plaintext under the substitution
//! X → X^((−3)^δ), for a δ of their own. So entries of one run never collide, however close they are.

use omr_ring::Xof;
use zeroize::{Zeroize, Zeroizing};

use crate::{
    Layout, RUN_ENTRIES,
    layout::N,
    packing::{Peeling, rotated},
};

const ROUNDS: usize = 12;
/// The values of half a 12-bit slot number.
const HALF: usize = 64;
/// How often reads that cannot be unpacked are moved to other copies, before they are given up. The largest
/// batch takes two or three tries on average.
const TRIES: usize = 64;

/// The copies with which a batch cannot be scheduled with probability at most 2^-20.
pub(crate) fn copies_for(batch: usize) -> usize {
    match batch {
        1 => 1,
        2..=128 => 2,
        _ => 3,
    }
}

/// Where a run's entries lie.
pub(crate) struct Placement {
    /// The round functions of a Feistel network.
    tables: [u8; ROUNDS * HALF],
    /// δ for each copy. An odd one also swaps the halves of the slots.
    shifts: [usize; 3],
}

impl Placement {
    pub(crate) fn new(run: u64) -> Self {
        let mut stream = Xof::new("pirana/placement", &[&run.to_le_bytes()]);
        let tables = stream.array();
        let [odd, even] = [1024, 1023].map(|count| 2 * stream.below(count) as usize);
        Self { tables, shifts: [0, odd + 1, even + 2] }
    }

    /// The slot of the run's entry number `offset`, in one copy.
    pub(crate) fn slot(&self, offset: usize, copy: usize) -> usize {
        let round = |(high, low): (usize, usize), table: &[u8]| {
            (low, high ^ (usize::from(table[low]) % HALF))
        };
        let (high, low) =
            self.tables.chunks_exact(HALF).fold((offset / HALF, offset % HALF), round);
        let shift = self.shifts[copy];
        rotated(high * HALF + low, shift) ^ (shift % 2 * N / 2)
    }

    /// The g for which X → X^g takes the stored plaintext to this copy. It is 1 modulo 4.
    #[cfg(feature = "server")]
    pub(crate) fn exponent(&self, copy: usize) -> usize {
        let modulus = 2 * N as u32;
        omr_ring::slots::power(modulus - 3, self.shifts[copy] as u32, modulus) as usize
    }
}

/// One slot that a query reads.
#[derive(Clone, Zeroize)]
pub(crate) struct Read {
    /// Its place in the wanted list; dummies come after.
    pub(crate) query: usize,
    pub(crate) index: u64,
    pub(crate) column: usize,
    pub(crate) slot: usize,
}

/// GenSchedule: a read for each of these entries that can have one, and how to unpack them.
pub(crate) fn schedule(
    layout: &Layout,
    first_run: u64,
    indices: &[u64],
    random: &mut Xof,
) -> (Zeroizing<Vec<Read>>, Peeling) {
    let copies = |(query, &index): (usize, &u64)| {
        let (run, offset) = (index / RUN_ENTRIES as u64, (index % RUN_ENTRIES as u64) as usize);
        let (placement, first) = (Placement::new(run), (run - first_run) as usize * layout.copies);
        let read =
            |copy| Read { query, index, column: first + copy, slot: placement.slot(offset, copy) };
        (0..layout.copies).map(read).collect()
    };
    let mut choices =
        Zeroizing::new(indices.iter().enumerate().map(copies).collect::<Vec<Vec<_>>>());
    let mut tries = 0;
    loop {
        let reads = assign(&choices);
        let slots = Zeroizing::new(reads.iter().map(|read| read.slot).collect());
        let stuck = match Peeling::new(layout.packing, slots) {
            Ok(peeling) => return (reads, peeling),
            Err(stuck) => stuck,
        };
        tries += 1;
        for query in stuck.into_iter().map(|read| reads[read].query) {
            match tries < TRIES {
                true => choices[query].rotate_left(random.below(layout.copies as u64) as usize),
                false => choices[query].clear(),
            }
        }
    }
}

/// One of each query's `choices`, so that no two share a slot. It prefers their first.
///
/// This is cuckoo insertion by exhaustive search, so it places as many queries as can be placed,
/// and never gives up an earlier query for a later one.
fn assign(choices: &[Vec<Read>]) -> Zeroizing<Vec<Read>> {
    /// For each slot: its query's choice that reads it, and the last query whose search passed it.
    type Slots = [(Option<(usize, usize)>, Option<usize>)];

    fn place(query: usize, newcomer: usize, choices: &[Vec<Read>], slots: &mut Slots) -> bool {
        for (choice, &Read { slot, .. }) in choices[query].iter().enumerate() {
            if slots[slot].1.replace(newcomer) != Some(newcomer)
                && slots[slot].0.is_none_or(|(owner, _)| place(owner, newcomer, choices, slots))
            {
                slots[slot].0 = Some((query, choice));
                return true;
            }
        }
        false
    }
    let mut slots = Zeroizing::new(vec![(None, None); N]);
    for query in 0..choices.len() {
        place(query, query, choices, &mut slots);
    }
    let mut reads = Zeroizing::new(Vec::with_capacity(choices.len()));
    let owners = slots.iter().filter_map(|(owner, _)| *owner);
    reads.extend(owners.map(|(query, choice)| choices[query][choice].clone()));
    reads
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MAX_BATCH;

    /// By Hall's theorem a schedule fails only if some k queries have all their choices in k − 1 slots. Substitutions
    /// keep a slot in one of two classes, and a second copy is in the other half of the slots. This sum takes the
    /// choices as independent within those, which the next test checks where they are least so.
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
        for batch in [2, 64, 128, 129, 256, MAX_BATCH] {
            let copies = copies_for(batch);
            // All in one class, with `low` of their slots in one half and the rest in the other.
            let crowded = |k: usize, low: usize| {
                let high = k - 1 - low;
                let [p, q] = [low, high].map(|slots| slots as f64 / 1024.0);
                let inside = match copies {
                    2 => p * q / 2.0,
                    _ => p * q * (p + q) / 4.0,
                };
                let sets = ln_choose(batch, k) + ln_choose(1024, low) + ln_choose(1024, high);
                2.0 * (sets + k as f64 * inside.ln()).exp()
            };
            let bound: f64 =
                (3..=batch).flat_map(|k| (1..k - 1).map(move |low| crowded(k, low))).sum();
            assert!(bound <= 2f64.powi(-20), "{batch}: 2^{}", bound.log2());
        }
    }

    #[test]
    fn bursts_fit_as_well_as_scattered_reads() {
        let random = &mut Xof::new("test", &[]);
        for (batch, trials) in [(2, 500), (64, 500), (128, 300), (256, 100), (MAX_BATCH, 20)] {
            let layout = Layout::new(837, batch).unwrap();
            // Side by side, every third, one in each 32, in a few runs, and in a whole page.
            for spread in [1, 3, 32, 4 * N / batch, 128 * N / batch].map(|spread| spread as u64) {
                for _ in 0..trials {
                    let first = random.below(1 << 30);
                    let jitter = if spread > 32 { spread } else { 1 };
                    let draw = |i: u64| first + i * spread + random.below(jitter);
                    let indices: Vec<u64> = (0..batch as u64).map(draw).collect();
                    let (reads, _) = schedule(&layout, first / N as u64, &indices, random);
                    assert_eq!(reads.len(), batch, "{batch} from {first}, {spread} apart");
                }
            }
        }
    }

    #[test]
    fn every_copy_is_a_permutation() {
        for (run, copy) in (0..20).flat_map(|run| (0..3).map(move |copy| (run, copy))) {
            let placement = Placement::new(run);
            let mut slots: Vec<usize> = (0..N).map(|offset| placement.slot(offset, copy)).collect();
            slots.sort_unstable();
            assert!(slots.into_iter().eq(0..N));
        }
    }

    #[test]
    fn the_schedule_moves_earlier_queries_but_never_drops_them() {
        let reads = |(slots, query): (&[usize], usize)| {
            slots.iter().map(|&slot| Read { query, index: 0, column: 0, slot }).collect()
        };
        let choices: Vec<_> =
            [&[0, 1][..], &[1, 2], &[0], &[0, 1]].into_iter().zip(0..).map(reads).collect();
        let placed = assign(&choices);
        assert!(placed.iter().map(|read| (read.slot, read.query)).eq([(0, 2), (1, 0), (2, 1)]));
    }
}
