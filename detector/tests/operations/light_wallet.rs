//! The light-wallet calls, by gRPC and gRPC-web, read with librustzcash's own messages.

use std::fs;

use axum::http::{HeaderMap, Request};
use demo_chain::DemoChain;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::json;
use tempfile::tempdir;
use zcash_client_backend::proto::{
    compact_formats::CompactBlock,
    service::{BlockId, BlockRange, ChainSpec, Empty, LightdInfo, TreeState},
};
use zcash_omr::Carrier;
use zcash_omr_protocol::{
    display_hash,
    lightwalletd::{Message, SERVICE, grpc},
};
use zcash_omr_tests::{Client, World, payment};

use crate::{
    BINARY, Command, Served, refusal, serve,
    three_pools::{compact_blocks, mixed, transactions},
};

/// gRPC's status codes.
pub(crate) const OK: u32 = 0;
pub(crate) const INVALID_ARGUMENT: u32 = 3;
const NOT_FOUND: u32 = 5;
const RESOURCE_EXHAUSTED: u32 = 8;
pub(crate) const UNIMPLEMENTED: u32 = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Transport {
    Grpc,
    WebOverHttp2,
    Web,
    /// gRPC-web from a client that calls every body `application/octet-stream`.
    Bytes,
}

pub(crate) const TRANSPORTS: [Transport; 4] =
    [Transport::Grpc, Transport::WebOverHttp2, Transport::Web, Transport::Bytes];

struct Response {
    headers: HeaderMap,
    body: Vec<u8>,
    trailers: Option<HeaderMap>,
}

fn post_by_http2(detector: &Client, kind: &str, path: &str, body: &[u8]) -> Response {
    let request = Request::post(detector.url() + path).header("content-type", kind);
    let request = request.header("te", "trailers").body(Full::new(Bytes::copy_from_slice(body)));
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let socket = tokio::net::TcpStream::connect(&detector.0["http://".len()..]).await.unwrap();
        let handshake =
            hyper::client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(socket));
        let (mut sender, connection) = handshake.await.unwrap();
        tokio::spawn(connection);
        let (head, body) = sender.send_request(request.unwrap()).await.unwrap().into_parts();
        assert_eq!(head.status, 200);
        let body = body.collect().await.unwrap();
        let trailers = body.trailers().cloned();
        Response { headers: head.headers, trailers, body: body.to_bytes().into() }
    })
}

impl Transport {
    fn post(self, detector: &Client, method: &str, body: &[u8]) -> Response {
        let path = format!("{SERVICE}{method}");
        let kind = match self {
            Self::Grpc => "application/grpc",
            Self::WebOverHttp2 | Self::Web => "application/grpc-web+proto",
            Self::Bytes => "application/octet-stream",
        };
        if matches!(self, Self::Grpc | Self::WebOverHttp2) {
            return post_by_http2(detector, kind, &path, body);
        }
        let (head, body) = detector.exchange_as(kind, &path, body).into_parts();
        assert_eq!(head.status, 200);
        Response { headers: head.headers, body, trailers: None }
    }

    /// The messages of a response and its status, which must be where this transport has it.
    fn read<M: Message + Default>(self, response: &Response) -> (Vec<M>, u32) {
        let (messages, outcome) = grpc::split(&response.body).unwrap();
        let kind = &response.headers["content-type"];
        let code = if matches!(self, Self::Grpc) {
            assert!(kind == "application/grpc" && outcome.is_none());
            response.trailers.as_ref().unwrap()["grpc-status"].to_str().unwrap().parse().unwrap()
        } else {
            assert!(kind == "application/grpc-web+proto" && response.trailers.is_none());
            outcome.unwrap().code
        };
        (messages.into_iter().map(|message| M::decode(message).unwrap()).collect(), code)
    }

    pub(crate) fn call<M: Message + Default>(
        self,
        detector: &Client,
        method: &str,
        argument: &impl Message,
    ) -> (Vec<M>, u32) {
        self.read(&self.post(detector, method, &grpc::frame(argument)))
    }

