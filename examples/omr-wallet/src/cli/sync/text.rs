//! The report of a sync, for people.

use std::collections::HashMap;

use super::report::{BalanceReport, EventReport, GapReport, HistoryReport, PaymentReport, Report};
use crate::cli::terminal;

impl Report {
    pub fn lines(&self) -> Vec<String> {
        let (mut lines, mut marks) = (Vec::new(), HashMap::new());
        for event in &self.events {
            match event {
                EventReport::Payment { payment } => _ = marks.insert(payment.output(), "new"),
                // It is new when its memo comes.
                EventReport::Note { payment } => _ = marks.insert(payment.output(), "found"),
                EventReport::Reorg { height, dropped } => {
                    lines.push(format!("The chain reorganised above height {height}."));
                    lines.extend(dropped.iter().map(|payment| payment.line("dropped")));
                }
                // These are told below, for as long as their gaps last.
                EventReport::Overflow { .. } | EventReport::Damage { .. } => {}
            }
        }
        for payment in &self.payments {
            lines.push(payment.line(marks.get(&payment.output()).unwrap_or(&"")));
        }
        if self.payments.is_empty() {
            lines.push("No payments.".into());
        }
        lines.extend(self.history.iter().filter_map(HistoryReport::line));
        lines.extend(self.balance.iter().map(BalanceReport::line));
        lines.extend(self.gaps.iter().map(|gap| gap.line(self.scanned_through)));
        lines.push(self.coverage());
        lines.push(format!(
            "Sent {:.1} kB and received {:.1} kB in {:.2} s, with {:.2} s of CPU time.",
            self.upload_bytes as f64 / 1e3,
            self.download_bytes as f64 / 1e3,
            self.elapsed_s,
            self.cpu_s
        ));
        lines
    }

    fn coverage(&self) -> String {
        match (self.scanned_through, self.detected_through) {
            (Some(scanned), detected) if detected <= Some(scanned) => {
                format!("Scanned through height {scanned}.")
            }
            (scanned, Some(detected)) => format!(
                "Payments with clues are detected through height {detected}. Those without, and \
                 spends, {}: raise or drop --scan.",
                match scanned {
                    Some(scanned) => format!("are scanned through height {scanned}"),
                    None => "need a scan".into(),
                }
            ),
            (_, None) => "No block is scanned yet.".into(),
        }
    }
}

impl PaymentReport {
    /// What tells this payment from any other, whatever is known of it.
    fn output(&self) -> (&str, &str, u32) {
        (&self.txid, self.pool, self.index)
    }

    fn line(&self, mark: &str) -> String {
        let amount = terminal::zec(self.amount);
        let mut line =
            format!("{mark:7} height {}  {amount}  {}  {}", self.height, self.pool, self.txid);
        if !self.is_scanned {
            line += "  (not scanned)";
        }
        // With no colon, so that no sender's memo can pass for it.
        if !self.has_details {
            line += "\n        memo unknown";
        } else if let Some(memo) = self.memo.as_ref().filter(|memo| !memo.is_empty()) {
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
        let caveat = if self.is_final { "" } else { ", not final" };
        let mut line = format!("The shielded balance{caveat}: {}", terminal::zec(self.total));
        if self.total != self.ironwood {
            let pools =
                [("Sapling", self.sapling), ("Orchard", self.orchard), ("Ironwood", self.ironwood)];
            let parts: Vec<_> = (pools.iter().filter(|(_, value)| *value > 0))
                .map(|(pool, value)| format!("{} in {pool}", terminal::zec(*value)))
                .collect();
            line += &format!(" ({})", parts.join(", "));
        }
        if self.pending_notes > 0 {
            let (spendable, notes) = (terminal::zec(self.spendable), self.pending_notes);
            line += &format!(", of which {spendable} can be spent. Notes pending: {notes}");
        }
        line + "."
    }
}

impl GapReport {
    fn line(&self, scanned_through: Option<u32>) -> String {
        let heights = format!("Heights {} to {}", self.from_height, self.to_height);
        let lack = match self.pending_rows {
            Some(memos) if scanned_through >= Some(self.to_height) => {
                format!("have payments whose memos are unknown ({memos})")
            }
            Some(rows) => {
                format!(
                    "may hold more payments: matching rows did not fit the batch ({rows} pending)"
                )
            }
            None => {
                "may hold more payments: the digest overflowed its capacity, or was damaged".into()
            }
        };
        format!("{heights} {lack}. --recover gets them, which the detector can see.")
    }
}
