//! `sync`: what it reports from a real detector, its state file, and servers that fail.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use demo_chain::{DemoChain, unproved};
use omr_wallet::state_file::StateFile;
use serde_json::{Value, json};
use zcash_omr::{AttachOptions, Carrier, attach_clues};

use crate::servers::Detector;
use crate::support::{Folder, SEED, address, assert_refused, json, printed};

/// The files of one wallet.
struct Files {
    seed: String,
    state: String,
    folder: Folder,
}

impl Files {
    fn new() -> Self {
        let folder = Folder::new();
        Self { seed: folder.write("seed", SEED), state: folder.path("new/state"), folder }
    }

    fn sync<'a>(&'a self, url: &'a str, options: &[&'a str]) -> Vec<&'a str> {
        let files = ["--seed-file", &self.seed, "--state-file", &self.state];
        [&["sync", "--network", "regtest", "--detector", url], &files[..], options].concat()
    }
}

/// Mines a block that pays the wallet, with a clue.
fn pay(chain: &DemoChain, zatoshis: u64, memo: &str) {
    let address = address(&[]);
    let pczt = unproved::payment_pczt(&[(&address, zatoshis, memo)], 3, 15_000);
    let options = AttachOptions::new(Carrier::Shielded);
    let pczt = attach_clues(&pczt, &[address.parse().unwrap()], &options).unwrap();
    chain.mine(vec![unproved::transaction(&pczt)]);
}

#[test]
fn a_payment_is_new_once_and_its_memo_stays_text() {
    let (chain, files) = (DemoChain::new(), Files::new());
    chain.mine_synthetic(20);
    pay(&chain, 150_000_000, "hi\n\u{1b}[2J\u{202e}");
    let detector = Detector::new(&chain, 1);

    let first =
        printed(&files.sync(&detector.url, &["--birthday", "1", "--download-threshold", "0"]));
    for part in [
        "new     height 2  1.5 ZEC",
        r"memo: hi\n\u{1b}[2J\u{202e}",
        "detected through height 2",
        "Balance: 1.5 ZEC.",
        "need --scan",
    ] {
        assert!(first.contains(part), "{first}");
    }
    let second = printed(&files.sync(&detector.url, &[]));
    assert!(second.starts_with("        height 2  1.5 ZEC"), "{second}");
    assert_refused(&files.sync(&detector.url, &["--birthday", "2"]), "birthday is 1");
}

#[test]
fn a_scan_adds_the_payments_without_clues() {
    let (chain, files) = (DemoChain::new(), Files::new());
    pay(&chain, 1, "");
    chain.mine(vec![unproved::transaction(&unproved::payment_pczt(
        &[(&address(&[]), 2, "")],
        2,
        10_000,
    ))]);
    let detector = Detector::new(&chain, 1);
    let sync = files.sync(&detector.url, &["--birthday", "1", "--download-threshold", "0"]);
    let state = |report: Value| {
        json!([report["balance"]["total"], report["detected_through"], report["scanned_through"]])
    };
    assert_eq!(state(json(&sync)), json!([1, 2, null]));
    assert_eq!(state(json(&[&sync[..], &["--scan"]].concat())), json!([3, 2, 2]));
}

#[test]
fn rows_beyond_the_batch_wait_for_recover() {
    let (chain, files) = (DemoChain::new(), Files::new());
    (1..=3).for_each(|zatoshis| pay(&chain, zatoshis, ""));
    let detector = Detector::new(&chain, 1);
    let sync = files
        .sync(&detector.url, &["--birthday", "1", "--download-threshold", "0", "--batch", "2"]);
    let found = |report: &Value| report["payments"].as_array().unwrap().len();

    let first = json(&sync);
    assert_eq!((found(&first), &first["gaps"][0]["pending_rows"]), (2, &json!(1)));
    assert!(printed(&sync).contains("--recover"));
    let recovered = json(&[&sync[..], &["--recover"]].concat());
    assert_eq!((found(&recovered), &recovered["gaps"]), (3, &json!([])));
}

#[test]
fn a_birthday_before_the_detectors_start_can_be_put_right() {
    let (chain, files) = (DemoChain::new(), Files::new());
    chain.mine_empty(4);
    pay(&chain, 7, "");
    let detector = Detector::new(&chain, 3);
    assert_refused(&files.sync(&detector.url, &["--birthday", "2"]), "starts at 3");
    let report = json(&files.sync(&detector.url, &["--birthday", "3"]));
    assert_eq!((&report["payments"][0]["amount"], &report["upload_bytes"]), (&json!(7), &json!(0)));
}

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// Answers one request with each status in turn, and returns the request lines.
fn answer(listener: &TcpListener, statuses: &[u16]) -> Vec<String> {
    let answer = |status| {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n<html>").unwrap();
        head[0].clone()
    };
    statuses.iter().map(answer).collect()
}

#[test]
fn a_busy_detector_is_asked_again_and_a_wrong_server_is_not() {
    let (files, (listener, url)) = (Files::new(), listen());
    let server = thread::spawn(move || answer(&listener, &[503, 503, 200]));
    let error = assert_refused(&files.sync(&url, &["--birthday", "1"]), "detector");
    assert!(!error.contains("no answer"), "{error}");
    assert_eq!(server.join().unwrap(), ["GET /v1/status HTTP/1.1"; 3]);
}

#[test]
fn a_silent_detector_times_out() {
    let (files, (_listener, url)) = (Files::new(), listen());
    let options = ["--birthday", "1", "--timeout", "1", "--retries", "0"];
    assert_refused(&files.sync(&url, &options), "timeout");
}

#[test]
fn a_state_file_that_is_locked_foreign_or_damaged_is_left_alone() {
    let (files, (_listener, url)) = (Files::new(), listen());
    assert_refused(&files.sync(&url, &[]), "--birthday");
    assert_refused(&files.sync("detector.invalid", &[]), "http://");
    let options = ["--birthday", "1", "--timeout", "1", "--retries", "0"];
    assert_refused(&files.sync(&url, &options), "no answer");
    let saved = std::fs::read(&files.state).unwrap();

    assert_refused(&files.sync(&url, &["--account", "1"]), "cannot open");
    let lock = StateFile::lock(files.state.as_ref()).unwrap();
    assert_refused(&files.sync(&url, &[]), "another sync");
    assert_eq!(lock.load().unwrap().unwrap(), saved);

    let cut = &saved[..saved.len() - 1];
    let damaged = Files { state: files.folder.write("damaged", cut), ..files };
    assert_refused(&damaged.sync(&url, &options), "cannot open");
    assert_eq!(std::fs::read(&damaged.state).unwrap(), cut);
}
