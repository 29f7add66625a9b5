//! What a sync learns. Tasks yield these, and [`Ledger::apply`](super::Ledger::apply) takes them in order.

use std::{collections::BTreeMap, ops::Range};

use zcash_omr_protocol::{
    PerPool, Record,
    compact::Output,
    tree::{Address, Node, PIECE_LEAVES, Tree},
};
use zcash_protocol::{TxId, consensus::BlockHeight};

use super::Heights;
use crate::{
    Pool,
    decrypt::{Reach, Trial},
    note::{Note, Place},
};

pub(crate) type BlockHash = [u8; 32];

pub(crate) enum Observation {
    /// The blocks above this one left the chain.
    Fork(BlockHeight),
    /// A page of the scan.
    Page(Box<Page>),
    /// What the detector alone says of some blocks.
    Detection(Detection),
    /// What came of asking for some scanned blocks' memos.
    Details(Details),
    /// Whether the scan has reached a fresh tip.
    Tip { is_reached: bool },
}

impl Observation {
    pub(crate) fn hits(&self) -> &[Hit] {
        match self {
            Self::Page(page) => &page.hits,
            Self::Detection(detection) => &detection.hits,
            _ => &[],
        }
    }

    pub(crate) fn hits_mut(&mut self) -> &mut [Hit] {
        match self {
            Self::Page(page) => &mut page.hits,
            Self::Detection(detection) => &mut detection.hits,
            _ => &mut [],
        }
    }
}

/// Consecutive blocks that have passed every check, and all that the wallet needs of them. Only `hits`
/// depends on the keys.
pub(crate) struct Page {
    pub(crate) heights: Heights,
    /// The hash of the block before.
    pub(crate) parent: BlockHash,
    /// The hashes of the last block, and of any before it that a reorg could reach.
    pub(crate) hashes: Vec<(BlockHeight, BlockHash)>,
    /// The trees' sizes before it.
    pub(crate) opening: PerPool<u64>,
    /// The trees after it.
    pub(crate) closing: PerPool<Tree>,
    /// Every complete node that a witness could need of it, but for those inside a whole piece.
    pub(crate) nodes: PerPool<Vec<(Address, Node)>>,
    pub(crate) transactions: Vec<Mined>,
    /// Every nullifier, sorted. Notes that are opened late are matched against it too.
    pub(crate) log: Vec<Revealed>,
    /// Of the keys that it was scanned with.
    pub(crate) reach: Reach,
    pub(crate) hits: Vec<Hit>,
}

impl Page {
    /// The transaction that revealed this nullifier, if one of the page's did.
    pub(crate) fn spender(&self, pool: Pool, nullifier: &[u8; 32]) -> Option<&Mined> {
        let wanted = (pool, Revealed::prefix(nullifier));
        let found = self.log.binary_search_by_key(&wanted, |entry| (entry.pool, entry.prefix));
        self.transactions.get(self.log[found.ok()?].transaction as usize)
    }
}

/// A transaction in a block.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Mined {
    pub(crate) txid: TxId,
    pub(crate) height: BlockHeight,
    /// Its block's, in seconds since 1970.
    pub(crate) time: u32,
    /// The numbers of its outputs, by which their details are fetched.
    pub(crate) outputs: Range<u64>,
}

/// A nullifier in a page's log.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Revealed {
    pub(crate) pool: Pool,
    /// With 96 bits, a million notes meet a billion nullifiers with a false match at 2^-46.
    pub(crate) prefix: [u8; 12],
    /// Its place in the page's list.
    pub(crate) transaction: u32,
}

impl Revealed {
    pub(crate) fn prefix(nullifier: &[u8; 32]) -> [u8; 12] {
        *nullifier.first_chunk().expect("32 bytes")
    }
}

/// A digest's page, or a download in its place.
pub(crate) struct Detection {
    pub(crate) heights: Heights,
    /// Only if no scan will follow.
    pub(crate) hashes: Vec<(BlockHeight, BlockHash)>,
    pub(crate) reach: Reach,
    pub(crate) hits: Vec<Hit>,
    pub(crate) shortfall: Option<Shortfall>,
    pub(crate) follow_up: FollowUp,
}

/// Why a digest's page may hold more payments.
#[derive(Clone, Copy)]
pub(crate) struct Shortfall {
    pub(crate) is_damage: bool,
    /// The matches that were not fetched, if the digest told.
    pub(crate) rows: Option<u32>,
}

/// When the scan will pass a detection's blocks, which decides what the app must hear of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FollowUp {
    ThisSync,
    LaterSync,
    Never,
}

pub(crate) struct Details {
    pub(crate) heights: Heights,
    /// Those of the wanted outputs that came, by their numbers.
    pub(crate) ciphertexts: BTreeMap<u64, [u8; 580]>,
    pub(crate) delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    Answered,
    /// The answer decrypted to garbage.
    Corrupt,
    /// The blocks are from before the detector's first.
    Unavailable,
}

/// An output that passed trial decryption's filter.
#[derive(Clone)]
pub(crate) struct Hit {
    pub(crate) place: Place,
    pub(crate) output: Output,
    pub(crate) trial: Trial,
    pub(crate) source: Source,
    pub(crate) verdict: Verdict,
}

impl Hit {
    /// One from a detector's record. A digest's comes with the hash of the clue that matched.
    pub(crate) fn from_record(record: &Record, clue: Option<[u8; 32]>, trial: Trial) -> Self {
        let Record { pool, height, txid, index, position, .. } = *record;
        Self {
            place: Place {
                pool,
                height: height.into(),
                txid: TxId::from_bytes(txid),
                index,
                position,
            },
            output: record.compact(),
            trial,
            source: Source::Record { ciphertext: Box::new(record.ciphertext), clue },
            verdict: Verdict::Waiting,
        }
    }

    pub(crate) fn is_waiting(&self) -> bool {
        matches!(self.verdict, Verdict::Waiting)
    }
}

#[derive(Clone)]
pub(crate) enum Source {
    /// A compact block. `piece` has zeros for the leaves that are outside its page.
    Block {
        number: u64,
        piece: Box<[Node; PIECE_LEAVES]>,
    },
    Record {
        ciphertext: Box<[u8; 580]>,
        clue: Option<[u8; 32]>,
    },
}

#[derive(Clone)]
pub(crate) enum Verdict {
    Waiting,
    NoNote,
    Opened(Box<Opened>),
}

#[derive(Clone)]
pub(crate) struct Opened {
    pub(crate) note: Note,
    /// `None` with an incoming viewing key.
    pub(crate) nullifier: Option<[u8; 32]>,
    /// The nodes of its piece, of which the root is the last.
    pub(crate) piece: Vec<(Address, Node)>,
}
