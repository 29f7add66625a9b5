//! Converts between the ledger and its stored form in `format2`, which is in no draft.
//!
//! Loading checks the rules that the rest of the code relies on, and gives `None` for state that
//! breaks one.

use zcash_omr_protocol::{
    MAX_HEIGHT, PerPool,
    tree::{Address, DEPTH, Tree},
};
use zcash_protocol::{TxId, consensus::BlockHeight, value::Zatoshis};
use zip32::Scope;

use super::{format2 as stored, sends};
use crate::{
    EventKind, Gap, Payment, Pool,
    decrypt::{NoteKey, Reach, Sight},
    note::{Note, Place},
    wallet::model::{
        BirthdayStatus, Boundary, Cursor, Evidence, Heights, Hole, Ledger, MemoClaim, Mined,
        Missing, NoteId, Parent, Previewed, Received, Spend, Terms, Told,
    },
};

/// A part of the model, and its stored form.
pub(super) trait Stored: Sized {
    type Form;

    fn store(&self) -> Self::Form;
    fn load(form: &Self::Form) -> Option<Self>;
}

impl<T: Stored> Stored for Option<T> {
    type Form = Option<T::Form>;

    fn store(&self) -> Self::Form {
        self.as_ref().map(T::store)
    }

    fn load(form: &Self::Form) -> Option<Self> {
        form.as_ref().map_or(Some(None), |form| T::load(form).map(Some))
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Form = Vec<T::Form>;

    fn store(&self) -> Self::Form {
        self.iter().map(T::store).collect()
    }

    fn load(form: &Self::Form) -> Option<Self> {
        form.iter().map(T::load).collect()
    }
}

pub(super) fn height(height: u32) -> Option<BlockHeight> {
    (height < MAX_HEIGHT).then(|| height.into())
}

pub(super) fn heights(from: u32, to: u32) -> Option<Heights> {
    Some(height(from)?..=height(to)?).filter(|_| (1..=to).contains(&from))
}

/// An output's number, which is below the leaves of three full trees.
pub(super) fn number(number: u64) -> Option<u64> {
    (number < 3 << DEPTH).then_some(number)
}

pub(super) fn scope(is_change: bool) -> Scope {
    if is_change { Scope::Internal } else { Scope::External }
}

pub(super) fn head(ledger: &Ledger) -> stored::Head {
    let coverage = &ledger.coverage;
    stored::Head {
        birthday: coverage.birthday.into(),
        birth_time: coverage.birth_time,
        scanned: coverage.scanned.store(),
        first_skipped: coverage.first_skipped.map(Into::into),
        rescan_through: coverage.rescan_through.into(),
        undetailed: coverage.undetailed.map(|start| (start.height.into(), start.output)),
        previewed: coverage.previewed.store(),
        replay_through: coverage.replay_through.into(),
        reach: coverage.reach.store(),
        standing: match coverage.birthday_status {
            _ if coverage.is_at_tip => stored::Standing::AtTip,
            BirthdayStatus::AsGiven => stored::Standing::Behind,
            BirthdayStatus::Lowered => stored::Standing::BirthdayLowered,
            BirthdayStatus::New => stored::Standing::BirthdayNew,
            BirthdayStatus::TooLate => stored::Standing::BirthdayTooLate,
        },
        terms: coverage.terms.store(),
        gaps: ledger.gaps.store(),
        next_event: ledger.next_event,
        subscription_seed: ledger.subscription_seed.as_ref().map(|seed| stored::Secret(**seed)),
    }
}

fn apply_head(ledger: &mut Ledger, head: &stored::Head) -> Option<()> {
    let is_sound = (1..=MAX_HEIGHT).contains(&head.birthday)
        && head.scanned.height >= head.birthday - 1
        && head
            .first_skipped
            .is_none_or(|first| (head.birthday..=head.scanned.height).contains(&first))
        && head.previewed.as_ref().is_none_or(|run| run.cursor.height > head.scanned.height)
        && head.next_event < 1 << 63;
    is_sound.then_some(())?;
    let coverage = &mut ledger.coverage;
    (coverage.birthday, coverage.birth_time) = (head.birthday.into(), head.birth_time);
    coverage.terms = Stored::load(&head.terms)?;
    coverage.scanned = Cursor::load(&head.scanned)?;
    coverage.first_skipped = head.first_skipped.map(Into::into);
    coverage.rescan_through = height(head.rescan_through)?;
    coverage.undetailed = match head.undetailed {
        Some((first, output)) => Some(Boundary { height: height(first)?, output: number(output)? }),
        None => None,
    };
    coverage.previewed = Stored::load(&head.previewed)?;
    coverage.replay_through = height(head.replay_through)?;
    coverage.reach = Reach::load(&head.reach)?;
    coverage.is_at_tip = head.standing == stored::Standing::AtTip;
    coverage.birthday_status = match head.standing {
        stored::Standing::Behind | stored::Standing::AtTip => BirthdayStatus::AsGiven,
        stored::Standing::BirthdayLowered => BirthdayStatus::Lowered,
        stored::Standing::BirthdayNew => BirthdayStatus::New,
        stored::Standing::BirthdayTooLate => BirthdayStatus::TooLate,
    };
    (ledger.gaps, ledger.next_event) = (Vec::load(&head.gaps)?, head.next_event);
    ledger.subscription_seed = head.subscription_seed.as_ref().map(|seed| seed.0.into());
    Some(())
}

/// The whole ledger, or only what has changed in it.
pub(super) fn changes(ledger: &Ledger, only_changes: bool) -> stored::Changes {
    let hashes = ledger.coverage.hashes.list(only_changes).into_iter();
    let transactions = ledger.transactions.list(only_changes).into_iter();
    let notes = ledger.notes.list(only_changes).into_iter();
    let nodes = ledger.nodes.0.list(only_changes).into_iter();
    let events = ledger.events.list(only_changes).into_iter();
    stored::Changes {
        head: head(ledger),
        hashes: hashes.map(|(height, hash)| (height.into(), hash.copied())).collect(),
        transactions: transactions
            .map(|(txid, one)| (txid.into(), one.map(sends::store)))
            .collect(),
        notes: notes.map(|(id, received)| (id.store(), received.map(Received::store))).collect(),
        nodes: nodes
            .map(|((pool, address), one)| {
                (pool as u8, address.store(), one.map(|one| one.store().1))
            })
            .collect(),
        events: events.map(|(id, event)| (id, event.map(EventKind::store))).collect(),
    }
}

pub(super) fn apply(ledger: &mut Ledger, changes: stored::Changes) -> Option<()> {
    apply_head(ledger, &changes.head)?;
    for (at, hash) in changes.hashes {
        ledger.coverage.hashes.set(height(at).filter(|_| at > 0)?, hash);
    }
    for (txid, transaction) in changes.transactions {
        let txid = TxId::from_bytes(txid);
        let transaction =
            transaction.map_or(Some(None), |form| sends::load(txid, &form).map(Some))?;
        ledger.transactions.set(txid, transaction);
    }
    for (id, received) in changes.notes {
        let (id, received) = (NoteId::load(&id)?, Option::<Received>::load(&received)?);
        received.as_ref().is_none_or(|received| NoteId::of(&received.note) == id).then_some(())?;
        ledger.notes.set(id, received);
    }
    for (pool, address, parent) in changes.nodes {
        let parent = Stored::load(&parent.map(|parent| (address, parent)))?;
        ledger.nodes.0.set((Pool::from_byte(pool)?, Address::load(&address)?), parent);
    }
    for (id, event) in changes.events {
        ledger.events.set(Some(id).filter(|&id| id < ledger.next_event)?, Stored::load(&event)?);
    }
    Some(())
}

pub(super) fn store_mined(Mined { height, time, outputs, .. }: &Mined) -> stored::Mined {
    let count = (outputs.end - outputs.start) as u32;
    stored::Mined {
        height: (*height).into(),
        time: *time,
        first_output: outputs.start,
        outputs: count,
    }
}

pub(super) fn load_mined(txid: TxId, form: &stored::Mined) -> Option<Mined> {
    let first = number(form.first_output)?;
    Some(Mined {
        txid,
        height: height(form.height)?,
        time: form.time,
        outputs: first..first + u64::from(form.outputs),
    })
}

impl Stored for Terms {
    type Form = stored::Terms;

