//! The mempool, sending and the fee rate: what a detector passes between wallets and its node.

use std::{
    sync::{Arc, Mutex},
    thread,
    time::Instant,
};

use axum::{Json, Router, http::StatusCode, routing::post};
use demo_chain::{
    DemoChain, Orphans, Server,
    draft::{Account, Draft},
    synthetic, unproved,
};
use serde_json::{Value, json};
use tempfile::tempdir;
use tokio::runtime::Runtime;
use zcash_client_backend::proto::{
    compact_formats::CompactTx,
    service::{GetMempoolTxRequest, RawTransaction, SendResponse},
};
use zcash_omr::Carrier;
use zcash_omr_detector::SourceConfig;
use zcash_omr_protocol::lightwalletd::{Message, grpc::code::UNAVAILABLE};
use zcash_omr_tests::{Client, Detector, World, payment, process::wait_for};
use zcash_primitives::transaction::Transaction;

use crate::{
    Served,
    light_wallet::{INVALID_ARGUMENT, OK, TRANSPORTS, Transport},
    serve,
    three_pools::{compact_blocks, mixed},
};

/// A proxy before a chain that counts calls, and can answer a method in the chain's place.
struct Tap {
    url: String,
    state: Arc<Mutex<TapState>>,
    _runtime: Runtime,
    _node: Server,
}

#[derive(Default)]
struct TapState {
    methods: Vec<String>,
    /// A method, and its JSON-RPC error. With no error it gets HTTP's 403.
    barred: Option<(&'static str, Option<Value>)>,
}

impl Tap {
    fn before(chain: &DemoChain) -> Self {
        let (node, state) =
            (chain.serve("127.0.0.1:0").unwrap(), Arc::<Mutex<TapState>>::default());
        let (node_url, shared) = (node.url(), state.clone());
        let forward = move |request: Value| {
            let calls = request.as_array().cloned().unwrap_or_else(|| vec![request.clone()]);
            let mut state = shared.lock().unwrap();
            state.methods.extend(calls.iter().map(|call| call["method"].as_str().unwrap().into()));
            match state.barred.clone() {
                Some((method, error)) if calls[0]["method"] == method => {
                    let error = error.ok_or(StatusCode::FORBIDDEN)?;
                    return Ok(Json(json!({"id": calls[0]["id"], "error": error})));
                }
                _ => drop(state),
            }
            let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
            let mut response = agent.post(&node_url).send_json(request).unwrap();
            let replies = response.body_mut().with_config().limit(1 << 26).read_json::<Value>();
            Ok::<_, StatusCode>(Json(replies.unwrap()))
        };
        let answer =
            move |Json(request)| async move { tokio::task::block_in_place(|| forward(request)) };
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, Router::new().route("/", post(answer))).into_future());
        Self { url, state, _runtime: runtime, _node: node }
    }

    /// A detector that polls for blocks as often as by default.
    fn detector(&self) -> Detector {
        let source = SourceConfig::Node { url: self.url.clone(), cookie_file: None };
        Detector::start(source, |config| config.poll_interval = std::time::Duration::from_secs(1))
    }

    fn count(&self, method: &str) -> usize {
        self.state.lock().unwrap().methods.iter().filter(|called| *called == method).count()
    }

    fn bar(&self, method: &'static str, error: Option<Value>) {
        self.state.lock().unwrap().barred = Some((method, error));
    }
}

/// Puts transactions in the mempool, unchecked.
fn queue(chain: &DemoChain, transactions: Vec<Transaction>) {
    chain.mine(transactions);
    chain.reorg(1, Orphans::ToMempool);
}

fn mempool(transport: Transport, detector: &Client, excluded: &[&[u8]]) -> (Vec<CompactTx>, u32) {
    let exclude_txid_suffixes = excluded.iter().map(|suffix| suffix.to_vec()).collect();
    let request = GetMempoolTxRequest { exclude_txid_suffixes, pool_types: vec![] };
    transport.call(detector, "GetMempoolTx", &request)
}

