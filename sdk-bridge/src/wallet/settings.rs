//! What a wallet is told.

use serde::Deserialize;
use zcash_omr::{Digest, SyncOptions};

/// Where a new wallet starts. Times are in seconds since 1970.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum Birthday {
    Height(u32),
    Time(u64),
    Now(u64),
}

impl From<Birthday> for zcash_omr::Birthday {
    fn from(birthday: Birthday) -> Self {
        match birthday {
            Birthday::Height(height) => Self::Height(height),
            Birthday::Time(time) => Self::Time(time),
            Birthday::Now(now) => Self::Now(now),
        }
    }
}

/// How many confirmations a note needs before it is spent. Its own block is the first.
///
/// @category Wallet
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Confirmations {
    /// The number for the account's own change. It also sets how old a block each send refers to as
    /// its anchor. Everyone sees that, so an unusual number makes the wallet's transactions stand
    /// out.
    pub(super) change: u32,
    /// The number for payments to the account.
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
