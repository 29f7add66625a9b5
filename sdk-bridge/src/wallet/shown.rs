//! What a wallet shows to the app.

use serde::Serialize;
use zcash_omr::EventKind;

use super::history::HistoryEntry;
use crate::json::{BigInt, Bytes};

/// A shielded pool. Payments to Orchard receivers go to Ironwood, and Orchard holds older notes.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Pool(&'static str);

impl From<zcash_omr::Pool> for Pool {
    fn from(pool: zcash_omr::Pool) -> Self {
        Self(pool.as_str())
    }
}

/// A payment to the account. `txid`, `pool` and `index` together identify it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Payment {
    pool: Pool,
    height: u32,
    /// As explorers show it. Asking a server for it undoes the privacy.
    txid: String,
    /// The output's place among its transaction's outputs in that pool.
    index: u32,
    /// The note's place in the pool's commitment tree.
    position: u64,
    /// Zatoshis.
    amount: BigInt,
    /// `null` unless the memo is known, and is text. It is a stranger's: show it only as text.
    memo: Option<String>,
    /// All 512 bytes of the memo. One that is unknown reads as the empty memo.
    memo_bytes: Bytes,
    /// Whether the memo is known. If not, the payment may well have one: see `Wallet.gaps`.
    has_details: bool,
    /// Whether the scan has seen it. If not, a preview found it: its height and txid are then the
    /// detector's word. A clue-only account's previews count as scans.
    is_scanned: bool,
    /// The diversifier index of the address that was paid.
    address_index: BigInt,
}

impl From<&zcash_omr::Payment> for Payment {
    fn from(payment: &zcash_omr::Payment) -> Self {
        let memo = payment.memo();
        Self {
            pool: payment.pool().into(),
            height: payment.height(),
            txid: payment.txid(),
            index: payment.index(),
            position: payment.position(),
            amount: BigInt::new(payment.amount()),
            memo: memo.text().map(str::to_owned),
            memo_bytes: Bytes::new(memo.as_bytes()),
            has_details: payment.has_details(),
            is_scanned: payment.is_scanned(),
            address_index: BigInt::new(payment.address_index()),
        }
    }
}

/// An unspent note, in the encodings that librustzcash's builder and a PCZT take.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct SpendableNote {
    #[serde(flatten)]
    payment: Payment,
    /// Whether it is to the account's internal address. Sapling spends those with the internal keys.
    is_change: bool,
    /// The raw address: 43 bytes.
    recipient: Bytes,
    /// `null` for Sapling.
    rho: Option<Bytes>,
    /// It is rcm if `isBeforeZip212`.
    rseed: Bytes,
    is_before_zip212: bool,
    /// The Merkle path from `position`: 32 siblings of 32 bytes, from the leaf up.
    path: Bytes,
    /// The root that the path leads to.
    anchor: Bytes,
    anchor_height: u32,
}

impl From<&zcash_omr::SpendableNote> for SpendableNote {
    fn from(note: &zcash_omr::SpendableNote) -> Self {
        Self {
            payment: note.payment().into(),
            is_change: note.is_change(),
            recipient: Bytes::new(note.recipient()),
            rho: note.rho().map(Bytes::new),
            rseed: Bytes::new(note.rseed()),
            is_before_zip212: note.is_before_zip212(),
            path: Bytes::new(note.path().as_flattened()),
            anchor: Bytes::new(note.anchor()),
            anchor_height: note.anchor_height(),
        }
    }
}

/// The shielded balance in zatoshis, from the preview and the scan. Transparent funds are not counted.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Balance {
    /// The notes that are not known to be spent, but for those in `maybeSpent`. A pending send's notes
    /// are out of it, and its change is in.
    total: BigInt,
    /// The part of `total` in the Sapling pool.
    sapling: BigInt,
    /// The part of `total` in the Orchard pool.
    orchard: BigInt,
    /// The part of `total` in the Ironwood pool.
    ironwood: BigInt,
    /// The part of `total` that can be sent now: it has its confirmations, and a checked witness.
    spendable: BigInt,
    /// The part of `total` that is mined, and has too few confirmations.
    confirming: BigInt,
    /// The part of `total` that is the change of sends that are not mined yet.
    pending_change: BigInt,
    /// Payments that wait in the mempool. They are not in `total`, and may never be mined.
    unconfirmed: BigInt,
    /// The notes that the scan has found and the preview did not, until the scan has checked them
    /// against the later blocks. They are not in `total`.
    maybe_spent: BigInt,
    /// How many unspent notes are not spendable yet, those in `maybeSpent` included.
    pending_notes: usize,
    /// Whether every block from the birthday to a fresh tip is scanned. If not, `total` may be too
    /// high or too low.
    is_final: bool,
}

