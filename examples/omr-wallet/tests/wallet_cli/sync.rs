//! `sync`: what it reports from a real detector, and from one that fails.

use std::thread;

use demo_chain::{DemoChain, faucet};
use serde_json::{Value, json};

use crate::servers::{Detector, answer, listen, pay, pay_to, pay_without_clue};
use crate::support::{Files, address, assert_refused, events, json, printed, sapling_address};

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} are in:\n{text}");
}

#[test]
fn a_payment_is_new_once_and_its_memo_stays_text() {
    let (chain, files) = (DemoChain::new(), Files::new());
    chain.mine_synthetic(20);
    pay(&chain, 150_000_000, "hi\n\u{1b}[2J\u{202e}");
    let detector = Detector::new(&chain, 1);

    let first =
        printed(&files.sync(&detector.url, &["--birthday", "1", "--download-threshold", "0"]));
    assert!(first.starts_with("The preview has ended: 1.5 ZEC can be spent."), "{first}");
    assert_has(&first, &["new     height 2  1.5 ZEC", r"memo: hi\n\u{1b}[2J\u{202e}"]);
    assert_has(&first, &["shielded balance: 1.5 ZEC.", "Scanned through height 2."]);
    let second = printed(&files.sync(&detector.url, &[]));
    assert!(second.starts_with("        height 2  1.5 ZEC"), "{second}");
    assert_refused(&files.sync(&detector.url, &["--birthday", "2"]), "birthday is 1");
}

#[test]
fn default_options_find_payments_without_clues_in_each_pool() {
    let (chain, files) = (DemoChain::new(), Files::new());
    pay_without_clue(&chain, &address(&[]), 100_000_000, "no clue");
    pay_without_clue(&chain, &sapling_address(), 20_000_000, "");
    chain.mine_synthetic(1_700);
    let detector = Detector::new(&chain, 1);

    let report = json(&files.sync(&detector.url, &["--birthday", "1", "--threads", "1"]));
    let balance = json!({
        "total": 120_000_000, "sapling": 20_000_000, "orchard": 0, "ironwood": 100_000_000,
        "spendable": 120_000_000, "maybe_spent": 0, "pending_notes": 0, "is_final": true,
        "confirming": 0, "pending_change": 0, "unconfirmed": 0,
    });
    assert_eq!((&report["balance"], &report["preview"]), (&balance, &Value::Null));
    let known = ["memo", "has_details", "is_scanned"].map(|name| &report["payments"][0][name]);
    assert_eq!(json!(known), json!(["no clue", true, true]));
    let text = printed(&files.sync(&detector.url, &[]));
    assert_has(&text, &["1.2 ZEC (0.2 ZEC in Sapling, 1 ZEC in Ironwood)."]);
    assert!(!text.contains("memo unknown"), "{text}");
    assert_refused(&files.sync(&detector.url, &["--threads", "0"]), "--threads");
}

#[test]
fn the_preview_is_reported_as_it_stood_before_the_scan() {
    let (chain, files) = (DemoChain::new(), Files::new());
    pay(&chain, 1, "");
    pay_without_clue(&chain, &address(&[]), 2, "");
    let detector = Detector::new(&chain, 1);
    let sync = files.sync(&detector.url, &["--birthday", "1", "--download-threshold", "0"]);

    let report = json(&sync);
    let preview = &report["preview"];
    assert_eq!(json!([preview["spendable"], report["balance"]["spendable"]]), json!([1, 3]));
    for name in ["cpu_s", "elapsed_s", "upload_bytes", "download_bytes"] {
        let [then, at_the_end] = [preview, &report].map(|figures| figures[name].as_f64().unwrap());
        assert!(0.0 < then && then < at_the_end, "{name} in {report}");
    }
    assert_eq!(json(&sync).get("preview"), Some(&Value::Null));
}

#[test]
fn a_clue_only_account_says_what_its_gap_means_and_is_final_after_recover() {
    let (chain, files) = (DemoChain::new(), Files::new());
    (1..=3).for_each(|zatoshis| pay_to(&chain, &address(&["--clue-only"]), zatoshis, ""));
    let detector = Detector::new(&chain, 1);
    let options = ["--clue-only", "--birthday", "1", "--download-threshold", "0", "--batch", "2"];
    let sync = files.sync(&detector.url, &options);

    let text = printed(&sync);
    assert_has(
        &text,
        &["not final: 0.00000005 ZEC", "fit the batch (1 pending)", "without --clue-only"],
    );
    assert!(!text.contains("The scan goes on") && !text.contains("memos are unknown"), "{text}");
    let recovered = json(&[&sync[..], &["--recover"]].concat());
    let balance = &recovered["balance"];
    assert_eq!(
        json!([balance["spendable"], balance["is_final"], recovered["gaps"]]),
        json!([6, true, []])
    );
    assert_eq!(events(&recovered), json!([["payment", 1]]));
}

