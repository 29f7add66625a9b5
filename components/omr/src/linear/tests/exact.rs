//! The digest as the draft writes it, in integers, beside the floating-point one.

use omr_ring::{bits, exact::Ring, kernel::Isa};

use super::{super::shape::*, *};

/// A ciphertext modulo Q for each pack, all with one rounded mask.
struct Group {
    mask: Vec<i64>,
    c0: Vec<Vec<i64>>,
}

fn sum_of_products(pairs: impl IntoIterator<Item = (Vec<i64>, Vec<i64>)>) -> Vec<i64> {
    let (ring, mut sum) = (Ring::new(DEGREE), vec![0; DEGREE]);
    for (x, y) in pairs {
        let product = ring.multiply(&ring.factor(&x), &ring.factor(&y));
        sum.iter_mut().zip(product.iter()).for_each(|(sum, x)| *sum += x);
    }
    sum
}

fn rounded(mask: Vec<i64>) -> Vec<i64> {
    mask.into_iter().map(|x| public::centred((x + (1 << 12)) >> 13, MASK_BITS)).collect()
}

fn pack(clues: &[Clue], parts: &[Vec<i64>]) -> Group {
    let polynomial = |value: &dyn Fn(&Clue, usize) -> u16| -> Vec<i64> {
        (0..DEGREE)
            .map(|power| compact::centre(value(&clues[power % 64], power / 64)).into())
            .collect()
    };
    let plaintexts = || (0..PARTS).map(|i| polynomial(&|clue, j| clue.a()[i + 32 * j]));
    let products = sum_of_products(plaintexts().zip(parts.iter().cloned()));
    let b = polynomial(&|clue, j| clue.b()[j]);
    Group {
        mask: rounded(sum_of_products(plaintexts().zip((0..PARTS).map(public::part_mask)))),
        c0: vec![products.iter().zip(b).map(|(x, b)| x + (b << MODULUS_BITS) / 509).collect()],
    }
}

fn merge(level: usize, pair: &[Group], keys: &[Vec<i64>]) -> Group {
    let times = |factor: &dyn Fn(usize) -> Vec<i64>| {
        sum_of_products([0, 1].map(|side| (pair[side].mask.clone(), factor(side))))
    };
    let switch = |(j, c0): (usize, &Vec<i64>)| {
        let added = times(&|side| keys[side * keys.len() / 2 + j].clone());
        c0.iter().zip(added).map(|(x, y)| x + y).collect()
    };
    Group {
        mask: rounded(times(&|side| public::merging_mask(level, side))),
        c0: pair.iter().flat_map(|child| &child.c0).enumerate().map(switch).collect(),
    }
}

#[test]
fn both_builds_give_the_exact_masks_and_the_exact_quadrants_but_near_their_borders() {
    let mut board = Board::new(RUN_ROWS, 5);
    board.clues[..64].fill(Clue::from_parts(&[254; 512], &[0; KEPT]));
    let key = [board.key(0..RUN_ROWS as u64, MAX_LEVELS)];
    let (seed, ciphertexts) = key[0].1.split_at(SEED_BYTES);
    let mut ciphertexts =
        ciphertexts.chunks(CIPHERTEXT_BYTES).map(|c0| public::unpack(c0, MODULUS_BITS));
    let parts: Vec<_> = ciphertexts.by_ref().take(PARTS).collect();
    let mut groups: Vec<Group> = board.clues.chunks(64).map(|clues| pack(clues, &parts)).collect();
    for level in 0..MAX_LEVELS {
        let keys: Vec<_> = ciphertexts.by_ref().take(4 << level).collect();
        groups = groups.chunks(2).map(|pair| merge(level, pair, &keys)).collect();
    }

    for isa in [Isa::PORTABLE, Isa::detect()] {
        let digest = board.digests(&key, isa).remove(0);
        let (mask, quadrants) = digest.split_at(MASK_BYTES);
        assert_eq!(public::unpack(mask, MASK_BITS), groups[0].mask);
        let exact = groups[0].c0.iter().flat_map(|c0| c0.iter().zip(public::dither(seed)));
        // How far outside its quadrant each exact value lies, in the clue's units.
        let distances =
            exact.zip(bits::unpack(quadrants, VALUE_BITS)).map(|((c0, d), quadrant)| {
                let error =
                    public::centred(c0 + (d << 13) - (i64::from(quadrant) << 22), MODULUS_BITS);
                ((error.abs() - (1 << 21)).max(0) * 509) >> MODULUS_BITS
            });
        let distances: Vec<i64> = distances.collect();
        assert_eq!(distances.len(), KEPT * RUN_ROWS);
        assert!(distances.iter().all(|&distance| distance < 12), "{:?}", distances.iter().max());
    }
}
