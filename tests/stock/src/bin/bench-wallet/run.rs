//! One sync, in a process of its own, so that its CPU time and memory are the wallet's alone.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};
use zcash_omr::{Network, SyncOptions, Wallet};
use zcash_omr_net::{Cancel, Options, Servers, StateFile, Update};
use zcash_omr_stock::{PoolBalances, StockWallet};
use zcash_omr_tests::account;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Our wallet, with default settings.
    Default,
    /// Ours with `scan = 0`.
    DigestOnly,
    /// `zcash_client_sqlite`.
    Stock,
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub kind: Kind,
    pub account: u8,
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
    /// When it first listed a payment.
    pub first_payment_s: Option<f64>,
    /// Of the whole process. Only Linux tells.
    pub peak_bytes: Option<f64>,
    /// Absent unless it is final.
    pub balance: Option<PoolBalances>,
    /// The payments that have the memo that was sent.
    pub memos: usize,
}

impl Task {
    pub fn run(&self) -> Result<Report> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("--child").arg(serde_json::to_string(self)?).stderr(Stdio::inherit());
        // librustzcash computes on rayon's global pool.
        let output = command.env("RAYON_NUM_THREADS", self.threads.to_string()).output()?;
        ensure!(output.status.success(), "the {:?} wallet failed", self.kind);
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn sync_ours(&self, sync_options: SyncOptions) -> Result<Report> {
        let mut options = Options::default();
        options.lightwalletd = Some(self.lightwalletd.clone());
        options.threads = Some(self.threads);
        let servers = Servers::open(Network::Regtest, &self.detector, &options)?;
        let mut state = StateFile::open(&self.state_file)?;
        let mut wallet = match state.load()? {
            Some(saved) => Wallet::restore(account(self.account), &saved)?,
            None => Wallet::new(account(self.account), self.birthday),
        };

        let (clock, mut first_payment_s) = (Stopwatch::start(), None);
        servers.sync_with(&mut wallet, sync_options, &mut state, &Cancel::new(), |update| {
            if matches!(update, Update::Changed(snapshot) if !snapshot.payments.is_empty()) {
                first_payment_s.get_or_insert(clock.wall.elapsed().as_secs_f64());
            }
        })?;
        let (times, mut payments) = (clock.stop(), wallet.payments());
        // The test kit's memo is the amount.
        payments.retain(|payment| payment.memo().text() == Some(&payment.amount().to_string()));
        let balance = wallet.balance().filter(|balance| balance.is_final).map(Into::into);
        Ok(Report { first_payment_s, balance, memos: payments.len(), ..times })
    }

    fn sync_stock(&self) -> Result<Report> {
        let mut wallet = StockWallet::restore(self.account, self.birthday, &self.lightwalletd, 1)?;
        let clock = Stopwatch::start();
        let balance = Some(wallet.sync()?);
        Ok(Report { balance, ..clock.stop() })
    }
}

/// Runs the task that the parent process gave, and prints its report.
pub fn as_child(task: &str) -> Result<()> {
    let task: Task = serde_json::from_str(task).context("--child takes a task in JSON")?;
    let mut options = SyncOptions::default();
    let report = match task.kind {
        Kind::Default => task.sync_ours(options),
        Kind::DigestOnly => {
            options.scan = 0;
            task.sync_ours(options)
        }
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