#[test]
fn a_scan_limit_of_0_leaves_only_the_preview() {
    let (chain, files) = (DemoChain::new(), Files::new());
    pay(&chain, 1, "");
    pay_without_clue(&chain, &address(&[]), 2, "");
    let detector = Detector::new(&chain, 1);
    let sync =
        |scan| files.sync(&detector.url, &["--birthday", "1", "--download-threshold", "0", scan]);
    let heights = |report: &Value| json!([report["detected_through"], report["scanned_through"]]);

    let previewed = json(&sync("--scan=0"));
    assert_eq!(
        (heights(&previewed), events(&previewed)),
        (json!([2, null]), json!([["payment", 1]]))
    );
    assert_eq!(previewed["payments"][0]["is_scanned"], false);
    assert_eq!(
        json!([previewed["preview"]["spendable"], previewed["balance"]["total"]]),
        json!([1, 1])
    );
    assert_has(&printed(&sync("--scan=0")), &["(not scanned)", "not final", "need a scan"]);

    let scanned = json(&sync("--scan"));
    assert_eq!((heights(&scanned), events(&scanned)), (json!([2, 2]), json!([["payment", 2]])));
    assert_eq!(scanned["balance"]["total"], 3);
}

#[test]
fn rows_beyond_the_batch_wait_for_recover() {
    let (chain, files) = (DemoChain::new(), Files::new());
    (1..=3).for_each(|zatoshis| pay(&chain, zatoshis, ""));
    let detector = Detector::new(&chain, 1);
    let options = ["--birthday", "1", "--download-threshold", "0", "--scan=0", "--batch", "2"];
    let sync = files.sync(&detector.url, &options);
    let found = |report: &Value| report["payments"].as_array().unwrap().len();

    let first = json(&sync);
    assert_eq!((found(&first), &first["gaps"][0]["pending_rows"]), (2, &json!(1)));
    assert_has(&printed(&sync), &["may hold more payments", "--recover"]);
    let recovered = json(&[&sync[..], &["--recover"]].concat());
    assert_eq!((found(&recovered), &recovered["gaps"]), (3, &json!([])));
}

#[test]
fn a_rescan_finds_what_came_before_the_birthday_and_repeats_no_event() {
    let (chain, files) = (DemoChain::new(), Files::new());
    chain.mine_empty(2);
    pay(&chain, 1, "early");
    pay(&chain, 2, "late");
    let detector = Detector::new(&chain, 3);
    let sync = |options| files.sync(&detector.url, options);
    assert_eq!(events(&json(&sync(&["--birthday", "4"]))), json!([["payment", 2]]));

    let saved = std::fs::read(&files.state).unwrap();
    assert_refused(&sync(&["--rescan", "2"]), "starts at 3");
    assert_eq!(std::fs::read(&files.state).unwrap(), saved);

    let report = json(&sync(&["--rescan", "3"]));
    assert_eq!(
        (events(&report), &report["balance"]["total"]),
        (json!([["payment", 1]]), &json!(3))
    );
}

#[test]
fn another_chain_erases_nothing_until_a_rescan() {
    let (ours, other, files) = (DemoChain::new(), DemoChain::new(), Files::new());
    pay(&ours, 5, "");
    other.mine_empty(3);
    let (ours, other) = (Detector::new(&ours, 1), Detector::new(&other, 1));
    let total = |url, options| json(&files.sync(url, options))["balance"]["total"].clone();
    assert_eq!(total(&ours.url, &["--birthday", "1"]), 5);
    assert_refused(&files.sync(&other.url, &[]), "rescan");
    let report = json(&files.sync(&ours.url, &[]));
    assert_eq!((events(&report), &report["balance"]["total"]), (json!([]), &json!(5)));
    assert_eq!(total(&other.url, &["--rescan", "1"]), 0);
}

