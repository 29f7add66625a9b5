//! Wallets that share a detector, and detectors that share a wallet.

use std::{fs, thread};

use demo_chain::DemoChain;
use tempfile::tempdir;
use zcash_omr::{Request, Wallet};
use zcash_omr_tests::{account, amounts, payment, tracking};

use crate::{Served, serve};

#[test]
fn answers_that_share_a_sweep_are_those_that_each_would_get_alone() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.mine(vec![payment(1, 1)]);
    chain.mine_synthetic(10_000);
    chain.mine(vec![payment(2, 2)]);
    let node = chain.serve("127.0.0.1:0").unwrap();
    let detector = Served::start(&mut serve(&node.url(), folder.path()));
    detector.catch_up(&chain);
    let mut private = Vec::new();
    for number in 1..=2 {
        let keep = |request: &Request, _: &mut Vec<u8>| {
            private.extend((request.body.len() > 50_000).then(|| request.clone()));
        };
        let mut wallet = Wallet::new(account(number), 1);
        detector.sync_with(&mut wallet, tracking(), keep).unwrap();
        assert_eq!(amounts(&wallet), [u64::from(number)]);
    }
    // Each wallet's digest, and its fetches of rows, tagged change, pieces and memos.
    assert_eq!(private.len(), 10);
    let ask = |number: usize| {
        let Request { path, body, .. } = &private[number % private.len()];
        let (status, answer) = detector.send(path, body);
        assert_eq!(status, 200);
        answer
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
