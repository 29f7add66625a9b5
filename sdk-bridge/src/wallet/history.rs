//! A wallet's transactions, as the app sees them.

use serde::Serialize;
use zcash_omr::Memo;

use crate::json::{BigInt, Bytes};

/// `pending` is in no block yet, or left its block in a reorg. `expired` can no longer be mined: it paid
/// nobody, and its notes can be spent again.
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
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Recipient {
    /// As it was given. After a restore it has only the receiver that was paid.
    address: String,
    /// Zatoshis.
    amount: BigInt,
    /// `null` if there is no memo, or it is not text.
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

/// One transaction, which once it is mined changes the balance by `received + change - spent` zatoshis.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct HistoryEntry {
    status: TransactionStatus,
    /// 0 unless it is mined.
    height: u32,
    /// In seconds since 1970: its block's time once that is scanned, and until then when this wallet sent
    /// it, if it did.
    time: Option<u64>,
    /// 1 in the newest block, and 0 in none.
    confirmations: u32,
    /// `null` for a previewed spend whose change was not found. Those of one block then share an entry.
    txid: Option<String>,
    /// Its payments to the account's addresses.
    received: BigInt,
    /// What it gave to the account's internal address.
    change: BigInt,
    /// The account's notes that it spent.
    spent: BigInt,
    /// `null` unless the account paid it, and it is known.
    fee: Option<BigInt>,
    /// Whom the account paid. After a restore, only the shielded recipients are known.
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
