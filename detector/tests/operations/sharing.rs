//! Wallets that share a detector, and detectors that share a wallet.

use std::{fs, thread};

use demo_chain::DemoChain;
use tempfile::tempdir;
use zcash_omr::{Request, Wallet};
use zcash_omr_tests::{account, amounts, oblivious, payment, tracking};

use crate::{Served, serve};

#[test]
fn digests_that_share_a_sweep_are_those_that_each_would_get_alone() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.mine(vec![payment(1, 1)]);
    chain.mine_synthetic(20_000);
    chain.mine(vec![payment(2, 2)]);
    let node = chain.serve("127.0.0.1:0").unwrap();
    // With one thread a leg is 64 packs, so these ranges take one or two. The oldest are on disk.
    let mut command = serve(&node.url(), folder.path());
    let detector = Served::start(command.arg("--cache-mb=200").env("RAYON_NUM_THREADS", "1"));
    detector.catch_up(&chain);
    let mut keys = Vec::new();
    for number in 1..=2 {
        let keep = |request: &Request, _: &mut Vec<u8>| {
            keys.extend(request.path.contains("/digest").then(|| request.body.clone()));
        };
        let mut wallet = Wallet::new(account(number), 1);
        detector.sync_with(&mut wallet, oblivious(), keep).unwrap();
        assert_eq!(amounts(&wallet), [u64::from(number)]);
    }
    let (tip, hash) = (chain.height(), detector.status().tip_hash);
    let ask = |number: u32| {
        let (from, to) = (1 + number * 7 % 55, tip - number % 3 * 2);
        let path = format!("/v2/digest?from={from}&to={to}&tip={tip}&tip_hash={hash}");
        let (status, digest) = detector.send(&path, &keys[number as usize % 2]);
        assert_eq!(status, 200);
        digest
    };
    let together: Vec<_> = thread::scope(|scope| {
        let asking: Vec<_> = (0..24).map(|number| scope.spawn(move || ask(number))).collect();
        asking.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!((0..24).map(ask).eq(together));
}

#[test]
fn a_wallet_that_is_switched_between_replicas_at_every_request_ends_right() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.mine_synthetic(100);
    let (node, seed) = (chain.serve("127.0.0.1:0").unwrap(), folder.path().join("seed"));
    fs::write(&seed, "AB".repeat(32) + "\r\n").unwrap();
    let replica = |name| {
        let mut command = serve(&node.url(), &folder.path().join(name));
        Served::start(command.args(["--start-height=2", "--decoy-seed-file"]).arg(&seed))
    };
    // One indexes the blocks as they come, and the other all at once.
    chain.mine(vec![payment(1, 1)]);
    let first = replica("first");
    chain.mine_synthetic(4200);
    first.catch_up(&chain);
    chain.mine(vec![payment(1, 2)]);
    let replicas = [first, replica("second")];
    replicas.iter().for_each(|replica| replica.catch_up(&chain));
    let manifest = |name| fs::read(folder.path().join(name).join("manifest.json")).unwrap();
    assert!(manifest("first") == manifest("second"));

    let mut wallet = Wallet::new(account(1), 2);
    wallet.start_sync(tracking(), &mut rand::rng()).unwrap();
    for replica in replicas.iter().cycle() {
        let Some(request) = wallet.request() else { break };
        let (status, body) = replica.answer(request);
        wallet.respond(status, &body).unwrap();
    }
    assert_eq!((amounts(&wallet), wallet.balance().unwrap().spendable), (vec![1, 2], 3));
}
