//! The progress of a sync, on standard error and only in a terminal.

use indicatif::{MultiProgress, ProgressBar};
use zcash_omr::Progress;

use super::terminal;

const PARTS: [&str; 3] = ["preview", "scan", "details"];

/// A line for what the sync is waiting for, and a bar for each of its parts. It clears itself when dropped.
pub struct Display {
    lines: MultiProgress,
    phase: ProgressBar,
    /// Each appears when the sync knows that it has that part.
    parts: [Option<ProgressBar>; 3],
}

impl Display {
    pub fn new() -> Self {
        let lines = MultiProgress::new();
        Self { phase: lines.add(terminal::spinner("checking")), lines, parts: Default::default() }
    }

    pub fn show(&mut self, progress: &Progress) {
        self.phase.set_message(match progress.key_bytes_left {
            0 => progress.phase.as_str().to_owned(),
            left => format!("uploading the key, {} MB left", left.div_ceil(1_000_000)),
        });
        let parts = [progress.preview, progress.scan, progress.details];
        for ((bar, name), part) in self.parts.iter_mut().zip(PARTS).zip(parts) {
            if part.total > 0 {
                let bar = bar.get_or_insert_with(|| self.lines.add(terminal::part_bar(name)));
                bar.set_length(part.total);
                bar.set_position(part.done);
            }
        }
    }

    pub fn show_payments(&self, count: usize) {
        self.phase.set_prefix(format!("(payments so far: {count})"));
    }

    /// Takes the lines away while `print` runs.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.lines.suspend(print);
    }
}