fn send(transport: Transport, detector: &Client, data: &[u8]) -> Result<(i32, String), u32> {
    let request = RawTransaction { data: data.to_vec(), height: 0 };
    match transport.call::<SendResponse>(detector, "SendTransaction", &request) {
        (replies, OK) => Ok((replies[0].error_code, replies[0].error_message.clone())),
        (_, code) => Err(code),
    }
}

/// Mines a note, and gives two unproved transactions that spend it, each as its id and its bytes.
fn rivals(chain: &DemoChain) -> [(String, Vec<u8>); 2] {
    chain.set_checks_proofs(false);
    let account = Account::new(&[1; 32]);
    let (note, path) = account.fund(chain, 100_000);
    let mut draft = Draft::new(&account, note, &[], 10_000);
    draft.path = path;
    [(); 2].map(|()| {
        let (transaction, mut bytes) = (unproved::transaction(&draft.to_pczt().unwrap()), vec![]);
        transaction.write(&mut bytes).unwrap();
        (transaction.txid().to_string(), bytes)
    })
}

#[test]
fn the_mempool_has_transactions_as_blocks_will_and_is_never_behind_the_node() {
    let world = World::default();
    let (chain, detector) = (&world.chain, &world.detector);
    assert_eq!(mempool(Transport::Web, detector, &[]), (vec![], OK));
    // A coinbase has no shielded part.
    let transparent = world.rpc().block(chain.mine_empty(1)).unwrap().vtx()[0].clone();
    queue(chain, vec![mixed(Carrier::OpReturn, 1), transparent, payment(2, 2)]);
    let waiting = TRANSPORTS.map(|transport| mempool(transport, detector, &[]));

    let first = &waiting[0].0[0].txid;
    let (left, _) = mempool(Transport::Grpc, detector, &[&first[24..], &[1; 32]]);
    assert_eq!(left, waiting[0].0[1..]);
    assert_eq!(mempool(Transport::Grpc, detector, &[&[0; 32][..]; 2000]).1, INVALID_ARGUMENT);

    chain.mine_mempool();
    assert_eq!(mempool(Transport::Web, detector, &[]), (vec![], OK));
    let mut mined = compact_blocks(chain).pop().unwrap().vtx;
    mined.iter_mut().for_each(|transaction| transaction.index = 0);
    assert_eq!(mined.len(), 2);
    assert!(waiting.iter().all(|answer| *answer == (mined.clone(), OK)));
}

#[test]
fn a_crowd_shares_its_reads_and_each_transaction_is_fetched_once() {
    let chain = DemoChain::new();
    queue(&chain, (0..20).map(|_| synthetic::transaction(2)).collect());
    let tap = Tap::before(&chain);
    let (detector, start) = (tap.detector(), Instant::now());
    let client: &Client = &detector;
    thread::scope(|scope| {
        for _ in 0..30 {
            scope.spawn(|| {
                (0..3).for_each(|_| assert_eq!(mempool(Transport::Web, client, &[]).0.len(), 20));
            });
        }
    });
    let (reads, most) = (tap.count("getrawmempool"), 1 + start.elapsed().as_millis() / 250);
    assert!((3..=most.min(45) as usize).contains(&reads), "{reads} reads, and room for {most}");
    assert_eq!(tap.count("getrawtransaction"), 20);
}

#[test]
fn a_flood_is_cut_to_a_megabyte_and_the_rest_follows_when_there_is_room() {
    let chain = DemoChain::new();
    for _ in 0..10 {
        queue(&chain, (0..4).map(|_| synthetic::transaction(150)).collect());
    }
    let tap = Tap::before(&chain);
    let detector = tap.detector();
    let read = || mempool(Transport::Grpc, &detector, &[]).0;
    let early = read();
    assert_eq!(early.len(), 40);

    for _ in 0..5 {
        queue(&chain, (0..4).map(|_| synthetic::transaction(150)).collect());
    }
    let full = read();
    let bytes: usize = full.iter().map(Message::encoded_len).sum();
    assert!(full.starts_with(&early) && (1_000_000..=1 << 20).contains(&bytes), "{bytes}");
    assert!(read() == full && tap.count("getrawtransaction") < 60);

    for transaction in &early {
        assert!(chain.drop_transaction(&transaction.txid()));
    }
    assert_eq!((read().len(), tap.count("getrawtransaction")), (20, 60));
}

