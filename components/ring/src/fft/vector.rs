//! The vectors that transforms run on, and their arithmetic on each instruction set.

use std::ops::Neg;

use crate::kernel::Isa;

/// Eight polynomials side by side, with 24 bits of precision.
pub type Single = [f32; 8];
/// Four polynomials side by side, with 53.
pub type Double = [f64; 4];

/// One coefficient, or one value, of several polynomials: each has a **lane**.
pub trait Vector: Copy + Default + Send + Sync {
    /// What a lane holds.
    type Float: Copy + Default + Send + Sync + Into<f64> + Neg<Output = Self::Float>;
    /// The number of lanes.
    const LANES: usize;

    /// The nearest value that a lane can hold.
    fn float(value: f64) -> Self::Float;

    /// Runs `kernel` on the best arithmetic that `isa` has.
    fn run(isa: Isa, kernel: impl Kernel<Self>);
}

/// A loop that is written once, and compiled for each [`Arithmetic`]. Mark `run` `#[inline(always)]`.
pub trait Kernel<V: Vector> {
    /// The loop.
    fn run(self, arithmetic: impl Arithmetic<V>);
}

/// Operations on each lane.
pub trait Arithmetic<V: Vector>: Copy {
    /// `x` in every lane.
    fn splat(self, x: V::Float) -> V;
    /// The first [`Vector::LANES`] of these integers.
    fn widen(self, integers: &[i16]) -> V;
    /// x + y.
    fn add(self, x: V, y: V) -> V;
    /// x − y.
    fn sub(self, x: V, y: V) -> V;
    /// x·y.
    fn mul(self, x: V, y: V) -> V;
    /// sum + x·y.
    fn add_product(self, sum: V, x: V, y: V) -> V;
    /// sum − x·y.
    fn sub_product(self, sum: V, x: V, y: V) -> V;
}

/// What every processor of the target has: NEON, SSE2, or plain loops over the lanes.
#[derive(Clone, Copy)]
struct Portable;

macro_rules! vector {
    ($vector:ty, $float:ty, $lanes:literal, $wide:ty) => {
        impl Vector for $vector {
            type Float = $float;
            const LANES: usize = $lanes;

            fn float(value: f64) -> $float {
                value as $float
            }

            #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
            fn run(isa: Isa, kernel: impl Kernel<Self>) {
                #[cfg(target_arch = "x86_64")]
                if let Some(avx2) = isa.avx2 {
                    return avx2.vectorize(
                        #[inline(always)]
                        || kernel.run(avx2),
                    );
                }
                kernel.run(Portable)
            }
        }

        impl Arithmetic<$vector> for Portable {
            #[inline(always)]
            fn splat(self, x: $float) -> $vector {
                [x; $lanes]
            }

            #[inline(always)]
            fn widen(self, integers: &[i16]) -> $vector {
                let integers = &integers[..$lanes];
                std::array::from_fn(|lane| integers[lane].into())
            }

            #[inline(always)]
            fn add(self, x: $vector, y: $vector) -> $vector {
                (<$wide>::from(x) + <$wide>::from(y)).to_array()
            }

            #[inline(always)]
            fn sub(self, x: $vector, y: $vector) -> $vector {
                (<$wide>::from(x) - <$wide>::from(y)).to_array()
            }

            #[inline(always)]
            fn mul(self, x: $vector, y: $vector) -> $vector {
                (<$wide>::from(x) * <$wide>::from(y)).to_array()
            }

            #[inline(always)]
            fn add_product(self, sum: $vector, x: $vector, y: $vector) -> $vector {
                <$wide>::from(x).mul_add(y.into(), sum.into()).to_array()
            }

            #[inline(always)]
            fn sub_product(self, sum: $vector, x: $vector, y: $vector) -> $vector {
                <$wide>::from(x).mul_neg_add(y.into(), sum.into()).to_array()
            }
        }
    };
}

vector!(Single, f32, 8, wide::f32x8);
vector!(Double, f64, 4, wide::f64x4);

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::__m128i;

    use pulp::{cast, x86::V3};

    use super::{Arithmetic, Double, Single};

    #[inline(always)]
    fn widen_single(isa: V3, integers: &[i16]) -> Single {
        let integers: [i16; 8] = *integers.first_chunk().expect("one for each lane");
        cast(isa.avx._mm256_cvtepi32_ps(isa.avx2._mm256_cvtepi16_epi32(cast(integers))))
    }

    #[inline(always)]
    fn widen_double(isa: V3, integers: &[i16]) -> Double {
        let integers: [i16; 4] = *integers.first_chunk().expect("one for each lane");
        let integers: __m128i = isa.sse2._mm_set_epi64x(0, cast(integers));
        cast(isa.avx._mm256_cvtepi32_pd(isa.sse4_1._mm_cvtepi16_epi32(integers)))
    }

    macro_rules! arithmetic {
        ($vector:ty, $float:ty, $widen:ident, $splat:ident, $add:ident, $sub:ident, $mul:ident,
         $add_product:ident, $sub_product:ident) => {
            impl Arithmetic<$vector> for V3 {
                #[inline(always)]
                fn splat(self, x: $float) -> $vector {
                    cast(self.avx.$splat(x))
                }

                #[inline(always)]
                fn widen(self, integers: &[i16]) -> $vector {
                    $widen(self, integers)
                }

                #[inline(always)]
                fn add(self, x: $vector, y: $vector) -> $vector {
                    cast(self.avx.$add(cast(x), cast(y)))
                }

                #[inline(always)]
                fn sub(self, x: $vector, y: $vector) -> $vector {
                    cast(self.avx.$sub(cast(x), cast(y)))
                }

                #[inline(always)]
                fn mul(self, x: $vector, y: $vector) -> $vector {
                    cast(self.avx.$mul(cast(x), cast(y)))
                }

                #[inline(always)]
                fn add_product(self, sum: $vector, x: $vector, y: $vector) -> $vector {
                    cast(self.fma.$add_product(cast(x), cast(y), cast(sum)))
                }

                #[inline(always)]
                fn sub_product(self, sum: $vector, x: $vector, y: $vector) -> $vector {
                    cast(self.fma.$sub_product(cast(x), cast(y), cast(sum)))
                }
            }
        };
    }

    arithmetic! {
        Single, f32, widen_single, _mm256_set1_ps, _mm256_add_ps, _mm256_sub_ps, _mm256_mul_ps,
        _mm256_fmadd_ps, _mm256_fnmadd_ps
    }
    arithmetic! {
        Double, f64, widen_double, _mm256_set1_pd, _mm256_add_pd, _mm256_sub_pd, _mm256_mul_pd,
        _mm256_fmadd_pd, _mm256_fnmadd_pd
    }
}
