//! What a wallet sends never depends on what it decrypted.

use zcash_omr::{Address, Carrier, ErrorCode, Request, SyncOptions, Wallet, internals::Kind};
use zcash_omr_tests::*;

use crate::take_events;

fn pay_many(world: &World, number: u8, count: u64) {
    let address = account(number).address(0).unwrap();
    let payments: Vec<(&Address, u64)> = (1..=count).map(|amount| (&address, amount)).collect();
    world
        .chain
        .mine(payments.chunks(16).map(|payments| pay(Some(Carrier::Shielded), payments)).collect());
}

/// Overwrites the payload of one kind of response, keeping its checksum right.
pub(crate) fn corrupt(
    route: &'static str,
    kind: Kind,
    fill: fn(&mut [u8]),
) -> impl FnMut(&Request, &mut Vec<u8>) {
    move |request, body| {
        if request.path.contains(route) {
            let mut payload = kind.open(body).unwrap().to_vec();
            fill(&mut payload);
            *body = kind.seal(&payload);
        }
    }
}

fn recovering() -> SyncOptions {
    let mut options = oblivious();
    options.recover = true;
    options
}

#[test]
fn the_detector_sees_the_same_for_any_number_of_payments_and_for_corrupt_answers() {
    let world = World::default();
    let batch = oblivious().batch as u64;
    let counts = [0, 1, batch, batch + 5];
    (0..).zip(counts).for_each(|(number, count)| pay_many(&world, number, count));
    let detector = world.current();
    let expected = detector.sync(&mut Wallet::new(account(0), 1), oblivious());
    assert!(expected.iter().map(Seen::route).eq(["status", "blocks", "page", "digest", "fetch"]));

    for (number, count) in (0..).zip(counts) {
        let mut wallet = Wallet::new(account(number), 1);
        assert_eq!(detector.sync(&mut wallet, oblivious()), expected);
        assert_eq!(wallet.payments().len() as u64, count.min(batch));
        assert_eq!(take_events(&mut wallet).contains(&"overflow Some(5)".into()), count > batch);

        // Pending rows survive a restart, and only an explicit recovery asks for them.
        let mut wallet = Wallet::restore(account(number), &wallet.save()).unwrap();
        assert_eq!(detector.sync(&mut wallet, oblivious()), expected[..1]);
        assert_eq!(wallet.gaps().len(), usize::from(count > batch));
        detector.sync(&mut wallet, recovering());
        assert_eq!((amounts(&wallet), wallet.gaps()), ((1..=count).collect(), vec![]));
    }

    let mut all_match = corrupt("digest", Kind::Digest, |payload| payload.fill(0));
    let mut none_match = corrupt("digest", Kind::Digest, |payload| rand::fill(payload));
    let mut garbage = corrupt("fetch", Kind::Answer, |payload| payload[2] ^= 0xff);
    let tampers = [&mut all_match, &mut none_match, &mut garbage];
    for tamper in tampers {
        for number in [0, 1] {
            let mut wallet = Wallet::new(account(number), 1);
            assert_eq!(
                detector.sync_with(&mut wallet, oblivious(), &mut *tamper).unwrap(),
                expected
            );
            assert_eq!(wallet.detected_through(), Some(world.chain.height()));
            assert!(amounts(&wallet).iter().all(|&amount| amount == u64::from(number)));
        }
    }
}

#[test]
fn a_corrupt_answer_is_reported_and_loses_nothing() {
    let world = World::default();
    pay_many(&world, 1, 3);
    let mut wallet = Wallet::new(account(1), 1);
    let cut_off = |request: &Request, body: &mut Vec<u8>| {
        body.truncate(body.len() - usize::from(request.path.contains("fetch")))
    };
    let error = world.current().sync_with(&mut wallet, oblivious(), cut_off).unwrap_err();
    assert_eq!((error.code(), wallet.detected_through()), (ErrorCode::BadResponse, None));

    world
        .detector
        .sync_with(
            &mut wallet,
            oblivious(),
            corrupt("fetch", Kind::Answer, |payload| rand::fill(payload)),
        )
        .unwrap();
    assert_eq!(
        (take_events(&mut wallet), wallet.payments()),
        (vec!["damage Some(3)".into()], vec![])
    );
    let mut one_at_a_time = recovering();
    one_at_a_time.batch = 1;
    let seen = world.detector.sync(&mut wallet, one_at_a_time);
    assert!(seen.iter().map(Seen::route).eq(["status", "page", "fetch", "fetch", "fetch"]));
    assert_eq!((amounts(&wallet), wallet.gaps()), (vec![1, 2, 3], vec![]));
}

