//! Where a wallet starts, and putting that right.

use super::{
    Wallet,
    model::{BirthdayStatus, Coverage},
    saved::{self, UNUSED_NEW},
};
use crate::{Keys, Result, error::error};

/// Where a wallet starts to look for payments. Times are in seconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Birthday {
    /// At this block.
    Height(u32),
    /// Some hours before this time. The first sync finds the block.
    Time(u64),
    /// The same with the clock's time, for an account that has never been paid. It never makes a saved
    /// wallet start later, and never replaces a height or a time, so an app can give it at every start.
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

    /// What a blank wallet's coverage becomes under this birthday, unless it stays as it is.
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
    /// The wallet in `saved`, or with none a new one that starts at `birthday`.
    ///
    /// A first sync that failed or was killed before it covered a block leaves nothing in the way: the wallet
    /// takes a [corrected birthday](Self::correct_birthday), and other keys start afresh. They can do so with
    /// [`Birthday::Now`] only if the failed wallet had that too.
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

    /// Stops any sync, and has a [blank](Self::is_blank) wallet start at `birthday`.
    ///
    /// A wallet that has synced, or was told to [rescan](Self::rescan), never starts later than it did. One
    /// that is not blank keeps its birthday, and an earlier height is an error.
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

    /// Whether a sync has refused the height or time that the wallet was given, as too late for the chain.
    pub fn is_birthday_too_late(&self) -> bool {
        let status = self.state().ledger.coverage.birthday_status;
        self.is_blank() && status == BirthdayStatus::TooLate
    }
}
