//! The preview of an account that also scans, or whose app does.

use zcash_address::unified::{Encoding, Fvk, Ivk, Revision, Ufvk, Uitem, Uivk};
use zcash_omr_protocol::{Kind, routes};
use zcash_protocol::consensus::NetworkType;

use super::{
    app::{App, Meddling},
    chain::{Chain, Miner, Out},
    keys, previewing, previewing_at_once,
    server::Server,
    two,
};
use crate::{
    Balance, ErrorCode, Keys, Network, Part,
    Pool::{self, Ironwood, Orchard, Sapling},
    Progress, Request, SyncOptions, Wallet,
};

/// The total, what can be spent, and what may be spent already.
fn amounts(balance: Balance) -> [u64; 3] {
    [balance.total, balance.spendable, balance.maybe_spent]
}

/// Fails unless the wallet can spend just this much at the chain's tip.
#[track_caller]
fn assert_spendable(app: &App, chain: &Chain, value: u64) {
    let notes = app.wallet.spendable_notes();
    chain.assert_can_spend(&notes);
    assert_eq!(notes.iter().map(|note| note.payment().amount()).sum::<u64>(), value);
}

/// Payments of 100, 20 and 3, and then spends of the first two, with the traffic to fill a few pages.
fn story(seed: u64) -> Miner {
    let mut miner = Miner::new(seed);
    miner.pay_with_clues(Ironwood, [100, 3]);
    miner.pay_with_clues(Sapling, [20]);
    miner.traffic(3, 7);
    miner.send_from(100, 90);
    miner.traffic(3, 7);
    miner.send_from(20, 15);
    miner.traffic(1, 5);
    miner
}

