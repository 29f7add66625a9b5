//! Accounts whose preview is their ledger.

use zcash_omr_protocol::{Kind, routes};

use super::{
    app::{App, Meddling},
    chain::{Chain, Miner},
    keys, previewing,
    server::Server,
    two,
};
use crate::{Pool::Ironwood, Request, SyncOptions, Wallet};

fn app() -> App {
    App::around(Wallet::new(keys().clue_only().unwrap(), 1))
}

/// The spendable balance, whether it is final, and the first and last block of each gap.
fn standing(app: &App) -> (u64, bool, Vec<[u32; 2]>) {
    let (balance, gaps) = (app.wallet.balance().unwrap(), app.wallet.gaps());
    let gaps = gaps.iter().map(|gap| [gap.from_height, gap.to_height]).collect();
    (balance.spendable, balance.is_final, gaps)
}

#[track_caller]
fn recover(app: &mut App, chain: &Chain) {
    app.follow(chain, SyncOptions { recover: true, ..previewing() });
    assert_eq!(app.asked(routes::DIGEST), 0);
    app.reopen();
}

/// Fills the page that the chain's last blocks are in, and so ends it.
fn end_page(miner: &mut Miner) -> u32 {
    let outputs = miner.chain.tip().mark.outputs() as usize;
    miner.traffic(1, 24 - outputs % 24)
}

#[test]
fn the_preview_is_final_and_raises_the_events_and_only_short_ranges_are_scanned() {
    let (mut miner, mut app) = (Miner::new(1), app());
    miner.pay_with_clues(Ironwood, [100, 3]);
    end_page(&mut miner);
    miner.send_from(100, 90);
    miner.send_from(3, 0);
    app.follow(&miner.chain, previewing());
    assert_eq!(
        (app.news(), app.asked(routes::SUMMARY)),
        (vec!["paid 100".into(), "paid 3".into()], 0)
    );
    miner.chain.assert_held_by(&app.wallet);

    for (value, options, pages) in [(5, two(), 1), (6, previewing(), 0), (7, two(), 1)] {
        miner.pay_with_clues(Ironwood, [value]);
        miner.traffic(1, 20);
        app.reopen();
        app.follow(&miner.chain, options);
        assert_eq!(
            (app.news(), app.asked(routes::SUMMARY)),
            (vec![format!("paid {value}")], pages)
        );
        miner.chain.assert_held_by(&app.wallet);
    }
}

