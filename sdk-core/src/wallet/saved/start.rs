//! What a state's first bytes show, before the rest is read.

use zcash_omr_protocol::checked;

use super::{
    MAX_BYTES, damaged,
    envelope::{MAGIC, VERSION},
};
use crate::{Result, Wallet, error::error};

impl Wallet {
    /// How much of a state [`Self::check_saved`] needs: the first piece's header.
    pub const SAVED_START_BYTES: usize = MAGIC.len() + 1 + 4 + 4;

    /// Fails if [`Self::restore`] would refuse every state of `length` bytes that starts so. A storage can
    /// then refuse a large file without reading it.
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