    fn blocks(self, detector: &Client, start: u32, end: u32) -> (Vec<CompactBlock>, u32) {
        let range = BlockRange { start: Some(at(start)), end: Some(at(end)), pool_types: vec![] };
        self.call(detector, "GetBlockRange", &range)
    }

    fn tree_state(self, detector: &Client, block: &BlockId) -> Result<TreeState, u32> {
        match self.call(detector, "GetTreeState", block) {
            (mut states, OK) if states.len() == 1 => Ok(states.remove(0)),
            (_, code) => Err(code),
        }
    }
}

fn at(height: u32) -> BlockId {
    BlockId { height: height.into(), hash: vec![] }
}

#[test]
fn every_transport_gives_the_chains_blocks_over_many_pages() {
    let world = World::default();
    world.chain.mine(vec![mixed(Carrier::Shielded, 1), payment(2, 2)]);
    // One page ends at its limit on blocks, and the next at that on outputs.
    world.chain.mine_empty(1010);
    world.chain.mine_synthetic(8300);
    let tip = world.chain.mine(vec![payment(2, 2), mixed(Carrier::OpReturn, 3)]);
    let (detector, expected) = (world.current(), compact_blocks(&world.chain));
    let sizes = expected[0].chain_metadata.unwrap();
    assert!(sizes.sapling_commitment_tree_size > 0 && sizes.orchard_commitment_tree_size > 0);
    let reversed: Vec<_> = expected.iter().rev().cloned().collect();

    for transport in TRANSPORTS {
        let (info, code) = transport.call::<LightdInfo>(detector, "GetLightdInfo", &Empty {});
        assert_eq!((&info[0].chain_name[..], info[0].block_height, code), ("test", tip.into(), OK));
        let latest = BlockId { height: tip.into(), hash: reversed[0].hash.clone() };
        assert_eq!(transport.call(detector, "GetLatestBlock", &ChainSpec {}), (vec![latest], OK));

        let gives = |start, end, blocks: &[CompactBlock], code| {
            let (given, status) = transport.blocks(detector, start, end);
            assert!(given == blocks && status == code, "{transport:?} {start} {end}: {status}");
        };
        gives(1, tip, &expected, OK);
        gives(tip, 1, &reversed, OK);
        gives(7, 7, &expected[6..7], OK);
        gives(tip, tip - 2, &reversed[..3], OK);
        gives(tip, u32::MAX, &reversed[..1], NOT_FOUND);
        gives(1, 0, &expected[..1], NOT_FOUND);
        gives(tip + 1, tip + 1, &[], NOT_FOUND);
        gives(0, 5, &[], NOT_FOUND);
    }
}

#[test]
fn tree_states_are_the_nodes_from_any_start_and_after_a_reorg() {
    let world = World::default();
    world.chain.mine(vec![mixed(Carrier::Shielded, 1)]);
    for actions in [1, 1, 2, 3, 7, 1, 16, 31] {
        world.chain.mine_synthetic(actions);
    }
    let fork = world.chain.mine(vec![mixed(Carrier::Shielded, 1)]);
    world.chain.mine(vec![mixed(Carrier::Shielded, 1)]);
    // Sapling and Orchard have no new leaves in these detectors' first blocks.
    let later = [3, 4].map(|start| (start, world.another_detector(start)));
    world.current();
    world.chain.rewind(fork);
    world.chain.mine_synthetic(5);
    let tip = world.chain.mine(vec![mixed(Carrier::Shielded, 1)]);

    for (start, detector) in
        later.iter().map(|(start, d)| (*start, d)).chain([(1, &world.detector)])
    {
        detector.catch_up(&world.chain);
        for (height, transport) in (start - 1..=tip).zip(TRANSPORTS.into_iter().cycle()) {
            let node = tree_state(&world, height);
            // A node leaves out the empty tree of a pool that is not active yet.
            let tree = |pool: &str| {
                node[pool]["commitments"]["finalState"].as_str().unwrap_or("000000").into()
            };
            let (header, _) = transactions(&world.chain, height);
            let expected = TreeState {
                network: "test".into(),
                height: height.into(),
                hash: display_hash(&header.hash().0),
                time: header.time,
                sapling_tree: tree("sapling"),
                orchard_tree: tree("orchard"),
                ironwood_tree: tree("ironwood"),
            };
            let by_hash = BlockId { height: 0, hash: header.hash().0.into() };
            assert_eq!(transport.tree_state(detector, &by_hash).as_ref(), Ok(&expected));
            let state = transport.tree_state(detector, &at(height)).unwrap();
            assert_eq!(state, expected);
            assert_eq!(state.to_chain_state().unwrap().block_hash(), header.hash());
        }
        let unknown = BlockId { height: tip.into(), hash: vec![1; 32] };
        for block in [at(tip + 1), at(start.wrapping_sub(2)), unknown] {
            assert_eq!(Transport::Grpc.tree_state(detector, &block), Err(NOT_FOUND));
        }
        let expected = &compact_blocks(&world.chain)[start as usize - 1..];
        assert!(Transport::Grpc.blocks(detector, start, tip) == (expected.to_vec(), OK));
        assert_eq!(Transport::Grpc.blocks(detector, start - 1, tip), (vec![], NOT_FOUND));
    }
}