    fn store(&self) -> Self::Form {
        let Self { tip, anchor, marginal_fee } = self;
        stored::Terms { tip: (*tip).into(), anchor: anchor.store(), marginal_fee: *marginal_fee }
    }

    fn load(stored::Terms { tip, anchor, marginal_fee }: &Self::Form) -> Option<Self> {
        Some(Self {
            tip: height(*tip)?,
            anchor: Stored::load(anchor)?,
            marginal_fee: *marginal_fee,
        })
    }
}

impl Stored for Cursor {
    type Form = stored::Cursor;

    fn store(&self) -> Self::Form {
        stored::Cursor { height: self.height.into(), hash: self.hash, trees: self.trees.store() }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        Some(Self {
            height: height(form.height)?,
            hash: form.hash,
            trees: Stored::load(&form.trees)?,
        })
    }
}

impl Stored for Previewed {
    type Form = stored::Previewed;

    fn store(&self) -> Self::Form {
        stored::Previewed {
            from: self.from.into(),
            cursor: self.cursor.store(),
            shown_through: self.shown_through.into(),
            follows_scan: self.follows_scan,
            is_clue_only: self.is_clue_only,
        }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        Some(Self {
            from: *heights(form.from, form.cursor.height)?.start(),
            cursor: Cursor::load(&form.cursor)?,
            shown_through: form.shown_through.min(form.cursor.height).into(),
            follows_scan: form.follows_scan,
            is_clue_only: form.is_clue_only,
        })
    }
}

impl Stored for Parent {
    type Form = (stored::Address, stored::Parent);

