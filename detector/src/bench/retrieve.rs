//! One wallet's retrieval from a synthetic board of real clues, through the code that serves and
//! makes requests, with only HTTP left out.

use std::{
    collections::BTreeSet, num::NonZero, ops::Range, path::PathBuf, sync::atomic::AtomicBool,
};

use anyhow::{Context, Result, ensure};
use omr::{
    compact::{Clue, ClueKey, ClueSecret},
    screen::Screen,
};
use omr_ring::{Xof, kernel::Isa};
use pirana::{Layout, MAX_BATCH};
use rayon::prelude::*;
use serde_json::{Value, json};
use zcash_omr::{
    Keys, Network, SyncOptions,
    internals::{Detection, Fetch, PAGE_ROWS, Record},
};

use super::{Cost, trial};
use crate::memory;
use crate::store::{
    blank_wildcards,
    board::{Board, Extent},
};

/// Rows are appended this many at a time.
const STEP: u64 = 1 << 14;
const STRANGERS: usize = 64;
/// Room in a batch for false matches, of which a page has a quarter on average.
const SPARE: usize = 8;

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
    /// Retrieve this many times from the same board, and report the quickest.
    #[arg(long, default_value = "1")]
    repeat: NonZero<usize>,
    /// The rows in each digest and fetch.
    #[arg(long, default_value_t = PAGE_ROWS, value_parser = clap::value_parser!(u64).range(1..=1 << 21))]
    page_rows: u64,
    /// Megabytes of index to keep in memory; the rest streams from disk [default: 90 % of what is free].
    #[arg(long)]
    cache_mb: Option<u32>,
    /// Where to build the board, which takes about 13 kB a row [default: the temporary folder].
    #[arg(long)]
    scratch_dir: Option<PathBuf>,
}

struct Scene<'a> {
    args: &'a RetrieveArgs,
    board: Board,
    secret: ClueSecret,
    planted: BTreeSet<u64>,
    seed: [u8; 32],
    batch: usize,
}

#[derive(Default)]
struct Retrieval {
    matched: BTreeSet<u64>,
    right: BTreeSet<u64>,
    wrong: usize,
    key_bytes: usize,
    digest_bytes: usize,
    upload_bytes: usize,
    download_bytes: usize,
    digest: Cost,
    fetch: Cost,
    decode: Cost,
    /// The wallet's work besides decoding: keys, queries and extraction.
    wallet: Cost,
}

/// Runs the benchmark.
pub fn retrieve(args: &RetrieveArgs) -> Result<Value> {
    ensure!(args.matches <= args.rows, "--matches cannot exceed --rows");
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(args.threads.map_or(0, NonZero::get))
        .build()?;
    let scratch = args.scratch_dir.clone().unwrap_or_else(std::env::temp_dir);
    let folder = tempfile::tempdir_in(&scratch)
        .with_context(|| format!("cannot use {}", scratch.display()))?;

    let seed: [u8; 32] = rand::random();
    let mut random = Xof::new("bench/scene", &[&seed]);
    let mut planted = BTreeSet::new();
    while (planted.len() as u64) < args.matches {
        planted.insert(random.below(args.rows));
    }
    let per_page = (args.matches * args.page_rows.min(args.rows)).div_ceil(args.rows) as usize;
    let batch = (per_page + SPARE).clamp(SyncOptions::default().batch, MAX_BATCH);
    let cache_bytes =
        args.cache_mb.map_or(memory::available() / 10 * 9, |mb| u64::from(mb) * 1_000_000);
    let (board, secret) = (
        Board::open(folder.path(), args.record_bytes, cache_bytes)?,
        ClueSecret::generate(&mut random),
    );
    let scene = Scene { args, board, secret, planted, seed, batch };

    let (screen, index) = pool.install(|| scene.fill(&mut random))?;
    let runs = (0..args.repeat.get())
        .map(|_| pool.install(|| scene.retrieve(&mut random)))
        .collect::<Result<Vec<_>>>()?;
    let missed = runs.iter().map(|run| scene.planted.difference(&run.right).count()).max();
    let wrong = runs.iter().map(|run| run.wrong).max();
    let wall = |run: &Retrieval| run.digest.wall + run.fetch.wall;
    let run = runs.iter().min_by(|a, b| wall(a).total_cmp(&wall(b))).expect("at least one run");
    let disk_bytes = std::fs::read_dir(folder.path())?
        .map(|file| Ok(file?.metadata()?.len()))
        .sum::<Result<u64>>()?;
    let address = Keys::from_seed(&seed, Network::Regtest, 0)?.address(0)?;
    Ok(json!({
        "rows": args.rows,
        "matches": args.matches,
        "record_bytes": args.record_bytes,
        "threads": pool.current_num_threads(),
        "batch": batch,
        "missed": missed,
        "wrong": wrong,
        "false_matches": run.matched.difference(&scene.planted).count(),
        "clue_bytes": scene.secret.clue_key(&mut random).clue(&mut random).to_bytes().len(),
        "clue_key_bytes": address.clue_key().map(|key| key.to_bytes().len()),
        "detection_key_bytes": run.key_bytes,
        "digest_bytes": run.digest_bytes,
        "upload_bytes": run.upload_bytes,
        "download_bytes": run.download_bytes,
        "disk_bytes_per_row": disk_bytes / args.rows,
        "peak_memory_bytes": memory::peak(),
        "index_cpu_s": index.cpu,
        "screen_cpu_s": screen.cpu,
        "digest_cpu_s": run.digest.cpu,
        "fetch_cpu_s": run.fetch.cpu,
        "detector_wall_s": wall(run),
        "decode_cpu_s": run.decode.cpu,
        "wallet_cpu_s": run.decode.cpu + run.wallet.cpu,
        "trial_decrypt_cpu_s": trial::cpu_per_action() * args.rows as f64,
    }))
}

