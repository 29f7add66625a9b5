//! `sync`'s state file: crashes, other processes, damage, and the first release's format.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use demo_chain::DemoChain;
use serde_json::{Value, json};
use zcash_omr_detector::SourceConfig;

use crate::servers::{self, Detector, listen, pay};
use crate::support::{Files, Folder, assert_refused, command, events, json};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/golden/1-wallets");

/// The files in the state's folder.
fn names(files: &Files) -> Vec<String> {
    let entries = fs::read_dir(Path::new(&files.state).parent().unwrap()).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_running_sync_keeps_others_out_and_a_killed_one_does_not() {
    let (chain, files, (silent, url)) = (DemoChain::new(), Files::new(), listen());
    pay(&chain, 1, "");
    let detector = Detector::new(&chain, 1);
    json(&files.sync(&detector.url, &["--birthday", "1"]));

    let mut running = command(&files.sync(&url, &[])).spawn().unwrap();
    let _connection = silent.accept().unwrap();
    let second = command(&files.sync(&detector.url, &[])).output();
    running.kill().unwrap();
    running.wait().unwrap();
    assert!(String::from_utf8(second.unwrap().stderr).unwrap().contains("another sync"));
    assert_eq!(names(&files), ["state", "state.lock"]);

    // What a power cut in the middle of a save leaves.
    let saved = fs::read(&files.state).unwrap();
    fs::write(&files.state, [&saved[..], &[0; 100]].concat()).unwrap();
    files.folder.write("new/state.zcash-omr-new", &saved[..10]);
    pay(&chain, 2, "");
    detector.catch_up(&chain);
    assert_eq!(events(&json(&files.sync(&detector.url, &[]))), json!([["payment", 2]]));
    let report = json(&files.sync(&detector.url, &[]));
    assert_eq!((events(&report), &report["balance"]["total"]), (json!([]), &json!(3)));
    assert_eq!(names(&files), ["state"]);
}

#[test]
fn a_sync_that_is_killed_after_its_preview_goes_on_from_there() {
    let (chain, files) = (DemoChain::new(), Files::new());
    pay(&chain, 1, "kept");
    let detector = Detector::new(&chain, 1);
    let options = ["--birthday", "1", "--download-threshold", "0"];
    let (url, has_stalled) = servers::stall_at(&detector.url, "/GetBlockRange");
    let mut running = command(&files.sync(&url, &options)).spawn().unwrap();
    let stalled = has_stalled.recv_timeout(Duration::from_secs(300));
    running.kill().unwrap();
    running.wait().unwrap();
    stalled.unwrap();

    // No preview is asked for again, and so no key goes up.
    let resumed = json(&files.sync(&detector.url, &["--scan=0"]));
    assert_eq!(resumed["payments"][0]["memo"], "kept");
    assert!(resumed["upload_bytes"].as_u64().unwrap() < 100, "{resumed}");
    let finished = json(&files.sync(&detector.url, &[]));
    assert_eq!(finished["balance"]["total"], 1);
    let count = |report: &Value| report["events"].as_array().unwrap().len();
    assert_eq!(count(&resumed) + count(&finished), 1);
}

#[test]
fn events_that_could_not_be_printed_come_again() {
    let (chain, files) = (DemoChain::new(), Files::new());
    pay(&chain, 1, "");
    let detector = Detector::new(&chain, 1);
    let sync = files.sync(&detector.url, &["--birthday", "1"]);
    let (reader, closed_pipe) = std::io::pipe().unwrap();
    drop(reader);
    assert!(!command(&sync).stdout(Stdio::from(closed_pipe)).status().unwrap().success());
    assert_eq!(events(&json(&sync)), json!([["payment", 1]]));
    assert_eq!(events(&json(&sync)), json!([]));
}

#[test]
fn a_state_file_that_is_foreign_or_damaged_is_left_alone() {
    let (chain, files) = (DemoChain::new(), Files::new());
    chain.mine_empty(1);
    let detector = Detector::new(&chain, 1);
    let url = &detector.url;
    assert_refused(&files.sync(url, &[]), "--birthday");
    assert_refused(&files.sync(url.trim_start_matches("http://"), &[]), "http://");
    assert!(names(&files).is_empty());
    json(&files.sync(url, &["--birthday", "1"]));
    let saved = fs::read(&files.state).unwrap();
    assert_refused(&files.sync(url, &["--account", "1"]), "cannot open");
    assert_eq!(fs::read(&files.state).unwrap(), saved);

    let mut flipped = saved.clone();
    flipped[60] ^= 1;
    for damaged in [&flipped[..], &saved[..60], b""] {
        fs::write(&files.state, damaged).unwrap();
        assert_refused(&files.sync(url, &["--birthday", "1"]), "cannot open");
        assert_eq!(fs::read(&files.state).unwrap(), damaged);
    }
    assert_eq!(names(&files), ["state"]);
}

/// Asserts that `new` has each field that `old` has, at any depth.
#[track_caller]
fn assert_has_fields(new: &Value, old: &Value) {
    match old {
        Value::Object(fields) => fields.iter().for_each(|(name, old)| {
            assert_has_fields(new.get(name).unwrap_or_else(|| panic!("no {name} in {new}")), old);
        }),
        Value::Array(items) => items.iter().take(1).for_each(|old| assert_has_fields(&new[0], old)),
        _ => {}
    }
}

#[test]
fn a_state_of_format_1_gains_the_payment_that_it_missed_and_repeats_none() {
    let (fixture, data) = (Path::new(FORMAT_1), Folder::new());
    let (blocks, tree_state) = (fixture.join("blocks"), fixture.join("tree-state.json"));
    let detector = servers::start(SourceConfig::Folder { blocks, tree_state }, None, &data);
    let (url, files) = (detector.url(), Files::new());
    servers::wait_for_tip(&url, 5);
    files.folder.write("seed", "01".repeat(32));
    fs::create_dir(files.folder.path("new")).unwrap();
    files.folder.write("new/state", fs::read(fixture.join("digest.state")).unwrap());
    files.folder.write("new/state.lock", "");

    let report = json(&files.sync(&url, &["--birthday", "1"]));
    assert_eq!(events(&report), json!([["payment", 100_000_000]]));
    let old: Value =
        serde_json::from_slice(&fs::read(fixture.join("digest.json")).unwrap()).unwrap();
    assert_has_fields(&report, &old);
    assert_eq!(report["balance"]["total"], old["balance"]["total"].as_u64().unwrap() + 100_000_000);
    assert_eq!(names(&files), ["state"]);

    let again = json(&files.sync(&url, &[]));
    assert_eq!((events(&again), &again["payments"]), (json!([]), &report["payments"]));
}
