//! The demo chain, as its users call it.

mod blocks;
mod faucet;
mod mempool;

use demo_chain::{Client, DemoChain, Server};

const TRANSPARENT: &str = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV";

/// A new chain, and a client of its server.
fn served() -> (DemoChain, Client, Server) {
    let chain = DemoChain::new();
    let server = chain.serve("127.0.0.1:0").unwrap();
    (chain, Client::new(&server.url()), server)
}
