//! What a sync asks of its driver.

use serde::Serialize;

use crate::http::RequestHead;

/// The next thing to do in a sync.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Step {
    /// Send it beside any others, with the body that `takeBytes` gives.
    Send { request: RequestHead, progress: Option<SyncPlace> },
    /// Call `runJobs`.
    Run,
    /// Write it before polling on.
    Save { save: SaveHead },
    /// The snapshot has changed.
    Show,
    /// Nothing until a response is given.
    Wait,
    /// No sync is under way.
    Done,
}

/// A write to the storage, whose bytes `takeBytes` gives.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct SaveHead {
    /// How many of the stored bytes stay before them.
    pub(super) keep: u64,
}

/// What a sync is busy with.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Phase(&'static str);

/// How far a sync has come.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct SyncPlace {
    /// `scanning` reads compact blocks, `detecting` a digest, `fetching` makes a private fetch, and
    /// `downloading` takes memos whole.
    phase: Phase,
    /// The last block covered, or while scanning the last one scanned.
    height: u32,
    /// The chain's tip, once that is known.
    tip_height: Option<u32>,
    /// The bytes of the constant digest's key that are still to upload.
    key_bytes_left: u64,
}

impl From<zcash_omr::Progress> for SyncPlace {
    fn from(progress: zcash_omr::Progress) -> Self {
        Self {
            phase: Phase(progress.phase.as_str()),
            height: progress.height,
            tip_height: progress.tip_height,
            key_bytes_left: progress.key_bytes_left,
        }
    }
}
