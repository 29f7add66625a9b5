//! The client for a node's JSON-RPC, against the demo chain and the gateways of hosted nodes.

use std::error::Error as _;
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, iter};

use bytes::Bytes;
use demo_chain::DemoChain;
use http_body_util::Full;
use hyper::http::request::Parts;
use serde_json::{Value, json};
use zcash_omr::Network;
use zcash_omr_net::{Error, Node, Options};

use crate::mocks::{self, Mock};
use crate::world::options;

fn open(url: &str, cookie_file: Option<PathBuf>, change: impl FnOnce(&mut Options)) -> Node {
    Node::with_options(url, cookie_file, &options(change)).unwrap()
}

fn header(line: &str) -> impl FnOnce(&mut Options) {
    move |options| options.rpc_header = Some(line.to_owned().into())
}

fn replying(status: u16, reply: Value) -> Mock<Parts> {
    let body = Full::new(Bytes::from(reply.to_string()));
    let response = hyper::Response::builder().status(status).body(body).unwrap();
    mocks::server(move || response.clone())
}

/// The error with all its causes, as a program shows it.
fn words(error: &Error) -> String {
    let causes = iter::successors(error.source(), |&cause| cause.source());
    causes.fold(error.to_string(), |words, cause| format!("{words}: {cause}"))
}

fn failure(node: &Node) -> String {
    words(&node.tip_height().unwrap_err())
}

#[test]
fn a_urls_path_query_and_password_and_the_header_reach_the_node() {
    let server = replying(200, json!({"id": 0, "result": 7}));
    let with_user = server.url().replace("//", "//me:p%40ss@");
    for (target, expected) in [("/v1/key/?a=b", "/v1/key/?a=b"), ("?a=b", "/?a=b"), ("", "/")] {
        let node = open(&format!("{with_user}{target}"), None, header(" X-Api-Key:  a:b c "));
        assert_eq!(node.tip_height().unwrap(), 7);
        let head = server.seen().pop().unwrap();
        assert_eq!(head.uri.to_string(), expected);
        assert_eq!(head.headers["x-api-key"], "a:b c");
        assert_eq!(head.headers["authorization"], "Basic bWU6cEBzcw==");
    }
}

#[test]
fn the_cookie_is_read_for_each_call_and_blamed_only_if_the_node_is_there() {
    let (server, folder) = (replying(200, json!({"id": 0, "result": 7})), tempfile::tempdir());
    let folder = folder.unwrap();
    let path = folder.path().join(".cookie");
    let node = open(&server.url(), Some(path.clone()), |_| ());
    assert!(failure(&node).contains("cannot read the cookie file"));
    for (cookie, sent) in [("a:%41\n", "Basic YTolNDE="), ("a:c", "Basic YTpj")] {
        fs::write(&path, cookie).unwrap();
        node.tip_height().unwrap();
        assert_eq!(server.seen().pop().unwrap().headers["authorization"], sent);
    }

    let url = server.url();
    drop(server);
    for path in [path, folder.path().join("missing")] {
        let words = failure(&open(&url, Some(path), |_| ()));
        assert!(words.contains("connection was refused") && !words.contains("cookie"), "{words}");
    }
}

