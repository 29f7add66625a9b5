//! The core in terms that any binding can carry: strings, bytes and JSON.
//!
//! The WASM and mobile crates wrap each item here in a line or two, and the TypeScript in `ts/`
//! calls either. Amounts cross as decimal strings, notes as hex, and seeds and PCZTs only as bytes.
//! This is no public API.

mod keys;
mod sending;
mod wallet;

pub use keys::Keys;
pub use sending::{
    attach_clues, carrier_requirements, op_return_script, parse_payment, payment_uri,
    remove_clue_key,
};
use serde::de::DeserializeOwned;
pub use wallet::Wallet;
use zcash_omr::ErrorCode;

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

fn memo_json(memo: &zcash_omr::Memo) -> (Option<&str>, String) {
    (memo.text(), hex::encode(memo.as_bytes()))
}
