use std::ops::Range;

use fhe::bfv::{Ciphertext, Multiplicator, RelinearizationKey};
use omr_ring::{Xof, kernel::Isa, oracle::Oracle, slots::SlotCodec};

use super::{
    circuit::{Arithmetic, RangeCheck},
    detector::Homomorphic,
    parameters::{PRIMES, Suite},
    *,
};
use crate::{compact, wide};

/// [`WIDE`] on a toy ring.
const INSECURE_WIDE: Parameters = Parameters { degree: 4096, ..WIDE };

/// One slot, in the clear.
struct Clear(u32);

impl Arithmetic for Clear {
    type Value = u32;

    fn multiply(&self, x: &u32, y: &u32) -> u32 {
        self.combine(&[(*x, y)], 0)
    }

    fn combine(&self, terms: &[(u32, &u32)], constant: u32) -> u32 {
        (terms.iter().fold(u64::from(constant), |sum, &(x, &y)| sum + u64::from(x) * u64::from(y))
            % u64::from(self.0)) as u32
    }
}

/// Stock fhe.rs, with no tuning.
struct Stock<'a>(&'a Oracle, Multiplicator);

impl Arithmetic for Stock<'_> {
    type Value = Ciphertext;

    fn multiply(&self, x: &Ciphertext, y: &Ciphertext) -> Ciphertext {
        self.1.multiply(x, y).unwrap()
    }

    fn combine(&self, terms: &[(u32, &Ciphertext)], constant: u32) -> Ciphertext {
        let products =
            terms.iter().map(|&(scalar, value)| value * &self.0.plaintext(&[scalar.into()]));
        &products.reduce(|sum, product| &sum + &product).unwrap()
            + &self.0.plaintext(&[constant.into()])
    }
}

struct Scene {
    recipient: Recipient,
    detector: Detector,
    chunks: Vec<Vec<u8>>,
    rows: Vec<Row>,
}

fn scene(parameters: Parameters, rows: usize, ours: &[u64]) -> Scene {
    let random = &mut Xof::new("test", &[]);
    let owner = |row: usize| usize::from(!ours.contains(&(row as u64)));
    let (secret, rows): (Vec<i16>, Vec<Row>) = match parameters.suite {
        Suite::Compact => {
            let secrets = [(); 2].map(|()| compact::ClueSecret::generate(random));
            let keys = secrets.each_ref().map(|secret| secret.clue_key(random));
            (
                secrets[0].coefficients().to_vec(),
                (0..rows).map(|row| (&keys[owner(row)].clue(random)).into()).collect(),
            )
        }
        Suite::Wide => {
            let secrets = [(); 2].map(|()| wide::ClueSecret::generate(random));
            let keys = secrets.each_ref().map(|secret| secret.clue_key(random));
            (
                secrets[0].coefficients().to_vec(),
                (0..rows).map(|row| (&keys[owner(row)].clue(random)).into()).collect(),
            )
        }
    };
    let recipient = Recipient::new(parameters, &[1; 32]);
    let chunks = (0..parameters.chunks()).map(|chunk| recipient.chunk(chunk, &secret)).collect();
    Scene { recipient, detector: Detector::new(parameters, Isa::detect()), chunks, rows }
}

fn record(row: u64, bytes: usize) -> Vec<u8> {
    // The first row's is all ones, the largest that a slot must hold.
    if row == 0 {
        vec![0xff; bytes]
    } else {
        Xof::new("record", &[&row.to_le_bytes()]).bytes(bytes).to_vec()
    }
}

impl Scene {
    fn chunk(&self) -> impl Fn(usize) -> Result<Vec<u8>, Error> {
        |chunk| Ok(self.chunks[chunk].clone())
    }

    fn match_vectors(&self) -> Vec<Vec<u8>> {
        let key = self.detector.match_key(self.chunk()).unwrap();
        self.rows
            .chunks(self.detector.parameters.degree)
            .map(|rows| self.detector.match_vector(&key, rows, || true).unwrap())
            .collect()
    }

