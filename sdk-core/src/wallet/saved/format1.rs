//! Reads the first release's saved state, format 1, into today's ledger. The format is in no draft.
//!
//! It is `ZOMRW`, the byte 1, a nonce, these types in postcard under XChaCha20-Poly1305 with that
//! byte as associated data, and a CRC-32 of it all.
//!
//! All that it holds is on one detector's word, and that release knew nothing of Orchard. So its
//! notes are taken as those of a finished preview. They show as they did, and the next sync scans
//! from the birthday.

use std::collections::BTreeMap;

use serde::Deserialize;
use zcash_omr_protocol::{
    MAX_HEIGHT, PerPool, checked,
    tree::{self, DEPTH, Node, Tree},
};
use zcash_protocol::TxId;
use zeroize::ZeroizeOnDrop;

use super::{
    convert::{self, Stored},
    damaged,
    envelope::{Cipher, MAGIC},
    foreign, format2,
};
use crate::{
    EventKind, Gap, Payment, Pool, Result,
    decrypt::Decryptor,
    wallet::{
        model::{
            self, Cursor, Evidence, Hit, Hole, Missing, NoteId, Previewed, Received, Spend, Told,
            Verdict, climb,
        },
        sync::{self, Candidate},
    },
};

#[derive(Deserialize)]
struct Ledger {
    birthday: u32,
    /// The last block covered.
    cursor: u32,
    _scanned: u32,
    _scanned_in_part: bool,
    _look_up_due: bool,
    hashes: BTreeMap<u32, [u8; 32]>,
    coins: Vec<Coin>,
    /// A height, and the Sapling and the Ironwood tree after it.
    anchor: Option<(u32, [format2::Tree; 2])>,
    pending: Vec<Pending>,
    held: Vec<Held>,
    events: Vec<Happening>,
    acknowledged: u64,
    subscription_seed: Option<format2::Secret>,
}

#[derive(Deserialize, ZeroizeOnDrop)]
struct Note {
    ironwood: bool,
    height: u32,
    txid: [u8; 32],
    index: u32,
    position: u64,
    change: bool,
    diversifier_index: [u8; 11],
    recipient: Vec<u8>,
    value: u64,
    rho: [u8; 32],
    rseed: [u8; 32],
    before_zip212: bool,
    commitment: [u8; 32],
    memo: Vec<u8>,
}

#[derive(Deserialize)]
struct Coin {
    note: Note,
    nullifier: Option<[u8; 32]>,
    status: Status,
    /// From the leaf up to the note's peak, as far as they were known.
    siblings: Vec<Node>,
    /// The level up to which those were hashed, and the node there.
    _hashed: Option<(u8, Node)>,
}

#[derive(Deserialize)]
enum Status {
    Unspent { through: u32 },
    Spent { height: u32, txid: Option<[u8; 32]>, unsearched: u16 },
}

/// A digest's page with rows left to fetch.
#[derive(Deserialize)]
struct Pending {
    from: u32,
    to: u32,
    rows: Option<Vec<u32>>,
}

#[derive(Deserialize)]
enum Happening {
    Payment(Note),
    Reorg { height: u32, dropped: Vec<Note> },
    Gap { damage: bool, from: u32, to: u32, pending_rows: Option<u32> },
}

/// What a sync that was cut off had found.
#[derive(Deserialize)]
enum Held {
    /// A fetched row, and the heights that its record may have.
    Entry {
        bytes: Vec<u8>,
        from: u32,
        to: u32,
    },
    Happening(Happening),
}

impl Note {
    /// A note of more than all ZEC, which only a detector's invention could be, is none.
    fn migrate(&self) -> Option<crate::note::Note> {
        let pool = if self.ironwood { Pool::Ironwood } else { Pool::Sapling } as u8;
        let Self { height, txid, index, position, .. } = *self;
        Stored::load(&format2::Note {
            place: format2::Place { pool, height, txid, index, position },
            commitment: self.commitment,
            is_change: self.change,
            address_index: self.diversifier_index,
            recipient: self.recipient.clone(),
            value: self.value,
            rho: self.rho,
            rseed: self.rseed,
            before_zip212: self.before_zip212,
            memo: Some(self.memo.clone()),
        })
    }

    fn to_payment(&self) -> Option<Payment> {
        Some(Payment { note: self.migrate()?, is_scanned: false })
    }
}

impl Happening {
    fn migrate(&self) -> Option<EventKind> {
        Some(match *self {
            Self::Payment(ref note) => EventKind::Payment(note.to_payment()?),
            Self::Reorg { height, ref dropped } => EventKind::Reorg {
                height,
                dropped: dropped.iter().filter_map(Note::to_payment).collect(),
            },
            Self::Gap { damage, from, to, pending_rows } => {
                let gap = Gap::load(&format2::Gap { from, to, pending_rows })?;
                if damage { EventKind::Damage(gap) } else { EventKind::Overflow(gap) }
            }
        })
    }
}

