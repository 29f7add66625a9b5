/// How the detector finds a wallet's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Digest {
    /// 18 bytes a row and then a private fetch, under fresh keys. The default.
    Linear,
    /// One round whose size does not depend on the number of rows, with the linear digest for the
    /// rows after the last full batch of 32,768.
    ///
    /// The wallet uploads a 35 MB key once, and **the detector can link all of its syncs** by it.
    /// Until the detector has worked through the range, a sync gets
    /// [`DetectorUnavailable`](crate::ErrorCode::DetectorUnavailable).
    Constant {
        /// The most matches in a page of 2^19 rows, from 1 to 256. More leave the page as a gap, to
        /// be recovered with a larger capacity or the linear digest.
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
    /// A range with at most this many records is downloaded whole and trial-decrypted, with no key
    /// sent. That also finds payments without clues. The default of 1,600 is about where the
    /// records outweigh a detection key and a fetch; 0 always uses the digest. Over 8,192 there can be
    /// several downloads, and the pauses between them hint at whether one held payments.
    pub download_threshold: u64,
    /// The rows fetched from each page of 2^19, from 1 to 1,024. The default of 64 is the most
    /// that the same answer size allows, and leaves 50 payments room for false matches.
    pub batch: usize,
    /// Whether to go on, after reaching the tip, to fill the first of the gaps that the wallet has
    /// when the sync starts.
    ///
    /// **The detector sees which page that is, and how many batches it takes.** A dishonest one can
    /// craft digests so that this tells it about ten bits of the clue secret each time. So never set it
    /// by default or in a loop: let the user decide.
    pub recover: bool,
    /// The digest for ranges that are not downloaded.
    pub digest: Digest,
    /// The rounds of private look-ups that follow any range that is not downloaded, from 0 to 16. Each
    /// checks a batch of notes and searches the transactions that spent them, so it follows a chain
    /// of change for one more link. The default is 4.
    ///
    /// With 0, as with an incoming viewing key, the wallet only finds payments.
    pub spend_rounds: usize,
    /// The notes checked, and the outputs searched, in each round, from 1 to 64. The default is 16.
    pub spend_batch: usize,
    /// Whether to run those rounds even after a download, for [`Balance::pending_notes`](crate::Balance).
    /// Set only then, it tells the detector that the wallet had more to do than its rounds allowed.
    pub look_up: bool,
    /// How many records to download and trial-decrypt after reaching the tip, rounded up to whole
    /// pages, from where the last scan stopped. That finds payments without clues, and fills gaps. The
    /// default is 0, and `u64::MAX` scans to the tip.
    pub scan: u64,
    /// Whether to have the detector delete this wallet's subscription to the constant digest first, with
    /// its key. That links this sync to the subscription. It goes with [`Digest::Linear`].
    pub unsubscribe: bool,
}

impl Default for SyncOptions {
    fn default() -> Self {
        Self {
            download_threshold: 1600,
            batch: 64,
            recover: false,
            digest: Digest::Linear,
            spend_rounds: 4,
            spend_batch: 16,
            look_up: false,
            scan: 0,
            unsubscribe: false,
        }
    }
}

/// What a sync is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The detector's view of the chain.
    Checking,
    /// A whole range of records.
    Downloading,
    /// A digest.
    Detecting,
    /// A private fetch.
    Fetching,
    /// The detector to store a chunk of the constant digest's key.
    Uploading,
    /// A page of the scan.
    Scanning,
    /// A private look-up of spends, change or witnesses.
    Tracking,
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
            Self::Tracking => "tracking",
        }
    }
}

/// How far a sync has come. None of it depends on what was decrypted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is waiting for.
    pub phase: Phase,
    /// The last block covered, or while scanning the last one scanned.
    pub height: u32,
    /// The detector's tip, once that is known.
    pub tip_height: Option<u32>,
    /// The bytes of the request bodies that have been answered.
    pub bytes_sent: u64,
    /// The bytes of the responses.
    pub bytes_received: u64,
    /// The bytes of the constant digest's key that are still to upload.
    pub key_bytes_left: u64,
}
