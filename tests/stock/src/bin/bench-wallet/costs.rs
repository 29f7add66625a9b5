//! The costs of each absence, and their Markdown table.

use crate::table::{count, megabytes, seconds};

const SECONDS_A_DAY: f64 = 86_400.0;

/// How long a wallet was away.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    Hour,
    Day,
    Month,
    Year,
}

impl Absence {
    pub const ALL: [Self; 4] = [Self::Hour, Self::Day, Self::Month, Self::Year];

    pub fn hours(self) -> usize {
        match self {
            Self::Hour => 1,
            Self::Day => 24,
            Self::Month => 30 * 24,
            Self::Year => 365 * 24,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "An hour",
            Self::Day => "A day",
            Self::Month => "A month",
            Self::Year => "A year",
        }
    }
}

/// What one whole sync costs, with every request to both servers.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Both ways.
    pub bytes: f64,
    pub requests: f64,
    pub wallet_cpu_s: f64,
    pub servers_cpu_s: f64,
}

impl Cost {
    pub fn times(self, factor: f64) -> Self {
        Self {
            bytes: self.bytes * factor,
            requests: self.requests * factor,
            wallet_cpu_s: self.wallet_cpu_s * factor,
            servers_cpu_s: self.servers_cpu_s * factor,
        }
    }

    fn cells(self) -> String {
        let whole = |number: f64| count(number.round() as usize);
        let syncs_a_core_day = SECONDS_A_DAY / self.servers_cpu_s;
        format!(
            "{} | {} | {} | {:.3} s | {}",
            megabytes(self.bytes),
            whole(self.requests),
            seconds(self.wallet_cpu_s),
            self.servers_cpu_s,
            if syncs_a_core_day.is_finite() { whole(syncs_a_core_day) } else { "Unknown".into() },
        )
    }
}

/// What one absence costs each kind of wallet.
pub struct Costs {
    pub absence: Absence,
    pub actions: usize,
    pub default: Cost,
    pub clue_only: Cost,
    /// The compact blocks of the same range, which a stock wallet reads.
    pub compact_bytes: f64,
    /// The absence that was measured in this one's place, if any.
    pub calculated_from: Option<Absence>,
}

impl Costs {
    /// The costs of another absence, if all grow in proportion to it.
    pub fn scaled_to(&self, absence: Absence) -> Self {
        let factor = absence.hours() as f64 / self.absence.hours() as f64;
        Self {
            absence,
            actions: self.actions * absence.hours() / self.absence.hours(),
            default: self.default.times(factor),
            clue_only: self.clue_only.times(factor),
            compact_bytes: self.compact_bytes * factor,
            calculated_from: Some(self.absence),
        }
    }

    fn rows(&self) -> String {
        let (name, actions) = (self.absence.name(), count(self.actions));
        let (source, mark) = match self.calculated_from {
            Some(from) => {
                (format!(", **calculated** from {}", from.name().to_lowercase()), ", calculated")
            }
            None => (String::new(), ""),
        };
        format!(
            "| **{name}**, {actions} actions{source} | Default{mark} | {} |\n\
             | | Clue-only{mark} | {} |\n\
             | | Compact blocks alone{mark} | {} | | | | |\n",
            self.default.cells(),
            self.clue_only.cells(),
            megabytes(self.compact_bytes),
        )
    }
}

pub fn markdown(all: &[Costs]) -> String {
    let head = "| Away for | Wallet | Bytes | Requests | Wallet's CPU time | Servers' CPU time | Syncs a core-day |\n\
                |---|---|---|---|---|---|---|\n";
    all.iter().fold(head.into(), |table, costs| table + &costs.rows())
}
