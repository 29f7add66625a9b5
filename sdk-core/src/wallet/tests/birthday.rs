//! Wallets that know when they were made, and not at which block.

use zcash_omr_protocol::lightwalletd::{self as lwd, grpc};

use super::{
    app::{App, Meddling},
    chain::{Chain, Miner},
    keys,
    server::Server,
    two,
};
use crate::{ErrorCode, Pool, SyncOptions, Wallet};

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
