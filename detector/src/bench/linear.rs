//! `bench retrieve` with the linear digest and a private fetch: the code that makes and serves
//! requests, with only HTTP left out.

use std::{collections::BTreeSet, num::NonZero, ops::Range, path::PathBuf};

use anyhow::{Context, Result};
use axum::body::Bytes;
use omr::{
    compact::{Clue, ClueKey, ClueSecret},
    screen::Screen,
};
use omr_ring::{Xof, kernel::Isa};
use pirana::{Layout, MAX_BATCH};
use rayon::prelude::*;
use serde_json::{Value, json};
use zcash_omr::{Keys, Network, SyncOptions};
use zcash_omr_protocol::{
    PAGE_ROWS,
    retrieval::{Detection, Fetch},
};

use super::{Cost, retrieve::Workload};
use crate::{
    item_file::Advice,
    store::{blank_wildcards, board::Board},
    sweep,
};

/// Rows are appended this many at a time.
const STEP: u64 = 1 << 14;
const STRANGERS: usize = 64;
/// Room in a batch for false matches, of which a page has a quarter on average.
const SPARE: usize = 8;

#[derive(clap::Args)]
pub(super) struct Options {
    /// Retrieve this many times from the same board, and report the quickest.
    #[arg(long, default_value = "1")]
    repeat: NonZero<usize>,
    /// Also time this many wallets' digests and fetches of the first page, asked for at once.
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=512))]
    concurrent: u16,
    /// The rows in each digest and fetch.
    #[arg(long, default_value_t = PAGE_ROWS, value_parser = clap::value_parser!(u64).range(1..=1 << 21))]
    page_rows: u64,
    /// Megabytes of the newest tables to leave in the page cache before each retrieval [default: all].
    #[arg(long)]
    cache_mb: Option<u32>,
    /// Where to build the board, which takes about 2 kB a row [default: the temporary folder].
    #[arg(long, value_parser = crate::cli::values::path())]
    scratch_dir: Option<PathBuf>,
}

struct Scene<'a> {
    workload: &'a Workload,
    page_rows: u64,
    board: Board,
    secret: ClueSecret,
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

/// What each wallet costs when many ask at once, scaled from the first page to all rows.
struct Shared {
    digest_cpu: f64,
    fetch_cpu: f64,
    /// The most rows that one of them missed.
    missed: usize,
}

