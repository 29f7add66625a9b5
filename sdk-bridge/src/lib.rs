//! The core in terms that any binding can carry: strings, bytes and JSON.
//!
//! The WASM and mobile crates wrap each item here in a line or two, and the TypeScript in `ts/`
//! calls either. Each JSON text is one struct or enum of this crate, whose TypeScript type is generated
//! into `ts/types.ts` with its comments. So those comments use JavaScript's names, and many are what
//! the packages' users read. Seeds, funds, PCZTs, bodies and saved state cross only as bytes.
//!
//! This is no public API.

mod carriers;
#[cfg(feature = "directory")]
mod directory;
mod failure;
mod http;
mod json;
mod keys;
mod phrases;
mod requests;
#[cfg(feature = "send")]
mod send;
#[cfg(all(test, feature = "directory", feature = "send", feature = "vault"))]
mod typescript;
#[cfg(feature = "vault")]
mod vault;
mod wallet;

pub use carriers::{attach_clues, carrier_requirements, op_return_script};
#[cfg(feature = "directory")]
pub use directory::LookUp;
pub use failure::{Failure, Result};
pub use keys::Keys;
pub use phrases::{new_phrase, seed_from_phrase};
use rand_core::{CryptoRng, UnwrapErr};
pub use requests::{parse_payment, payment_uri, remove_clue_key};
#[cfg(feature = "send")]
pub use send::{
    check_signed, combine_pczts, create_pczt, extract_outgoing, pczt_txid, prepare_prover,
    proposal_terms, propose, prove_pczt, sign_pczt,
};
#[cfg(feature = "vault")]
pub use vault::Vault;
pub use wallet::Wallet;
pub use zcash_omr::Job;
pub use zeroize::Zeroizing;

/// The operating system's randomness.
fn rng() -> Result<impl CryptoRng> {
    getrandom::u32().map_err(|cause| {
        Failure::internal(format!("this platform gives no secure randomness: {cause}"))
    })?;
    Ok(UnwrapErr(getrandom::SysRng))
}
