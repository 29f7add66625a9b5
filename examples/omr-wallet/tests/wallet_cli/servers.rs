//! The demo chain's server, with a real detector that follows it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use demo_chain::{DemoChain, Server, unproved};
use serde_json::Value;
use zcash_omr::{AttachOptions, Carrier, Network, attach_clues};
use zcash_omr_detector::{Config, Running, SourceConfig};

use crate::support::{Folder, address};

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
        let running = start(source, Some(start_height), &folder);
        let detector =
            Self { url: running.url(), rpc_url: server.url(), _held: (running, server, folder) };
        detector.catch_up(chain);
        detector
    }

    pub fn catch_up(&self, chain: &DemoChain) {
        wait_for_tip(&self.url, chain.height());
    }
}

pub fn start(source: SourceConfig, start_height: Option<u32>, folder: &Folder) -> Running {
    let mut config = Config::new(Network::Regtest, folder.path("data").into(), source);
    config.listen = "127.0.0.1:0".parse().unwrap();
    config.start_height = start_height;
    config.max_vaults = 1;
    config.poll_interval = Duration::from_millis(50);
    zcash_omr_detector::start(&config).unwrap()
}

pub fn wait_for_tip(url: &str, height: u32) {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let caught_up = (0..6_000).any(|_| {
        thread::sleep(Duration::from_millis(50));
        let mut response = agent.get(format!("{url}/v1/status")).call().unwrap();
        response.body_mut().read_json::<Value>().unwrap()["tip_height"] == height
    });
    assert!(caught_up);
}

/// Mines a block that pays the wallet, with a clue.
pub fn pay(chain: &DemoChain, zatoshis: u64, memo: &str) {
    pay_to(chain, &address(&[]), zatoshis, memo);
}

/// The same to any address that has a clue key.
pub fn pay_to(chain: &DemoChain, address: &str, zatoshis: u64, memo: &str) {
    let pczt = unproved::payment_pczt(&[(address, zatoshis, memo)], 3, 15_000);
    let options = AttachOptions::new(Carrier::Shielded);
    let pczt = attach_clues(&pczt, &[address.parse().unwrap()], &options).unwrap();
    chain.mine(vec![unproved::transaction(&pczt)]);
}

/// Mines a block that pays `address` as other wallets do.
pub fn pay_without_clue(chain: &DemoChain, address: &str, zatoshis: u64, memo: &str) {
    let pczt = unproved::payment_pczt(&[(address, zatoshis, memo)], 2, 20_000);
    chain.mine(vec![unproved::transaction(&pczt)]);
}

/// A server that answers nothing by itself, and its URL.
pub fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// A relay to `url` that holds back requests for `route`: its URL, and word of each that it holds back.
pub fn stall_at(url: &str, route: &'static str) -> (String, mpsc::Receiver<()>) {
    let address = url.trim_start_matches("http://").to_owned();
    let ((listener, url), (stalled, has_stalled)) = (listen(), mpsc::channel());
    let relay = move |mut client: TcpStream| -> io::Result<()> {
        let mut server = TcpStream::connect(&address)?;
        let (mut from, mut to) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        let mut buffer = [0; 1 << 16];
        while let length @ 1.. = client.read(&mut buffer)? {
            if buffer[..length].windows(route.len()).any(|bytes| bytes == route.as_bytes()) {
                let _ = stalled.send(());
            } else {
                server.write_all(&buffer[..length])?;
            }
        }
        Ok(())
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let relay = relay.clone();
            thread::spawn(move || relay(client));
        }
    });
    (url, has_stalled)
}

/// Answers one request with each status in turn, and returns the request lines.
pub fn answer(listener: &TcpListener, statuses: &[u16]) -> Vec<String> {
    let answer = |status| {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        // In one write, since a client may hang up as soon as it has read the status.
        let response = format!("HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n<html>");
        stream.write_all(response.as_bytes()).unwrap();
        head[0].clone()
    };
    statuses.iter().map(answer).collect()
}
