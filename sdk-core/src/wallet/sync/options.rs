//! A sync's settings.

use pirana::MAX_BATCH;
use zcash_omr_protocol::{MARKER_ITEMS, PAGE_OUTPUTS, PAGE_ROWS};

use super::Operators;
use crate::{Network, Result, error::error};

/// How the detector finds a wallet's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Digest {
    /// Under 5 bytes a row in a long range, and then a private fetch, under fresh keys. The default.
    Linear,
    /// One round whose size does not depend on the number of rows, with the linear digest for the
    /// rows after the last full batch of 32,768.
    ///
    /// The wallet uploads a 35 MB key once, and **the detector can link all of its syncs** by it.
    /// Until the detector has worked through the range, a sync gets
    /// [`DetectorUnavailable`](crate::ErrorCode::DetectorUnavailable).
    Constant {
        /// The most matches in a page of 2^19 rows, from 1 to 256. More leave the page as a gap,
        /// until the scan passes it.
        capacity: usize,
    },
    /// The same on a toy ring, from which anyone can read the clue secret.
    #[cfg(feature = "insecure")]
    InsecureConstant {
        /// As for [`Self::Constant`].
        capacity: usize,
    },
}

/// How to sync. The detector can tell settings apart, so the defaults are the most private choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyncOptions {
    /// Up to this many new outputs, the wallet downloads them all for their memos. Beyond, it fetches its
    /// own privately, and what does not fit the batch becomes a gap. The default of 1,600 is about where
    /// the download outweighs the fetch.
    ///
    /// With `u64::MAX`, as a shop should set, there are no gaps, and the clue secret is never used. With
    /// 0 every sync starts with a preview.
    pub download_threshold: u64,
    /// The rows fetched after each digest, and the notes opened between two requests, from 1 to 1,024.
    /// The default of 64 leaves 50 payments room for false matches. Tagged change has a fetch of its own, of
    /// half as many. A fetch of memos takes 128 or 256, or this if it is more.
    pub batch: usize,
    /// Whether to fill the first of the wallet's gaps, by downloading its range whole. A clue-only account
    /// scans a range that lacks notes, whatever [`Self::scan`] says.
    ///
    /// **The detector sees which range that is**, and a dishonest one can cause a gap to test whose an
    /// output is. So never set it by default or in a loop: let the user decide.
    pub recover: bool,
    /// The digest with which the preview finds payments with clues.
    pub digest: Digest,
    /// The most outputs that one sync scans, rounded up to whole pages. By default there is no limit.
    ///
    /// An app with a scan of its own sets 0. Its payments then come from the preview, and its
    /// balance is not final.
    pub scan: u64,
    /// Whether to have the detector delete this wallet's subscription to the constant digest first, with
    /// its key. That links this sync to the subscription. It goes with [`Digest::Linear`].
    pub unsubscribe: bool,
    /// The servers that the app has for this wallet.
    pub operators: Operators,
    /// The app's clock, in seconds since 1970, by which an old tip counts as stale. Without it the
    /// wallet goes by the detector's.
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
    /// The same with smaller pages, so that a test's short chain has many.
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
