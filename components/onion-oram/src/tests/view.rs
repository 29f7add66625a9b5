//! What the server sees.

use super::*;
use crate::{
    client::state::State,
    shape::{NAME_BYTES, SEED_BYTES},
};

/// Takes the next step with no cryptography, which has no say in the paths and slots.
fn advance(state: &mut State, name: u16, is_kept: bool, random: &mut Xof) {
    let (step, mut note) = (state.step(), random.bytes(SEED_BYTES).to_vec());
    match step {
        Step::Announce => {
            note.extend([2].into_iter().chain(name.to_le_bytes()));
            note.resize(SEED_BYTES + NAME_BYTES, 0);
        }
        Step::Store(_) => note.push(is_kept.into()),
        Step::Leaf(leaf) => note.extend(state.checkpoint(leaf, &state.shuffle().unwrap()).iter()),
        _ => {}
    }
    state.apply(state.version, &vec![0; state.shape().entry_bytes(&step)], &note).unwrap();
}

/// Asserts that Pearson's statistic is within five deviations of its mean.
#[track_caller]
fn assert_uniform(values: impl Iterator<Item = usize>, range: usize) {
    let mut counts = vec![0f64; range];
    values.for_each(|value| counts[value] += 1.0);
    let mean = counts.iter().sum::<f64>() / range as f64;
    let statistic: f64 = counts.iter().map(|count| (count - mean).powi(2) / mean).sum();
    let freedom = (range - 1) as f64;
    assert!(statistic < freedom + 5.0 * (2.0 * freedom).sqrt(), "{statistic} for {freedom}");
}

#[test]
fn paths_and_slots_are_uniform_for_a_hot_record_a_sweep_and_misses() {
    let shape = Shape::new(4, 1).unwrap();
    let (capacity, leaves) = (shape.capacity(), shape.leaves());
    for workload in ["hot", "sweep", "misses"] {
        let (mut state, mut random) = (State::new(shape), Xof::new(workload, &[]));
        let mut seen = Vec::new();
        while seen.len() < capacity + 4000 {
            let (name, is_kept) = match workload {
                "hot" if seen.len() >= capacity => (0, true),
                "misses" if seen.len() >= capacity => (u16::MAX, false),
                _ => ((seen.len() % capacity) as u16, true),
            };
            if let Step::Store(_) = state.step() {
                seen.push(state.touches().unwrap());
            }
            advance(&mut state, name, is_kept, &mut random);
        }
        let seen = &seen[capacity..];
        let leaf = |i: usize| seen[i].0 - leaves;
        assert_uniform((0..seen.len()).map(leaf), leaves);
        assert_uniform((0..seen.len() / 2).map(|i| leaf(2 * i) * leaves + leaf(2 * i + 1)), 64);
        assert_uniform((capacity..seen.len()).map(|i| leaf(i) ^ leaf(i - capacity)), leaves);
        for level in 0..3 {
            assert_uniform(seen.iter().map(|(_, slots)| slots[level]), shape.slots());
        }
    }
}

#[test]
fn reads_writes_and_deletions_send_and_get_the_same_sizes() {
    let views = [0, 1, 2, 3].map(|workload| {
        let mut world = World::new(3, 30);
        let (mut client, mut view) = (world.client(), Vec::new());
        (0..5).for_each(|name| world.put(&mut client, &[name], b"value"));
        for i in 0..26u8 {
            let (name, value) = ([i % 20], vec![i; i.into()]);
            let operation = match workload {
                0 => Operation::Get(&[0]),
                1 => Operation::Get(&name),
                2 => Operation::Put(&name, &value),
                _ => Operation::Delete(&name),
            };
            world.start(&mut client, operation).unwrap();
            let watch = |client: &Client, reply: &mut Vec<u8>| {
                let request = client.request().unwrap();
                view.push((request.call, request.message.len(), reply.len()));
            };
            world.finish(&mut client, watch).unwrap();
        }
        view
    });
    assert!(views.iter().all(|view| *view == views[0]));
}

#[test]
fn evictions_go_in_reverse_lexicographic_order() {
    let shape = Shape::new(4, 1).unwrap();
    let leaves = (0..).filter_map(|version| match shape.step(version) {
        Step::Leaf(leaf) => Some(leaf - 8),
        _ => None,
    });
    assert!(leaves.take(9).eq([0, 4, 2, 6, 1, 5, 3, 7, 0]));
}

/// §3.4: a bucket's blocks, and its touches, are binomial with mean A/2. Poisson's tail is the heavier.
#[test]
fn a_bucket_overflows_with_probability_under_2_to_the_minus_79() {
    let set = Shape::new(2, 1).unwrap().set();
    let mean = set.a as f64 / 2.0;
    let terms = (1..2000).scan((-mean).exp(), |term, k| {
        *term *= mean / f64::from(k);
        Some(*term)
    });
    let tail: f64 = terms.skip(set.z).sum();
    assert!(tail < 2f64.powi(-79), "{}", tail.log2());
}
