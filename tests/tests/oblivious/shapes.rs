//! What a wallet sends, and when it works and saves, never depends on what it decrypted.

use zcash_omr::{Carrier, Request, SyncOptions, Wallet};
use zcash_omr_protocol::Kind;
use zcash_omr_tests::*;

use crate::{
    lies::corrupt,
    routes, small_batch, sorted_routes,
    story::{Story, assert_right, pay_each},
    take_events,
};

pub type Tamper<'a> = Box<dyn FnMut(&Request, &mut Vec<u8>) + 'a>;

/// Account 0 has nothing, account 1 has spends and change in two pools, account 2 has two payments, and
/// account 3 has more in one block than a private fetch has room for.
fn busy_chain() -> World {
    let world = Story::usual().world;
    pay_each(&world, Some(Carrier::Shielded), 2, 1..=2);
    pay_each(&world, None, 3, 1..=140);
    pay_each(&world, Some(Carrier::Shielded), 3, 141..=146);
    world.chain.mine_synthetic(30);
    world.current();
    world
}

#[track_caller]
pub fn assert_alike(trace: &Trace, expected: &Trace) {
    assert_eq!(trace.outcome, Ok(()));
    let (actions, expected) = (trace.observable(), expected.observable());
    for (number, (action, expected)) in actions.iter().zip(expected).enumerate() {
        assert_eq!(action, expected, "action {number}");
    }
    assert_eq!(actions.len(), expected.len());
}

fn saves_in_mid_sync(trace: &Trace) -> usize {
    trace.observable().iter().filter(|action| matches!(action, Action::Save { .. })).count()
}

/// Garbage from each route whose answers only the wallet can check.
fn garbage() -> [Tamper<'static>; 6] {
    [
        Box::new(corrupt("digest", Kind::Digest, |payload| payload.fill(0))),
        Box::new(corrupt("digest", Kind::Digest, |payload| rand::fill(payload))),
        Box::new(corrupt("fetch", Kind::Answer, |payload| payload[2] ^= 0xff)),
        Box::new(corrupt("fetch-pieces", Kind::Answer, |payload| payload[2] ^= 0xff)),
        Box::new(corrupt("fetch-details", Kind::Answer, |payload| payload[2] ^= 0xff)),
        Box::new(corrupt("fetch-details", Kind::Answer, |payload| rand::fill(payload))),
    ]
}

#[test]
fn a_scan_looks_the_same_to_each_server_and_to_the_storage_whatever_the_wallet_holds() {
    let world = busy_chain();
    let second = world.another_detector(1);
    let options = small_batch(SyncOptions::default()).with_page_sizes(32, 64, 1000);
    let garbled_memos = || {
        crate::lies::alter_details(|all| all.iter_mut().for_each(|d| d.record.ciphertext[99] ^= 1))
    };
    for servers in [Servers::one(&world.detector), Servers::two(&world.detector, &second)] {
        let expected = servers.sync(&mut Wallet::new(account(0), 1), options);
        assert!(saves_in_mid_sync(&expected) >= 2 && expected.count("details") >= 2);
        for (number, total) in [(1, 470), (2, 3), (3, 10_731)] {
            let mut wallet = Wallet::new(account(number), 1);
            assert_alike(&servers.sync(&mut wallet, options), &expected);
            assert_eq!(assert_right(&world, number, &wallet), total);
        }
        let mut wallet = Wallet::new(account(1), 1);
        assert_alike(&servers.sync_with(&mut wallet, options, garbled_memos()), &expected);
        assert!(wallet.payments().iter().all(|payment| !payment.has_details()));
    }
}

#[test]
fn so_does_one_with_a_preview_and_private_fetches_whatever_their_answers() {
    let world = busy_chain();
    let second = world.another_detector(1);
    let servers = Servers::two(&world.detector, &second);
    let options = small_batch(tracking()).with_page_sizes(64, 200, 1000);
    let expected = servers.sync(&mut Wallet::new(account(0), 1), options);
    let private = ["digest", "fetch", "fetch-pieces", "fetch-details"];
    assert_eq!(private.map(|route| expected.count(route)), [1, 1, 1, 3]);
    assert!(saves_in_mid_sync(&expected) >= 2);
    for (number, total) in [(1, 470), (3, 10_731)] {
        let mut wallet = Wallet::new(account(number), 1);
        assert_alike(&servers.sync(&mut wallet, options), &expected);
        assert_eq!(crate::total(&wallet), (total, true));
        assert_eq!(wallet.gaps().is_empty(), number == 1);
    }
    for tamper in garbage() {
        let mut wallet = Wallet::new(account(1), 1);
        assert_alike(&servers.sync_with(&mut wallet, options, tamper), &expected);
        assert_eq!(crate::total(&wallet), (470, true));
    }
}

