//! What a wallet knows. These types are the saved state's format: see `saved`.

use std::collections::{BTreeMap, HashSet};

use omr_ring::Xof;
use serde::{Deserialize, Serialize};
use zeroize::ZeroizeOnDrop;

use super::{Event, EventKind, Gap};
use crate::{
    Keys, Payment,
    payment::{Decryptor, Note},
    protocol::{MAX_HEIGHT, REORG_DEPTH, messages::Mark},
    record::Record,
};

/// A page with rows left to fetch.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Pending {
    pub(super) from: u32,
    pub(super) to: u32,
    /// Counted from the first row of block `from`, which every detector agrees on. `None` if the
    /// digest was not credible, or overflowed.
    pub(super) rows: Option<Vec<u32>>,
}

impl Pending {
    pub(super) fn remains(&self) -> bool {
        self.rows.as_ref().is_none_or(|rows| !rows.is_empty())
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Happening {
    Payment(Note),
    Reorg { height: u32, dropped: Vec<Note> },
    Gap { damage: bool, from: u32, to: u32, pending_rows: Option<u32> },
}

/// What the sync under way has found, kept aside until it ends.
#[derive(Serialize, Deserialize)]
enum Held {
    /// A fetched row, not yet decrypted, and the heights that its record may have.
    Entry {
        bytes: Vec<u8>,
        from: u32,
        to: u32,
    },
    Happening(Happening),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ledger {
    birthday: u32,
    /// The last block covered.
    cursor: u32,
    /// The cursor when held findings were last reported.
    settled: u32,
    /// The hashes of the covered blocks that a reorg could reach.
    hashes: BTreeMap<u32, [u8; 32]>,
    notes: Vec<Note>,
    pending: Vec<Pending>,
    held: Vec<Held>,
    events: Vec<Happening>,
    acknowledged: u64,
    subscription_seed: Option<Seed>,
}

#[derive(Serialize, Deserialize, ZeroizeOnDrop)]
struct Seed([u8; 32]);

impl Ledger {
    pub(super) fn new(birthday: u32) -> Self {
        // The genesis block pays nobody.
        let birthday = birthday.clamp(1, MAX_HEIGHT);
        Self {
            birthday,
            cursor: birthday - 1,
            settled: birthday - 1,
            hashes: BTreeMap::new(),
            notes: Vec::new(),
            pending: Vec::new(),
            held: Vec::new(),
            events: Vec::new(),
            acknowledged: 0,
            subscription_seed: None,
        }
    }

    /// Whether the ledger keeps the rules that the code relies on.
    pub(super) fn is_sound(&self) -> bool {
        let happening = |happening: &Happening| match happening {
            Happening::Payment(note) => note.is_sound(),
            Happening::Reorg { dropped, .. } => dropped.iter().all(Note::is_sound),
            Happening::Gap { .. } => true,
        };
        let held = |held: &Held| match held {
            Held::Entry { bytes, .. } => bytes.len() == Record::ENTRY_BYTES,
            Held::Happening(inner) => happening(inner),
        };
        (1..=MAX_HEIGHT).contains(&self.birthday)
            && (self.birthday - 1..MAX_HEIGHT).contains(&self.cursor)
            && self.acknowledged < 1 << 63
            && self.notes.iter().all(Note::is_sound)
            && self.events.iter().all(happening)
            && self.held.iter().all(held)
    }

    /// The seed of the constant digest's key and handle, drawn on first use.
    pub(super) fn subscription_seed(&mut self, random: &mut Xof) -> &[u8; 32] {
        &self.subscription_seed.get_or_insert_with(|| Seed(random.array())).0
    }

    pub(super) fn birthday(&self) -> u32 {
        self.birthday
    }

    pub(super) fn cursor(&self) -> u32 {
        self.cursor
    }

    pub(super) fn detected_through(&self) -> Option<u32> {
        (self.settled >= self.birthday).then_some(self.settled)
    }

    pub(super) fn payments(&self) -> Vec<Payment> {
        self.notes.iter().cloned().map(Payment).collect()
    }

    pub(super) fn first_pending(&mut self) -> Option<&mut Pending> {
        self.pending.first_mut()
    }

    /// The most that one page adds to the saved state.
    pub(super) fn page_bytes(entries: usize, pending_rows: usize) -> usize {
        entries * (Record::ENTRY_BYTES + 16)
            + 3 * pending_rows
            + 37 * (REORG_DEPTH as usize + 1)
            + 128
    }

    pub(super) fn gaps(&self) -> Vec<Gap> {
        let gap = |page: &Pending| Gap {
            from_height: page.from,
            to_height: page.to,
            pending_rows: page.rows.as_ref().map(Vec::len),
        };
        self.pending.iter().map(gap).collect()
    }

    pub(super) fn events(&self) -> Vec<Event> {
        let kind = |happening: &Happening| match happening.clone() {
            Happening::Payment(note) => EventKind::Payment(Payment(note)),
            Happening::Reorg { height, dropped } => {
                EventKind::Reorg { height, dropped: dropped.into_iter().map(Payment).collect() }
            }
            Happening::Gap { damage, from, to, pending_rows } => {
                let gap = Gap {
                    from_height: from,
                    to_height: to,
                    pending_rows: pending_rows.map(|rows| rows as usize),
                };
                if damage { EventKind::Damage(gap) } else { EventKind::Overflow(gap) }
            }
        };
        (self.acknowledged + 1..)
            .zip(&self.events)
            .map(|(id, happening)| Event { id, kind: kind(happening) })
            .collect()
    }

    pub(super) fn acknowledge(&mut self, id: u64) {
        let count = id.saturating_sub(self.acknowledged).min(self.events.len() as u64);
        self.events.drain(..count as usize);
        self.acknowledged += count;
    }

    /// Whether the wallet covered this very block, or `None` if it keeps no hash at that height.
    pub(super) fn agrees_with(&self, mark: &Mark) -> Option<bool> {
        self.hashes.get(&mark.height).map(|hash| *hash == mark.hash)
    }

    /// Moves the cursor to `end`, and remembers the hashes among `recent` that it passes.
    pub(super) fn advance(&mut self, end: &Mark, recent: &[Mark]) {
        if end.height > self.cursor {
            let passed =
                recent.iter().filter(|mark| (self.cursor + 1..end.height).contains(&mark.height));
            self.hashes.extend(passed.chain([end]).map(|mark| (mark.height, mark.hash)));
            self.hashes = self.hashes.split_off(&end.height.saturating_sub(REORG_DEPTH));
            self.cursor = end.height;
        }
    }

    /// The highest of `marks` that the wallet agrees with, or else the block before its birthday.
    pub(super) fn fork_among(&self, marks: &[Mark]) -> u32 {
        let fork = marks.iter().rev().find(|mark| self.agrees_with(mark) == Some(true));
        fork.map_or(self.birthday - 1, |mark| mark.height)
    }

    /// Forgets all above `height`.
    pub(super) fn roll_back(&mut self, height: u32) {
        (self.cursor, self.settled) = (height, self.settled.min(height));
        self.hashes.retain(|&at, _| at <= height);
        self.pending.retain_mut(|page| {
            page.to = page.to.min(height);
            page.from <= page.to && height >= self.birthday
        });
        self.held.retain_mut(|held| match held {
            Held::Entry { from, to, .. } | Held::Happening(Happening::Gap { from, to, .. }) => {
                *to = height.min(*to);
                from <= to
            }
            Held::Happening(Happening::Payment(note)) => note.height <= height,
            Held::Happening(Happening::Reorg { .. }) => true,
        });
        let dropped = self.notes.extract_if(.., |note| note.height > height).collect();
        self.held.push(Held::Happening(Happening::Reorg { height, dropped }));
    }

    pub(super) fn hold_notes(&mut self, notes: Vec<Note>) {
        self.held.extend(notes.into_iter().map(|note| Held::Happening(Happening::Payment(note))));
    }

    pub(super) fn hold_entry(&mut self, bytes: Vec<u8>, from: u32, to: u32) {
        self.held.push(Held::Entry { bytes, from: from.max(self.birthday), to });
    }

    /// Records what is left of a page, and tells the app if anything is, or if it was damaged. A
    /// page that was `recovered` and still remains goes last, so that it holds up no other.
    pub(super) fn leave(&mut self, page: Pending, recovered: bool, damage: bool) {
        let (from, to, pending_rows) =
            (page.from, page.to, page.rows.as_ref().map(|rows| rows.len() as u32));
        if damage || page.remains() {
            self.held.push(Held::Happening(Happening::Gap { damage, from, to, pending_rows }));
        }
        self.pending.drain(..usize::from(recovered));
        self.pending.extend(Some(page).filter(Pending::remains));
    }

    /// Opens and reports what is held.
    pub(super) fn settle(&mut self, keys: &Keys) {
        self.settled = self.cursor;
        if self.held.is_empty() {
            return;
        }
        let decryptor = Decryptor::new(keys);
        // A note with any clue but its own is treated exactly as no match.
        let open = |bytes: &[u8], from: u32, to: u32| {
            let note = decryptor.decrypt(&Record::from_bytes(bytes)?)?;
            ((from..=to).contains(&note.height) && note.has_clue(keys, &bytes[Record::BYTES..]))
                .then_some(note)
        };
        let mut known: HashSet<_> = self.notes.iter().map(Note::id).collect();
        for held in std::mem::take(&mut self.held) {
            let happening = match held {
                Held::Entry { bytes, from, to } => open(&bytes, from, to).map(Happening::Payment),
                Held::Happening(happening) => Some(happening),
            };
            if let Some(Happening::Payment(note)) = &happening {
                if !known.insert(note.id()) {
                    continue;
                }
                self.notes.push(note.clone());
            }
            self.events.extend(happening);
        }
        self.notes.sort_by_key(Note::chain_order);
    }
}
