//! Birthdays that are times, and birthdays that are wrong.

use zcash_omr_protocol::lightwalletd::{self as lwd, grpc};

use super::{
    app::{App, Meddling},
    chain::{Chain, Miner},
    keys,
    server::Server,
    small, two,
};
use crate::{Birthday, ErrorCode, Keys, Network, Pool, SyncOptions, Wallet};

/// 3,500 blocks of 25 seconds, with a payment in block 2,500.
fn chain() -> Chain {
    let mut miner = Miner::new(1);
    miner.traffic(2499, 0);
    miner.pay(Pool::Ironwood, 5);
    miner.traffic(1000, 0);
    miner.chain
}

fn born_with_block(chain: &Chain, height: usize) -> App {
    App::around(Wallet::born_at(keys(), chain.0[height].mark.time.into()))
}

#[test]
fn the_birthday_is_a_round_height_at_least_two_hours_earlier() {
    let chain = chain();
    // Two hours are 288 blocks.
    for (born, birthday, paid) in [(5, 1, 5), (2287, 1000, 5), (2288, 2000, 5), (3500, 3000, 0)] {
        for options in [two(), SyncOptions::default()] {
            let mut app = born_with_block(&chain, born);
            app.storage = app.wallet.save();
            app.reopen();
            assert!(app.wallet.awaits_birthday() && app.wallet.is_blank());
            app.follow(&chain, options);
            app.reopen();
            let balance = app.wallet.balance().unwrap();
            assert_eq!((app.wallet.birthday(), app.wallet.birth_time()), (birthday, None));
            assert_eq!((balance.total, balance.is_final), (paid, true));
        }
    }
}

#[test]
fn a_regtest_chain_with_a_clock_of_its_own_is_scanned_whole() {
    let (chain, mut app) = (chain(), App::around(Wallet::born_at(keys(), 1_800_000_000)));
    app.follow(&chain, two());
    assert_eq!(app.wallet.birthday(), 1);
    chain.assert_held_by(&app.wallet);
}

#[test]
fn a_lone_detector_must_be_as_old_as_the_wallet() {
    let chain = chain();
    let detector = Server { start: 2400, ..Server::of(&chain) };
    let mut older = born_with_block(&chain, 2399);
    let error = older.sync([&detector; 2], SyncOptions::default()).unwrap_err();
    assert_eq!((error.code(), older.wallet.awaits_birthday()), (ErrorCode::BirthdayTooEarly, true));

    let mut younger = born_with_block(&chain, 2400);
    younger.sync([&detector; 2], SyncOptions::default()).unwrap();
    assert_eq!((younger.wallet.birthday(), younger.wallet.balance().unwrap().total), (2400, 5));
}

#[test]
fn one_server_cannot_make_the_birthday_late() {
    let chain = chain();
    let mut app = born_with_block(&chain, 2400);
    let backdate = |request: &crate::Request, body: &mut Vec<u8>| {
        if request.path == lwd::GET_TREE_STATE {
            let mut state: lwd::TreeState = grpc::decode(grpc::split(body).unwrap().0[0]).unwrap();
            if state.height == 3000 {
                state.time = 0;
            }
            *body = [grpc::frame(&state), grpc::trailers(grpc::code::OK, "")].concat();
        }
        Meddling::None
    };
    app.sync_with([&Server::of(&chain); 2], two(), backdate).unwrap();
    assert_eq!(app.wallet.birthday(), 2000);
}

fn reopened(app: &App, birthday: Birthday) -> App {
    App::around(Wallet::open(keys(), Some(&app.storage), birthday).unwrap())
}

#[test]
fn a_birthday_that_is_yet_to_come_is_named_and_can_be_corrected() {
    let chain = chain();
    let (server, paid) = (Server::of(&chain), u64::from(chain.0[2500].mark.time));
    let options = SyncOptions { now: Some(chain.0[3500].mark.time.into()), ..two() };
    for (wrong, shown) in [
        (Birthday::Height(20_261_229), 20_261_229),
        (Birthday::Time(1000 * paid), 1000 * paid),
        (Birthday::Time(paid + 200_000), paid + 200_000),
    ] {
        let mut app = App::around(Wallet::open(keys(), None, wrong).unwrap());
        let error = app.sync([&server; 2], options).unwrap_err();
        assert_eq!(error.code(), ErrorCode::BirthdayTooLate);
        assert!(error.to_string().contains(&shown.to_string()), "{error}");
        assert!(reopened(&app, wrong).wallet.is_birthday_too_late());
        let mut restarted = reopened(&app, Birthday::Now(options.now.unwrap()));
        assert_eq!(restarted.sync([&server; 2], options).unwrap_err().code(), error.code());

        let mut rescanned = reopened(&app, wrong);
        rescanned.wallet.rescan(20_000_000).unwrap();
        assert_eq!(rescanned.sync([&server; 2], options).unwrap_err().code(), error.code());
        rescanned.wallet.rescan(2400).unwrap();
        rescanned.follow(&chain, options);
        assert_eq!(rescanned.wallet.balance().unwrap().total, 5);

        for right in [Birthday::Height(2000), Birthday::Time(paid)] {
            let mut again = reopened(&app, right);
            again.follow(&chain, options);
            assert_eq!((again.wallet.birthday(), again.wallet.balance().unwrap().total), (2000, 5));
        }
        app.wallet.correct_birthday(Birthday::Height(2500)).unwrap();
        app.follow(&chain, options);
        app.reopen();
        assert_eq!((app.wallet.birthday(), app.wallet.balance().unwrap().total), (2500, 5));
    }
}

