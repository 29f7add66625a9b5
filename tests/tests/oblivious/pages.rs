//! Ranges of many pages and stretches, and the ways to drive a wallet through them.

use zcash_omr::{Carrier, Request, SyncOptions, Wallet};
use zcash_omr_tests::{spending::*, *};

use crate::{
    small_batch,
    story::{Story, assert_holds, pay_each},
    take_sorted_events, total,
};

const PAID: [&str; 5] = ["paid 10", "paid 20", "paid 30", "paid 40", "paid 50"];

/// About 200 outputs in 24 blocks. Notes of both pools are paid, and spent many pages later: 147 is left.
fn long_story() -> Story {
    let (mut story, ironwood) = (Story::new(), account(1).address(0).unwrap());
    let strangers = |story: &Story| {
        [7, 19].into_iter().for_each(|rows| _ = story.world.chain.mine_synthetic(rows));
        story.world.chain.mine_empty(1);
    };
    story.pay(Some(Carrier::Shielded), &[(&ironwood, 10), (&sapling_address(1), 20)]);
    strangers(&story);
    story.pay(None, &[(&ironwood, 30), (&sapling_address(1), 40)]);
    strangers(&story);
    story.spend(&[10, 20], [1, 6]);
    strangers(&story);
    story.pay(Some(Carrier::OpReturn), &[(&ironwood, 50)]);
    strangers(&story);
    story.spend(&[23, 30], [1, 0]);
    strangers(&story);
    story.spend(&[6, 52], [1, 2]);
    strangers(&story);
    story.follow();
    story
}

fn small_pages() -> SyncOptions {
    small_batch(SyncOptions::default()).with_page_sizes(16, 64, 128)
}

#[test]
fn any_page_sizes_give_the_same_wallet_with_paths_to_the_nodes_roots() {
    let story = long_story();
    assert_eq!(story.assert_right(&story.wallet), 147);
    let (detector, second) = (&story.world.detector, story.world.another_detector(1));
    for servers in [Servers::one(detector), Servers::two(detector, &second)] {
        for (page, stretch) in [(1, 1), (16, 64), (33, 1000)] {
            let mut wallet = Wallet::new(account(1), 1);
            let options = small_batch(SyncOptions::default()).with_page_sizes(page, stretch, 128);
            let trace = servers.sync(&mut wallet, options);
            assert!(trace.count("GetBlockRange") >= 6);
            assert_eq!(trace.shown.len() >= 3, stretch < 1000);
            let (last, earlier) = trace.shown.split_last().unwrap();
            assert!(earlier.iter().all(|shown| !shown.unwrap().is_final || shown == last));
            story.assert_same(&wallet);
            assert_eq!(take_sorted_events(&mut wallet), PAID);
        }
    }
}

#[test]
fn previews_and_private_fetches_of_several_pages_give_the_same_wallet() {
    let story = long_story();
    let mut wallet = Wallet::new(account(1), 1);
    let options = small_batch(tracking()).with_page_sizes(32, 96, 100);
    let trace = Servers::one(&story.world.detector).sync(&mut wallet, options);
    assert!(trace.count("digest") >= 2 && trace.count("fetch-details") >= 2);
    story.assert_same(&wallet);
    assert_eq!(take_sorted_events(&mut wallet), PAID);
}

#[test]
fn a_sync_resumes_from_every_save_and_from_one_that_was_torn() {
    let story = long_story();
    let servers = Servers::one(&story.world.detector);
    let whole = servers.sync(&mut Wallet::new(account(1), 1), small_pages());
    assert!(whole.stored.len() >= 3);
    let torn = (whole.stored.windows(2))
        .filter(|pair| pair[1].starts_with(&pair[0]))
        .map(|pair| &pair[1][..(pair[0].len() + pair[1].len()) / 2]);
    let mut pages = Vec::new();
    for stored in torn.chain(whole.stored.iter().map(Vec::as_slice)) {
        let mut wallet = Wallet::restore(account(1), stored).unwrap();
        pages.push(
            servers.sync(
                &mut wallet,
                small_batch(SyncOptions::default()).with_page_sizes(64, 64, 128),
            ),
        );
        story.assert_same(&wallet);
        assert_eq!(take_sorted_events(&mut wallet), PAID);
    }
    assert!(pages.len() > whole.stored.len());
    let pages: Vec<_> = pages.iter().map(|trace| trace.count("GetBlockRange")).collect();
    let resumed = &pages[pages.len() - whole.stored.len()..];
    assert!(resumed.is_sorted_by(|a, b| a >= b) && resumed.ends_with(&[0]), "{resumed:?}");
}

#[test]
fn a_limit_on_the_scan_takes_several_syncs_and_only_the_last_is_final() {
    let story = long_story();
    let (mut wallet, mut options) = (Wallet::new(account(1), 1), small_pages());
    options.scan = 64;
    let (tip, mut scanned) = (Some(story.world.chain.height()), Vec::new());
    while wallet.scanned_through() < tip {
        assert!(!total(&wallet).1);
        story.world.detector.sync(&mut wallet, options);
        assert!(wallet.scanned_through() > scanned.last().copied());
        assert_eq!(wallet.detected_through(), tip);
        scanned.extend(wallet.scanned_through());
    }
    assert!(scanned.len() >= 3, "{scanned:?}");
    story.assert_same(&wallet);
    assert_eq!(take_sorted_events(&mut wallet), PAID);
}

#[test]
fn a_reorg_between_two_stretches_leaves_the_wallet_right() {
    let story = long_story();
    let (world, mut pages) = (&story.world, 0);
    let reorg = |request: &Request, _: &mut Vec<u8>| {
        pages += usize::from(route(&request.path) == "GetBlockRange");
        if pages == 10 && route(&request.path) == "GetBlockRange" {
            // Only the first four payments stay.
            world.chain.rewind(6);
            pay_each(world, None, 1, 3..=3);
            world.chain.mine_empty(20);
            world.current();
        }
    };
    let mut wallet = Wallet::new(account(1), 1);
    let trace = Servers::one(&world.detector).sync_with(&mut wallet, small_pages(), reorg);
    assert_eq!(trace.outcome, Ok(()));
    assert_eq!((story.assert_right(&wallet), amounts(&wallet)), (103, vec![3, 10, 20, 30, 40]));
}

/// The loop that the documentation of release 0.1.0 gave, with an HTTP client of its own.
#[test]
fn a_loop_of_request_and_respond_syncs_with_no_knowledge_of_grpc() {
    let story = long_story();
    let agent: ureq::Agent =
        ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let send = |request: &Request| {
        let url = story.world.detector.url() + &request.path;
        let response = match request.method {
            "GET" => agent.get(url).call(),
            _ => agent.post(url).content_type("application/octet-stream").send(&request.body[..]),
        };
        let mut response = response.unwrap();
        let body = response.body_mut().with_config().limit(request.max_response_bytes as u64 + 1);
        let body = body.read_to_vec().unwrap();
        (response.status().as_u16(), body)
    };

    let (mut wallet, mut stored) = (Wallet::new(account(1), 1), Vec::new());
    wallet.start_sync(small_pages(), &mut rand::rng()).unwrap();
    while let Some(request) = wallet.request() {
        let (status, body) = send(request);
        let outcome = wallet.respond(status, &body);
        stored = wallet.save();
        assert!(wallet.pause().is_zero());
        outcome.unwrap();
    }
    assert_holds(&story.world, &wallet, 147);
    let mut restored = Wallet::restore(account(1), &stored).unwrap();
    story.assert_same(&restored);
    assert_eq!(take_sorted_events(&mut restored), PAID);
}