pub(super) fn retrieve(workload: &Workload, options: &Options) -> Result<Value> {
    let scratch = options.scratch_dir.clone().unwrap_or_else(std::env::temp_dir);
    let folder = tempfile::tempdir_in(&scratch)
        .with_context(|| format!("cannot use {}", scratch.display()))?;
    let (mut random, page_rows) = (workload.stream("bench/keys", 0), options.page_rows);
    let per_page = (workload.planted.len() as u64 * page_rows.min(workload.rows))
        .div_ceil(workload.rows) as usize;
    let batch = (per_page + SPARE).clamp(SyncOptions::default().batch, MAX_BATCH);
    let board = Board::open(folder.path(), workload.record_bytes)?;
    let scene =
        Scene { workload, page_rows, board, secret: ClueSecret::generate(&mut random), batch };

    let (screen, index) = scene.fill(&mut random)?;
    let repeat = || 0..options.repeat.get();
    let mut retrievals = |cache_mb| {
        repeat().map(|_| scene.retrieve(cache_mb, &mut random)).collect::<Result<Vec<_>>>()
    };
    let (cold, warm) = (retrievals(Some(0))?, retrievals(options.cache_mb)?);
    let shared = repeat().map(|_| scene.share(options.concurrent.into(), &mut random));
    let shared = shared.collect::<Result<Vec<_>>>()?;
    let runs = || warm.iter().chain(&cold);
    let missed = runs().map(|run| workload.planted.difference(&run.right).count());
    let missed = missed.chain(shared.iter().map(|shared| shared.missed)).max();
    let wrong = runs().map(|run| run.wrong).max();
    let wall = |run: &Retrieval| run.digest.wall + run.fetch.wall;
    let [run, cold] = [&warm, &cold].map(|runs| {
        runs.iter().min_by(|a, b| wall(a).total_cmp(&wall(b))).expect("at least one run")
    });
    let disk_bytes = std::fs::read_dir(folder.path())?
        .map(|file| Ok(file?.metadata()?.len()))
        .sum::<Result<u64>>()?;
    let address = Keys::from_seed(&random.array::<32>(), Network::Regtest, 0)?.address(0)?;
    Ok(json!({
        "batch": batch,
        "missed": missed,
        "wrong": wrong,
        "false_matches": run.matched.difference(&workload.planted).count(),
        "clue_bytes": scene.secret.clue_key(&mut random).clue(&mut random).to_bytes().len(),
        "clue_key_bytes": address.clue_key().map(|key| key.to_bytes().len()),
        "detection_key_bytes": run.key_bytes,
        "digest_bytes": run.digest_bytes,
        "upload_bytes": run.upload_bytes,
        "download_bytes": run.download_bytes,
        "disk_bytes_per_row": disk_bytes / workload.rows,
        "index_cpu_s": index.cpu,
        "screen_cpu_s": screen.cpu,
        "digest_cpu_s": run.digest.cpu,
        "concurrent": options.concurrent,
        "shared_digest_cpu_s": shared.iter().map(|shared| shared.digest_cpu).reduce(f64::min),
        "shared_fetch_cpu_s": shared.iter().map(|shared| shared.fetch_cpu).reduce(f64::min),
        "fetch_cpu_s": run.fetch.cpu,
        "detector_wall_s": wall(run),
        "cold_detector_cpu_s": cold.digest.cpu + cold.fetch.cpu,
        "cold_detector_wall_s": wall(cold),
        "decode_cpu_s": run.decode.cpu,
        "wallet_cpu_s": run.decode.cpu + run.wallet.cpu,
    }))
}

