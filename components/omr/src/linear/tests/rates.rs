//! How often a payment is missed, and how often a stranger's row matches.
//!
//! A miss is too rare to wait for, so it is measured by importance sampling. A clue's own u, e′ and e″ are drawn by
//! their real rules, each **tilted**: its probabilities are scaled by e^(⟨t, x⟩), for a vector t that pushes the
//! decrypted values x out of range. Weighting each miss by the ratio of the real probability to the tilted one gives
//! an unbiased estimate, whatever t is. Only the digest's noise is taken as Gaussian: it sums over 40,000 small terms
//! whose tails are all lighter than that.

use rand_for_fhe::{Rng, SeedableRng, rngs::SmallRng};
use rayon::prelude::*;

use super::*;
use crate::compact::{DEGREE as N, STRIDE, WEIGHT, tests::key_error};

/// The width of the range over which rounding spreads a value.
pub(super) const QUADRANT: f64 = MODULUS as f64 / 4.0;
/// The probabilities of a clue's errors, from −2 to 2.
const ERRORS: [f64; 5] = [1.0 / 256.0, 28.0 / 256.0, 198.0 / 256.0, 28.0 / 256.0, 1.0 / 256.0];

/// Draws a place in `weights`, and gives their sum too.
fn choose(weights: &[f64], rng: &mut SmallRng) -> (usize, f64) {
    let sum: f64 = weights.iter().sum();
    let mut left = rng.random::<f64>() * sum;
    let is_reached = |weight: &f64| {
        left -= weight;
        left < 0.0
    };
    (weights.iter().position(is_reached).unwrap_or(weights.len() - 1), sum)
}

/// A draw under a tilt, and the factor by which the tilt scaled the probabilities' sum.
struct Draw {
    value: f64,
    scale: f64,
}

/// One of a clue's errors.
fn error(tilt: f64, rng: &mut SmallRng) -> Draw {
    let (up, down) = (tilt.exp(), (-tilt).exp());
    let factors = [down * down, down, 1.0, up, up * up];
    let (place, scale) = choose(&std::array::from_fn::<_, 5, _>(|i| ERRORS[i] * factors[i]), rng);
    Draw { value: place as f64 - 2.0, scale }
}

/// A coefficient of u, which selection sampling makes non-zero with probability `density`.
fn ternary(density: f64, tilt: f64, rng: &mut SmallRng) -> Draw {
    let up = tilt.exp();
    let (place, scale) = choose(&[density / 2.0 / up, 1.0 - density, density / 2.0 * up], rng);
    Draw { value: place as f64 - 1.0, scale }
}

/// The digest's noise, and its rounding.
fn digest_error(variance: f64, tilt: f64, rng: &mut SmallRng) -> Draw {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    let normal = radius * (std::f64::consts::TAU * rng.random::<f64>()).cos();
    let rounding = match tilt * QUADRANT {
        0.0 => rng.random::<f64>() * QUADRANT,
        whole => (rng.random::<f64>() * whole.exp_m1()).ln_1p() / tilt,
    };
    let value = tilt * variance + normal * variance.sqrt() + rounding - QUADRANT / 2.0;
    Draw { value, scale: digest_scale(variance, tilt) }
}

fn digest_scale(variance: f64, tilt: f64) -> f64 {
    let half = tilt * QUADRANT / 2.0;
    (tilt * tilt * variance / 2.0).exp() * if tilt == 0.0 { 1.0 } else { half.sinh() / half }
}

/// The θ at which scaling each value's probability by e^(θ·score) makes `total` a typical score.
fn theta_for(variance: f64, total: i32) -> f64 {
    let gaussian = |x: i16| (-f64::from(x).powi(2) / (2.0 * variance)).exp();
    let density = |value: i16| (-63..=63).map(|rounding| gaussian(value - rounding)).sum();
    let values: Vec<(f64, f64)> =
        (0..250).map(|value| (score(value).into(), density(value))).collect();
    let is_enough = |theta: &f64| {
        let excess = |&(score, density): &(f64, f64)| {
            (KEPT as f64 * score - f64::from(total)) * density * (theta * score).exp()
        };
        values.iter().map(excess).sum::<f64>() > 0.0
    };
    (1..100).map(|step| f64::from(step) / (200.0 * variance)).find(is_enough).unwrap()
}

