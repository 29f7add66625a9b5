//! The `omr-detector` command. Not part of the library's API.

#[cfg(feature = "directory")]
mod directory;
mod file;
mod settings;
pub(crate) mod values;

use std::{io::IsTerminal, path::Path, process::ExitCode, sync::mpsc, thread, time::Duration};

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};
use file::File;
use settings::{Common, LogFormat, Serve};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use crate::{Config, bench};

/// How long a stop may take. Past it the process just ends, which the data folder survives.
const STOP_TIMEOUT: Duration = Duration::from_secs(20);

/// Finds Zcash wallets' payments without learning which they are.
#[derive(Parser)]
#[command(name = "omr-detector", version)]
enum Command {
    /// Follow a chain, and answer wallets over HTTP.
    Serve {
        #[command(flatten)]
        settings: Box<Serve>,
        #[command(flatten)]
        common: Common,
    },
    /// Take constant-digest jobs from NATS.
    #[cfg(feature = "cluster")]
    Worker(Common),
    /// Change the directory of names.
    #[cfg(feature = "directory")]
    #[command(subcommand)]
    Directory(directory::Change),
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
    /// One look-up of names, and Leap's phases.
    #[cfg(feature = "directory")]
    Directory(bench::DirectoryArgs),
    /// A vault's accesses, through an eviction.
    #[cfg(feature = "vault")]
    Vault(bench::VaultArgs),
}

fn start_logs(format: Option<LogFormat>) {
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| "zcash_omr_detector=info".into());
    // At its lower levels, this client shows the credentials that it sends.
    let filter = filter.add_directive("async_nats=warn".parse().expect("it is well formed"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    // A log that cannot be written, as on a full disk, is no reason to stop.
    let logs = logs.with_target(false).log_internal_errors(false);
    match format {
        Some(LogFormat::Json) => logs.json().flatten_event(true).init(),
        _ => logs.with_ansi(std::io::stderr().is_terminal()).init(),
    }
}

/// Prints `banner`, and drops `service` at SIGINT or SIGTERM. It fails if `failure` ends first.
fn until_signal(
    service: impl Send + 'static,
    banner: &str,
    failure: impl Future<Output = ()>,
) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        println!("{banner}");
        tokio::select! {
            _ = interrupt.recv() => anyhow::Ok(()),
            _ = terminate.recv() => Ok(()),
            () = failure => anyhow::bail!("the detector could not start: the log has the cause"),
        }
    })?;
    tracing::info!("stopping");
    let (stopped, stopping) = mpsc::channel::<()>();
    thread::spawn(move || drop((service, stopped)));
    let _ = stopping.recv_timeout(STOP_TIMEOUT);
    Ok(())
}

fn benchmark(benchmark: &Benchmark, json: bool) -> Result<()> {
    let report = match benchmark {
        Benchmark::Retrieve(args) => bench::retrieve(args)?,
        #[cfg(feature = "directory")]
        Benchmark::Directory(args) => bench::directory(args)?,
        #[cfg(feature = "vault")]
        Benchmark::Vault(args) => bench::vault(args)?,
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

/// The settings that a file gives `serve` by itself.
pub(crate) fn read_config(path: &Path) -> Result<Config> {
    let file = File::read(Some(path))?;
    file.under(Serve::default())?.into_config(file.under(Common::default())?)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Serve { settings, common } => {
            let file = File::read(common.config.as_deref())?;
            let (settings, common) = (file.under(*settings)?, file.under(common)?);
            start_logs(common.log_format);
            let running = crate::start(&settings.into_config(common)?)?;
            let banner = format!("listening on {}", running.url());
            let failure = running.failure();
            until_signal(running, &banner, failure)
        }
        #[cfg(feature = "cluster")]
        Command::Worker(settings) => {
            let settings = File::read(settings.config.as_deref())?.under(settings)?;
            start_logs(settings.log_format);
            let url = settings.nats_url.ok_or(anyhow::anyhow!("name the queue with --nats-url"))?;
            until_signal(
                crate::cluster::Worker::start(&url)?,
                "waiting for jobs",
                std::future::pending(),
            )
        }
        #[cfg(feature = "directory")]
        Command::Directory(change) => directory::run(change),
        Command::Bench { benchmark: which, json } => benchmark(&which, json),
    }
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    run(Command::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
