//! Makes the golden files of the newest format. Those of a released one never change.

use std::fs;

use tempfile::TempDir;
use zcash_omr::{Digest, Pool, SyncOptions, Wallet};
use zcash_omr_tests::*;

use super::{
    BIRTHDAY, Sevens, TIP, block, copy,
    format_2::{describe_fully, keys_of},
    golden, set_parent, stored_detector,
    transcript::transcript,
};
use crate::lies::alter_details;

/// A detector of the golden chain up to `tip`, on which the blocks after `fork` have other hashes.
fn detector(fork: u32, tip: u32) -> (Detector, TempDir) {
    let (folder, mut parent) = (TempDir::new().unwrap(), Vec::new());
    for height in BIRTHDAY..=tip {
        let mut block = block(height);
        if height > fork {
            set_parent(&mut block, &parent);
            // A byte of the nonce.
            block[120] ^= 1;
        }
        fs::write(folder.path().join(height.to_string()), &block).unwrap();
        parent = block;
    }
    let source = zcash_omr_detector::SourceConfig::Folder {
        blocks: folder.path().into(),
        tree_state: golden("1/tree-state.json"),
    };
    let detector = Detector::start(source, |_| ());
    detector.wait_for(&parent);
    (detector, folder)
}

/// A wallet with a memo that is unknown, a reorg, change, a spend, witnesses and a subscription's seed. It
/// is stored in mid-scan: as a whole state, a checkpoint and a page.
fn scanning_wallet(current: &Detector) -> Vec<u8> {
    let (mut wallet, mut options) = (Wallet::new(account(1), BIRTHDAY), SyncOptions::default());
    options.batch = 2;
    let garble = alter_details(|all| {
        let sapling = all.iter_mut().filter(|detail| detail.record.pool == Pool::Sapling);
        sapling.for_each(|detail| detail.record.ciphertext[99] ^= 1);
    });
    detector(2, 2).0.sync(&mut wallet, options);
    wallet.acknowledge(1);
    detector(3, 3).0.sync_with(&mut wallet, options, garble).unwrap();
    detector(3, 5).0.sync(&mut wallet, options);
    let mut subscribing = options;
    subscribing.digest = Digest::Constant { capacity: 1 };
    wallet.start_sync(subscribing, &mut Sevens).unwrap();
    wallet.stop_sync();

    let mut stored =
        Servers::one(current).sync(&mut wallet, options.with_page_sizes(1, 5, 99)).stored;
    assert_eq!(stored.len(), 4);
    stored.swap_remove(2)
}

/// A wallet whose preview has ended with a match that did not fit, and whose scan has come far enough to find
/// that note, but not its spend.
fn previewed_wallet(current: &Detector) -> Vec<u8> {
    let (mut wallet, mut options) = (Wallet::new(account(1), BIRTHDAY), tracking());
    options.batch = 4;
    let trace = Servers::one(current).sync(&mut wallet, options.with_page_sizes(1, 1, 99));
    let has_scanned_one_block = |stored: &Vec<u8>| {
        Wallet::restore(account(1), stored).unwrap().scanned_through() == Some(BIRTHDAY)
    };
    trace.stored.into_iter().find(has_scanned_one_block).unwrap()
}

/// A clue-only wallet whose preview left a gap.
fn clue_only_wallet(current: &Detector) -> Vec<u8> {
    let (mut wallet, mut options) = (Wallet::new(keys_of("clue-only"), BIRTHDAY), tracking());
    options.batch = 2;
    current.sync(&mut wallet, options);
    assert_eq!(wallet.gaps().len(), 1);
    wallet.save()
}

#[test]
#[ignore = "writes the golden files"]
fn write_golden_files() {
    assert!(!golden("2").exists(), "the files of a released format must stay as they are");
    fs::create_dir_all(golden("2/detector")).unwrap();
    let current = stored_detector("1/detector", &golden("1/blocks"));
    current.wait_for(&block(TIP));
    copy(&current.config.data_dir, &golden("2/detector"));
    for (name, saved) in [
        ("scanning", scanning_wallet(&current)),
        ("previewed", previewed_wallet(&current)),
        ("clue-only", clue_only_wallet(&current)),
    ] {
        let shown = describe_fully(&mut Wallet::restore(keys_of(name), &saved).unwrap());
        fs::write(golden(&format!("2/{name}.txt")), shown).unwrap();
        fs::write(golden(&format!("2/{name}.state")), saved).unwrap();
    }
    fs::write(golden("2/transcript.txt"), transcript()).unwrap();
    fs::write(golden("2/directory.txt"), super::opt_in::directory()).unwrap();
}
