//! A Zebra node in regtest, on loopback and with no peers.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use zcash_omr_net::Node;

use zcash_omr_tests::process::{Daemon, wait_for};

/// Mining to a transparent address needs no proof.
const MINER: &str = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV";

/// How a node differs from a default one.
#[derive(Default)]
pub struct Settings {
    /// The longest OP_RETURN script that it relays.
    pub max_datacarrier_bytes: Option<u32>,
    /// Whether its JSON-RPC asks for a cookie.
    pub cookie_auth: bool,
    /// Where NU6.3 and NU7 start, if not at the first block. Until then, Orchard takes payments.
    pub ironwood_height: Option<u32>,
}

/// A running node.
pub struct Zebra {
    /// The URL of its JSON-RPC.
    pub url: String,
    /// The URL of its light-wallet server.
    pub lightwalletd: String,
    /// Where NU6.3 and NU7 start.
    pub ironwood_height: u32,
    /// Its cookie, if it asks for one.
    pub cookie_file: Option<PathBuf>,
    /// A client of its JSON-RPC.
    pub rpc: Node,
    _process: Daemon,
    _folder: TempDir,
}

impl Zebra {
    /// Starts one that has only the genesis block.
    pub fn start(settings: &Settings) -> Self {
        let zebrad = std::env::var_os("ZEBRAD").expect("run this through `npm run test:node`");
        let folder = TempDir::new().unwrap();
        let config = folder.path().join("regtest.toml");
        let mempool = (settings.max_datacarrier_bytes)
            .map(|bytes| format!("max_datacarrier_bytes = {bytes}"))
            .unwrap_or_default();
        let upgrades = match settings.ironwood_height {
            Some(height) => format!("'NU6.2' = 1\nNU7 = {height}"),
            None => "NU7 = 1".into(),
        };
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
            {upgrades}
            [state]
            ephemeral = true
            [rpc]
            listen_addr = "127.0.0.1:0"
            lightwalletd_listen_addr = "127.0.0.1:0"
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
        let lightwalletd =
            format!("http://{}", process.word_after("Opened lightwalletd gRPC endpoint at "));
        let cookie_file = (settings.cookie_auth).then(|| folder.path().join(".cookie"));
        let rpc = Node::new(&url, cookie_file.clone()).unwrap();
        wait_for("the genesis block", || rpc.network().ok());
        let ironwood_height = settings.ironwood_height.unwrap_or(1);
        Self {
            url,
            lightwalletd,
            ironwood_height,
            cookie_file,
            rpc,
            _process: process,
            _folder: folder,
        }
    }

    /// Calls a method that must succeed.
    pub fn call(&self, method: &str, params: Value) -> Value {
        (self.rpc.call(method, params)).unwrap_or_else(|error| panic!("{method}: {error:#}"))
    }

    /// The tip's height.
    pub fn height(&self) -> u32 {
        self.rpc.tip_height().unwrap()
    }

    /// Mines one block, and returns its height.
    pub fn mine(&self) -> u32 {
        self.call("generate", json!([1]));
        self.height()
    }

    /// Mines one block whose coinbase pays `address`. Proving an Orchard or Ironwood one is slow.
    pub fn mine_to(&self, address: &str) {
        self.call("generatetoaddress", json!([1, address]));
    }

    /// Mines until a block holds the transaction, since a block template may predate it.
    pub fn confirm(&self, txid: &str) -> u32 {
        wait_for("the transaction to be mined", || {
            let height = self.mine();
            let block = self.call("getblock", json!([height.to_string(), 1]));
            (block["tx"].as_array().unwrap().iter()).any(|id| id == txid).then_some(height)
        })
    }

    /// A block in hex.
    pub fn raw_block(&self, height: u32) -> Value {
        self.call("getblock", json!([height.to_string(), 0]))
    }

    /// A transaction of the mempool or of a block.
    pub fn raw_transaction(&self, txid: &Value) -> Vec<u8> {
        hex::decode(self.call("getrawtransaction", json!([txid, 0])).as_str().unwrap()).unwrap()
    }

    /// Extends the chain with a block from another node.
    pub fn submit(&self, block: &Value) {
        let height = self.height() + 1;
        assert_eq!(self.call("submitblock", json!([block])), Value::Null);
        wait_for("the block", || (self.height() == height).then_some(()));
    }
}
