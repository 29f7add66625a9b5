//! What a wallet is told.

use serde::Deserialize;
use zcash_omr::{Digest, Keys, SyncOptions, Wallet};

use crate::{Failure, Result};

/// Where a new wallet starts. Times are in seconds since 1970.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum Birthday {
    Height(u32),
    Time(u64),
    Now(u64),
}

impl Birthday {
    pub(super) fn new_wallet(self, keys: Keys) -> Wallet {
        match self {
            Self::Height(height) => Wallet::new(keys, height),
            Self::Time(time) | Self::Now(time) => Wallet::born_at(keys, time),
        }
    }

    /// Fails if a saved wallet may start too late for an app that gives this birthday. An earlier start
    /// misses nothing, and is what a rescan may have left.
    pub(super) fn check(self, saved: &Wallet) -> Result<()> {
        let start = saved.birthday();
        let problem = match self {
            Self::Height(height) if saved.awaits_birthday() => format!(
                "the saved wallet starts at a time, and has no height yet: open it with the birthday \
                 \"now\", and call rescan({height})"
            ),
            Self::Height(height) if height.max(1) < start => format!(
                "the saved wallet starts at height {start}: open it with that birthday, and call \
                 rescan({height})"
            ),
            Self::Time(time) if saved.birth_time().is_some_and(|born| time < born) => {
                "the saved wallet starts after that date: open it with the birthday \"now\", and call \
                 rescan with an earlier height"
                    .to_owned()
            }
            _ => return Ok(()),
        };
        Err(Failure::argument(problem))
    }
}

/// How many confirmations a note needs before it is spent. Its own block is the first.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Confirmations {
    /// For the account's own change. It is also how deep a send's anchor is, which everyone sees.
    pub(super) change: u32,
    /// For payments to the account.
    pub(super) others: u32,
}

/// Where a wallet starts, and whom it believes.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct WalletSettings {
    pub(super) birthday: Birthday,
    pub(super) confirmations: Option<Confirmations>,
    pub(super) detector: String,
    pub(super) lightwalletd: Option<String>,
    pub(super) trust_detector: bool,
}

/// How to sync. What is absent takes the core's default.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct SyncSettings {
    download_threshold: Option<u64>,
    batch: Option<usize>,
    /// The constant digest's, or none for the linear digest.
    capacity: Option<usize>,
    scan: Option<u64>,
    recover: bool,
    unsubscribe: bool,
    /// The clock, in seconds since 1970.
    now: u64,
}

impl SyncSettings {
    pub(super) fn options(self) -> SyncOptions {
        let mut options = SyncOptions::default();
        options.download_threshold = self.download_threshold.unwrap_or(options.download_threshold);
        options.batch = self.batch.unwrap_or(options.batch);
        options.digest =
            self.capacity.map_or(Digest::Linear, |capacity| Digest::Constant { capacity });
        options.scan = self.scan.unwrap_or(options.scan);
        options.recover = self.recover;
        options.unsubscribe = self.unsubscribe;
        options.now = Some(self.now);
        options
    }
}
