//! What a wallet is told.

use serde::Deserialize;
use zcash_omr::{Digest, SyncOptions};

/// Where a wallet starts, and whom it believes.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct WalletSettings {
    pub(super) birthday: u32,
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
