//! The probabilistic batch code (§2.3): copies of each entry, and a schedule that reads no slot twice.
//!
//! A pseudorandom permutation gives each entry of a run its own slot. Unlike hashing, that leaves no slot empty
//! and keeps a range of entries in a range of columns. The other copies are that plaintext under the substitution
//! X → X^((−3)^δ), for a δ of their own. So entries of one run never collide, however close they are.

use omr_ring::{Xof, slots};
use zeroize::{Zeroize, Zeroizing};

use crate::{
    Layout, RUN_ENTRIES,
    layout::N,
    packing::{Peeling, rotated},
};

const ROUNDS: usize = 12;
/// The values of half a 12-bit slot number.
const HALF: usize = 64;
/// How often reads that cannot be unpacked are moved to other copies, before they are given up. A batch of 64
/// hardly ever needs a second try, and the largest needs each further one about a seventh as often as the one before.
const TRIES: usize = 10;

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
    /// Copy y has δ = y·`shift`. It is odd, so the second copy also swaps the halves of the slots. No two of 512
    /// runs in a row have the same or opposite ones, so no two entries have the same two slots.
    shift: usize,
}

impl Placement {
    pub(crate) fn new(run: u64) -> Self {
        Self {
            tables: Xof::new("pirana/placement", &[&run.to_le_bytes()]).array(),
            shift: slots::power(5, (run % 512) as u32, N as u32 / 2) as usize,
        }
    }

    /// The slot of the run's entry number `offset`, in one copy.
    pub(crate) fn slot(&self, offset: usize, copy: usize) -> usize {
        let round = |(high, low): (usize, usize), table: &[u8]| {
            (low, high ^ (usize::from(table[low]) % HALF))
        };
        let (high, low) =
            self.tables.chunks_exact(HALF).fold((offset / HALF, offset % HALF), round);
        let shift = copy * self.shift;
        rotated(high * HALF + low, shift) ^ (shift % 2 * N / 2)
    }

    /// The g for which X → X^g takes the stored plaintext to this copy. It is 1 modulo 4.
    #[cfg(feature = "server")]
    pub(crate) fn exponent(&self, copy: usize) -> usize {
        let modulus = 2 * N as u32;
        slots::power(modulus - 3, (copy * self.shift) as u32, modulus) as usize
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
///
/// It makes every try, even after one has succeeded. A server can work out entries that are always stuck, and make
/// them the matches of a clue that it wants to test. The time until the query must not then show whose clue that is.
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
    let peel = |reads: &[Read]| {
        Peeling::new(layout.packing, Zeroizing::new(reads.iter().map(|read| read.slot).collect()))
    };
    for _ in 1..TRIES {
        let reads = assign(&choices);
        let turns = random.bytes(reads.len());
        for ((read, is_stuck), &turn) in reads.iter().zip(peel(&reads).stuck()).zip(turns.iter()) {
            choices[read.query]
                .rotate_left(usize::from(is_stuck) * usize::from(turn) % layout.copies);
        }
    }
    // Without the reads that are still stuck, the others are no harder to unpack.
    let mut reads = assign(&choices);
    let last = peel(&reads);
    let mut stuck = last.stuck();
    reads.retain(|_| stuck.next() == Some(false));
    let peeling = peel(&reads);
    (reads, peeling)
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
    /// keep a slot in one of two classes, and a second copy is in the other half of the slots. Within those, this sum
    /// takes the choices as independent, and so counts entries with the same two slots, which do not exist. What it
    /// leaves out is smaller: the shifts of two runs make a grid, in which the least set that fails has seven entries.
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
            let grid = if copies == 2 {
                (2 * N) as f64 * (batch as f64 / (2 * N) as f64).powi(7)
            } else {
                0.0
            };
            let bound = bound + grid;
            assert!(bound <= 2f64.powi(-20), "{batch}: 2^{}", bound.log2());
        }
    }

    #[test]
    fn bursts_fit_as_well_as_scattered_reads() {
        let random = &mut Xof::new("test", &[]);
        for (batch, trials) in [(16, 300), (64, 200), (128, 100), (256, 40), (MAX_BATCH, 20)] {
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

    /// These eight slots have two chunks in every cell that they touch at all.
    fn corners(origin: usize) -> impl Iterator<Item = usize> {
        (0..8).map(move |bits| {
            rotated(origin, (bits & 1) + (bits >> 1 & 1) * 755 + (bits >> 2) * 1253)
        })
    }

    fn entry_at(run: u64, slot: usize) -> u64 {
        let placement = Placement::new(run);
        run * N as u64 + (0..N).find(|&offset| placement.slot(offset, 0) == slot).unwrap() as u64
    }

    #[test]
    fn reads_that_cannot_be_unpacked_move_or_are_given_up_after_the_same_tries() {
        // How far the schedule reads the stream shows how many tries it made.
        let outcome = |layout: Layout, indices: &[u64]| {
            let random = &mut Xof::new("test", &[]);
            let (reads, peeling) = schedule(&layout, 0, indices, random);
            assert!(peeling.stuck().all(|is_stuck| !is_stuck));
            (reads.len(), random.array::<8>())
        };
        let layout = Layout::new(757, 64).unwrap();
        let stuck: Vec<u64> = corners(100).map(|slot| entry_at(3, slot)).chain([7]).collect();
        let (_, usual) = outcome(layout, &Vec::from_iter(0..9));
        assert_eq!(outcome(layout, &stuck), (9, usual));
        assert_eq!(outcome(Layout { copies: 1, ..layout }, &stuck), (1, usual));
    }

    #[test]
    fn no_two_of_512_runs_have_the_same_or_opposite_shifts() {
        let shift = |run| Placement::new(run).shift.min(N / 2 - Placement::new(run).shift);
        assert_eq!(std::collections::BTreeSet::from_iter((700..1212).map(shift)).len(), 512);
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
