//! The demo chain's server, with a real detector that follows it.

use std::thread;
use std::time::Duration;

use demo_chain::{DemoChain, Server};
use serde_json::Value;
use zcash_omr::Network;
use zcash_omr_detector::{Config, Running, SourceConfig};

use crate::support::Folder;

pub struct Detector {
    pub url: String,
    pub rpc_url: String,
    _held: (Running, Server, Folder),
}

impl Detector {
    /// One that has indexed the chain.
    pub fn new(chain: &DemoChain, start_height: u32) -> Self {
        let (server, folder) = (chain.serve("127.0.0.1:0").unwrap(), Folder::new());
        let source = SourceConfig::Node { url: server.url(), cookie_file: None };
        let mut config = Config::new(Network::Regtest, folder.path("data").into(), source);
        config.listen = "127.0.0.1:0".parse().unwrap();
        config.start_height = Some(start_height);
        config.max_vaults = 1;
        config.poll_interval = Duration::from_millis(50);
        let running = zcash_omr_detector::start(&config).unwrap();
        let detector =
            Self { url: running.url(), rpc_url: server.url(), _held: (running, server, folder) };
        detector.catch_up(chain);
        detector
    }

    pub fn catch_up(&self, chain: &DemoChain) {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let caught_up = (0..6_000).any(|_| {
            thread::sleep(Duration::from_millis(50));
            let mut response = agent.get(format!("{}/v1/status", self.url)).call().unwrap();
            response.body_mut().read_json::<Value>().unwrap()["tip_height"] == chain.height()
        });
        assert!(caught_up);
    }
}
