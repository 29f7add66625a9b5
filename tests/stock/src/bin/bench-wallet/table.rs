//! The results, as the Markdown table of docs/performance.md.

use std::fmt;

#[derive(Default)]
pub struct Table(Vec<String>);

impl Table {
    pub fn row(&mut self, name: &str, measured: &str) {
        self.0.push(format!("| {name} | {measured} | |"));
    }

    /// A row with a target, which says so if it is missed.
    pub fn target(&mut self, name: &str, measured: &str, target: &str, is_met: bool) {
        let verdict = if is_met { "" } else { ": **missed**" };
        self.0.push(format!("| {name} | {measured} | {target}{verdict} |"));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| | Measured | Target |\n|---|---|---|")?;
        self.0.iter().try_for_each(|row| writeln!(f, "{row}"))
    }
}

pub fn seconds(seconds: f64) -> String {
    format!("{seconds:.2} s")
}

pub fn megabytes(bytes: f64) -> String {
    format!("{:.2} MB", bytes / 1e6)
}

/// A number with commas between its thousands.
pub fn count(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// The median of at least one value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
