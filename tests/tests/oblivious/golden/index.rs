//! A data folder of format 2 that has something in every file, and a stored run in each table.
//!
//! Those runs take 11 MB and hardly compress. So the folder is made again from the golden one, and only its
//! files' hashes are kept.

use std::fs;

use tempfile::TempDir;
use zcash_omr::{Pool, SyncOptions, Wallet};
use zcash_omr_detector::SourceConfig;
use zcash_omr_tests::*;

use super::{
    BIRTHDAY, TIP, assert_unchanged, block, copy, fingerprints, golden, read, repeat_block,
    set_parent, stored_detector,
};
use crate::spendable;

/// The block that takes each table some way into its second run.
const LAST: u32 = 420;

/// A detector that has opened that folder, and its source, which has no block to index again.
pub fn filled() -> (Detector, TempDir) {
    let (blocks, nothing) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    copy(&golden("1/blocks"), blocks.path());
    let (seventh, mut eighth) = (read("2/block-7"), block(TIP));
    set_parent(&mut eighth, &seventh);
    fs::write(blocks.path().join("7"), seventh).unwrap();
    fs::write(blocks.path().join("8"), &eighth).unwrap();
    let last = repeat_block(blocks.path(), eighth, 9..LAST + 1);

    let detector = stored_detector("2/detector", blocks.path());
    detector.wait_for(&last);
    let tree_state = golden("1/tree-state.json");
    let source = SourceConfig::Folder { blocks: nothing.path().into(), tree_state };
    (detector.restart(|config| config.source = source), nothing)
}

/// The size and hash of each of its files, none of which may be empty.
pub fn files_of(detector: &Detector) -> String {
    let mut lines = fingerprints(&detector.config.data_dir);
    lines.retain(|line| !line.starts_with("lock "));
    lines.iter().for_each(|line| assert!(!line.contains(" 0:"), "{line}"));
    lines.join("\n") + "\n"
}

fn memos(wallet: &Wallet) -> Vec<(u64, Option<String>)> {
    let payments = wallet.payments();
    assert!(payments.iter().all(|payment| payment.has_details()));
    let mut memos: Vec<_> =
        payments.iter().map(|p| (p.amount(), p.memo().text().map(String::from))).collect();
    memos.sort();
    memos
}

/// Every payment is in the tables' first runs, which are stored.
#[test]
fn stored_runs_are_byte_for_byte_what_they_were_and_answer_wallets() {
    let (detector, _source) = filled();
    assert_eq!(detector.status().tip_height, LAST);
    assert_unchanged(&files_of(&detector), "2/index.txt");
    let sync = |options| {
        let mut wallet = Wallet::new(account(1), BIRTHDAY);
        let trace = Servers::one(&detector).sync(&mut wallet, options);
        (wallet, trace)
    };
    let mut paid = Vec::from_iter((1..=5u64).map(|amount| (amount, Some(amount.to_string()))));

    // A digest of `clues`, a private fetch from `entries`, and the marker of the Sapling spend.
    let (previewed, trace) = sync(oblivious());
    assert_eq!(["digest", "fetch", "GetBlockRange"].map(|route| trace.count(route)), [1, 1, 0]);
    assert_eq!(memos(&previewed), paid);
    // The note of 1 is spent too, and its change of 1 has no tag.
    assert_eq!(spendable(&previewed), [2, 4, 5]);

    // The Orchard note has no clue, so its memo comes from `details`: by a private fetch, or decoded.
    paid.push((6, None));
    let mut download = SyncOptions::default();
    download.download_threshold = u64::MAX;
    for (options, route) in [(tracking(), "fetch-details"), (download, "details")] {
        let (scanned, trace) = sync(options);
        assert!(trace.count(route) > 0, "{route}");
        assert_eq!(memos(&scanned), paid);
        assert_eq!(spendable(&scanned), [1, 2, 4, 5, 6]);
        let notes = scanned.spendable_notes();
        let orchard = notes.iter().find(|note| note.payment().pool() == Pool::Orchard).unwrap();
        let (note, path) = orchard.to_orchard().unwrap();
        assert_eq!(path.root(note.commitment().into()).to_bytes(), orchard.anchor());
    }
}
