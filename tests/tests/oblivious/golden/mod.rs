//! Golden files: what a release stored must open whole, and what it sent must not change.
//!
//! `tests/golden/1` has format version 1 of everything. A later format gets a folder of its own, and
//! the tests of the earlier ones stay.

mod opt_in;
mod writing;

use std::{
    convert::Infallible,
    fs,
    path::{Path, PathBuf},
};

use rand::rand_core::{TryCryptoRng, TryRng};
use sha2::{Digest as _, Sha256};
use tempfile::TempDir;
use zcash_omr::{Digest, SyncOptions, Wallet};
use zcash_omr_detector::SourceConfig;
use zcash_omr_tests::*;
use zcash_primitives::block::BlockHeader;

/// The golden chain's detector and wallets start here, after a block that is not empty.
const BIRTHDAY: u32 = 2;
const TIP: u32 = 6;

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/1").join(name)
}

fn block(height: u32) -> Vec<u8> {
    fs::read(golden(&format!("blocks/{height}"))).unwrap()
}

/// Every file under `folder`, by its path from there.
fn files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => found.extend(
                files(&entry.path()).iter().map(|file| Path::new(&entry.file_name()).join(file)),
            ),
            false => found.push(entry.file_name().into()),
        }
    }
    found.sort();
    found
}

fn copy(from: &Path, to: &Path) {
    files(from).iter().for_each(|file| _ = fs::copy(from.join(file), to.join(file)).unwrap());
}

/// A detector on a copy of the golden data folder, which reads new blocks from `blocks`.
fn stored_detector(blocks: &Path) -> Detector {
    let source =
        SourceConfig::Folder { blocks: blocks.into(), tree_state: golden("tree-state.json") };
    Detector::start(source, |config| copy(&golden("detector"), &config.data_dir))
}

/// All that a wallet shows.
fn describe(wallet: &mut Wallet) -> String {
    let mut lines = vec![format!("{} to {:?}", wallet.birthday(), wallet.detected_through())];
    lines.extend(wallet.payments().iter().map(|p| {
        let place = (p.pool().as_str(), p.height(), p.txid(), p.index(), p.position());
        format!("payment {place:?} {:?}", (p.address_index(), p.amount(), p.memo().text()))
    }));
    lines.extend(
        (wallet.gaps().iter())
            .map(|gap| format!("gap {:?}", (gap.from_height, gap.to_height, gap.pending_rows))),
    );
    let balance = wallet.balance().map(|b| (b.total, b.spendable, b.pending_notes, b.is_final));
    lines.push(format!("balance {balance:?}, scanned through {:?}", wallet.scanned_through()));
    lines.extend(wallet.history().iter().map(|entry| {
        format!(
            "history {:?}",
            (entry.height, &entry.txid, entry.received, entry.change, entry.spent)
        )
    }));
    let first = wallet.events().first().map(|event| event.id);
    lines.push(format!("events from {first:?}: {:?}", crate::take_events(wallet)));
    lines.join("\n") + "\n"
}

/// No randomness at all, so that requests repeat.
struct Sevens;

impl TryRng for Sevens {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(7)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(7)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill(7);
        Ok(())
    }
}

impl TryCryptoRng for Sevens {}

fn fingerprint(bytes: &[u8]) -> String {
    format!("{}:{}", bytes.len(), hex::encode(&Sha256::digest(bytes)[..12]))
}

fn fingerprints(folder: &Path) -> Vec<String> {
    let file = |name: &PathBuf| {
        format!("{} {}", name.display(), fingerprint(&fs::read(folder.join(name)).unwrap()))
    };
    files(folder).iter().map(file).collect()
}

fn assert_unchanged(now: &str, name: &str) {
    let before = fs::read_to_string(golden(name)).unwrap();
    now.lines().zip(before.lines()).for_each(|(now, before)| assert_eq!(now, before));
    assert_eq!(now.len(), before.len());
}

/// The size and hash of each message of every kind of sync, and then of each of the detector's files.
/// Keys and indexes take hundreds of megabytes, so they are made again and not kept.
fn transcript() -> String {
    let blocks = TempDir::new().unwrap();
    copy(&golden("blocks"), blocks.path());
    // The last block's one transaction of ten actions, over and over, fills a run of the indexes.
    let mut last = block(TIP);
    for height in TIP + 1..TIP + 415 {
        let parent = BlockHeader::read(&last[..]).unwrap().hash().0;
        last[4..36].copy_from_slice(&parent);
        fs::write(blocks.path().join(height.to_string()), &last).unwrap();
    }
    let detector = stored_detector(blocks.path());
    detector.wait_for(&last);

    let mut lines = Vec::new();
    let mut download = SyncOptions::default();
    download.download_threshold = u64::MAX;
    let digests = [Digest::InsecureConstant { capacity: 8 }, Digest::Constant { capacity: 8 }];
    let constant = digests.map(|digest| {
        let mut options = oblivious();
        options.digest = digest;
        options.spend_rounds = if matches!(digest, Digest::Constant { .. }) { 2 } else { 0 };
        options
    });
    for options in [download, constant[0], constant[1]] {
        let mut wallet = Wallet::new(account(1), BIRTHDAY);
        wallet.start_sync(options, &mut Sevens).unwrap();
        while let Some(request) = wallet.request() {
            let (status, body) = detector.send(&request.path, &request.body);
            if status == 503 {
                std::thread::sleep(std::time::Duration::from_millis(200));
                continue;
            }
            let (sent, received) = (fingerprint(&request.body), fingerprint(&body));
            lines.push(format!("{} {} {sent} {received}", request.method, request.path));
            wallet.respond(status, &body).unwrap();
        }
        assert_eq!(amounts(&wallet), [1, 2, 3, 4, 5]);
    }
    lines.extend(fingerprints(&detector.config.data_dir));
    lines.join("\n") + "\n"
}

#[test]
fn a_stored_wallet_opens_whole_and_goes_on_with_a_stored_detector() {
    let saved = fs::read(golden("wallet.state")).unwrap();
    let mut wallet = Wallet::restore(account(1), &saved).unwrap();
    assert_eq!(describe(&mut wallet), fs::read_to_string(golden("wallet.txt")).unwrap());

    // With no blocks to read, the detector has only its folder.
    let nothing = TempDir::new().unwrap();
    let detector = stored_detector(nothing.path());
    assert_eq!(detector.status().tip_height, TIP);
    let mut options = tracking();
    options.recover = true;
    detector.sync(&mut wallet, options);
    assert_eq!(
        wallet.balance().map(|balance| (balance.spendable, balance.is_final)),
        Some((15, true))
    );
    assert_eq!((amounts(&wallet), wallet.gaps()), (vec![1, 2, 3, 4, 5], vec![]));
    assert_eq!(wallet.payments(), detector.detect(account(1)).payments());
}

#[test]
fn every_message_and_file_is_byte_for_byte_what_it_was() {
    assert_unchanged(&transcript(), "transcript.txt");
}
