//! Everything that a detector can answer, through a whole sync.
//!
//! An input is a byte of settings, and then for each response a status byte, a length and a payload.

use zcash_omr::{Request, internals::Kind};

use crate::{
    fixtures::{Detector, inspect, options, wallet},
    stretched,
};

/// The kind of a route's response, and whether it is ciphertext. `None` for JSON.
fn kind_of(request: &Request) -> Option<(Kind, bool)> {
    match request.path["/v1/".len()..].split('?').next()? {
        "blocks" | "page" => Some((Kind::Marks, false)),
        "records" => Some((Kind::Records, false)),
        "effects" => Some((Kind::Effects, false)),
        "digest" => Some((Kind::Digest, true)),
        "fetch" | "look-up" => Some((Kind::Answer, true)),
        "constant-digest" => Some((Kind::ConstantDigest, true)),
        _ => None,
    }
}

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let detector = Detector::start();
    let seed = |bits: u8| {
        let mut seed = vec![bits];
        for (request, body) in detector.exchanges(&mut wallet(bits < 128), bits) {
            let payload = match kind_of(&request) {
                Some((kind, true)) => &kind.open(&body).unwrap()[..32],
                Some((kind, false)) => kind.open(&body).unwrap(),
                None => &body,
            };
            seed.extend([&[0][..], &(payload.len() as u16).to_le_bytes(), payload].concat());
        }
        seed
    };
    [0, 1, 9, 12, 24, 129, 130, 145].map(seed).into()
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((&bits, mut rest)) = input.split_first() else { return };
    let mut wallet = wallet(bits < 128);
    wallet.start_sync(options(bits), &mut rand::rng()).unwrap();
    while let (Some(request), [status, low, high, more @ ..]) = (wallet.request(), rest) {
        let payload;
        (payload, rest) = more.split_at(more.len().min(u16::from_le_bytes([*low, *high]).into()));
        let body = match kind_of(request).filter(|_| *status < 252) {
            Some((kind, true)) => {
                kind.seal(&stretched(payload, request.max_response_bytes - Kind::OVERHEAD))
            }
            Some((kind, false)) => kind.seal(payload),
            None => payload.to_vec(),
        };
        let status = [200, 400, 409, 503][usize::from(status.saturating_sub(252))];
        if let Err(error) = wallet.respond(status, &body) {
            assert!(!error.to_string().contains(char::is_control), "{error}");
        }
    }
    inspect(&mut wallet);
}