/// Misses under one key.
struct Sampler {
    /// What each coefficient of u adds to the 16 values of e·u − e′·s + e″, and then each of e′.
    effects: Vec<[f64; KEPT]>,
    noise_variance: f64,
    max_score: i32,
    /// The tilts that each value may get. These and the next two only make the sampling efficient.
    tilts: Vec<f64>,
    /// How often each is chosen.
    chances: Vec<f64>,
    /// Roughly the scale of one value's draws under each.
    scales: Vec<f64>,
}

/// A probability, and the standard error of its estimate.
#[derive(Clone, Copy, Debug)]
struct Estimate {
    mean: f64,
    error: f64,
}

impl Sampler {
    fn new(secret: &[i16], key_error: &[i16], noise_variance: f64, max_score: i32) -> Self {
        let effect = |factor: &[i16], i: usize| {
            std::array::from_fn(|j| match (j * STRIDE).checked_sub(i) {
                Some(power) => f64::from(factor[power]),
                None => -f64::from(factor[N + j * STRIDE - i]),
            })
        };
        let effects =
            [key_error, secret].into_iter().flat_map(|x| (0..N).map(move |i| effect(x, i)));
        // This mixture of tilts scales a value's probability by about e^(θ·score).
        let variance = 64.0 + noise_variance;
        let theta = theta_for(variance, max_score);
        let tilts: Vec<f64> = (-30..=30).map(|step| f64::from(step) * 0.04).collect();
        let scales: Vec<f64> = tilts.iter().map(|&tilt| digest_scale(variance, tilt)).collect();
        let chance = |(&tilt, scale): (&f64, &f64)| match tilt {
            0.0 => 1.0,
            _ => {
                let density = (-tilt * tilt / (4.0 * theta) - tilt.abs() * f64::from(SLACK)).exp();
                0.04 * scale * density / (4.0 * std::f64::consts::PI * theta).sqrt()
            }
        };
        let chances = tilts.iter().zip(&scales).map(chance).collect();
        Self { effects: effects.collect(), noise_variance, max_score, tilts, chances, scales }
    }

    /// One tilted row: its weight if it is missed, and otherwise zero.
    fn sample(&self, rng: &mut SmallRng) -> f64 {
        let picks: [usize; KEPT] = std::array::from_fn(|_| choose(&self.chances, rng).0);
        let tilts = picks.map(|pick| self.tilts[pick]);
        let (mut values, mut weight, mut wanted) = ([0.0; KEPT], 1.0, WEIGHT as f64);
        for (i, effect) in self.effects.iter().enumerate() {
            let tilt = effect.iter().zip(tilts).map(|(effect, tilt)| effect * tilt).sum();
            let draw =
                if i < N { ternary(wanted / (N - i) as f64, tilt, rng) } else { error(tilt, rng) };
            wanted -= draw.value.abs();
            weight *= draw.scale;
            values.iter_mut().zip(effect).for_each(|(value, effect)| *value += draw.value * effect);
        }
        for ((value, tilt), pick) in values.iter_mut().zip(tilts).zip(picks) {
            for draw in [error(tilt, rng), digest_error(self.noise_variance, tilt, rng)] {
                *value += draw.value;
                weight *= draw.scale;
            }
            // Any tilt can give this value, so each gets a share of its weight, and the shares sum to 1.
            let share =
                |k: usize| self.chances[k] * (self.tilts[k] * *value).exp() / self.scales[k];
            let chance = self.chances[pick] / self.chances.iter().sum::<f64>();
            let shares: f64 = (0..self.tilts.len()).map(share).sum();
            weight *= (-tilt * *value).exp() * share(pick) / shares / chance;
        }
        let total: i32 = values.iter().map(|value| score(value.round() as i16)).sum();
        if total > self.max_score { weight } else { 0.0 }
    }

