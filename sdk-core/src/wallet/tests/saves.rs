//! What a wallet sends, computes and saves in mid-sync, and what its saves survive.

use zcash_omr_protocol::routes;

use super::{
    app::{App, Meddling, write},
    chain::{Chain, Miner},
    keys,
    server::Server,
    small, two,
};
use crate::{ErrorCode, Pool, SyncOptions, Wallet, sweep};

/// Twenty blocks of six outputs, of which the first `paid` of each kind of block are the account's.
fn chain(paid: usize) -> Chain {
    let mut miner = Miner::new(1);
    for block in 0..20 {
        let mut output = |number: usize| match Pool::ALL[number % 3] {
            pool if 6 * block + number < paid => miner.clued(pool, 1 + number as u64),
            pool => miner.stranger(pool),
        };
        let outputs = (0..6).map(&mut output).collect();
        let tx = miner.tx(outputs);
        miner.mine(vec![tx]);
    }
    miner.chain
}

#[test]
fn requests_jobs_and_saves_are_the_same_whatever_the_wallet_is_paid() {
    let (empty, paid) = (chain(0), Vec::from_iter(sweep::cases([120, 2], 1).map(chain)));
    for download_threshold in sweep::cases([0, 1, u64::MAX], 1) {
        let trace_of = |chain| {
            let mut app = App::new(1);
            app.follow(chain, SyncOptions { download_threshold, ..small() });
            chain.assert_held_by(&app.wallet);
            assert_eq!(app.asked(routes::SUMMARY), 20);
            app.trace
        };
        let of_empty = trace_of(&empty);
        for paid in &paid {
            assert_eq!(trace_of(paid), of_empty);
        }
    }
}

#[test]
fn a_whole_save_in_mid_sync_has_the_same_size_whatever_the_wallet_is_paid() {
    let [empty, others @ ..] = [0, 2, 120].map(|paid| {
        let (server, mut wallet, mut sizes) =
            (Server::of(&chain(paid)), Wallet::new(keys(), 1), Vec::new());
        wallet
            .start_sync(SyncOptions { download_threshold: u64::MAX, ..small() }, &mut rand::rng())
            .unwrap();
        while let Some(request) = wallet.request() {
            sizes.push(wallet.save().len());
            let (status, body) = server.respond(request);
            wallet.respond(status, &body).unwrap();
        }
        server.chain.assert_held_by(&Wallet::restore(keys(), &wallet.save()).unwrap());
        sizes
    });
    others.iter().for_each(|sizes| assert_eq!(*sizes, empty));
}

#[test]
fn each_stretch_shows_what_it_has_and_leaves_no_backlog() {
    let (mut miner, mut app) = (Miner::new(2), App::new(1));
    for _ in 0..4 {
        miner.pay(Pool::Ironwood, 1);
        miner.traffic(1, 6);
        miner.traffic(3, 8);
    }
    app.follow(&miner.chain, small());
    assert_eq!(app.shown, [1, 2, 3]);
    assert!(app.wallet.state().backlog.is_empty());
}

#[test]
fn a_sync_that_is_killed_or_cancelled_scans_no_page_twice() {
    let chain = chain(2);
    for stop in [|| Meddling::Kill, || Meddling::Cancel] {
        let (mut app, mut pages) = (App::new(1), 0);
        let meddle = |request: &crate::Request, _: &mut Vec<u8>| {
            pages += usize::from(request.path.starts_with(routes::SUMMARY));
            if pages == 10 { stop() } else { Meddling::None }
        };
        app.sync_with([&Server::of(&chain); 2], small(), meddle).unwrap();
        app.follow(&chain, small());
        // The ninth was being read while the tenth was asked for.
        assert_eq!(app.asked(routes::SUMMARY), 12);
        assert_eq!(app.news(), ["paid 1", "paid 2"]);
        chain.assert_held_by(&app.wallet);
    }
}

#[test]
fn a_power_cut_in_any_save_leaves_a_state_that_syncs_to_the_right_balance() {
    let (chain, mut app) = (chain(8), App::new(1));
    let options = SyncOptions { download_threshold: u64::MAX, ..small() };
    app.follow(&chain, options);
    let mut storage = Vec::new();
    for save in sweep::cases(app.saves, 6) {
        let (kept, length) = (save.keep as usize, save.bytes.len());
        write(&mut storage, &save);
        // A save that replaces the state is atomic.
        let cuts = if kept == 0 { vec![length] } else { vec![0, 7, length - 1, length] };
        for (number, cut) in cuts.into_iter().enumerate() {
            let mut app = App::new(1);
            app.storage = storage[..kept + cut].to_vec();
            if number == 1 {
                app.storage.resize(kept + length, 0);
            }
            app.reopen();
            app.follow(&chain, two());
            app.reopen();
            assert_eq!(app.wallet.state().ledger.next_event, 1 + 8);
            chain.assert_held_by(&app.wallet);
        }
    }
}

