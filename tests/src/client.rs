//! A wallet transport that records what the detector sees.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use demo_chain::DemoChain;
use ureq::http::Response;
use zcash_omr::{
    Address, Keys, Network, Request, Result, Server, SyncOptions, Wallet, directory::LookUp,
    vault::Vault,
};
use zcash_omr_protocol::{Status, display_hash};
use zcash_primitives::block::BlockHeader;

use crate::oblivious;

/// Everything that a server sees of one request, but for the content of its ciphertexts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    /// Who was asked.
    pub server: Server,
    /// The path and query.
    pub path: String,
    /// The arguments of a gRPC call, which are in clear. Empty for any other request.
    pub arguments: Vec<u8>,
    /// The size of the request's body.
    pub sent: usize,
    /// The size of the response's.
    pub received: usize,
}

impl Seen {
    pub(crate) fn new(request: &Request, response: &[u8]) -> Self {
        Self {
            server: request.server,
            path: request.path.clone(),
            arguments: if request.is_grpc() { request.body.clone() } else { Vec::new() },
            sent: request.body.len(),
            received: response.len(),
        }
    }

    /// The name of the route or the gRPC call.
    pub fn route(&self) -> &str {
        route(&self.path)
    }
}

/// The name of the route or the gRPC call in a path: what lies between its version or service, and its query.
pub fn route(path: &str) -> &str {
    let (_, rest) = path[1..].split_once('/').unwrap();
    rest.split('?').next().unwrap()
}

/// A client of the detector at this URL.
pub struct Client(pub String);

impl Client {
    /// Its base URL.
    pub fn url(&self) -> String {
        self.0.clone()
    }

    /// Sends a `POST` if there is a body, and a `GET` if not.
    pub fn exchange(&self, path: &str, body: &[u8]) -> Response<Vec<u8>> {
        self.exchange_as("application/octet-stream", path, body)
    }

    /// The same with another content type.
    pub fn exchange_as(&self, content_type: &str, path: &str, body: &[u8]) -> Response<Vec<u8>> {
        let agent: ureq::Agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let url = self.url() + path;
        let response = match body {
            [] => agent.get(url).call(),
            _ => agent.post(url).content_type(content_type).send(body),
        };
        response.unwrap().map(|body| body.into_with_config().limit(u64::MAX).read_to_vec().unwrap())
    }

    /// The status and body of [`Self::exchange`].
    pub fn send(&self, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let response = self.exchange(path, body);
        (response.status().as_u16(), response.into_body())
    }

    /// The status and body of the response to a request of the core's.
    pub fn answer(&self, request: &Request) -> (u16, Vec<u8>) {
        let response = self.exchange_as(request.content_type(), &request.path, &request.body);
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

    fn record(&self, request: &Request, seen: &mut Vec<Seen>) -> (u16, Vec<u8>) {
        let (status, body) = self.answer(request);
        seen.push(Seen::new(request, &body));
        (status, body)
    }

    /// Looks up names on regtest, letting `tamper` change each response first.
    pub fn look_up_with(
        &self,
        names: &[&str],
        mut tamper: impl FnMut(&Request, &mut Vec<u8>),
    ) -> (Result<Vec<Option<Address>>>, Vec<Seen>) {
        let mut seen = Vec::new();
        let mut run = || {
            let mut look_up =
                LookUp::new(Network::Regtest, names, Default::default(), &mut rand::rng())?;
            while let Some(request) = look_up.request() {
                let (status, mut body) = self.record(request, &mut seen);
                tamper(request, &mut body);
                look_up.respond(status, &body)?;
            }
            Ok(look_up.addresses().unwrap().to_vec())
        };
        (run(), seen)
    }

    /// Looks up names on regtest.
    pub fn look_up(&self, names: &[&str]) -> Result<Vec<Option<Address>>> {
        self.look_up_with(names, |_, _| ()).0
    }

    /// Runs the operation that `vault` has started.
    pub fn finish(&self, vault: &mut Vault) -> Result<()> {
        while let Some(request) = vault.request() {
            let (status, body) = self.answer(request);
            vault.respond(status, &body)?;
        }
        Ok(())
    }

    /// Syncs `wallet` one request at a time, letting `tamper` change each response first.
    pub fn sync_with(
        &self,
        wallet: &mut Wallet,
        options: SyncOptions,
        mut tamper: impl FnMut(&Request, &mut Vec<u8>),
    ) -> Result<Vec<Seen>> {
        wallet.start_sync(options, &mut rand::rng())?;
        let mut seen = Vec::new();
        while let Some(request) = wallet.request() {
            let (status, mut body) = self.record(request, &mut seen);
            tamper(request, &mut body);
            wallet.respond(status, &body)?;
        }
        Ok(seen)
    }

    /// Syncs `wallet`.
    pub fn sync(&self, wallet: &mut Wallet, options: SyncOptions) -> Vec<Seen> {
        self.sync_with(wallet, options, |_, _| ()).unwrap()
    }

    /// A wallet from the first block, synced by a preview alone.
    pub fn detect(&self, keys: Keys) -> Wallet {
        let mut wallet = Wallet::new(keys, self.status().start_height);
        self.sync(&mut wallet, oblivious());
        wallet
    }

    /// Syncs `wallet` again for as long as the detector is working on its batches, and returns what it
    /// saw the last time.
    pub fn sync_when_ready(&self, wallet: &mut Wallet, options: SyncOptions) -> Vec<Seen> {
        crate::process::wait_for("the batches", || {
            match self.sync_with(wallet, options, |_, _| ()) {
                Err(error) if error.to_string().contains("more batches") => {
                    sleep(Duration::from_millis(200));
                    None
                }
                seen => Some(seen.unwrap()),
            }
        })
    }

    /// The value on the line of `/metrics` that starts with `name`.
    pub fn metric(&self, name: &str) -> Option<u64> {
        let text = String::from_utf8(self.send("/metrics", &[]).1).unwrap();
        text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    }
}