impl From<zcash_omr::Balance> for Balance {
    fn from(balance: zcash_omr::Balance) -> Self {
        Self {
            total: BigInt::new(balance.total),
            sapling: BigInt::new(balance.sapling),
            orchard: BigInt::new(balance.orchard),
            ironwood: BigInt::new(balance.ironwood),
            spendable: BigInt::new(balance.spendable),
            confirming: BigInt::new(balance.confirming),
            pending_change: BigInt::new(balance.pending_change),
            unconfirmed: BigInt::new(balance.unconfirmed),
            maybe_spent: BigInt::new(balance.maybe_spent),
            pending_notes: balance.pending_notes,
            is_final: balance.is_final,
        }
    }
}

/// A range with memos that the wallet has not got, or, until it is scanned, with payments that a
/// digest did not bring. See `SyncOptions.recover`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Gap {
    from_height: u32,
    to_height: u32,
    /// How many memos, or rows that a digest matched, wait to be fetched. `null` if the range must be
    /// detected again.
    pending_rows: Option<usize>,
}

impl From<&zcash_omr::Gap> for Gap {
    fn from(gap: &zcash_omr::Gap) -> Self {
        Self {
            from_height: gap.from_height,
            to_height: gap.to_height,
            pending_rows: gap.pending_rows,
        }
    }
}

/// `id` counts up from 1 and is stable across restarts. Later releases may add types.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum WalletEvent {
    Payment {
        id: u64,
        /// It is scanned, unless `scan` is 0, and its memo is known. This comes once for each note.
        payment: Payment,
    },
    Note {
        id: u64,
        /// It is scanned and in the balance, but its memo is unknown. A `payment` event follows if the
        /// memo comes.
        payment: Payment,
    },
    Confirmed {
        id: u64,
        /// It has the wallet's `confirmations`. Only a wallet that was opened with that option says so.
        payment: Payment,
    },
    Reorg {
        id: u64,
        /// Blocks above this left the chain.
        height: u32,
        /// A payment that is mined again is reported again.
        dropped: Vec<Payment>,
    },
    Overflow {
        id: u64,
        /// It has more memos or matching rows than one batch, or a constant digest's capacity, holds.
        gap: Gap,
    },
    Damage {
        id: u64,
        /// A response for it decrypted to garbage, and nothing was taken from that.
        gap: Gap,
    },
}

impl WalletEvent {
    fn new(event: &zcash_omr::Event) -> Option<Self> {
        let id = event.id;
        Some(match &event.kind {
            EventKind::Payment(payment) => Self::Payment { id, payment: payment.into() },
            EventKind::Note(payment) => Self::Note { id, payment: payment.into() },
            EventKind::Confirmed(payment) => Self::Confirmed { id, payment: payment.into() },
            EventKind::Reorg { height, dropped } => Self::Reorg {
                id,
                height: *height,
                dropped: dropped.iter().map(Into::into).collect(),
            },
            EventKind::Overflow(gap) => Self::Overflow { id, gap: gap.into() },
            EventKind::Damage(gap) => Self::Damage { id, gap: gap.into() },
            _ => return None,
        })
    }
}

/// All that the app may see.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Snapshot {
    birthday: Option<u32>,
    detected_through: Option<u32>,
    scanned_through: Option<u32>,
    balance: Option<Balance>,
    history: Vec<HistoryEntry>,
    payments: Vec<Payment>,
    gaps: Vec<Gap>,
    /// Those after the last one that the caller has.
    events: Vec<WalletEvent>,
}

impl Snapshot {
    pub(super) fn new(wallet: &zcash_omr::Wallet, last_event: u64) -> Self {
        let events = wallet.events();
        let fresh = events.iter().filter(|event| event.id > last_event);
        Self {
            birthday: (!wallet.awaits_birthday()).then(|| wallet.birthday()),
            detected_through: wallet.detected_through(),
            scanned_through: wallet.scanned_through(),
            balance: wallet.balance().map(Into::into),
            history: wallet.history().iter().map(Into::into).collect(),
            payments: wallet.payments().iter().map(Into::into).collect(),
            gaps: wallet.gaps().iter().map(Into::into).collect(),
            events: fresh.filter_map(WalletEvent::new).collect(),
        }
    }
}
