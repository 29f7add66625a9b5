//! With default options and one detector, the balance is right, or the wallet says that it may not be.

use std::time::{SystemTime, UNIX_EPOCH};

use zcash_address::unified::{Encoding, Fvk, Revision, Ufvk, Uitem};
use zcash_omr::{Carrier, ErrorCode, Keys, Network, SyncOptions, Wallet};
use zcash_omr_protocol::{Detail, STALE_SECONDS};
use zcash_omr_tests::*;
use zcash_protocol::consensus::NetworkType;

use crate::{
    lies::{Forgery, Replica, alter_details},
    story::{Story, assert_holds, assert_right, pay_each},
    take_events, take_sorted_events, total,
};

const ZEC: u64 = 100_000_000;
/// More actions than a wallet downloads whole by default.
const ABSENCE: usize = 1700;

fn sync(detector: &Client, wallet: &mut Wallet) -> Trace {
    Servers::one(detector).sync(wallet, SyncOptions::default())
}

fn failure(detector: &Client, wallet: &mut Wallet) -> ErrorCode {
    let trace = Servers::one(detector).sync_with(wallet, SyncOptions::default(), |_, _| ());
    trace.outcome.unwrap_err().code()
}

#[test]
fn a_payment_with_no_clue_is_found_after_an_absence_with_its_memo() {
    let (world, mut wallet) = (World::default(), Wallet::new(account(1), 1));
    pay_each(&world, None, 1, ZEC..=ZEC);
    world.chain.mine_synthetic(ABSENCE);
    let trace = sync(world.current(), &mut wallet);
    assert_eq!(["digest", "details", "fetch-details"].map(|route| trace.count(route)), [0, 0, 1]);
    assert_eq!(assert_right(&world, 1, &wallet), ZEC);
    assert_eq!(wallet.payments()[0].memo().text(), Some("100000000"));
    assert_eq!(take_events(&mut wallet), ["paid 100000000"]);
}

#[test]
fn all_of_200_payments_count_and_the_largest_get_their_memos_first() {
    let (world, mut wallet) = (World::default(), Wallet::new(account(1), 1));
    pay_each(&world, Some(Carrier::Shielded), 1, 1..=200);
    world.chain.mine_synthetic(ABSENCE);
    sync(world.current(), &mut wallet);
    assert_holds(&world, &wallet, 20_100);
    assert_eq!(amounts(&wallet), (1..=200).collect::<Vec<_>>());

    // One private fetch has room for 128 memos.
    for payment in wallet.payments() {
        let memo = (payment.amount() > 72).then(|| payment.amount().to_string());
        assert_eq!(
            (payment.has_details(), payment.memo().text()),
            (memo.is_some(), memo.as_deref())
        );
    }
    let event = |amount| format!("{} {amount}", if amount > 72 { "paid" } else { "note" });
    let mut expected: Vec<_> = (1..=200).map(event).chain(["overflow Some(72)".into()]).collect();
    expected.sort();
    assert_eq!(take_sorted_events(&mut wallet), expected);
}

#[test]
fn all_of_300_notes_are_spendable_after_each_absence() {
    let (world, mut wallet) = (World::default(), Wallet::new(account(1), 1));
    pay_each(&world, None, 1, 1..=300);
    for absence in [0, ABSENCE, ABSENCE] {
        world.chain.mine_synthetic(absence);
        wallet = Wallet::restore(account(1), &wallet.save()).unwrap();
        sync(world.current(), &mut wallet);
        assert_eq!(wallet.spendable_notes().len(), 300);
        assert_eq!(wallet.balance().unwrap().spendable, 45_150);
    }
    assert_holds(&world, &wallet, 45_150);
}

#[test]
fn a_restore_follows_a_chain_of_spends_to_its_end() {
    let mut story = Story::new();
    story.pay(Some(Carrier::Shielded), &[(&account(1).address(0).unwrap(), 1000)]);
    let txids: Vec<_> = (0..6).map(|spent| story.spend(&[1000 - spent], [1, 0])).collect();
    story.world.chain.mine_synthetic(ABSENCE);
    let mut restored = Wallet::new(account(1), 1);
    sync(story.world.current(), &mut restored);
    assert_holds(&story.world, &restored, 994);
    let spends = restored.history().into_iter().skip(1);
    assert!(spends.map(|entry| entry.txid.unwrap()).eq(txids));
}

