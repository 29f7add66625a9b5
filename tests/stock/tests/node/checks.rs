//! Holding our wallet to Zebra and to the stock wallet.

use std::process::Command;

use serde_json::{Value, json};
use zcash_omr::{
    ErrorCode, Network, Operators, Outgoing, Pool, SpendableNote, SyncOptions, TxId, Wallet,
};
use zcash_omr_net::{Options, Servers};
use zcash_omr_protocol::lightwalletd::grpc;
use zcash_omr_stock::regtest::zebra::Zebra;
use zcash_omr_stock::{LightClient, PoolBalances, StockWallet};

/// The detector, with the node as the second operator.
pub fn servers(detector: &str, node: &Zebra) -> zcash_omr_net::Result<Servers> {
    let mut options = Options::default();
    options.lightwalletd = Some(node.lightwalletd.clone());
    Servers::open(Network::Regtest, detector, &options)
}

/// Syncs from those through the Rust driver, with default settings.
pub fn sync(wallet: &mut Wallet, detector: &str, node: &Zebra) -> zcash_omr_net::Result<()> {
    let servers = servers(detector, node)?;
    // Each sync gets a storage of its own, so the first save must be whole.
    wallet.save_failed();
    servers.sync(wallet, SyncOptions::default(), &mut Vec::new()).map(drop)
}

/// What a stock wallet finds through the node's light-wallet server.
pub fn stock_balances(number: u8, node: &Zebra) -> PoolBalances {
    let wallet = StockWallet::restore(number, 1, &node.lightwalletd, node.ironwood_height);
    wallet.unwrap().sync().unwrap()
}

/// Runs one of this folder's scripts on the npm package, and gives the JSON that it prints.
pub fn run_npm(script: &str, arguments: &[&str]) -> Value {
    let path = format!("{}/tests/node/{script}", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new("node").arg(path).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// What our wallet makes of broadcasting a transaction through the detector, and then through the node's
/// own light-wallet server.
pub fn verdicts(raw: &[u8], detector: &str, node: &Zebra) -> [Result<(), ErrorCode>; 2] {
    let outgoing = Outgoing {
        proposal: [0; 16],
        txid: TxId::NULL,
        raw: raw.to_vec(),
        expiry_height: 0,
        nullifiers: Vec::new(),
        fee: 0,
        change: Vec::new(),
        recipients: Vec::new(),
    };
    [detector, &node.lightwalletd].map(|url| {
        let verdict = LightClient::new(url).unwrap().send(raw).unwrap();
        let body = [grpc::frame(&verdict), grpc::trailers(grpc::code::OK, "")].concat();
        println!("{url}: {verdict:?}");
        outgoing.check_response(Operators::Detector, 200, &body).map_err(|error| error.code())
    })
}

/// The root that librustzcash hashes a note's path to.
fn root(note: &SpendableNote) -> [u8; 32] {
    match note.to_ironwood().or(note.to_orchard()) {
        Some((note, path)) => path.root(note.commitment().into()).to_bytes(),
        None => {
            let (note, path) = note.to_sapling().unwrap();
            path.root(sapling::Node::from_cmu(&note.cmu())).to_bytes()
        }
    }
}

/// Asserts that the wallet can spend in just these pools, and that each witness leads to the root that
/// `z_gettreestate` gives for the tip.
#[track_caller]
pub fn assert_roots(wallet: &Wallet, node: &Zebra, pools: &[Pool]) {
    let state = node.call("z_gettreestate", json!([node.height().to_string()]));
    let notes = wallet.spendable_notes();
    for note in &notes {
        let (pool, mut root) = (note.payment().pool(), root(note));
        assert!(pools.contains(&pool), "a note is in {pool:?}");
        assert_eq!((note.anchor(), note.anchor_height()), (root, node.height()));
        if pool == Pool::Sapling {
            root.reverse();
        }
        assert_eq!(hex::encode(root), state[pool.as_str()]["commitments"]["finalRoot"]);
    }
    for pool in pools {
        assert!(notes.iter().any(|note| note.payment().pool() == *pool), "no note is in {pool:?}");
    }
}
