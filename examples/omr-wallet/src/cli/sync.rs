//! `omr-wallet sync`

use std::time::Instant;

use anyhow::Result;
use cpu_time::ProcessTime;
use serde::Serialize;
use zcash_omr::{Balance, EventKind, Gap, HistoryEntry, Network, Payment};

use super::{input::KeySource, syncing::Syncing, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: KeySource,
    /// main, test or regtest [default: the viewing key's, else main]
    #[arg(long)]
    network: Option<Network>,
    #[command(flatten)]
    syncing: Syncing,
}

#[derive(Serialize)]
struct Report {
    /// All that the wallet has found, in this sync or before.
    payments: Vec<PaymentReport>,
    /// Absent with an incoming viewing key.
    balance: Option<BalanceReport>,
    history: Vec<HistoryReport>,
    detected_through: Option<u32>,
    scanned_through: Option<u32>,
    gaps: Vec<GapReport>,
    /// What has happened since the last report.
    events: Vec<EventReport>,
    requests: u64,
    upload_bytes: u64,
    download_bytes: u64,
    cpu_s: f64,
    elapsed_s: f64,
}

#[derive(PartialEq, Serialize)]
struct PaymentReport {
    pool: &'static str,
    height: u32,
    txid: String,
    index: u32,
    position: u64,
    address_index: u128,
    amount: u64,
    memo: Option<String>,
}

#[derive(Serialize)]
struct BalanceReport {
    total: u64,
    spendable: u64,
    pending_notes: usize,
    is_final: bool,
}

#[derive(Serialize)]
struct HistoryReport {
    height: u32,
    txid: Option<String>,
    received: u64,
    change: u64,
    spent: u64,
    is_pending: bool,
}

