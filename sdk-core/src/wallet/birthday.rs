//! Opens a wallet at its **birthday**, the first block that it looks at, and decides when a wrong
//! birthday may be corrected.
//!
//! These rules are in no draft. `sync::birthday` turns a time into a block.

use super::{
    Wallet,
    model::{BirthdayStatus, Coverage},
    saved::{self, UNUSED_NEW},
};
use crate::{Keys, Result, error::error};

/// Where a wallet starts to look for payments. It never finds one that was mined earlier.
///
/// A wrong birthday can be put right by [`Wallet::correct_birthday`] until the wallet has covered a
/// block, and [`Wallet::rescan`] can make it earlier at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Birthday {
    /// At the block with this height.
    ///
    /// The height may be a little ahead of the servers, and syncs then fail with
    /// [`Stale`](crate::ErrorCode::Stale) until they catch up. The allowance is one block for each
    /// 25 seconds of their tip's age, where that age is taken as at least 90 minutes and two hours
    /// are added. That makes 504 blocks at a fresh tip. With a greater height, a sync fails with
    /// [`BirthdayTooLate`](crate::ErrorCode::BirthdayTooLate).
    Height(u32),
    /// Some hours before this time, which is in seconds since 1970.
    ///
    /// The first sync finds the block. It takes the last multiple of 1,000 that is at least 100
    /// blocks below the tip, and that every server dates at least two hours before this time. A
    /// lone detector that starts later than that will do, if its first block is older than this
    /// time. A regtest chain whose clock is hours behind is scanned whole.
    ///
    /// With a time that is over a day ahead of the clock, a sync fails with
    /// [`BirthdayTooLate`](crate::ErrorCode::BirthdayTooLate).
    Time(u64),
    /// As [`Self::Time`], for an account that has never been paid. Give the clock's time.
    ///
    /// It never makes a saved wallet start later, and never replaces a height or a time that was
    /// given earlier, so an app can give it at every start.
    Now(u64),
}

impl Birthday {
    fn coverage(self) -> Coverage {
        match self {
            Self::Height(height) => Coverage::new(height),
            Self::Time(time) => Coverage::born_at(time),
            Self::Now(time) => {
                Coverage { birthday_status: BirthdayStatus::New, ..Coverage::born_at(time) }
            }
        }
    }

    /// The coverage of a blank wallet that is given this birthday, or `None` if it stays as it is.
    fn correct(self, old: &Coverage) -> Option<Coverage> {
        let given = self.coverage();
        if (given.birthday, given.birth_time) == (old.birthday, old.birth_time) {
            return None;
        }
        let is_new = old.birthday_status == BirthdayStatus::New;
        let is_too_high =
            old.birthday_status == BirthdayStatus::TooLate && old.birth_time.is_none();
        // With a time, the height is the latest that the wallet may start at.
        let (height, birth_time) = match self {
            Self::Height(_) | Self::Time(_) if !old.is_settled() => return Some(given),
            Self::Height(_) if given.birthday < old.birthday => (given.birthday, old.birth_time),
            Self::Time(time) if is_too_high || old.birth_time > Some(time) => {
                (old.birthday, Some(time))
            }
            // The clock has been set back.
            Self::Now(time) if is_new && old.birth_time > Some(time) => return Some(given),
            _ => return None,
        };
        let is_lowered = old.birthday_status == BirthdayStatus::Lowered;
        let birthday_status =
            if is_lowered { BirthdayStatus::Lowered } else { BirthdayStatus::AsGiven };
        Some(Coverage { birth_time, birthday_status, ..Coverage::new(height.into()) })
    }
}

/// Birthdays.
impl Wallet {
    /// Opens the wallet in `saved`, or makes a new one that starts at `birthday` if there is none.
    ///
    /// A saved wallet is read by [`Self::restore`], and then given `birthday` by
    /// [`Self::correct_birthday`]. So a first sync that failed or was killed before it covered a
    /// block leaves nothing in the way: the app can try again with another birthday.
    ///
    /// It can also try again with other keys, and then gets a new wallet. With [`Birthday::Now`]
    /// that works only if the failed wallet had `Now` too.
    ///
    /// # Errors
    ///
    /// Those of [`Self::restore`] and [`Self::correct_birthday`].
    pub fn open(keys: Keys, saved: Option<&[u8]>, birthday: Birthday) -> Result<Self> {
        if let Some(saved) = saved {
            match Self::restore(keys.clone(), saved) {
                Ok(mut wallet) => return wallet.correct_birthday(birthday).map(|()| wallet),
                Err(error) if !saved::is_unused(saved) => return Err(error),
                Err(_) if matches!(birthday, Birthday::Now(_)) && !saved.ends_with(UNUSED_NEW) => {
                    return Err(error!(
                        InvalidState,
                        "the saved state belongs to another account or network, which was given a birthday \
                         and never synced: to replace it, give a height or a date in place of \"now\""
                    ));
                }
                Err(_) => {}
            }
        }
        let wallet = Self::new(keys, 0);
        wallet.state().ledger.coverage = birthday.coverage();
        Ok(wallet)
    }

    /// Stops any sync, and has a [blank](Self::is_blank) wallet start at `birthday`. A wallet that
    /// is not blank keeps its birthday.
    ///
    /// A wallet that has synced, or was told to [rescan](Self::rescan), never starts later than it
    /// did, even if it is still blank.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorCode::InvalidArgument) if the wallet is not blank and
    /// `birthday` is a height before its own. Call [`Self::rescan`] for that.
    pub fn correct_birthday(&mut self, birthday: Birthday) -> Result<()> {
        self.stop_sync();
        if !self.is_blank() {
            return match (birthday, self.birthday()) {
                (Birthday::Height(height), start) if height.max(1) < start => Err(error!(
                    InvalidArgument,
                    "the saved wallet starts at height {start}: open it with that birthday, and call \
                     rescan({height})"
                )),
                _ => Ok(()),
            };
        }
        let state = &mut *self.state();
        if let Some(coverage) = birthday.correct(&state.ledger.coverage) {
            state.ledger.coverage = coverage;
            state.journal.detach();
        }
        Ok(())
    }

    /// Whether a sync has refused the wallet's height or time with
    /// [`BirthdayTooLate`](crate::ErrorCode::BirthdayTooLate), so that the app should ask for
    /// another.
    pub fn is_birthday_too_late(&self) -> bool {
        let status = self.state().ledger.coverage.birthday_status;
        self.is_blank() && status == BirthdayStatus::TooLate
    }
}
