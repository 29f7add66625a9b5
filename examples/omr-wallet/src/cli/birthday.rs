//! `--birthday`: a height, a date, or now.

use std::str::FromStr;

use anyhow::{Result, ensure};
use time::macros::{format_description, offset};
use time::{Date, OffsetDateTime, format_description::well_known::Rfc3339};
use zcash_omr::{Keys, Wallet};

use super::terminal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Birthday {
    Height(u32),
    /// Seconds since 1970.
    Time(u64),
    Now,
}

impl FromStr for Birthday {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("now") {
            return Ok(Self::Now);
        }
        if let Ok(height) = text.parse() {
            return Ok(Self::Height(height));
        }
        // A day begins first at UTC+14, so this misses no payment of that day, wherever the user was.
        let time = Date::parse(text, format_description!("[year]-[month]-[day]"))
            .map(|date| date.midnight().assume_offset(offset!(+14)))
            .or_else(|_| OffsetDateTime::parse(text, &Rfc3339))
            .map_err(|_| "write a block's height, a date as in 2026-12-31, or `now`")?;
        if time > OffsetDateTime::now_utc() {
            return Err("that is in the future");
        }
        Ok(Self::Time(time.unix_timestamp().try_into().unwrap_or(0)))
    }
}

impl Birthday {
    /// The saved wallet if it has this birthday or can take it, so that a command can be run again, as it was
    /// or corrected. With none, a new one.
    pub fn open(self, keys: Keys, saved: Option<&[u8]>) -> Result<Wallet> {
        let now = OffsetDateTime::now_utc().unix_timestamp().try_into().unwrap_or(0);
        let restored = saved.and_then(|saved| Wallet::restore(keys.clone(), saved).ok());
        let is_correction =
            saved.is_some() && restored.as_ref().is_none_or(Wallet::is_birthday_too_late);
        let birthday = match self {
            Self::Height(height) => zcash_omr::Birthday::Height(height),
            Self::Time(seconds) => zcash_omr::Birthday::Time(seconds),
            // Later runs need no --birthday, so this one corrects other keys or a birthday that is too late.
            // One that is too early for the detector may be right, and a later start could hide payments.
            Self::Now if is_correction => zcash_omr::Birthday::Time(now),
            Self::Now => zcash_omr::Birthday::Now(now),
        };
        let Some(synced) = restored.filter(|wallet| !wallet.is_blank()) else {
            return Ok(Wallet::open(keys, saved, birthday)?);
        };
        let height = synced.birthday();
        match self {
            // The genesis block has no outputs, so birthdays 0 and 1 are the same.
            Self::Height(wanted) => ensure!(
                wanted.max(1) == height,
                "the state file's birthday is {height}: drop --birthday, and use --rescan for an earlier one"
            ),
            // The state has only the height that its date gave.
            Self::Time(_) => terminal::note(&format!(
                "The state file starts at height {height}, whatever the date. --rescan looks further back."
            )),
            Self::Now => {}
        }
        Ok(synced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_starts_where_it_is_earliest_and_no_other_form_is_guessed() {
        const NEW_YEAR: u64 = 1_767_225_600;
        assert_eq!("2026-01-01".parse(), Ok(Birthday::Time(NEW_YEAR - 14 * 3_600)));
        assert_eq!("2026-01-01T01:00:00+01:00".parse(), Ok(Birthday::Time(NEW_YEAR)));
        assert_eq!([" 7", "Now"].map(str::parse), [Ok(Birthday::Height(7)), Ok(Birthday::Now)]);
        for text in ["01/02/2026", "2026-13-01", "3,500,000", "-1", "9999-01-01"] {
            assert!(text.parse::<Birthday>().is_err(), "{text}");
        }
    }
}
