//! A sync's settings. The defaults are those that the draft's [Request shapes] asks for, so that
//! wallets look alike to a detector.
//!
//! [Request shapes]: zcash_omr_protocol::drafts::detector_protocol#request-shapes

use pirana::MAX_BATCH;
use zcash_omr_protocol::{MARKER_ITEMS, PAGE_OUTPUTS, PAGE_ROWS};

use super::Operators;
use crate::{Network, Result, error::error};

/// How the preview learns which clues on the chain are the account's.
///
/// Each candidate clue is a **row**. A **digest** is the detector's encrypted answer, from which
/// the wallet alone can tell which rows match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Digest {
    /// The default. It takes under 5 bytes for each row of a long range, and a private fetch of the
    /// matches follows. Both use fresh keys, so the detector cannot link one sync to another by
    /// them.
    Linear,
    /// One round that brings the matches themselves, and whose size does not depend on the number
    /// of rows. It covers whole batches of 32,768 rows, and the linear digest covers the rest.
    ///
    /// The wallet subscribes by uploading a 35 MB key once, and **the detector can link all of its
    /// syncs** by that. Until the detector has worked through the range, a sync gets
    /// [`DetectorUnavailable`](crate::ErrorCode::DetectorUnavailable).
    Constant {
        /// The most matches in a page of 2^19 rows, from 1 to 256. A page with more is a
        /// [`Gap`](crate::Gap) until the scan passes it.
        capacity: usize,
    },
    /// As [`Self::Constant`], for tests only. It uses a toy ring, from which anyone can read the
    /// clue secret.
    #[cfg(feature = "insecure")]
    InsecureConstant {
        /// As for [`Self::Constant`].
        capacity: usize,
    },
}

/// How to sync. Start from [`Self::default`], and set the fields that you need. The detector can
/// tell settings apart, so the defaults are the most private choice.
///
/// # When a preview runs
///
/// A sync starts with [a preview](crate::Wallet#what-a-sync-does) if any of these holds:
///
/// - over 32,768 outputs are unscanned, and that is more than `download_threshold`;
/// - `download_threshold` is 0;
/// - `scan` is 0, or will stop the scan short of the tip.
///
/// If the preview fails, has more matches than `batch`, or is skipped because a server is stale,
/// the scan makes up for it with no call from the app. Where no scan follows, as for a clue-only
/// account, a failed preview fails the sync, and extra matches leave a [`Gap`](crate::Gap).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyncOptions {
    /// The most new outputs that the wallet downloads whole, for their memos. The default of 1,600
    /// is about where the download outweighs a private fetch.
    ///
    /// Beyond this, the wallet makes one private fetch for every 2^17 outputs. That has room for
    /// 128 memos, or 256 if it covers over 2^16 outputs. The largest payments come first, and then
    /// the outputs of sends that this wallet did not make. What does not fit becomes a
    /// [`Gap`](crate::Gap).
    ///
    /// A shop should set `u64::MAX`. Nothing then overflows, though a memo that the detector
    /// garbles or lacks still leaves a gap. With that setting and [`Digest::Linear`], the clue
    /// secret is never used.
    ///
    /// With 0, every sync starts with a preview.
    pub download_threshold: u64,
    /// How many matches each page of the preview fetches, newest first, from 1 to 1,024. The
    /// default of 64 has room for 50 payments beside the false matches. The page also fetches half
    /// as many tagged change notes. A value above 128 also enlarges the fetch of memos.
    ///
    /// It is also how many notes a long scan opens after every 2^17 outputs. That number is fixed
    /// so that the time between requests shows nothing. A wallet with more notes there shows the
    /// rest, and all that follows them, only as later batches get to them or the sync ends. Until
    /// then it keeps their pages in memory, so raise this for a busy account.
    pub batch: usize,
    /// Whether to fill the first of the wallet's [gaps](crate::Wallet::gaps). It is off by default.
    ///
    /// The wallet downloads the gap's range whole, at 837 bytes an output. For a gap of notes, a
    /// clue-only account scans the range instead, whatever [`Self::scan`] says. An ordinary account
    /// leaves such a gap to this sync's scan, if that will reach the tip.
    ///
    /// **The detector sees which range that is**, and a dishonest one can cause a gap to test whose
    /// an output is. So never set it by default or in a loop: let the user decide.
    pub recover: bool,
    /// The digest with which the preview finds payments with clues. The default is
    /// [`Digest::Linear`].
    pub digest: Digest,
    /// The most outputs that one sync scans, rounded up to whole pages. The next sync goes on from
    /// there. The default is `u64::MAX`, which is no limit.
    ///
    /// An app with a scan of its own sets 0. Its payments, their events and its spendable notes
    /// then come from the preview, on the detector's word. Unless the account is clue-only, its
    /// balance is never final.
    pub scan: u64,
    /// Whether to begin by having the detector delete this wallet's subscription to the constant
    /// digest, and its key. It is off by default, and needs [`Digest::Linear`]. The detector can
    /// link this sync to the subscription.
    pub unsubscribe: bool,
    /// The servers that the app has for this wallet. The default is [`Operators::Detector`], which
    /// a sync on mainnet refuses.
    pub operators: Operators,
    /// The app's clock, in seconds since 1970. The wallet uses it to tell whether the tip is stale,
    /// or the birthday in the future. The default is `None`, with which it goes by the detector's
    /// clock.
    pub now: Option<u64>,
    pub(in crate::wallet) page_sizes: PageSizes,
}

/// Where a long range is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::wallet) struct PageSizes {
    /// The outputs in one page of the scan, or in one download of details.
    pub(super) scan: u64,
    /// The outputs after which the scan fetches memos, and shows what it has.
    pub(super) stretch: u64,
    /// The rows and the outputs in one page of the preview.
    pub(super) preview: u64,
    /// The outputs in one download of markers, and in a page of the preview that is downloaded whole.
    pub(super) markers: u64,
}

impl Default for SyncOptions {
    fn default() -> Self {
        Self {
            download_threshold: 1600,
            batch: 64,
            recover: false,
            digest: Digest::Linear,
            scan: u64::MAX,
            unsubscribe: false,
            operators: Operators::Detector,
            now: None,
            page_sizes: PageSizes {
                scan: PAGE_OUTPUTS,
                stretch: 1 << 17,
                preview: PAGE_ROWS,
                markers: MARKER_ITEMS,
            },
        }
    }
}

impl SyncOptions {
    /// These options with smaller pages and stretches, so that a test's short chain has many.
    #[cfg(any(test, feature = "insecure"))]
    pub fn with_page_sizes(
        self,
        scan_outputs: u64,
        stretch_outputs: u64,
        preview_rows: u64,
    ) -> Self {
        let page_sizes = PageSizes {
            scan: scan_outputs,
            stretch: stretch_outputs,
            preview: preview_rows,
            markers: MARKER_ITEMS.min(2 * scan_outputs),
        };
        Self { page_sizes, ..self }
    }

    pub(super) fn check(&self, network: Network) -> Result<()> {
        if !(1..=MAX_BATCH).contains(&self.batch) {
            return Err(error!(
                InvalidArgument,
                "a batch must be 1 to {MAX_BATCH} entries, not {}", self.batch
            ));
        }
        if self.unsubscribe && self.digest != Digest::Linear {
            return Err(error!(
                InvalidArgument,
                "a sync that unsubscribes takes the linear digest"
            ));
        }
        self.operators.check(network)
    }
}
