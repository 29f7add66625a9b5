//! How soon a restored wallet can spend, and the bytes of an account that needs no scan.

use anyhow::{Context, Result};

use crate::chain;
use crate::measure::{Measured, ONE_THREAD, Start, TWO_THREADS};
use crate::payee::{CLUE_ONLY, SPENDER};
use crate::run::Kind;
use crate::servers::Servers;
use crate::table::{Table, count, median, megabytes, seconds};

/// A whole page of a preview.
const ACTIONS: usize = 1 << 19;
/// A default wallet previews only a range of over 32,768.
const FEWEST_ACTIONS: usize = 33_000;

const MIN_GAIN_OVER_STOCK: f64 = 20.0;
const MAX_WASM_CPU_S: f64 = 5.0;
const MAX_HOLD_MS: f64 = 100.0;
const MIN_GAIN_OVER_COMPACT_BLOCKS: f64 = 5.0;

/// Mines a chain of its own, and adds the rows to `table`.
pub fn measure(shrink: usize, runs: usize, table: &mut Table) -> Result<()> {
    let actions = (ACTIONS / shrink).max(FEWEST_ACTIONS);
    eprintln!("mining and indexing {} actions", count(actions));
    let servers = Servers::start()?;
    let start = Start::Birthday(chain::mine_preview(&servers.chain, actions));
    servers.catch_up();

    let repeat = |kind| -> Result<Vec<_>> {
        (0..runs).map(|_| servers.sync(kind, SPENDER, start, TWO_THREADS)).collect()
    };
    let native = repeat(Kind::Preview)?;
    let clue_only = servers.sync(Kind::Default, CLUE_ONLY, start, TWO_THREADS)?;
    let stock = servers.sync(Kind::Stock, SPENDER, start, ONE_THREAD)?;
    // These come last: each leaves its scan's first requests, which would count in the next wallet's bytes.
    let wasm = repeat(Kind::Wasm { times_holds: false })?;
    let timed = servers.sync(Kind::Wasm { times_holds: true }, SPENDER, start, TWO_THREADS)?;

    native_rows(&native, &stock, actions, table)?;
    wasm_rows(&wasm, &timed, table)?;
    clue_only_rows(&clue_only, &stock, table);
    Ok(())
}

fn cpu(runs: &[Measured]) -> f64 {
    median(runs.iter().map(|run| run.report.cpu_s))
}

fn wall(runs: &[Measured]) -> f64 {
    median(runs.iter().map(|run| run.report.wall_s))
}

fn native_rows(
    runs: &[Measured],
    stock: &Measured,
    actions: usize,
    table: &mut Table,
) -> Result<()> {
    let detector = (runs.iter().map(|run| run.servers_cpu_s).collect::<Option<Vec<_>>>())
        .context("only Linux tells the detector's CPU time: use --parts")?;
    let (wallet, first, detector) = (cpu(runs), detector[0], median(detector));
    let gain = stock.report.cpu_s / (wallet + detector);
    table.row(
        &format!(
            "**The preview** of {} actions: CPU time until the wallet can spend, its own and the detector's",
            count(actions)
        ),
        &format!("{} and {}", seconds(wallet), seconds(detector)),
    );
    table.target(
        "Both, against the stock wallet's scan",
        &format!("1/{gain:.1} of its {}", seconds(stock.report.cpu_s)),
        &format!("At most 1/{MIN_GAIN_OVER_STOCK}"),
        gain >= MIN_GAIN_OVER_STOCK,
    );
    table.row("The detector's, for the first preview after it has indexed", &seconds(first));
    table.row(
        "On the clock, and bytes",
        &format!("{} and {}", seconds(wall(runs)), megabytes(runs[0].log.bytes as f64)),
    );
    Ok(())
}

fn wasm_rows(runs: &[Measured], timed: &Measured, table: &mut Table) -> Result<()> {
    table.target(
        "**The same in WASM**: the wallet's CPU time, from the import on",
        &seconds(cpu(runs)),
        &format!("At most {MAX_WASM_CPU_S} s"),
        cpu(runs) <= MAX_WASM_CPU_S,
    );
    let hold = timed.report.longest_hold_ms.context("the WASM wallet timed no hold")?;
    table.target(
        "The longest that it holds the JavaScript thread",
        &format!("{hold:.0} ms"),
        &format!("At most {MAX_HOLD_MS} ms"),
        hold <= MAX_HOLD_MS,
    );
    let peak = runs[0].report.peak_bytes.context("only Linux tells peak memory: use --parts")?;
    table.row(
        "On the clock, and peak memory with Node's own",
        &format!("{} and {:.0} MB", seconds(wall(runs)), peak / 1e6),
    );
    Ok(())
}

fn clue_only_rows(clue_only: &Measured, stock: &Measured, table: &mut Table) {
    let [ours, theirs] = [clue_only, stock].map(|run| run.log.bytes as f64);
    table.target(
        "**A clue-only restore** of that range: bytes, against compact blocks'",
        &format!("{}: 1/{:.1} of {}", megabytes(ours), theirs / ours, megabytes(theirs)),
        &format!("At most 1/{MIN_GAIN_OVER_COMPACT_BLOCKS}"),
        theirs / ours >= MIN_GAIN_OVER_COMPACT_BLOCKS,
    );
    let Measured { report, .. } = clue_only;
    table.row(
        "Its CPU time, and on the clock",
        &format!("{} and {}", seconds(report.cpu_s), seconds(report.wall_s)),
    );
}
