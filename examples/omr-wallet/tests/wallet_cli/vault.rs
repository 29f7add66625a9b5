use demo_chain::DemoChain;

use crate::servers::Detector;
use crate::support::*;

#[test]
fn a_vault_keeps_any_bytes_with_nothing_but_the_seed() {
    let (detector, folder) = (Detector::new(&DemoChain::new(), 1), Folder::new());
    let seed = folder.write("seed", SEED);
    let place = ["--seed-file", &seed, "--network", "regtest", "--detector", &detector.url];
    let command = |words: &[&'static str]| [&["vault"], words, &place].concat();

    assert_refused(&command(&["get", "receipt"]), "no such name");
    let value = b"\xff\0\x1b[2J\r\n";
    assert!(run(&command(&["put", "receipt", "--max-value-bytes", "20"]), value).status.success());
    assert!(run(&command(&["put", "a\x1b\nb"]), "café".as_bytes()).status.success());
    assert_eq!(run(&command(&["get", "receipt"]), b"").stdout, value);
    assert_eq!(json(&command(&["get", "a\x1b\nb"]))["value"], "café");
    assert_eq!(printed(&command(&["list"])), "a\\u{1b}\\nb\nreceipt");

    let refused = run(&command(&["put", "receipt"]), &[0; 21]);
    assert!(String::from_utf8(refused.stderr).unwrap().contains("limit of 20 bytes"));
    assert_eq!(json(&command(&["delete", "receipt"]))["existed"], true);
    assert_refused(&command(&["delete", "receipt"]), "no such name");
    assert_eq!(json(&command(&["list", "--account", "1"]))["names"], serde_json::json!([]));

    let status = |exists| serde_json::json!({ "exists": exists, "expiry_seconds": null });
    assert_eq!(json(&command(&["status"])), status(true));
    assert_eq!(json(&command(&["status", "--original-url", "https://omr.example"])), status(false));
    assert_refused(&command(&["list", "--original-url", "omr.example"]), "original URL");
    assert!(!run(&command(&["erase"]), b"").status.success());
    assert_eq!(json(&command(&["erase", "--yes"]))["existed"], true);
    assert_eq!(json(&command(&["erase", "--yes"]))["existed"], false);
    assert_refused(&command(&["get", "receipt"]), "--original-url");
    assert!(run(&command(&["put", "a", "--account", "1"]), b"b").status.success());
}
