//! `sync`: its state file, and detectors that fail.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use omr_wallet::state_file::StateFile;

use crate::support::{Folder, SEED, assert_refused};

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