    fn store(&self) -> Self::Form {
        (self.address.store(), [self.node, self.children[0], self.children[1]])
    }

    fn load(&(address, [node, left, right]): &Self::Form) -> Option<Self> {
        let address = Address::load(&address).filter(|_| address.level > 0)?;
        Some(Self { address, node, children: [left, right] })
    }
}

impl Stored for PerPool<Tree> {
    type Form = [stored::Tree; 3];

    fn store(&self) -> Self::Form {
        self.0
            .each_ref()
            .map(|tree| stored::Tree { size: tree.size(), peaks: tree.peaks().to_vec() })
    }

    fn load(form: &Self::Form) -> Option<Self> {
        let forms = PerPool(form.each_ref());
        Self::try_from_fn(|pool| {
            Tree::new(pool, forms[pool].size, forms[pool].peaks.clone()).ok_or(())
        })
        .ok()
    }
}

impl Stored for Address {
    type Form = stored::Address;

    fn store(&self) -> Self::Form {
        stored::Address { level: self.level().into(), index: self.index() }
    }

    fn load(&stored::Address { level, index }: &Self::Form) -> Option<Self> {
        (level < DEPTH && index < 1 << (DEPTH - level))
            .then(|| Self::from_parts(level.into(), index))
    }
}

impl Stored for Reach {
    type Form = stored::Reach;

    fn store(&self) -> Self::Form {
        stored::Reach { sapling: self.sapling as u8, orchard: self.orchard as u8 }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        let sight = |number: u8| Sight::ALL.get(usize::from(number)).copied();
        Some(Self { sapling: sight(form.sapling)?, orchard: sight(form.orchard)? })
    }
}

impl Stored for Hole {
    type Form = stored::Hole;

    fn store(&self) -> Self::Form {
        let (from, to) = ((*self.heights.start()).into(), (*self.heights.end()).into());
        match self.missing {
            Missing::Memos => stored::Hole::Memos { from, to },
            Missing::Notes(rows) => stored::Hole::Notes { from, to, rows },
        }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        Some(match *form {
            stored::Hole::Memos { from, to } => {
                Self { heights: heights(from, to)?, missing: Missing::Memos }
            }
            stored::Hole::Notes { from, to, rows } => {
                Self { heights: heights(from, to)?, missing: Missing::Notes(rows) }
            }
        })
    }
}

impl Stored for NoteId {
    type Form = stored::NoteId;

    fn store(&self) -> Self::Form {
        stored::NoteId {
            pool: self.pool as u8,
            commitment: self.commitment,
            position: self.position,
        }
    }

    fn load(&stored::NoteId { pool, commitment, position }: &Self::Form) -> Option<Self> {
        Some(Self { pool: Pool::from_byte(pool)?, commitment, position })
    }
}

impl Stored for Place {
    type Form = stored::Place;

    fn store(&self) -> Self::Form {
        let Self { pool, height, txid, index, position } = *self;
        stored::Place {
            pool: pool as u8,
            height: height.into(),
            txid: txid.into(),
            index,
            position,
        }
    }

    /// A detector can have said anything of a note's height and position.
    fn load(&stored::Place { pool, height, txid, index, position }: &Self::Form) -> Option<Self> {
        Some(Self {
            pool: Pool::from_byte(pool)?,
            height: height.into(),
            txid: TxId::from_bytes(txid),
            index,
            position,
        })
    }
}

impl Stored for Note {
    type Form = stored::Note;

    fn store(&self) -> Self::Form {
        stored::Note {
            place: self.place.store(),
            commitment: self.commitment,
            is_change: !self.is_payment(),
            address_index: *self.address_index.as_bytes(),
            recipient: self.recipient.to_vec(),
            value: self.value.into(),
            rho: self.rho,
            rseed: self.rseed,
            before_zip212: self.before_zip212,
            memo: self.memo.clone(),
        }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        form.memo.as_ref().is_none_or(|memo| memo.len() <= 512).then_some(())?;
        Some(Self {
            place: Place::load(&form.place)?,
            commitment: form.commitment,
            scope: scope(form.is_change),
            address_index: form.address_index.into(),
            recipient: form.recipient[..].try_into().ok()?,
            value: Zatoshis::from_u64(form.value).ok()?,
            rho: form.rho,
            rseed: form.rseed,
            before_zip212: form.before_zip212,
            memo: form.memo.clone(),
        })
    }
}

impl Stored for Received {
    type Form = stored::Received;

