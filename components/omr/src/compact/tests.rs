use omr_ring::Xof;

use super::{keys::expand_alpha, *};
use crate::sample;

fn stream(label: &str) -> Xof {
    Xof::new("test", &[label.as_bytes()])
}

/// The key's e = β − αs.
pub(crate) fn key_error(secret: &ClueSecret, key: &ClueKey) -> Vec<i16> {
    let alpha = expand_alpha(&key.seed);
    let error = |i: usize| i32::from(key.beta[i]) - alpha.product_at(secret.coefficients(), i);
    (0..DEGREE).map(|i| centre(poly::reduce(error(i)))).collect()
}

/// ⟨x, Y^shift · x⟩.
fn autocorrelation(x: &[i16], shift: usize) -> f64 {
    let wrapped = |i: usize| if i + shift < DEGREE { x[i + shift] } else { -x[i + shift - DEGREE] };
    (0..DEGREE).map(|i| f64::from(x[i] * wrapped(i))).sum()
}

/// The covariance of two coefficients of eu − e′s + e″ that lie `shift` apart.
fn covariance(secret: &ClueSecret, error: &[i16], shift: usize) -> f64 {
    let own = if shift == 0 { 0.25 } else { 0.0 };
    autocorrelation(error, shift) * WEIGHT as f64 / DEGREE as f64
        + autocorrelation(secret.coefficients(), shift) * 0.25
        + own
}

#[test]
fn reduction_is_right_on_its_whole_domain() {
    for x in -(1 << 16)..=1 << 16 {
        assert_eq!(i32::from(poly::reduce(x)), x.rem_euclid(509));
    }
    assert_eq!([0, 254, 255, 508].map(centre), [0, 254, -254, -1]);
}

#[test]
fn products_are_negacyclic() {
    let mut random = stream("product");
    let (a, s) = (*Clue::decoy(&mut random).a(), random.fixed_weight::<DEGREE>(WEIGHT));
    let mut expected = [0i32; DEGREE];
    for (i, j) in (0..DEGREE).flat_map(|i| (0..DEGREE).map(move |j| (i, j))) {
        let term = i32::from(a[i]) * i32::from(s[j]);
        expected[(i + j) % DEGREE] += if i + j < DEGREE { term } else { -term };
    }
    assert_eq!(
        poly::Multiplicand::new(&a).sample(&s, &[0; DEGREE]),
        expected.map(|x| x.rem_euclid(509) as u16)
    );
}

#[test]
fn secrets_have_the_exact_weight_at_uniform_places() {
    let mut random = stream("weight");
    let (mut uses, mut balance) = ([0i32; DEGREE], 0i32);
    for _ in 0..4000 {
        let secret = random.fixed_weight::<DEGREE>(WEIGHT);
        assert_eq!(secret.iter().filter(|&&x| x != 0).count(), WEIGHT);
        uses.iter_mut().zip(secret.iter()).for_each(|(uses, &x)| *uses += i32::from(x * x));
        balance += secret.iter().map(|&x| i32::from(x)).sum::<i32>();
    }
    // Five standard deviations of 27.4 and of 716.
    assert!(uses.iter().all(|uses| (uses - 1000).abs() < 137));
    assert!(balance.abs() < 3580);
}

#[test]
fn errors_are_the_sum_of_two_draws() {
    let mut random = stream("errors");
    let mut counts = [0f64; 5];
    for _ in 0..2048 {
        sample::errors::<DEGREE>(&mut random).iter().for_each(|&e| counts[(e + 2) as usize] += 1.0);
    }
    for (count, in_256) in counts.into_iter().zip([1.0, 28.0, 198.0, 28.0, 1.0]) {
        let expected: f64 = in_256 * 4096.0;
        assert!((count - expected).abs() < 5.0 * expected.sqrt(), "{counts:?}");
    }
}

#[test]
fn key_errors_are_bounded_but_not_fixed() {
    let mut random = stream("norms");
    let secret = ClueSecret::generate(&mut random);
    let norm = |_| autocorrelation(&key_error(&secret, &secret.clue_key(&mut random)), 0) as i32;
    let norms: std::collections::BTreeSet<i32> = (0..200).map(norm).collect();
    assert!(norms.len() > 15 && norms.last() <= Some(&128), "{norms:?}");
}

#[test]
fn real_clues_have_the_modelled_covariance() {
    let mut random = stream("covariance");
    let secret = ClueSecret::generate(&mut random);
    let key = secret.clue_key(&mut random);
    let phases: Vec<[i16; KEPT]> =
        (0..20_000).map(|_| *secret.decrypt(&key.clue(&mut random))).collect();
    for j in 0..KEPT {
        let measured = phases.iter().map(|p| f64::from(p[0] * p[j])).sum::<f64>() / 20_000.0;
        let modelled = covariance(&secret, &key_error(&secret, &key), j * STRIDE);
        assert!((measured - modelled).abs() < 2.5, "{j}: {measured} against {modelled}");
    }
}

#[test]
fn a_strangers_clues_decrypt_to_uniform_values() {
    let mut random = stream("stranger");
    let key = ClueSecret::generate(&mut random).clue_key(&mut random);
    let secret = ClueSecret::generate(&mut random);
    let mut counts = [0f64; 509];
    for _ in 0..509 * 4 {
        secret
            .decrypt(&key.clue(&mut random))
            .iter()
            .for_each(|&x| counts[(x + 254) as usize] += 1.0);
    }
    let chi_squared: f64 = counts.iter().map(|count| (count - 64.0).powi(2) / 64.0).sum();
    assert!((380.0..650.0).contains(&chi_squared), "{chi_squared}");
}

#[test]
fn encodings_round_trip() {
    let mut random = stream("encodings");
    let key = ClueSecret::generate(&mut random).clue_key(&mut random);
    assert_eq!((ClueKey::BYTES, Clue::BYTES), (608, 594));
    assert_eq!(ClueKey::from_bytes(&key.to_bytes()), Ok(key.clone()));
    assert!(ClueKey::from_bytes(&[0xff; 608]).is_err() && ClueKey::from_bytes(&[0; 607]).is_err());
    let extremes = [0, 508].map(|x| Clue::from_parts(&[x; DEGREE], &[x; KEPT]));
    for clue in extremes.into_iter().chain([key.clue(&mut random), Clue::blank()]) {
        assert_eq!(clue.to_bytes().len(), Clue::BYTES);
        assert_eq!(Clue::from_bytes(&clue.to_bytes()), clue);
        assert_eq!(Clue::from_bytes(&clue.to_uniform_bytes(658, &mut random)), clue);
        assert_eq!(Clue::from_packed(&clue.to_packed()), Ok(clue));
    }
    assert_eq!(Clue::from_bytes(&1020u16.to_le_bytes()).a()[..3], [2, 2, 0]);
}
