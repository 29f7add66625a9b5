//! The `omr-wallet` and `omr-detector` binaries, run as a user runs them.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::zebra::Zebra;
use zcash_omr_tests::process::{Daemon, wait_for};

/// A binary from the target folder that this test was built in.
fn binary(name: &str) -> Command {
    let test = std::env::current_exe().unwrap();
    Command::new(test.ancestors().nth(2).unwrap().join(name))
}

/// An `omr-detector` process.
pub struct Detector {
    /// Where it listens.
    pub url: String,
    process: Daemon,
    _folder: TempDir,
}

impl Detector {
    /// A detector that follows `node` from `start_height`, or from genesis.
    pub fn start(node: &Zebra, start_height: Option<u32>) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = binary("omr-detector");
        command.args(["serve", "--network", "regtest", "--listen", "127.0.0.1:0"]);
        command.args(["--rpc-url", &node.url, "--data-dir"]).arg(folder.path());
        if let Some(path) = &node.cookie_file {
            command.arg("--rpc-cookie-file").arg(path);
        }
        if let Some(height) = start_height {
            command.args(["--start-height", &height.to_string()]);
        }
        let mut process = Daemon::start(&mut command);
        Self { url: process.word_after("listening on "), process, _folder: folder }
    }

    /// Waits until the detector's tip is as high as the node's.
    pub fn catch_up(&mut self, node: &Zebra) -> &Self {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        wait_for("the detector to catch up", || {
            self.process.assert_running();
            let mut response = agent.get(format!("{}/v1/status", self.url)).call().ok()?;
            let status: Value = response.body_mut().read_json().unwrap();
            (status["tip_height"] == node.height()).then_some(())
        });
        self
    }
}

/// A seed, and a state file for it.
pub struct Wallet {
    folder: TempDir,
}

impl Wallet {
    /// The wallet whose seed is `byte` 32 times over, with no saved state.
    pub fn new(byte: u8) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("seed"), format!("{byte:02x}").repeat(32)).unwrap();
        Self { folder }
    }

    /// Runs `omr-wallet address` with `options`.
    pub fn address(&self, options: &[&str]) -> String {
        let printed = run(self.command("address").args(options)).unwrap();
        printed["address"].as_str().unwrap().to_owned()
    }

    /// Runs `omr-wallet send` with `arguments`, through a detector of its own. An error is the line that it printed.
    pub fn send(&self, node: &Zebra, arguments: &[&str]) -> Result<Value, String> {
        let mut detector = Detector::start(node, None);
        let mut command = self.command("send");
        command.args(["--rpc-url", &node.url, "--detector", &detector.catch_up(node).url]);
        command.args(["--birthday", "1", "--state-file"]).arg(self.file("state"));
        if let Some(path) = &node.cookie_file {
            command.arg("--rpc-cookie-file").arg(path);
        }
        run(command.args(arguments))
    }

    /// Runs `omr-wallet sync` with `options`, and with the preview and the private fetch of a long absence.
    pub fn sync(
        &self,
        detector: &Detector,
        birthday: u32,
        options: &[&str],
    ) -> Result<Value, String> {
        run(self
            .command("sync")
            .args(["--network", "regtest", "--download-threshold", "0"])
            .args(["--detector", &detector.url])
            .args(options)
            .args(["--birthday", &birthday.to_string(), "--state-file"])
            .arg(self.file("state")))
    }

    fn command(&self, name: &str) -> Command {
        let mut command = binary("omr-wallet");
        command.args([name, "--json", "--seed-file"]).arg(self.file("seed"));
        command
    }

    /// A path in its folder, where `seed` is the seed file.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn run(command: &mut Command) -> Result<Value, String> {
    let output = command.output().expect("omr-wallet is built");
    if output.status.success() {
        Ok(serde_json::from_slice(&output.stdout).unwrap())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}
