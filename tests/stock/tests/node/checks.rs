//! Holding our wallet to Zebra and to the stock wallet.

use serde_json::json;
use zcash_omr::{Network, Pool, SpendableNote, SyncOptions, Wallet};
use zcash_omr_net::{Options, Servers};
use zcash_omr_stock::regtest::zebra::Zebra;
use zcash_omr_stock::{PoolBalances, StockWallet};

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
