//! Directories of format 1. Their files are too large to keep, so they are made here, and held to the hashes of
//! those that the release wrote.

use std::{collections::BTreeSet, thread, time::Duration};

use demo_chain::DemoChain;
use pirana::{RUN_ENTRIES, keyword::Table, labelled::Item};
use sha2::{Digest as _, Sha256};
use tempfile::{TempDir, tempdir};
use zcash_omr::Address;
use zcash_omr_protocol::{
    directory::{normalise, shape, to_label},
    with_checksum,
};
use zcash_omr_tests::account;

use super::*;

const NAMES: [&str; 4] = ["Straße Café", "shop", "jar", "stall"];

fn address(number: usize) -> Address {
    account(number as u8 + 1).address(0).unwrap()
}

/// A data folder whose directory has the first `names`, in this many runs.
fn released(names: usize, runs: usize) -> TempDir {
    let (key, bins) = (leap::Key::from_seed(&[7; 32]), shape(runs as u32).table());
    let mut table = Table::new(bins);
    for (number, name) in NAMES[..names].iter().enumerate() {
        let item = Item::new(&key.evaluate(normalise(name).unwrap().as_bytes()));
        let label = to_label(&address(number).to_string()).unwrap();
        table.insert(item.keyword(), &item.seal(&label)).unwrap();
    }
    let data = tempdir().unwrap();
    let folder = data.path().join("directory");
    fs::create_dir(&folder).unwrap();
    for (run, bins) in table.bins().collect::<Vec<_>>().chunks(RUN_ENTRIES).enumerate() {
        let item = |(bin, number): (&&[u8], u64)| {
            let checksum = crc32fast::hash(&[&number.to_le_bytes(), *bin].concat());
            [*bin, &checksum.to_le_bytes()].concat()
        };
        let items: Vec<_> = bins.iter().zip(0..).map(item).collect();
        fs::write(folder.join(format!("bins-{run}-1")), items.concat()).unwrap();
        fs::write(folder.join(format!("index-{run}-1")), "which nothing reads").unwrap();
    }
    let (seed, generations) = ("07".repeat(32), vec!["1"; runs].join(","));
    let manifest = format!(
        r#"{{"format":1,"network":"regtest","seed":"{seed}","generations":[{generations}]}}"#
    );
    fs::write(folder.join("manifest"), with_checksum(manifest.into())).unwrap();
    data
}

fn files(data: &TempDir) -> BTreeSet<String> {
    let entries = fs::read_dir(data.path().join("directory")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn assert_lists_all(detector: &Served, data: &TempDir) {
    let found = detector.look_up(&[&NAMES[..], &["nobody"]].concat()).unwrap();
    assert_eq!(found, Vec::from_iter((0..5).map(|number| (number < 4).then(|| address(number)))));
    assert!(files(data).iter().eq(["lock", "manifest", "run-0-1", "run-1-1", "run-2-1"]));
}

#[test]
fn the_released_directory_is_converted_by_a_command_that_changes_it() {
    let (data, node) = (released(1, 1), DemoChain::new().serve("127.0.0.1:0").unwrap());
    let hashes = include_str!("../../../tests/golden/1/opt-in.txt");
    for name in ["bins-0-1", "manifest"] {
        let bytes = fs::read(data.path().join("directory").join(name)).unwrap();
        let line = format!("{name} {}:{}", bytes.len(), hex::encode(&Sha256::digest(&bytes)[..12]));
        assert!(hashes.lines().any(|released| released == line), "{line}");
    }
    let names = data.path().join("names.csv");
    fs::write(&names, format!("shop,{}", address(1))).unwrap();
    zcash_omr_detector::parsers::import_directory(&names, data.path()).unwrap();
    assert!(files(&data).iter().eq(["lock", "manifest", "run-0-2"]));
    let detector = Served::start(&mut serve(&node.url(), data.path()));
    assert_eq!(
        detector.look_up(&["strasse café", "shop"]).unwrap(),
        [0, 1].map(|n| Some(address(n)))
    );
}

#[test]
fn a_conversion_that_is_killed_at_any_point_loses_nothing() {
    let node = DemoChain::new().serve("127.0.0.1:0").unwrap();
    let start = |data: &TempDir| Served::start(&mut serve(&node.url(), data.path()));
    let data = released(4, 3);
    let detector = start(&data);
    assert!(detector.process.output().contains("converting the directory"));
    assert_lists_all(&detector, &data);
    drop(detector);

    // After the new manifest, and before the old files were deleted.
    fs::write(data.path().join("directory/bins-1-1"), "left over").unwrap();
    assert_lists_all(&start(&data), &data);

    for run in 0..3 {
        let data = released(4, 3);
        let mut converting = Daemon::start(&mut serve(&node.url(), data.path()));
        converting.word_after(&format!("run={} ", run + 1));
        thread::sleep(Duration::from_micros(rand::random_range(0..100_000)));
        drop(converting);
        assert_lists_all(&start(&data), &data);
    }
}

#[test]
fn a_damaged_directory_is_named_and_kept_until_it_is_put_right() {
    let (data, node) = (released(4, 3), DemoChain::new().serve("127.0.0.1:0").unwrap());
    let path = data.path().join("directory/bins-2-1");
    let (sound, before) = (fs::read(&path).unwrap(), files(&data));
    fs::write(&path, [b"rot", &sound[3..]].concat()).unwrap();
    let detector = Served::start(&mut serve(&node.url(), data.path()));
    assert!(detector.process.output().contains("bins-2-1: item 0 is corrupt"));
    assert!(detector.look_up(&["shop"]).is_err());
    assert!(!detector.process.output().contains("converting the directory"));
    assert!(files(&data).iter().filter(|name| *name != "lock").eq(&before));

    fs::write(&path, sound).unwrap();
    assert_lists_all(&detector, &data);
}