#[test]
fn a_birthday_before_the_detectors_start_can_be_put_right() {
    let (chain, files) = (DemoChain::new(), Files::new());
    chain.mine_empty(4);
    pay(&chain, 7, "");
    let detector = Detector::new(&chain, 3);
    assert_refused(&files.sync(&detector.url, &["--birthday", "2"]), "starts at 3");
    let report = json(&files.sync(&detector.url, &["--birthday", "3"]));
    assert_eq!(report["payments"][0]["amount"], 7);
    // A short range is downloaded, so no key or query goes up.
    assert!(report["upload_bytes"].as_u64().unwrap() < 100);
}

#[test]
fn a_birthday_can_be_now_or_a_date_and_the_command_can_be_run_again() {
    const NEW_YEAR_2026: u32 = 1_767_225_600;
    let chain = DemoChain::new();
    // Blocks are 25 s apart, so 1,000 of them take 7 hours.
    chain.set_time(Some(NEW_YEAR_2026 - 24 * 3_600));
    chain.mine_empty(1_500);
    chain.set_time(None);
    pay(&chain, 1, "");
    chain.mine_empty(10);
    let detector = Detector::new(&chain, 1);
    for (birthday, height) in [("2025-12-31", 1), ("2026-01-01", 1_000), ("now", 1_000)] {
        let files = Files::new();
        for _ in 0..2 {
            let report = json(&files.sync(&detector.url, &["--birthday", birthday]));
            assert_eq!(json!([report["birthday"], report["balance"]["total"]]), json!([height, 1]));
        }
    }
    assert_refused(&Files::new().sync(&detector.url, &["--birthday", "1/2/2026"]), "2026-12-31");
}

#[test]
fn a_payment_shows_from_the_mempool_until_it_is_confirmed() {
    let (chain, files) = (DemoChain::new(), Files::new());
    chain.mine_empty(2);
    chain.pay(&faucet::Payment::new(address(&[]), 50_000_000)).unwrap();
    let detector = Detector::new(&chain, 1);
    let sync = files.sync(&detector.url, &["--birthday", "1", "--confirmations", "1/2"]);
    let parts = |report: &Value| {
        json!(["unconfirmed", "confirming", "spendable"].map(|name| &report["balance"][name]))
    };
    assert_has(&printed(&sync), &["coming  unmined  0.5 ZEC", "not counted: 0.5 ZEC"]);
    let report = json(&sync);
    assert_eq!(
        (parts(&report), &report["history"][0]["status"]),
        (json!([50_000_000, 0, 0]), &json!("pending"))
    );

    for (balance, kind, confirmations) in
        [(json!([0, 50_000_000, 0]), "payment", 1), (json!([0, 0, 50_000_000]), "confirmed", 2)]
    {
        chain.mine_mempool();
        detector.catch_up(&chain);
        let report = json(&sync);
        assert_eq!((parts(&report), events(&report)), (balance, json!([[kind, 50_000_000]])));
        assert_eq!(report["history"][0]["confirmations"], confirmations);
    }
    assert_refused(&files.sync(&detector.url, &["--confirmations", "0"]), "from 1");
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
fn now_does_not_replace_a_birthday_that_is_too_early_for_the_detector() {
    let chain = DemoChain::new();
    chain.mine_empty(4);
    let (files, detector) = (Files::new(), Detector::new(&chain, 3));
    for birthday in ["1", "now"] {
        assert_refused(&files.sync(&detector.url, &["--birthday", birthday]), "starts at 3");
    }
    assert_eq!(json(&files.sync(&detector.url, &["--birthday", "3"]))["birthday"], 3);
}

#[test]
fn a_first_sync_that_failed_does_not_block_the_corrected_one() {
    let chain = DemoChain::new();
    chain.mine_empty(4);
    pay(&chain, 7, "");
    let detector = Detector::new(&chain, 1);
    for right in ["1", "2020-01-01", "now"] {
        let files = Files::new();
        let mistaken = files.sync(&detector.url, &["--birthday", "20261229"]);
        assert_refused(&mistaken, "the birthday, height 20261229");
        let report = json(&files.sync(&detector.url, &["--birthday", right]));
        assert_eq!(json!([report["birthday"], report["balance"]["total"]]), json!([1, 7]));
    }

    let files = Files::new();
    let right = files.sync(&detector.url, &["--birthday", "1"]);
    let mistaken = right.iter().map(|&word| if word == "regtest" { "test" } else { word });
    assert_refused(&Vec::from_iter(mistaken.chain(["--account", "1"])), "wrong network");
    assert_eq!(json(&right)["balance"]["total"], 7);
}
