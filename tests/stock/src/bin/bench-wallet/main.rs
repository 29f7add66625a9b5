//! `npm run bench:wallet`: our wallet with default settings, beside a stock librustzcash one.
//!
//! It mines one demo chain, starts an `omr-detector` on it, and runs each wallet in a process of its own.
//! It prints Markdown, and fails if a wallet ends wrong. A missed target is only reported.

mod chain;
mod gaps;
mod parts;
mod relay;
mod run;
mod servers;
mod table;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use crate::{chain::Sizes, parts::Bench, table::Table};

/// Measures our wallet with default settings, beside a stock librustzcash one.
#[derive(Parser)]
struct Options {
    /// What to measure [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    parts: Vec<Part>,
    /// Divide the chain's sizes by this, for a quick look. The targets are for 1
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=128))]
    shrink: u16,
    /// How often each timed sync is run. The median counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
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
    /// The digest alone, and how soon default settings list a payment
    Digest,
    /// The gaps between requests, with no payment and with 50
    Gaps,
}

fn main() -> Result<()> {
    let Options { parts, shrink, runs, child } = Options::parse();
    if let Some(task) = child {
        return run::as_child(&task);
    }
    ensure!(
        env!("OPT_LEVEL") == "3",
        "the stock wallet is not optimised: use `npm run bench:wallet`"
    );
    let parts = if parts.is_empty() { Part::value_variants() } else { &parts };

    let mut sizes = Sizes::divided_by(shrink.into());
    if !parts.contains(&Part::Memory) {
        sizes.ten_days = sizes.two_stretches;
    }
    let (bench, mut table) = (Bench::prepare(sizes, runs.into())?, Table::default());
    let mut each_gap = None;
    for part in parts {
        match part {
            Part::Scan => bench.scan(&mut table)?,
            Part::Day => bench.day(&mut table)?,
            Part::Memory => bench.memory(&mut table)?,
            Part::Digest => bench.digest(&mut table)?,
            Part::Gaps => each_gap = Some(gaps::measure(&bench, &mut table)?),
        }
    }
    if let Some(each_gap) = each_gap {
        println!("{each_gap}");
    }
    print!("{table}");
    Ok(())
}
