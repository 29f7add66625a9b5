//! Where a wallet's state is kept.

use std::io;

use zcash_omr::{Save, Wallet};

use crate::{Error, Result};

/// A place for one wallet's state, which is a string of encrypted bytes.
///
/// A [`StateFile`](crate::StateFile) keeps it on disk, and a `Vec<u8>` in memory. To keep it elsewhere, as
/// in a database, implement [`Self::write`], and give the stored bytes to [`Wallet::open`] at the next
/// start.
pub trait Storage: Send {
    /// Cuts the stored state to its first `save.keep` bytes, and appends `save.bytes`. It must return only
    /// once the result would survive a power cut.
    ///
    /// If `keep` is 0, the state is being replaced, and a crash must leave either the old one or the new
    /// one. Otherwise a crash may leave only the first part of the new bytes, but none of the old ones
    /// after it.
    fn write(&mut self, save: &Save) -> io::Result<()>;

    /// Saves what has changed outside a sync. Call it after [`Wallet::acknowledge`] or [`Wallet::rescan`].
    /// It writes nothing if nothing has changed.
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
