//! Everything that a detector can be asked, over HTTP on loopback.
//!
//! An input is a path without its first slash, a line end, and a body. For a route that takes a message,
//! that is the message's kind, the payload's length, and the payload's first bytes. The rest are zeros.

use std::sync::LazyLock;

use zcash_omr::Request;
use zcash_omr_protocol::{
    Kind, Problem, VERSION,
    lightwalletd::{
        SERVICE,
        grpc::{self, code},
    },
    routes, with_checksum,
};

use crate::fixtures::{Detector, bit::*};

static DETECTOR: LazyLock<Detector> = LazyLock::new(Detector::start);

fn seed(request: &Request) -> Vec<u8> {
    let line = format!("{}\n", &request.path[1..]).into_bytes();
    match &request.body[..] {
        [_, kind, payload @ ..] if !request.is_grpc() => {
            let length = request.body.len() - Kind::OVERHEAD;
            [&line[..], &[*kind], &length.to_le_bytes()[..3], &payload[..length.min(64)]].concat()
        }
        body => [&line, body].concat(),
    }
}

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let settings = [0, DOWNLOAD | TWO_OPERATORS, DOWNLOAD | NO_SCAN, CONSTANT_DIGEST | NO_SCAN];
    let exchanges = settings.into_iter().flat_map(|bits| DETECTOR.exchanges(bits, |_, _| ()));
    let mut seeds: Vec<_> = exchanges.map(|(request, _)| seed(&request)).collect();
    let after = |route: &str| {
        seeds.iter().find_map(|seed| seed.strip_prefix(&route.as_bytes()[1..])).unwrap().to_vec()
    };
    let (subscribe, digest) = (after(routes::SUBSCRIBE), after(routes::DIGEST));
    let preview = [routes::MARKERS, routes::SHARDS, routes::PIECES, routes::FETCH_PIECES];
    assert!(preview.into_iter().all(|route| after(route).starts_with(b"?")));
    let handle = &subscribe[subscribe.len() - 37..];
    let span = digest.split(|&byte| byte == b'\n').next().unwrap();
    seeds.push([b"v1/constant-digest", span, b"&capacity=1", handle].concat());
    seeds.push([b"v1/unsubscribe", handle].concat());
    seeds.push([b"v1/records", span].concat());
    seeds
}

/// See the crate.
pub fn run(input: &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"?&=_-./".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02x}"),
    };
    let target: String = parts.next().unwrap_or_default().iter().take(1000).map(escape).collect();
    let path = format!("/{target}");
    let body = match parts.next().unwrap_or_default() {
        [kind, a, b, c, start @ ..] if takes_message(&path) => {
            let mut message = [&[VERSION, *kind], start].concat();
            message.resize(2 + u32::from_le_bytes([*a, *b, c % 32, 0]) as usize, 0);
            with_checksum(message)
        }
        // Other routes refuse a body unread, which breaks off the upload of a large one.
        raw => raw[..raw.len().min(100)].to_vec(),
    };
    let (status, answer) = DETECTOR.send(&path, &body);
    if status != 200 {
        let problem: Problem = serde_json::from_slice(&answer).unwrap();
        assert!((400..500).contains(&status), "{status} {problem:?}");
    } else if path.starts_with(SERVICE) {
        let outcome = grpc::split(&answer).unwrap().1.expect("a call ends with its status");
        assert!(![code::INTERNAL, code::UNAVAILABLE].contains(&outcome.code), "{outcome:?}");
    }
}

fn takes_message(path: &str) -> bool {
    use routes::*;
    let route = path.split('?').next().unwrap_or_default();
    [DIGEST, FETCH, FETCH_DETAILS, FETCH_PIECES, SUBSCRIBE, KEY_CHUNK, CONSTANT_DIGEST, UNSUBSCRIBE]
        .contains(&route)
}
