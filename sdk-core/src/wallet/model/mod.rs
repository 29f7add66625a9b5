//! The **ledger**, which is all that a wallet knows: the blocks that it has covered, its
//! transactions and notes, and its [`Evidence`] for each note.
//!
//! What a sync learns from the servers enters as [`Observation`]s, through [`Ledger::apply`]. None
//! of these types is a stored format: those are in `saved`. The draft says what a wallet must keep
//! at the start of [Syncing].
//!
//! [Syncing]: zcash_omr_protocol::drafts::detector_protocol#syncing

mod apply;
mod coverage;
mod gaps;
mod observation;
mod payees;
mod preview_page;
mod previewed;
mod scanned;
mod sends;
mod tracked;
mod witnesses;

pub(crate) use coverage::{BirthdayStatus, Boundary, Coverage, Cursor, Previewed, Terms};
pub(crate) use gaps::{Hole, Missing};
pub(crate) use observation::*;
pub(crate) use payees::{Payees, Recovered};
pub(crate) use preview_page::*;
pub(crate) use sends::{Fate, Sends, Sent, Unconfirmed};
pub(crate) use tracked::Tracked;
pub(crate) use witnesses::{Anchor, Nodes, Parent, Witness, climb, is_in_tree, peak_level};
use zcash_omr_protocol::tree::Node;
use zcash_protocol::{TxId, consensus::BlockHeight};
use zeroize::Zeroizing;

use super::{Confirmations, EventKind};
use crate::{
    Payment, Pool,
    decrypt::{NoteKey, Reach},
    note::Note,
};

pub(crate) type Heights = std::ops::RangeInclusive<BlockHeight>;

/// All that a wallet knows.
pub(crate) struct Ledger {
    pub(crate) coverage: Coverage,
    pub(crate) transactions: Tracked<TxId, Transaction>,
    pub(crate) notes: Tracked<NoteId, Received>,
    pub(crate) nodes: Nodes,
    /// In the order in which `recover` takes them.
    pub(crate) gaps: Vec<Hole>,
    /// The events that are not acknowledged, by id.
    pub(crate) events: Tracked<u64, EventKind>,
    pub(crate) next_event: u64,
    /// The seed of the constant digest's key and handle, once the wallet has subscribed.
    pub(crate) subscription_seed: Option<Zeroizing<[u8; 32]>>,
    /// The account's transactions that the last sync found in the mempool. This and the two
    /// settings below are not saved.
    pub(crate) mempool: Vec<Unconfirmed>,
    pub(crate) confirmations: Confirmations,
    /// Whether the app wants an event when a payment has its confirmations.
    pub(crate) reports_confirmations: bool,
}

/// A transaction that paid the account or spent its notes.
#[derive(Clone, Default)]
pub(crate) struct Transaction {
    /// `None` while it is in no block that the scan has passed.
    pub(crate) mined: Option<Mined>,
    /// What the chain cannot give again, if this wallet sent it.
    pub(crate) sent: Option<Sent>,
    pub(crate) payees: Payees,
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
    /// Whether the preview of its block knew of it, and so matched it against the markers from there on.
    pub(crate) is_previewed: bool,
    /// `None` if it was found with an incoming viewing key.
    pub(crate) nullifier: Option<[u8; 32]>,
    pub(crate) spend: Option<Spend>,
    /// How to get the memo of a scanned note, for as long as that is unknown.
    pub(crate) memo_claim: Option<MemoClaim>,
    pub(crate) told: Told,
}

impl Received {
    /// Whether the app sees it.
    pub(crate) fn is_shown(&self, coverage: &Coverage) -> bool {
        match self.evidence {
            Evidence::Unmined => false,
            Evidence::Previewed => (coverage.previewed.as_ref()).is_some_and(|run| {
                (run.from..=run.shown_through).contains(&self.note.place.height)
            }),
            Evidence::Reported | Evidence::Scanned => true,
        }
    }

    /// The last block up to which the wallet would have seen it spent.
    pub(crate) fn watched_through(&self, coverage: &Coverage) -> Option<BlockHeight> {
        self.nullifier?;
        if let Some(run) = &coverage.previewed {
            let is_older = self.note.place.height < run.from;
            let has_met_markers =
                if is_older { run.follows_scan && self.is_scanned() } else { self.is_previewed };
            if has_met_markers {
                return Some(run.cursor.height);
            }
        }
        self.is_scanned().then_some(coverage.scanned.height)
    }

    pub(crate) fn is_scanned(&self) -> bool {
        self.evidence == Evidence::Scanned
    }

