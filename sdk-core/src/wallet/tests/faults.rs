//! Ways in which a balance could be wrong, each with the right value.

use zcash_address::unified::{Encoding, Fvk, Ivk, Revision, Ufvk, Uitem, Uivk};
use zcash_omr_protocol::{Kind, STALE_SECONDS, routes};
use zcash_protocol::consensus::NetworkType;

use super::{
    app::{App, Meddling},
    chain::{Miner, Out, Tx},
    keys,
    server::Server,
    small, two,
};
use crate::{
    ErrorCode, Keys, Network, Operators,
    Pool::{self, Ironwood, Orchard, Sapling},
    Result, SyncOptions, Wallet,
};

#[track_caller]
fn assert_fails(outcome: Result<()>, code: ErrorCode, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(
        error.code() == code && error.to_string().contains(cause),
        "{:?}: {error}",
        error.code()
    );
}

/// The total, and whether it is final.
fn balance(app: &App) -> (u64, bool) {
    app.wallet.balance().map(|balance| (balance.total, balance.is_final)).unwrap()
}

#[test]
fn payments_with_no_clue_are_found_in_every_pool_with_their_memos() {
    let (mut miner, mut app) = (Miner::new(1), App::new(1));
    for (pool, value) in [(Ironwood, 100_000_000), (Orchard, 20), (Sapling, 3)] {
        miner.pay(pool, value);
    }
    miner.traffic(17, 100);
    app.follow(&miner.chain, SyncOptions::default());
    assert_eq!((balance(&app), app.asked(routes::FETCH_DETAILS)), ((100_000_023, true), 1));
    assert_eq!(app.news(), ["paid 100000000", "paid 20", "paid 3"]);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn hundreds_of_notes_are_spendable_after_every_absence_and_the_largest_have_memos() {
    let (mut miner, mut app) = (Miner::new(2), App::new(1));
    miner.pay_with_clues(Ironwood, 1..201);
    miner.traffic(15, 100);
    app.follow(&miner.chain, SyncOptions::default());
    assert_eq!((balance(&app), app.wallet.gaps()[0].pending_rows), ((20_100, true), Some(72)));
    assert!(
        app.wallet
            .payments()
            .iter()
            .all(|payment| payment.has_details() == (payment.amount() > 72))
    );
    assert_eq!(app.news().iter().filter(|news| news.starts_with("note")).count(), 72);

    miner.pay_with_clues(Ironwood, 201..301);
    miner.traffic(17, 100);
    app.follow(&miner.chain, SyncOptions::default());
    assert_eq!((app.wallet.spendable_notes().len(), app.credited.len()), (300, 228));

    app.follow(&miner.chain, SyncOptions { recover: true, ..SyncOptions::default() });
    assert_eq!((app.wallet.gaps(), app.credited.len()), (vec![], 300));
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_restore_follows_a_chain_of_change_of_any_length() {
    for pool in Pool::ALL {
        let (mut miner, mut app) = (Miner::new(3), App::new(1));
        miner.pay(pool, 100);
        for change in (90..100).rev() {
            let spend = miner.spend(&miner.chain.unspent()[0], change);
            miner.mine(vec![spend]);
            miner.traffic(1, 5);
        }
        app.follow(&miner.chain, SyncOptions { batch: 1, ..small() });
        assert_eq!((balance(&app), app.news()), ((90, true), vec!["paid 100".into()]));
        miner.chain.assert_held_by(&app.wallet);
    }
}

#[test]
fn an_unrelated_chain_erases_nothing_until_a_rescan_asks_for_it() {
    let (mut ours, mut other, mut app) = (Miner::new(4), Miner::new(5), App::new(1));
    ours.pay(Ironwood, 7);
    ours.traffic(3, 2);
    app.follow(&ours.chain, two());
    other.pay(Sapling, 8);
    for length in [1, 4] {
        other.traffic(length, 2);
        for options in [SyncOptions::default(), two(), SyncOptions { scan: 0, ..two() }] {
            let outcome = app.sync([&Server::of(&other.chain); 2], options);
            assert_fails(outcome, ErrorCode::DifferentChain, "rescan");
            ours.chain.assert_held_by(&app.wallet);
        }
    }
    let outcome = app.sync([&Server::of(&other.chain), &Server::of(&ours.chain)], two());
    assert_fails(outcome, ErrorCode::ServersDisagree, "block 4");
    ours.chain.assert_shown_by(&app.wallet);
    assert_eq!(balance(&app), (7, false));

    app.wallet.rescan(1).unwrap();
    app.follow(&other.chain, two());
    assert_eq!(app.news(), ["paid 7", "reorg to 0 dropping 1", "paid 8"]);
    other.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_fork_is_followed_to_a_depth_of_1000_and_no_further() {
    let mut miner = Miner::new(6);
    miner.traffic(2, 0);
    miner.pay(Ironwood, 7);
    let tip = miner.traffic(999, 0);
    let ours = miner.chain.clone();
    for (depth, is_followed) in [(1001, false), (1000, true)] {
        let mut app = App::new(1);
        app.follow(&ours, two());
        miner.chain = ours.up_to(tip - depth);
        miner.traffic(depth as usize + 1, 0);
        let outcome = app.sync([&Server::of(&miner.chain); 2], two());
        assert_eq!(
            outcome.err().map(|error| error.code()),
            (!is_followed).then_some(ErrorCode::DifferentChain)
        );
        if is_followed { &miner.chain } else { &ours }.assert_held_by(&app.wallet);
    }
}

#[test]
fn a_rescan_repeats_no_event_and_keeps_memos_that_no_server_has() {
    let (mut miner, mut app) = (Miner::new(7), App::new(3));
    miner.pay(Orchard, 1);
    miner.traffic(1, 3);
    miner.pay(Sapling, 2);
    miner.traffic(3, 3);
    app.follow(&miner.chain, two());
    assert_eq!(app.news(), ["paid 2"]);

    app.wallet.rescan(1).unwrap();
    assert_eq!((balance(&app), app.wallet.birthday()), ((0, false), 1));
    assert!(!app.wallet.is_blank() && Wallet::new(keys(), 1).is_blank());
    let late = Server { start: 5, ..Server::of(&miner.chain) };
    assert_fails(
        app.sync([&late; 2], SyncOptions::default()),
        ErrorCode::BirthdayTooEarly,
        "starts at 5",
    );
    app.sync([&late, &Server::of(&miner.chain)], small()).unwrap();
    assert_eq!(app.news(), ["note 1"]);
    assert_eq!(
        app.wallet.payments().iter().map(|p| p.has_details()).collect::<Vec<_>>(),
        [false, true]
    );
    miner.chain.assert_held_by(&app.wallet);

    app.follow(&miner.chain, SyncOptions { recover: true, ..two() });
    assert_eq!((app.news(), app.wallet.gaps()), (vec!["paid 1".into()], vec![]));
}

#[test]
fn a_rescan_onto_another_chain_leaves_no_older_note_spendable() {
    let (mut ours, mut other, mut app) = (Miner::new(8), Miner::new(9), App::new(1));
    ours.pay(Ironwood, 7);
    ours.traffic(2, 3);
    app.follow(&ours.chain, two());
    other.pay(Ironwood, 8);
    other.traffic(1002, 0);
    // The wallet keeps no hash so far back, and so cannot tell.
    ours.traffic(1001, 0);
    app.follow(&ours.chain, two());
    app.wallet.rescan(2).unwrap();
    app.follow(&other.chain, two());
    assert_eq!(app.wallet.balance().map(|b| (b.spendable, b.is_final)), Some((0, false)));
}

type Forgery = fn(&mut Miner, &mut Vec<Tx>);

/// Each changes a block whose first transaction pays the account, and whose second spends its note.
pub const FORGERIES: [Forgery; 8] = [
    |miner, txs| txs[0].outputs.insert(0, miner.stranger(Ironwood)),
    |_, txs| txs[0].txid[0] ^= 1,
    |_, txs| txs[0].outputs[0].ciphertext[20] ^= 1,
    |miner, txs| txs[0].outputs[0].commitment = miner.element(),
    |miner, txs| {
        let last = txs.last_mut().unwrap();
        last.sapling_nullifiers.iter_mut().for_each(|nullifier| nullifier[0] ^= 1);
        last.outputs[0] = miner.stranger(last.outputs[0].pool);
    },
    |_, txs| txs.push(txs[0].clone()),
    |_, txs| _ = txs.remove(0),
    |miner, txs| txs[0].outputs.push(miner.clued(Ironwood, 1_000_000)),
];

#[test]
fn nothing_is_taken_from_blocks_that_either_operator_has_altered() {
    let mut miner = Miner::new(10);
    miner.pay(Ironwood, 50);
    miner.traffic(1, 9);
    let (payment, spend) = (miner.payment(Ironwood, 5), miner.spend(&miner.chain.unspent()[0], 40));
    let payment = miner.tx(vec![payment]);
    let height = miner.mine(vec![payment, spend]);
    miner.traffic(2, 3);
    let (chain, honest) = (miner.chain.clone(), Server::of(&miner.chain));
    for (forge, liar) in FORGERIES.into_iter().flat_map(|forge| [(forge, 0), (forge, 1)]) {
        let (mut app, lying) =
            (App::new(1), Server::of(&chain.forged(height, |txs| forge(&mut miner, txs))));
        let mut servers = [&honest; 2];
        servers[liar] = &lying;
        assert_fails(app.sync(servers, small()), ErrorCode::ServersDisagree, "blocks 3 to");
        assert_eq!((balance(&app), app.asked(routes::STATUS)), ((50, false), 3));
        chain.up_to(height - 1).assert_shown_by(&app.wallet);

        app.follow(&chain, small());
        assert_eq!(
            (balance(&app), app.news()),
            ((45, true), vec!["paid 50".into(), "paid 5".into()])
        );
        chain.assert_held_by(&app.wallet);
    }
}

#[test]
fn a_lone_detectors_lies_are_put_right_by_a_rescan() {
    let mut miner = Miner::new(11);
    let (payment, stranger) = (miner.payment(Ironwood, 5), miner.stranger(Ironwood));
    let txs = vec![miner.tx(vec![payment]), miner.tx(vec![stranger])];
    miner.mine(txs);
    let chain = miner.chain.clone();
    let repeated = chain.forged(1, |txs| FORGERIES[5](&mut miner, txs));
    let mut app = App::new(1);
    app.follow(&repeated, SyncOptions::default());
    assert_eq!(balance(&app), (5, true));

    for forge in FORGERIES {
        let mut app = App::new(1);
        app.follow(&chain.forged(1, |txs| forge(&mut miner, txs)), SyncOptions::default());
        app.wallet.rescan(1).unwrap();
        app.follow(&chain, two());
        chain.assert_held_by(&app.wallet);
        assert_eq!(app.news().iter().filter(|news| *news == "paid 5").count(), 1);
    }
}

#[test]
fn a_false_piece_root_or_opening_tree_is_noticed() {
    let mut miner = Miner::new(12);
    miner.traffic(2, 9);
    let outputs = (0..64).map(|_| miner.stranger(Ironwood)).collect();
    let tx = miner.tx(outputs);
    miner.mine(vec![tx]);
    let (chain, honest) = (miner.chain.clone(), Server::of(&miner.chain));
    let outcome = App::new(3).sync_with([&honest; 2], two(), |request, body| {
        if request.path.starts_with(routes::SUMMARY) {
            let mut payload = Kind::Summary.open(body).unwrap().to_vec();
            let last_root = payload.len() - 32;
            payload[last_root] ^= 1;
            *body = Kind::Summary.seal(&payload);
        }
        Meddling::None
    });
    assert_fails(outcome, ErrorCode::ServersDisagree, "ironwood tree");

    let other = Server::of(&chain.forged(1, |txs| FORGERIES[3](&mut miner, txs)).up_to(2));
    let outcome = App::new(3).sync_with([&honest; 2], two(), |request, body| {
        if request.path.ends_with("GetTreeState") && request.body.ends_with(&[2]) {
            *body = other.respond(request).1;
        }
        Meddling::None
    });
    assert_fails(outcome, ErrorCode::ServersDisagree, "ironwood tree");
}

#[test]
fn a_limited_scan_goes_on_from_sync_to_sync() {
    let (mut miner, mut app) = (Miner::new(15), App::new(1));
    for value in 1..4 {
        miner.pay(Orchard, value);
        miner.traffic(1, 6);
    }
    for (height, total, maybe_spent) in [(2, 0, 1), (4, 0, 3), (6, 6, 0)] {
        app.follow(&miner.chain, SyncOptions { scan: 1, ..small() });
        assert_eq!(
            (app.wallet.scanned_through(), balance(&app)),
            (Some(height), (total, height == 6))
        );
        assert_eq!(app.wallet.balance().unwrap().maybe_spent, maybe_spent);
    }
}

#[test]
fn keys_that_show_more_get_their_notes_and_repeat_no_event() {
    let mut miner = Miner::new(16);
    miner.pay(Ironwood, 10);
    miner.pay(Sapling, 200);
    let spend = miner.spend(&miner.chain.unspent()[0], 9);
    miner.mine(vec![spend]);
    let full = Uitem::Data(Fvk::Orchard(keys().orchard_full().unwrap().to_bytes()));
    let incoming = Uitem::Data(Ivk::Orchard(keys().orchard().unwrap().to_bytes()));
    for text in [
        Ufvk::try_from_items(Revision::R0, vec![full]).unwrap().encode(&NetworkType::Regtest),
        Uivk::try_from_items(Revision::R0, vec![incoming]).unwrap().encode(&NetworkType::Regtest),
    ] {
        let lesser = Keys::from_viewing_key(&text).unwrap();
        let mut app = App::around(Wallet::new(lesser.clone(), 1));
        app.follow(&miner.chain, two());
        assert_eq!(app.news(), ["paid 10"]);

        app.wallet = Wallet::restore(keys(), &app.storage).unwrap();
        assert_eq!((app.wallet.payments().len(), balance(&app).1), (1, false));
        app.follow(&miner.chain, two());
        assert_eq!((balance(&app), app.news()), ((209, true), vec!["paid 200".into()]));
        miner.chain.assert_held_by(&app.wallet);

        // Lesser keys that cover nothing cause no second scan.
        let saved = Wallet::restore(lesser, &app.storage).unwrap().save();
        miner.chain.assert_held_by(&Wallet::restore(keys(), &saved).unwrap());
    }
}

#[test]
fn a_server_that_is_behind_is_reported_and_nothing_is_forgotten() {
    let (mut miner, mut app) = (Miner::new(17), App::new(1));
    miner.traffic(2, 1);
    miner.pay(Ironwood, 7);
    miner.traffic(299, 0);
    let (current, behind) = (Server::of(&miner.chain), Server::of(&miner.chain.up_to(2)));
    for (servers, cause) in
        [([&behind, &current], "the detector is stale"), ([&current, &behind], "server is stale")]
    {
        let mut new = App::new(1);
        assert_fails(new.sync(servers, two()), ErrorCode::Stale, cause);
        assert_eq!((balance(&new), new.wallet.scanned_through()), ((0, false), Some(2)));

        app.follow(&miner.chain, two());
        assert_eq!(balance(&app), (7, true));
        assert_fails(app.sync(servers, two()), ErrorCode::Stale, cause);
        assert_eq!(balance(&app), (7, false));
    }
    assert_fails(
        app.sync([&behind; 2], SyncOptions::default()),
        ErrorCode::Stale,
        "behind the wallet at 302",
    );
    assert_fails(App::new(100).sync([&behind; 2], two()), ErrorCode::Stale, "birthday at 100");

    let mut newborn = App::new(3);
    newborn.sync([&behind; 2], two()).unwrap();
    assert_eq!(balance(&newborn), (0, true));
}

#[test]
fn a_node_that_is_still_syncing_gives_no_final_balance() {
    let mut miner = Miner::new(18);
    miner.traffic(2, 0);
    let server = Server { network: Network::Test, ..Server::of(&miner.chain) };
    let (time, keys) = (
        u64::from(miner.chain.tip().mark.time),
        Keys::from_seed(&[1; 32], Network::Test, 0).unwrap(),
    );
    let mut app = App::around(Wallet::new(keys, 1));
    let mut at = |now, is_stale: bool| {
        let outcome = app.sync_with(
            [&server; 2],
            SyncOptions { now, ..SyncOptions::default() },
            |request, body| {
                if request.path == routes::STATUS {
                    *body = String::from_utf8_lossy(body)
                        .replace("false", &is_stale.to_string())
                        .into();
                }
                Meddling::None
            },
        );
        outcome.err().map(|error| (error.code(), balance(&app).1))
    };
    let stale = Some((ErrorCode::Stale, false));
    assert_eq!([at(Some(time + STALE_SECONDS + 1), false), at(None, true)], [stale; 2]);
    assert_eq!([at(Some(time + STALE_SECONDS), true), at(None, false)], [None; 2]);

    let mut regtest = App::new(1);
    regtest.follow(&miner.chain, SyncOptions { now: Some(u64::MAX), ..two() });
    assert_eq!(balance(&regtest), (0, true));
}

#[test]
fn mainnet_takes_no_lone_detector_that_the_app_does_not_trust() {
    let mut wallet = Wallet::new(Keys::from_seed(&[1; 32], Network::Main, 0).unwrap(), 1);
    assert_fails(
        wallet.start_sync(SyncOptions::default(), &mut rand::rng()),
        ErrorCode::InvalidArgument,
        "trust",
    );
    assert!(wallet.request().is_none());
    for operators in [Operators::TrustedDetector, Operators::Two] {
        wallet
            .start_sync(SyncOptions { operators, ..SyncOptions::default() }, &mut rand::rng())
            .unwrap();
    }
}

#[test]
fn a_withheld_memo_is_a_gap_and_delays_no_money() {
    let mut miner = Miner::new(19);
    miner.pay(Ironwood, 7);
    let server = Server::of(&miner.chain);
    for (options, route, kind) in
        [(two(), routes::DETAILS, Kind::Details), (small(), routes::FETCH_DETAILS, Kind::Answer)]
    {
        let mut app = App::new(1);
        let garble = |request: &crate::Request, body: &mut Vec<u8>| {
            if request.path.starts_with(route) {
                *body = kind.seal(
                    &kind.open(body).unwrap().iter().map(|byte| byte ^ 0x55).collect::<Vec<_>>(),
                );
            }
            Meddling::None
        };
        app.sync_with([&server; 2], options, garble).unwrap();
        assert_eq!(
            (balance(&app), app.news()),
            ((7, true), vec!["damage Some(1)".into(), "note 7".into()])
        );
        app.follow(&miner.chain, SyncOptions { recover: true, ..options });
        assert_eq!((app.news(), app.wallet.gaps()), (vec!["paid 7".into()], vec![]));
    }
}

#[test]
fn a_spent_notes_path_is_kept_until_no_reorg_can_need_it() {
    let (mut miner, mut app) = (Miner::new(20), App::new(1));
    miner.pay(Sapling, 7);
    let fork = miner.traffic(4, 30);
    let spend = miner.spend(&miner.chain.unspent()[0], 0);
    miner.mine(vec![spend]);
    miner.traffic(999, 0);
    app.follow(&miner.chain, two());
    let spent = miner.chain.clone();

    let mut reorganised = App::around(Wallet::restore(keys(), &app.storage).unwrap());
    reorganised.storage = app.storage.clone();
    miner.chain = spent.up_to(fork);
    miner.traffic(1001, 0);
    reorganised.follow(&miner.chain, two());
    assert_eq!(balance(&reorganised), (7, true));
    miner.chain.assert_held_by(&reorganised.wallet);

    miner.chain = spent;
    miner.traffic(2, 0);
    app.follow(&miner.chain, two());
    assert!(app.wallet.state().ledger.nodes.0.is_empty());
}

#[test]
fn an_output_that_only_passes_the_filter_is_no_note() {
    let (mut miner, mut app) = (Miner::new(21), App::new(1));
    let outputs = vec![
        Out { pool: Ironwood, ..miner.payment(Orchard, 1) },
        Out { pool: Orchard, ..miner.payment(Ironwood, 2) },
        Out { commitment: miner.element(), ..miner.clued(Ironwood, 3) },
        Out { commitment: miner.element(), ..miner.clued(Sapling, 4) },
        miner.payment(Ironwood, 5),
    ];
    let tx = miner.tx(outputs);
    miner.mine(vec![tx]);
    app.follow(&miner.chain, SyncOptions { download_threshold: 0, ..two() });
    assert_eq!((balance(&app), app.news()), ((5, true), vec!["paid 5".into()]));
}