#[test]
fn changes_that_outgrow_a_checkpoint_are_not_shown_before_they_are_saved() {
    let (mut miner, mut app) = (Miner::new(3), App::new(1));
    let outputs = (1..=400).map(|value| miner.payment(Pool::Sapling, value)).collect();
    let tx = miner.tx(outputs);
    miner.mine(vec![tx]);
    app.follow(&miner.chain, two());
    let mut sweep = miner.tx(Vec::new());
    sweep.sapling_nullifiers.extend(miner.chain.unspent().iter().map(|note| note.nullifier));
    miner.mine(vec![sweep]);
    miner.traffic(5, 32);

    let (before, options) =
        (app.storage.clone(), SyncOptions { download_threshold: u64::MAX, ..small() });
    app.follow(&miner.chain, options);
    assert_eq!((app.saves.len(), app.shown.len()), (6, 2));
    let mut storage = before;
    let totals = app.saves.iter().map(|save| {
        write(&mut storage, save);
        Wallet::restore(keys(), &storage).unwrap().balance().unwrap().total
    });
    assert_eq!(totals.collect::<Vec<_>>(), [80_200, 80_200, 0, 0, 0, 0]);
}

#[test]
fn a_save_costs_what_changed_and_the_state_stays_within_twice_its_content() {
    let (mut miner, mut app) = (Miner::new(4), App::new(1));
    let outputs = (1..=100).map(|value| miner.payment(Pool::Sapling, value)).collect();
    let tx = miner.tx(outputs);
    miner.mine(vec![tx]);
    app.follow(&miner.chain, two());
    app.storage.clear();
    app.wallet.save_failed();
    app.follow(&miner.chain, two());
    let whole = app.storage.len();
    app.follow(&miner.chain, two());
    assert!(whole > 30_000 && app.saves.is_empty());

    let mut replaced = 0;
    for _ in 0..100 {
        miner.traffic(1, 3);
        app.follow(&miner.chain, two());
        let [save] = &app.saves[..] else { panic!("{:?}", app.saves) };
        replaced += usize::from(save.keep == 0);
        assert!(
            (save.keep == 0 || save.bytes.len() < 1500)
                && app.storage.len() < 2 * app.wallet.save().len()
        );
    }
    assert_eq!(replaced, 1);
    app.reopen();
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn damage_before_the_last_piece_is_an_error() {
    let mut app = App::new(1);
    app.follow(&chain(2), small());
    let mut storage = Vec::new();
    app.saves[..3].iter().for_each(|save| write(&mut storage, save));
    for position in 0..app.saves[2].keep as usize {
        // Every byte of the headers, and some of the rest.
        if position % 97 == 0 || position.abs_diff(app.saves[1].keep as usize) < 20 {
            let mut damaged = storage.clone();
            damaged[position] ^= 1;
            let error = Wallet::restore(keys(), &damaged).err().unwrap();
            assert_eq!(error.code(), ErrorCode::InvalidState);
        }
    }
}

#[test]
fn a_long_scan_keeps_its_state_bounded_and_ends_at_a_fresh_tip() {
    let (mut miner, mut app) = (Miner::new(6), App::new(1));
    miner.pay(Pool::Ironwood, 7);
    miner.traffic(40, 2);
    let options = SyncOptions { download_threshold: u64::MAX, ..small() }.with_page_sizes(2, 2, 2);
    app.follow(&miner.chain, options);
    assert_eq!((app.shown.len(), app.asked(routes::STATUS)), (40, 2));
    let lengths: Vec<_> =
        app.saves.iter().map(|save| save.keep as usize + save.bytes.len()).collect();
    assert_eq!(lengths[1..17].iter().max(), lengths.iter().max());

    let mut storage = Vec::new();
    app.saves[..20].iter().for_each(|save| write(&mut storage, save));
    miner.chain.up_to(19).assert_shown_by(&Wallet::restore(keys(), &storage).unwrap());
    assert!(app.storage.len() < 4000);
}