#[test]
fn a_sent_transaction_gets_the_nodes_verdict_and_shows_at_once() {
    let world = World::default();
    let (chain, detector) = (&world.chain, &world.detector);
    for transport in TRANSPORTS {
        let [(txid, bytes), (_, rival)] = rivals(chain);
        let refuses = |data: &[u8], code, words: &str| {
            let verdict = send(transport, detector, data).unwrap();
            assert!(verdict.0 == code && verdict.1.contains(words), "{transport:?} {verdict:?}");
        };
        assert_eq!(send(transport, detector, &bytes), Ok((0, txid.clone())));
        assert_eq!(mempool(transport, detector, &[]).0[0].txid().to_string(), txid);
        refuses(&bytes, -1, "already exists in mempool");
        refuses(&rival, -25, "already spent some of its inputs");
        chain.mine_mempool();
        refuses(&bytes, -1, "committed to the best chain");
        refuses(&[], -22, "");
        refuses(&vec![0; (1 << 20) - 9], -22, "");
        assert_eq!(send(transport, detector, &vec![0; 1 << 20]), Err(INVALID_ARGUMENT));
    }
}

#[test]
fn a_node_that_gives_no_verdict_is_not_taken_to_refuse_and_no_log_has_the_transaction() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let ([(txid, bytes), (rival_id, rival)], tap) = (rivals(&chain), Tap::before(&chain));
    let detector = Served::start(serve(&tap.url, folder.path()).env("RUST_LOG", "debug"));
    let error = |code| Some(json!({"code": code, "message": txid}));
    for failure in [None, error(-32601), error(-32009), error(0)] {
        tap.bar("sendrawtransaction", failure);
        assert_eq!(send(Transport::Web, &detector, &bytes), Err(UNAVAILABLE));
    }
    tap.bar("getrawmempool", None);
    assert_eq!(send(Transport::Web, &detector, &bytes), Ok((0, txid.clone())));
    assert_eq!(send(Transport::Web, &detector, &rival).unwrap().0, -25);
    assert_eq!(mempool(Transport::Web, &detector, &[]), (vec![], UNAVAILABLE));

    // It left the mempool between the two calls.
    tap.bar("getrawtransaction", error(-5));
    assert_eq!(mempool(Transport::Web, &detector, &[]), (vec![], OK));
    tap.bar("none", None);
    assert_eq!(mempool(Transport::Web, &detector, &[]).0.len(), 1);

    let (_, metrics) = detector.send("/metrics", &[]);
    let kept = detector.process.output() + str::from_utf8(&metrics).unwrap();
    assert!(kept.contains("cannot relay"));
    for secret in [txid, rival_id, hex::encode(&bytes[100..132])] {
        assert!(!kept.contains(&secret));
    }
}

#[test]
fn the_fee_rate_is_the_nodes_at_each_tip_and_absent_if_it_has_none() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let tap = Tap::before(&chain);
    let detector = Served::start(&mut serve(&tap.url, folder.path()));
    assert_eq!(wait_for("the rate", || detector.status().marginal_fee), 5000);
    let after_a_block = |fee| {
        chain.set_standard_fee(fee);
        chain.mine_empty(1);
        detector.catch_up(&chain);
        detector.status().marginal_fee
    };
    assert_eq!(after_a_block(None), None);
    let (_, status) = detector.send("/v1/status", &[]);
    assert!(!str::from_utf8(&status).unwrap().contains("marginal_fee"));
    assert_eq!(after_a_block(Some(1000)), Some(1000));
    assert_eq!(tap.count("getstandardfee"), 3);

    tap.bar("getstandardfee", None);
    assert_eq!(after_a_block(Some(2000)), Some(1000));
}
