//! Everything that a detector and a light-wallet server can answer, through a whole sync.
//!
//! An input is a byte of settings, and then for each response a status byte, a length and a payload. That
//! of a gRPC call is its frames as they are.

use zcash_omr::{Request, Wallet};
use zcash_omr_protocol::{
    Kind, Status,
    lightwalletd::{self, CompactBlock, grpc},
    routes,
};

use crate::{
    fixtures::{Detector, bit::*, keys, options, wallet},
    invariants::{check_witnesses, inspect},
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

/// Puts each transaction of the blocks in the mempool too, under another id.
fn fill_mempool() -> impl FnMut(&Request, &mut Vec<u8>) {
    let mut frames = Vec::new();
    move |request: &Request, body: &mut Vec<u8>| {
        if request.path == lightwalletd::GET_BLOCK_RANGE {
            for message in grpc::split(body).unwrap().0 {
                for mut transaction in grpc::decode::<CompactBlock>(message).unwrap().vtx {
                    transaction.txid[0] ^= 1;
                    frames.extend(grpc::frame(&transaction));
                }
            }
        } else if request.path == lightwalletd::GET_MEMPOOL_TX {
            *body = [frames.clone(), grpc::trailers(grpc::code::OK, "")].concat();
        }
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
    let mempool = seed(DOWNLOAD, detector.exchanges(DOWNLOAD, fill_mempool()));
    honest.into_iter().chain(late).chain([mempool]).collect()
}

/// The wallet that has had these responses.
fn answered(bits: u8, mut rest: &[u8]) -> Wallet {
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
    wallet
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((&bits, responses)) = input.split_first() else { return };
    let mut wallet = answered(bits, responses);
    inspect(&mut wallet, keys(bits));
    check_witnesses(&wallet, keys(bits));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_lead_to_spendable_notes_and_to_payments_in_the_mempool() {
        let seeds = seeds();
        let balances = |bits: u8| -> Vec<_> {
            let chosen = seeds.iter().filter(|seed| seed[0] == bits);
            let balances = chosen.map(|seed| answered(bits, &seed[1..]).balance().unwrap());
            balances.map(|balance| (balance.spendable, balance.unconfirmed > 0)).collect()
        };
        assert_eq!(balances(DOWNLOAD), [(15, false), (15, true)]);
        assert_eq!(balances(DOWNLOAD | NO_SCAN), [(15, false)]);
        assert_eq!(balances(DOWNLOAD | TWO_OPERATORS | SMALL_PAGES), [(15, false)]);
    }
}
