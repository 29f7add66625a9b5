//! A Zebra node in regtest, on loopback and with no peers.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use omr_wallet::node::Node;
use serde_json::{Value, json};
use tempfile::TempDir;

use zcash_omr_tests::process::{Daemon, wait_for};

/// Mining to a transparent address needs no proof.
const MINER: &str = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV";

/// How a node differs from a default one.
#[derive(Default)]
pub struct Settings {
    pub max_datacarrier_bytes: Option<u32>,
    pub cookie_auth: bool,
}

pub struct Zebra {
    pub url: String,
    pub cookie_file: Option<PathBuf>,
    pub rpc: Node,
    _process: Daemon,
    _folder: TempDir,
}

impl Zebra {
    pub fn start(settings: &Settings) -> Self {
        let zebrad = std::env::var_os("ZEBRAD").expect("run this through `npm run test:node`");
        let folder = TempDir::new().unwrap();
        let config = folder.path().join("regtest.toml");
        let mempool = (settings.max_datacarrier_bytes)
            .map(|bytes| format!("max_datacarrier_bytes = {bytes}"))
            .unwrap_or_default();
        // Zebra's defaults dial public peers, so the whole network section matters.
        let text = format!(
            r#"
            [network]
            network = "Regtest"
            listen_addr = "127.0.0.1:0"
            initial_mainnet_peers = []
            initial_testnet_peers = []
            cache_dir = false
            [network.testnet_parameters.activation_heights]
            NU7 = 1
            [state]
            ephemeral = true
            [rpc]
            listen_addr = "127.0.0.1:0"
            enable_cookie_auth = {cookie_auth}
            cookie_dir = '{cookie_dir}'
            [mining]
            miner_address = "{MINER}"
            [mempool]
            {mempool}
            "#,
            cookie_auth = settings.cookie_auth,
            cookie_dir = folder.path().display(),
        );
        fs::write(&config, text).unwrap();

        let mut command = Command::new(zebrad);
        // The ephemeral state goes in the temporary folder, and a killed node leaves it behind.
        command.env("TMPDIR", folder.path());
        let mut process = Daemon::start(command.arg("-c").arg(config).arg("start"));
        let url = format!("http://{}", process.word_after("Opened RPC endpoint at "));
        let cookie_file = (settings.cookie_auth).then(|| folder.path().join(".cookie"));
        let rpc = Node::new(&url, cookie_file.clone()).unwrap();
        wait_for("the genesis block", || rpc.consensus().ok());
        Self { url, cookie_file, rpc, _process: process, _folder: folder }
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        (self.rpc.call(method, params)).unwrap_or_else(|error| panic!("{method}: {error:#}"))
    }

    pub fn height(&self) -> u32 {
        self.rpc.tip_height().unwrap()
    }

    /// Mines one block, and returns its height.
    pub fn mine(&self) -> u32 {
        self.call("generate", json!([1]));
        self.height()
    }

    /// Mines until a block holds the transaction, since a block template may predate it.
    pub fn confirm(&self, txid: &str) -> u32 {
        wait_for("the transaction to be mined", || {
            let height = self.mine();
            let block = self.call("getblock", json!([height.to_string(), 1]));
            (block["tx"].as_array().unwrap().iter()).any(|id| id == txid).then_some(height)
        })
    }

    pub fn raw_block(&self, height: u32) -> Value {
        self.call("getblock", json!([height.to_string(), 0]))
    }

    /// Extends the chain with a block from another node.
    pub fn submit(&self, block: &Value) {
        let height = self.height() + 1;
        assert_eq!(self.call("submitblock", json!([block])), Value::Null);
        wait_for("the block", || (self.height() == height).then_some(()));
    }
}
