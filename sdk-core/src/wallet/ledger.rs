//! What a wallet knows. These types are the saved state's format: see `saved`.

use std::collections::BTreeMap;

use omr_ring::Xof;
use serde::{Deserialize, Serialize};
use zeroize::ZeroizeOnDrop;

use super::{Event, EventKind, Gap, accounts::Accounts, purse::Purse};
use crate::{
    Keys, Payment,
    decrypt::Decryptor,
    note::Note,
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
    /// The last block up to which every record has been trial-decrypted.
    scanned: u32,
    /// Whether that was partly with an incoming viewing key, which cannot see change.
    scanned_in_part: bool,
    /// Whether blocks were covered without their nullifiers since the last look-up ended.
    pub(super) look_up_due: bool,
    /// The hashes of the covered blocks that a reorg could reach.
    hashes: BTreeMap<u32, [u8; 32]>,
    pub(super) purse: Purse,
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
            scanned: birthday - 1,
            scanned_in_part: false,
            look_up_due: false,
            hashes: BTreeMap::new(),
            purse: Purse::default(),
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
            && (self.birthday - 1..=self.cursor).contains(&self.scanned)
            && self.purse.coins.iter().all(|coin| coin.note.is_sound())
            && self.events.iter().all(happening)
            && self.held.iter().all(held)
    }

    /// Prepares to go on under `keys`, which may see more or less than the last ones did.
    pub(super) fn adopt(&mut self, keys: &Keys) {
        if keys.are_full() && self.scanned_in_part {
            self.scanned = self.birthday - 1;
            self.purse.complete(&Decryptor::new(keys));
        }
        self.scanned_in_part = !keys.are_full();
    }

    /// The seed of the constant digest's key and handle, drawn on first use.
    pub(super) fn subscription_seed(&mut self, random: &mut Xof) -> &[u8; 32] {
        &self.subscription_seed.get_or_insert_with(|| Seed(random.array())).0
    }

    /// That seed, if the wallet has ever subscribed.
    pub(super) fn used_subscription_seed(&self) -> Option<&[u8; 32]> {
        self.subscription_seed.as_ref().map(|seed| &seed.0)
    }

    pub(super) fn birthday(&self) -> u32 {
        self.birthday
    }

    pub(super) fn cursor(&self) -> u32 {
        self.cursor
    }

    pub(super) fn scanned(&self) -> u32 {
        self.scanned
    }

    pub(super) fn first_pending(&mut self) -> Option<&mut Pending> {
        self.pending.first_mut()
    }

    /// The most that one fetched row or record adds to the saved state, as a coin and an event.
    pub(super) const NOTE_BYTES: usize = 2000;

    /// The most that one page adds.
    pub(super) fn page_bytes(entries: usize, pending_rows: usize) -> usize {
        entries * Self::NOTE_BYTES + 3 * pending_rows + 37 * (REORG_DEPTH as usize + 1) + 128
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

    /// Notes that every record of these blocks has been trial-decrypted, which also fills gaps.
    pub(super) fn scan(&mut self, from: u32, to: u32) {
        if from <= self.scanned + 1 {
            self.scanned = self.scanned.max(to);
            self.pending.retain(|page| page.to > self.scanned);
        }
    }

    /// The highest of `marks` that the wallet agrees with.
    pub(super) fn fork_among<'a>(&self, marks: &'a [Mark]) -> Option<&'a Mark> {
        marks
            .iter()
            .rev()
            .find(|mark| mark.height >= self.birthday && self.agrees_with(mark) == Some(true))
    }

    /// Forgets all above `fork`, or all since the birthday.
    pub(super) fn roll_back(&mut self, fork: Option<&Mark>) {
        let height = fork.map_or(self.birthday - 1, |fork| fork.height);
        (self.cursor, self.scanned) = (height, self.scanned.min(height));
        let mut dropped = self.purse.roll_back(fork);
        // The app has not heard of those that are still held.
        dropped.retain(|note| {
            !self.held.iter().any(
                |held| matches!(held, Held::Happening(Happening::Payment(held)) if held == note),
            )
        });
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
        self.held.push(Held::Happening(Happening::Reorg { height, dropped }));
    }

    /// Adds the notes that are new, to be reported when the sync ends.
    pub(super) fn hold_notes(&mut self, notes: Vec<Note>, decryptor: &Decryptor) {
        let payments = self.purse.add(notes, decryptor).into_iter();
        self.held.extend(payments.map(|note| Held::Happening(Happening::Payment(note))));
    }

    /// Reports that what a look-up gave for these blocks was garbage. Its notes stay pending.
    pub(super) fn hold_damage(&mut self, from: u32, to: u32) {
        let damage = Happening::Gap { damage: true, from, to, pending_rows: Some(0) };
        self.held.push(Held::Happening(damage));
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

    /// Decrypts the fetched rows that are held.
    pub(super) fn open_entries(&mut self, keys: &Keys, decryptor: &Decryptor) {
        // A note with any clue but its own is treated exactly as no match.
        let open = |bytes: &[u8], from: u32, to: u32| {
            let note =
                decryptor.decrypt(&Record::from_bytes(bytes)?).filter(|note| !note.change)?;
            ((from..=to).contains(&note.height) && note.has_clue(keys, &bytes[Record::BYTES..]))
                .then_some(note)
        };
        for held in std::mem::take(&mut self.held) {
            match held {
                Held::Entry { bytes, from, to } => {
                    self.hold_notes(open(&bytes, from, to).into_iter().collect(), decryptor);
                }
                Held::Happening(_) => self.held.push(held),
            }
        }
    }

    /// Opens and reports what is held, and gives what the app may now see.
    pub(super) fn settle(&mut self, keys: &Keys) -> Accounts {
        if self.held.iter().any(|held| matches!(held, Held::Entry { .. })) {
            self.open_entries(keys, &Decryptor::new(keys));
        }
        if let Some(from) = self.purse.check(self.cursor) {
            self.hold_damage(from, self.cursor);
        }
        self.events.extend(self.held.drain(..).filter_map(|held| match held {
            Held::Happening(happening) => Some(happening),
            Held::Entry { .. } => None,
        }));
        let covered = |height: u32| (height >= self.birthday).then_some(height);
        Accounts {
            purse: self.purse.clone(),
            detected_through: covered(self.cursor),
            scanned_through: covered(self.scanned),
            has_gaps: !self.pending.is_empty(),
        }
    }
}
