//! Vectorised arithmetic on polynomials of 32-bit residues, for servers.
//!
//! Each loop is written once and compiled twice, for AVX2 and for the baseline instruction set;
//! [`Isa`] picks one at run time.

mod limb;

pub use limb::{Limb, Term};

/// The instruction set that kernels run on.
#[derive(Clone, Copy, Debug)]
pub struct Isa {
    #[cfg(target_arch = "x86_64")]
    pub(crate) avx2: Option<pulp::x86::V3>,
}

impl Isa {
    /// What every processor of the target has.
    pub const PORTABLE: Self = Self {
        #[cfg(target_arch = "x86_64")]
        avx2: None,
    };

    /// The best that this processor has.
    pub fn detect() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            avx2: pulp::x86::V3::try_new(),
        }
    }

    /// Runs `body` compiled for this instruction set. Only code that is inlined into it gains, so
    /// mark the closure and what it calls `#[inline(always)]`, and capture constants by value.
    #[inline(always)]
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2 {
            return avx2.vectorize(body);
        }
        body()
    }
}
