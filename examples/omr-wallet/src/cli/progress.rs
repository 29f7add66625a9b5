//! The progress of a sync, as one line for people.

use zcash_omr::Progress;

/// What the sync is waiting for, and how far it is with each part that it has.
pub fn line(progress: &Progress) -> String {
    if progress.key_bytes_left > 0 {
        return format!(
            "uploading the key, {} MB left",
            progress.key_bytes_left.div_ceil(1_000_000)
        );
    }
    let Progress { phase, preview, scan, details, .. } = progress;
    let mut line = phase.as_str().to_owned();
    for (name, part) in [("preview", preview), ("scan", scan), ("details", details)] {
        if let Some(percent) = part.done.saturating_mul(100).checked_div(part.total) {
            line += &format!(", {name} {percent}%");
        }
    }
    line
}
