//! A wallet's transactions, as the app sees them.

use serde::Serialize;
use zcash_omr::Memo;

use crate::json::{BigInt, Bytes};

/// Where a transaction stands.
///
/// - `"mined"`: it is in a block.
/// - `"pending"`: it is in no block yet, or left its block in a reorg.
/// - `"expired"`: it can no longer be mined. It paid nobody, and its notes can be spent again.
///
/// @category Balance and history
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum TransactionStatus {
    Mined,
    Pending,
    Expired,
}

impl From<zcash_omr::TransactionStatus> for TransactionStatus {
    fn from(status: zcash_omr::TransactionStatus) -> Self {
        match status {
            zcash_omr::TransactionStatus::Mined => Self::Mined,
            zcash_omr::TransactionStatus::Pending => Self::Pending,
            zcash_omr::TransactionStatus::Expired => Self::Expired,
        }
    }
}

/// Someone whom the account pays.
///
/// @category Balance and history
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Recipient {
    /// The address as it was given. After a restore it has only the receiver that was paid.
    address: String,
    /// The amount in zatoshis.
    amount: BigInt,
    /// The memo, or `null` if there is none or it is not text.
    memo: Option<String>,
    /// All 512 bytes of the memo.
    memo_bytes: Option<Bytes>,
}

impl From<&zcash_omr::Recipient> for Recipient {
    fn from(recipient: &zcash_omr::Recipient) -> Self {
        let memo = recipient.memo.as_ref();
        Self {
            address: recipient.address.clone(),
            amount: BigInt::new(recipient.amount),
            memo: memo.and_then(Memo::text).map(str::to_owned),
            memo_bytes: memo.map(|memo| Bytes::new(memo.as_bytes())),
        }
    }
}

/// One transaction that paid the account or spent its notes. Once it is mined, it has changed the
/// balance by `received + change - spent` zatoshis.
///
/// @category Balance and history
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct HistoryEntry {
    /// Whether it is mined, pending or expired.
    status: TransactionStatus,
    /// The height of its block, or 0 unless it is mined.
    height: u32,
    /// Its block's time, in seconds since 1970. Until that block is scanned, it is the time at
    /// which this wallet sent it, or `null` if this wallet did not.
    time: Option<u64>,
    /// How many confirmations it has: 1 in the newest block, and 0 while it is in none.
    confirmations: u32,
    /// Its id, as explorers show it. It is `null` for a spend that only a preview has seen, if its
    /// change was not found. Such spends in one block share an entry.
    txid: Option<String>,
    /// What it paid to the account's addresses.
    received: BigInt,
    /// What it returned to the account as change, at the internal address.
    change: BigInt,
    /// The value of the account's notes that it spent.
    spent: BigInt,
    /// The fee, or `null` unless the account paid it and it is known. After a restore it is known
    /// if the recipients that were recovered explain the rest of what was spent.
    fee: Option<BigInt>,
    /// Whom the account paid. A restore recovers only the shielded recipients.
    recipients: Vec<Recipient>,
    /// The last block that can hold it, if this wallet sent it.
    expiry_height: Option<u32>,
    /// Whether it may have change that is not found yet. For whether it is mined, see `status`.
    is_pending: bool,
}

impl From<&zcash_omr::HistoryEntry> for HistoryEntry {
    fn from(entry: &zcash_omr::HistoryEntry) -> Self {
        Self {
            status: entry.status.into(),
            height: entry.height,
            time: entry.time,
            confirmations: entry.confirmations,
            txid: entry.txid.clone(),
            received: BigInt::new(entry.received),
            change: BigInt::new(entry.change),
            spent: BigInt::new(entry.spent),
            fee: entry.fee.map(BigInt::new),
            recipients: entry.recipients.iter().map(Into::into).collect(),
            expiry_height: entry.expiry_height,
            is_pending: entry.is_pending,
        }
    }
}
