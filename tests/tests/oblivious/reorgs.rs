use zcash_omr::{Carrier, ErrorCode, SyncOptions, Wallet};
use zcash_omr_tests::*;
use zcash_primitives::transaction::Transaction;

use crate::{contents, take_events};

fn payment(amount: u64) -> Transaction {
    pay(Some(Carrier::Shielded), &[(&account(1).address(0).unwrap(), amount)])
}

#[test]
fn detector_and_wallet_roll_back_to_the_fork() {
    let ways = [oblivious(), SyncOptions::default()];
    for (depth, options) in [1, 101, 1000].into_iter().flat_map(|n| ways.map(|way| (n, way))) {
        let world = World::default();
        world.chain.mine_empty(1200);
        let fork = world.chain.mine(vec![payment(1)]);
        let mined_twice = payment(3);
        world.chain.mine(vec![payment(2), mined_twice.clone()]);
        world.chain.mine_empty(depth - 1);
        let mut wallet = Wallet::new(account(1), 1);
        world.current().sync(&mut wallet, options);
        assert_eq!(take_events(&mut wallet).len(), 3);

        world.chain.rewind(fork);
        world.chain.mine(vec![mined_twice]);
        world.chain.mine_empty(depth % 7);
        world.current().sync(&mut wallet, options);
        assert_eq!(
            take_events(&mut wallet),
            [format!("reorg to {fork} dropping 2"), "paid 3".into()]
        );
        assert_eq!(contents(&wallet), contents(&world.detector.detect(account(1))));
        assert_eq!(
            (amounts(&wallet), wallet.detected_through()),
            (vec![1, 3], Some(world.chain.height()))
        );
    }
}

#[test]
fn a_reorg_at_any_request_leaves_the_wallet_right() {
    let mut scanning = SyncOptions::default();
    scanning.download_threshold = 1;
    let preview_routes = &["status", "blocks", "page", "digest", "markers", "shards"][..];
    let scan_routes = &["status", "summary", "GetBlockRange", "GetTreeState"][..];
    for (options, names) in [(oblivious(), preview_routes), (scanning, scan_routes)] {
        let world = World::default();
        world.chain.mine_empty(10);
        world.chain.mine(vec![payment(1)]);
        let mut wallet = Wallet::new(account(1), 8);
        world.current().sync(&mut wallet, options);
        for (&name, amount) in names.iter().zip(2..) {
            world.chain.mine(vec![payment(9)]);
            let mut reorged = false;
            let reorg = |request: &zcash_omr::Request, _: &mut Vec<u8>| {
                if route(&request.path) == name && !std::mem::replace(&mut reorged, true) {
                    // Only the block before the birthday stays.
                    world.chain.rewind(7);
                    world.chain.mine_empty(1);
                    world.chain.mine(vec![payment(amount)]);
                    world.current();
                }
            };
            world.current().sync_with(&mut wallet, options, reorg).unwrap();
            let found = (amounts(&wallet), wallet.detected_through());
            assert_eq!(found, (vec![amount], Some(9)), "{name}");
        }
    }
}

#[test]
fn a_reorg_across_the_birthday_or_over_1000_blocks_deep_takes_a_rescan() {
    for (birthday, blocks) in [(8, 0), (1, 1000)] {
        let world = World::default();
        world.chain.mine_empty(10);
        world.chain.mine(vec![payment(1)]);
        world.chain.mine_empty(blocks);
        let mut wallet = Wallet::new(account(1), birthday);
        world.current().sync(&mut wallet, SyncOptions::default());
        world.chain.rewind(5);
        world.chain.mine_empty(3);
        world.chain.mine(vec![payment(2)]);
        world.chain.mine_empty(blocks + 5);
        let refused = world.current().sync_with(&mut wallet, SyncOptions::default(), |_, _| ());
        assert_eq!(refused.unwrap_err().code(), ErrorCode::DifferentChain);
        assert_eq!((amounts(&wallet), take_events(&mut wallet)), (vec![1], vec!["paid 1".into()]));

        wallet.rescan(6).unwrap();
        world.detector.sync(&mut wallet, SyncOptions::default());
        assert_eq!((amounts(&wallet), crate::total(&wallet)), (vec![2], (2, true)));
    }
}

#[test]
fn a_reorg_keeps_the_pending_rows_that_still_stand() {
    let world = World::default();
    let fork = world.chain.mine(vec![payment(1), payment(2)]);
    world.chain.mine(vec![payment(3)]);
    let (mut wallet, mut options) = (Wallet::new(account(1), 1), oblivious());
    options.batch = 1;
    world.current().sync(&mut wallet, options);
    world.chain.rewind(fork);
    world.chain.mine(vec![payment(4)]);
    options.recover = true;
    world.current().sync(&mut wallet, options);
    assert_eq!((amounts(&wallet), wallet.gaps()), (vec![1, 2, 4], vec![]));
}

#[test]
fn a_detector_that_is_only_behind_makes_the_wallet_forget_nothing() {
    let (ahead, behind) = (World::default(), demo_chain::DemoChain::new());
    ahead.chain.mine(vec![payment(1)]);
    let mut wallet = ahead.current().detect(account(1));
    let node = behind.serve("127.0.0.1:0").unwrap();
    let detector = Detector::start(
        zcash_omr_detector::SourceConfig::Node { url: node.url(), cookie_file: None },
        |_| (),
    );
    let error = detector.sync_with(&mut wallet, oblivious(), |_, _| ()).unwrap_err();
    assert_eq!(error.code(), ErrorCode::Stale);
    assert_eq!(
        (take_events(&mut wallet), wallet.detected_through()),
        (vec!["paid 1".into()], Some(1))
    );
}

#[test]
fn a_detector_that_starts_after_the_fork_makes_the_wallet_forget_nothing() {
    let world = World::default();
    let fork = world.chain.mine(vec![payment(1)]);
    world.chain.mine_empty(1);
    let mut wallet = world.current().detect(account(1));
    world.chain.rewind(fork);
    world.chain.mine_empty(3);
    let late = world.another_detector(fork + 2);
    let error = late.sync_with(&mut wallet, oblivious(), |_, _| ()).unwrap_err();
    assert_eq!((error.code(), amounts(&wallet)), (ErrorCode::BirthdayTooEarly, vec![1]));
}