    /// Batches past the last match vector repeat them.
    fn digest(
        &self,
        vectors: &[Vec<u8>],
        rows: Range<u64>,
        capacity: usize,
        bytes: usize,
    ) -> (Decoded, Vec<u8>) {
        let degree = self.detector.parameters.degree as u64;
        let request = Request::new(self.detector.parameters, rows, capacity, bytes).unwrap();
        let mut compressor = self.detector.compressor(request.clone(), self.chunk()).unwrap();
        for batch in request.batches() {
            let records: Vec<Vec<u8>> =
                (batch * degree..(batch + 1) * degree).map(|row| record(row, bytes)).collect();
            let records: Vec<&[u8]> = records.iter().map(Vec::as_slice).collect();
            compressor
                .add_batch(batch, &vectors[batch as usize % vectors.len()], &records)
                .unwrap();
        }
        let digest = compressor.finish();
        (self.recipient.decode(&request, &digest).unwrap(), digest)
    }
}

fn found(rows: &[u64], bytes: usize) -> Decoded {
    Decoded::Rows(rows.iter().map(|&row| (row, record(row, bytes))).collect())
}

#[test]
fn the_keys_moduli_stay_within_128_bits_of_security() {
    assert!(
        PRIMES.iter().all(|&p| (2..1 << 15).all(|d| p % d != 0))
            && PRIMES.is_sorted_by(|a, b| a > b)
    );
    for (parameters, limit, key_bytes) in
        [(COMPACT, 868.0, 60_000_000), (WIDE, 1747.0, 120_000_000)]
    {
        let bits = |chunk| {
            parameters
                .chunk_bfv(chunk)
                .unwrap()
                .primes
                .iter()
                .map(|&p| f64::from(p).log2())
                .sum::<f64>()
        };
        assert!((0..parameters.chunks()).all(|chunk| bits(chunk) <= limit));
        assert!((0..).map_while(|chunk| parameters.chunk_bytes(chunk)).sum::<usize>() <= key_bytes);
        let size =
            |rows, bytes| Request::new(parameters, 0..rows, 50, bytes).unwrap().digest_bytes();
        assert!(size(1, 612) == size(1 << 23, 612) && size(1, 757) <= 540_000);
    }
}

#[test]
fn the_range_checks_accept_exactly_the_stated_values() {
    let (check, clear) = (RangeCheck::new(&COMPACT), Clear(65537));
    for x in -32766..=32766i32 {
        let near = compact::centre(x.rem_euclid(509) as u16).abs() <= compact::RANGE;
        assert_eq!(
            check.test(&clear, &(x.rem_euclid(65537) as u32)) != 0,
            near || x.abs() > compact::REACH.into(),
            "{x}"
        );
    }
    let (check, clear) = (RangeCheck::new(&WIDE), Clear(wide::MODULUS));
    for (x, y) in
        (-60..=60i32).chain([400_000]).flat_map(|x| [-48, -47, 0, 47, 48, 9999].map(|y| (x, y)))
    {
        let tests = [x, y]
            .map(|value: i32| check.test(&clear, &(value.rem_euclid(wide::MODULUS as i32) as u32)));
        assert_eq!(check.weight(&clear, &tests), u32::from(x.abs() <= 47 && y.abs() <= 47));
    }
}

