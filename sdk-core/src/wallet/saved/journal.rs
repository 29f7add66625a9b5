//! Decides what each save writes, so that it costs only what has changed. In mid-sync a save's size
//! follows from the range alone, as the draft's [Equal work] asks.
//!
//! Each page of a scan is appended as it comes, padded to have room for a batch of hits, the
//! outputs that may be the account's. After every 2^17 outputs a **checkpoint** takes those pages'
//! place, padded to have room for the changes that a batch of notes makes. What does not fit is
//! left for a later save, so a flood of payments costs only a longer scan after a crash.
//!
//! [Equal work]: zcash_omr_protocol::drafts::detector_protocol#equal-work

use std::{collections::VecDeque, fmt};

use serde::Serialize;
use zeroize::Zeroizing;

use super::{
    convert,
    envelope::{Cipher, Link, OVERHEAD},
    format2::{Head, Piece},
    pages,
};
use crate::{
    Keys,
    wallet::model::{Ledger, Observation, Page},
};

/// More than a hit takes in a page.
const HIT_BYTES: usize = 800;
/// What a note takes in a checkpoint, with its memo, its event and its tree nodes.
const NOTE_BYTES: usize = 3000;
/// What a checkpoint takes with no new note: a thousand block hashes, the trees and older notes' nodes.
const CHECKPOINT_BYTES: usize = 64 << 10;
/// Every so many checkpoints replace the state whole, so that their padding does not pile up.
const COMPACTION_PERIOD: usize = 8;
/// What a part adds to its bytes.
const PART_OVERHEAD: usize = 8;
/// A smaller state is always written whole.
const SMALL_STATE: usize = 16 << 10;

/// A change to the stored state. Once it is written, the state is its first `keep` bytes followed
/// by `bytes`. Write saves in the order in which the wallet gives them.
///
/// If `keep` is 0, replace the state atomically. Otherwise cut it to that length, durably, and then
/// append. A power cut in the middle of that does no harm. If a write fails, call
/// [`Wallet::save_failed`](crate::Wallet::save_failed).
#[derive(Clone, PartialEq, Eq)]
pub struct Save {
    /// How many of the stored bytes stay.
    pub keep: u64,
    /// The bytes to write after those.
    pub bytes: Vec<u8>,
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Save({} bytes after {})", self.bytes.len(), self.keep)
    }
}

fn size(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default())
        .expect("it is plain data")
}

/// A value in postcard, with zeros after it up to `padded` bytes.
pub(super) fn encode(value: &impl Serialize, padded: usize) -> Zeroizing<Vec<u8>> {
    // Sized first, since a growing buffer would leave copies behind.
    let mut bytes = Zeroizing::new(vec![0; size(value).max(padded)]);
    postcard::to_slice(value, &mut bytes).expect("the size was measured");
    bytes
}

/// The content of a piece that has the whole ledger, or only what has changed in it.
fn commit(ledger: &Ledger, only_changes: bool) -> Zeroizing<Vec<u8>> {
    encode(
        &Piece::Changes {
            part: &encode(&convert::changes(ledger, only_changes), 0),
            is_last: true,
        },
        0,
    )
}

/// What the wallet knows of the stored bytes, so that it can append to them.
#[derive(Default)]
pub(crate) struct Journal {
    /// The ledger's head as it was last saved. With none, the next save must replace the state.
    head: Option<Head>,
    /// The size of the first piece.
    whole_bytes: usize,
    /// The end of the last piece that is not a page.
    checkpoint: Link,
    end: Link,
    /// How many checkpoints the sync under way has made.
    checkpoints: usize,
    /// The rest of some changes that did not fit their checkpoint.
    unwritten: Zeroizing<Vec<u8>>,
}

impl Journal {
    pub(super) fn resume(
        ledger: &mut Ledger,
        whole_bytes: usize,
        checkpoint: Link,
        end: Link,
    ) -> Self {
        let mut journal = Self { whole_bytes, checkpoint, end, ..Self::default() };
        journal.mark_saved(ledger);
        journal
    }

    /// Notes that the storage may not hold what it was given, so that the next save outside a sync
    /// replaces the whole state.
    pub(crate) fn detach(&mut self) {
        self.head = None;
    }

    fn mark_saved(&mut self, ledger: &mut Ledger) {
        self.head = Some(convert::head(ledger));
        ledger.mark_saved();
    }

    fn append(&mut self, keys: &Keys, after: Link, content: &[u8]) -> Save {
        self.end = after;
        Save { keep: after.length as u64, bytes: Cipher::new(keys).seal(&mut self.end, content) }
    }

