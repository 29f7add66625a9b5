use std::{
    fs,
    io::{self, Write},
    net::TcpStream,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, SystemTime},
};

use demo_chain::DemoChain;
use tempfile::tempdir;
use zcash_omr::{ErrorCode, Wallet};
use zcash_omr_protocol::{Kind, Problem};
use zcash_omr_tests::{account, oblivious, process::wait_for};

use crate::{Served, constant, serve, subscription_files};

const SUBSCRIBE: &str = "/v1/subscribe?parameters=compact&from=1";

/// The status of a `POST` with one header, and for a refusal its code and `Retry-After`.
fn post(detector: &Served, path: &str, header: (&str, &str), body: &[u8]) -> (u16, String, u64) {
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build();
    let request = agent.new_agent().post(detector.url() + path).header(header.0, header.1);
    let mut response = request.send(body).unwrap();
    let code = response.body_mut().read_json().map(|problem: Problem| problem.code);
    let retry = response.headers().get("retry-after");
    let retry = retry.map_or(0, |seconds| seconds.to_str().unwrap().parse().unwrap());
    (response.status().as_u16(), code.unwrap_or_default(), retry)
}

#[test]
fn each_client_has_its_own_rate_and_cannot_name_another() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let (node, body) = (chain.serve("127.0.0.1:0").unwrap(), vec![0; 3 << 20]);
    let ask =
        |detector: &Served, client| post(detector, "/v2/fetch", ("x-forwarded-for", client), &body);

    let direct = Served::start(serve(&node.url(), folder.path()).arg("--rate-limit=1"));
    assert_eq!(ask(&direct, "192.0.2.1").0, 400);
    let (status, code, retry) = ask(&direct, "192.0.2.2");
    assert!((status, &code[..]) == (429, "rate_limited") && (1..=61).contains(&retry));
    assert_eq!(direct.send("/healthz", &[]).0, 200);
    drop(direct);

    let proxied =
        Served::start(serve(&node.url(), folder.path()).args(["--rate-limit=1", "--behind-proxy"]));
    let clients = ["192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1", "2001:db8::1", "2001:db8::2"];
    assert_eq!(clients.map(|client| ask(&proxied, client).0), [400, 400, 429, 400, 429]);
}

#[test]
fn a_full_queue_turns_requests_away_until_a_client_leaves() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let node = chain.serve("127.0.0.1:0").unwrap();
    let detector = Served::start(serve(&node.url(), folder.path()).arg("--max-queue=1"));
    let queued = |count| {
        wait_for("the queue", || {
            (detector.metric("omr_queued_requests") == Some(count)).then_some(())
        });
        post(&detector, "/v2/fetch", ("accept", "*/*"), &vec![0; 3 << 20])
    };
    let mut slow = TcpStream::connect(&detector.url()["http://".len()..]).unwrap();
    slow.write_all(b"POST /v2/digest HTTP/1.1\r\nHost: a\r\nContent-Length: 4000000\r\n\r\n")
        .unwrap();
    let (uploading, stop) = mpsc::channel::<()>();
    // Fast enough to keep its place.
    thread::spawn(move || {
        while stop.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
            slow.write_all(&[0; 2000]).unwrap();
        }
    });
    assert_eq!(queued(1), (503, "busy".into(), 5));
    assert_eq!(detector.status().tip_height, 0);
    drop(uploading);
    assert_eq!(queued(0).0, 400);
}

