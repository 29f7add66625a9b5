//! *Leap: A Fast, Lattice-based OPRF With Application to Private Set Intersection*.
//!
//! A client learns the SPRING-BCH PRF of its inputs under a server's key, and the server learns only
//! how many there were. The proof is for semi-honest parties, on a heuristic Ring-LWR assumption.
//!
//! | Server | | Client |
//! |---|---|---|
//! | `server::Offer::new` | base OT → | |
//! | `server::Offer::accept` | ← base OT, OT extension | [`client::Material::new`] |
//! | `server::Material::subset_sum` | ⇄ | [`client::Material::start`] |
//! | `server::Ole::respond` | ⇄ | [`client::SubsetSum::respond`] |
//! | `server::Rounding::respond` | ⇄ | [`client::Ole::respond`], [`client::Rounding::finish`] |
//!
//! Preprocessed material that served two inputs would show the server how they differ, and the client
//! the key. So no state can be copied or saved, and each step consumes it:
//!
//! ```compile_fail,E0382
//! fn twice(material: leap::client::Material) {
//!     let _ = material.start(&[b"first"]);
//!     let _ = material.start(&[b"second"]);
//! }
//! ```

pub mod client;
mod ot;
pub mod psi;
#[cfg(feature = "server")]
pub mod server;
mod spring;
mod steps;

use omr_ring::DecodeError;
pub use ot::{OFFER_BYTES, preprocessing_bytes};
#[cfg(feature = "server")]
pub use spring::Key;
pub use spring::Output;
pub use steps::{STEPS, Step};

/// What is wrong with the other party's message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It has the wrong size or form.
    #[error(transparent)]
    Malformed(#[from] DecodeError),
    /// The client did not use one list of choices throughout the OT extension.
    #[error("the OT extension fails its consistency check")]
    Inconsistent,
}

#[cfg(test)]
mod tests;
