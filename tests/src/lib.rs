//! A real detector on the demo chain, and what tests need to drive it.

mod client;
mod driver;
pub mod hog;
pub mod process;
pub mod spending;

use std::time::Duration;

pub use client::{Client, Seen, route};
use demo_chain::{DemoChain, Server, unproved};
pub use driver::{Action, Servers, Trace};
use tempfile::TempDir;
use zcash_omr::{
    Address, AttachOptions, Carrier, Keys, Network, SyncOptions, Wallet, attach_clues,
};
use zcash_omr_detector::{Config, Running, SourceConfig};
use zcash_primitives::transaction::Transaction;

/// Covers any carrier in these tests.
pub const FEE: u64 = 5_000_000;

/// A regtest account.
pub fn account(number: u8) -> Keys {
    Keys::from_seed(&[number; 32], Network::Regtest, 0).unwrap()
}

/// An unfinalised PCZT that pays each address, with room for any carrier. Each memo is the amount.
pub fn draft(payments: &[(&Address, u64)]) -> Vec<u8> {
    let texts: Vec<_> = payments
        .iter()
        .map(|(address, amount)| (address.to_string(), amount.to_string()))
        .collect();
    let outputs: Vec<_> = texts
        .iter()
        .zip(payments)
        .map(|((address, memo), (_, amount))| (&address[..], *amount, &memo[..]))
        .collect();
    unproved::payment_pczt(&outputs, 2 * payments.len() + 1, FEE)
}

/// An unproved transaction that pays each address, with clues if there is a carrier.
pub fn pay(carrier: Option<Carrier>, payments: &[(&Address, u64)]) -> Transaction {
    let recipients: Vec<Address> = payments.iter().map(|(address, _)| (*address).clone()).collect();
    let pczt = draft(payments);
    unproved::transaction(&carrier.map_or(pczt.clone(), |carrier| {
        attach_clues(&pczt, &recipients, &AttachOptions::new(carrier)).unwrap()
    }))
}

/// The amounts of a wallet's payments, ascending.
pub fn amounts(wallet: &Wallet) -> Vec<u64> {
    let mut amounts: Vec<u64> = wallet.payments().iter().map(|payment| payment.amount()).collect();
    amounts.sort_unstable();
    amounts
}

/// Options that never download, so that every sync has a preview, a scan and a private fetch of details.
pub fn tracking() -> SyncOptions {
    let mut options = SyncOptions::default();
    options.download_threshold = 0;
    options
}

/// The same with no scan: only the preview.
pub fn oblivious() -> SyncOptions {
    let mut options = tracking();
    options.scan = 0;
    options
}

/// A transaction that pays an account's first address, with a shielded clue.
pub fn payment(number: u8, amount: u64) -> Transaction {
    pay(Some(Carrier::Shielded), &[(&account(number).address(0).unwrap(), amount)])
}

/// A running detector and its data folder.
pub struct Detector {
    running: Running,
    client: Client,
    /// Its settings.
    pub config: Config,
    folder: TempDir,
}

impl Detector {
    /// Starts one on a new data folder.
    pub fn start(source: SourceConfig, adjust: impl FnOnce(&mut Config)) -> Self {
        let folder = TempDir::new().unwrap();
        let mut config = Config::new(Network::Regtest, folder.path().into(), source);
        config.listen.set_port(0);
        config.poll_interval = Duration::from_millis(5);
        adjust(&mut config);
        Self::open(config, folder)
    }

    /// Stops it, runs `meanwhile`, and starts it again.
    pub fn restart(self, meanwhile: impl FnOnce(&mut Config)) -> Self {
        let Self { running, mut config, folder, .. } = self;
        drop(running);
        meanwhile(&mut config);
        Self::open(config, folder)
    }

    fn open(config: Config, folder: TempDir) -> Self {
        let running = zcash_omr_detector::start(&config).unwrap();
        Self { client: Client(running.url()), running, config, folder }
    }
}

impl std::ops::Deref for Detector {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

/// The demo chain, with a detector following it.
pub struct World {
    /// The detector.
    pub detector: Detector,
    /// The chain.
    pub chain: DemoChain,
    /// The chain's JSON-RPC server.
    pub node: Server,
}

impl Default for World {
    fn default() -> Self {
        let chain = DemoChain::new();
        let node = chain.serve("127.0.0.1:0").unwrap();
        let detector =
            Detector::start(SourceConfig::Node { url: node.url(), cookie_file: None }, |_| ());
        Self { detector, chain, node }
    }
}

impl World {
    /// A client of the chain's JSON-RPC.
    pub fn rpc(&self) -> demo_chain::Client {
        demo_chain::Client::new(&self.node.url())
    }

    /// Another detector of the same chain, from `start_height` on, once it has the tip.
    pub fn another_detector(&self, start_height: u32) -> Detector {
        let source = self.detector.config.source.clone();
        let detector = Detector::start(source, |config| config.start_height = Some(start_height));
        detector.catch_up(&self.chain);
        detector
    }

    /// The detector, once it has the tip.
    pub fn current(&self) -> &Detector {
        self.detector.catch_up(&self.chain);
        &self.detector
    }
}
