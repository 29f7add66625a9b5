//! A detector that answers within the protocol's forms, and lies where the other operator cannot see.

use zcash_omr_protocol::{Kind, Mark, Summary, routes};

use super::{
    app::{App, Meddling},
    chain::Miner,
    server::Server,
    small, two,
};
use crate::{ErrorCode, Pool::Ironwood, Request, SyncOptions};

#[test]
fn piece_roots_beyond_the_trees_end_are_refused() {
    let (mut miner, mut app) = (Miner::new(1), App::new(1));
    miner.pay(Ironwood, 7);
    miner.traffic(1, 48);
    app.follow(&miner.chain, two());
    miner.traffic(1, 3);
    let outcome = app.sync_with([&Server::of(&miner.chain); 2], two(), |request, body| {
        if request.path.starts_with(routes::SUMMARY) {
            let mut summary = Summary::open(body).unwrap();
            summary.base.trees[Ironwood] -= 16;
            summary.piece_roots[Ironwood].push([1; 32]);
            *body = summary.seal();
        }
        Meddling::None
    });
    assert_eq!(outcome.unwrap_err().code(), ErrorCode::ServersDisagree);
    miner.traffic(1, 48);
    app.follow(&miner.chain, two());
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_digests_block_hashes_cause_no_reorg() {
    let (mut miner, mut app) = (Miner::new(2), App::new(1));
    miner.pay(Ironwood, 7);
    app.follow(&miner.chain, two());
    let tip = miner.traffic(10, 6);
    let mut is_joined = false;
    let lie = |request: &Request, body: &mut Vec<u8>| {
        let has_marks =
            [routes::BLOCKS, routes::PAGE].iter().any(|route| request.path.starts_with(route));
        if has_marks && std::mem::replace(&mut is_joined, true) {
            let marks = Kind::Marks
                .open(body)
                .unwrap()
                .chunks(Mark::BYTES)
                .map(|bytes| Mark::from_bytes(bytes).unwrap());
            let false_marks = marks
                .map(|mark| if mark.height < tip { Mark { hash: [1; 32], ..mark } } else { mark });
            *body =
                Kind::Marks.seal(&false_marks.flat_map(|mark| mark.to_bytes()).collect::<Vec<_>>());
        }
        if request.path.starts_with(routes::SUMMARY) { Meddling::Cancel } else { Meddling::None }
    };
    let options = SyncOptions { download_threshold: 0, ..small() };
    app.sync_with([&Server::of(&miner.chain); 2], options, lie).unwrap();
    assert_eq!(app.wallet.scanned_through(), Some(1));
    app.follow(&miner.chain, two());
    assert_eq!(app.news(), ["paid 7"]);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_detector_that_gives_no_details_delays_only_the_memos() {
    let (mut miner, mut app) = (Miner::new(3), App::new(1));
    miner.pay(Ironwood, 7);
    let withhold = |request: &Request, body: &mut Vec<u8>| {
        if request.path.contains("details") {
            body.clear();
        }
        Meddling::None
    };
    let outcome = app.sync_with([&Server::of(&miner.chain); 2], two(), withhold);
    assert_eq!((outcome.unwrap_err().code(), app.news().len()), (ErrorCode::BadResponse, 0));
    miner.chain.assert_held_by(&app.wallet);

    // The scan waits at the end of a stretch, so that one fetch can still cover it.
    miner.traffic(10, 6);
    for _ in 0..3 {
        app.sync_with([&Server::of(&miner.chain); 2], small(), withhold).unwrap_err();
        assert_eq!(app.wallet.scanned_through(), Some(6));
    }
    app.follow(&miner.chain, small());
    assert_eq!(app.news(), ["paid 7"]);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_payment_that_a_digest_found_before_a_reorg_still_gets_its_memo() {
    let (mut miner, mut app) = (Miner::new(4), App::new(1));
    miner.traffic(2, 1);
    app.follow(&miner.chain, two());
    let payment = miner.clued(Ironwood, 7);
    let tx = miner.tx(vec![payment]);
    miner.mine(vec![tx.clone()]);
    let cancel = |request: &Request, _: &mut Vec<u8>| {
        if request.path.starts_with(routes::SUMMARY) { Meddling::Cancel } else { Meddling::None }
    };
    app.sync_with(
        [&Server::of(&miner.chain); 2],
        SyncOptions { download_threshold: 0, ..two() },
        cancel,
    )
    .unwrap();
    assert_eq!(app.wallet.payments().len(), 1);
    miner.chain = miner.chain.up_to(1);
    miner.traffic(2, 1);
    miner.mine(vec![tx]);
    app.follow(&miner.chain, two());
    assert_eq!(app.news(), ["reorg to 1 dropping 0", "paid 7"]);
}
