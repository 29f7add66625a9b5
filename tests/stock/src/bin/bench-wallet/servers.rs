//! The demo chain, and an `omr-detector` process that stands for both operators, each behind a relay.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, io, mem, thread};

use anyhow::{Context, Result, ensure};
use demo_chain::DemoChain;
use tempfile::TempDir;
use zcash_omr_tests::Client;
use zcash_omr_tests::process::{Daemon, wait_for};

use crate::relay::{self, Log};

/// Linux counts a process's CPU time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;
/// A detector is idle if it takes under a tenth of a core for this long.
const QUIET: Duration = Duration::from_millis(1200);
const DATA_FOLDER: &str = "data";

pub struct Servers {
    pub chain: DemoChain,
    pub detector_url: String,
    pub lightwalletd_url: String,
    log: Arc<Mutex<Log>>,
    client: Client,
    detector: Daemon,
    node: demo_chain::Server,
    folder: TempDir,
}

/// A binary from the folder that this one is in.
fn binary(name: &str) -> Result<Command> {
    Ok(Command::new(env::current_exe()?.with_file_name(name)))
}

/// The sum of the lengths of all files under `folder`.
fn bytes_under(folder: &Path) -> io::Result<usize> {
    let mut bytes = 0;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        bytes +=
            if metadata.is_dir() { bytes_under(&entry.path())? } else { metadata.len() as usize };
    }
    Ok(bytes)
}

impl Servers {
    pub fn start() -> Result<Self> {
        let (chain, folder) = (DemoChain::new(), TempDir::new()?);
        let node = chain.serve("127.0.0.1:0")?;
        let mut command = binary("omr-detector")?;
        command.args([
            "serve",
            "--network=regtest",
            "--listen=127.0.0.1:0",
            "--rpc-url",
            &node.url(),
        ]);
        let mut detector =
            Daemon::start(command.arg("--data-dir").arg(folder.path().join(DATA_FOLDER)));
        let client = Client(detector.word_after("listening on "));
        let address: SocketAddr = client.url().trim_start_matches("http://").parse()?;
        let log = Arc::<Mutex<Log>>::default();
        let detector_url = relay::start(address, log.clone())?;
        let lightwalletd_url = relay::start(address, log.clone())?;
        Ok(Self { chain, detector_url, lightwalletd_url, log, client, detector, node, folder })
    }

    /// Waits until the detector has the tip, for as long as it makes progress.
    pub fn catch_up(&self) {
        let indexed = || self.client.status().tip_height;
        let mut height = indexed();
        while height < self.chain.height() {
            height =
                wait_for("the detector to index", || Some(indexed()).filter(|&now| now > height));
        }
    }

    /// Waits until the detector has done its own work, such as filling its cache, which no sync should pay for.
    pub fn wait_until_idle(&self) {
        wait_for("the detector to be idle", || {
            let before = self.cpu_s();
            thread::sleep(QUIET);
            let used = before.zip(self.cpu_s()).map_or(0.0, |(before, after)| after - before);
            (used < QUIET.as_secs_f64() / 10.0).then_some(())
        });
    }

    /// The size of the detector's data folder.
    pub fn data_bytes(&self) -> Result<usize> {
        bytes_under(&self.folder.path().join(DATA_FOLDER)).context("cannot read the data folder")
    }

    /// What both relays have passed since the last call.
    pub fn take_log(&self) -> Log {
        mem::take(&mut self.log.lock().unwrap())
    }

    /// The detector's CPU seconds so far. Only Linux tells.
    pub fn cpu_s(&self) -> Option<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.detector.id())).ok()?;
        let user_and_system =
            stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().ok());
        Some(user_and_system.sum::<Option<f64>>()? / TICKS_A_SECOND)
    }

    /// The CPU seconds that `demo-chain trial-decrypt` reports. It must have tried `actions`.
    pub fn trial_decrypt(&self, account: u8, birthday: u32, actions: usize) -> Result<f64> {
        let seed_file = self.folder.path().join("seed");
        fs::write(&seed_file, hex::encode([account; 32]))?;
        let mut command = binary("demo-chain")?;
        command.args(["trial-decrypt", "--rpc-url", &self.node.url()]);
        command.args(["--birthday", &birthday.to_string(), "--seed-file"]).arg(seed_file);
        let output = command.output().context("cannot run demo-chain")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        ensure!(report["actions"] == actions, "the range should have {actions} actions: {report}");
        report["cpu_s"].as_f64().context("trial-decrypt gave no time")
    }
}
