//! Witnesses from a detector that starts in the middle of large trees.

use std::fs;

use demo_chain::DemoChain;
use incrementalmerkletree::frontier::{CommitmentTree, Frontier};
use orchard::tree::MerkleHashOrchard;
use serde_json::json;
use zcash_omr::{Carrier, SyncOptions, Wallet};
use zcash_omr_detector::SourceConfig;
use zcash_omr_tests::*;
use zcash_primitives::{
    block::{Block, BlockHeader},
    merkle_tree::write_commitment_tree,
};

#[test]
fn paths_cross_the_end_of_a_shard_and_the_detectors_start() {
    // Odd, even, with a long carry, and exactly at a shard's end.
    for size in [(5 << 16) - 5, (5 << 16) - 18, (6 << 16) - 16, 7 << 16u64] {
        let node = |number: u8| MerkleHashOrchard::from_bytes(&[number; 32]).unwrap();
        let ommers = (0..u64::count_ones(size - 1) as u8).map(node).collect();
        let mut tree = Frontier::<_, 32>::from_parts((size - 1).into(), node(63), ommers).unwrap();
        let mut encoded = Vec::new();
        write_commitment_tree(&CommitmentTree::from_frontier(&tree), &mut encoded).unwrap();

        let (chain, folder) = (DemoChain::new(), tempfile::tempdir().unwrap());
        let base = chain.raw_block(chain.mine_empty(1)).unwrap();
        let base = BlockHeader::read(&base[..]).unwrap().hash().to_string();
        let state = json!({"height": 1, "hash": base, "sapling": {}, "ironwood": {"commitments": {"finalState": hex::encode(encoded)}}});
        let tree_state = folder.path().join("state.json");
        fs::write(&tree_state, state.to_string()).unwrap();
        let detector = Detector::start(
            SourceConfig::Folder { blocks: folder.path().into(), tree_state },
            |_| (),
        );

        let mut following = Wallet::new(account(1), 2);
        let mut options = crate::small_batch(SyncOptions::default()).with_page_sizes(1, 1, 1000);
        options.download_threshold = u64::MAX;
        for round in 1..=2 {
            chain.mine(vec![pay(
                Some(Carrier::Shielded),
                &[(&account(1).address(0).unwrap(), round)],
            )]);
            chain.mine_synthetic(if round == 1 { 1 } else { 30 });
            for height in chain.height() - 1..=chain.height() {
                let raw = chain.raw_block(height).unwrap();
                let block = Block::read(&raw[..], &demo_chain::REGTEST).unwrap();
                let actions = block
                    .vtx()
                    .iter()
                    .filter_map(|tx| tx.ironwood_bundle())
                    .flat_map(|bundle| bundle.actions());
                actions.for_each(|action| {
                    assert!(tree.append(MerkleHashOrchard::from_cmx(action.cmx())))
                });
                fs::write(folder.path().join(".new"), raw).unwrap();
                fs::rename(folder.path().join(".new"), folder.path().join(height.to_string()))
                    .unwrap();
            }
            detector.catch_up(&chain);
            detector.sync(&mut following, SyncOptions::default());
            let mut returning = Wallet::new(account(1), 2);
            detector.sync(&mut returning, options);
            assert_eq!(following.spendable_notes(), returning.spendable_notes());
            let roots = following.spendable_notes().into_iter().map(|spendable| {
                let (note, path) = spendable.to_ironwood().unwrap();
                [path.root(note.commitment().into()).to_bytes(), spendable.anchor()]
            });
            assert!(roots.eq(vec![[tree.root().to_bytes(); 2]; round as usize]), "{size}");
        }
    }
}