    fn estimate(&self, samples: usize, seed: u64) -> Estimate {
        let (rng, count) = (&mut SmallRng::seed_from_u64(seed), samples as f64);
        let weights: Vec<f64> = (0..samples).map(|_| self.sample(rng)).collect();
        let mean = weights.iter().sum::<f64>() / count;
        let squares: f64 = weights.iter().map(|weight| (weight - mean).powi(2)).sum();
        Estimate { mean, error: squares.sqrt() / count }
    }
}

/// Each key gets a rough estimate, and the worst twenty a fine one.
#[test]
fn the_worst_of_1000_keys_misses_at_most_2_to_the_minus_30() {
    let mut random = Xof::new("test", &[b"misses"]);
    let mut key = |_| {
        let secret = ClueSecret::generate(&mut random);
        (key_error(&secret, &secret.clue_key(&mut random)), secret)
    };
    let keys: Vec<_> = (0..1000).map(&mut key).collect();
    let estimate = |number: usize, samples: usize| {
        let (error, secret) = &keys[number];
        Sampler::new(secret.coefficients(), error, NOISE_VARIANCE, MAX_SCORE)
            .estimate(samples, (number + samples) as u64)
    };
    let most = |Estimate { mean, error }: Estimate| (mean + 3.0 * error).log2();
    let mut rough: Vec<_> =
        (0..1000).into_par_iter().map(|key| (most(estimate(key, 400)), key)).collect();
    rough.sort_by(|a, b| b.0.total_cmp(&a.0));
    let fine: Vec<_> = rough[..20].par_iter().map(|&(_, key)| estimate(key, 10_000)).collect();
    let worst = fine.iter().max_by(|a, b| a.mean.total_cmp(&b.mean)).unwrap();
    println!(
        "the worst key misses 2^{:.1}, ±{:.0} %",
        worst.mean.log2(),
        100.0 * worst.error / worst.mean
    );
    assert!(rough[20].0 <= -30.0 && rough[999].0 > -45.0, "{:?}", (rough[20], rough[999]));
    assert!(fine.iter().all(|&estimate| most(estimate) <= -30.0), "{fine:?}");
}

/// With lower bounds on the score, real clues miss often enough to count.
#[test]
fn the_sampler_predicts_the_misses_of_real_clues_in_real_digests() {
    let mut board = Board::new(0, 1);
    let key = board.secret.clue_key(&mut board.random);
    let mut scores = Vec::new();
    for _ in 0..32 {
        board.clues = (0..2 * RUN_ROWS).map(|_| key.clue(&mut board.random)).collect();
        scores.extend(board.values().iter().map(|values| values.map(score).iter().sum::<i32>()));
    }
    for bound in [1500, 2000, 2500] {
        let counted = scores.iter().filter(|&&score| score > bound).count() as f64;
        let error = key_error(&board.secret, &key);
        // The variance that is measured for rows that are not crafted.
        let sampler = Sampler::new(board.secret.coefficients(), &error, 30.5, bound);
        let predicted = sampler.estimate(20_000, 0).mean * scores.len() as f64;
        println!("over {bound}: {counted} of {}, and {predicted:.0} predicted", scores.len());
        assert!(
            counted > 10.0
                && (counted - predicted).abs() < 0.1 * predicted + 3.0 * predicted.sqrt()
        );
    }
}

/// A stranger's clue decrypts to a uniform vector, so the rate is a count of lattice points.
#[test]
fn false_matches_are_at_most_2_to_the_minus_20() {
    let bound = MAX_SCORE as usize;
    let mut density = vec![0f64; bound + 1];
    density[0] = 1.0;
    for _ in 0..KEPT {
        let shifted = |total: usize, value: i16| {
            total.checked_sub(score(value) as usize).map_or(0.0, |rest| density[rest])
        };
        density = (0..=bound)
            .map(|total| (-254..=254).map(|value| shifted(total, value)).sum::<f64>() / 509.0)
            .collect();
    }
    let rate = density.iter().sum::<f64>().log2();
    println!("2^{rate:.2}");
    assert!((-21.0..=-20.5).contains(&rate), "2^{rate}");
}
