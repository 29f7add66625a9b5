//! The detector and its node: reaching it, waiting for it, and telling what is wrong with it.

use std::{
    fs,
    io::ErrorKind,
    net::TcpListener,
    path::Path,
    process::Command,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use demo_chain::{DemoChain, RpcError, Server};
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::{Value, json};
use tempfile::tempdir;
use tokio::{io::copy_bidirectional, net::TcpStream, runtime::Runtime, task::block_in_place};
use tokio_rustls::TlsAcceptor;
use zcash_client_backend::proto::service::Empty;
use zcash_omr_protocol::{NodeProblem, Problem, lightwalletd::grpc::code::UNAVAILABLE};
use zcash_omr_tests::{Client, account, amounts, payment, process::wait_for};

use crate::{BINARY, Served, light_wallet::Transport, refusal, serve, serving};

const KEY: &str = "SECRET-of-the-header";
const TESTNET_GENESIS: &str = "05a60a92d99d85997cce3b87616c089f6124d7342af37106edc76126334a2c38";

/// A hosted node: the demo chain behind a gateway that wants [`KEY`] and takes no batch.
struct Gateway {
    port: u16,
    state: Arc<Mutex<State>>,
    runtime: Runtime,
    _node: Server,
}

#[derive(Default)]
struct State {
    is_testnet: bool,
    /// The result of `getblockchaininfo`. With none, that call is barred.
    info: Option<Value>,
    /// If set, each request after this many gets 429.
    burst: Option<u32>,
    requests: u32,
}

impl Gateway {
    fn before(chain: &DemoChain) -> Self {
        let (node, state) = (chain.serve("127.0.0.1:0").unwrap(), Arc::<Mutex<State>>::default());
        let (client, shared) = (Arc::new(demo_chain::Client::new(&node.url())), state.clone());
        let answer = move |headers: HeaderMap, Json(call): Json<Value>| async move {
            if headers.get("x-api-key").is_none_or(|key| key != KEY) {
                return Err(StatusCode::UNAUTHORIZED);
            }
            let (method, params) = (call["method"].as_str(), call["params"].clone());
            let mut state = shared.lock().unwrap();
            state.requests += 1;
            if state.burst.is_some_and(|burst| state.requests % (burst + 1) == 0) {
                return Err(StatusCode::TOO_MANY_REQUESTS);
            }
            let result = match method.ok_or(StatusCode::BAD_REQUEST)? {
                "getblockchaininfo" => Ok(state.info.clone().ok_or(StatusCode::FORBIDDEN)?),
                "getblockhash" if state.is_testnet && params[0] == 0 => Ok(json!(TESTNET_GENESIS)),
                method => block_in_place(|| client.call::<Value>(method, params)),
            };
            Ok(Json(match result.map_err(|error| error.downcast::<RpcError>().unwrap()) {
                Ok(result) => json!({"id": call["id"], "result": result}),
                Err(RpcError { code, message }) => {
                    json!({"id": call["id"], "error": {"code": code, "message": message}})
                }
            }))
        };
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        let routes = Router::new().route("/SECRET-of-the-path", post(answer));
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { port, state, runtime, _node: node }
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}/SECRET-of-the-path?key=SECRET", self.port)
    }

    /// Ends TLS before the gateway. Gives the URL, and the certificate in PEM.
    fn with_tls(&self) -> (String, String) {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![identity.cert.der().clone()], key.into())
            .unwrap();
        let (acceptor, port) = (TlsAcceptor::from(Arc::new(config)), self.port);
        let listener = self.runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("https://me:SECRET@{}", listener.local_addr().unwrap());
        self.runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let handshake = acceptor.accept(stream);
                tokio::spawn(async move {
                    let mut outer = handshake.await?;
                    let mut inner = TcpStream::connect(("127.0.0.1", port)).await?;
                    copy_bidirectional(&mut outer, &mut inner).await
                });
            }
        });
        (origin + "/SECRET-of-the-path?key=SECRET", identity.cert.pem())
    }

    /// Answers `getblockchaininfo` for a chain of one block, whose next has the rules of `branch`.
    fn tell(&self, estimated_height: u32, branch: &str) {
        self.state.lock().unwrap().info = Some(json!({
            "blocks": 1,
            "estimatedheight": estimated_height,
            "consensus": {"chaintip": branch, "nextblock": branch},
            "upgrades": {"deadbeef": {"name": "NU99", "activationheight": 77, "status": "pending"}},
        }));
    }

    /// A detector that takes the chain for testnet, whose first blocks have the branch id 0.
    fn testnet_detector(&self, folder: &Path, start_height: u32) -> Command {
        self.state.lock().unwrap().is_testnet = true;
        let mut command = Command::new(BINARY);
        let on_testnet = |word: String| if word == "regtest" { "test".into() } else { word };
        command.args(serving(&self.url(), folder).into_iter().map(on_testnet));
        command.arg(format!("--start-height={start_height}"));
        keyed(command)
    }
}

