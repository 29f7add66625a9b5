use omr_ring::{Xof, kernel::Isa, oracle::Oracle};

use super::*;
use crate::compact::{Clue, ClueSecret, centre};

struct Scene {
    secret: ClueSecret,
    decoder: Decoder,
    key: Vec<u8>,
    clues: Vec<Clue>,
}

/// Rows that are a multiple of `period` pay one of the recipient's addresses.
fn scene(rows: usize, period: usize) -> Scene {
    let mut random = Xof::new("test", &[]);
    let secret = ClueSecret::generate(&mut random);
    let (decoder, key) = Decoder::generate(&secret, &mut random);
    let stranger = ClueSecret::generate(&mut random);
    let clue = |row: usize| {
        let owner = if row.is_multiple_of(period) { &secret } else { &stranger };
        owner.clue_key(&mut random).clue(&mut random)
    };
    let clues = (0..rows).map(clue).collect();
    Scene { secret, decoder, key, clues }
}

fn digest(scene: &Scene, isa: Isa) -> Vec<u8> {
    let detector = Detector::new(isa);
    let key = detector.detection_key(&scene.key).unwrap();
    let mut digest = Vec::new();
    scene
        .clues
        .chunks(PACK_ROWS)
        .for_each(|pack| detector.digest(&key, &[&detector.index(pack)], &mut digest));
    digest
}

#[test]
fn the_digest_finds_exactly_the_recipients_rows() {
    let scene = scene(3 * PACK_ROWS + 10, 7);
    let bytes = digest(&scene, Isa::detect());
    assert_eq!(bytes, digest(&scene, Isa::PORTABLE));
    assert_eq!((bytes.len(), scene.key.len()), (4 * 18 * PACK_ROWS, 475_168));
    let expected: Vec<usize> = (0..scene.clues.len()).step_by(7).collect();
    let (rows, count) = (scene.clues.len(), expected.len());
    assert_eq!(scene.decoder.matches(&bytes, 0..rows, rows), Ok((expected, count)));
    assert_eq!(scene.decoder.matches(&bytes, 1..rows - 1, 2), Ok((vec![763, 770], count - 2)));
    assert!(scene.decoder.matches(&bytes[1..], 0..rows, rows).is_err());
}

#[test]
fn the_kernel_computes_what_stock_fhe_does() {
    let scene = scene(PACK_ROWS, 2);
    let oracle = Oracle::new(PARAMETERS, &scene.decoder.0);
    let packed = |value: &dyn Fn(&Clue, usize) -> u16| {
        let coefficient =
            |power: usize| i64::from(value(&scene.clues[power % PACK_ROWS], power / PACK_ROWS));
        oracle.plaintext(&(0..PARAMETERS.degree).map(coefficient).collect::<Vec<_>>())
    };
    let products =
        PARAMETERS.expand(&scene.key, PARTS).unwrap().into_iter().enumerate().map(|(i, part)| {
            &oracle.ciphertext(&part) * &packed(&|clue, j| clue.a()[i + PARTS * j])
        });
    let sum = products.reduce(|sum, product| &sum + &product).unwrap();
    let stock = oracle.decrypt(&(&sum + &packed(&|clue, j| clue.b()[2 * j])));

    let detector = Detector::new(Isa::detect());
    let ours = detector
        .decrypt_clues(
            &detector.detection_key(&scene.key).unwrap(),
            &[&detector.index(&scene.clues)],
        )
        .remove(0);
    assert_eq!(oracle.decrypt(&oracle.ciphertext(&ours)), stock);
    for (power, &value) in stock.iter().enumerate() {
        let in_the_clear =
            scene.secret.decrypt(&scene.clues[power % PACK_ROWS])[power / PACK_ROWS * 2];
        assert_eq!(centre(value as u16), in_the_clear);
    }
}

#[test]
fn rounding_adds_no_more_variance_than_the_miss_bound_assumes() {
    let scene = scene(16 * PACK_ROWS, 1);
    let bytes = digest(&scene, Isa::detect());
    let mut squares = 0;
    for (reply, pack) in bytes.chunks(PACK_DIGEST_BYTES).zip(scene.clues.chunks(PACK_ROWS)) {
        let values = scene.decoder.0.decrypt(reply);
        for (row, clue) in pack.iter().enumerate() {
            let exact = scene.secret.decrypt(clue);
            let error =
                |j: usize| i32::from(centre(values[row + j * PACK_ROWS] as u16) - exact[2 * j]);
            squares += (0..READ).map(|j| error(j).pow(2)).sum::<i32>();
        }
    }
    let variance = f64::from(squares) / (scene.clues.len() * READ) as f64;
    assert!((7.5..ROUNDING_VARIANCE).contains(&variance), "{variance}");
}
