//! Zebra, the detector and the wallet as real processes.

pub mod binaries;
pub mod zebra;

use std::sync::LazyLock;

use binaries::Wallet;
use serde_json::Value;
use zcash_omr_detector::SourceConfig;
use zebra::{Settings, Zebra};

/// The account that [`funded_node`] pays.
pub const SENDER: u8 = 1;

/// Block 1, whose coinbase pays the sender in Ironwood. Proving it is slow, so tests share it.
static FUNDING: LazyLock<Value> = LazyLock::new(|| {
    let node = Zebra::start(&Settings::default());
    let address = Wallet::new(SENDER).address(&["--network", "regtest", "--no-clue-key"]);
    node.mine_to(&address);
    node.raw_block(1)
});

/// A node with one block, which pays [`SENDER`].
pub fn funded_node(settings: &Settings) -> Zebra {
    let funding = &*FUNDING;
    let node = Zebra::start(settings);
    node.submit(funding);
    node
}

/// A detector in this process, whose traffic a test can record, once it has the node's tip.
pub fn recording_detector(node: &Zebra) -> zcash_omr_tests::Detector {
    let source = SourceConfig::Node { url: node.url.clone(), cookie_file: None };
    let detector = zcash_omr_tests::Detector::start(source, |_| ());
    catch_up(&detector, node);
    detector
}

/// Waits until the detector has the node's tip.
pub fn catch_up(detector: &zcash_omr_tests::Detector, node: &Zebra) {
    detector.wait_for(&hex::decode(node.raw_block(node.height()).as_str().unwrap()).unwrap());
}