/// The blocks that the state had covered, if any.
fn previewed(old: &Ledger) -> Option<Previewed> {
    let (from, height) = convert::heights(old.birthday, old.cursor)?.into_inner();
    let anchor = old.anchor.as_ref().filter(|(height, _)| *height == old.cursor);
    let trees = anchor.and_then(|(_, [sapling, ironwood])| {
        let tree = |pool, form: &format2::Tree| Tree::new(pool, form.size, form.peaks.clone());
        let [sapling, ironwood] = [tree(Pool::Sapling, sapling)?, tree(Pool::Ironwood, ironwood)?];
        Some(PerPool([sapling, Tree::default(), ironwood]))
    });
    Some(Previewed {
        from,
        cursor: Cursor { height, hash: old.hashes.get(&old.cursor).copied(), trees },
        shown_through: height,
        follows_scan: true,
        is_clue_only: false,
    })
}

/// Hashes a coin's path, up to where it meets another's.
fn migrate_path(nodes: &mut model::Nodes, note: &crate::note::Note, siblings: &[Node]) {
    let (pool, position) = (note.place.pool, note.place.position);
    let is_new = |level: &u8| !nodes.0.contains_key(&(pool, tree::above(*level, position)));
    let levels = (1..DEPTH).take(siblings.len()).take_while(is_new).count();
    for parent in climb(pool, position, &note.commitment, &siblings[..levels]) {
        nodes.0.insert((pool, parent.address), parent);
    }
}

fn reported(note: crate::note::Note, nullifier: Option<[u8; 32]>) -> Received {
    Received {
        told: if note.is_payment() { Told::Payment } else { Told::Nothing },
        note,
        evidence: Evidence::Reported,
        is_previewed: false,
        nullifier,
        spend: None,
        memo_claim: None,
    }
}

fn migrate_coin(coin: &Coin, cursor: u32) -> Option<Received> {
    let is_previewed = !matches!(coin.status, Status::Unspent { through } if through < cursor);
    let spend = match coin.status {
        Status::Unspent { .. } => None,
        Status::Spent { height, txid, unsearched } => Some(Spend {
            height: height.into(),
            txid: txid.map(TxId::from_bytes),
            is_pending: unsearched > 0,
        }),
    };
    Some(Received { is_previewed, spend, ..reported(coin.note.migrate()?, coin.nullifier) })
}

/// The payment in a fetched row.
fn open_entry(decryptor: &Decryptor, entry: &[u8]) -> Option<Received> {
    let Candidate { record, clue } = Candidate::of_row(entry)?;
    let mut trials = decryptor.try_outputs(record.pool, &[record.compact()]).into_iter();
    trials.find_map(|(_, trial)| {
        match sync::open(decryptor, &Hit::from_record(&record, clue, trial), None) {
            Verdict::Opened(opened) if opened.note.is_payment() => {
                Some(reported(opened.note, opened.nullifier))
            }
            _ => None,
        }
    })
}

pub(super) fn migrate(decryptor: &Decryptor, saved: &[u8]) -> Result<model::Ledger> {
    let sealed =
        checked(saved).and_then(|content| content.get(MAGIC.len() + 1..)).ok_or_else(damaged)?;
    let plaintext = Cipher::new(decryptor.keys()).decrypt(sealed, &[1]).ok_or_else(foreign)?;
    postcard::from_bytes(&plaintext)
        .ok()
        .and_then(|old| convert(decryptor, &old))
        .ok_or_else(damaged)
}

fn convert(decryptor: &Decryptor, old: &Ledger) -> Option<model::Ledger> {
    let is_sound = (1..=MAX_HEIGHT).contains(&old.birthday)
        && old.cursor < MAX_HEIGHT
        && old.acknowledged < 1 << 62;
    let mut ledger = is_sound.then(|| model::Ledger::new(old.birthday))?;
    ledger.coverage.previewed = previewed(old);
    for (&height, &hash) in old.hashes.iter().filter(|(height, _)| **height > 0) {
        ledger.coverage.hashes.insert(convert::height(height)?, hash);
    }
    for Pending { from, to, rows } in &old.pending {
        let missing = Missing::Notes(rows.as_ref().map(|rows| rows.len() as u32));
        ledger.gaps.push(Hole {
            heights: convert::heights(old.birthday.max(*from).min(*to), *to)?,
            missing,
        });
    }
    ledger.subscription_seed = old.subscription_seed.as_ref().map(|seed| seed.0.into());

    for coin in &old.coins {
        let Some(received) = migrate_coin(coin, old.cursor) else { continue };
        if received.is_unspent() && received.note.place.position < 1 << DEPTH {
            migrate_path(&mut ledger.nodes, &received.note, &coin.siblings);
        }
        ledger.notes.insert(NoteId::of(&received.note), received);
    }
    ledger.next_event = old.acknowledged + 1;
    for happening in &old.events {
        // The app may know these by their ids already.
        ledger.events.set(ledger.next_event, happening.migrate());
        ledger.next_event += 1;
    }
    for held in &old.held {
        let event = match held {
            Held::Happening(happening) => happening.migrate(),
            Held::Entry { bytes, from, to } => open_entry(decryptor, bytes)
                .filter(|received| (*from..=*to).contains(&received.note.place.height.into()))
                .filter(|received| !ledger.notes.contains_key(&NoteId::of(&received.note)))
                .map(|received| {
                    let payment = received.to_payment();
                    ledger.notes.insert(NoteId::of(&received.note), received);
                    EventKind::Payment(payment)
                }),
        };
        event.into_iter().for_each(|event| ledger.raise(event));
    }
    Some(ledger)
}