#[test]
fn an_upload_that_loses_its_place_to_another_client_is_told_to_come_back() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let node = chain.serve("127.0.0.1:0").unwrap();
    let detector =
        Served::start(serve(&node.url(), folder.path()).args(["--max-queue=2", "--behind-proxy"]));
    let stall = |count| {
        let mut stream = TcpStream::connect(&detector.url()["http://".len()..]).unwrap();
        let head = "Host: a\r\nX-Forwarded-For: 192.0.2.1\r\nContent-Length: 9";
        write!(stream, "POST /v2/digest HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        wait_for("the queue", || detector.metric("omr_queued_requests").filter(|&n| n == count));
        stream
    };
    let stalled = [1, 2].map(stall);
    assert_eq!(post(&detector, "/v2/fetch", ("x-forwarded-for", "192.0.2.2"), b"x").0, 400);
    // The other is dropped for being too slow.
    let mut statuses = stalled.map(|stream| io::read_to_string(stream).unwrap()[9..12].to_owned());
    statuses.sort();
    assert_eq!(statuses, ["408", "503"]);
}

#[test]
fn a_subscription_needs_a_token_that_is_valid_now() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.mine_synthetic(10);
    let (node, tokens) = (chain.serve("127.0.0.1:0").unwrap(), folder.path().join("tokens"));
    fs::write(
        &tokens,
        "\u{feff}# Ours\r\n first-token-0123456789 # The first\r\n\r\nsecond-token-0123456789",
    )
    .unwrap();
    let mut command = serve(&node.url(), folder.path());
    let detector =
        Served::start(command.args(["--max-subscriptions=1", "--tokens-file"]).arg(&tokens));
    detector.catch_up(&chain);
    let subscribe = |header, handle| {
        post(&detector, SUBSCRIBE, ("authorization", header), &Kind::Handle.seal(&[handle; 32]))
    };
    let error = detector.sync_with(&mut Wallet::new(account(1), 1), constant(), |_, _| ());
    let error = error.unwrap_err();
    assert!(error.code() == ErrorCode::DetectorRefused && error.to_string().contains("token"));
    assert_eq!(subscribe("Bearer first-token-012345678", 1), (401, "token_required".into(), 0));
    assert_eq!(subscribe("Bearer first-token-0123456789", 1).0, 200);
    assert_eq!(
        subscribe("bearer second-token-0123456789", 2),
        (403, "subscriptions_full".into(), 3600)
    );

    let tip = detector.status().tip_hash;
    let digest = format!("/v1/constant-digest?from=1&to=1&tip=1&tip_hash={tip}&capacity=1");
    let digest = || detector.send(&digest, &Kind::Handle.seal(&[1; 32])).0;
    assert_eq!(digest(), 400);
    fs::write(&tokens, "second-token-0123456789\n").unwrap();
    assert_eq!((digest(), subscribe("Bearer first-token-0123456789", 1).0), (401, 401));
    // The one place goes to a wallet whose token is valid.
    assert_eq!((subscribe("Bearer second-token-0123456789", 2).0, digest()), (200, 404));
    assert!(!detector.process.output().contains("-token-"));
}

#[test]
fn a_key_goes_when_its_wallet_asks_or_stays_away() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let node = chain.serve("127.0.0.1:0").unwrap();
    let detector = Served::start(serve(&node.url(), folder.path()).arg("--subscription-days=3"));
    let (mut wallet, mut stranger) = (Wallet::new(account(1), 1), Wallet::new(account(1), 1));
    let (mut leave, root) = (oblivious(), folder.path().join("subscriptions"));
    leave.unsubscribe = true;
    detector.sync(&mut wallet, constant());
    // Even the viewing key does not give the handle.
    stranger.start_sync(constant(), &mut rand::rng()).unwrap();
    detector.sync(&mut stranger, leave);
    assert_eq!(subscription_files(folder.path()).len(), 13);
    detector.sync(&mut wallet, leave);
    assert_eq!(fs::read_dir(&root).unwrap().count(), 0);

    detector.sync(&mut wallet, constant());
    let terms = fs::read_dir(&root).unwrap().next().unwrap().unwrap().path().join("terms");
    let long_ago = SystemTime::now() - Duration::from_secs(4 * 24 * 3600);
    fs::File::options().write(true).open(terms).unwrap().set_modified(long_ago).unwrap();
    wait_for("the expiry", || (fs::read_dir(&root).unwrap().count() == 0).then_some(()));
}
