//! Runs the binary.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use zcash_address::unified::{self, Container, Encoding, Receiver};
use zcash_address::{ToAddress, ZcashAddress};
use zcash_protocol::consensus::NetworkType::Regtest;

pub const SEED: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
pub const TRANSPARENT: &str = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV";

/// The binary, with none of this machine's proxy settings.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_omr-wallet"));
    for name in ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command.args(arguments);
    command
}

pub fn run(arguments: &[&str], input: &[u8]) -> Output {
    let mut child = command(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

/// What a command that must succeed prints, less the last newline.
#[track_caller]
pub fn printed(arguments: &[&str]) -> String {
    let output = run(arguments, b"");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    text.strip_suffix('\n').unwrap().to_owned()
}

#[track_caller]
pub fn json(arguments: &[&str]) -> Value {
    serde_json::from_str(&printed(&[arguments, &["--json"]].concat())).unwrap()
}

/// Asserts that a command fails without a panic, on one line that names `cause`. Returns the line.
#[track_caller]
pub fn assert_refused(arguments: &[&str], cause: &str) -> String {
    let output = run(arguments, b"");
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{error}");
    assert_eq!(error.lines().count(), 1, "{error}");
    assert!(error.starts_with("error: "), "{error}");
    assert!(error.to_lowercase().contains(&cause.to_lowercase()), "no {cause:?} in: {error}");
    assert!(output.stdout.is_empty());
    error
}

/// A temporary folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    /// Writes a file, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}

/// The files of one wallet. Its state has a folder to itself.
pub struct Files {
    pub seed: String,
    pub state: String,
    pub folder: Folder,
}

impl Files {
    pub fn new() -> Self {
        let folder = Folder::new();
        Self { seed: folder.write("seed", SEED), state: folder.path("new/state"), folder }
    }

    pub fn sync<'a>(&'a self, url: &'a str, options: &[&'a str]) -> Vec<&'a str> {
        let files = ["--seed-file", &self.seed, "--state-file", &self.state];
        [&["sync", "--network", "regtest", "--detector", url], &files[..], options].concat()
    }
}

/// The `kind` of each event in a report, and its payment's amount.
pub fn events(report: &Value) -> Value {
    let events = report["events"].as_array().unwrap().iter();
    events.map(|event| serde_json::json!([event["kind"], event["payment"]["amount"]])).collect()
}

/// A regtest address of [`SEED`].
pub fn address(options: &[&str]) -> String {
    let folder = Folder::new();
    let seed = folder.write("seed", SEED);
    printed(&[&["address", "--seed-file", &seed, "--network", "regtest"], options].concat())
}

/// Text as Windows PowerShell's `>` writes it.
pub fn utf16(text: &str) -> Vec<u8> {
    let text = format!("\u{FEFF}{text}\r\n");
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// A bare Sapling address of [`SEED`].
pub fn sapling_address() -> String {
    let found = (0..).find_map(|index: u32| {
        let (.., address) =
            unified::Address::decode(&address(&["--index", &index.to_string()])).unwrap();
        address.items().into_iter().find_map(|receiver| match receiver {
            Receiver::Sapling(bytes) => Some(ZcashAddress::from_sapling(Regtest, bytes).encode()),
            _ => None,
        })
    });
    found.unwrap()
}