#[test]
fn too_many_matches_or_tags_are_a_gap_and_recovery_sees_the_later_spends() {
    let (mut miner, mut app) = (Miner::new(2), app());
    miner.pay_with_clues(Ironwood, [10, 20, 30, 40, 50, 60]);
    let first_end = end_page(&mut miner);
    for (value, change) in [(30, 3), (40, 4), (50, 5)] {
        miner.send_from(value, change);
    }
    let second_end = end_page(&mut miner);
    miner.send_from(10, 1);
    miner.send_from(3, 2);
    app.follow(&miner.chain, previewing());
    let news = ["overflow Some(2)", "overflow Some(1)", "paid 30", "paid 40", "paid 50", "paid 60"];
    assert_eq!(app.news(), news);
    assert_eq!(standing(&app), (72, false, vec![[1, first_end], [first_end + 1, second_end]]));

    // Neither later syncs nor their scans close them.
    miner.traffic(1, 3);
    app.follow(&miner.chain, two());
    assert_eq!(standing(&app).2.len(), 2);
    recover(&mut app, &miner.chain);
    assert_eq!(app.news(), ["paid 10", "paid 20"]);
    assert_eq!(standing(&app), (92, false, vec![[first_end + 1, second_end]]));
    recover(&mut app, &miner.chain);
    assert_eq!((app.news().len(), app.wallet.gaps()), (0, vec![]));
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_spend_with_no_tagged_change_is_a_gap_and_so_is_the_next_that_it_uncovers() {
    let (mut miner, mut app) = (Miner::new(3), app());
    miner.pay_with_clues(Ironwood, [100, 7]);
    miner.spend_from(100, 90);
    let first_end = end_page(&mut miner);
    let last = miner.spend_from(90, 80);
    app.follow(&miner.chain, previewing());
    assert_eq!(app.news(), ["overflow None", "paid 100", "paid 7"]);
    assert_eq!(standing(&app), (7, false, vec![[1, first_end]]));
    recover(&mut app, &miner.chain);
    assert_eq!(app.news(), ["overflow None"]);
    assert_eq!(standing(&app), (7, false, vec![[first_end + 1, last]]));
    recover(&mut app, &miner.chain);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn recovering_one_gap_leaves_all_of_another_that_began_before_it() {
    let (mut miner, mut app) = (Miner::new(11), app());
    miner.pay_with_clues(Ironwood, [100, 50]);
    for (value, change) in [(100, 90), (90, 80), (50, 40)] {
        miner.spend_from(value, change);
        app.follow(&miner.chain, previewing());
    }
    recover(&mut app, &miner.chain);
    assert_eq!(standing(&app).2, [[4, 4], [3, 4]]);
    recover(&mut app, &miner.chain);
    assert_eq!(standing(&app), (40, false, vec![[3, 4]]));
    recover(&mut app, &miner.chain);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_memo_that_was_due_before_a_reorg_is_fetched_before_the_next_preview() {
    let (mut miner, mut app) = (Miner::new(12), app());
    let fork = miner.pay_with_clues(Ironwood, [7]);
    miner.traffic(1, 3);
    let cancel = |request: &Request, _: &mut Vec<u8>| {
        if request.path.starts_with(routes::DETAILS) { Meddling::Cancel } else { Meddling::None }
    };
    app.sync_with([&Server::of(&miner.chain); 2], two(), cancel).unwrap();
    miner.chain = miner.chain.up_to(fork);
    miner.traffic(2, 3);
    app.follow(&miner.chain, previewing());
    assert_eq!(app.news(), ["reorg to 1 dropping 0", "paid 7"]);
}

#[test]
fn a_witness_that_fails_is_a_gap() {
    let mut miner = Miner::new(4);
    miner.pay_with_clues(Ironwood, [100]);
    let (before, last) = (miner.chain.clone(), miner.pay_with_clues(Ironwood, [7]));
    let chain = miner.chain.clone();
    let liar = Server::of(&chain.forged(1, |txs| txs[0].outputs[0].commitment = miner.element()));
    for is_garbled in [false, true] {
        let mut app = app();
        app.follow(&before, two());
        let lie = |request: &Request, body: &mut Vec<u8>| {
            if request.path.starts_with(routes::FETCH_PIECES) {
                let garbled = Kind::Answer.seal(&vec![1; body.len() - Kind::OVERHEAD]);
                *body = if is_garbled { garbled } else { liar.respond(request).1 };
            }
            Meddling::None
        };
        app.sync_with([&Server::of(&chain); 2], previewing(), lie).unwrap();
        assert_eq!(app.news(), ["paid 100", "damage None"]);
        assert_eq!(standing(&app), (0, false, vec![[last, last]]));
        recover(&mut app, &chain);
        assert_eq!(app.news(), ["paid 7"]);
        chain.assert_held_by(&app.wallet);
    }
}

#[test]
fn a_note_that_has_lost_its_path_gets_a_gap_of_its_own() {
    let (mut miner, mut app) = (Miner::new(5), app());
    miner.pay_with_clues(Ironwood, [100]);
    miner.traffic(1, 9);
    app.follow(&miner.chain, previewing());
    app.wallet.state().ledger.nodes.0.remove_where(|_, _| true);
    app.follow(&miner.chain, previewing());
    assert_eq!(
        (app.news(), standing(&app)),
        (vec!["paid 100".into(), "damage None".into()], (0, false, vec![[1, 2]]))
    );
    recover(&mut app, &miner.chain);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_recovery_that_is_cut_off_never_counts_too_much_and_is_finished_later() {
    let mut miner = Miner::new(6);
    miner.pay_with_clues(Ironwood, [1000, 2, 3, 4, 5]);
    end_page(&mut miner);
    miner.traffic(1, 24);
    miner.send_from(1000, 900);
    let (server, mut app) = (Server::of(&miner.chain), app());
    app.follow(&miner.chain, previewing());
    let mut pages = 0;
    let cancel = |request: &Request, _: &mut Vec<u8>| {
        pages += usize::from(request.path.starts_with(routes::PAGE));
        if pages == 2 { Meddling::Cancel } else { Meddling::None }
    };
    app.sync_with([&server; 2], SyncOptions { recover: true, ..previewing() }, cancel).unwrap();
    let balance = app.wallet.balance().unwrap();
    assert!(balance.total <= 914 && balance.maybe_spent >= 1000 && !balance.is_final);
    app.reopen();
    app.follow(&miner.chain, previewing());
    assert_eq!((app.asked(routes::DIGEST), app.asked(routes::SUMMARY)), (0, 0));
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_reorg_drops_a_previewed_payment_and_reports_it() {
    let (mut miner, mut app) = (Miner::new(7), app());
    let fork = miner.pay_with_clues(Ironwood, [100]);
    miner.pay_with_clues(Ironwood, [7]);
    miner.send_from(100, 90);
    app.follow(&miner.chain, previewing());
    miner.chain = miner.chain.up_to(fork);
    miner.traffic(3, 5);
    app.follow(&miner.chain, previewing());
    assert_eq!(app.news(), ["paid 100", "paid 7", "reorg to 1 dropping 1"]);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn blocks_from_before_the_detectors_first_are_scanned() {
    let (mut miner, mut app) = (Miner::new(8), app());
    miner.pay_with_clues(Ironwood, [100, 7]);
    let start = miner.send_from(100, 90);
    let (late, whole) = (Server { start, ..Server::of(&miner.chain) }, Server::of(&miner.chain));
    app.sync([&late, &whole], previewing()).unwrap();
    assert_eq!((standing(&app).0, app.asked(routes::SUMMARY)), (97, 0));
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn without_the_option_it_scans_what_it_had_skipped_and_repeats_no_event() {
    let (mut miner, mut app) = (Miner::new(9), app());
    miner.pay_with_clues(Ironwood, [1]);
    app.follow(&miner.chain, two());
    miner.pay_with_clues(Ironwood, [20]);
    miner.pay(Ironwood, 300);
    app.follow(&miner.chain, previewing());
    assert_eq!((standing(&app), app.news().len()), ((21, true, vec![]), 2));

    app.wallet = Wallet::restore(keys(), &app.storage).unwrap();
    assert_eq!((app.wallet.scanned_through(), standing(&app).1), (Some(1), false));
    app.follow(&miner.chain, previewing());
    assert_eq!((app.preview.unwrap().spendable, app.news()), (21, vec!["paid 300".into()]));
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn with_the_option_an_ordinary_wallets_preview_is_not_taken_for_the_ledger() {
    let (mut miner, mut app) = (Miner::new(10), App::new(1));
    miner.pay(Ironwood, 100);
    miner.traffic(3, 8);
    miner.send_from(100, 90);
    app.follow(&miner.chain, SyncOptions { scan: 1, ..previewing() });
    assert_eq!(app.wallet.balance().unwrap().maybe_spent, 100);
    app.wallet = Wallet::restore(keys().clue_only().unwrap(), &app.storage).unwrap();
    miner.traffic(1, 3);
    app.follow(&miner.chain, previewing());
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_rescan_keeps_a_payment_that_came_with_no_clue() {
    let (mut miner, mut app) = (Miner::new(90), app());
    miner.pay(Ironwood, 5);
    app.follow(&miner.chain, two());
    miner.pay_with_clues(Ironwood, [7]);
    app.wallet.rescan(1).unwrap();
    app.follow(&miner.chain, previewing());
    miner.chain.assert_held_by(&app.wallet);
    assert_eq!(app.news(), ["paid 5", "paid 7"]);
}