    fn store(&self) -> Self::Form {
        stored::Received {
            note: self.note.store(),
            evidence: match self.evidence {
                Evidence::Unmined => stored::Evidence::Unmined,
                Evidence::Previewed => stored::Evidence::Previewed,
                Evidence::Reported => stored::Evidence::Reported,
                Evidence::Scanned => stored::Evidence::Scanned,
            },
            is_previewed: self.is_previewed,
            nullifier: self.nullifier,
            spend: self.spend.map(|Spend { height, txid, is_pending }| stored::Spend {
                height: height.into(),
                txid: txid.map(Into::into),
                is_pending,
            }),
            memo_claim: self
                .memo_claim
                .as_ref()
                .map(|claim| (claim.number, stored::Secret(claim.key.0))),
            told: match self.told {
                Told::Nothing => stored::Told::Nothing,
                Told::Note => stored::Told::Note,
                Told::Payment => stored::Told::Payment,
                Told::Confirmed => stored::Told::Confirmed,
            },
        }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        let evidence = match &form.evidence {
            stored::Evidence::Unmined => Evidence::Unmined,
            stored::Evidence::Previewed => Evidence::Previewed,
            stored::Evidence::Reported => Evidence::Reported,
            stored::Evidence::Scanned if form.note.place.position < 1 << DEPTH => Evidence::Scanned,
            stored::Evidence::Scanned => return None,
        };
        Some(Self {
            note: Note::load(&form.note)?,
            evidence,
            is_previewed: form.is_previewed,
            nullifier: form.nullifier,
            spend: form.spend.as_ref().map(|&stored::Spend { height, txid, is_pending }| Spend {
                height: height.into(),
                txid: txid.map(TxId::from_bytes),
                is_pending,
            }),
            memo_claim: form
                .memo_claim
                .as_ref()
                .map(|(number, key)| MemoClaim { number: *number, key: NoteKey(key.0) }),
            told: match form.told {
                stored::Told::Nothing => Told::Nothing,
                stored::Told::Note => Told::Note,
                stored::Told::Payment => Told::Payment,
                stored::Told::Confirmed => Told::Confirmed,
            },
        })
    }
}

impl Stored for Payment {
    type Form = stored::Payment;

    fn store(&self) -> Self::Form {
        stored::Payment { note: self.note.store(), is_scanned: self.is_scanned }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        Some(Self { note: Note::load(&form.note)?, is_scanned: form.is_scanned })
    }
}

impl Stored for Gap {
    type Form = stored::Gap;

    fn store(&self) -> Self::Form {
        let pending_rows = self.pending_rows.map(|rows| rows as u32);
        stored::Gap { from: self.from_height, to: self.to_height, pending_rows }
    }

    fn load(&stored::Gap { from, to, pending_rows }: &Self::Form) -> Option<Self> {
        Some(Self {
            from_height: from,
            to_height: to,
            pending_rows: pending_rows.map(|rows| rows as usize),
        })
    }
}

impl Stored for EventKind {
    type Form = stored::Event;

    fn store(&self) -> Self::Form {
        match self {
            Self::Payment(payment) => stored::Event::Payment(payment.store()),
            Self::Note(payment) => stored::Event::Note(payment.store()),
            Self::Confirmed(payment) => stored::Event::Confirmed(payment.store()),
            Self::Reorg { height, dropped } => {
                stored::Event::Reorg { height: *height, dropped: dropped.store() }
            }
            Self::Overflow(gap) => stored::Event::Overflow(gap.store()),
            Self::Damage(gap) => stored::Event::Damage(gap.store()),
        }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        Some(match form {
            stored::Event::Payment(payment) => Self::Payment(Payment::load(payment)?),
            stored::Event::Note(payment) => Self::Note(Payment::load(payment)?),
            stored::Event::Confirmed(payment) => Self::Confirmed(Payment::load(payment)?),
            stored::Event::Reorg { height, dropped } => {
                Self::Reorg { height: *height, dropped: Vec::load(dropped)? }
            }
            stored::Event::Overflow(gap) => Self::Overflow(Gap::load(gap)?),
            stored::Event::Damage(gap) => Self::Damage(Gap::load(gap)?),
        })
    }
}