impl Scene<'_> {
    fn stream(&self, purpose: &str, row: u64) -> Xof {
        Xof::new(purpose, &[&self.seed, &row.to_le_bytes()])
    }

    fn record(&self, row: u64) -> Vec<u8> {
        self.stream("bench/record", row).bytes(self.args.record_bytes).to_vec()
    }

    /// Builds the board, and returns what screening and indexing cost.
    fn fill(&self, random: &mut Xof) -> Result<(Cost, Cost)> {
        let strangers: Vec<ClueKey> =
            (0..STRANGERS).map(|_| ClueSecret::generate(random).clue_key(random)).collect();
        let row = |row: u64| {
            let random = &mut self.stream("bench/clue", row);
            let ours = self.planted.contains(&row).then(|| self.secret.clue_key(random));
            (
                ours.as_ref().unwrap_or(&strangers[row as usize % STRANGERS]).clue(random),
                self.record(row),
            )
        };
        let screen = Screen::new(&random.array(), Isa::detect());
        let (mut screening, mut indexing) = (Cost::default(), Cost::default());
        for first in (0..self.args.rows).step_by(STEP as usize) {
            let rows = first..self.args.rows.min(first + STEP);
            let (mut clues, records): (Vec<Clue>, Vec<Vec<u8>>) =
                rows.into_par_iter().map(row).unzip();
            screening.measure(|| blank_wildcards(&screen, &mut clues));
            indexing.measure(|| self.board.append(first, &clues, &records))?;
        }
        indexing.measure(|| self.board.sync())?;
        Ok((screening, indexing))
    }

    fn retrieve(&self, random: &mut Xof) -> Result<Retrieval> {
        let mut run = Retrieval::default();
        for first in (0..self.args.rows).step_by(self.args.page_rows as usize) {
            self.retrieve_page(
                first..self.args.rows.min(first + self.args.page_rows),
                &mut run,
                random,
            )?;
        }
        Ok(run)
    }

    fn retrieve_page(&self, rows: Range<u64>, run: &mut Retrieval, random: &mut Xof) -> Result<()> {
        let extent = Extent {
            rows: rows.clone(),
            committed: self.args.rows,
            cancelled: &AtomicBool::new(false),
        };
        let (detection, key) =
            run.wallet.measure(|| Detection::new(&self.secret, rows.clone(), random));
        let digest = run.digest.measure(|| self.board.digest(&extent, &key))?;
        let mut pending = run.decode.measure(|| detection.matches(&digest))?;
        run.matched.extend(&pending);
        run.key_bytes = key.len();
        run.digest_bytes += digest.len();
        run.upload_bytes += key.len();
        run.download_bytes += digest.len();

        // One batch even after no match, and more while rows are pending, as in a recovery.
        let layout = Layout::multi(self.args.record_bytes, self.batch)?;
        loop {
            let wanted: Vec<u64> = pending.drain(..pending.len().min(self.batch)).collect();
            let (fetch, query) =
                run.wallet.measure(|| Fetch::new(layout, &rows, &wanted, random))?;
            let answer = run.fetch.measure(|| self.board.fetch(&extent, self.batch, &query))?;
            run.upload_bytes += query.len();
            run.download_bytes += answer.len();
            for (row, entry) in
                wanted.into_iter().zip(run.wallet.measure(|| fetch.entries(&answer))??)
            {
                match entry {
                    None => pending.push(row),
                    Some(entry) if entry == self.record(row) => run.right.extend([row]),
                    Some(_) => run.wrong += 1,
                }
            }
            if pending.is_empty() {
                return Ok(());
            }
        }
    }
}
