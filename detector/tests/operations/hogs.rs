//! One client takes all that it can, and another is still served. `npm run load` has the times.

use demo_chain::DemoChain;
use tempfile::tempdir;
use zcash_omr::Wallet;
use zcash_omr_tests::{
    account, amounts,
    hog::{Abuse, Hog, page_of_details},
    payment, tracking,
};

use crate::{Served, serve};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs 127.0.0.2 on loopback")]
fn no_request_of_a_wallet_is_turned_away_for_another_clients_sake() {
    let (chain, folder) = (DemoChain::new(), tempdir().unwrap());
    chain.mine_synthetic(8192);
    chain.mine(vec![payment(1, 1)]);
    let node = chain.serve("127.0.0.1:0").unwrap();
    let detector = Served::start(&mut serve(&node.url(), folder.path()));
    detector.catch_up(&chain);
    let page = page_of_details(&detector);
    for abuse in Abuse::all(&detector) {
        let _hog = Hog::start(&detector, &abuse);
        for path in ["/healthz", &page] {
            assert_eq!(detector.send(path, &[]).0, 200, "{path} beside {}", abuse.name);
        }
        // This driver tries no request again.
        let mut wallet = Wallet::new(account(1), 1);
        let outcome = detector.sync_with(&mut wallet, tracking(), |_, _| ()).map(drop);
        assert_eq!((outcome, amounts(&wallet)), (Ok(()), vec![1]), "beside {}", abuse.name);
    }
}
