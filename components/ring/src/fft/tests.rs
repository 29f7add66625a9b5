//! Holds the transforms, on each instruction set, to exact arithmetic.

use super::*;
use crate::{Xof, exact::Ring};

const BOTH: fn() -> [Isa; 2] = || [Isa::PORTABLE, Isa::detect()];

/// Coefficients below `bound` in size, or all at that bound.
fn polynomial(degree: usize, bound: i64, is_extreme: bool, random: &mut Xof) -> Vec<i64> {
    let draw = |_| if is_extreme { -bound } else { random.below(2 * bound as u64) as i64 - bound };
    (0..degree).map(draw).collect()
}

fn interleave(polynomials: &[Vec<i64>]) -> Vec<i16> {
    let coefficient = |j: usize| polynomials.iter().map(move |lane| lane[j] as i16);
    (0..polynomials[0].len()).flat_map(coefficient).collect()
}

fn floats(polynomial: &[i64]) -> Vec<f64> {
    polynomial.iter().map(|&x| x as f64).collect()
}

fn product(x: &[i64], y: &[i64]) -> Vec<i64> {
    let ring = Ring::new(x.len());
    ring.multiply(&ring.factor(x), &ring.factor(y)).to_vec()
}

/// The error's root mean square, as a share of the exact result's.
fn relative_error(computed: impl Iterator<Item = f64>, exact: &[i64]) -> f64 {
    // The difference is taken in integers, since the exact value need not fit a float.
    let error = |(x, &exact): (f64, &i64)| (x.trunc() as i64 - exact) as f64 + x.fract();
    let errors: f64 = computed.zip(exact).map(|pair| error(pair).powi(2)).sum();
    (errors / exact.iter().map(|&x| (x as f64).powi(2)).sum::<f64>()).sqrt()
}

#[test]
fn the_exact_product_is_the_schoolbook_one() {
    let random = &mut Xof::new("test", &[]);
    let [x, y] = [1 << 15, 1 << 30].map(|bound| polynomial(1024, bound, false, random));
    let term = |k: usize, i: usize| if i <= k { x[i] * y[k - i] } else { -x[i] * y[1024 + k - i] };
    let expected: Vec<i64> = (0..1024).map(|k| (0..1024).map(|i| term(k, i)).sum()).collect();
    assert_eq!(product(&x, &y), expected);
}

fn multiplies_within<V: Vector + AsRef<[V::Float]> + AsMut<[V::Float]>>(precision: f64) {
    let random = &mut Xof::new("test", &[]);
    for (degree, is_extreme) in [(1024, false), (1024, true), (4096, false), (4096, true)] {
        let lanes: Vec<_> =
            (0..V::LANES).map(|_| polynomial(degree, 1 << 15, is_extreme, random)).collect();
        let factor = polynomial(degree, 1 << 23, is_extreme, random);
        let mut offsets = V::default();
        offsets.as_mut()[1] = V::float(3.0);
        for isa in BOTH() {
            let spectrum = Fft::<Double>::new(degree, isa).spectra(&[floats(&factor)]).remove(0);
            let narrow = |y: &Complex<f64>| Complex { re: V::float(y.re), im: V::float(y.im) };
            let fft = Fft::<V>::new(degree, isa);
            let (mut points, mut sum) = (fft.zero(), fft.zero());
            fft.forward(&interleave(&lanes), offsets, &mut points);
            fft.add_product(&mut sum, &points, &spectrum.iter().map(narrow).collect::<Vec<_>>());
            fft.backward(&mut sum);
            for (lane, stored) in lanes.iter().enumerate() {
                let meant: Vec<i64> = stored.iter().map(|x| x + 3 * i64::from(lane == 1)).collect();
                let computed = coefficients(&sum).map(|vector| vector.as_ref()[lane].into());
                let error = relative_error(computed, &product(&meant, &factor));
                assert!(error < 4.0 * precision, "{degree}, {isa:?}: {}", error / precision);
            }
        }
    }
}

#[test]
fn both_builds_multiply_to_within_four_units_in_the_last_place() {
    multiplies_within::<Single>(f32::EPSILON.into());
    multiplies_within::<Double>(f64::EPSILON);
}

#[test]
fn both_builds_of_the_inner_product_of_substitutions_round_to_the_exact_one() {
    const N: usize = 4096;
    let random = &mut Xof::new("test", &[]);
    let lanes: Vec<_> = (0..4).map(|_| polynomial(N, 1 << 15, false, random)).collect();
    let columns = [1, 5, 8189]
        .map(|exponent| (exponent, [(); 2].map(|()| polynomial(N, 1 << 20, false, random))));
    let exact = |lane: usize, half: usize| {
        let mut sum = vec![0; N];
        for (exponent, ciphertext) in &columns {
            let mut image = vec![0; N];
            for (power, &x) in lanes[lane].iter().enumerate() {
                image[power * exponent % N] = if power * exponent % (2 * N) < N { x } else { -x };
            }
            sum.iter_mut().zip(product(&image, &ciphertext[half])).for_each(|(sum, x)| *sum += x);
        }
        sum
    };
    for isa in BOTH() {
        let fft = Fft::<Double>::new(N, isa);
        let (mut points, mut sums) = (fft.zero(), [fft.zero(), fft.zero()]);
        fft.forward(&interleave(&lanes), [0.0; 4], &mut points);
        let columns = columns.each_ref().map(|(exponent, ciphertext)| {
            (fft.substitution(*exponent), fft.spectra(&ciphertext.each_ref().map(|c| floats(c))))
        });
        let terms = (0..N / 2).flat_map(|j| {
            (columns.iter()).map(move |(sources, c)| Term {
                source: sources[j],
                ciphertext: [c[0][j], c[1][j]],
            })
        });
        let terms: Vec<_> = terms.collect();
        fft.add_inner_product(sums.each_mut().map(|sum| &mut sum[..]), &points, &terms);
        for (half, sum) in sums.iter_mut().enumerate() {
            fft.backward(sum);
            for lane in 0..4 {
                assert!(coefficients(sum).map(|x| nearest(x[lane])).eq(exact(lane, half)));
            }
        }
    }
}
