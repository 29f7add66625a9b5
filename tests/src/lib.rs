//! A real detector on the demo chain, and a wallet transport that records what the detector sees.

pub mod spending;

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use demo_chain::{DemoChain, Server, unproved};
use tempfile::TempDir;
use ureq::http::Response;
use zcash_omr::{
    Address, AttachOptions, Carrier, Keys, Network, Request, Result, SyncOptions, Wallet,
    attach_clues,
    internals::{Status, display_hash},
};
use zcash_omr_detector::{Config, Running, SourceConfig};
use zcash_primitives::{block::BlockHeader, transaction::Transaction};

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

/// Options that never download, so that every sync goes through digest, fetch and look-ups.
pub fn tracking() -> SyncOptions {
    let mut options = SyncOptions::default();
    options.download_threshold = 0;
    options
}

/// The same with no look-ups.
pub fn oblivious() -> SyncOptions {
    let mut options = tracking();
    options.spend_rounds = 0;
    options
}

/// Everything that a detector sees of one request, but for the content of its ciphertexts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    /// The path and query.
    pub path: String,
    /// The size of the request's body.
    pub sent: usize,
    /// The size of the response's.
    pub received: usize,
}

impl Seen {
    /// The route's name.
    pub fn route(&self) -> &str {
        self.path["/v1/".len()..].split('?').next().unwrap()
    }
}

/// A running detector and its data folder.
pub struct Detector {
    running: Running,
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
        Self { running: zcash_omr_detector::start(&config).unwrap(), config, folder }
    }

    /// Stops it, runs `meanwhile`, and starts it again.
    pub fn restart(self, meanwhile: impl FnOnce(&mut Config)) -> Self {
        let Self { running, mut config, folder } = self;
        drop(running);
        meanwhile(&mut config);
        Self { running: zcash_omr_detector::start(&config).unwrap(), config, folder }
    }

    /// Its base URL.
    pub fn url(&self) -> String {
        self.running.url()
    }

    /// Sends a `POST` if there is a body, and a `GET` if not.
    pub fn exchange(&self, path: &str, body: &[u8]) -> Response<Vec<u8>> {
        let agent: ureq::Agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let url = self.url() + path;
        let response =
            if body.is_empty() { agent.get(url).call() } else { agent.post(url).send(body) };
        response.unwrap().map(|body| body.into_with_config().limit(u64::MAX).read_to_vec().unwrap())
    }

    /// The status and body of [`Self::exchange`].
    pub fn send(&self, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let response = self.exchange(path, body);
        (response.status().as_u16(), response.into_body())
    }

    /// Its status.
    pub fn status(&self) -> Status {
        serde_json::from_slice(&self.send("/v1/status", &[]).1).unwrap()
    }

    /// Waits until it has the chain's tip.
    pub fn catch_up(&self, chain: &DemoChain) {
        self.wait_for(&chain.raw_block(chain.height()).unwrap());
    }

    /// Waits until this block is its tip.
    pub fn wait_for(&self, block: &[u8]) {
        let tip = display_hash(&BlockHeader::read(block).unwrap().hash().0);
        let deadline = Instant::now() + Duration::from_secs(600);
        while self.status().tip_hash != tip {
            assert!(Instant::now() < deadline, "the detector is stuck at {:?}", self.status());
            sleep(Duration::from_millis(5));
        }
    }

    /// Syncs `wallet`, letting `tamper` change each response first.
    pub fn sync_with(
        &self,
        wallet: &mut Wallet,
        options: SyncOptions,
        mut tamper: impl FnMut(&Request, &mut Vec<u8>),
    ) -> Result<Vec<Seen>> {
        wallet.start_sync(options, &mut rand::rng())?;
        let mut seen = Vec::new();
        while let Some(request) = wallet.request() {
            let (status, mut body) = self.send(&request.path, &request.body);
            seen.push(Seen {
                path: request.path.clone(),
                sent: request.body.len(),
                received: body.len(),
            });
            tamper(request, &mut body);
            wallet.respond(status, &body)?;
        }
        Ok(seen)
    }

    /// Syncs `wallet`.
    pub fn sync(&self, wallet: &mut Wallet, options: SyncOptions) -> Vec<Seen> {
        self.sync_with(wallet, options, |_, _| ()).unwrap()
    }

    /// A wallet from the first block, synced through digest and fetch.
    pub fn detect(&self, keys: Keys) -> Wallet {
        let mut wallet = Wallet::new(keys, self.status().start_height);
        self.sync(&mut wallet, oblivious());
        wallet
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
    pub fn rpc(&self) -> omr_wallet::node::Node {
        omr_wallet::node::Node::new(&self.node.url(), None).unwrap()
    }

    /// The detector, once it has the tip.
    pub fn current(&self) -> &Detector {
        self.detector.catch_up(&self.chain);
        &self.detector
    }
}
