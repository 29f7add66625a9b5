//! The loops that multiply transforms, and sum the products.

use super::{
    Complex, Point,
    vector::{Arithmetic, Kernel, Vector},
};

pub(super) struct AddProduct<'a, V: Vector> {
    pub(super) sum: &'a mut [Point<V>],
    pub(super) points: &'a [Point<V>],
    pub(super) factor: &'a [Complex<V::Float>],
}

impl<V: Vector> Kernel<V> for AddProduct<'_, V> {
    #[inline(always)]
    fn run(self, on: impl Arithmetic<V>) {
        for ((sum, x), y) in self.sum.iter_mut().zip(self.points).zip(self.factor) {
            let (re, im) = (on.splat(y.re), on.splat(y.im));
            sum.re = on.sub_product(on.add_product(sum.re, x.re, re), x.im, im);
            sum.im = on.add_product(on.add_product(sum.im, x.re, im), x.im, re);
        }
    }
}

/// One summand of [`Fft::add_inner_product`](super::Fft::add_inner_product), at one point.
#[derive(Clone, Copy, Default)]
pub struct Term<F> {
    /// The place of the point that is multiplied.
    pub source: usize,
    /// The values of c₀ and c₁ that multiply it.
    pub ciphertext: [Complex<F>; 2],
}

pub(super) struct AddInnerProduct<'a, V: Vector> {
    pub(super) sums: [&'a mut [Point<V>]; 2],
    pub(super) points: &'a [Point<V>],
    pub(super) terms: &'a [Term<V::Float>],
}

impl<V: Vector> Kernel<V> for AddInnerProduct<'_, V> {
    #[inline(always)]
    fn run(self, on: impl Arithmetic<V>) {
        let Self { sums: [sums0, sums1], points, terms } = self;
        let terms = terms.chunks_exact(terms.len() / sums0.len());
        for ((sum0, sum1), terms) in sums0.iter_mut().zip(sums1).zip(terms) {
            // Eight separate sums keep the multipliers busy, and lose less precision than one long one.
            let mut parts = [[V::default(); 4]; 2];
            for Term { source, ciphertext } in terms {
                let x = &points[*source];
                for ([re_re, im_im, re_im, im_re], y) in parts.iter_mut().zip(ciphertext) {
                    let (re, im) = (on.splat(y.re), on.splat(y.im));
                    *re_re = on.add_product(*re_re, x.re, re);
                    *im_im = on.add_product(*im_im, x.im, im);
                    *re_im = on.add_product(*re_im, x.re, im);
                    *im_re = on.add_product(*im_re, x.im, re);
                }
            }
            for (sum, [re_re, im_im, re_im, im_re]) in [sum0, sum1].into_iter().zip(parts) {
                sum.re = on.add(sum.re, on.sub(re_re, im_im));
                sum.im = on.add(sum.im, on.add(re_im, im_re));
            }
        }
    }
}