    pub(crate) fn is_unmined(&self) -> bool {
        self.evidence == Evidence::Unmined
    }

    pub(crate) fn is_in_no_spend(&self) -> bool {
        self.spend.is_none()
    }

    /// Nothing depends on what became of a note of no value.
    pub(crate) fn is_unspent(&self) -> bool {
        self.spend.is_none() && self.note.value.is_positive()
    }

    /// Whether it is a payment in these blocks whose memo is unknown.
    pub(crate) fn lacks_memo_in(&self, heights: &Heights) -> bool {
        !self.is_unmined()
            && self.note.is_payment()
            && self.note.memo.is_none()
            && heights.contains(&self.note.place.height)
    }

    pub(crate) fn to_payment(&self) -> Payment {
        Payment { note: self.note.clone(), is_scanned: self.is_scanned() }
    }
}

/// Why the wallet believes that a note is at its place, from the weakest reason up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// There is no reason: the place is only where the note was last seen. The note is kept for its
    /// memo, and for what the app was told.
    Unmined,
    /// A preview found it, and proved that it is in the tree.
    Previewed,
    /// The wallet showed it before going back to cover its block again, and keeps showing it until
    /// the scan passes it.
    Reported,
    /// The scan found it, or a clue-only account's preview did.
    Scanned,
}

/// The transaction that spent a note.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Spend {
    pub(crate) height: BlockHeight,
    /// Markers do not give it, so it may be unknown until the scan passes the block.
    pub(crate) txid: Option<TxId>,
    /// Whether the transaction may have change that is not found yet. It is never so after the
    /// scan.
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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Told {
    Nothing,
    Note,
    Payment,
    Confirmed,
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
            mempool: Vec::new(),
            confirmations: Confirmations::ONE,
            reports_confirmations: false,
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

    /// A note's siblings up to its peak after the last block that the wallet has seen, if it can be spent.
    pub(crate) fn siblings(&self, received: &Received) -> Option<Vec<Node>> {
        let (coverage, note) = (&self.coverage, &received.note);
        let is_current = received.watched_through(coverage) == Some(coverage.top());
        let trees = coverage.cursor().trees.as_ref().filter(|_| is_current)?;
        self.nodes.siblings(note, &trees[note.place.pool])
    }

    /// Prepares to go on under keys of this reach. If they show more than some that have covered blocks,
    /// the scan starts over. Unless they are clue-only, it goes back to the first block that it skipped.
    /// Meanwhile the wallet shows what it showed.
    pub(crate) fn adopt(&mut self, reach: Reach, is_clue_only: bool) {
        if self.coverage.reach.common(reach) != reach {
            self.hide_unwatched_notes();
            self.reopen_above(self.coverage.birthday - 1);
            self.coverage.uncover(self.coverage.birthday - 1);
            self.gaps.clear();
        } else if let Some(skipped) = self.coverage.first_skipped.filter(|_| !is_clue_only) {
            let gaps = self.gaps.iter().filter(|gap| gap.lacks_notes());
            let first = gaps.map(|gap| *gap.heights.start()).fold(skipped, BlockHeight::min);
            self.reopen_above(first - 1);
            self.coverage.rewind(first - 1);
        }
    }

    /// The notes that only the scan has found may be spent in the previewed blocks. Once the wallet forgets
    /// which blocks those were, it would count them beside their change.
    fn hide_unwatched_notes(&mut self) {
        let unwatched = self.notes.keys_where(|_, received| {
            received.is_scanned() && received.nullifier.is_some() && self.may_be_spent(received)
        });
        let before = self.marks();
        self.unmine(&|received| unwatched.contains(&NoteId::of(&received.note)));
        self.nodes.release(&before, &self.marks());
    }

    /// Forgets the chain from `height` on. The notes there keep their memos and what the app was told, for
    /// when the scan finds them again.
    pub(crate) fn rescan(&mut self, height: u32) {
        let (fresh, before) = (Coverage::new(height), self.marks());
        let last = fresh.scanned.height;
        self.remember_fates();
        self.mempool.clear();
        if self.coverage.birth_time.is_none() {
            self.coverage.rescan_through =
                self.coverage.rescan_through.max(self.coverage.scanned.height);
        }
        self.coverage.roll_back(last);
        if fresh.birthday <= self.coverage.birthday {
            self.coverage.birthday_status = BirthdayStatus::Lowered;
            (self.coverage.birthday, self.coverage.scanned) = (fresh.birthday, fresh.scanned);
            self.coverage.hashes.remove_where(|_, _| true);
        }
        self.unmine_above(last);
        self.nodes.release(&before, &self.marks());
    }
}
