//! The homomorphic permutation, and its noise.

use omr_ring::kernel::Isa;

use super::*;
use crate::{
    MAX_LEVELS,
    client::secrets::Secrets,
    server::evaluator::{Chunk, Evaluator, Keys},
    waksman,
};

fn random_order(size: usize, random: &mut Xof) -> Vec<usize> {
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by_cached_key(|_| random.below(1 << 60));
    order
}

#[test]
fn waksman_networks_of_any_size_give_any_permutation() {
    let mut random = Xof::new("test", &[]);
    for size in (0..40).chain([507, 508]).flat_map(|size| [size; 30]) {
        let (order, gates, mut bits) =
            (random_order(size, &mut random), waksman::gates(size), vec![]);
        waksman::route(&order, &mut bits);
        assert_eq!([bits.len(), gates.len()], [waksman::gate_count(size); 2]);
        let mut wires: Vec<usize> = (0..size).collect();
        gates.iter().zip(bits).filter(|(_, bit)| *bit).for_each(|(&[x, y], _)| wires.swap(x, y));
        assert_eq!(wires, order);
    }
    assert_eq!(waksman::gate_count(508), 4061);
}

/// One column of a bucket, with its plaintexts.
struct Bucket {
    secrets: Secrets,
    evaluator: Evaluator,
    keys: Keys,
    random: Xof,
    chunks: Vec<Chunk>,
    plain: Vec<Vec<u8>>,
}

impl Bucket {
    fn new(shape: Shape, isa: Isa) -> Self {
        let (secrets, mut random) = (Secrets::new(&SECRET, shape), Xof::new("test", &[]));
        let evaluator = Evaluator::new(shape.set(), isa);
        let keys: Vec<_> = (0..shape.key_steps())
            .map(|number| secrets.switching_key(number, &mut random))
            .collect();
        let plain: Vec<_> =
            (0..shape.slots()).map(|_| random.bytes(shape.set().chunk_bytes()).to_vec()).collect();
        let chunks = plain.iter().map(|bytes| evaluator.encode(bytes)).collect();
        Self { keys: evaluator.keys(&keys).unwrap(), secrets, evaluator, random, chunks, plain }
    }

    /// Permutes it, after making a dummy of each of the first slots whose bit is clear.
    fn permute(&mut self, kept: &[bool]) {
        let (order, mut bits) = (random_order(self.plain.len(), &mut self.random), kept.to_vec());
        waksman::route(&order, &mut bits);
        let packed = self.secrets.pack(&bits, &mut self.random);
        let columns = std::slice::from_mut(&mut self.chunks);
        (self.evaluator.permute(columns, (&packed, kept.len()), &self.keys, || Ok::<_, Error>(())))
            .unwrap();
        self.plain.iter_mut().zip(kept).filter(|(_, kept)| !**kept).for_each(|(x, _)| x.fill(0));
        self.plain = order.iter().map(|&input| self.plain[input].clone()).collect();
    }

    /// The least noise margin of these chunks, which must decrypt to the bucket's plaintexts.
    fn margin(&self, chunks: &[Chunk]) -> f64 {
        let margin = |(chunk, plain): (&Chunk, &Vec<u8>)| {
            let mut reply = Vec::new();
            self.evaluator.reply(chunk, &mut reply);
            assert!(*self.secrets.decrypt(&reply) == *plain);
            self.secrets.key.noise_margin(&reply)
        };
        chunks.iter().zip(&self.plain).map(margin).fold(f64::INFINITY, f64::min)
    }
}

#[test]
fn every_instruction_set_permutes_alike() {
    let chunks = [Isa::PORTABLE, Isa::detect()].map(|isa| {
        let mut bucket = Bucket::new(Shape::insecure(2, 1).unwrap(), isa);
        bucket.permute(&[true, false, false, true]);
        assert!(bucket.margin(&bucket.chunks) > 1.0);
        bucket.chunks
    });
    assert!(chunks[0] == chunks[1]);
}

/// A slot at level l has been through at most 2l permutations, and an access adds one from each level.
/// This follows one real bucket down the deepest tree, and adds a dummy from each level on the way.
#[test]
#[ignore = "half a CPU-minute: npm run test:slow"]
fn the_deepest_tree_has_a_noise_margin_at_real_parameters() {
    let shape = Shape::new(MAX_LEVELS, 1).unwrap();
    let mut bucket = Bucket::new(shape, Isa::detect());
    let mut sums = vec![bucket.evaluator.zero(); shape.slots()];
    for level in 1..shape.levels() {
        let kept: Vec<bool> = (0..shape.set().z).map(|slot| slot % 2 == 0).collect();
        bucket.permute(if level == 1 { &kept } else { &[] });
        bucket.permute(&[]);
        let dummies = (bucket.chunks.iter().zip(&bucket.plain))
            .filter_map(|(chunk, plain)| plain.iter().all(|&byte| byte == 0).then_some(chunk));
        let addends: Vec<&Chunk> = match level + 1 == shape.levels() {
            true => bucket.chunks.iter().collect(),
            false => dummies.collect(),
        };
        for (sum, chunk) in sums.iter_mut().zip(addends.iter().cycle()) {
            bucket.evaluator.add(sum, chunk);
        }
    }
    // The worst of two million coefficients is about 5σ out, so a bit to spare is about 10σ.
    let margin = bucket.margin(&sums);
    println!("the noise margin of an access at {MAX_LEVELS} levels is {margin:.2} bits");
    assert!(margin > 1.0, "{margin}");
}
