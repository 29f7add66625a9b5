//! What a wallet knows: the blocks that it has covered, and its transactions, notes and their evidence.
//!
//! Only [`Ledger::apply`] adds to it. None of these types is a stored format: those are in `saved`.

mod apply;
mod coverage;
mod heights;
mod observation;
mod tracked;
mod witnesses;

pub(crate) use coverage::{Boundary, Coverage, Cursor};
pub(crate) use heights::{HeightSet, Heights};
pub(crate) use observation::*;
pub(crate) use tracked::Tracked;
pub(crate) use witnesses::{Nodes, Witness, peak_level};
use zcash_protocol::{TxId, consensus::BlockHeight};
use zeroize::Zeroizing;

use super::EventKind;
use crate::{
    Payment, Pool,
    decrypt::{NoteKey, Reach},
    note::Note,
};

pub(crate) struct Ledger {
    pub(crate) coverage: Coverage,
    pub(crate) transactions: Tracked<TxId, Transaction>,
    pub(crate) notes: Tracked<NoteId, Received>,
    pub(crate) nodes: Nodes,
    /// In the order in which `recover` takes them.
    pub(crate) gaps: Vec<Hole>,
    /// Those that are not acknowledged, by id.
    pub(crate) events: Tracked<u64, EventKind>,
    pub(crate) next_event: u64,
    /// Of the constant digest's key and handle, once the wallet has subscribed.
    pub(crate) subscription_seed: Option<Zeroizing<[u8; 32]>>,
}

/// A transaction that paid the account or spent its notes.
#[derive(Clone, Default)]
pub(crate) struct Transaction {
    /// `None` while it is in no block that the scan has passed.
    pub(crate) mined: Option<Mined>,
    /// What the chain cannot give again, if this wallet sent it.
    pub(crate) sent: Option<Sent>,
}

#[derive(Clone)]
pub(crate) struct Sent {
    /// The transaction as it was broadcast.
    pub(crate) raw: Vec<u8>,
    pub(crate) expiry_height: BlockHeight,
}

/// A note's identity. Two Sapling notes can have one commitment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NoteId {
    pub(crate) pool: Pool,
    pub(crate) commitment: [u8; 32],
    pub(crate) position: u64,
}

impl NoteId {
    pub(crate) fn of(note: &Note) -> Self {
        Self { pool: note.place.pool, commitment: note.commitment, position: note.place.position }
    }
}

/// A note of the account's, and what has become of it.
#[derive(Clone)]
pub(crate) struct Received {
    pub(crate) note: Note,
    pub(crate) evidence: Evidence,
    /// `None` if it was found with an incoming viewing key.
    pub(crate) nullifier: Option<[u8; 32]>,
    pub(crate) spend: Option<Spend>,
    /// While the memo of a scanned note is unknown.
    pub(crate) memo_claim: Option<MemoClaim>,
    pub(crate) told: Told,
}

impl Received {
    /// Whether it counts in the balance and the history.
    pub(crate) fn is_counted(&self) -> bool {
        matches!(self.evidence, Evidence::Reported(_) | Evidence::Scanned)
    }

    pub(crate) fn is_scanned(&self) -> bool {
        matches!(self.evidence, Evidence::Scanned)
    }

    pub(crate) fn is_unmined(&self) -> bool {
        matches!(self.evidence, Evidence::Unmined)
    }

    /// Nothing depends on what became of a note of no value.
    pub(crate) fn is_unspent(&self) -> bool {
        self.spend.is_none() && self.note.value.is_positive()
    }

    /// Whether it is a scanned payment in these blocks whose memo is unknown.
    pub(crate) fn lacks_memo_in(&self, heights: &Heights) -> bool {
        self.is_scanned()
            && self.note.is_payment()
            && self.note.memo.is_none()
            && heights.contains(&self.note.place.height)
    }

    pub(crate) fn to_payment(&self) -> Payment {
        Payment { note: self.note.clone(), is_scanned: self.is_scanned() }
    }
}