#[test]
fn following_the_tip_for_100_blocks_uploads_nothing() {
    let world = World::default();
    let mut wallet = Wallet::new(account(1), 1);
    for block in 0..100 {
        match block % 25 {
            0 => pay_many(&world, 1, 1),
            1 => drop(world.chain.mine_empty(1)),
            _ => drop(world.chain.mine_synthetic(4)),
        }
        let seen = world.current().sync(&mut wallet, SyncOptions::default());
        assert!(seen.len() <= 4 && seen.iter().all(|seen| seen.sent == 0), "{seen:?}");
    }
    assert_eq!((wallet.payments().len(), wallet.detected_through()), (4, Some(100)));
}

#[test]
fn the_range_alone_chooses_the_way_and_a_fetch_hides_the_birthday() {
    let world = World::default();
    world.chain.mine_empty(1010);
    pay_many(&world, 1, 2);
    world.chain.mine_empty(100);
    pay_many(&world, 1, 1);
    world.chain.mine_empty(1100);
    let seen_for = |number, birthday, download_threshold| {
        let (mut wallet, mut options) =
            (Wallet::new(account(number), birthday), SyncOptions::default());
        (options.download_threshold, options.batch, options.spend_rounds) =
            (download_threshold, 1, 0);
        (world.current().sync(&mut wallet, options), take_events(&mut wallet))
    };
    // Three records follow the birthday. The earlier payments take no place in the batch.
    let (fetched, events) = seen_for(1, 1050, 2);
    assert_eq!(events, ["paid 1"]);
    assert_eq!(fetched, seen_for(2, 1099, 2).0);
    assert!(fetched.last().unwrap().path.starts_with("/v1/fetch?from=1000&"));
    let (downloaded, events) = seen_for(1, 1050, 3);
    assert_eq!((downloaded.last().unwrap().route(), events), ("records", vec!["paid 1".into()]));
    assert_eq!(downloaded, seen_for(2, 1050, 3).0);
}

#[test]
fn saves_in_mid_sync_have_the_same_size_whatever_a_page_held() {
    let world = World::default();
    let mut options = oblivious();
    options.batch = 1;
    // Both have a gap, so both go on to a recovery, with the next page saved.
    let mut wallets = [1, 2].map(|number| Wallet::new(account(number), 1));
    (1..=2).for_each(|number| pay_many(&world, number, 2));
    wallets.iter_mut().for_each(|wallet| drop(world.current().sync(wallet, options)));
    pay_many(&world, 2, 16);
    options.recover = true;
    let sizes = wallets.map(|mut wallet| {
        let before = wallet.save().len();
        wallet.start_sync(options, &mut rand::rng()).unwrap();
        [(); 5].map(|()| {
            let request = wallet.request().unwrap();
            let (status, body) = world.current().send(&request.path, &request.body);
            wallet.respond(status, &body).unwrap();
            wallet.save().len() - before
        })
    });
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn a_page_that_is_cut_short_is_refused() {
    let world = World::default();
    (0..2).for_each(|_| pay_many(&world, 1, 1));
    let shorten = |request: &Request, body: &mut Vec<u8>| {
        if request.path.contains("page") {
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
    pay_many(&world, 1, 3);
    let (mut wallet, mut options) = (Wallet::new(account(1), birthday), oblivious());
    options.batch = 1;
    world.current().sync(&mut wallet, options);
    let late = Detector::start(world.detector.config.source.clone(), |config| {
        config.start_height = Some(birthday)
    });
    late.catch_up(&world.chain);
    late.sync(&mut wallet, recovering());
    assert_eq!((amounts(&wallet), wallet.gaps()), (vec![1, 2, 3], vec![]));
}

#[test]
fn the_pause_after_a_sync_depends_on_the_range_alone() {
    let world = World::default();
    pay_many(&world, 1, 3);
    let pauses = [1, 2].map(|number| world.current().detect(account(number)).pause());
    assert!(pauses[0] == pauses[1] && !pauses[0].is_zero());
}

#[test]
fn one_recovery_answers_for_one_gap_that_the_user_has_seen() {
    let world = World::default();
    pay_many(&world, 1, 3);
    let (mut wallet, mut options) = (Wallet::new(account(1), 1), recovering());
    options.batch = 1;
    world.current().sync(&mut wallet, options);
    assert_eq!((wallet.payments().len(), wallet.gaps().len()), (1, 1));

    // A detector that says that its chain has changed gets no second look at the gap.
    wallet.start_sync(options, &mut rand::rng()).unwrap();
    let mut fetches = 0;
    while let Some(request) = wallet.request() {
        let is_fetch = request.path.contains("fetch");
        fetches += usize::from(is_fetch);
        let (status, body) = world.detector.send(&request.path, &request.body);
        wallet.respond(if is_fetch { 409 } else { status }, &body).unwrap();
    }
    assert_eq!((fetches, wallet.gaps().len()), (1, 1));
}
