//! Data folders of format 1. The one in `tests/golden/1` was written by the release that had that format.

use std::{collections::BTreeMap, net::TcpListener, path::PathBuf, thread, time::Duration};

use demo_chain::DemoChain;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use zcash_omr::Wallet;
use zcash_omr_tests::{account, amounts, payment, process::wait_for};

use super::*;
use crate::vault::{get, put, vault};

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/golden/1");
/// The index files that the golden chain is too short to fill. A migration deletes them unread, so any bytes
/// stand for a longer chain's.
const UNFILLED: [&str; 7] = [
    "digest-index",
    "fetch-index",
    "records-index",
    "nullifiers-index",
    "nullifiers-stash",
    "sapling-pieces-index",
    "ironwood-pieces-index",
];

/// Every file under a folder, by its path there.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(
                contents(&entry.path()).into_iter().map(|(p, bytes)| (name.join(p), bytes)),
            );
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn edit_json(path: &Path, change: impl FnOnce(&mut Value)) {
    let mut json = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    change(&mut json);
    fs::write(path, json.to_string()).unwrap();
}

/// A copy of the data folder, and of the blocks and tree state that it was made from.
struct Released(TempDir);

impl Released {
    fn new() -> Self {
        let copy = Self(tempdir().unwrap());
        for (path, bytes) in contents(GOLDEN.as_ref()) {
            let path = copy.0.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        for name in UNFILLED {
            let path = copy.path("detector").join(name);
            assert_eq!(fs::metadata(&path).unwrap().len(), 0);
            fs::write(path, name.repeat(1000)).unwrap();
        }
        copy
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn serve(&self, data_dir: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.0.path()).args(["serve", "--network=regtest", "--poll-ms=5"]);
        command.args([
            "--listen=127.0.0.1:0",
            "--blocks-dir=blocks",
            "--tree-state=tree-state.json",
        ]);
        command.args(["--data-dir", data_dir]);
        command
    }

    /// Runs a detector until it has the last block, and gives its log.
    fn index(&self, command: &mut Command) -> String {
        let mut detector = Served::start(command);
        wait_for("the last block", || (detector.status().tip_height == 6).then_some(()));
        assert!(detector.process.terminate().success());
        detector.process.output()
    }

    /// The files of a new folder with the same blocks and decoy seed.
    fn indexed_afresh(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let manifest = fs::read(Path::new(GOLDEN).join("detector/manifest.json")).unwrap();
        let manifest: Value = serde_json::from_slice(&manifest).unwrap();
        fs::write(self.path("seed"), manifest["decoy_seed"].as_str().unwrap()).unwrap();
        self.index(self.serve("fresh").arg("--decoy-seed-file=seed"));
        contents(&self.path("fresh"))
    }
}

#[test]
fn a_released_folder_becomes_a_new_one_with_its_start_seed_and_rows() {
    let released = Released::new();
    let old = contents(&released.path("detector"));
    let log = released.index(&mut released.serve("detector"));
    assert!(log.contains("migrating") && log.contains("percent=100"), "{log}");
    let new = contents(&released.path("detector"));
    assert!(new == released.indexed_afresh(), "{:?}", new.keys());
    // Each item ends in a checksum, and a new one starts with its number.
    let items = |name: &str, bytes: usize| {
        new[Path::new(name)].chunks(8 + bytes + 4).map(move |item| &item[8..][..bytes])
    };
    let rows = items("clues-open", 594)
        .zip(items("entries-open", 757))
        .map(|(clue, entry)| [clue, entry].concat());
    assert!(rows.eq(old[Path::new("rows")].chunks(594 + 757 + 4).map(|row| &row[..594 + 757])));

    let log = released.index(&mut released.serve("detector"));
    assert!(!log.contains("migrating") && !log.contains("indexed"), "{log}");
}

#[test]
fn a_migration_that_is_cut_off_at_any_point_is_finished_by_the_next_start() {
    let expected = Released::new().indexed_afresh();
    let finish = |released: &Released| {
        released.index(&mut released.serve("detector"));
        let files = contents(&released.path("detector"));
        assert!(files == expected, "{:?}", files.keys());
    };
    // What a power cut can leave: any of the deletions undone, and half of the new manifest.
    let mut index: Vec<PathBuf> =
        contents(&Path::new(GOLDEN).join("detector")).into_keys().collect();
    index.retain(|name| name != "manifest.json");
    for deleted in [&index[..1], &index[1..], &index[..index.len() / 2], &index] {
        let released = Released::new();
        for name in deleted {
            fs::remove_file(released.path("detector").join(name)).unwrap();
        }
        fs::write(released.path("detector/.tmpAb3dE9"), "{\n  \"format\": 2,").unwrap();
        finish(&released);
    }

    for _ in 0..10 {
        let released = Released::new();
        for _ in 0..2 {
            let _starting = Daemon::start(&mut released.serve("detector"));
            thread::sleep(Duration::from_micros(rand::random_range(0..40_000)));
        }
        finish(&released);
    }
}

#[test]
fn a_source_that_cannot_give_the_blocks_again_leaves_the_folder_as_it_was() {
    let refused = |released: &Released, command: &mut Command, cause: &str| {
        let before = contents(&released.path("detector"));
        let printed = refusal(command);
        assert!(printed.contains(cause), "{printed}");
        assert!(contents(&released.path("detector")) == before, "{printed}");
    };
    let state = |change: fn(&mut Value)| {
        move |released: &Released| edit_json(&released.path("tree-state.json"), change)
    };
    let remove = |name| move |released: &Released| fs::remove_file(released.path(name)).unwrap();
    let cut = |released: &Released| {
        let block = fs::read(released.path("blocks/4")).unwrap();
        fs::write(released.path("blocks/4"), &block[..block.len() - 100]).unwrap();
    };
    type Damage<'a> = &'a dyn Fn(&Released);
    let cases: [(Damage, &str); 5] = [
        (&remove("blocks/6"), "the source ends at block 5, and the folder has blocks up to 6"),
        (&remove("blocks/3"), "block 3 is missing"),
        (&cut, "block 4 cannot be read"),
        (&state(|state| state["sapling"] = json!({})), "another chain"),
        (&state(|state| state["height"] = json!(7)), "the tree state is for block 7"),
    ];
    for (spoil, cause) in cases {
        let released = Released::new();
        spoil(&released);
        refused(&released, &mut released.serve("detector"), cause);
    }

    let released = Released::new();
    fs::write(released.path("seed"), "ab".repeat(32)).unwrap();
    refused(&released, released.serve("detector").arg("--decoy-seed-file=seed"), "another decoy");
    refused(&released, released.serve("detector").arg("--start-height=3"), "starts at height 2");
    let other = DemoChain::new();
    other.mine_empty(9);
    let node = other.serve("127.0.0.1:0").unwrap();
    refused(&released, &mut serve(&node.url(), &released.path("detector")), "another chain");
    // It accepts connections, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let mut command = serve(&url, &released.path("detector"));
    refused(
        &released,
        command.arg("--rpc-timeout-ms=100"),
        "It is unchanged, because the node failed",
    );
}

#[test]
fn a_regtest_tree_state_needs_no_orchard_tree_or_time() {
    let released = Released::new();
    edit_json(&released.path("tree-state.json"), |state| {
        state.as_object_mut().unwrap().retain(|name, _| name != "orchard" && name != "time");
    });
    released.index(&mut released.serve("detector"));
    let (mut files, mut expected) =
        (contents(&released.path("detector")), Released::new().indexed_afresh());
    let [manifest, mut full] = [&mut files, &mut expected].map(|files| {
        serde_json::from_slice::<Value>(&files.remove(Path::new("manifest.json")).unwrap()).unwrap()
    });
    full["base"]["time"] = json!(0);
    assert!(files == expected && manifest == full);
}

/// Puts a folder that starts at the genesis block into format 1, with a log of these blocks' hashes. What is
/// not of the chain is stored alike in both formats.
fn to_format_1(folder: &Path, chain: &DemoChain) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if entry.path().is_file() && entry.file_name() != "manifest.json" {
            fs::remove_file(entry.path()).unwrap();
        }
    }
    edit_json(&folder.join("manifest.json"), |manifest| {
        let (empty, hash) = (json!({ "size": 0, "peaks": "" }), manifest["base"]["hash"].clone());
        manifest["format"] = json!(1);
        manifest["base"] = json!({ "height": 0, "hash": hash, "trees": [empty, empty] });
    });
    let item = |height: u32| {
        let hash = crate::three_pools::transactions(chain, height).0.hash().0;
        let item = [&height.to_le_bytes()[..], &hash, &[0; 48]].concat();
        let checksum = crc32fast::hash(&[&u64::from(height - 1).to_le_bytes()[..], &item].concat());
        [item, checksum.to_le_bytes().into()].concat()
    };
    fs::write(folder.join("blocks"), (1..=chain.height()).flat_map(item).collect::<Vec<u8>>())
        .unwrap();
}

