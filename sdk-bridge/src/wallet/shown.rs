//! What a wallet shows to the app.

use serde::Serialize;
use zcash_omr::EventKind;

use super::history::HistoryEntry;
use crate::json::{BigInt, Bytes};

/// One of Zcash's shielded pools. Ironwood is the newest, and payments to an address's Orchard
/// receiver go there. Orchard holds only older notes.
///
/// @category Balance and history
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Pool(&'static str);

impl From<zcash_omr::Pool> for Pool {
    fn from(pool: zcash_omr::Pool) -> Self {
        Self(pool.as_str())
    }
}

/// A payment to the account, which is one shielded note. Its `txid`, `pool` and `index` together
/// identify it.
///
/// @category Balance and history
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Payment {
    /// The pool that the note is in.
    pool: Pool,
    /// The height of its block.
    height: u32,
    /// Its transaction's id, as explorers show it. Looking that up on a server tells the server
    /// that the transaction is yours.
    txid: String,
    /// The output's place among its transaction's outputs in that pool.
    index: u32,
    /// The note's place in the pool's commitment tree.
    position: u64,
    /// The amount in zatoshis.
    amount: BigInt,
    /// The memo, or `null` unless it is known and is text. A stranger wrote it, so show it only as
    /// text, and never as HTML.
    memo: Option<String>,
    /// All 512 bytes of the memo. One that is unknown reads as the empty memo.
    memo_bytes: Bytes,
    /// Whether the memo is known. If not, the payment may well have one: see {@link Wallet.gaps}.
    has_details: bool,
    /// Whether the scan has seen it. If not, a preview found it: the note is real, but only the
    /// detector vouches for its height and txid, and its `payment` event comes when it is scanned.
    /// A clue-only account's previews count as scans.
    is_scanned: bool,
    /// The index of the address that was paid, as {@link Keys.address} takes it.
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

/// An unspent note, in the encodings that librustzcash's builder and a PCZT take. It has all the
/// fields of a {@link Payment} too.
///
/// @category Your own builder
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct SpendableNote {
    #[serde(flatten)]
    payment: Payment,
    /// Whether it was paid to the account's internal address. Sapling spends such a note with the
    /// internal keys.
    is_change: bool,
    /// The raw address that was paid, in 43 bytes.
    recipient: Bytes,
    /// The note's rho, or `null` in Sapling.
    rho: Option<Bytes>,
    /// The note's rseed, or its rcm if `isBeforeZip212`.
    rseed: Bytes,
    /// Whether it is a Sapling note in the format from before ZIP 212.
    is_before_zip212: bool,
    /// The Merkle path from `position`: 32 siblings of 32 bytes, from the leaf up.
    path: Bytes,
    /// The root that the path leads to, as transactions encode it.
    anchor: Bytes,
    /// The height of the block whose tree has that root.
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

/// The shielded balance, in zatoshis. It includes what a preview has found ahead of the scan.
/// Transparent funds are not counted.
///
/// @category Balance and history
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Balance {
    /// The account's funds, as they will be once its pending sends are mined. These are the notes
    /// that are not known to be spent, except those in `maybeSpent`.
    total: BigInt,
    /// The part of `total` in the Sapling pool.
    sapling: BigInt,
    /// The part of `total` in the Orchard pool.
    orchard: BigInt,
    /// The part of `total` in the Ironwood pool.
    ironwood: BigInt,
    /// The part of `total` that can be sent now. Its notes have their confirmations, and the wallet
    /// has checked that they are in the chain's tree.
    spendable: BigInt,
    /// The part of `total` that is mined, and has too few confirmations.
    confirming: BigInt,
    /// The part of `total` that is the change of sends that are not mined yet.
    pending_change: BigInt,
    /// Payments that wait in the mempool, on one server's word. They are not in `total`, raise no
    /// event, and may never be mined, so give nothing for them.
    unconfirmed: BigInt,
    /// Notes that an unfinished scan has found and the preview did not, such as payments without
    /// clues. A later block may spend them, so they join `total` only once the scan has checked.
    maybe_spent: BigInt,
    /// How many unspent notes wait for the scan before they can be spent, those in `maybeSpent`
    /// included. Notes that only wait for confirmations are not counted.
    pending_notes: usize,
    /// Whether every block from the birthday to a fresh tip is scanned, in every pool that the keys
    /// have. If not, `total` may be too high or too low. A clue-only account's preview counts as a
    /// scan, unless it left a gap. A sync that reaches no server, or only another chain, leaves
    /// this as it was.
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

/// A range of blocks in which the wallet lacks something. That is either memos or, until the range
/// is scanned, payments that a preview did not bring. {@link SyncOptions.recover} fills it.
///
/// @category Syncing
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Gap {
    /// The range's first block.
    from_height: u32,
    /// The range's last block.
    to_height: u32,
    /// How many memos, or possible payments that a preview matched, wait to be fetched. It is
    /// `null` if the range must be searched again.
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

/// Something that a sync has found, as {@link Wallet.subscribe} reports it. Later releases may add
/// types, so ignore those that you do not know.
///
/// - `"payment"`: a payment has arrived, and its memo is known. It can come again after a crash, a
///   reorg or a restore, so credit it once for its `txid`, `pool` and `index`.
/// - `"note"`: a payment is in the balance, but its memo is unknown. A `payment` event follows if
///   the memo comes.
/// - `"confirmed"`: a payment has its confirmations. This comes only if the wallet was opened with
///   {@link WalletOptions.confirmations}.
/// - `"reorg"`: blocks have left the chain, and perhaps payments with them.
/// - `"overflow"`: a range held more for the account than one private request brings.
/// - `"damage"`: the detector's answer for a range was unusable.
///
/// Change and spends raise no event. To keep a screen current, use {@link WatchOptions.onUpdate}.
///
/// @category Syncing
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum WalletEvent {
    Payment {
        /// The event's number, which counts up from 1 and is stable across restarts. It starts again
        /// from 1 if the saved state is lost, so it does not identify a payment.
        id: u64,
        /// The payment, with its memo. It has been scanned, or only previewed if the keys are
        /// clue-only or {@link SyncOptions.scan} is 0.
        payment: Payment,
    },
    Note {
        /// The event's number.
        id: u64,
        /// The payment. It has been scanned, and its `hasDetails` is false.
        payment: Payment,
    },
    Confirmed {
        /// The event's number.
        id: u64,
        /// The payment that now has its confirmations.
        payment: Payment,
    },
    Reorg {
        /// The event's number.
        id: u64,
        /// The blocks above this height left the chain.
        height: u32,
        /// The payments that were in them. One that is mined again is reported again. One that had
        /// raised no event yet can leave {@link Wallet.payments} without any.
        dropped: Vec<Payment>,
    },
    Overflow {
        /// The event's number.
        id: u64,
        /// The range, which is now in {@link Wallet.gaps}. It has more memos, matches or tagged
        /// change than a batch or a constant digest's capacity holds. Or the account is clue-only,
        /// and the range has a spend with no tagged change.
        gap: Gap,
    },
    Damage {
        /// The event's number.
        id: u64,
        /// The range, which is now in {@link Wallet.gaps}. An answer for it decrypted to garbage,
        /// or gave a false path to a note, and nothing was taken from that answer.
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
