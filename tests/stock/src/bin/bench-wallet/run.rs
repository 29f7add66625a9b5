//! One sync, in a process of its own, so that its CPU time and memory are the wallet's alone.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};
use zcash_omr::{Network, SyncOptions, Wallet};
use zcash_omr_net::{Cancel, Error, Options, Servers, Snapshot, StateFile, Update};
use zcash_omr_stock::{PoolBalances, StockWallet};

use crate::payee::Payee;

const WASM_WALLET: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/bin/bench-wallet/wasm.mjs");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Our wallet, with default settings.
    Default,
    /// The same, stopped as its preview ends.
    Preview,
    /// The npm package in Node, likewise. Timing its holds of the thread costs CPU time.
    Wasm { times_holds: bool },
    /// `zcash_client_sqlite`.
    Stock,
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub kind: Kind,
    pub payee: Payee,
    pub birthday: u32,
    pub threads: NonZeroUsize,
    pub detector: String,
    pub lightwalletd: String,
    /// Our wallet's. It starts from what is there.
    pub state_file: PathBuf,
}

/// What a wallet's process measured of its sync.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub cpu_s: f64,
    pub wall_s: f64,
    /// Of the JavaScript thread.
    pub longest_hold_ms: Option<f64>,
    /// Of the whole process. Only Linux tells.
    pub peak_bytes: Option<f64>,
    pub balance: PoolBalances,
    pub is_final: bool,
    /// The sum of the notes that it has witnesses for.
    pub spendable: u64,
    /// The payments that have the memo that was sent.
    pub memos: usize,
}

impl Task {
    pub fn run(&self) -> Result<Report> {
        let (program, argument) = match self.kind {
            Kind::Wasm { .. } => ("node".into(), WASM_WALLET),
            _ => (env::current_exe()?, "--child"),
        };
        let mut command = Command::new(program);
        command.arg(argument).arg(serde_json::to_string(self)?).stderr(Stdio::inherit());
        // librustzcash computes on rayon's global pool.
        let output = command.env("RAYON_NUM_THREADS", self.threads.to_string()).output()?;
        ensure!(output.status.success(), "the {:?} wallet failed", self.kind);
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn sync_ours(&self, cancel: &Cancel) -> Result<Report> {
        let mut options = Options::default();
        options.lightwalletd = Some(self.lightwalletd.clone());
        options.threads = Some(self.threads);
        let servers = Servers::open(Network::Regtest, &self.detector, &options)?;
        let mut state = StateFile::open(&self.state_file)?;
        let mut wallet = match state.load()? {
            Some(saved) => Wallet::restore(self.payee.keys(), &saved)?,
            None => Wallet::new(self.payee.keys(), self.birthday),
        };

        let (clock, mut last) = (Stopwatch::start(), None);
        let listener = |update| {
            if let Update::Changed(snapshot) = update {
                last = Some(snapshot);
            }
        };
        match servers.sync_with(&mut wallet, SyncOptions::default(), &mut state, cancel, listener) {
            Ok(_) | Err(Error::Cancelled) => {}
            Err(error) => return Err(error.into()),
        }
        let times = clock.stop();
        let Snapshot { balance, mut payments, spendable_notes, .. } =
            last.context("the wallet showed nothing")?;
        let balance = balance.context("the wallet has no balance")?;
        // The test kit's memo is the amount.
        payments.retain(|payment| payment.memo().text() == Some(&payment.amount().to_string()));
        Ok(Report {
            balance: balance.into(),
            is_final: balance.is_final,
            spendable: spendable_notes.iter().map(|note| note.payment().amount()).sum(),
            memos: payments.len(),
            ..times
        })
    }

    fn sync_stock(&self) -> Result<Report> {
        let mut wallet =
            StockWallet::restore(self.payee.account, self.birthday, &self.lightwalletd, 1)?;
        let clock = Stopwatch::start();
        let balance = wallet.sync()?;
        Ok(Report { balance, ..clock.stop() })
    }
}

/// Runs the task that the parent process gave, and prints its report.
pub fn as_child(task: &str) -> Result<()> {
    let task: Task = serde_json::from_str(task).context("--child takes a task in JSON")?;
    let report = match task.kind {
        Kind::Default => task.sync_ours(&Cancel::new()),
        Kind::Preview => task.sync_ours(&Cancel::after_preview()),
        Kind::Wasm { .. } => bail!("Node runs that wallet"),
        Kind::Stock => task.sync_stock(),
    }?;
    println!("{}", serde_json::to_string(&report)?);
    Ok(())
}

struct Stopwatch {
    cpu: ProcessTime,
    wall: Instant,
}

impl Stopwatch {
    fn start() -> Self {
        Self { cpu: ProcessTime::now(), wall: Instant::now() }
    }

    fn stop(&self) -> Report {
        Report {
            cpu_s: self.cpu.elapsed().as_secs_f64(),
            wall_s: self.wall.elapsed().as_secs_f64(),
            peak_bytes: peak_bytes(),
            ..Report::default()
        }
    }
}

fn peak_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(1024.0 * kibibytes.parse::<f64>().ok()?)
}
