//! Everything that a detector can be asked, over HTTP on loopback.
//!
//! An input is a route with its query, a line end, and for a `POST` the message's kind, the payload's
//! length, and the payload's first bytes. The rest are zeros.

use std::sync::LazyLock;

use zcash_omr::internals::{Kind, Problem, VERSION, with_checksum};

use crate::fixtures::{Detector, wallet};

static DETECTOR: LazyLock<Detector> = LazyLock::new(Detector::start);

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let exchanges =
        [0, 1, 4].into_iter().flat_map(|bits| DETECTOR.exchanges(&mut wallet(true), bits));
    let seed = |(request, _): (zcash_omr::Request, _)| {
        let mut seed = format!("{}\n", &request.path["/v1/".len()..]).into_bytes();
        if let [_, kind, payload @ ..] = &request.body[..] {
            let length = request.body.len() - Kind::OVERHEAD;
            seed.extend(
                [&[*kind], &length.to_le_bytes()[..3], &payload[..length.min(64)]].concat(),
            );
        }
        seed
    };
    let mut seeds: Vec<Vec<u8>> = exchanges.map(seed).collect();
    let handle = seeds.iter().find(|seed| seed.starts_with(b"subscribe")).unwrap();
    let span = seeds.iter().find_map(|seed| seed.strip_prefix(b"records")).unwrap();
    let constant =
        [b"constant-digest", span.trim_ascii(), b"&capacity=1", &handle[handle.len() - 37..]];
    seeds.push(constant.concat());
    seeds
}

/// See the crate.
pub fn run(input: &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"?&=_-".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02x}"),
    };
    let target: String = parts.next().unwrap_or_default().iter().take(1000).map(escape).collect();
    let body = match parts.next().unwrap_or_default() {
        [kind, a, b, c, start @ ..] if is_post(&target) => {
            let mut message = [&[VERSION, *kind], start].concat();
            message.resize(2 + u32::from_le_bytes([*a, *b, c % 32, 0]) as usize, 0);
            with_checksum(message)
        }
        // Other routes refuse a body unread, which breaks off the upload of a large one.
        raw => raw[..raw.len().min(100)].to_vec(),
    };
    let (status, answer) = DETECTOR.send(&target, &body);
    if status != 200 {
        let problem: Problem = serde_json::from_slice(&answer).unwrap();
        assert!((400..500).contains(&status), "{status} {problem:?}");
    }
}

fn is_post(target: &str) -> bool {
    ["digest?", "fetch?", "look-up?", "subscribe?", "key-chunk?", "constant-digest?"]
        .iter()
        .any(|route| target.starts_with(route))
}
