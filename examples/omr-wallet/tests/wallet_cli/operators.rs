//! `sync` with a second operator, the rule for mainnet, and the environment's proxy.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::thread;

use demo_chain::DemoChain;
use serde_json::json;

use crate::servers::{Detector, answer, listen, pay, pay_without_clue};
use crate::support::{Files, address, assert_refused, command, events, json, printed};

/// A URL that is not loopback's by its name, and yet leads only to the test's own server at `url`.
fn as_if_remote(url: &str) -> String {
    url.replace("127.0.0.1", "127.1")
}

#[track_caller]
fn assert_not_asked(server: &TcpListener) {
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    server.set_nonblocking(false).unwrap();
}

#[test]
fn a_second_operator_has_blocks_from_before_the_detectors_start() {
    let (chain, files) = (DemoChain::new(), Files::new());
    pay_without_clue(&chain, &address(&[]), 1, "before");
    chain.mine_empty(1);
    pay(&chain, 2, "after");
    let (detector, second) = (Detector::new(&chain, 3), Detector::new(&chain, 1));
    let sync = files.sync(&detector.url, &["--birthday", "1", "--lightwalletd", &second.url]);

    let report = json(&sync);
    assert_eq!(
        json!([report["balance"]["total"], report["balance"]["is_final"]]),
        json!([3, true])
    );
    assert_eq!(events(&report), json!([["note", 1], ["payment", 2]]));
    let details =
        |payment: usize| ["has_details", "memo"].map(|name| &report["payments"][payment][name]);
    assert_eq!(json!([details(0), details(1)]), json!([[false, null], [true, "after"]]));
    let text = printed(&sync);
    assert!(text.contains("memo unknown") && text.contains("memo: after"), "{text}");
}

#[test]
fn a_payment_that_only_one_operator_has_is_not_credited() {
    let (honest, forged, files) = (DemoChain::new(), DemoChain::new(), Files::new());
    honest.mine_empty(1);
    pay(&forged, 5, "");
    let (honest, forged) = (Detector::new(&honest, 1), Detector::new(&forged, 1));
    let with =
        |detector, second| files.sync(detector, &["--birthday", "1", "--lightwalletd", second]);
    assert_refused(&with(&forged.url, &honest.url), "disagree");
    let report = json(&with(&honest.url, &honest.url));
    assert_eq!((events(&report), &report["balance"]["total"]), (json!([]), &json!(0)));
}

#[test]
fn mainnet_refuses_one_remote_server_before_any_request() {
    let (files, (server, url)) = (Files::new(), listen());
    let url = as_if_remote(&url);
    let mut sync = files.sync(&url, &["--birthday", "3500000", "--timeout", "5", "--retries", "0"]);
    sync[2] = "main";
    let error = assert_refused(&sync, "--trust-detector");
    assert!(error.contains("lightwalletd"), "{error}");
    assert_refused(&[&sync[..], &["--lightwalletd", &url]].concat(), "mainnet");
    assert_not_asked(&server);
    assert!(!std::fs::exists(files.folder.path("new")).unwrap());

    let asked = thread::spawn(move || answer(&server, &[404]));
    assert_refused(&[&sync[..], &["--trust-detector"]].concat(), "404");
    assert_eq!(asked.join().unwrap(), ["GET /v1/status HTTP/1.1"]);
}

#[test]
fn the_environments_proxy_is_asked_for_all_but_loopback_and_its_exemptions() {
    let (chain, files, (proxy, proxy_url)) = (DemoChain::new(), Files::new(), listen());
    chain.mine_empty(1);
    let detector = Detector::new(&chain, 1);
    let second = as_if_remote(&detector.url);
    let options = ["--birthday", "1", "--retries", "0", "--lightwalletd", &second];
    let sync = || command(&files.sync(&detector.url, &options));

    let exempt = sync().env("ALL_PROXY", &proxy_url).env("no_proxy", "127.1").output().unwrap();
    assert!(exempt.status.success(), "{exempt:?}");
    assert_not_asked(&proxy);

    // Each of these applies, though the second operator's scheme is `http`.
    for variable in ["ALL_PROXY", "https_proxy", "HTTP_PROXY"] {
        let listener = proxy.try_clone().unwrap();
        let asked = thread::spawn(move || answer(&listener, &[403]));
        let refused = sync().env(variable, &proxy_url).args(["--timeout", "5"]).output().unwrap();
        let error = String::from_utf8(refused.stderr).unwrap();
        assert!(error.contains("no answer from the light-wallet server"), "{error}");
        let target = second.strip_prefix("http://").unwrap();
        assert_eq!(asked.join().unwrap(), [format!("CONNECT {target} HTTP/1.1")]);
    }
}