#[test]
fn a_detector_on_an_unrelated_chain_erases_nothing() {
    let mut story = Story::usual();
    let (saved, events) = (story.wallet.save(), story.wallet.events());
    let unrelated = World::default();
    pay_each(&unrelated, None, 1, 5..=5);
    // Its chain is shorter than the wallet's, then as long, then longer.
    for blocks in [2, 3, 10] {
        unrelated.chain.mine_empty(blocks);
        let mut wallet = Wallet::restore(account(1), &saved).unwrap();
        assert_eq!(failure(unrelated.current(), &mut wallet), ErrorCode::DifferentChain);
        assert_eq!((total(&wallet).0, wallet.events()), (470, events.clone()));
        let mut wallet = Wallet::restore(account(1), &wallet.save()).unwrap();
        sync(&story.world.detector, &mut wallet);
        story.assert_same(&wallet);
    }

    story.wallet.rescan(1).unwrap();
    sync(&unrelated.detector, &mut story.wallet);
    assert_eq!(assert_right(&unrelated, 1, &story.wallet), 5);
    assert_eq!(amounts(&story.wallet), [5]);
}

#[test]
fn an_altered_download_changes_no_money_and_an_honest_one_gives_the_memos() {
    let story = Story::usual();
    let changes: [fn(&mut Detail); 5] = [
        |detail| detail.record.position += 1,
        |detail| detail.record.txid[0] ^= 1,
        |detail| detail.record.nullifier[0] ^= 1,
        |detail| detail.record.ciphertext[20] ^= 1,
        |detail| detail.record.ciphertext[100] ^= 1,
    ];
    let each = changes.map(|change| move |all: &mut [Detail]| all.iter_mut().for_each(change));
    let repeat = |all: &mut [Detail]| {
        let (first, rest) = all.split_at_mut(7);
        rest[..7].clone_from_slice(first);
    };
    let lies = each.iter().map(|lie| lie as &dyn Fn(&mut [Detail])).chain([&repeat as _]);
    let mut recover = SyncOptions::default();
    recover.recover = true;
    for lie in lies {
        let (mut wallet, servers) =
            (Wallet::new(account(1), 1), Servers::one(&story.world.detector));
        let trace = servers.sync_with(&mut wallet, SyncOptions::default(), alter_details(lie));
        assert_eq!((trace.count("details"), trace.outcome), (1, Ok(())));
        assert_eq!(wallet.balance(), story.wallet.balance());
        assert_eq!(wallet.history(), story.wallet.history());
        servers.sync(&mut wallet, recover);
        story.assert_same(&wallet);
        let events = take_sorted_events(&mut wallet);
        let paid = events.iter().filter(|event| event.starts_with("paid"));
        assert!(paid.eq(["paid 100", "paid 200", "paid 300"]), "{events:?}");
    }
}

#[test]
fn an_honest_scan_puts_right_what_a_forged_preview_gave() {
    let story = Story::usual();
    for forgery in Forgery::ALL {
        let mut wallet = Replica::forged(&story.world, 1, forgery).detect(account(1));
        // A Sapling note that a tree has twice is two notes, with a nullifier each. No action's is.
        let mut listed = amounts(&wallet);
        listed.dedup_by(|later, earlier| [*later, *earlier] == [200; 2]);
        assert!(listed.is_sorted_by(|a, b| a < b), "{forgery:?} gave {listed:?}");
        assert!(!total(&wallet).1);
        sync(&story.world.detector, &mut wallet);
        story.assert_same(&wallet);
    }
}

