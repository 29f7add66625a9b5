//! The size and hash of each kind of message, and of each file of a subscription. Keys take
//! tens of megabytes, so they are made again and not kept.
//!
//! Which requests a wallet makes, and how it draws on its randomness, is no part of any format. So but for
//! a subscription's, they are made here.

use std::ops::Range;

use omr::compact::ClueSecret;
use omr_ring::Xof;
use orchard::keys::Scope;
use pirana::Layout;
use tempfile::TempDir;
use zcash_omr::{Digest, Wallet};
use zcash_omr_protocol::{
    Detail, Kind, MARKER_ITEMS, Mark, PAGE_OUTPUTS, PAGE_ROWS, Record,
    lightwalletd::{self, BlockId, BlockRange, Empty, grpc},
    paths::Pieces,
    retrieval::{Detection, Fetch},
    routes::{self, Outputs, Span},
    rows::SUITE,
};
use zcash_omr_tests::*;

use super::{
    BIRTHDAY, Sevens, TIP, assert_unchanged, block, copy, fingerprint, fingerprints, golden,
    repeat_block, stored_detector, text,
};

/// The routes and files whose bytes are those of format 1.
const UNCHANGED: [&str; 4] =
    ["POST /v1/subscribe", "POST /v1/key-chunk", "POST /v1/constant-digest", "subscriptions/"];
/// The routes whose answers are computed in floating point. Only their sizes, and what they decrypt to, are
/// the same on every processor.
const INEXACT: [&str; 2] = [routes::DIGEST, routes::FETCH];

struct Transcript<'a> {
    detector: &'a Detector,
    tip: Mark,
    lines: Vec<String>,
}

/// The secret that all of account 1's others derive from, as the clue keys' draft defines it.
fn root() -> [u8; 32] {
    let key = account(1).orchard_full().unwrap().to_ivk(Scope::External);
    Xof::new("zcash-omr/root", &[&[3], &key.to_bytes()]).array()
}

fn randomness() -> Xof {
    Xof::new("golden", &[])
}

