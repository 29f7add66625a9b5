use std::io::{Read, Write};

use zcash_omr::Wallet;
use zcash_omr_protocol::{Kind, Problem};
use zcash_omr_tests::*;

#[test]
fn bad_requests_get_a_4xx_with_the_cause() {
    let world = World::default();
    world.chain.mine_synthetic(10);
    world.chain.mine_empty(1001);
    let mut requests = Vec::new();
    world
        .current()
        .sync_with(&mut Wallet::new(account(1), 1), oblivious(), |request, _| {
            requests.push(request.clone())
        })
        .unwrap();
    let [digest, fetch] = ["digest", "fetch"]
        .map(|name| requests.iter().find(|request| route(&request.path) == name).unwrap());
    let query = Kind::Query.open(&fetch.body).unwrap();
    let out_of_range = Kind::Query.seal(&vec![0xff; query.len()]);
    let at = |route: &str| digest.path.replace("/v2/digest", route);
    let tip = &digest.path[digest.path.find("&tip=").unwrap()..];
    let details = |outputs: &str| format!("/v2/details?{outputs}{tip}");
    let summary = at("/v2/summary") + "&limit=8192";

    let cases: [(String, &[u8], u16, &str); 20] = [
        (digest.path.clone(), &digest.body[1..], 400, "checksum"),
        (digest.path.clone(), &fetch.body, 400, "another kind"),
        (digest.path.clone(), &Kind::DetectionKey.seal(b"short"), 400, "expected 98336 bytes"),
        (fetch.path.clone(), &Kind::Query.seal(&query[1..]), 400, "does not fit"),
        (fetch.path.clone(), &out_of_range, 400, "out of range"),
        (fetch.path.replace("batch=64", "batch=0"), &fetch.body, 400, "batch"),
        (fetch.path.replace("&batch=64", ""), &fetch.body, 400, "batch"),
        (fetch.path.replace("from=1&", "from=2&"), &fetch.body, 400, "no rows"),
        (
            fetch.path.replace("tip=1002", "tip=1003"),
            &fetch.body,
            409,
            "not on this detector's chain",
        ),
        (summary.replace("from=1&", "from=0&"), &[], 400, "starts at height 1"),
        (summary.replace("from=1&", "from=4294967295&"), &[], 400, "from <= to"),
        (summary.replace("from=1&", "from=x&"), &[], 400, "from"),
        (summary.replace("limit=8192", "limit=8193"), &[], 400, "limit"),
        (details("first=0&count=0"), &[], 400, "count"),
        (details("first=0&count=11"), &[], 400, "outputs"),
        (details("first=18446744073709551615&count=2"), &[], 400, "outputs"),
        (at("/v2/blocks"), &[], 400, "at most 1001"),
        (at("/v1/records"), &[], 410, "upgrade"),
        (at("/v2/digest"), &[], 405, "method"),
        (at("/v1/nothing"), &[], 404, "route"),
    ];
    for (path, body, expected, cause) in cases {
        let (status, body) = world.detector.send(&path, body);
        let problem: Problem = serde_json::from_slice(&body).unwrap();
        assert!(
            status == expected && problem.message.contains(cause),
            "{path}: {status} {problem:?}"
        );
    }
}

fn raw_exchange(detector: &Detector, head: &str) -> String {
    let mut stream = std::net::TcpStream::connect(&detector.url()["http://".len()..]).unwrap();
    write!(stream, "{head}\r\nHost: detector\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn an_oversized_body_is_refused_before_it_is_sent() {
    let response = raw_exchange(
        &World::default().detector,
        "POST /v2/fetch HTTP/1.1\r\nContent-Length: 9999999999",
    );
    assert!(
        response.starts_with("HTTP/1.1 413") && response.contains("over the limit"),
        "{response}"
    );
}

#[test]
fn pages_on_any_origin_may_call() {
    let world = World::default();
    let preflight = "OPTIONS /v2/digest HTTP/1.1\r\nAccess-Control-Request-Method: POST\r\nAccess-Control-Request-Headers: content-type";
    for head in [preflight, "GET /v1/status HTTP/1.1", "GET /v2/blocks HTTP/1.1"] {
        let response =
            raw_exchange(&world.detector, &format!("{head}\r\nOrigin: https://wallet.example"));
        assert!(response.contains("access-control-allow-origin: *"), "{response}");
    }
}
