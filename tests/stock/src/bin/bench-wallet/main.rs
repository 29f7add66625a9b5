//! `npm run bench:wallet`: our wallet with default settings, beside a stock librustzcash one.
//!
//! It mines a demo chain, starts an `omr-detector` on it, and runs each wallet in a process of its own.
//! It prints Markdown, and fails if a wallet ends wrong. A missed target is only reported.

mod absence;
mod chain;
mod chart;
mod costs;
mod gaps;
mod measure;
mod parts;
mod payee;
mod preview;
mod relay;
mod run;
mod servers;
mod table;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use crate::{chain::Sizes, parts::Bench, table::Table};

/// Measures our wallet with default settings, beside a stock librustzcash one.
#[derive(Parser)]
struct Options {
    /// What to measure [default: all but absence]
    #[arg(long, value_enum, value_delimiter = ',')]
    parts: Vec<Part>,
    /// Divide the chain's sizes by this, for a quick look. The targets are for 1
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=128))]
    shrink: u16,
    /// How often each timed sync is run, in every part but absence. The median counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// In the absence part, measure the year, which is otherwise calculated from the month. It takes an hour
    /// or more
    #[arg(long)]
    year: bool,
    /// Write the absence part's chart to this SVG file
    #[arg(long, value_name = "PATH")]
    chart: Option<PathBuf>,
    /// Be one wallet's process.
    #[arg(long, hide = true)]
    child: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// The CPU time of a restore, against the stock wallet's and bare trial decryption, and on two threads
    Scan,
    /// The bytes of a day away
    Day,
    /// Peak memory over a day, and over ten
    Memory,
    /// The gaps between requests, with no payment and with 50
    Gaps,
    /// The CPU time until a restored wallet can spend, natively and in WASM, and a clue-only restore's bytes
    Preview,
    /// A whole sync of a default wallet and a clue-only one, after an hour, a day, a month and a year
    Absence,
}

/// The absence part is left out for its time: it mines more actions than all of these together.
const DEFAULT_PARTS: &[Part] = &[Part::Scan, Part::Day, Part::Memory, Part::Gaps, Part::Preview];

fn main() -> Result<()> {
    let Options { parts, shrink, runs, year, chart, child } = Options::parse();
    if let Some(task) = child {
        return run::as_child(&task);
    }
    ensure!(
        env!("OPT_LEVEL") == "3",
        "the stock wallet is not optimised: use `npm run bench:wallet`"
    );
    let parts = if parts.is_empty() { DEFAULT_PARTS } else { &parts };
    ensure!(
        parts.contains(&Part::Absence) || !(year || chart.is_some()),
        "--year and --chart go with --parts absence"
    );

    let (shrink, runs, mut table) = (shrink.into(), runs.into(), Table::default());
    // These two have chains of their own, so the others' servers are gone before each starts.
    if parts.iter().any(|part| !matches!(part, Part::Preview | Part::Absence)) {
        measure_scans(parts, Sizes::divided_by(shrink), runs, &mut table)?;
    }
    if parts.contains(&Part::Preview) {
        preview::measure(shrink, runs, &mut table)?;
    }
    let absences = (parts.contains(&Part::Absence))
        .then(|| absence::measure(shrink, year, &mut table))
        .transpose()?;
    print!("{table}");
    if let Some(absences) = absences {
        print!("\n{}", costs::markdown(&absences));
        if let Some(path) = chart {
            chart::write(&path, &absences)?;
        }
    }
    Ok(())
}

fn measure_scans(parts: &[Part], mut sizes: Sizes, runs: usize, table: &mut Table) -> Result<()> {
    if !parts.contains(&Part::Memory) {
        sizes.ten_days = sizes.two_stretches;
    }
    let bench = Bench::prepare(sizes, runs)?;
    for part in parts {
        match part {
            Part::Scan => bench.scan(table)?,
            Part::Day => bench.day(table)?,
            Part::Memory => bench.memory(table)?,
            Part::Gaps => println!("{}", gaps::measure(&bench, table)?),
            Part::Preview | Part::Absence => {}
        }
    }
    Ok(())
}
