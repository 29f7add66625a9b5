//! The transform's loops.
//!
//! A real polynomial modulo X^N + 1 is a complex one modulo X^M − i, for M = N/2. The transform splits that
//! modulus down a binary tree, whose root is node 1. Node n holds a residue modulo X^len − w², and gives
//! those modulo X^(len/2) ∓ w to nodes 2n and 2n + 1, where w is `twiddles[n]`.

use super::{
    Complex, Point,
    vector::{Arithmetic, Kernel, Vector},
};

/// This many points fill half of an L1 cache, so each such part is finished before the next is begun.
const PART: usize = 256;

#[inline(always)]
fn splat<V: Vector>(on: impl Arithmetic<V>, w: Complex<V::Float>) -> Point<V> {
    Point { re: on.splat(w.re), im: on.splat(w.im) }
}

#[inline(always)]
fn times<V: Vector>(on: impl Arithmetic<V>, x: Point<V>, w: Point<V>) -> Point<V> {
    Point {
        re: on.sub_product(on.mul(x.re, w.re), x.im, w.im),
        im: on.add_product(on.mul(x.re, w.im), x.im, w.re),
    }
}

/// x + y and x − y.
#[inline(always)]
fn cross<V: Vector>(on: impl Arithmetic<V>, x: Point<V>, y: Point<V>) -> (Point<V>, Point<V>) {
    (
        Point { re: on.add(x.re, y.re), im: on.add(x.im, y.im) },
        Point { re: on.sub(x.re, y.re), im: on.sub(x.im, y.im) },
    )
}

/// Splits each residue of `LEN` points in four. The first is that of `node`.
#[inline(always)]
fn quarter<V: Vector, const LEN: usize>(
    on: impl Arithmetic<V>,
    twiddles: &[Complex<V::Float>],
    points: &mut [Point<V>],
    node: usize,
) {
    let children = twiddles[2 * node..].as_chunks::<2>().0;
    let residues = points.as_chunks_mut::<LEN>().0.iter_mut();
    for ((x, &w), &[left, right]) in residues.zip(&twiddles[node..]).zip(children) {
        let (w, left, right) = (splat(on, w), splat(on, left), splat(on, right));
        for i in 0..LEN / 4 {
            let (j, k, l) = (i + LEN / 4, i + LEN / 2, i + LEN / 4 * 3);
            let (a, c) = cross(on, x[i], times(on, x[k], w));
            let (b, d) = cross(on, x[j], times(on, x[l], w));
            (x[i], x[j]) = cross(on, a, times(on, b, left));
            (x[k], x[l]) = cross(on, c, times(on, d, right));
        }
    }
}

/// Where [`Forward`] takes its coefficients from.
pub(super) enum Input<'a, V> {
    /// Interleaved integers, and what to add to those of each lane.
    Integers(&'a [i16], V),
    /// The points themselves.
    InPlace,
}

pub(super) struct Forward<'a, V: Vector> {
    pub(super) twiddles: &'a [Complex<V::Float>],
    pub(super) input: Input<'a, V>,
    /// 512 or 2,048 of them.
    pub(super) points: &'a mut [Point<V>],
}

impl<V: Vector> Kernel<V> for Forward<'_, V> {
    #[inline(always)]
    fn run(self, on: impl Arithmetic<V>) {
        let Self { twiddles, input, points } = self;
        let (count, w) = (points.len(), splat(on, twiddles[1]));
        let (low, high) = points.split_at_mut(count / 2);
        match input {
            Input::Integers(integers, offsets) => {
                let size = integers.len() / 4;
                let part = |i: usize| integers[i * size..][..size].chunks_exact(V::LANES);
                let pairs = (part(0).zip(part(2))).zip(part(1).zip(part(3)));
                for ((low, high), ((x_re, x_im), (y_re, y_im))) in
                    low.iter_mut().zip(high).zip(pairs)
                {
                    let x = Point {
                        re: on.add(on.widen(x_re), offsets),
                        im: on.add(on.widen(x_im), offsets),
                    };
                    let y = Point {
                        re: on.add(on.widen(y_re), offsets),
                        im: on.add(on.widen(y_im), offsets),
                    };
                    (*low, *high) = cross(on, x, times(on, y, w));
                }
            }
            Input::InPlace => {
                for (low, high) in low.iter_mut().zip(high) {
                    (*low, *high) = cross(on, *low, times(on, *high, w));
                }
            }
        }
        if count > 2 * PART {
            quarter::<V, { 4 * PART }>(on, twiddles, points, 2);
        }
        for (part, node) in points.chunks_exact_mut(PART).zip(count / PART..) {
            quarter::<V, PART>(on, twiddles, part, node);
            quarter::<V, { PART / 4 }>(on, twiddles, part, 4 * node);
            quarter::<V, { PART / 16 }>(on, twiddles, part, 16 * node);
            quarter::<V, { PART / 64 }>(on, twiddles, part, 64 * node);
        }
    }
}

pub(super) struct Backward<'a, V: Vector> {
    pub(super) twiddles: &'a [Complex<V::Float>],
    pub(super) points: &'a mut [Point<V>],
}

impl<V: Vector> Kernel<V> for Backward<'_, V> {
    #[inline(always)]
    fn run(self, on: impl Arithmetic<V>) {
        let Self { twiddles, points } = self;
        let count = points.len();
        for level in (0..count.ilog2()).rev() {
            let len = count >> level;
            for (residue, w) in points.chunks_exact_mut(len).zip(&twiddles[1 << level..]) {
                let inverse = splat(on, Complex { re: w.re, im: -w.im });
                let (low, high) = residue.split_at_mut(len / 2);
                for (low, high) in low.iter_mut().zip(high) {
                    let (sum, difference) = cross(on, *low, *high);
                    (*low, *high) = (sum, times(on, difference, inverse));
                }
            }
        }
        let scale = on.splat(V::float(1.0 / count as f64));
        for point in points {
            *point = Point { re: on.mul(point.re, scale), im: on.mul(point.im, scale) };
        }
    }
}