impl Transcript<'_> {
    fn note(&mut self, path: &str, sent: &[u8], received: &[u8]) {
        let method = if sent.is_empty() { "GET" } else { "POST" };
        let received = match INEXACT.iter().any(|start| path.starts_with(start)) {
            true => received.len().to_string(),
            false => fingerprint(received),
        };
        self.lines.push(format!("{method} {path} {} {received}", fingerprint(sent)));
    }

    fn ask(&mut self, path: &str, body: &[u8]) -> Vec<u8> {
        let (status, answer) = self.detector.send(path, body);
        assert_eq!(status, 200, "{path}");
        self.note(path, body, &answer);
        answer
    }

    fn span(&self, route: &str, from: u32) -> String {
        Span::new(from, self.tip.height, &self.tip).path(route)
    }

    /// Fetches entries privately.
    fn fetch(
        &mut self,
        path: &str,
        (entries, entry_bytes): (Range<u64>, usize),
        wanted: &[u64],
        random: &mut Xof,
    ) -> Vec<Vec<u8>> {
        let (layout, runs) = (Layout::new(entry_bytes, 64).unwrap(), Layout::runs_of(&entries));
        let (fetch, query) = Fetch::new(layout, runs, wanted, random).unwrap();
        let entries = fetch.entries(&self.ask(&format!("{path}&batch=64"), &query));
        entries.unwrap().unwrap().into_iter().map(Option::unwrap).collect()
    }

    /// A linear digest and its fetch. Returns the matches' entries.
    fn detect(&mut self, from: u32) -> Vec<Vec<u8>> {
        let page = self.ask(&format!("{}&limit={PAGE_ROWS}", self.span(routes::PAGE, from)), &[]);
        let rows = Mark::from_bytes(Kind::Marks.open(&page).unwrap()).unwrap().rows..self.tip.rows;
        let secret =
            ClueSecret::generate(&mut Xof::new("zcash-omr/clue-secret", &[&root(), &[SUITE]]));
        let mut random = randomness();
        let (detection, key) = Detection::new(&secret, rows.clone(), &mut random);
        let digest = self.ask(&self.span(routes::DIGEST, from), &key);
        let (wanted, _) = detection.matches(detection.open(&digest).unwrap(), rows.clone(), 64);
        self.fetch(
            &self.span(routes::FETCH, from),
            (rows, Record::ENTRY_BYTES),
            &wanted,
            &mut random,
        )
    }

    /// All that a scan asks for.
    fn scan(&mut self, first_output: u64) {
        self.ask(routes::STATUS, &[]);
        self.ask(&self.span(routes::BLOCKS, BIRTHDAY - 1), &[]);
        self.ask(&format!("{}&limit={PAGE_OUTPUTS}", self.span(routes::SUMMARY, BIRTHDAY)), &[]);
        let [first, last] = [BIRTHDAY, self.tip.height].map(|height| Some(BlockId::at(height)));
        self.ask(lightwalletd::GET_LATEST_BLOCK, &grpc::frame(&Empty {}));
        self.ask(
            lightwalletd::GET_BLOCK_RANGE,
            &grpc::frame(&BlockRange { start: first, end: last }),
        );
        for height in [BIRTHDAY - 1, self.tip.height] {
            self.ask(lightwalletd::GET_TREE_STATE, &grpc::frame(&BlockId::at(height)));
        }

        let numbers = first_output..self.tip.outputs();
        let outputs = Outputs::new(numbers.clone(), &self.tip);
        let details = self.ask(&outputs.path(routes::DETAILS), &[]);
        let details: Vec<_> = Kind::Details.open(&details).unwrap().chunks(Detail::BYTES).collect();
        let (path, wanted) =
            (outputs.path(routes::FETCH_DETAILS), [numbers.start, numbers.end - 1]);
        let fetched = self.fetch(&path, (numbers, Detail::BYTES), &wanted, &mut randomness());
        assert_eq!(fetched, [details[0], details[details.len() - 1]]);
    }

    /// What a preview asks for beside a digest and its fetch.
    fn preview(&mut self) {
        self.ask(&format!("{}&limit={MARKER_ITEMS}", self.span(routes::MARKERS, BIRTHDAY)), &[]);
        self.ask(&self.span(routes::SHARDS, BIRTHDAY), &[]);
        let pieces = self.ask(&self.span(routes::PIECES, BIRTHDAY), &[]);
        let pieces: Vec<_> =
            Kind::Pieces.open(&pieces).unwrap().chunks(Pieces::ENTRY_BYTES).collect();
        let (path, count) = (self.span(routes::FETCH_PIECES, BIRTHDAY), pieces.len() as u64);
        let table = (0..count, Pieces::ENTRY_BYTES);
        let fetched = self.fetch(&path, table, &[0, count - 1], &mut randomness());
        assert_eq!(fetched, [pieces[0], pieces[pieces.len() - 1]]);
    }

    fn subscribe(&mut self, digest: Digest) {
        let (mut wallet, mut options) = (Wallet::new(account(1), BIRTHDAY), oblivious());
        options.digest = digest;
        wallet.start_sync(options, &mut Sevens).unwrap();
        while let Some(request) = wallet.request() {
            let (status, body) = self.detector.answer(request);
            if status == 503 {
                std::thread::sleep(std::time::Duration::from_millis(200));
                continue;
            }
            if ["subscribe", "key-chunk", "constant-digest"].contains(&route(&request.path)) {
                self.note(&request.path, &request.body, &body);
            }
            wallet.respond(status, &body).unwrap();
        }
        assert_eq!(amounts(&wallet), [1, 2, 3, 4, 5]);
    }
}

/// That of a detector which has migrated the data folder of format 1.
pub fn transcript() -> String {
    let blocks = TempDir::new().unwrap();
    copy(&golden("1/blocks"), blocks.path());
    // The last block's one transaction of ten actions, over and over, fills a run of the indexes.
    let last = repeat_block(blocks.path(), block(TIP), TIP + 1..TIP + 415);
    let detector = stored_detector("1/detector", blocks.path());
    detector.wait_for(&last);

    let (status, lines) = (detector.status(), Vec::new());
    let mut transcript = Transcript { detector: &detector, tip: status.tip().unwrap(), lines };
    transcript.scan(transcript.tip.outputs() - status.records);
    transcript.preview();
    transcript.subscribe(Digest::InsecureConstant { capacity: 8 });
    // The toy ring's last full batch ends with block 412.
    assert!(transcript.detect(413).is_empty());
    transcript.subscribe(Digest::Constant { capacity: 8 });
    assert_eq!(transcript.detect(BIRTHDAY).len(), 5);
    let files = fingerprints(&detector.config.data_dir).into_iter();
    transcript.lines.extend(files.filter(|line| line.starts_with("subscriptions/")));
    transcript.lines.join("\n") + "\n"
}

#[test]
fn every_message_and_file_is_byte_for_byte_what_it_was() {
    let (now, released) = (transcript(), text("1/transcript.txt"));
    for start in UNCHANGED {
        let [now, released] = [&now, &released]
            .map(|text| text.lines().filter(|line| line.starts_with(start)).collect::<Vec<_>>());
        assert!(!released.is_empty());
        assert_eq!(now, released);
    }
    assert_unchanged(&now, "2/transcript.txt");
}
