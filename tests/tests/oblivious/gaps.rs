//! What did not fit or was garbled is reported, and recovered only on request.

use std::collections::BTreeSet;

use zcash_omr::{Carrier, ErrorCode, Request, SyncOptions, Wallet};
use zcash_omr_protocol::{CHAIN_CHANGED, Kind};
use zcash_omr_tests::*;

use crate::{
    lies::corrupt, routes, sorted_routes, story::pay_each, take_events, take_sorted_events, total,
};

pub fn recovering(mut options: SyncOptions) -> SyncOptions {
    options.recover = true;
    options
}

fn paid_three_times() -> (World, Wallet) {
    let world = World::default();
    pay_each(&world, Some(Carrier::Shielded), 1, 1..=3);
    world.current();
    (world, Wallet::new(account(1), 1))
}

#[test]
fn a_corrupt_answer_to_a_fetch_of_rows_is_reported_and_loses_nothing() {
    let (world, mut wallet) = paid_three_times();
    let cut_off = |request: &Request, body: &mut Vec<u8>| {
        body.truncate(body.len() - usize::from(request.path.contains("fetch")))
    };
    let error = world.detector.sync_with(&mut wallet, oblivious(), cut_off).unwrap_err();
    assert_eq!((error.code(), wallet.detected_through()), (ErrorCode::BadResponse, None));

    let garble = corrupt("fetch", Kind::Answer, |payload| rand::fill(payload));
    world.detector.sync_with(&mut wallet, oblivious(), garble).unwrap();
    assert_eq!(
        (take_events(&mut wallet), wallet.payments()),
        (vec!["damage Some(3)".into()], vec![])
    );
    let seen = world.detector.sync(&mut wallet, recovering(oblivious()));
    assert_eq!(
        sorted_routes(&seen),
        "GetMempoolTx GetTreeState details markers page pieces shards status"
    );
    assert_eq!((amounts(&wallet), wallet.gaps()), (vec![1, 2, 3], vec![]));
}

#[test]
fn garbled_memos_delay_no_money_and_are_downloaded_on_request() {
    let (world, mut wallet) = paid_three_times();
    let mut options = SyncOptions::default();
    options.download_threshold = 1;
    let garble = corrupt("fetch-details", Kind::Answer, |payload| rand::fill(payload));
    world.detector.sync_with(&mut wallet, options, garble).unwrap();
    assert_eq!(total(&wallet), (6, true));
    assert_eq!(take_sorted_events(&mut wallet), ["damage Some(3)", "note 1", "note 2", "note 3"]);

    let mut wallet = Wallet::restore(account(1), &wallet.save()).unwrap();
    assert_eq!(routes(&world.detector.sync(&mut wallet, options)), ["status", "GetMempoolTx"]);
    assert_eq!(wallet.gaps().len(), 1);
    let seen = world.detector.sync(&mut wallet, recovering(options));
    assert_eq!(routes(&seen), ["status", "details", "GetMempoolTx"]);
    assert_eq!(take_sorted_events(&mut wallet), ["paid 1", "paid 2", "paid 3"]);
    assert_eq!((total(&wallet), wallet.gaps()), ((6, true), vec![]));
    assert!(wallet.payments().iter().all(|p| p.memo().text() == Some(&p.amount().to_string())));
}

#[test]
fn a_scan_fills_the_gap_of_a_preview_unasked() {
    let (world, mut wallet) = paid_three_times();
    let mut options = oblivious();
    options.batch = 1;
    world.detector.sync(&mut wallet, options);
    assert_eq!((wallet.payments().len(), wallet.gaps().len()), (1, 1));
    world.detector.sync(&mut wallet, SyncOptions::default());
    assert_eq!((total(&wallet), wallet.gaps()), ((6, true), vec![]));
    assert_eq!(take_sorted_events(&mut wallet), ["overflow Some(2)", "paid 1", "paid 2", "paid 3"]);
}

#[test]
fn a_page_that_is_cut_short_is_refused() {
    let world = World::default();
    (0..2).for_each(|_| _ = world.chain.mine(vec![payment(1, 1)]));
    let shorten = |request: &Request, body: &mut Vec<u8>| {
        if route(&request.path) == "page" {
            *body = world.detector.send(&request.path.replace("&to=2&", "&to=1&"), &[]).1;
        }
    };
    let error = world
        .current()
        .sync_with(&mut Wallet::new(account(1), 1), oblivious(), shorten)
        .unwrap_err();
    assert_eq!(error.code(), ErrorCode::BadResponse);
}

#[test]
fn a_gap_is_recovered_from_a_detector_that_starts_at_the_birthday() {
    let world = World::default();
    let birthday = 1 + world.chain.mine_synthetic(10);
    pay_each(&world, Some(Carrier::Shielded), 1, 1..=3);
    let (mut wallet, mut options) = (Wallet::new(account(1), birthday), oblivious());
    options.batch = 1;
    world.current().sync(&mut wallet, options);
    world.another_detector(birthday).sync(&mut wallet, recovering(oblivious()));
    assert_eq!((amounts(&wallet), wallet.gaps()), (vec![1, 2, 3], vec![]));
}

#[test]
fn one_recovery_answers_for_one_gap_that_the_user_has_seen() {
    let (world, mut wallet) = paid_three_times();
    let mut options = recovering(oblivious());
    options.batch = 1;
    world.detector.sync(&mut wallet, options);
    assert_eq!((wallet.payments().len(), wallet.gaps().len()), (1, 1));

    pay_each(&world, Some(Carrier::Shielded), 1, 4..=6);
    options.recover = false;
    world.current().sync(&mut wallet, options);

    // A detector that keeps saying that its chain has changed sees the first gap's range, and no other.
    let (gap, mut ranges) = (wallet.gaps()[0], BTreeSet::new());
    wallet.start_sync(recovering(options), &mut rand::rng()).unwrap();
    let error = loop {
        let request = wallet.request().unwrap();
        let (mut status, body) = world.current().answer(request);
        if route(&request.path) == "details" {
            ranges.insert(request.path.split("&tip").next().unwrap().to_owned());
            status = CHAIN_CHANGED;
        }
        if let Err(error) = wallet.respond(status, &body) {
            break error;
        }
    };
    assert_eq!(Vec::from_iter(ranges), ["/v2/details?first=0&count=7"]);
    assert_eq!(
        (error.code(), wallet.gaps()[0], wallet.gaps().len()),
        (ErrorCode::BadResponse, gap, 2)
    );
}