/// Why the wallet believes that a note is at its place, from the weakest reason up.
#[derive(Clone)]
pub(crate) enum Evidence {
    /// It does not: the place is where the note was last seen. It is kept for its memo, and for what the
    /// app was told.
    Unmined,
    /// A digest found it, and nothing is known of its spend.
    Detected,
    /// It was in the balance before the scan started over, and stays there until the scan passes it. The
    /// witness is for as long as the wallet sees no later block.
    Reported(Option<Box<Witness>>),
    Scanned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Spend {
    pub(crate) height: BlockHeight,
    /// The scan always gives it.
    pub(crate) txid: Option<TxId>,
    /// Whether the transaction's change may still be missing, which the scan never leaves so.
    pub(crate) is_pending: bool,
}

/// What it takes to get a note's memo.
#[derive(Clone)]
pub(crate) struct MemoClaim {
    /// The number of its output.
    pub(crate) number: u64,
    pub(crate) key: NoteKey,
}

/// The last event that a payment has raised.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Told {
    Nothing,
    Note,
    Payment,
}

/// A [`Gap`](super::Gap), and what is missing in it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Hole {
    pub(crate) heights: Heights,
    pub(crate) missing: Missing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    Memos,
    /// A digest's matches: this many, if it told.
    Rows(Option<u32>),
}

impl Ledger {
    pub(crate) fn new(birthday: u32) -> Self {
        Self {
            coverage: Coverage::new(birthday),
            transactions: Tracked::default(),
            notes: Tracked::default(),
            nodes: Nodes::default(),
            gaps: Vec::new(),
            events: Tracked::default(),
            next_event: 1,
            subscription_seed: None,
        }
    }

    /// The notes that have this commitment, wherever they are said to be.
    pub(crate) fn twins(
        &self,
        pool: Pool,
        commitment: [u8; 32],
    ) -> impl Iterator<Item = &Received> {
        let at = |position| NoteId { pool, commitment, position };
        self.notes.range(at(0)..=at(u64::MAX)).map(|(_, received)| received)
    }

    /// The notes that pass `test`, oldest first.
    pub(crate) fn notes_where(&self, test: impl Fn(&Received) -> bool) -> Vec<&Received> {
        let mut notes: Vec<_> = self.notes.values().filter(|received| test(received)).collect();
        notes.sort_unstable_by_key(|received| received.note.chain_order());
        notes
    }

    /// Whether any of its maps has changed since it was last saved.
    pub(crate) fn has_changed(&self) -> bool {
        self.coverage.hashes.has_changed()
            || self.transactions.has_changed()
            || self.notes.has_changed()
            || self.nodes.0.has_changed()
            || self.events.has_changed()
    }

    pub(crate) fn mark_saved(&mut self) {
        self.coverage.hashes.mark_saved();
        self.transactions.mark_saved();
        self.notes.mark_saved();
        self.nodes.0.mark_saved();
        self.events.mark_saved();
    }

    pub(crate) fn raise(&mut self, event: EventKind) {
        self.events.insert(self.next_event, event);
        self.next_event += 1;
    }

    /// Prepares to go on under keys of this reach. If they show more than some that have covered blocks,
    /// the scan starts over, and meanwhile the wallet shows what it showed.
    pub(crate) fn adopt(&mut self, reach: Reach) {
        if self.coverage.reach.common(reach) != reach {
            self.coverage.uncover(self.coverage.birthday - 1);
            self.notes.edit_where(Received::is_scanned, |received| {
                received.evidence = Evidence::Reported(None);
            });
            self.gaps.clear();
        }
    }

    /// Forgets the chain from `height` on. The notes there keep their memos and what the app was told, for
    /// when the scan finds them again.
    pub(crate) fn rescan(&mut self, height: u32) {
        let fresh = Coverage::new(height);
        let last = fresh.scanned.height;
        self.coverage.roll_back(last);
        if fresh.birthday <= self.coverage.birthday {
            (self.coverage.birthday, self.coverage.scanned) = (fresh.birthday, fresh.scanned);
            self.coverage.hashes.remove_where(|_, _| true);
        }
        self.unmine_above(last);
    }
}