#[test]
fn a_wallet_can_bisect_the_times_of_tree_states() {
    let world = World::default();
    world.chain.set_time(Some(1_700_000_025));
    world.chain.mine_synthetic(3);
    let tip = world.chain.mine_empty(2100);
    let state = |height| Transport::Web.tree_state(world.current(), &at(height)).unwrap();
    for height in [1000, 2000, tip - 2] {
        assert_eq!(state(height).time, 1_700_000_000 + 25 * height);
        assert_eq!(state(height).ironwood_tree, state(1).ironwood_tree);
    }
    assert!(state(0).time < state(1).time);
}

fn tree_state(world: &World, height: u32) -> serde_json::Value {
    world.rpc().call("z_gettreestate", json!([height.to_string()])).unwrap()
}

#[test]
fn a_bad_call_gets_its_status_and_counts_like_any_request() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    let node = chain.serve("127.0.0.1:0").unwrap();
    let detector = Served::start(&mut serve(&node.url(), folder.path()));
    let whole = grpc::frame(&at(1));
    let range = |start, end| grpc::frame(&BlockRange { start, end, pool_types: vec![] });
    let with_hash = |bytes| BlockId { height: 1, hash: vec![0; bytes] };
    let cases = [
        ("GetTreeState", whole[..whole.len() - 1].to_vec(), INVALID_ARGUMENT),
        ("GetTreeState", [&whole[..], &whole].concat(), INVALID_ARGUMENT),
        ("GetTreeState", [&whole[..], &[0]].concat(), INVALID_ARGUMENT),
        ("GetTreeState", [&[1], &whole[1..]].concat(), INVALID_ARGUMENT),
        ("GetTreeState", vec![0, 0, 0, 0, 1, 0xff], INVALID_ARGUMENT),
        ("GetTreeState", grpc::frame(&with_hash(31)), INVALID_ARGUMENT),
        ("GetTreeState", grpc::frame(&with_hash(2000)), INVALID_ARGUMENT),
        ("GetTreeState", grpc::frame(&BlockId { height: 1 << 32, hash: vec![] }), INVALID_ARGUMENT),
        ("GetBlockRange", range(Some(at(1)), None), INVALID_ARGUMENT),
        ("GetBlockRange", range(Some(with_hash(32)), Some(at(1))), INVALID_ARGUMENT),
        ("GetBlockRange", range(Some(at(1)), Some(at(1))), NOT_FOUND),
        ("GetTransaction", whole.clone(), UNIMPLEMENTED),
    ];
    for (method, body, code) in &cases {
        for transport in TRANSPORTS {
            let answer = transport.read::<Empty>(&transport.post(&detector, method, body));
            assert_eq!(answer, (vec![], *code), "{transport:?} {method} {body:?}");
        }
    }
    let counted = |route: &str, status: u16| {
        detector
            .metric(&format!(r#"omr_requests_total{{route="{SERVICE}{route}",status="{status}"}}"#))
    };
    let counts =
        [counted("GetTreeState", 400), counted("GetBlockRange", 404), counted("{call}", 501)];
    assert_eq!(counts, [28, 4, 4].map(Some));
    drop(detector);

    // One allowance covers every transport and route.
    let limited = Served::start(serve(&node.url(), folder.path()).arg("--rate-limit=1"));
    assert_eq!(Transport::Grpc.call::<BlockId>(&limited, "GetLatestBlock", &Empty {}).1, OK);
    for transport in TRANSPORTS {
        let response = transport.post(&limited, "GetLatestBlock", &grpc::frame(&Empty {}));
        assert_eq!(transport.read::<BlockId>(&response), (vec![], RESOURCE_EXHAUSTED));
        assert!(response.headers.contains_key("retry-after"));
    }
    assert_eq!(limited.send("/v1/status", &[]).0, 429);
}

#[test]
fn a_page_of_any_origin_may_call() {
    let world = World::default();
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let url = format!("{}{SERVICE}GetBlockRange", world.detector.url());
    let asked = agent.options(&url).header("origin", "https://wallet.example");
    let asked = asked.header("access-control-request-method", "POST");
    let preflight =
        asked.header("access-control-request-headers", "content-type,x-grpc-web").call();
    let preflight = preflight.unwrap();
    assert_eq!(preflight.headers()["access-control-allow-origin"], "*");
    assert_eq!(preflight.headers()["access-control-allow-headers"], "content-type,x-grpc-web");
    // A refusal too must be readable.
    let call = agent.post(&url).header("origin", "https://wallet.example").send(&[0; 5][..]);
    assert_eq!(call.unwrap().headers()["access-control-allow-origin"], "*");
}

#[test]
fn an_old_tip_is_stale_and_an_active_pools_tree_is_needed() {
    let folder = tempdir().unwrap();
    let (blocks, state) = (folder.path().join("blocks"), folder.path().join("state.json"));
    fs::create_dir(&blocks).unwrap();
    let command = |network: &str, time: u64, orchard: serde_json::Value| {
        let empty = json!({ "commitments": { "finalState": "000000" } });
        let hash = "11".repeat(32);
        let json = json!({ "height": 2_000_000, "hash": hash, "time": time, "sapling": empty, "orchard": orchard });
        fs::write(&state, json.to_string()).unwrap();
        let mut command = Command::new(BINARY);
        command.args(["serve", "--listen=127.0.0.1:0", "--network", network, "--blocks-dir"]);
        command.arg(&blocks).arg("--tree-state").arg(&state);
        command.arg("--data-dir").arg(folder.path().join(format!("{network}-{time}")));
        command
    };
    assert!(refusal(&mut command("main", 1, json!({}))).contains("no orchard tree"));

    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let cases = [
        ("main", now, false),
        ("main", now - 7200, true),
        ("test", 1, true),
        ("regtest", 1, false),
    ];
    for (network, time, is_stale) in cases {
        let orchard = json!({ "commitments": { "finalState": "000000" } });
        let detector = Served::start(&mut command(network, time, orchard));
        let status = detector.status();
        assert_eq!((status.is_stale, u64::from(status.tip_time)), (is_stale, time), "{network}");
        let (info, _) = Transport::Grpc.call::<LightdInfo>(&detector, "GetLightdInfo", &Empty {});
        let expected = match network {
            "main" => ("main", 419_200),
            "test" => ("test", 280_000),
            _ => ("test", 1),
        };
        assert_eq!((&info[0].chain_name[..], info[0].sapling_activation_height), expected);

        // A folder has no fee rate, and no mempool.
        assert_eq!(status.marginal_fee, None);
        for method in ["GetMempoolTx", "SendTransaction"] {
            assert_eq!(Transport::Web.call::<Empty>(&detector, method, &Empty {}).1, UNIMPLEMENTED);
        }
    }
}
