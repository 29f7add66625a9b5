//! The constant digest through the whole product, on the toy ring: 2,048 rows a batch.

use std::{collections::BTreeSet, fs, path::PathBuf};

use zcash_omr::{Carrier, Digest, ErrorCode, SyncOptions, Wallet};
use zcash_omr_protocol::{Kind, Problem};
use zcash_omr_tests::{spending::*, *};

use crate::{routes, spendable, take_events};

fn constant(capacity: usize) -> SyncOptions {
    let mut options = oblivious();
    options.digest = Digest::InsecureConstant { capacity };
    options
}

fn pay_account(world: &World, amount: u64) -> u32 {
    world
        .chain
        .mine(vec![pay(Some(Carrier::Shielded), &[(&account(1).address(0).unwrap(), amount)])])
}

fn match_vectors(world: &World) -> BTreeSet<PathBuf> {
    let list = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = list(world.detector.config.data_dir.join("subscriptions")).flat_map(list);
    files.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with("batch-")).collect()
}

#[test]
fn one_round_finds_the_payments_and_an_overflow_or_reorg_loses_none() {
    let mut world = World::default();
    pay_account(&world, 1);
    let paid = world.current().detect(account(1));
    world.chain.mine(vec![spend((&paid, 1, &world.rpc()), &[1], [0, 0], 2)]);
    world.chain.mine_synthetic(2100);
    let fork = pay_account(&world, 2);
    pay_account(&world, 3);
    world.chain.mine_synthetic(2100);
    pay_account(&world, 4);

    // An upload that is cut off resumes from the saved state, even after the detector restarts.
    let mut wallet = Wallet::new(account(1), 1);
    wallet.start_sync(constant(3), &mut rand::rng()).unwrap();
    let mut left = Vec::new();
    while left.len() < 5 {
        let (status, body) = world.current().answer(wallet.request().unwrap());
        wallet.respond(status, &body).unwrap();
        left.extend(Some(wallet.progress().unwrap().key_bytes_left).filter(|&left| left > 0));
    }
    assert!(left.is_sorted_by(|a, b| a > b));
    let fresh = wallet.save();
    world.detector = world.detector.restart(|_| ());
    let reopen = || Wallet::restore(account(1), &fresh).unwrap();
    let mut chunks = Vec::new();
    let note_chunks = |request: &zcash_omr::Request, _: &mut Vec<u8>| {
        chunks.extend(request.path.strip_prefix("/v1/key-chunk?chunk=").map(str::to_owned))
    };
    let early = world.current().sync_with(&mut reopen(), constant(3), note_chunks);
    assert_eq!(chunks, (4..12).map(|chunk| chunk.to_string()).collect::<Vec<_>>());
    assert!(early.err().is_none_or(|error| error.code() == ErrorCode::DetectorUnavailable));

    let mut wallet = reopen();
    let seen = world.current().sync_when_ready(&mut wallet, constant(3));
    let mut first_steps = routes(&seen);
    first_steps.retain(|route| ["page", "constant-digest", "digest", "fetch"].contains(route));
    assert_eq!(first_steps, ["page", "constant-digest", "page", "digest", "fetch"]);
    // The first note is the change that the first payment became.
    assert_eq!(anchored_notes(&wallet, &world.rpc()).len(), 4);
    let notes = wallet.spendable_notes();
    let notes = notes.iter().map(|note| (note.payment().amount(), note.is_change()));
    assert!(notes.eq([(1, true), (2, false), (3, false), (4, false)]));
    assert_eq!(take_events(&mut wallet), ["paid 1", "paid 2", "paid 3", "paid 4"]);

    // Garbage in place of the digest changes nothing that the detector sees.
    let garble = |request: &zcash_omr::Request, body: &mut Vec<u8>| {
        if request.path.contains("constant-digest") {
            *body = Kind::ConstantDigest
                .seal(&(Kind::OVERHEAD..body.len()).map(|_| rand::random()).collect::<Vec<u8>>());
        }
    };
    assert_eq!(world.detector.sync_with(&mut reopen(), constant(3), garble).unwrap(), seen);

    for mut recovery in [constant(3), oblivious()] {
        let mut small = reopen();
        world.current().sync_when_ready(&mut small, constant(2));
        assert_eq!(take_events(&mut small), ["overflow None", "paid 4"]);
        recovery.recover = true;
        world.current().sync_when_ready(&mut small, recovery);
        assert_eq!((small.payments(), small.gaps()), (wallet.payments(), vec![]));
    }

    let before = match_vectors(&world);
    world.chain.rewind(fork);
    pay_account(&world, 5);
    world.chain.mine_synthetic(2100);
    world.current().sync_when_ready(&mut wallet, constant(3));
    assert_eq!(take_events(&mut wallet), [format!("reorg to {fork} dropping 2"), "paid 5".into()]);
    assert_eq!(
        (spendable(&wallet), anchored_notes(&wallet, &world.rpc()).len()),
        (vec![1, 2, 5], 3)
    );
    let after = match_vectors(&world);
    assert_eq!((before.len(), after.len()), (2, 2));
    assert_eq!(before.intersection(&after).collect::<Vec<_>>(), [before.first().unwrap()]);
}

#[test]
fn subscriptions_are_limited_and_bad_requests_name_their_cause() {
    let mut world = World::default();
    world.detector = world.detector.restart(|config| config.max_subscriptions = 1);
    world.chain.mine_synthetic(10);
    let (handle, stranger) = (Kind::Handle.seal(&[1; 32]), Kind::Handle.seal(&[2; 32]));
    assert_eq!(world.current().send("/v1/subscribe?parameters=insecure&from=1", &handle).0, 200);
    let span = format!("from=1&to=1&tip=1&tip_hash={}", world.detector.status().tip_hash);
    let chunk = Kind::KeyChunk.seal(&[1; 100]);
    let cases = [
        ("subscribe?parameters=wide&from=1".into(), &handle, 400, "unknown parameters"),
        ("subscribe?parameters=compact&from=1".into(), &handle, 400, "other parameters"),
        ("subscribe?parameters=compact&from=1".into(), &stranger, 403, "no more subscriptions"),
        ("key-chunk?chunk=0".into(), &chunk, 400, "expected"),
        ("key-chunk?chunk=99".into(), &chunk, 400, "chunk 99"),
        (format!("constant-digest?{span}&capacity=257"), &handle, 400, "capacity"),
        (format!("constant-digest?{span}&capacity=1"), &handle, 400, "not full"),
        (format!("constant-digest?{span}&capacity=1"), &stranger, 404, "no such subscription"),
    ];
    for (path, body, expected, cause) in cases {
        let (status, body) = world.detector.send(&format!("/v1/{path}"), body);
        let problem: Problem = serde_json::from_slice(&body).unwrap();
        assert!(
            status == expected && problem.message.contains(cause),
            "{path}: {status} {problem:?}"
        );
    }
    let refused = Wallet::new(account(1), 1).start_sync(constant(0), &mut rand::rng());
    assert_eq!(refused.unwrap_err().code(), ErrorCode::InvalidArgument);
}