#[test]
fn a_restore_can_spend_the_end_of_a_chain_of_change_before_any_block_is_scanned() {
    let (mut miner, mut app) = (Miner::new(1), App::new(3));
    miner.traffic(2, 40);
    miner.pay_with_clues(Ironwood, [100]);
    miner.pay_with_clues(Sapling, [7]);
    for change in (90..100).rev() {
        miner.send_from(change + 1, change);
        miner.traffic(1, 9);
    }
    let balance = app.follow_preview(&miner.chain, previewing_at_once());
    assert_eq!((amounts(balance), balance.is_final), ([97, 97, 0], false));
    assert_eq!((app.wallet.scanned_through(), app.asked(routes::SUMMARY)), (None, 0));
    app.reopen();
    assert_spendable(&app, &miner.chain, 97);
    assert_eq!((app.wallet.history(), app.news().len()), (miner.chain.previewed_history(), 0));
    assert!(app.wallet.payments().iter().all(|paid| paid.has_details() && !paid.is_scanned()));

    app.follow(&miner.chain, previewing_at_once());
    assert_eq!(
        (app.news(), app.asked(routes::DIGEST)),
        (vec!["paid 100".into(), "paid 7".into()], 0)
    );
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_preview_that_is_cut_off_between_pages_shows_nothing_and_goes_on_from_there() {
    let (chain, mut app) = (story(2).chain, App::new(1));
    let mut pages = 0;
    while app.preview.is_none() {
        assert_eq!(amounts(app.wallet.balance().unwrap()), [0; 3]);
        assert_eq!((app.wallet.payments().len(), app.wallet.history().len()), (0, 0));
        assert_eq!(app.wallet.detected_through(), None);
        let covered = app.wallet.state().ledger.coverage.cursor().height;
        let mut has_saved = false;
        let kill = |request: &Request, _: &mut Vec<u8>| {
            let from =
                request.path.strip_prefix("/v2/page?from=").and_then(|rest| rest.split('&').next());
            has_saved |=
                from.is_some_and(|from| from.parse::<u32>().unwrap() > u32::from(covered) + 1);
            if has_saved || request.path.starts_with(routes::SUMMARY) {
                Meddling::Kill
            } else {
                Meddling::None
            }
        };
        app.sync_with([&Server::of(&chain); 2], previewing(), kill).unwrap();
        pages += 1;
    }
    assert_eq!((pages, amounts(app.wallet.balance().unwrap())), (3, [108, 108, 0]));
    assert_spendable(&app, &chain, 108);
    assert_eq!(app.wallet.history(), chain.previewed_history());
}

#[test]
fn a_note_that_only_the_scan_finds_is_not_counted_beside_its_change() {
    let (mut miner, mut app) = (Miner::new(3), App::new(1));
    miner.pay(Ironwood, 100);
    miner.pay(Sapling, 5);
    miner.pay_with_clues(Ironwood, [2]);
    miner.traffic(10, 8);
    miner.send_from(100, 90);
    let options = SyncOptions { scan: 40, ..previewing() };
    app.follow(&miner.chain, options);
    assert_eq!(amounts(app.preview.unwrap()), [92, 92, 0]);
    assert_eq!(amounts(app.wallet.balance().unwrap()), [92, 92, 105]);
    assert_spendable(&app, &miner.chain, 92);

    app.follow(&miner.chain, previewing());
    assert!(!app.shown.is_empty() && app.shown.iter().all(|&total| total == 92));
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn older_notes_stay_spendable_unless_another_wallet_has_spent_them() {
    let (mut miner, mut app) = (Miner::new(4), App::new(1));
    for (pool, value) in Pool::ALL.into_iter().zip([1, 10, 100]) {
        miner.pay(pool, value);
        miner.pay(pool, 2 * value);
    }
    miner.traffic(1, 20);
    app.follow(&miner.chain, two());
    for value in [2, 20, 200] {
        miner.spend_from(value, value + 1);
    }
    miner.traffic(2, 100);
    // Past the end of a shard, and of the next.
    let outputs = (0..2100).map(|_| miner.stranger(Ironwood)).collect();
    let tx = miner.tx(outputs);
    miner.mine(vec![tx]);
    miner.pay_with_clues(Ironwood, [1000]);

    let balance = app.follow_preview(&miner.chain, previewing_at_once());
    assert_eq!(amounts(balance), [1111, 1111, 0]);
    assert_spendable(&app, &miner.chain, 1111);
    let history = app.wallet.history().into_iter().filter(|entry| entry.is_pending);
    assert!(
        history.map(|entry| (entry.spent, entry.txid)).eq([2, 20, 200].map(|spent| (spent, None)))
    );

    miner.traffic(1, 30);
    assert_eq!(app.follow_preview(&miner.chain, previewing_at_once()).spendable, 1111);
    assert_spendable(&app, &miner.chain, 1111);
    app.follow(&miner.chain, two());
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn blocks_that_the_detector_lacks_keep_older_notes_out_of_the_balance() {
    let (mut miner, mut app) = (Miner::new(5), App::new(1));
    miner.pay(Sapling, 50);
    app.follow(&miner.chain, two());
    miner.send_from(50, 40);
    let start = miner.send_from(40, 30);
    let (late, whole) = (Server { start, ..Server::of(&miner.chain) }, Server::of(&miner.chain));
    app.stops_after_preview = true;
    app.sync([&late, &whole], previewing()).unwrap();
    assert_eq!(amounts(app.preview.unwrap()), [30, 30, 50]);
    app.sync([&late, &whole], previewing()).unwrap();
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_reorg_of_previewed_blocks_takes_their_notes_and_gives_back_what_they_spent() {
    for blocks_before in [0, 1500] {
        let (mut miner, mut app) = (Miner::new(6), App::new(1));
        miner.pay(Ironwood, 100);
        app.follow(&miner.chain, two());
        miner.pay_with_clues(Ironwood, [5]);
        miner.traffic(blocks_before, 0);
        let fork = miner.traffic(1, 20);
        miner.pay_with_clues(Ironwood, [1000]);
        miner.send_from(100, 90);
        assert_eq!(app.follow_preview(&miner.chain, previewing_at_once()).spendable, 1095);

        miner.chain = miner.chain.up_to(fork);
        miner.traffic(3, 20);
        assert_eq!(amounts(app.follow_preview(&miner.chain, previewing_at_once())), [105, 105, 0]);
        assert_spendable(&app, &miner.chain, 105);
        app.follow(&miner.chain, two());
        assert_eq!(app.news(), ["paid 100", "paid 5"]);
        miner.chain.assert_held_by(&app.wallet);
    }
}

#[test]
fn a_reorg_is_followed_after_the_app_has_gone_from_a_limited_scan_to_none() {
    let (mut miner, mut app) = (Miner::new(17), App::new(1));
    miner.pay_with_clues(Ironwood, [5]);
    let fork = miner.traffic(2100, 0);
    miner.pay_with_clues(Ironwood, [1000]);
    app.follow(&miner.chain, SyncOptions { scan: 1, ..previewing() });
    miner.traffic(1, 1);
    let options = SyncOptions { scan: 0, ..previewing() };
    app.follow(&miner.chain, options);
    miner.chain = miner.chain.up_to(fork);
    miner.traffic(3, 1);
    app.follow(&miner.chain, options);
    assert_eq!(app.news(), ["paid 5", "paid 1000", "reorg to 2101 dropping 1"]);
    assert_spendable(&app, &miner.chain, 5);
}

#[test]
fn the_largest_batch_has_room_for_every_piece() {
    let (chain, mut app) = (story(18).chain, App::new(1));
    let balance = app.follow_preview(&chain, SyncOptions { batch: 1024, ..previewing_at_once() });
    assert_eq!((balance.spendable, app.asked(routes::FETCH_PIECES)), (108, 2));
}

#[test]
fn the_padding_that_follows_a_preview_makes_up_the_same_work_before_the_next_request() {
    let mut miner = story(19);
    miner.pay_with_clues(Ironwood, 1..20);
    let stranger = Keys::from_seed(&[2; 32], Network::Regtest, 0).unwrap();
    let [paid, empty] = [keys(), stranger].map(|keys| {
        let mut app = App::around(Wallet::new(keys, 1));
        app.follow(&miner.chain, previewing_at_once());
        app
    });
    assert_eq!((paid.preview.unwrap().spendable, paid.trace), (298, empty.trace));
}

#[test]
fn a_flood_of_clues_or_of_one_tag_takes_no_place_from_tagged_change() {
    let (mut miner, mut app) = (Miner::new(7), App::new(1));
    miner.pay_with_clues(Ironwood, [100, 200]);
    miner.send_from(100, 90);
    miner.send_from(200, 180);
    let txs = |height: usize| miner.chain.0[height].txs[0].outputs.clone();
    let (clue, change) = (txs(1)[0].clue.clone(), txs(3)[1].clone());
    for _ in 0..2 {
        let mut outputs: Vec<_> =
            (0..9).map(|_| Out { clue: clue.clone(), ..miner.stranger(Ironwood) }).collect();
        outputs.extend((0..9).map(|_| Out { ciphertext: [0; 580], ..change.clone() }));
        let tx = miner.tx(outputs);
        miner.mine(vec![tx]);
    }
    miner.pay_with_clues(Ironwood, [1]);
    let options = previewing().with_page_sizes(8, 32, 1000);
    assert_eq!(app.follow_preview(&miner.chain, options).spendable, 271);
    app.follow(&miner.chain, options);
    assert_eq!(app.news(), ["paid 100", "paid 200", "paid 1"]);
    miner.chain.assert_held_by(&app.wallet);
}

/// Changes the bytes from `first` on of each response to `route`, and mends the checksum.
fn garble(route: &str, kind: Kind, first: usize) -> impl FnMut(&Request, &mut Vec<u8>) -> Meddling {
    move |request, body| {
        if request.path.split('?').next() == Some(route) {
            let mut payload = kind.open(body).unwrap().to_vec();
            payload.iter_mut().skip(first).step_by(32).for_each(|byte| *byte ^= 0x55);
            payload.extend((route == routes::SHARDS).then_some(0));
            *body = kind.seal(&payload);
        }
        Meddling::None
    }
}

#[test]
fn whichever_answer_is_corrupt_the_scan_ends_right_with_an_empty_wallets_requests() {
    let chain = story(8).chain;
    let (server, options) = (Server::of(&chain), previewing().with_page_sizes(64, 1000, 1000));
    let stranger = Keys::from_seed(&[2; 32], Network::Regtest, 0).unwrap();
    let corruptions = [
        (routes::FETCH, Kind::Answer, 0, Some(105)),
        (routes::DIGEST, Kind::Digest, 0, None),
        (routes::FETCH_DETAILS, Kind::Answer, 0, Some(3)),
        (routes::FETCH_PIECES, Kind::Answer, 0, Some(0)),
        (routes::MARKERS, Kind::Markers, 160, None),
        (routes::SHARDS, Kind::Shards, 0, None),
    ];
    for (route, kind, first, spendable) in crate::sweep::cases(corruptions, 1) {
        let [paid, empty] = [keys(), stranger.clone()].map(|keys| {
            let mut app = App::around(Wallet::new(keys, 1));
            app.sync_with([&server; 2], options, garble(route, kind, first)).unwrap();
            app
        });
        let previewed = paid.preview.map(|balance| balance.spendable);
        assert!(spendable.is_none() || previewed == spendable, "{route}: {previewed:?}");
        assert!(previewed <= Some(108), "{route}: {previewed:?}");
        assert_eq!(paid.trace, empty.trace, "{route}");
        chain.assert_held_by(&paid.wallet);
    }
}

#[test]
fn a_detector_that_always_fails_a_digest_holds_up_no_scan() {
    let (server, mut wallet) = (Server::of(&story(14).chain), Wallet::new(keys(), 1));
    wallet.start_sync(previewing_at_once(), &mut rand::rng()).unwrap();
    let mut retries = 0;
    while let Some(request) = wallet.request() {
        let is_digest = request.path.starts_with(routes::DIGEST);
        let (status, body) = if is_digest { (500, Vec::new()) } else { server.respond(request) };
        retries += usize::from(wallet.respond(status, &body).is_err());
    }
    assert_eq!(retries, 4);
    server.chain.assert_held_by(&wallet);
}

#[test]
fn a_stale_detector_gives_no_preview() {
    let (mut miner, mut app) = (story(15), App::new(1));
    let behind = Server::of(&miner.chain);
    miner.spend_from(90, 1);
    miner.traffic(2, 0);
    let error = app.sync([&behind, &Server::of(&miner.chain)], previewing()).unwrap_err();
    assert_eq!((error.code(), app.preview, app.asked(routes::DIGEST)), (ErrorCode::Stale, None, 0));
}

#[test]
fn a_detectors_false_entries_change_no_request_or_job() {
    let mut miner = story(16);
    let payment = miner.payment(Ironwood, 1_000_000);
    let (chain, options) = (miner.chain.clone(), previewing().with_page_sizes(64, 1000, 1000));
    let [honest, false_key, by_tag] = [
        chain.clone(),
        chain.forged(1, |txs| txs[0].outputs[0].ephemeral_key = [0xff; 32]),
        chain.forged(6, |txs| txs[0].outputs[1] = payment),
    ]
    .map(|forged| {
        let (mut app, liar) = (App::new(1), Server::of(&forged));
        let lie = |request: &Request, body: &mut Vec<u8>| {
            let route = request.path.split('?').next().unwrap();
            if [routes::FETCH, routes::FETCH_DETAILS].contains(&route) {
                *body = liar.respond(request).1;
            }
            Meddling::None
        };
        app.sync_with([&Server::of(&chain); 2], SyncOptions { scan: 1, ..options }, lie).unwrap();
        (app.trace, app.preview.unwrap().total)
    });
    assert_eq!([&false_key.0, &by_tag.0], [&honest.0; 2]);
    assert_eq!([honest.1, false_key.1, by_tag.1], [108, 108, 18]);
}

#[test]
fn the_scan_undoes_a_spend_that_markers_invent_or_hide() {
    let mut miner = story(9);
    miner.traffic(1002, 0);
    let (chain, note) = (miner.chain.clone(), miner.chain.unspent_of(3));
    let invented = chain.forged(3, |txs| txs[0].outputs[0].nullifier = note.nullifier);
    let hidden = chain.forged(6, |txs| txs[0].outputs[0].nullifier[0] ^= 1);
    for (forged, total) in [(invented, 105), (hidden, 208)] {
        let (mut app, liar) = (App::new(1), Server::of(&forged));
        let lie = |request: &Request, body: &mut Vec<u8>| {
            if request.path.starts_with(routes::MARKERS) {
                *body = liar.respond(request).1;
            }
            Meddling::None
        };
        let options = previewing().with_page_sizes(8, 32, 1000);
        app.sync_with([&Server::of(&chain); 2], options, lie).unwrap();
        assert_eq!(app.preview.unwrap().total, total);
        chain.assert_held_by(&app.wallet);
    }
}

#[test]
fn a_note_that_is_not_in_the_other_operators_tree_never_shows() {
    let mut miner = story(10);
    let chain = miner.chain.clone();
    let forged = chain.forged(3, |txs| txs[0].outputs[0] = miner.clued(Ironwood, 1_000_000));
    let (liar, options) = (Server::of(&forged), previewing().with_page_sizes(64, 1000, 1000));
    for true_routes in [&[][..], &[routes::FETCH_PIECES]] {
        let mut app = App::new(1);
        app.stops_after_preview = true;
        let mend = |request: &Request, body: &mut Vec<u8>| {
            if true_routes.iter().any(|route| request.path.starts_with(route)) {
                *body = Server::of(&chain).respond(request).1;
            }
            Meddling::None
        };
        app.sync_with([&liar, &Server::of(&chain)], options, mend).unwrap();
        assert!(app.wallet.payments().iter().all(|payment| payment.amount() < 1000));
        chain.assert_can_spend(&app.wallet.spendable_notes());
        assert_eq!(app.preview.unwrap().total == 108, !true_routes.is_empty());
    }
}

#[test]
fn an_incoming_viewing_key_makes_the_same_requests_and_lists_the_payments() {
    let chain = story(11).chain;
    let items = vec![
        Uitem::Data(Ivk::Orchard(keys().orchard().unwrap().to_bytes())),
        Uitem::Data(Ivk::Sapling(keys().sapling().unwrap().to_bytes())),
    ];
    let text = Uivk::try_from_items(Revision::R0, items).unwrap().encode(&NetworkType::Regtest);
    let [full, incoming] = [keys(), Keys::from_viewing_key(&text).unwrap()].map(|keys| {
        let mut app = App::around(Wallet::new(keys, 1));
        app.follow_preview(&chain, previewing());
        (app.wallet.payments().len(), app.trace)
    });
    assert_eq!((full.0, &full), (3, &incoming));
}

#[test]
fn an_app_with_its_own_scan_hears_of_payments_and_can_recover_the_rest() {
    let (mut miner, mut app) = (Miner::new(12), App::new(1));
    miner.pay_with_clues(Ironwood, 1..7);
    miner.traffic(4, 8);
    miner.send_from(1, 0);
    let options = SyncOptions { scan: 0, ..previewing() };
    app.follow(&miner.chain, options);
    assert_eq!(app.news(), ["overflow Some(2)", "paid 3", "paid 4", "paid 5", "paid 6"]);
    assert_eq!((app.wallet.detected_through(), app.wallet.scanned_through()), (Some(6), None));
    assert_spendable(&app, &miner.chain, 18);

    app.follow(&miner.chain, SyncOptions { recover: true, ..options });
    assert_eq!((app.news(), app.wallet.gaps()), (vec!["paid 1".into(), "paid 2".into()], vec![]));
    assert_eq!(
        (app.asked(routes::DIGEST), app.wallet.history()),
        (0, miner.chain.previewed_history())
    );
    assert_spendable(&app, &miner.chain, 20);

    // A short range is downloaded, and so needs no clue or tag.
    miner.pay(Orchard, 40);
    miner.spend_from(6, 7);
    app.follow(&miner.chain, SyncOptions { scan: 0, ..two() });
    assert_eq!((app.news(), app.asked(routes::DIGEST)), (vec!["paid 40".into()], 0));
    assert_eq!(
        (app.wallet.history(), app.preview.unwrap().is_final),
        (miner.chain.previewed_history(), false)
    );
    assert_spendable(&app, &miner.chain, 61);
    app.follow(&miner.chain, two());
    assert_eq!(app.news(), [""; 0]);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn each_part_of_a_sync_moves_by_steps_to_its_end() {
    let (mut miner, mut app) = (story(13), App::new(1));
    miner.traffic(4, 8);
    app.follow(&miner.chain, previewing());
    let outputs = miner.chain.tip().mark.outputs();
    let parts: [fn(&Progress) -> Part; 3] = [|now| now.preview, |now| now.scan, |now| now.details];
    for (part, steps) in parts.into_iter().zip([15, 15, 3]) {
        let mut seen: Vec<_> =
            app.progress.iter().map(part).filter(|part| part.total > 0).collect();
        seen.dedup();
        assert!(seen.len() >= steps && seen.is_sorted_by_key(|part| part.done), "{seen:?}");
        assert!(seen.iter().all(|part| part.total == outputs && part.done <= outputs));
        assert!(seen[0].done == 0 && seen[seen.len() - 1].done + 32 > outputs, "{seen:?}");
    }
    assert!(app.progress.iter().all(|now| now.scan.done == 0 || now.preview.done == outputs));
}

#[test]
fn better_keys_in_mid_scan_count_no_note_beside_its_change() {
    let mut miner = Miner::new(90);
    miner.pay(Ironwood, 50);
    miner.traffic(3, 8);
    miner.send_from(50, 20);
    let orchard = Uitem::Data(Fvk::Orchard(keys().orchard_full().unwrap().to_bytes()));
    let key = Ufvk::try_from_items(Revision::R0, vec![orchard]).unwrap();
    let lesser = Keys::from_viewing_key(&key.encode(&keys().network().into())).unwrap();
    let mut app = App::around(Wallet::new(lesser, 1));
    app.follow(&miner.chain, SyncOptions { scan: 1, ..previewing() });
    assert_eq!(app.wallet.balance().map(|one| (one.total, one.maybe_spent)), Some((20, 50)));

    app.wallet = Wallet::restore(keys(), &app.storage).unwrap();
    assert_eq!(app.wallet.balance().unwrap().total, 20);
    app.follow(&miner.chain, two());
    miner.chain.assert_held_by(&app.wallet);
    assert_eq!(app.news(), ["paid 50"]);
}
