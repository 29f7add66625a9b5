//! Where a wallet's state is kept.

use std::io;

use zcash_omr::{Save, Wallet};

use crate::{Error, Result};

/// Keeps one wallet's state, which is encrypted: a [`StateFile`](crate::StateFile), a `Vec<u8>` in memory,
/// or an app's own.
pub trait Storage: Send {
    /// Durably makes the state its own first `save.keep` bytes, and then `save.bytes`.
    ///
    /// If `keep` is 0, a crash must leave the old state or the new one. Otherwise it may leave any start of
    /// the new bytes, but none of the old ones after them.
    fn write(&mut self, save: &Save) -> io::Result<()>;

    /// Saves what has changed outside a sync, as by [`Wallet::acknowledge`] or [`Wallet::rescan`].
    fn save_changes(&mut self, wallet: &mut Wallet) -> Result<()> {
        let Some(save) = wallet.save_changes() else { return Ok(()) };
        self.write(&save).map_err(|cause| {
            wallet.save_failed();
            Error::Save(cause)
        })
    }
}

impl Storage for Vec<u8> {
    fn write(&mut self, save: &Save) -> io::Result<()> {
        check_length(self.len() as u64, save)?;
        self.truncate(save.keep as usize);
        self.extend_from_slice(&save.bytes);
        Ok(())
    }
}

/// Fails unless a state of this length has all that `save` keeps.
pub(crate) fn check_length(length: u64, save: &Save) -> io::Result<()> {
    if length < save.keep {
        return Err(io::Error::other(format!(
            "the stored state has {length} bytes, and the wallet had saved {}",
            save.keep
        )));
    }
    Ok(())
}
