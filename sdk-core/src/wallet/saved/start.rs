//! Checks a saved state by its length and first bytes, before the rest is read.
//!
//! The format is in no draft.

use zcash_omr_protocol::checked;

use super::{
    MAX_BYTES, damaged,
    envelope::{MAGIC, VERSION},
};
use crate::{Result, Wallet, error::error};

impl Wallet {
    /// How many of a saved state's first bytes [`Self::check_saved`] needs.
    pub const SAVED_START_BYTES: usize = MAGIC.len() + 1 + 4 + 4;

    /// Checks a saved state by its `length` and its first [`Self::SAVED_START_BYTES`] bytes, so
    /// that a storage can refuse a large file without reading it all. A state that passes may still
    /// fail in [`Self::restore`].
    ///
    /// # Errors
    ///
    /// - [`TooLarge`](crate::ErrorCode::TooLarge) if `length` is over 1 GiB.
    /// - [`InvalidState`](crate::ErrorCode::InvalidState) if the bytes do not start a wallet's
    ///   state, are damaged, or are from a later release.
    pub fn check_saved(start: &[u8], length: u64) -> Result<()> {
        if length > MAX_BYTES as u64 {
            return Err(error!(TooLarge, "the saved state is over the limit of 1 GiB"));
        }
        match start.strip_prefix(MAGIC) {
            None => Err(error!(InvalidState, "this is not a saved zcash-omr wallet")),
            Some([1, ..]) => Ok(()),
            Some([version, ..]) if *version > VERSION => Err(error!(
                InvalidState,
                "the saved state has format {version}, from a later release: upgrade to open it"
            )),
            Some(_) => {
                start.get(..Self::SAVED_START_BYTES).and_then(checked).map(drop).ok_or_else(damaged)
            }
        }
    }
}
