//! Ring arithmetic and BFV wire formats shared by the zcash-omr components.
//!
//! The client half ([`bfv`], [`exact`], [`slots`]) runs on the constant-time primitives of fhe.rs. It has
//! its own samplers and encodings because fhe.rs expands seeds in the transform domain, whose
//! order differs between its builds: here everything that is sent is in coefficient form.
//!
//! The server half (`fft`, `kernel`, `levelled`) replaces the loops that dominate a detector's profile with
//! ones on floating-point vectors and 32-bit limbs. It is variable-time, and only ever sees ciphertexts.

pub mod bfv;
pub mod bits;
pub mod exact;
#[cfg(feature = "server")]
pub mod fft;
#[cfg(feature = "server")]
pub mod kernel;
#[cfg(feature = "server")]
pub mod levelled;
#[cfg(feature = "oracle")]
pub mod oracle;
pub mod slots;
mod xof;

pub use xof::Xof;

/// Why bytes are not the ring object that they should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The object has a fixed size, and this is not it.
    #[error("expected {expected} bytes, got {actual}")]
    Length {
        /// The size that the parameters give.
        expected: usize,
        /// The size of the input.
        actual: usize,
    },
    /// A coefficient is not below its modulus.
    #[error("a coefficient is out of range")]
    Coefficient,
}

impl DecodeError {
    /// Checks that `bytes` has the expected length.
    pub fn check_length(bytes: &[u8], expected: usize) -> Result<(), Self> {
        let actual = bytes.len();
        if actual == expected { Ok(()) } else { Err(Self::Length { expected, actual }) }
    }
}