#[test]
fn the_directory_vaults_and_match_vectors_outlive_a_migration() {
    let (chain, folder, names) = (DemoChain::new(), tempdir().unwrap(), tempdir().unwrap());
    chain.mine_empty(100);
    chain.mine(vec![payment(1, 1)]);
    let fork = chain.mine_synthetic(2400);
    chain.mine_empty(2);
    let (node, address) = (chain.serve("127.0.0.1:0").unwrap(), account(2).address(0).unwrap());
    let start = || Served::start(serve(&node.url(), folder.path()).arg("--max-vaults=1"));
    let detector = start();
    detector.catch_up(&chain);
    let names = names.path().join("names.csv");
    fs::write(&names, format!("shop,{address}")).unwrap();
    zcash_omr_detector::parsers::import_directory(&names, folder.path()).unwrap();
    put(&detector, &mut vault(0), "name", b"value").unwrap();
    let mut wallet = Wallet::new(account(1), 1);
    wallet.start_sync(constant(), &mut rand::rng()).unwrap();
    let mut twin = Wallet::restore(account(1), &wallet.save()).unwrap();
    detector.sync_when_ready(&mut wallet, constant());
    assert_eq!(detector.metric("omr_jobs_done_total"), Some(1));
    drop(detector);
    to_format_1(folder.path(), &chain);
    let kept =
        || ["subscriptions", "directory", "vaults"].map(|name| contents(&folder.path().join(name)));
    let before = kept();

    // Every regtest chain has this folder's first block.
    let other = DemoChain::new();
    other.mine_synthetic(1);
    other.mine_empty(chain.height());
    let stranger = other.serve("127.0.0.1:0").unwrap();
    assert!(refusal(&mut serve(&stranger.url(), folder.path())).contains("another chain"));

    // A reorg while the detector was stopped is no other chain.
    chain.rewind(fork);
    chain.mine_empty(3);
    let detector = start();
    detector.catch_up(&chain);
    assert!(detector.process.output().contains("migrating") && kept() == before);
    let seen = detector.sync(&mut twin, constant());
    assert!(seen.iter().any(|seen| seen.route() == "constant-digest"));
    assert!(seen.iter().all(|seen| seen.route() != "key-chunk"));
    assert_eq!((amounts(&twin), detector.metric("omr_jobs_done_total")), (vec![1], Some(0)));
    assert_eq!(get(&detector, &mut vault(0), "name"), Ok(Some(b"value".to_vec())));
    assert_eq!(detector.look_up(&["shop"]).unwrap(), [Some(address)]);
}
