//! Golden files: what a release stored must open whole, and what it sent must not change.
//!
//! Each folder of `tests/golden` has one version of the formats. A later format gets a folder of its own,
//! and the tests of the earlier ones stay.

mod format_1;
mod format_2;
mod index;
mod opt_in;
mod transcript;
mod writing;

use std::{
    convert::Infallible,
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use rand::rand_core::{TryCryptoRng, TryRng};
use sha2::{Digest as _, Sha256};
use zcash_omr::Wallet;
use zcash_omr_detector::SourceConfig;
use zcash_omr_tests::*;
use zcash_primitives::block::BlockHeader;

/// The golden chain is in `1/blocks`. Its detector and wallets start here, after a block that is not empty.
const BIRTHDAY: u32 = 2;
const TIP: u32 = 6;

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("golden").join(name)
}

fn read(name: &str) -> Vec<u8> {
    fs::read(golden(name)).unwrap()
}

fn text(name: &str) -> String {
    fs::read_to_string(golden(name)).unwrap()
}

fn block(height: u32) -> Vec<u8> {
    read(&format!("1/blocks/{height}"))
}

fn set_parent(block: &mut [u8], parent: &[u8]) {
    block[4..36].copy_from_slice(&BlockHeader::read(parent).unwrap().hash().0);
}

/// Writes a copy of `last` at each of the heights after it, each the child of the one before. Returns the tip.
fn repeat_block(folder: &Path, mut last: Vec<u8>, heights: Range<u32>) -> Vec<u8> {
    for height in heights {
        let parent = last.clone();
        set_parent(&mut last, &parent);
        fs::write(folder.join(height.to_string()), &last).unwrap();
    }
    last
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

/// A detector on a copy of a golden data folder, which reads blocks from `blocks`.
fn stored_detector(folder: &str, blocks: &Path) -> Detector {
    let source =
        SourceConfig::Folder { blocks: blocks.into(), tree_state: golden("1/tree-state.json") };
    Detector::start(source, |config| copy(&golden(folder), &config.data_dir))
}

/// All that a wallet of format 1 could show. This takes its events.
fn describe(wallet: &mut Wallet) -> String {
    let mut lines = vec![format!("{} to {:?}", wallet.birthday(), wallet.detected_through())];
    lines.extend(crate::contents(wallet).iter().map(|payment| format!("payment {payment}")));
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
    let before = text(name);
    now.lines().zip(before.lines()).for_each(|(now, before)| assert_eq!(now, before));
    assert_eq!(now.len(), before.len());
}