    /// Outside a sync's requests: what has changed, or everything once the pieces outweigh it.
    pub(crate) fn changes(
        &mut self,
        keys: &Keys,
        ledger: &mut Ledger,
        keep_pages: bool,
    ) -> Option<Save> {
        self.checkpoints = 0;
        let can_append = self.head.is_some() && self.unwritten.is_empty();
        let after = if keep_pages { self.end } else { self.checkpoint };
        let is_saved = self.head.as_ref() == Some(&convert::head(ledger)) && !ledger.has_changed();
        if can_append && is_saved && after.length == self.end.length {
            return None;
        }
        let changes = commit(ledger, true);
        let is_worth_it =
            self.whole_bytes >= SMALL_STATE && after.length + changes.len() <= 2 * self.whole_bytes;
        let save = if can_append && (is_worth_it || keep_pages) {
            self.append(keys, after, &changes)
        } else {
            self.replace(keys, ledger)
        };
        (self.checkpoint, self.unwritten) = (self.end, Zeroizing::default());
        self.mark_saved(ledger);
        Some(save)
    }

    /// The whole ledger, at any time. Saved pages are dropped, which costs only a longer scan after a crash.
    pub(crate) fn restart(&mut self, keys: &Keys, ledger: &mut Ledger) -> Save {
        let save = self.replace(keys, ledger);
        (self.checkpoint, self.unwritten) = (self.end, Zeroizing::default());
        self.mark_saved(ledger);
        save
    }

    /// A page of the scan, with room for `batch` hits.
    pub(crate) fn page(&mut self, keys: &Keys, page: &Page, batch: usize) -> Save {
        let outputs = page
            .transactions
            .iter()
            .map(|mined| mined.outputs.end - mined.outputs.start)
            .sum::<u64>();
        let public = size(&Piece::Page(pages::store(page, &[])));
        let room = public + (outputs.min(batch as u64) as usize) * HIT_BYTES;
        let piece = Piece::Page(pages::store(page, &page.hits));
        let content = encode(if size(&piece) <= room { &piece } else { &Piece::Padding }, room);
        self.append(keys, self.end, &content)
    }

    /// The ledger's changes after a batch of this many hits, and whether they have all been written.
    pub(crate) fn checkpoint(
        &mut self,
        keys: &Keys,
        ledger: &mut Ledger,
        batch: usize,
    ) -> (Save, bool) {
        let room = CHECKPOINT_BYTES + batch * NOTE_BYTES;
        self.checkpoints += 1;
        if self.checkpoints.is_multiple_of(COMPACTION_PERIOD) {
            return (self.compact(keys, ledger, COMPACTION_PERIOD * room), true);
        }
        let is_current = self.unwritten.is_empty();
        if is_current {
            self.unwritten = encode(&convert::changes(ledger, true), 0);
            let is_detached = self.head.is_none();
            self.mark_saved(ledger);
            self.head.take_if(|_| is_detached);
        }
        let unwritten = std::mem::take(&mut self.unwritten);
        let (part, rest) = unwritten.split_at(unwritten.len().min(room - PART_OVERHEAD));
        let content = encode(&Piece::Changes { part, is_last: rest.is_empty() }, room);
        let save = self.append(keys, self.checkpoint, &content);
        (self.checkpoint, self.unwritten) = (self.end, rest.to_vec().into());
        (save, is_current && self.unwritten.is_empty())
    }

    /// The whole ledger, padded to a multiple of `unit` bytes.
    fn compact(&mut self, keys: &Keys, ledger: &mut Ledger, unit: usize) -> Save {
        let mut save = self.replace(keys, ledger);
        let padding = (save.bytes.len() + 1).next_multiple_of(unit) - save.bytes.len();
        save.bytes.extend(self.append(keys, self.end, &encode(&Piece::Padding, padding)).bytes);
        (self.checkpoint, self.unwritten) = (self.end, Zeroizing::default());
        self.mark_saved(ledger);
        save
    }

    fn replace(&mut self, keys: &Keys, ledger: &Ledger) -> Save {
        let save = self.append(keys, Link::default(), &commit(ledger, false));
        self.whole_bytes = self.end.length;
        save
    }

    /// A state that stands by itself. In mid-sync it is as long as the pieces would be, and has as many of
    /// the backlog's pages as fit.
    pub(crate) fn whole(
        &self,
        keys: &Keys,
        ledger: &Ledger,
        backlog: &VecDeque<Observation>,
        is_mid_sync: bool,
    ) -> Vec<u8> {
        let (cipher, mut end) = (Cipher::new(keys), Link::default());
        let mut saved = cipher.seal(&mut end, &commit(ledger, false));
        let limit = if is_mid_sync { self.end.length } else { usize::MAX };
        for observation in backlog {
            let Observation::Page(page) = observation else { continue };
            let content = encode(&Piece::Page(pages::store(page, &page.hits)), 0);
            if end.length + OVERHEAD + content.len() > limit {
                break;
            }
            saved.extend(cipher.seal(&mut end, &content));
        }
        if is_mid_sync {
            let padding = encode(&Piece::Padding, 1 + limit.saturating_sub(end.length));
            saved.extend(cipher.seal(&mut end, &padding));
        }
        saved
    }
}