#[derive(Serialize)]
struct GapReport {
    from_height: u32,
    to_height: u32,
    pending_rows: Option<usize>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum EventReport {
    Payment { payment: PaymentReport },
    Reorg { height: u32, dropped: Vec<PaymentReport> },
    Overflow { gap: GapReport },
    Damage { gap: GapReport },
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (started, cpu) = (Instant::now(), ProcessTime::now());
    let (mut wallet, state, traffic) = args.syncing.run(args.source.keys(args.network)?)?;
    let events = wallet.events();
    let report = Report {
        payments: wallet.payments().iter().map(Into::into).collect(),
        balance: wallet.balance().map(Into::into),
        history: wallet.history().into_iter().map(Into::into).collect(),
        detected_through: wallet.detected_through(),
        scanned_through: wallet.scanned_through(),
        gaps: wallet.gaps().iter().map(Into::into).collect(),
        events: events.iter().filter_map(|event| EventReport::of(&event.kind)).collect(),
        requests: traffic.requests,
        upload_bytes: traffic.upload_bytes,
        download_bytes: traffic.download_bytes,
        cpu_s: cpu.elapsed().as_secs_f64(),
        elapsed_s: started.elapsed().as_secs_f64(),
    };
    if json {
        terminal::json(&report)?;
    } else {
        report.lines().into_iter().try_for_each(terminal::line)?;
    }
    // Only once they are shown, so that a crash repeats events and never loses them.
    if let Some(last) = events.last() {
        wallet.acknowledge(last.id);
        state.save(&wallet.save())?;
    }
    Ok(())
}

impl Report {
    fn lines(&self) -> Vec<String> {
        let (mut lines, mut new) = (Vec::new(), Vec::new());
        for event in &self.events {
            match event {
                EventReport::Payment { payment } => new.push(payment),
                EventReport::Reorg { height, dropped } => {
                    lines.push(format!("The chain reorganised above height {height}."));
                    lines.extend(dropped.iter().map(|payment| payment.line("dropped")));
                }
                // These are told below, for as long as their gaps last.
                EventReport::Overflow { .. } | EventReport::Damage { .. } => {}
            }
        }
        for payment in &self.payments {
            lines.push(payment.line(if new.contains(&payment) { "new" } else { "" }));
        }
        if self.payments.is_empty() {
            lines.push("No payments.".into());
        }
        lines.extend(self.history.iter().filter_map(HistoryReport::line));
        lines.extend(self.balance.iter().map(BalanceReport::line));
        for gap in &self.gaps {
            let cause = match gap.pending_rows {
                Some(rows) => format!("matching rows did not fit the batch ({rows} pending)"),
                None => "the digest overflowed its capacity, or was damaged".into(),
            };
            lines.push(format!(
                "Heights {} to {} may hold more payments: {cause}. --recover gets them, which the \
                 detector can see.",
                gap.from_height, gap.to_height
            ));
        }
        lines.push(match self.detected_through {
            Some(height) => format!(
                "Payments with clues are detected through height {height}. Those without {}.",
                match self.scanned_through {
                    Some(scanned) => format!("are scanned through height {scanned}"),
                    None => "need --scan".into(),
                }
            ),
            None => "Nothing is detected yet: the detector has not reached the birthday.".into(),
        });
        lines.push(format!(
            "Sent {:.1} kB and received {:.1} kB in {:.2} s, with {:.2} s of CPU time.",
            self.upload_bytes as f64 / 1e3,
            self.download_bytes as f64 / 1e3,
            self.elapsed_s,
            self.cpu_s
        ));
        lines
    }
}

impl PaymentReport {
    fn line(&self, mark: &str) -> String {
        let amount = terminal::zec(self.amount);
        let mut line =
            format!("{mark:7} height {}  {amount}  {}  {}", self.height, self.pool, self.txid);
        if let Some(memo) = self.memo.as_ref().filter(|memo| !memo.is_empty()) {
            line += &format!("\n        memo: {}", terminal::escape(memo));
        }
        line
    }
}

impl HistoryReport {
    /// Payments have lines of their own.
    fn line(&self) -> Option<String> {
        let (mark, amount) = match self.spent.checked_sub(self.change) {
            _ if self.spent == 0 && self.change == 0 => return None,
            Some(amount) => ("sent", amount),
            None => ("moved", self.change - self.spent),
        };
        let txid = self.txid.as_deref().unwrap_or("(transaction unknown)");
        let caveat = if self.is_pending { "  (less any change)" } else { "" };
        Some(format!("{mark:7} height {}  {}  {txid}{caveat}", self.height, terminal::zec(amount)))
    }
}

impl BalanceReport {
    fn line(&self) -> String {
        let (total, spendable) = (terminal::zec(self.total), terminal::zec(self.spendable));
        match self.pending_notes {
            _ if self.is_final => format!("Balance: {total}."),
            0 => format!("Balance, not final: {total}."),
            notes => format!(
                "Balance, not final: {total}, of which {spendable} can be spent. Notes pending: {notes}. \
                 --look-up checks more of them, which the detector can see."
            ),
        }
    }
}

impl From<Balance> for BalanceReport {
    fn from(Balance { total, spendable, pending_notes, is_final, .. }: Balance) -> Self {
        Self { total, spendable, pending_notes, is_final }
    }
}

impl From<HistoryEntry> for HistoryReport {
    fn from(entry: HistoryEntry) -> Self {
        let HistoryEntry { height, txid, received, change, spent, is_pending, .. } = entry;
        Self { height, txid, received, change, spent, is_pending }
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
    fn of(kind: &EventKind) -> Option<Self> {
        Some(match kind {
            EventKind::Payment(payment) => Self::Payment { payment: payment.into() },
            EventKind::Reorg { height, dropped } => {
                Self::Reorg { height: *height, dropped: dropped.iter().map(Into::into).collect() }
            }
            EventKind::Overflow(gap) => Self::Overflow { gap: gap.into() },
            EventKind::Damage(gap) => Self::Damage { gap: gap.into() },
            _ => return None,
        })
    }
}
