//! The report of a sync, for people.

use std::collections::HashMap;

use zcash_omr_net::Snapshot;

use super::report::{BalanceReport, EventReport, GapReport, HistoryReport, PaymentReport, Report};
use crate::cli::{recipient::RecipientReport, terminal};

/// What is said when a preview has ended, and a scan follows.
pub fn preview(snapshot: &Snapshot) -> String {
    let found = match snapshot.balance {
        Some(balance) => format!("{} can be spent", terminal::zec(balance.spendable)),
        None => format!("payments so far: {}", snapshot.payments.len()),
    };
    format!("The preview has ended: {found}. The scan goes on, and may find more.")
}

impl Report {
    pub fn lines(&self) -> Vec<String> {
        let (mut lines, mut marks) = (Vec::new(), HashMap::new());
        for event in &self.events {
            match event {
                EventReport::Payment { payment, .. } => _ = marks.insert(payment.output(), "new"),
                // It is new when its memo comes.
                EventReport::Note { payment, .. } => _ = marks.insert(payment.output(), "found"),
                EventReport::Confirmed { payment, .. } => {
                    lines.push(format!(
                        "Confirmed: {} in {}.",
                        terminal::zec(payment.amount),
                        payment.txid
                    ));
                }
                EventReport::Reorg { height, dropped, .. } => {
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
        lines.extend(self.gaps.iter().map(|gap| self.gap(gap)));
        if self.is_clue_only && !self.gaps.iter().all(|gap| self.lacks_only_memos(gap)) {
            lines.push(
                "A clue-only account has no scan to fill its gaps, so its balance is not final. Sync \
                 with --recover once for each gap, or without --clue-only to scan every block."
                    .into(),
            );
        }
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

    fn lacks_only_memos(&self, gap: &GapReport) -> bool {
        let heights = gap.from_height..=gap.to_height;
        let unknown = (self.payments.iter())
            .filter(|payment| !payment.has_details && heights.contains(&payment.height));
        // A clue-only account's preview counts as its scan, even where rows are missing.
        self.scanned_through >= Some(gap.to_height)
            && gap.pending_rows.is_some_and(|rows| !self.is_clue_only || rows == unknown.count())
    }

    fn gap(&self, gap: &GapReport) -> String {
        let lack = match gap.pending_rows {
            Some(memos) if self.lacks_only_memos(gap) => {
                format!("have payments whose memos are unknown ({memos})")
            }
            Some(rows) => format!(
                "may hold more payments or change: not all that matched fit the batch ({rows} pending)"
            ),
            None if self.is_clue_only => "may hold more payments or change: a spend there has no \
                tagged change, or the detector's answer overflowed or was damaged"
                .into(),
            None => {
                "may hold more payments: the digest overflowed its capacity, or was damaged".into()
            }
        };
        let GapReport { from_height, to_height, .. } = gap;
        format!(
            "Heights {from_height} to {to_height} {lack}. --recover gets them, which the detector can see."
        )
    }

    fn coverage(&self) -> String {
        match (self.scanned_through, self.detected_through) {
            (Some(height), _) if self.is_clue_only => {
                format!("Payments with clues, and spends, are found through height {height}.")
            }
            (Some(scanned), detected) if detected <= Some(scanned) => {
                format!("Scanned through height {scanned}.")
            }
            (scanned, Some(detected)) => format!(
                "Payments with clues, and spends, are previewed through height {detected}. Other \
                 payments {}: raise or drop --scan.",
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
    /// Mined payments have lines of their own.
    fn line(&self) -> Option<String> {
        let is_mined = self.status == "mined";
        let is_incoming = self.spent == 0 && self.change == 0;
        let (mark, amount) = match self.spent.checked_sub(self.change) {
            _ if is_incoming && is_mined => return None,
            _ if is_incoming => ("coming", self.received),
            Some(amount) => ("sent", amount),
            None => ("moved", self.change - self.spent),
        };
        let (mark, place) = match (self.status, self.expiry_height) {
            _ if is_mined => (mark, format!("height {}", self.height)),
            ("expired", _) => ("expired", "never mined".into()),
            (_, Some(height)) => (mark, format!("unmined, expires after height {height}")),
            (_, None) => (mark, "unmined".into()),
        };
        let txid = self.txid.as_deref().unwrap_or("(transaction unknown)");
        let mut line = format!("{mark:7} {place}  {}  {txid}", terminal::zec(amount));
        if self.is_pending {
            line += "  (less any change)";
        }
        let details = [
            self.time.and_then(terminal::time),
            is_mined.then(|| format!("confirmations: {}", self.confirmations)),
            self.fee.map(|fee| format!("fee: {}", terminal::zec(fee))),
        ];
        let details: Vec<_> = details.into_iter().flatten().collect();
        let details = (!details.is_empty()).then(|| details.join(", "));
        for more in details.into_iter().chain(self.recipients.iter().map(RecipientReport::line)) {
            line += &format!("\n        {more}");
        }
        Some(line)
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
        if self.spendable != self.total || self.pending_notes > 0 {
            line += &format!(", of which {} can be spent", terminal::zec(self.spendable));
        }
        if self.pending_notes > 0 {
            line += &format!(". Notes pending: {}", self.pending_notes);
        }
        for (name, value) in [
            ("Waiting for confirmations", self.confirming),
            ("Change that is not mined", self.pending_change),
            ("In the mempool, and not counted", self.unconfirmed),
        ] {
            if value > 0 {
                line += &format!(". {name}: {}", terminal::zec(value));
            }
        }
        if self.maybe_spent > 0 {
            let more = terminal::zec(self.maybe_spent);
            line += &format!(". Another {more} counts once the scan has shown it unspent");
        }
        line + "."
    }
}