impl Scene<'_> {
    /// Builds the board, and returns what screening and indexing cost.
    fn fill(&self, random: &mut Xof) -> Result<(Cost, Cost)> {
        let strangers: Vec<ClueKey> =
            (0..STRANGERS).map(|_| ClueSecret::generate(random).clue_key(random)).collect();
        let row = |row: u64| {
            let random = &mut self.workload.stream("bench/clue", row);
            let ours = self.workload.planted.contains(&row).then(|| self.secret.clue_key(random));
            (
                ours.as_ref().unwrap_or(&strangers[row as usize % STRANGERS]).clue(random),
                self.workload.record(row),
            )
        };
        let screen = Screen::new(&random.array(), Isa::detect());
        let (mut screening, mut indexing) = (Cost::default(), Cost::default());
        for first in (0..self.workload.rows).step_by(STEP as usize) {
            let rows = first..self.workload.rows.min(first + STEP);
            let (mut clues, records): (Vec<Clue>, Vec<Vec<u8>>) =
                rows.into_par_iter().map(row).unzip();
            screening.measure(|| blank_wildcards(&screen, &mut clues));
            indexing.measure(|| self.board.append(first, &clues, &records))?;
        }
        indexing.measure(|| self.board.sync())?;
        Ok((screening, indexing))
    }

    fn retrieve(&self, cache_mb: Option<u32>, random: &mut Xof) -> Result<Retrieval> {
        if let Some(megabytes) = cache_mb {
            let tables = [&self.board.clues, &self.board.entries];
            let cached = u64::from(megabytes) * 1_000_000
                / tables.iter().map(|table| table.item_weight()).sum::<u64>();
            tables.iter().try_for_each(|table| table.advise(cached..u64::MAX, Advice::DontNeed))?;
        }
        let mut run = Retrieval::default();
        for first in (0..self.workload.rows).step_by(self.page_rows as usize) {
            let rows = first..self.workload.rows.min(first + self.page_rows);
            if cache_mb.is_none() {
                // Some systems drop pages that have lain idle, as these have while the board was built.
                self.retrieve_page(rows.clone(), &mut Retrieval::default(), random)?;
            }
            self.retrieve_page(rows, &mut run, random)?;
        }
        Ok(run)
    }

    fn share(&self, wallets: usize, random: &mut Xof) -> Result<Shared> {
        let Workload { rows, planted, record_bytes, .. } = self.workload;
        let (page, layout) =
            (0..self.page_rows.min(*rows), Layout::new(*record_bytes, self.batch)?);
        let (mut digesting, mut fetching) = (Cost::default(), Cost::default());
        let (mut detections, mut requests) = (Vec::new(), Vec::new());
        for _ in 0..wallets {
            let (detection, key) = Detection::new(&self.secret, page.clone(), random);
            detections.push(detection);
            requests.push(self.board.digest(page.clone(), &key.into())?);
        }
        let digests = digesting.measure(|| sweep::together(requests));

        let (mut fetches, mut requests, mut missed) = (Vec::new(), Vec::new(), 0);
        for (detection, digest) in detections.iter().zip(digests) {
            let (digest, limit) = (digest?, planted.len() + MAX_BATCH);
            let (mut found, _) = detection.matches(detection.open(&digest)?, page.clone(), limit);
            missed =
                missed.max(planted.range(page.clone()).filter(|row| !found.contains(row)).count());
            found.truncate(self.batch);
            let (fetch, query) = Fetch::new(layout, Layout::runs_of(&page), &found, random)?;
            fetches.push((fetch, found));
            requests.push(self.board.fetch(page.clone(), self.batch, &query.into())?);
        }
        for ((fetch, wanted), answer) in
            fetches.into_iter().zip(fetching.measure(|| sweep::together(requests)))
        {
            let entries = wanted.into_iter().zip(fetch.entries(&answer?)??);
            let lacking = entries.filter(|(row, entry)| *entry != Some(self.workload.record(*row)));
            missed = missed.max(lacking.count());
        }
        let each = |cost: Cost| cost.cpu / wallets as f64 * *rows as f64 / page.end as f64;
        Ok(Shared { digest_cpu: each(digesting), fetch_cpu: each(fetching), missed })
    }

    fn retrieve_page(&self, rows: Range<u64>, run: &mut Retrieval, random: &mut Xof) -> Result<()> {
        let (detection, key) =
            run.wallet.measure(|| Detection::new(&self.secret, rows.clone(), random));
        let key = Bytes::from(key);
        let digest =
            run.digest.measure(|| self.board.digest(rows.clone(), &key).and_then(sweep::alone))?;
        let limit = self.workload.planted.len() + MAX_BATCH;
        let (mut pending, _) = run.decode.measure(|| {
            detection.open(&digest).map(|packs| detection.matches(packs, rows.clone(), limit))
        })?;
        run.matched.extend(&pending);
        run.key_bytes = key.len();
        run.digest_bytes += digest.len();
        run.upload_bytes += key.len();
        run.download_bytes += digest.len();

        // One batch even after no match, and more while rows are pending, as in a recovery.
        let layout = Layout::new(self.workload.record_bytes, self.batch)?;
        loop {
            let wanted: Vec<u64> = pending.drain(..pending.len().min(self.batch)).collect();
            let (fetch, query) = run
                .wallet
                .measure(|| Fetch::new(layout, Layout::runs_of(&rows), &wanted, random))?;
            let query = Bytes::from(query);
            let request = || self.board.fetch(rows.clone(), self.batch, &query);
            let answer = run.fetch.measure(|| request().and_then(sweep::alone))?;
            run.upload_bytes += query.len();
            run.download_bytes += answer.len();
            for (row, entry) in
                wanted.into_iter().zip(run.wallet.measure(|| fetch.entries(&answer))??)
            {
                match entry {
                    None => pending.push(row),
                    Some(entry) if entry == self.workload.record(row) => run.right.extend([row]),
                    Some(_) => run.wrong += 1,
                }
            }
            if pending.is_empty() {
                return Ok(());
            }
        }
    }
}
