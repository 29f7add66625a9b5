//! Balance, history and spendable notes.

use zcash_keys::keys::UnifiedSpendingKey;
use zcash_omr::{Carrier, Keys, Request, SyncOptions, Wallet};
use zcash_omr_tests::{spending::*, *};

use crate::{
    lies::{Forgery, Replica},
    routes,
    story::{Story, pay_each},
    take_events, take_sorted_events, total,
};

fn state(wallet: &Wallet) -> (u64, u64, usize, bool) {
    let balance = wallet.balance().unwrap();
    (balance.total, balance.spendable, balance.pending_notes, balance.is_final)
}

#[test]
fn from_the_seed_alone_it_is_right() {
    let story = Story::usual();
    let mut wallet = Wallet::new(account(1), 1);
    story.world.detector.sync(&mut wallet, tracking());
    assert_eq!(story.assert_right(&wallet), 470);
    assert_eq!(wallet.balance().map(|b| [b.sapling, b.orchard, b.ironwood]), Some([7, 0, 463]));
    assert_eq!(take_sorted_events(&mut wallet), ["paid 100", "paid 200", "paid 300"]);
    let history = wallet.history();
    let amounts: Vec<_> =
        history.iter().map(|entry| (entry.received, entry.change, entry.spent)).collect();
    assert_eq!(amounts, [(300, 0, 0), (300, 0, 0), (0, 290, 300), (0, 170, 290)]);
    for entry in history {
        let block = story.world.rpc().block(entry.height).unwrap();
        assert_eq!(entry.txid, Some(block.vtx().last().txid().to_string()));
    }
    story.assert_same(&wallet);
    story.assert_same(&Wallet::restore(account(1), &wallet.save()).unwrap());

    let mut empty = Wallet::new(account(2), 1);
    story.world.detector.sync(&mut empty, tracking());
    assert_eq!(state(&empty), (0, 0, 0, true));
}

#[test]
fn following_the_tip_and_a_reorg_need_no_private_query() {
    let mut story = Story::usual();
    story.assert_right(&story.wallet);
    // The second spend is undone: by a chain that is only shorter, and then by a longer one.
    story.world.chain.rewind(4);
    for (empty, synthetic) in [(1, 0), (3, 0), (0, 21)] {
        story.world.chain.mine_empty(empty);
        story.world.chain.mine_synthetic(synthetic);
        assert!(story.follow().iter().all(|seen| seen.sent == seen.arguments.len()));
        assert_eq!(story.assert_right(&story.wallet), 590);
    }
}

#[test]
fn a_sync_that_is_cut_off_at_any_request_ends_right() {
    let story = Story::usual();
    let detector = &story.world.detector;
    let mut wallet = Wallet::new(account(1), 1);
    wallet.start_sync(tracking(), &mut rand::rng()).unwrap();
    let mut saves = Vec::new();
    while let Some(request) = wallet.request() {
        saves.push(wallet.save());
        let (status, body) = detector.answer(request);
        wallet.respond(status, &body).unwrap();
    }
    saves.dedup();
    assert!(saves.len() >= 2);
    for saved in saves {
        let mut wallet = Wallet::restore(account(1), &saved).unwrap();
        assert!(!total(&wallet).1);
        detector.sync(&mut wallet, tracking());
        story.assert_same(&wallet);
        assert_eq!(take_sorted_events(&mut wallet), ["paid 100", "paid 200", "paid 300"]);
    }
}

#[test]
fn a_spend_that_is_mined_after_the_syncs_tip_is_not_yet_one() {
    let story = Story::usual();
    let mut later = Some(spend((&story.wallet, 1, &story.world.rpc()), &[300], [1, 0], 2));
    let overtake = |_: &Request, _: &mut Vec<u8>| {
        if let Some(later) = later.take() {
            story.world.chain.mine(vec![later]);
            story.world.current();
        }
    };
    let mut wallet = Wallet::new(account(1), 1);
    story.world.detector.sync_with(&mut wallet, tracking(), overtake).unwrap();
    assert_eq!(
        (state(&wallet), anchored_notes(&wallet, &story.world.rpc()).len()),
        ((470, 470, 0, true), 3)
    );
    story.world.detector.sync(&mut wallet, SyncOptions::default());
    assert_eq!(story.assert_right(&wallet), 469);
}