#[test]
fn a_rescan_puts_right_what_a_forged_scan_gave() {
    let story = Story::usual();
    for forgery in Forgery::ALL {
        let mut wallet = Wallet::new(account(1), 1);
        let liar = Replica::forged(&story.world, 4, forgery);
        sync(&liar, &mut wallet);
        wallet.rescan(4).unwrap();
        sync(&story.world.detector, &mut wallet);
        story.assert_same(&wallet);
    }
}

#[test]
fn the_seed_finds_the_sapling_notes_that_an_orchard_key_could_not() {
    let story = Story::usual();
    let key = account(1).orchard_full().unwrap().to_bytes();
    let key = Ufvk::try_from_items(Revision::R0, vec![Uitem::Data(Fvk::Orchard(key))]).unwrap();
    let keys = Keys::from_viewing_key(&key.encode(&NetworkType::Regtest)).unwrap();
    let mut wallet = Wallet::new(keys, 1);
    sync(&story.world.detector, &mut wallet);
    assert_eq!(total(&wallet), (463, true));
    assert_eq!(take_events(&mut wallet), ["paid 100", "paid 300"]);

    let mut wallet = Wallet::restore(account(1), &wallet.save()).unwrap();
    assert!(!total(&wallet).1);
    sync(&story.world.detector, &mut wallet);
    story.assert_same(&wallet);
    assert_eq!(wallet.balance().unwrap().sapling, 7);
    assert_eq!(take_events(&mut wallet), ["paid 200"]);
}

#[test]
fn a_node_that_has_not_reached_the_birthday_gives_no_final_balance() {
    let world = World::default();
    let birthday = 1 + world.chain.mine_empty(20);
    pay_each(&world, None, 1, 5..=5);
    let mut wallet = Wallet::new(account(1), birthday);
    let syncing = Replica::behind(&world, 10, Network::Regtest);
    assert_eq!((failure(&syncing, &mut wallet), total(&wallet)), (ErrorCode::Stale, (0, false)));
    sync(world.current(), &mut wallet);
    assert_eq!(assert_right(&world, 1, &wallet), 5);
}

#[test]
fn a_tip_that_is_far_behind_the_clock_gives_no_final_balance() {
    let world = World::default();
    pay_each(&world, None, 1, 5..=5);
    // Testnet has regtest's keys, and there the clock is compared.
    let detector = Replica::behind(&world, 1, Network::Test);
    let mut wallet = Wallet::new(Keys::from_seed(&[1; 32], Network::Test, 0).unwrap(), 1);
    let (mined, mut options) = (u64::from(detector.status().tip_time), SyncOptions::default());
    options.now = Some(mined + STALE_SECONDS + 1);
    let error = detector.sync_with(&mut wallet, options, |_, _| ()).unwrap_err();
    assert_eq!((error.code(), total(&wallet)), (ErrorCode::Stale, (5, false)));
    options.now = Some(mined + 60);
    detector.sync(&mut wallet, options);
    assert_eq!(total(&wallet), (5, true));
    // The chain is too short to have an anchor, and the note only waits for more blocks.
    assert_eq!(wallet.balance().map(|b| (b.confirming, b.pending_notes)), Some((5, 0)));

    options.now = Some(SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 86_400);
    let mut on_regtest = Wallet::new(account(1), 1);
    world.current().sync(&mut on_regtest, options);
    assert_eq!(total(&on_regtest), (5, true));
}

#[test]
fn a_server_300_blocks_behind_the_wallet_is_reported_and_erases_nothing() {
    let (world, mut wallet) = (World::default(), Wallet::new(account(1), 1));
    pay_each(&world, None, 1, 5..=5);
    world.chain.mine_empty(299);
    let tip = pay_each(&world, None, 1, 6..=6);
    sync(world.current(), &mut wallet);
    let behind = Replica::behind(&world, tip - 300, Network::Regtest);
    assert_eq!((failure(&behind, &mut wallet), total(&wallet)), (ErrorCode::Stale, (11, false)));
    assert_eq!(wallet.scanned_through(), Some(tip));
    sync(&world.detector, &mut wallet);
    assert_holds(&world, &wallet, 11);
    assert_eq!(take_events(&mut wallet), ["paid 5", "paid 6"]);
}
