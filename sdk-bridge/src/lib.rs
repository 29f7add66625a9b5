//! The core in terms that any binding can carry: strings, bytes and JSON.
//!
//! The WASM and mobile crates wrap each item here in a line or two, and the TypeScript in `ts/`
//! calls either. Amounts cross as decimal strings, notes as hex, and seeds and PCZTs only as bytes.
//! This is no public API.

#[cfg(feature = "directory")]
mod directory;
mod keys;
mod sending;
#[cfg(feature = "vault")]
mod vault;
mod wallet;

#[cfg(feature = "directory")]
pub use directory::LookUp;
pub use keys::Keys;
use rand_core::{CryptoRng, UnwrapErr};
pub use sending::{
    attach_clues, carrier_requirements, op_return_script, parse_payment, payment_uri,
    remove_clue_key,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
#[cfg(feature = "vault")]
pub use vault::Vault;
pub use wallet::Wallet;
use zcash_omr::{ErrorCode, Request};

/// An error as it crosses the boundary.
#[derive(Debug)]
pub struct Failure {
    /// The name of an [`ErrorCode`], or `internal`.
    pub code: &'static str,
    /// The cause, for people.
    pub message: String,
}

/// The result of a call across the boundary.
pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    fn argument(message: impl ToString) -> Self {
        Self { code: ErrorCode::InvalidArgument.as_str(), message: message.to_string() }
    }

    /// A failure that is not the caller's doing.
    pub fn internal(message: impl ToString) -> Self {
        Self { code: "internal", message: message.to_string() }
    }
}

impl From<zcash_omr::Error> for Failure {
    fn from(error: zcash_omr::Error) -> Self {
        Self { code: error.code().as_str(), message: error.to_string() }
    }
}

fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(Failure::argument)
}

/// The operating system's randomness.
fn rng() -> Result<impl CryptoRng> {
    getrandom::u32().map_err(|cause| {
        Failure::internal(format!("this platform gives no secure randomness: {cause}"))
    })?;
    Ok(UnwrapErr(getrandom::SysRng))
}

/// A request but for its body, with the fields of `progress`, as JSON.
fn step_json(request: &Request, mut progress: Value) -> String {
    progress["method"] = json!(request.method);
    progress["path"] = json!(request.path);
    progress["maxResponseBytes"] = json!(request.max_response_bytes);
    progress.to_string()
}

fn body(request: Option<&Request>) -> Vec<u8> {
    request.map(|request| request.body.clone()).unwrap_or_default()
}

fn memo_json(memo: &zcash_omr::Memo) -> (Option<&str>, String) {
    (memo.text(), hex::encode(memo.as_bytes()))
}