/// The noise is a sum of 2·weight + 1 errors. This takes the key's as unbounded, which is worse.
#[test]
fn misses_and_false_matches_are_within_their_bounds() {
    let miss = |weight: usize, range: usize, values: f64| {
        let mut density = vec![1.0];
        for _ in 0..2 * (2 * weight + 1) {
            let at = |i: usize, back: usize| {
                i.checked_sub(back).and_then(|i| density.get(i)).unwrap_or(&0.0)
            };
            density = (0..density.len() + 2)
                .map(|i| (at(i, 0) + 14.0 * at(i, 1) + at(i, 2)) / 16.0)
                .collect::<Vec<f64>>();
        }
        (2.0 * values * density[density.len() / 2 + range + 1..].iter().sum::<f64>()).log2()
    };
    assert!(miss(compact::WEIGHT, compact::RANGE as usize, 10.0) <= -30.0);
    assert!(miss(wide::WEIGHT, wide::RANGE as usize, 2.0) <= -30.0);
    assert!(2.0 * (f64::from(2 * wide::RANGE + 1) / f64::from(wide::MODULUS)).log2() <= -21.0);

    let random = &mut Xof::new("test", &[]);
    let secret = compact::ClueSecret::generate(random);
    let accepted = |&x: &i32| {
        compact::centre(x.rem_euclid(509) as u16).abs() <= compact::RANGE
            || x.abs() > compact::REACH.into()
    };
    let count: usize = (0..20_000)
        .map(|_| {
            secret.unreduced(&compact::Clue::decoy(random)).iter().filter(|x| accepted(x)).count()
        })
        .sum();
    assert!(10.0 * (count as f64 / 320_000.0).log2() <= -21.0, "{count}");
}

#[test]
fn the_tuned_circuit_computes_what_stock_fhe_does() {
    // Enough primes for one range check, which stock fhe.rs does without shedding any.
    let parameters = Parameters { limbs: 16, ..INSECURE_COMPACT };
    let scene = scene(parameters, 2000, &[3, 1500]);
    let (detector, key) = (&scene.detector, scene.detector.match_key(scene.chunk()).unwrap());
    let bfv = parameters.bfv(parameters.limbs);
    let oracle = Oracle::new(bfv, &scene.recipient.secret(bfv));
    let relinearisation =
        RelinearizationKey::new(&oracle.secret, &mut rand_for_fhe::rng()).unwrap();
    let slots = |ciphertext: &Ciphertext| {
        SlotCodec::new(bfv.degree, bfv.plaintext).decode(oracle.decrypt(ciphertext).into()).to_vec()
    };

    let values = detector.decrypt_clues(&key, &scene.rows, &detector.diagonals(&scene.rows), 9);
    let mut stock_values = oracle.ciphertext(&values.flat());
    let in_the_clear: Vec<u64> = slots(&stock_values)
        .iter()
        .map(|&x| detector.check.test(&Clear(65537), &(x as u32)).into())
        .collect();
    assert!(in_the_clear[3] != 0 && in_the_clear[1500] != 0 && in_the_clear[2000..] == [0; 48]);

    let ours =
        detector.check.test(&Homomorphic(&detector.evaluator, &key.relinearisation), &values);
    assert_eq!(slots(&oracle.ciphertext(&ours.flat())), in_the_clear);
    let portable = Detector::new(parameters, Isa::PORTABLE);
    let square = |detector: &Detector| {
        detector.evaluator.multiply(&values, &values, &key.relinearisation).to_bytes()
    };
    assert!(square(&portable) == square(detector));

    // Stock multiplication wants the top level.
    let plaintext = oracle
        .plaintext(&oracle.decrypt(&stock_values).iter().map(|&x| x as i64).collect::<Vec<_>>());
    stock_values =
        fhe_traits::FheEncrypter::try_encrypt(&oracle.secret, &plaintext, &mut rand_for_fhe::rng())
            .unwrap();
    let stock = Stock(&oracle, Multiplicator::default(&relinearisation).unwrap());
    assert_eq!(slots(&detector.check.test(&stock, &stock_values)), in_the_clear);
}

