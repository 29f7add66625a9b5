//! `omr-detector` as an operator runs it: a real process, on the demo chain.

mod cluster;
mod conversion;
mod directory;
mod failures;
mod hogs;
mod light_wallet;
mod limits;
mod migration;
mod node;
mod preview;
mod relay;
mod scan;
mod settings;
mod sharing;
mod three_pools;
mod vault;

use std::{fs, ops::Deref, path::Path, process::Command};

use zcash_omr::{Digest, SyncOptions};
use zcash_omr_tests::{Client, oblivious, process::Daemon};

const BINARY: &str = env!("CARGO_BIN_EXE_omr-detector");

/// The arguments that serve `folder` from the node at `url`, on a free port.
fn serving(url: &str, folder: &Path) -> Vec<String> {
    let fixed = "serve --network regtest --listen 127.0.0.1:0 --poll-ms 5 --rpc-url".split(' ');
    fixed.chain([url, "--data-dir", folder.to_str().unwrap()]).map(Into::into).collect()
}

fn serve(url: &str, folder: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.args(serving(url, folder));
    command
}

/// A detector that is killed when dropped.
struct Served {
    client: Client,
    process: Daemon,
}

impl Served {
    fn start(command: &mut Command) -> Self {
        let mut process = Daemon::start(command);
        Self { client: Client(process.word_after("listening on ")), process }
    }
}

impl Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

/// What a command that must fail prints.
fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// The constant digest on the toy ring, whose batches have 2,048 rows.
fn constant() -> SyncOptions {
    let mut options = oblivious();
    options.digest = Digest::InsecureConstant { capacity: 8 };
    options
}

/// The names of the files of all subscriptions in a data folder, in order.
fn subscription_files(folder: &Path) -> Vec<String> {
    let list = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = list(folder.join("subscriptions")).flat_map(list);
    let mut names: Vec<String> =
        files.map(|path| path.file_name().unwrap().to_str().unwrap().into()).collect();
    names.sort();
    names
}
