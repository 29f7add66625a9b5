//! The two ways in which a table's runs are encoded.

use std::sync::LazyLock;

use omr::{compact::Clue, linear};
use omr_ring::kernel::Isa;

/// Indexes clues, and computes linear digests.
pub(crate) static LINEAR: LazyLock<linear::Detector> =
    LazyLock::new(|| linear::Detector::new(Isa::detect()));
/// Encodes entries, and answers private fetches.
pub(crate) static PIRANA: LazyLock<pirana::Server> =
    LazyLock::new(|| pirana::Server::new(Isa::detect()));

#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    /// Packed clues, for the linear digest.
    Clues,
    /// Entries of this many bytes, for private fetches.
    Entries(usize),
}

impl Encoding {
    pub(crate) fn item_bytes(self) -> usize {
        match self {
            Self::Clues => Clue::BYTES,
            Self::Entries(bytes) => bytes,
        }
    }

    pub(crate) fn run_items(self) -> u64 {
        match self {
            Self::Clues => linear::RUN_ROWS as u64,
            Self::Entries(_) => pirana::RUN_ENTRIES as u64,
        }
    }

    /// An encoded run is read, and checked, in this many blocks.
    pub(crate) fn run_blocks(self) -> usize {
        match self {
            Self::Clues => linear::RUN_BLOCKS,
            Self::Entries(bytes) => pirana::run_blocks(bytes),
        }
    }

    pub(crate) fn block_words(self) -> usize {
        match self {
            Self::Clues => linear::BLOCK_WORDS,
            Self::Entries(_) => pirana::BLOCK_WORDS,
        }
    }

    pub(crate) fn block_bytes(self) -> usize {
        self.block_words() * size_of::<i16>()
    }

    /// Encodes a run from its first items, end to end. The others are blank.
    pub(crate) fn encode(self, run: u64, items: &[u8]) -> Vec<i16> {
        match self {
            Self::Clues => {
                let clues = items.chunks_exact(Clue::BYTES).map(Clue::from_packed);
                let clues: Result<Vec<Clue>, _> = clues.collect();
                LINEAR.index(&clues.expect("the store packed them, and their checksums hold"))
            }
            Self::Entries(bytes) => PIRANA.encode(run, bytes, items),
        }
    }

    /// All of a run's items, end to end.
    pub(crate) fn decode(self, run: u64, words: &[i16]) -> Vec<u8> {
        match self {
            Self::Clues => {
                linear::Detector::clues(words).iter().flat_map(Clue::to_packed).collect()
            }
            Self::Entries(bytes) => PIRANA.decode(run, bytes, words),
        }
    }
}
