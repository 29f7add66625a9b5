//! Counts how far a sync has come, for the app's progress display. The servers see none of this,
//! and it follows no draft.

use super::Session;

/// What a sync is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The servers' view of the chain.
    Checking,
    /// A download of a range's outputs with their memos, or of its markers: the few public bytes of
    /// each transaction that show a wallet its spends and its change.
    Downloading,
    /// A [`Digest`](crate::Digest), which says which clues are the account's.
    Detecting,
    /// A private fetch, in which the detector cannot see which items it returns.
    Fetching,
    /// The detector to store a chunk of the constant digest's key.
    Uploading,
    /// A page of compact blocks.
    Scanning,
}

impl Phase {
    /// The phase's name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Checking => "checking",
            Self::Downloading => "downloading",
            Self::Detecting => "detecting",
            Self::Fetching => "fetching",
            Self::Uploading => "uploading",
            Self::Scanning => "scanning",
        }
    }
}

/// How far a sync has come, from [`Wallet::progress`](crate::Wallet::progress).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is waiting for.
    pub phase: Phase,
    /// The last block scanned, or during the preview the last one that it has covered. It is 0
    /// until the birthday's block is known.
    pub height: u32,
    /// The block that the sync runs to, once that is known.
    pub tip_height: Option<u32>,
    /// The preview, which ends with funds that can be spent.
    pub preview: Part,
    /// The scan, which ends with a final balance.
    pub scan: Part,
    /// The memos of the scanned blocks.
    pub details: Part,
    /// The bytes in the bodies of this sync's requests that have been answered.
    pub bytes_sent: u64,
    /// The bytes in the bodies of this sync's responses.
    pub bytes_received: u64,
    /// The bytes of the constant digest's key that are still to upload.
    pub key_bytes_left: u64,
}

/// How far one part of a sync has come, in outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// The outputs that are done. Within a page of the preview it is an estimate.
    pub done: u64,
    /// The outputs in all. It is 0 while the sync has no such part, and grows if the chain does.
    pub total: u64,
}

/// The steps of a page of the preview, each by its rough share of the time, in thousandths.
#[derive(Clone, Copy)]
pub(super) enum Share {
    Digest = 200,
    Matches = 150,
    Markers = 170,
    TaggedChange = 140,
    Pieces = 80,
    Opening = 250,
}

/// What a sync counts its progress by.
#[derive(Default)]
pub(super) struct Meter {
    pub(super) preview: Part,
    /// The outputs in the preview's page, while it has one.
    pub(super) page_outputs: u64,
    pub(super) scan: Part,
    pub(super) detailed: u64,
}

impl Session {
    pub(in crate::wallet) fn progress(&self) -> Progress {
        let (public, state) = (self.public(), self.state());
        let Meter { preview, scan, detailed, .. } = public.meter;
        let is_previewing = preview.done < preview.total || self.options.scan == 0;
        let coverage = &public.coverage;
        let cursor = if is_previewing { coverage.cursor() } else { &coverage.scanned };
        Progress {
            phase: public.phase,
            height: if coverage.birth_time.is_some() { 0 } else { cursor.height.into() },
            tip_height: public.tip_height,
            preview,
            scan,
            details: Part { done: detailed, total: scan.total },
            bytes_sent: state.scheduler.bytes_sent,
            bytes_received: state.scheduler.bytes_received,
            key_bytes_left: public.key_bytes_left,
        }
    }

    pub(super) fn enter(&self, phase: Phase) {
        self.public().phase = phase;
    }

    /// Counts `count` of the `of` equal parts of a step as done, if a page of the preview is under way.
    pub(super) fn advance(&self, step: Share, count: u64, of: u64) {
        let meter = &mut self.public().meter;
        meter.preview.done += meter.page_outputs * step as u64 * count / (1000 * of.max(1));
    }

    /// Notes that a page of the preview is done, and that this many outputs are left.
    pub(super) fn end_page(&self, outputs_left: u64) {
        let preview = &mut self.public().meter.preview;
        preview.done = preview.total.saturating_sub(outputs_left);
    }

    /// Notes that this many more outputs are unscanned.
    pub(super) fn expect_scan(&self, outputs: u64) {
        let public = &mut *self.public();
        public.meter.scan.total = public.meter.scan.done + outputs.min(public.scan_budget);
    }

    pub(super) fn count_scanned(&self, outputs: usize) {
        let scan = &mut self.public().meter.scan;
        scan.done += outputs as u64;
        scan.total = scan.total.max(scan.done);
    }
}
