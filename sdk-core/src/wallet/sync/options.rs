/// How to sync. The detector can tell settings apart, so the defaults are the most private choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyncOptions {
    /// A range with at most this many records is downloaded whole and trial-decrypted, with no key
    /// sent. That also finds payments without clues. The default of 1,600 is about where the
    /// records outweigh a detection key and a fetch; 0 always uses the digest.
    pub download_threshold: u64,
    /// The rows fetched from each page of 2^19, from 1 to 1,024. The default of 64 is the most
    /// that the same answer size allows, and leaves 50 payments room for false matches.
    pub batch: usize,
    /// Whether to go on, after reaching the tip, to fetch pending rows and redo damaged ranges.
    ///
    /// **The detector sees this**: it learns which pages overflowed, and by how many batches. A
    /// detector can cause a gap on purpose to test a guess, so let the user decide.
    pub recover: bool,
}

impl Default for SyncOptions {
    fn default() -> Self {
        Self { download_threshold: 1600, batch: 64, recover: false }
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
}

impl Phase {
    /// The phase's name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Checking => "checking",
            Self::Downloading => "downloading",
            Self::Detecting => "detecting",
            Self::Fetching => "fetching",
        }
    }
}

/// How far a sync has come. None of it depends on what was decrypted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is waiting for.
    pub phase: Phase,
    /// The last block covered.
    pub height: u32,
    /// The detector's tip, once that is known.
    pub tip_height: Option<u32>,
    /// The bytes of the request bodies that have been answered.
    pub bytes_sent: u64,
    /// The bytes of the responses.
    pub bytes_received: u64,
}
