use zcash_omr::{Carrier, SyncOptions, Wallet};
use zcash_omr_tests::*;
use zcash_primitives::transaction::Transaction;

use crate::take_events;

fn payment(amount: u64) -> Transaction {
    pay(Some(Carrier::Shielded), &[(&account(1).address(0).unwrap(), amount)])
}

#[test]
fn detector_and_wallet_roll_back_to_the_fork() {
    for (depth, options) in
        [(1, oblivious()), (1, SyncOptions::default()), (101, oblivious()), (1000, oblivious())]
    {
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
        assert_eq!(wallet.payments(), world.detector.detect(account(1)).payments());
        assert_eq!(
            (amounts(&wallet), wallet.detected_through()),
            (vec![1, 3], Some(world.chain.height()))
        );
    }
}

#[test]
fn a_reorg_across_the_birthday_or_in_mid_sync_leaves_the_wallet_right() {
    let world = World::default();
    world.chain.mine_empty(10);
    world.chain.mine(vec![payment(1)]);
    let mut wallet = Wallet::new(account(1), 8);
    world.current().sync(&mut wallet, oblivious());
    for (route, amount) in [("blocks", 2), ("page", 3), ("digest", 4)] {
        world.chain.mine(vec![payment(9)]);
        let mut reorged = false;
        let reorg = |request: &zcash_omr::Request, _: &mut Vec<u8>| {
            if request.path.contains(route) && !std::mem::replace(&mut reorged, true) {
                world.chain.rewind(5);
                world.chain.mine_empty(3);
                world.chain.mine(vec![payment(amount)]);
                world.current();
            }
        };
        world.current().sync_with(&mut wallet, oblivious(), reorg).unwrap();
        assert_eq!((amounts(&wallet), wallet.detected_through()), (vec![amount], Some(9)));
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
    detector.sync(&mut wallet, oblivious());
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
    let late = Detector::start(world.detector.config.source.clone(), |config| {
        config.start_height = Some(fork + 2)
    });
    late.catch_up(&world.chain);
    let error = late.sync_with(&mut wallet, oblivious(), |_, _| ()).unwrap_err();
    assert_eq!((error.code(), amounts(&wallet)), (zcash_omr::ErrorCode::BirthdayTooEarly, vec![1]));
}