fn keyed(mut command: Command) -> Command {
    command.arg("--rpc-header").arg(format!("X-Api-Key: {KEY}"));
    command
}

fn wait_until_ready(detector: &Client) {
    wait_for("readiness", || (detector.send("/readyz", &[]).0 == 200).then_some(()));
}

fn wait_until_unready(detector: &Client, cause: &str) {
    wait_for(cause, || {
        let (status, body) = detector.send("/readyz", &[]);
        (status == 503 && str::from_utf8(&body).unwrap().contains(cause)).then_some(())
    });
}

#[test]
fn a_hosted_node_is_followed_over_tls_and_no_log_has_its_secrets() {
    let (chain, folder, files) = (DemoChain::new(), tempdir().unwrap(), tempdir().unwrap());
    chain.mine_empty(30);
    chain.mine(vec![payment(1, 5)]);
    let gateway = Gateway::before(&chain);
    let ((url, certificate), roots) = (gateway.with_tls(), files.path().join("roots.pem"));
    fs::write(&roots, certificate).unwrap();
    let command = || {
        let mut command = serve(&url, folder.path());
        command.env("RUST_LOG", "trace");
        command
    };

    let untrusted = refusal(&mut keyed(command()));
    assert!(untrusted.contains("the node's certificate is bad"), "{untrusted}");
    let keyless = refusal(command().env("SSL_CERT_FILE", &roots));
    assert!(keyless.contains("denied access (HTTP 401)"), "{keyless}");

    let detector = Served::start(keyed(command()).env("SSL_CERT_FILE", &roots));
    detector.catch_up(&chain);
    wait_until_ready(&detector);
    assert_eq!(amounts(&detector.detect(account(1))), [5]);
    for printed in [untrusted, keyless, detector.process.output()] {
        assert!(!printed.contains("SECRET") && !printed.contains("cookie"), "{printed}");
    }
}

#[test]
fn a_node_that_allows_few_calls_in_a_row_is_followed_in_smaller_batches() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.mine_empty(60);
    let gateway = Gateway::before(&chain);
    gateway.state.lock().unwrap().burst = Some(16);
    let detector = Served::start(&mut keyed(serve(&gateway.url(), folder.path())));
    detector.catch_up(&chain);
    assert!(detector.process.output().contains("429"));
}

#[test]
fn the_environments_proxy_gets_neither_loopback_nor_a_cookie_in_clear() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let (node, cookie) = (chain.serve("127.0.0.1:0").unwrap(), folder.path().join(".cookie"));
    fs::write(&cookie, "__cookie__:SECRET").unwrap();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let command = |host: &str| {
        let mut command =
            serve(&node.url().replace("127.0.0.1", host), &folder.path().join("data"));
        command.arg("--rpc-cookie-file").arg(&cookie).env_remove("NO_PROXY").env_remove("no_proxy");
        for name in ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"] {
            command.env(name, format!("http://{}", proxy.local_addr().unwrap()));
        }
        command
    };
    for host in ["127.0.0.1", "localhost", "zebra.localhost", "0.0.0.0"] {
        wait_until_ready(&Served::start(&mut command(host)));
    }

    // It is not loopback by its spelling, and yet leads only to the test's own node.
    let as_if_remote = "127.1";
    assert!(refusal(&mut command(as_if_remote)).contains("add the node's host to NO_PROXY"));
    let url = node.url().replace("127.0.0.1", as_if_remote) + "/SECRET-of-the-path";
    let (mut keyed, through) = (serve(&url, folder.path()), proxy.local_addr().unwrap());
    keyed
        .env("ALL_PROXY", format!("http://{through}"))
        .env_remove("NO_PROXY")
        .env_remove("no_proxy");
    assert!(refusal(&mut keyed).contains("add the node's host to NO_PROXY"));
    wait_until_ready(&Served::start(command(as_if_remote).env("NO_PROXY", as_if_remote)));
    assert_eq!(proxy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_new_detector_waits_for_a_node_that_is_down_or_below_its_start() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let url = chain.serve("127.0.0.1:0").unwrap().url();
    let (data, cookie) = (folder.path().join("data"), folder.path().join(".cookie"));
    let command = || {
        let mut command = serve(&url, &data);
        command.arg("--start-height=5").arg("--rpc-cookie-file").arg(&cookie);
        command
    };
    let tokens = folder.path().join("tokens");
    fs::write(&tokens, "short").unwrap();
    assert!(refusal(command().arg("--tokens-file").arg(&tokens)).contains("line 1"));

    let mut stopped = Served::start(&mut command());
    assert!(refusal(&mut command()).contains("another detector"));
    assert!(stopped.process.terminate().success());
    assert!(!data.join("manifest.json").exists());

    let detector = Served::start(&mut command());
    wait_until_unready(&detector, "the connection was refused");
    fs::write(&cookie, "__cookie__:password").unwrap();
    chain.mine_empty(3);
    let _node = chain.serve(&url["http://".len()..]).unwrap();
    wait_until_unready(&detector, "the start height 5 is past the node's tip, 3");
    assert_eq!(detector.send("/healthz", &[]).0, 200);
    assert_eq!(detector.metric("omr_following"), Some(0));
    let status = detector.exchange("/v1/status", &[]);
    let problem: Problem = serde_json::from_slice(status.body()).unwrap();
    assert_eq!((status.status().as_u16(), &problem.code[..]), (503, "not_ready"));
    assert_eq!(status.headers()["access-control-allow-origin"], "*");
    assert_eq!(Transport::Grpc.call::<Empty>(&detector, "GetLightdInfo", &Empty {}).1, UNAVAILABLE);

    chain.mine_empty(1);
    chain.mine(vec![payment(1, 5)]);
    wait_until_ready(&detector);
    detector.catch_up(&chain);
    assert_eq!(detector.status().start_height, 5);
}

