//! What `sync` reports, in the shape of its JSON.

use std::time::Instant;

use cpu_time::ProcessTime;
use serde::Serialize;
use zcash_omr::{Balance, Event, EventKind, Gap, HistoryEntry, Payment};
use zcash_omr_net::Snapshot;

use crate::cli::recipient::RecipientReport;

#[derive(Serialize)]
pub struct Report {
    /// Absent while the chain has no block from which a date can tell it.
    pub birthday: Option<u32>,
    /// All that the wallet has found, in this sync or before.
    pub payments: Vec<PaymentReport>,
    /// Absent with an incoming viewing key.
    pub balance: Option<BalanceReport>,
    pub history: Vec<HistoryReport>,
    pub detected_through: Option<u32>,
    pub scanned_through: Option<u32>,
    pub gaps: Vec<GapReport>,
    /// What has happened since the last report.
    pub events: Vec<EventReport>,
    /// Absent if none ended in this sync.
    pub preview: Option<PreviewReport>,
    pub requests: u64,
    pub upload_bytes: u64,
    pub download_bytes: u64,
    pub cpu_s: f64,
    pub elapsed_s: f64,
    #[serde(skip)]
    pub is_clue_only: bool,
}

/// How things stood when the sync's first preview ended.
#[derive(Serialize)]
pub struct PreviewReport {
    /// Absent with an incoming viewing key.
    pub spendable: Option<u64>,
    pub cpu_s: f64,
    pub elapsed_s: f64,
    pub upload_bytes: u64,
    pub download_bytes: u64,
}

#[derive(Serialize)]
pub struct PaymentReport {
    pub pool: &'static str,
    pub height: u32,
    pub txid: String,
    pub index: u32,
    pub position: u64,
    pub address_index: u128,
    pub amount: u64,
    pub memo: Option<String>,
    pub memo_bytes: String,
    /// If not, the memo is unknown.
    pub has_details: bool,
    /// If not, the payment is on the detector's word.
    pub is_scanned: bool,
}

#[derive(Serialize)]
pub struct BalanceReport {
    pub total: u64,
    pub sapling: u64,
    pub orchard: u64,
    pub ironwood: u64,
    pub spendable: u64,
    /// Not in `total`, until the scan has checked it against the later blocks.
    pub maybe_spent: u64,
    /// In `total`, with too few confirmations to be spent.
    pub confirming: u64,
    /// In `total`: the change of sends that are not mined.
    pub pending_change: u64,
    /// Not in `total`: payments in the mempool.
    pub unconfirmed: u64,
    pub pending_notes: usize,
    pub is_final: bool,
}

#[derive(Serialize)]
pub struct HistoryReport {
    pub height: u32,
    pub txid: Option<String>,
    pub received: u64,
    pub change: u64,
    pub spent: u64,
    pub is_pending: bool,
    pub status: &'static str,
    /// Seconds since 1970.
    pub time: Option<u64>,
    pub confirmations: u32,
    pub fee: Option<u64>,
    pub recipients: Vec<RecipientReport>,
    pub expiry_height: Option<u32>,
}

#[derive(Serialize)]
pub struct GapReport {
    pub from_height: u32,
    pub to_height: u32,
    pub pending_rows: Option<usize>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EventReport {
    Payment { id: u64, payment: PaymentReport },
    Note { id: u64, payment: PaymentReport },
    Confirmed { id: u64, payment: PaymentReport },
    Reorg { id: u64, height: u32, dropped: Vec<PaymentReport> },
    Overflow { id: u64, gap: GapReport },
    Damage { id: u64, gap: GapReport },
}

impl PreviewReport {
    /// The times count from `started` and from `cpu`.
    pub fn new(snapshot: &Snapshot, started: Instant, cpu: ProcessTime) -> Self {
        let cpu_time = snapshot.cpu_time.unwrap_or_default().saturating_sub(cpu.as_duration());
        Self {
            spendable: snapshot.balance.map(|balance| balance.spendable),
            cpu_s: cpu_time.as_secs_f64(),
            elapsed_s: (snapshot.taken_at - started).as_secs_f64(),
            upload_bytes: snapshot.traffic.upload_bytes,
            download_bytes: snapshot.traffic.download_bytes,
        }
    }
}

impl From<Balance> for BalanceReport {
    fn from(balance: Balance) -> Self {
        Self {
            total: balance.total,
            sapling: balance.sapling,
            orchard: balance.orchard,
            ironwood: balance.ironwood,
            spendable: balance.spendable,
            maybe_spent: balance.maybe_spent,
            confirming: balance.confirming,
            pending_change: balance.pending_change,
            unconfirmed: balance.unconfirmed,
            pending_notes: balance.pending_notes,
            is_final: balance.is_final,
        }
    }
}

impl From<&HistoryEntry> for HistoryReport {
    fn from(entry: &HistoryEntry) -> Self {
        Self {
            height: entry.height,
            txid: entry.txid.clone(),
            received: entry.received,
            change: entry.change,
            spent: entry.spent,
            is_pending: entry.is_pending,
            status: entry.status.as_str(),
            time: entry.time,
            confirmations: entry.confirmations,
            fee: entry.fee,
            recipients: entry.recipients.iter().map(Into::into).collect(),
            expiry_height: entry.expiry_height,
        }
    }
}

impl From<&Payment> for PaymentReport {
    fn from(payment: &Payment) -> Self {
        Self {
            pool: payment.pool().as_str(),
            height: payment.height(),
            txid: payment.txid(),
            index: payment.index(),
            position: payment.position(),
            address_index: payment.address_index(),
            amount: payment.amount(),
            memo: payment.memo().text().map(str::to_owned),
            memo_bytes: hex::encode(payment.memo().as_bytes()),
            has_details: payment.has_details(),
            is_scanned: payment.is_scanned(),
        }
    }
}

impl From<&Gap> for GapReport {
    fn from(gap: &Gap) -> Self {
        Self {
            from_height: gap.from_height,
            to_height: gap.to_height,
            pending_rows: gap.pending_rows,
        }
    }
}

impl EventReport {
    pub fn of(event: &Event) -> Option<Self> {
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
