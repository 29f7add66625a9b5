//! The `omr-detector` command.

use std::{io::IsTerminal, net::SocketAddr, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;
use zcash_omr::Network;
use zcash_omr_detector::{Config, SourceConfig, bench};

/// Finds Zcash wallets' payments without learning which they are.
#[derive(Parser)]
#[command(name = "omr-detector", version)]
enum Command {
    /// Follow a chain, and answer wallets over HTTP.
    Serve(ServeArgs),
    /// Measure the detector on synthetic data.
    Bench {
        #[command(subcommand)]
        benchmark: Benchmark,
        /// Print one JSON object.
        #[arg(long, global = true)]
        json: bool,
    },
}

#[derive(Subcommand)]
enum Benchmark {
    /// One wallet's digest and private fetch, beside trial decryption.
    Retrieve(bench::RetrieveArgs),
    /// One wallet's look-ups of spends, change and witnesses, beside trial decryption.
    Spend(bench::SpendArgs),
}

#[derive(Args)]
struct ServeArgs {
    /// main, test or regtest.
    #[arg(long)]
    network: Network,
    /// Where to keep rows, records and indexes.
    #[arg(long)]
    data_dir: PathBuf,
    /// A Zebra node's JSON-RPC endpoint, such as http://127.0.0.1:8232.
    #[arg(long, conflicts_with = "blocks_dir")]
    rpc_url: Option<String>,
    /// The node's cookie file, if it has cookie authentication on.
    #[arg(long, requires = "rpc_url")]
    rpc_cookie_file: Option<PathBuf>,
    /// Read a folder of consecutive raw blocks, in hex or binary, in place of a node.
    #[arg(long, requires = "tree_state")]
    blocks_dir: Option<PathBuf>,
    /// A file with z_gettreestate's result for the block before the folder's first.
    #[arg(long, requires = "blocks_dir")]
    tree_state: Option<PathBuf>,
    /// The first block to index [default: where Ironwood starts].
    #[arg(long)]
    start_height: Option<u32>,
    /// The address to serve HTTP on [default: 127.0.0.1:8237].
    #[arg(long)]
    listen: Option<SocketAddr>,
    /// Milliseconds between looks for new blocks [default: 1000].
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..=3_600_000))]
    poll_ms: Option<u64>,
    /// Megabytes of the newest index to keep in memory [default: a third of what is free].
    #[arg(long)]
    cache_mb: Option<u32>,
    /// How many wallets may subscribe to the constant digest [default: 8].
    #[arg(long)]
    max_subscriptions: Option<usize>,
}

fn serve(args: ServeArgs) -> Result<()> {
    let source = match (args.rpc_url, args.blocks_dir.zip(args.tree_state)) {
        (Some(url), _) => SourceConfig::Node { url, cookie_file: args.rpc_cookie_file },
        (None, Some((blocks, tree_state))) => SourceConfig::Folder { blocks, tree_state },
        (None, None) => {
            bail!("name a source of blocks: --rpc-url, or --blocks-dir with --tree-state")
        }
    };
    let mut config = Config::new(args.network, args.data_dir, source);
    config.start_height = args.start_height;
    config.listen = args.listen.unwrap_or(config.listen);
    config.cache_bytes = args.cache_mb.map_or(config.cache_bytes, |mb| u64::from(mb) * 1_000_000);
    config.max_subscriptions = args.max_subscriptions.unwrap_or(config.max_subscriptions);
    config.poll_interval = args.poll_ms.map_or(config.poll_interval, Duration::from_millis);

    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| "zcash_omr_detector=info".into());
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    logs.with_target(false).with_ansi(std::io::stderr().is_terminal()).init();

    let signals = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let running = zcash_omr_detector::start(&config)?;
    signals.block_on(async {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        println!("listening on {}", running.url());
        tokio::select! {
            _ = interrupt.recv() => Ok(()),
            _ = terminate.recv() => Ok(()),
        }
    })
}

fn benchmark(benchmark: &Benchmark, json: bool) -> Result<()> {
    let report = match benchmark {
        Benchmark::Retrieve(args) => bench::retrieve(args)?,
        Benchmark::Spend(args) => bench::spend(args)?,
    };
    if json {
        println!("{report}");
    } else {
        report
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| println!("{name:<22}{value}"));
    }
    ensure!(
        report.get("missed").is_none_or(|missed| missed == 0) && report["wrong"] == 0,
        "the benchmark missed records or got wrong ones"
    );
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(args) => serve(args),
        Command::Bench { benchmark: which, json } => benchmark(&which, json),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