#[test]
fn a_scan_of_whole_pages_follows_a_preview_and_fills_its_gap() {
    let (mut story, address) = (Story::new(), account(1).address(0).unwrap());
    story.pay(None, &[(&address, 1000), (&sapling_address(1), 200)]);
    story.pay(Some(Carrier::Shielded), &[(&address, 30), (&address, 4)]);
    let spending = spend((&story.wallet, 1, &story.world.rpc()), &[1000], [1, 0], 2);
    story.world.chain.mine_synthetic(8300);
    story.world.chain.mine(vec![spending]);

    let (detector, mut wallet, mut options) =
        (story.world.current(), Wallet::new(account(1), 1), oblivious());
    options.batch = 1;
    detector.sync(&mut wallet, options);
    let tip = Some(story.world.chain.height());
    assert_eq!(
        (wallet.detected_through(), wallet.scanned_through(), wallet.gaps().len()),
        (tip, None, 1)
    );
    assert!(!total(&wallet).1 && !wallet.payments()[0].is_scanned());

    options.scan = 1;
    let seen = detector.sync(&mut wallet, options);
    assert_eq!(routes(&seen).iter().filter(|&&route| route == "GetBlockRange").count(), 1);
    assert!(wallet.scanned_through().is_some() && wallet.scanned_through() < tip);
    assert_eq!((amounts(&wallet), total(&wallet).1), (vec![4, 30, 200, 1000], false));
    detector.sync(&mut wallet, options);
    assert_eq!((wallet.gaps(), story.assert_right(&wallet)), (vec![], 1233));
    assert!(wallet.payments().iter().all(|payment| payment.is_scanned()));
    assert_eq!(
        take_events(&mut wallet).iter().filter(|event| event.starts_with("paid")).count(),
        4
    );
}

#[test]
fn an_incoming_viewing_key_has_no_balance_until_the_seed_opens_its_state() {
    let story = Story::usual();
    let network = demo_chain::REGTEST;
    let seed = UnifiedSpendingKey::from_seed(&network, &[1; 32], Default::default());
    let full = seed.unwrap().to_unified_full_viewing_key();
    let texts = [full.to_unified_incoming_viewing_key().encode(&network), full.encode(&network)];
    let [incoming, full] = texts.map(|text| Keys::from_viewing_key(&text.unwrap()).unwrap());

    let mut wallet = Wallet::new(incoming, 1);
    story.world.detector.sync(&mut wallet, SyncOptions::default());
    assert_eq!((wallet.balance(), wallet.spendable_notes()), (None, vec![]));
    assert_eq!((wallet.scanned_through(), take_events(&mut wallet).len()), (Some(6), 3));
    // That scan could not see change, so it does not count.
    let mut wallet = Wallet::restore(full, &wallet.save()).unwrap();
    assert_eq!((wallet.scanned_through(), amounts(&wallet)), (None, vec![100, 200, 300]));
    assert!(matches!(state(&wallet), (_, 0, _, false)));
    story.world.detector.sync(&mut wallet, SyncOptions::default());
    story.assert_same(&wallet);
    assert_eq!(wallet.events(), []);
}

#[test]
fn a_note_that_a_lone_detector_repeats_counts_once() {
    let world = World::default();
    pay_each(&world, Some(Carrier::Shielded), 1, 5..=5);
    let liar = Replica::forged(&world, 1, Forgery::Repeated);
    for options in [SyncOptions::default(), oblivious()] {
        let mut wallet = Wallet::new(account(1), 1);
        liar.sync(&mut wallet, options);
        assert_eq!((total(&wallet).0, amounts(&wallet)), (5, vec![5]));
        assert_eq!(take_events(&mut wallet), ["paid 5"]);
    }
}
