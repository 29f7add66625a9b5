//! The core in terms that any binding can carry: strings, bytes and JSON.
//!
//! The WASM and mobile crates wrap each item here in a line or two, and the TypeScript in `ts/`
//! calls either. Each JSON text is one struct or enum of this crate, whose TypeScript type is generated
//! into `ts/types.ts` with its comments. So those comments use JavaScript's names, and many are what
//! the packages' users read. Seeds, PCZTs, bodies and saved state cross only as bytes.
//!
//! This is no public API.

mod carriers;
#[cfg(feature = "directory")]
mod directory;
mod failure;
mod http;
mod json;
mod keys;
mod requests;
#[cfg(all(test, feature = "directory", feature = "vault"))]
mod typescript;
#[cfg(feature = "vault")]
mod vault;
mod wallet;

pub use carriers::{attach_clues, carrier_requirements, op_return_script};
#[cfg(feature = "directory")]
pub use directory::LookUp;
pub use failure::{Failure, Result};
pub use keys::Keys;
use rand_core::{CryptoRng, UnwrapErr};
pub use requests::{parse_payment, payment_uri, remove_clue_key};
#[cfg(feature = "vault")]
pub use vault::Vault;
pub use wallet::Wallet;
pub use zcash_omr::Job;

/// The operating system's randomness.
fn rng() -> Result<impl CryptoRng> {
    getrandom::u32().map_err(|cause| {
        Failure::internal(format!("this platform gives no secure randomness: {cause}"))
    })?;
    Ok(UnwrapErr(getrandom::SysRng))
}
