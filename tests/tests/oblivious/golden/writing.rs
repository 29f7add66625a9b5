//! Makes the golden files of the newest format. Those of a released one never change.

use std::fs;

use demo_chain::unproved;
use orchard::keys::Scope;
use tempfile::TempDir;
use zcash_omr::{Digest, Pool, SpendableNote, SyncOptions, Wallet};
use zcash_omr_tests::*;
use zcash_primitives::block::BlockHeader;

use super::{
    BIRTHDAY, Sevens, TIP, block, files,
    format_2::{describe_fully, keys_of},
    golden, index, set_parent, stored_detector,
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

/// A transaction of version 4 that spends a Sapling note, with zeros for its proof and signatures.
fn sapling_spend(note: &SpendableNote) -> Vec<u8> {
    // Any point will do for cv and rk.
    let point = &note.recipient()[11..];
    let version = [0x8000_0004u32, 0x892f_2085].map(u32::to_le_bytes).concat();
    // No transparent inputs or outputs, lock time, expiry or value balance.
    let mut bytes = [&version[..], &[0; 2 + 4 + 4 + 8], &[1]].concat();
    bytes.extend([point, &note.anchor(), &note.nullifier(), point, &[0; 192 + 64]].concat());
    // No outputs or JoinSplits, and the binding signature.
    bytes.extend([0; 2 + 64]);
    bytes
}

/// A block with what the golden chain lacks. It pays 6 in Orchard, and spends the Sapling note of 3.
fn seventh_block(current: &Detector) -> Vec<u8> {
    let notes = current.detect(account(1)).spendable_notes();
    let spent = notes.iter().find(|note| note.payment().amount() == 3).unwrap();
    let address = account(1).orchard_full().unwrap().address_at(0u32, Scope::External);

    let (parent, mut bytes) = (block(TIP), Vec::new());
    BlockHeader::read(&parent[..]).unwrap().write(&mut bytes).unwrap();
    set_parent(&mut bytes, &parent);
    // The number of transactions.
    bytes.push(2);
    unproved::orchard_gift(address, 6).write(&mut bytes).unwrap();
    bytes.extend(sapling_spend(spent));
    bytes
}

#[test]
#[ignore = "writes the golden files"]
fn write_golden_files() {
    assert!(!golden("2").exists(), "the files of a released format must stay as they are");
    fs::create_dir_all(golden("2/detector")).unwrap();
    let current = stored_detector("1/detector", &golden("1/blocks"));
    current.wait_for(&block(TIP));
    for name in files(&current.config.data_dir) {
        let bytes = fs::read(current.config.data_dir.join(&name)).unwrap();
        // `index.txt` pins the files that this chain leaves empty.
        if !bytes.is_empty() {
            fs::write(golden("2/detector").join(name), bytes).unwrap();
        }
    }
    fs::write(golden("2/block-7"), seventh_block(&current)).unwrap();
    fs::write(golden("2/index.txt"), index::files_of(&index::filled().0)).unwrap();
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