#[test]
fn a_start_far_past_a_synced_node_is_refused_and_a_syncing_node_is_awaited() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.mine_empty(1);
    let gateway = Gateway::before(&chain);
    gateway.tell(1, "00000000");
    let printed = refusal(&mut gateway.testnet_detector(folder.path(), 20_261_229));
    assert!(printed.contains("start height 20261229 is far past the network's tip"), "{printed}");

    gateway.tell(4_500_000, "00000000");
    let detector = Served::start(&mut gateway.testnet_detector(folder.path(), 4_134_000));
    wait_until_unready(&detector, "the start height 4134000 is past the node's tip, 1");
}

#[test]
fn readiness_the_status_and_the_metrics_show_what_is_wrong_with_the_node() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.mine_empty(1);
    let gateway = Gateway::before(&chain);
    gateway.tell(62, "00000000");
    let detector = Served::start(&mut gateway.testnet_detector(folder.path(), 2));
    let shown = || {
        let metric = |name| detector.metric(&format!("omr_node_problem{{problem=\"{name}\"}}"));
        let metrics = ["syncing", "unknown_upgrade"].map(|name| metric(name).unwrap());
        (detector.status().node_problem, metrics)
    };
    wait_until_unready(&detector, "the node is still syncing: at height 1 of about 62");
    assert_eq!(shown(), (Some(NodeProblem::Syncing), [1, 0]));
    assert_eq!(detector.metric("omr_node_estimated_height"), Some(62));

    gateway.tell(61, "00000000");
    wait_until_ready(&detector);
    assert_eq!(shown(), (None, [0, 0]));
    assert_eq!(detector.metric("omr_unknown_upgrade_height"), Some(77));

    gateway.tell(1, "deadbeef");
    wait_until_unready(&detector, "the branch id deadbeef: upgrade the detector");
    assert_eq!(shown(), (Some(NodeProblem::UnknownUpgrade), [0, 1]));
}

#[test]
fn a_node_that_bars_the_question_is_judged_by_its_last_blocks_time() {
    for time in [Some(1_000_000_000), None] {
        let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
        chain.set_time(time);
        chain.mine_empty(1);
        let gateway = Gateway::before(&chain);
        let detector = Served::start(&mut gateway.testnet_detector(folder.path(), 2));
        match time {
            Some(_) => wait_until_unready(&detector, "the node is still syncing: at height 1\""),
            None => wait_until_ready(&detector),
        }
    }
}

#[test]
fn an_idle_regtest_chain_is_ready_whatever_its_node_estimates() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.set_time(Some(1_000_000_000));
    chain.mine_empty(1);
    let gateway = Gateway::before(&chain);
    gateway.tell(19_000_000, "c2d6d0b4");
    let detector = Served::start(&mut keyed(serve(&gateway.url(), folder.path())));
    wait_until_ready(&detector);
    assert_eq!(detector.status().node_problem, None);
}

#[test]
fn a_status_may_name_a_problem_that_this_release_does_not_know() {
    let read = |name| serde_json::from_value::<NodeProblem>(json!(name)).unwrap();
    assert_eq!(read("unknown_upgrade"), NodeProblem::UnknownUpgrade);
    assert_eq!(read("on_fire"), NodeProblem::Other);
}
