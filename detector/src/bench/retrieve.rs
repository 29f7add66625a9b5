//! `bench retrieve`: one wallet's retrieval from a synthetic board of real clues.

use std::{collections::BTreeSet, num::NonZero};

use anyhow::{Result, ensure};
use omr_ring::Xof;
use serde_json::Value;
use zcash_omr_protocol::{PAGE_ROWS, Record};

use super::{
    constant::{self, Suite},
    linear, on_threads, trial,
};
use crate::memory;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Digest {
    Linear,
    Constant,
}

/// The options of `bench retrieve`.
#[derive(clap::Args)]
pub struct RetrieveArgs {
    /// Rows on the board.
    #[arg(long, default_value_t = PAGE_ROWS, value_parser = clap::value_parser!(u64).range(1..=1 << 26))]
    rows: u64,
    /// How many of them are the wallet's.
    #[arg(long, default_value_t = 50)]
    matches: u64,
    /// The bytes that fetching a row gives. The default is the real size.
    #[arg(long, default_value_t = Record::ENTRY_BYTES)]
    record_bytes: usize,
    /// The detector's threads [default: every core].
    #[arg(long)]
    threads: Option<NonZero<usize>>,
    /// The linear digest with a private fetch, or the constant digest.
    #[arg(long, value_enum, default_value_t = Digest::Linear)]
    digest: Digest,
    /// The clues. Only the constant digest takes `wide` ones.
    #[arg(long, value_enum, default_value_t = Suite::Compact)]
    suite: Suite,
    /// The constant digest's capacity [default: the matches, and two false ones].
    #[arg(long)]
    capacity: Option<usize>,
    #[command(flatten, next_help_heading = "The linear digest")]
    linear: linear::Options,
}

/// Which rows are the wallet's, and what each row holds.
pub(super) struct Workload {
    pub(super) rows: u64,
    pub(super) record_bytes: usize,
    pub(super) planted: BTreeSet<u64>,
    seed: [u8; 32],
}

impl Workload {
    pub(super) fn stream(&self, purpose: &str, row: u64) -> Xof {
        Xof::new(purpose, &[&self.seed, &row.to_le_bytes()])
    }

    pub(super) fn record(&self, row: u64) -> Vec<u8> {
        self.stream("bench/record", row).bytes(self.record_bytes).to_vec()
    }
}

/// Runs the benchmark.
pub fn retrieve(args: &RetrieveArgs) -> Result<Value> {
    ensure!(args.matches <= args.rows, "--matches cannot exceed --rows");
    let mut workload = Workload {
        rows: args.rows,
        record_bytes: args.record_bytes,
        planted: BTreeSet::new(),
        seed: rand::random(),
    };
    let mut random = workload.stream("bench/planted", 0);
    while (workload.planted.len() as u64) < args.matches {
        workload.planted.insert(random.below(args.rows));
    }
    let mut report = on_threads(args.threads, || match args.digest {
        Digest::Constant => constant::retrieve(&workload, args.suite, args.capacity),
        Digest::Linear => {
            ensure!(args.suite == Suite::Compact, "--suite wide needs --digest constant");
            linear::retrieve(&workload, &args.linear)
        }
    })?;
    report["rows"] = args.rows.into();
    report["matches"] = args.matches.into();
    report["record_bytes"] = args.record_bytes.into();
    report["peak_memory_bytes"] = memory::peak().into();
    report["trial_decrypt_cpu_s"] = (trial::cpu_per_action() * args.rows as f64).into();
    Ok(report)
}