#[test]
fn a_birthday_that_lagging_servers_explain_is_not_refused() {
    let chain = chain();
    let code =
        |birthday| App::new(birthday).sync([&Server::of(&chain); 2], two()).unwrap_err().code();
    // Three and a half hours are 504 blocks.
    assert_eq!([4004, 4005].map(code), [ErrorCode::Stale, ErrorCode::BirthdayTooLate]);
}

#[test]
fn a_birthday_before_a_lone_detector_rises_only_when_it_is_given_one() {
    let chain = chain();
    let (detector, mut app) = (Server { start: 2400, ..Server::of(&chain) }, App::new(7));
    let error = app.sync([&detector; 2], SyncOptions::default()).unwrap_err();
    assert_eq!(error.code(), ErrorCode::BirthdayTooEarly);
    assert_eq!(reopened(&app, Birthday::Now(1_800_000_000)).wallet.birthday(), 7);

    let mut again = reopened(&app, Birthday::Height(2400));
    again.sync([&detector; 2], SyncOptions::default()).unwrap();
    assert_eq!(again.wallet.balance().unwrap().total, 5);
}

#[test]
fn other_keys_take_the_place_only_of_a_first_sync_that_failed() {
    let chain = chain();
    let testnet = Keys::from_seed(&[2; 32], Network::Test, 0).unwrap();
    let mut mistaken = App::around(Wallet::new(testnet.clone(), 2400));
    let error = mistaken.sync([&Server::of(&chain); 2], two()).unwrap_err();
    assert_eq!(error.code(), ErrorCode::WrongNetwork);
    assert!(Wallet::open(keys(), Some(&mistaken.wallet.save()), Birthday::Height(1)).is_ok());

    let mut app = reopened(&mistaken, Birthday::Height(2400));
    app.storage = mistaken.storage;
    app.sync_with([&Server::of(&chain); 2], two(), |_, _| Meddling::Cancel).unwrap();
    app.follow(&chain, two());
    assert_eq!(app.wallet.balance().unwrap().total, 5);
    let error = Wallet::open(testnet, Some(&app.storage), Birthday::Height(2400)).err().unwrap();
    assert_eq!(error.code(), ErrorCode::InvalidState);
}

#[test]
fn a_killed_first_sync_gives_way_to_other_keys_and_to_now_only_if_it_had_that() {
    let (chain, now) = (chain(), Birthday::Now(1_800_000_000));
    let testnet = Keys::from_seed(&[2; 32], Network::Test, 0).unwrap();
    for first in [Birthday::Height(2400), Birthday::Time(1_700_000_000), now] {
        let mut app = App::around(Wallet::open(testnet.clone(), None, first).unwrap());
        super::app::write(&mut app.storage, &app.wallet.save_changes().unwrap());
        app.reopen();
        app.sync_with([&Server::of(&chain); 2], two(), |_, _| Meddling::Kill).unwrap();
        assert_eq!(reopened(&app, Birthday::Height(7)).wallet.birthday(), 7);
        let refusal = Wallet::open(keys(), Some(&app.storage), now).err().map(|error| error.code());
        assert_eq!(refusal, (first != now).then_some(ErrorCode::InvalidState));
    }
}

#[test]
fn now_follows_a_clock_that_is_set_back_and_replaces_no_given_time() {
    for (first, kept) in [(Birthday::Now(9000), 5000), (Birthday::Time(9000), 9000)] {
        let mut wallet = Wallet::open(keys(), None, first).unwrap();
        wallet.correct_birthday(Birthday::Now(5000)).unwrap();
        assert_eq!(wallet.birth_time(), Some(kept));
    }
}

#[test]
fn a_rescan_that_the_detector_refuses_is_not_undone() {
    let chain = chain();
    let detector = Server { start: 3200, ..Server::of(&chain) };
    let other = Keys::from_seed(&[2; 32], Network::Test, 0).unwrap();
    for height in [2000, 3000] {
        let mut app = App::new(3000);
        app.follow(&chain, two());
        app.wallet.rescan(height).unwrap();
        let error = app.sync([&detector; 2], SyncOptions::default()).unwrap_err();
        assert_eq!(error.code(), ErrorCode::BirthdayTooEarly);
        assert_eq!(reopened(&app, Birthday::Height(3100)).wallet.birthday(), height);
        assert!(Wallet::open(other.clone(), Some(&app.storage), Birthday::Height(1)).is_err());
    }
}

#[test]
fn a_first_sync_that_was_killed_keeps_its_pages() {
    let mut miner = Miner::new(1);
    for _ in 0..60 {
        miner.pay(Pool::Ironwood, 1);
    }
    let (server, mut app, mut pages) = (Server::of(&miner.chain), App::new(1), 0);
    let options = SyncOptions { download_threshold: u64::MAX, batch: 64, ..small() };
    let kill = |request: &crate::Request, _: &mut Vec<u8>| {
        pages += usize::from(request.path == lwd::GET_BLOCK_RANGE);
        if pages == 7 { Meddling::Kill } else { Meddling::None }
    };
    app.sync_with([&server; 2], options, kill).unwrap();
    let again = reopened(&app, Birthday::Height(50));
    assert_eq!((again.wallet.is_blank(), again.wallet.birthday()), (false, 1));
    let other = Keys::from_seed(&[2; 32], Network::Test, 0).unwrap();
    assert!(Wallet::open(other, Some(&app.storage), Birthday::Height(1)).is_err());
}

#[test]
fn the_first_birthday_does_not_undo_a_rescan() {
    let mut app = App::new(3000);
    app.wallet.rescan(2000).unwrap();
    app.storage = app.wallet.save();
    for birthday in [Birthday::Height(3000), Birthday::Time(1_800_000_000)] {
        assert_eq!(reopened(&app, birthday).wallet.birthday(), 2000);
    }
}
