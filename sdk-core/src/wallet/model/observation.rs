//! **Observations**, which are what a sync learns. Tasks yield them, and
//! [`Ledger::apply`](super::Ledger::apply) takes them in order.
//!
//! The largest is a [`Page`] of the scan. It holds its [`Hit`]s, the outputs that may be the
//! account's, and a log of every nullifier in its blocks. So a note that is opened late is still
//! seen spent, as the draft's [Equal work] describes.
//!
//! [Equal work]: zcash_omr_protocol::drafts::detector_protocol#equal-work

use std::{collections::BTreeMap, ops::Range};

use zcash_omr_protocol::{
    Detail, PerPool, Record,
    compact::Output,
    paths::Branch,
    tree::{Node, PIECE_LEAVES, Tree},
};
use zcash_protocol::{TxId, consensus::BlockHeight};

use super::{Heights, Parent, PreviewPage, Terms, Unconfirmed, is_in_tree};
use crate::{
    Pool,
    decrypt::{Reach, Trial},
    note::{Note, Place},
};

pub(crate) type BlockHash = [u8; 32];

/// One thing that a sync has learnt.
pub(crate) enum Observation {
    /// The block that a wallet's time of birth stands for.
    Birthday(BlockHeight),
    /// The chain cannot have reached the birthday.
    BirthdayTooLate,
    /// The blocks above this one left the chain.
    Fork(BlockHeight),
    /// The previewed blocks above this one left the chain, or could do so unnoticed.
    PreviewFork(BlockHeight),
    /// The blocks above this one are to be covered again, for a recovery.
    Rewind(BlockHeight),
    /// A page of the scan.
    Page(Box<Page>),
    /// A page of the preview.
    Preview(Box<PreviewPage>),
    /// What came of asking for some scanned blocks' memos and recipients.
    Details(Details),
    /// Whether the scan has reached a fresh tip.
    Tip { is_reached: bool },
    /// The anchor and the fee rate for the tip that the scan or the preview has just reached.
    Terms(Box<Terms>),
    /// All of the mempool.
    Mempool(Vec<Unconfirmed>),
}

impl Observation {
    pub(crate) fn hits(&self) -> &[Hit] {
        match self {
            Self::Page(page) => &page.hits,
            Self::Preview(page) => &page.hits,
            _ => &[],
        }
    }

    pub(crate) fn hits_mut(&mut self) -> &mut [Hit] {
        match self {
            Self::Page(page) => &mut page.hits,
            Self::Preview(page) => &mut page.hits,
            _ => &mut [],
        }
    }

    pub(crate) fn ends_preview(&self) -> bool {
        matches!(self, Self::Preview(page) if page.is_last)
    }

    /// The tree nodes that it proves.
    pub(crate) fn parents(&self) -> Vec<(Pool, &[Parent])> {
        let (public, private): (_, Vec<_>) = match self {
            Self::Page(page) => (&page.parents, page.pieces().collect()),
            Self::Preview(page) => (&page.parents, page.branches().collect()),
            _ => return Vec::new(),
        };
        public.iter().map(|(pool, parents)| (pool, &parents[..])).chain(private).collect()
    }
}

/// The hits that held a note.
pub(crate) fn opened(hits: &[Hit]) -> impl Iterator<Item = (&Hit, &Opened)> {
    hits.iter().filter_map(|hit| match &hit.verdict {
        Verdict::Opened(opened) => Some((hit, &**opened)),
        _ => None,
    })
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
    /// Every node that it completes, but for whole pieces' roots and what is below them.
    pub(crate) parents: PerPool<Vec<Parent>>,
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

    /// The whole pieces that hold its notes. One that the page cuts has another root, and needs none.
    fn pieces(&self) -> impl Iterator<Item = (Pool, &[Parent])> {
        opened(&self.hits).filter_map(|(hit, Opened { parents, .. })| {
            let (pool, root) = (hit.place.pool, parents.last()?);
            is_in_tree(&self.closing[pool], &self.parents[pool], root.address, &root.node)
                .then_some((pool, &parents[..]))
        })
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

/// The answer to a request for the memos and recipients in some scanned blocks.
pub(crate) struct Details {
    pub(crate) heights: Heights,
    /// The outputs that came, by their numbers. `None` is one that the detector garbled.
    pub(crate) outputs: BTreeMap<u64, Option<Detail>>,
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

/// An output that passed trial decryption's cheap filter, and so may be a note of the account's.
/// Opening it gives the verdict.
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
            source: Source::Record {
                ciphertext: Box::new(record.ciphertext),
                clue,
                branch: Box::default(),
            },
            verdict: Verdict::Waiting,
        }
    }

    pub(crate) fn is_waiting(&self) -> bool {
        matches!(self.verdict, Verdict::Waiting)
    }
}

/// Where a hit came from, with the tree nodes that came with it.
#[derive(Clone)]
pub(crate) enum Source {
    /// A compact block. `piece` has zeros for the leaves that are outside its page.
    Block { number: u64, piece: Box<[Node; PIECE_LEAVES]> },
    /// A detector. `branch` is zeros until the output's piece has come.
    Record { ciphertext: Box<[u8; 580]>, clue: Option<[u8; 32]>, branch: Box<Branch> },
}

/// Whether a hit has been opened, and what it held.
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
    /// What its piece or its branch hashes to, from the leaves up. Nothing has been checked of it yet.
    pub(crate) parents: Vec<Parent>,
}