fn serves_any_range(parameters: Parameters) {
    let n = parameters.degree as u64;
    let ours = [0, 1, n / 2 - 1, n / 2, n - 1, n, n + 77];
    // The second batch is part-filled.
    let scene = scene(parameters, n as usize + 100, &ours);
    let vectors = scene.match_vectors();
    assert_eq!(vectors[0].len(), parameters.match_vector_bytes());
    let decode = |rows, capacity, bytes| scene.digest(&vectors, rows, capacity, bytes).0;
    assert_eq!(decode(0..2 * n, 7, 757), found(&ours, 757));
    assert_eq!(decode(1..n + 1, 20, 1), found(&ours[1..6], 1));
    assert_eq!(decode(2..n / 2 - 1, 1, 10), found(&[], 10));
    for capacity in 1..7 {
        assert_eq!(decode(0..2 * n, capacity, 10), Decoded::Overflow);
    }
    // More rows than t, or than one line of locators.
    let far: Vec<u64> = (0..70_000u64.div_ceil(n))
        .flat_map(|batch| ours[..5].iter().map(move |row| batch * n + row))
        .collect();
    assert_eq!(
        scene.digest(&vectors[..1], 0..far[far.len() - 1] + 1, far.len(), 2).0,
        found(&far, 2)
    );

    let request = Request::new(parameters, 0..n, 7, 10).unwrap();
    let mut digest = scene.digest(&vectors, 0..n, 7, 10).1;
    digest[2] ^= 0xff;
    assert_eq!(scene.recipient.decode(&request, &digest), Ok(Decoded::Overflow));
    assert!(scene.recipient.decode(&request, &digest[1..]).is_err());
}

#[test]
fn compact_serves_any_range() {
    serves_any_range(INSECURE_COMPACT);
}

#[test]
fn wide_serves_any_range() {
    serves_any_range(INSECURE_WIDE);
}

#[test]
fn requests_past_the_limits_are_refused() {
    let request = |rows, capacity, bytes| Request::new(COMPACT, rows, capacity, bytes).err();
    assert_eq!(
        [request(0..1, 0, 1), request(0..1, 257, 1)],
        [0, 257].map(|k| Some(Error::Capacity(k)))
    );
    assert_eq!(request(0..1, 1, 0), Some(Error::RecordSize(0)));
    assert_eq!(
        [request(5..5, 1, 1), request(0..(1 << 23) + 1, 1, 1)],
        [Some(Error::Range), Some(Error::Range)]
    );
}

/// The match vector's margin must cover compression at its largest, which multiplies the noise by a
/// plaintext (t·√(N/12)) and sums N/2 such products for each of the most batches.
fn works_at_real_parameters(parameters: Parameters) {
    let (n, t) = (parameters.degree as u64, f64::from(parameters.plaintext()));
    let ours: Vec<u64> = (0..50).map(|i| i * (n / 50)).collect();
    let scene = scene(parameters, n as usize, &ours);
    let vectors = scene.match_vectors();
    let (decoded, digest) = scene.digest(&vectors, 0..n, 50, 757);
    assert_eq!(decoded, found(&ours, 757));

    let bfv = parameters.bfv(3);
    let oracle = Oracle::new(bfv, &scene.recipient.secret(bfv));
    let vector = oracle.ciphertext(&scene.detector.evaluator.load(&vectors[0], 3).unwrap().flat());
    let growth = (t * (n as f64 / 12.0 * (n / 2 * MAX_BATCHES) as f64).sqrt()).log2();
    let (spare, margin) =
        (oracle.noise_margin(&vector) - growth, scene.recipient.noise_margin(&digest));
    println!(
        "{parameters:?}: {spare:.1} bits spare at the largest range, {margin:.1} in the rounded digest"
    );
    assert!(spare >= 3.0 && margin >= 1.5);
}

#[test]
#[ignore = "slow: run by npm run test:slow"]
fn compact_works_at_real_parameters() {
    works_at_real_parameters(COMPACT);
}

#[test]
#[ignore = "slow: run by npm run test:slow"]
fn wide_works_at_real_parameters() {
    works_at_real_parameters(WIDE);
}
