//! `bench spend`: a real wallet's look-ups of spends, change and witnesses, through the code that
//! serves them, with only HTTP left out.

mod chain;

use std::{collections::BTreeMap, num::NonZero, path::PathBuf, sync::atomic::AtomicBool};

use anyhow::{Context, Result, bail, ensure};
use axum::{extract::Query, http::Uri};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zcash_omr::{Network, Request, SyncOptions, Wallet, internals::Span};

use super::{Cost, trial};
use crate::{
    http::{EffectsParameters, FetchParameters, PageParameters},
    memory,
    source::TreeState,
    store::{Store, Unit},
};

/// The options of `bench spend`.
#[derive(clap::Args)]
pub struct SpendArgs {
    /// Ironwood notes on the chain, each with a nullifier.
    #[arg(long, default_value_t = 1 << 20, value_parser = clap::value_parser!(u64).range(1 << 10..=1 << 26))]
    notes: u64,
    /// The notes checked in each round. The wallet is paid as many, and spends half of them.
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u8).range(1..=64))]
    batch: u8,
    /// The rounds. The second checks the change that the first finds.
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(2..=16))]
    rounds: u8,
    /// The detector's threads while it answers [default: every core].
    #[arg(long)]
    threads: Option<NonZero<usize>>,
    /// Megabytes of index to keep in memory; the rest streams from disk [default: all that fits].
    #[arg(long)]
    cache_mb: Option<u32>,
    /// Where to build the tables, which take about 11 kB a note [default: the temporary folder].
    #[arg(long)]
    scratch_dir: Option<PathBuf>,
}

/// The requests of one kind.
#[derive(Clone, Copy, Default)]
struct Traffic {
    server: Cost,
    bytes: usize,
}

fn parameters<T: DeserializeOwned>(uri: &Uri) -> Result<T> {
    Ok(Query::try_from_uri(uri)?.0)
}

fn serve(store: &Store, request: &Request) -> Result<Vec<u8>> {
    let (uri, body, wanted): (Uri, _, _) =
        (request.path.parse()?, &request.body, &AtomicBool::new(false));
    let view = |unit| anyhow::Ok(store.view(&parameters::<Span>(&uri)?, unit)?);
    Ok(match uri.path() {
        "/v1/status" => serde_json::to_vec(&store.status())?,
        "/v1/blocks" => store.marks(&parameters(&uri)?)?,
        "/v1/page" => store.page(&parameters(&uri)?, parameters::<PageParameters>(&uri)?.unit)?,
        "/v1/digest" => {
            let order = [(view(Unit::Rows)?.rows(), body.to_vec().into())];
            crate::sweep::together(store.board(), store.tip().rows, order).remove(0)?
        }
        "/v1/fetch" => store.fetch(
            &view(Unit::Rows)?,
            parameters::<FetchParameters>(&uri)?.batch,
            body,
            wanted,
        )?,
        "/v1/effects" => {
            store.effects(&view(Unit::Blocks)?, parameters::<EffectsParameters>(&uri)?.detail)?
        }
        "/v1/look-up" => store.look_up(&view(Unit::Blocks)?, &parameters(&uri)?, body, wanted)?,
        other => bail!("the wallet asked for {other}"),
    })
}

/// The notes whose status or witness is not what it should be.
fn count_wrong(wallet: &Wallet, unspent: &BTreeMap<u64, u64>) -> usize {
    let notes = wallet.spendable_notes();
    let is_right = |note: &&zcash_omr::SpendableNote| {
        let root =
            note.to_ironwood().map(|(note, path)| path.root(note.commitment().into()).to_bytes());
        root == Some(note.anchor())
            && unspent.get(&note.payment().position()) == Some(&note.payment().amount())
    };
    let right = notes.iter().filter(is_right).count();
    let pending = wallet.balance().map_or(1, |balance| balance.pending_notes);
    (notes.len() - right) + (unspent.len() - right).max(pending)
}

/// Runs the benchmark.
pub fn spend(args: &SpendArgs) -> Result<Value> {
    let scratch = args.scratch_dir.clone().unwrap_or_else(std::env::temp_dir);
    let folder = tempfile::tempdir_in(&scratch)
        .with_context(|| format!("cannot use {}", scratch.display()))?;
    // Half of the cache is for rows, of which this chain has next to none.
    let cache_bytes =
        args.cache_mb.map_or(memory::available() / 10 * 9, |mb| u64::from(mb) * 1_000_000) * 2;
    let genesis = || Ok(TreeState { height: 0, hash: [0; 32], trees: Default::default() });
    let store = Store::open(folder.path(), Network::Regtest, None, cache_bytes, genesis)?;
    let mut index = Cost::default();
    let account = chain::build(args.notes, args.batch.into(), |blocks| {
        index.measure(|| store.append(blocks))
    })?;

    let (mut wallet, mut options) = (Wallet::new(account.keys, 1), SyncOptions::default());
    (options.spend_rounds, options.spend_batch) = (args.rounds.into(), args.batch.into());
    options.download_threshold = 0;
    wallet.start_sync(options, &mut rand::rng())?;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(args.threads.map_or(0, NonZero::get))
        .build()?;
    let [mut finding, mut nullifiers, mut witnesses, mut transactions] = [Traffic::default(); 4];
    let mut wallet_cost = Cost::default();
    while let Some(request) = wallet.request() {
        let traffic = match &request.path {
            path if path.contains("table=nullifiers") => &mut nullifiers,
            path if path.contains("table=records") => &mut transactions,
            path if path.contains("-pieces") || path.contains("effects") => &mut witnesses,
            _ => &mut finding,
        };
        let response = traffic.server.measure(|| pool.install(|| serve(&store, request)))?;
        traffic.bytes += request.body.len() + response.len();
        wallet_cost.measure(|| wallet.respond(200, &response))?;
    }
    ensure!(wallet.gaps().is_empty(), "the wallet did not find its notes");
    let disk_bytes = std::fs::read_dir(folder.path())?
        .map(|file| Ok(file?.metadata()?.len()))
        .sum::<Result<u64>>()?;
    Ok(json!({
        "notes": args.notes,
        "batch": args.batch,
        "rounds": args.rounds,
        "threads": pool.current_num_threads(),
        "wrong": count_wrong(&wallet, &account.unspent),
        "server_cpu_s": nullifiers.server.cpu + witnesses.server.cpu,
        "total_bytes": nullifiers.bytes + witnesses.bytes,
        "nullifiers_cpu_s": nullifiers.server.cpu,
        "nullifiers_bytes": nullifiers.bytes,
        "witnesses_cpu_s": witnesses.server.cpu,
        "witnesses_bytes": witnesses.bytes,
        "transactions_cpu_s": transactions.server.cpu,
        "transactions_bytes": transactions.bytes,
        "wallet_cpu_s": wallet_cost.cpu,
        "index_cpu_s": index.cpu,
        "disk_bytes_per_note": disk_bytes / args.notes,
        "peak_memory_bytes": memory::peak(),
        "trial_decrypt_cpu_s": trial::cpu_per_action() * args.notes as f64,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Past a full sheet and a full shard, with every index read from disk.
    #[test]
    fn statuses_and_witnesses_are_right_in_full_and_open_units() {
        let args = SpendArgs {
            notes: 132_000,
            batch: 40,
            rounds: 3,
            threads: None,
            cache_mb: Some(0),
            scratch_dir: None,
        };
        assert_eq!(spend(&args).unwrap()["wrong"], 0);
    }
}
