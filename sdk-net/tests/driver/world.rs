//! A demo chain, real detectors that follow it, and a wallet that it pays.

use std::time::Duration;
use std::{io, thread};

use demo_chain::{DemoChain, Server, unproved};
use serde_json::Value;
use tempfile::TempDir;
use zcash_omr::{Keys, Memo, Network, Save, SyncOptions, Wallet};
use zcash_omr_detector::{Config, Running, SourceConfig};
use zcash_omr_net::{Options, Result, Servers, Storage, Traffic};

pub const SEED: [u8; 32] = [7; 32];
/// What [`paying_chain`] pays the wallet, in three payments.
pub const TOTAL: u64 = 600;

pub fn keys() -> Keys {
    Keys::from_seed(&SEED, Network::Regtest, 0).unwrap()
}

pub fn wallet() -> Wallet {
    Wallet::new(keys(), 1)
}

/// A chain of several stretches of [`small_pages`], whose payments have no clues.
pub fn paying_chain() -> DemoChain {
    let (chain, address) = (DemoChain::new(), keys().address(0).unwrap().to_string());
    for zatoshis in [100, 200, 300] {
        let pczt = unproved::payment_pczt(&[(&address, zatoshis, "thanks")], 2, 10_000);
        chain.mine(vec![unproved::transaction(&pczt)]);
        (0..8).for_each(|_| _ = chain.mine_synthetic(10));
    }
    chain
}

pub fn small_pages() -> SyncOptions {
    SyncOptions::default().with_page_sizes(10, 40, 1_000)
}

/// Options that give up at the first failure.
pub fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    options.retries = 0;
    change(&mut options);
    options
}

pub fn open(detector: &str, change: impl FnOnce(&mut Options)) -> Servers {
    Servers::open(Network::Regtest, detector, &options(change)).unwrap()
}

/// Syncs a new wallet. If that succeeds, it must have found all that [`paying_chain`] pays.
#[track_caller]
pub fn sync(servers: &Servers) -> Result<Traffic> {
    let mut wallet = wallet();
    let traffic = servers.sync(&mut wallet, small_pages(), &mut Vec::new())?;
    assert_synced(&wallet);
    Ok(traffic)
}

#[track_caller]
pub fn assert_synced(wallet: &Wallet) {
    let balance = wallet.balance().unwrap();
    assert_eq!((balance.total, balance.is_final), (TOTAL, true));
    let thanks = Memo::from_text("thanks").unwrap();
    assert_eq!(wallet.payments().iter().filter(|payment| payment.memo() == thanks).count(), 3);
    assert_eq!(wallet.events().len(), 3);
}

/// Only so that a test that would hang fails.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// A state in memory. `check` sees what each save would make of it, and can refuse the save.
pub struct Watched<F> {
    pub state: Vec<u8>,
    check: F,
}

impl<F: FnMut(&Wallet) -> io::Result<()> + Send> Watched<F> {
    pub fn new(check: F) -> Self {
        Self { state: Vec::new(), check }
    }
}

impl<F: FnMut(&Wallet) -> io::Result<()> + Send> Storage for Watched<F> {
    fn write(&mut self, save: &Save) -> io::Result<()> {
        let mut state = self.state.clone();
        state.write(save)?;
        (self.check)(&restore(&state))?;
        self.state = state;
        Ok(())
    }
}

pub fn restore(state: &[u8]) -> Wallet {
    Wallet::restore(keys(), state).unwrap()
}

/// A detector that has indexed a chain.
pub struct Operator {
    pub url: String,
    pub rpc_url: String,
    _running: Running,
    _node: Server,
    _folder: TempDir,
}

impl Operator {
    pub fn of(chain: &DemoChain) -> Self {
        let (node, folder) = (chain.serve("127.0.0.1:0").unwrap(), TempDir::new().unwrap());
        let source = SourceConfig::Node { url: node.url(), cookie_file: None };
        let mut config = Config::new(Network::Regtest, folder.path().into(), source);
        config.listen = "127.0.0.1:0".parse().unwrap();
        config.start_height = Some(1);
        config.max_vaults = 1;
        config.poll_interval = Duration::from_millis(50);
        let running = zcash_omr_detector::start(&config).unwrap();
        let (url, rpc_url) = (running.url(), node.url());
        let operator = Self { url, rpc_url, _running: running, _node: node, _folder: folder };
        operator.catch_up(chain);
        operator
    }

    pub fn catch_up(&self, chain: &DemoChain) {
        let (url, agent) = (&self.url, ureq::Agent::config_builder().proxy(None).build());
        let agent = ureq::Agent::from(agent);
        let has_indexed = (0..6_000).any(|_| {
            thread::sleep(Duration::from_millis(50));
            let mut response = agent.get(format!("{url}/v1/status")).call().unwrap();
            response.body_mut().read_json::<Value>().unwrap()["tip_height"] == chain.height()
        });
        assert!(has_indexed);
    }
}