#[test]
fn each_failure_is_named_and_none_repeats_a_secret() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let statuses = [401, 403, 429, 503, 404, 302].map(|status| mocks::answering(status, &[]));
    let tls = mocks::tls_relay(&statuses[0].url(), &identity);
    let (closing, other) = (mocks::raw(b""), mocks::raw(b"SSH-2.0-OpenSSH\r\n"));
    let quoting = json!({"code": -1, "message": "no SECRET-in-path or SECRET-in-header"});
    let replies = [
        (200, json!({"id": 0, "error": quoting})),
        (200, json!({"id": null, "error": quoting})),
        (200, json!({"message": "hello"})),
        (500, json!({"message": "hello"})),
    ];
    let replies = replies.map(|(status, reply)| replying(status, reply));
    let https = |url: String| url.replace("http", "https");
    for (url, cause, is_transient) in [
        (statuses[0].url(), "denied access (HTTP 401): check the key in its header", false),
        (statuses[1].url(), "denied access (HTTP 403)", false),
        (statuses[2].url(), "too many requests (HTTP 429)", true),
        (statuses[3].url(), "not available (HTTP 503)", true),
        (statuses[4].url(), "(HTTP 404) is not JSON-RPC", false),
        (statuses[5].url(), "redirects", false),
        (https(tls.url()), "certificate is bad", false),
        (https(other.url()), "does not speak TLS", false),
        (other.url(), "is not HTTP", false),
        (closing.url(), "closed the connection", true),
        (replies[0].url(), "no *** or *** (code -1)", false),
        (replies[1].url(), "did not take the request: no *** or ***", false),
        (replies[2].url(), "(HTTP 200) is not JSON-RPC", false),
        (replies[3].url(), "not available (HTTP 500)", true),
    ] {
        let url = url.replace("//", "//me:SECRET@") + "/SECRET-in-path?key=SECRET";
        let error = open(&url, None, header("X-Key: SECRET-in-header")).tip_height().unwrap_err();
        let words = format!("{} {error:?}", words(&error));
        assert!(words.contains(cause) && error.is_transient() == is_transient, "{cause}: {words}");
        assert!(!words.contains("SECRET") && !words.contains("cookie"), "{words}");
    }

    // As Zebra does without its cookie.
    assert!(failure(&open(&closing.url(), None, |_| ())).contains("not given its cookie file"));

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let node = open(&url, None, |options| options.timeout = Duration::from_millis(50));
    assert_eq!(failure(&node), "no answer from the node: the timeout of 50ms has passed");
}

#[test]
fn nothing_is_sent_during_the_pause_that_a_node_asks_for() {
    let server = mocks::answering(429, &[("retry-after", "86400")]);
    let node = open(&server.url(), None, |_| ());
    let first = node.tip_height().unwrap_err();
    assert_eq!(first.retry_after(), Duration::from_secs(600));
    assert!(first.to_string().ends_with("(HTTP 429): try again in 600 s"), "{first}");
    assert!(matches!(node.broadcast(b"any"), Err(Error::NodeBusy { status: 429, .. })));
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn batches_give_each_calls_outcome_in_order_over_tls() {
    let chain = DemoChain::new();
    chain.mine_empty(20);
    let server = chain.serve("127.0.0.1:0").unwrap();
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let tls = mocks::tls_relay(&server.url(), &identity);
    let node = open(&tls.url().replace("http", "https"), None, |options| {
        options.root_certificates = Some(identity.cert.pem());
    });
    assert_eq!(node.network().unwrap(), Network::Regtest);

    let params: Vec<Value> = (0..25).map(|height| json!([height.to_string(), 0])).collect();
    let blocks = node.call_each::<String>("getblock", &params).unwrap();
    assert_eq!(blocks.len(), 25);
    for (height, block) in (0..).zip(blocks) {
        match chain.raw_block(height) {
            Some(raw) => assert_eq!(block.unwrap(), hex::encode(raw)),
            None => assert!(matches!(block, Err(Error::NodeRefused { code: -8, .. }))),
        }
    }
}

#[test]
fn a_node_that_takes_no_batch_gets_plain_calls() {
    let server = replying(200, json!({"id": 0, "result": 7}));
    let node = open(&server.url(), None, |_| ());
    let results = |calls| {
        let outcomes = node.call_each::<u32>("getblockcount", &vec![json!([]); calls]).unwrap();
        outcomes.into_iter().map(Result::unwrap).collect::<Vec<_>>()
    };
    assert_eq!((results(1), server.seen().len()), (vec![7], 1));
    assert_eq!((results(3), server.seen().len()), (vec![7; 3], 1 + 4));
}

#[test]
fn a_header_or_url_that_cannot_be_used_is_refused_without_being_repeated() {
    let server = mocks::answering(200, &[]);
    let url = server.url();
    for (url, line, cause) in [
        (url.clone(), "SECRET", "`Name: value`"),
        (url.clone(), "SECRET:", "`Name: value`"),
        (url.clone(), "X Key: SECRET", "`Name: value`"),
        (url.clone(), "X-Key: a\r\nX-Other: SECRET", "`Name: value`"),
        (url.clone(), "Content-Length: 1", "length"),
        (url.replace("//", "//me:SECRET@"), "Authorization: Bearer SECRET", "only one"),
        (format!("{url}/?key=SECRET KEY"), "X-Key: a", "node's URL"),
    ] {
        let error = Node::with_options(&url, None, &options(header(line))).err().expect(line);
        assert!(error.to_string().contains(cause) && !format!("{error:?}").contains("SECRET"));
    }
}
