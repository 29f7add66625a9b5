//! Everything that a detector and a light-wallet server can answer, through a whole sync.
//!
//! An input is a byte of settings, and then for each response a status byte, a length and a payload. That
//! of a gRPC call is its frames as they are.

use zcash_omr::Request;
use zcash_omr_protocol::{Kind, Status, routes};

use crate::{
    fixtures::{Detector, bit::*, inspect, keys, options, wallet},
    stretched,
};

/// The kind of a route's response, and whether it is ciphertext. `None` for JSON and gRPC.
fn kind_of(request: &Request) -> Option<(Kind, bool)> {
    match request.path.split('?').next()? {
        routes::BLOCKS | routes::PAGE => Some((Kind::Marks, false)),
        routes::MARKERS => Some((Kind::Markers, false)),
        routes::SHARDS => Some((Kind::Shards, false)),
        routes::PIECES => Some((Kind::Pieces, false)),
        routes::SUMMARY => Some((Kind::Summary, false)),
        routes::DETAILS => Some((Kind::Details, false)),
        routes::DIGEST => Some((Kind::Digest, true)),
        routes::FETCH | routes::FETCH_DETAILS | routes::FETCH_PIECES => Some((Kind::Answer, true)),
        routes::CONSTANT_DIGEST => Some((Kind::ConstantDigest, true)),
        _ => None,
    }
}

/// Makes the detector start after its tip. Blocks then have no summary, whose hash would stop any change
/// to them at the door.
fn start_late(request: &Request, body: &mut Vec<u8>) {
    if request.path == routes::STATUS {
        let status: Status = serde_json::from_slice(body).unwrap();
        let status = Status { start_height: status.tip_height + 1, records: 0, ..status };
        *body = serde_json::to_vec(&status).unwrap();
    }
}

fn seed(bits: u8, exchanges: Vec<(Request, Vec<u8>)>) -> Vec<u8> {
    let mut seed = vec![bits];
    for (request, body) in exchanges {
        let payload = match kind_of(&request) {
            Some((kind, true)) => &kind.open(&body).unwrap()[..32],
            Some((kind, false)) => kind.open(&body).unwrap(),
            None => &body,
        };
        let length = u16::try_from(payload.len()).unwrap();
        seed.extend([&[0][..], &length.to_le_bytes(), payload].concat());
    }
    seed
}

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let detector = Detector::start();
    let honest = [
        0,
        DOWNLOAD,
        DOWNLOAD | TWO_OPERATORS | SMALL_PAGES,
        DOWNLOAD | NO_SCAN,
        CONSTANT_DIGEST | NO_SCAN,
        DOWNLOAD | FORMAT_1,
        RECOVER | NO_SCAN | FORMAT_1,
        DOWNLOAD | RECOVER | TWO_OPERATORS | FORMAT_2,
        DOWNLOAD | NO_SCAN | SMALL_PAGES | FORMAT_2,
        RECOVER | CLUE_ONLY,
    ];
    let late = [DOWNLOAD | TWO_OPERATORS, DOWNLOAD | TWO_OPERATORS | FORMAT_1];
    let honest = honest.map(|bits| seed(bits, detector.exchanges(bits, |_, _| ())));
    let late = late.map(|bits| seed(bits, detector.exchanges(bits, start_late)));
    honest.into_iter().chain(late).collect()
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((&bits, mut rest)) = input.split_first() else { return };
    let mut wallet = wallet(bits);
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
    inspect(&mut wallet, keys(bits));
}