#[test]
fn so_does_a_preview_alone() {
    let world = World::default();
    let batch = oblivious().batch as u64;
    let counts = [0, 1, batch, batch + 5];
    for (number, count) in (0..).zip(counts) {
        pay_each(&world, Some(Carrier::Shielded), number, 1..=count);
    }
    let servers = Servers::one(world.current());
    let expected = servers.sync(&mut Wallet::new(account(0), 1), oblivious());
    assert_eq!(
        sorted_routes(expected.seen()),
        "GetMempoolTx GetTreeState digest fetch fetch-details fetch-pieces markers page shards status"
    );

    for (number, count) in (0..).zip(counts) {
        let mut wallet = Wallet::new(account(number), 1);
        assert_alike(&servers.sync(&mut wallet, oblivious()), &expected);
        assert_eq!(wallet.payments().len() as u64, count.min(batch));
        assert_eq!(take_events(&mut wallet).contains(&"overflow Some(5)".into()), count > batch);

        // Pending rows survive a restart, and only an explicit recovery asks for them.
        let mut wallet = Wallet::restore(account(number), &wallet.save()).unwrap();
        assert_eq!(
            routes(&world.detector.sync(&mut wallet, oblivious())),
            ["status", "GetMempoolTx"]
        );
        assert_eq!(wallet.gaps().len(), usize::from(count > batch));
        world.detector.sync(&mut wallet, crate::gaps::recovering(oblivious()));
        assert_eq!((amounts(&wallet), wallet.gaps()), ((1..=count).collect(), vec![]));
    }

    for tamper in garbage().into_iter().take(4) {
        let mut wallet = Wallet::new(account(1), 1);
        assert_alike(&servers.sync_with(&mut wallet, oblivious(), tamper), &expected);
        assert_eq!(wallet.detected_through(), Some(world.chain.height()));
        assert!(amounts(&wallet).iter().all(|&amount| amount == 1));
    }
}

#[test]
fn a_later_sync_looks_the_same_whatever_earlier_ones_found() {
    let mut story = Story::usual();
    let mut wallets = [0, 1].map(|number| Wallet::new(account(number), 1));
    let options = small_batch(SyncOptions::default()).with_page_sizes(16, 32, 1000);
    wallets.iter_mut().for_each(|wallet| _ = story.world.detector.sync(wallet, options));
    story.spend(&[300, 7], [1, 0]);
    (0..4).for_each(|_| _ = story.world.chain.mine_synthetic(20));

    // The stored state is as large as what the wallet held before. What is added to it is not.
    let [empty, full] = wallets.each_mut().map(|wallet| {
        let mut actions =
            Servers::one(story.world.current()).sync(wallet, options).observable().to_vec();
        let (mut first_whole, mut first_end) = (None, None);
        for action in &mut actions {
            match action {
                Action::Exchange { whole_save, .. } => {
                    *whole_save -= *first_whole.get_or_insert(*whole_save)
                }
                Action::Save { keep: 0, length } => first_end = Some(std::mem::take(length) as u64),
                Action::Save { keep, .. } => *keep -= first_end.unwrap(),
                _ => {}
            }
        }
        actions
    });
    assert_eq!(empty, full);
    assert!(full.iter().any(|action| matches!(action, Action::Save { length: 1.., .. })));
    assert_eq!(story.assert_right(&wallets[1]), 469);
}

#[test]
fn following_the_tip_for_100_blocks_uploads_no_key() {
    let world = World::default();
    let mut wallets = [1, 2].map(|number| Wallet::new(account(number), 1));
    for block in 0..100 {
        match block % 25 {
            0 => pay_each(&world, Some(Carrier::Shielded), 1, 1..=1),
            1 => world.chain.mine_empty(1),
            _ => world.chain.mine_synthetic(4),
        };
        let [paid, unpaid] =
            wallets.each_mut().map(|wallet| world.current().sync(wallet, SyncOptions::default()));
        assert_eq!(paid, unpaid);
        assert!(paid.len() <= 7 && paid.iter().all(|seen| seen.sent < 20), "{paid:?}");
    }
    assert_eq!((wallets[0].payments().len(), wallets[0].scanned_through()), (4, Some(100)));
}

#[test]
fn the_range_alone_chooses_the_way_and_a_preview_hides_the_birthday() {
    let world = World::default();
    world.chain.mine_empty(1010);
    pay_each(&world, Some(Carrier::Shielded), 1, 1..=2);
    world.chain.mine_empty(100);
    pay_each(&world, Some(Carrier::Shielded), 1, 1..=1);
    world.chain.mine_empty(1100);
    let seen_for = |number, birthday, mut options: SyncOptions| {
        let mut wallet = Wallet::new(account(number), birthday);
        options.batch = 1;
        (world.current().sync(&mut wallet, options), take_events(&mut wallet))
    };
    // The earlier payments take no place in the batch.
    let (detected, events) = seen_for(1, 1050, oblivious());
    assert_eq!(events, ["paid 1"]);
    assert_eq!(detected, seen_for(2, 1099, oblivious()).0);
    let spans = detected.iter().filter(|seen| seen.route() != "blocks");
    let starts: Vec<_> = spans.filter_map(|seen| seen.path.split_once("?from=")).collect();
    assert!(starts.len() == 6 && starts.iter().all(|(_, rest)| rest.starts_with("1000&")));

    // Three outputs follow the birthday.
    for (download_threshold, way) in [(2, "fetch-details"), (3, "details")] {
        let mut options = SyncOptions::default();
        options.download_threshold = download_threshold;
        let (seen, events) = seen_for(1, 1050, options);
        let mut ways = routes(&seen);
        ways.retain(|route| route.contains("details") || route.contains("digest"));
        assert_eq!((ways, events), (vec![way], vec!["paid 1".into()]));
        assert_eq!(seen, seen_for(2, 1050, options).0);
    }
}
