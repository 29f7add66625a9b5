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
    Run { progress: Option<SyncPlace> },
    /// Write it before polling on.
    Save { save: SaveHead },
    /// The snapshot has changed.
    Show,
    /// The same, and a preview has just ended.
    Previewed,
    /// Nothing until a response is given.
    Wait { progress: Option<SyncPlace> },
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
///
/// - `"checking"`: asking the servers for their view of the chain.
/// - `"downloading"`: downloading all of a range's memos, or the markers that show its spends.
/// - `"detecting"`: getting a digest, the detector's encrypted answer to which payments are ours.
/// - `"fetching"`: fetching items without showing the detector which.
/// - `"uploading"`: uploading the constant digest's key.
/// - `"scanning"`: reading compact blocks.
///
/// @category Syncing
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Phase(&'static str);

/// How far one part of a sync has come, counted in the chain's shielded outputs.
///
/// @category Syncing
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ProgressPart {
    /// How many outputs are done. Within a page of a preview it is an estimate.
    done: u64,
    /// How many there are in all. It is 0 if this sync has no such part, or does not know yet.
    total: u64,
}

impl From<zcash_omr::Part> for ProgressPart {
    fn from(part: zcash_omr::Part) -> Self {
        Self { done: part.done, total: part.total }
    }
}

/// How far a sync has come.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct SyncPlace {
    /// What the sync is busy with.
    phase: Phase,
    /// The last block scanned, or during a preview the last one that it has covered.
    height: u32,
    /// The chain's tip, once that is known.
    tip_height: Option<u32>,
    /// The bytes of the constant digest's key that are still to upload.
    key_bytes_left: u64,
    /// The preview, which finds payments with clues, spends and tagged change ahead of the scan.
    preview: ProgressPart,
    /// The scan, which tries to decrypt every output.
    scan: ProgressPart,
    /// The fetching of memos.
    details: ProgressPart,
}

impl From<zcash_omr::Progress> for SyncPlace {
    fn from(progress: zcash_omr::Progress) -> Self {
        Self {
            phase: Phase(progress.phase.as_str()),
            height: progress.height,
            tip_height: progress.tip_height,
            key_bytes_left: progress.key_bytes_left,
            preview: progress.preview.into(),
            scan: progress.scan.into(),
            details: progress.details.into(),
        }
    }
}
