//! Restoring a wallet with Zebra's own light-wallet server as the second operator.

use serde_json::{Value, json};
use zcash_omr::{EventKind, Payment, Pool, Wallet};
use zcash_omr_stock::PoolBalances;
use zcash_omr_stock::regtest::binaries::{self, Detector};
use zcash_omr_stock::regtest::zebra::{Settings, Zebra};
use zcash_omr_tests::{account, spending::sapling_address};

use crate::checks::{assert_roots, run_npm, stock_balances, sync};

const OWNER: u8 = 2;
const IRONWOOD_HEIGHT: u32 = 3;
const POOLS: [Pool; 3] = [Pool::Sapling, Pool::Orchard, Pool::Ironwood];

/// A chain on which the owner holds notes in all three pools, and has spent one. It takes one slow
/// coinbase and one send.
fn chain_of_three_pools() -> Zebra {
    let node =
        Zebra::start(&Settings { ironwood_height: Some(IRONWOOD_HEIGHT), ..Settings::default() });
    let (unified, sapling) = (account(OWNER).address(0).unwrap(), sapling_address(OWNER));
    node.mine_to(&unified.without_clue_key().to_string());
    node.mine_to(&sapling.without_clue_key().to_string());
    assert_eq!(node.mine(), IRONWOOD_HEIGHT);

    // This spends the Orchard coinbase, and has its change there. Only the first payment has a clue.
    let uri = format!(
        "zcash:{unified}?amount=0.1&memo=b25l&address.1={}&amount.1=0.2&memo.1=dHdv&address.2={}&amount.2=0.4",
        sapling.without_clue_key(),
        account(3).address(0).unwrap().without_clue_key(),
    );
    let sent =
        binaries::Wallet::new(OWNER).send(&node, &[&uri, "--lightwalletd", &node.lightwalletd]);
    node.confirm(sent.unwrap()["txid"].as_str().unwrap());
    node
}

/// The notes in `restore.mjs`'s form.
fn notes(wallet: &Wallet) -> Value {
    let notes = wallet.spendable_notes().into_iter().map(|note| {
        json!({
            "pool": note.payment().pool().as_str(),
            "amount": note.payment().amount(),
            "has_details": note.payment().has_details(),
            "anchor": hex::encode(note.anchor()),
            "path": hex::encode(note.path().as_flattened()),
        })
    });
    notes.collect()
}

#[track_caller]
fn assert_holds(wallet: &Wallet, stock: PoolBalances, node: &Zebra) {
    let balance = wallet.balance().unwrap();
    assert_eq!(PoolBalances::from(balance), stock);
    assert_eq!(
        (balance.total, balance.spendable, balance.is_final),
        (stock.total(), stock.total(), true)
    );
    assert_eq!(wallet.scanned_through(), Some(node.height()));
    assert_roots(wallet, node, &POOLS);
}

#[test]
#[ignore = "needs Zebra"]
fn a_restored_wallet_has_the_stock_wallets_balance_in_each_pool() {
    let node = chain_of_three_pools();
    let stock = stock_balances(OWNER, &node);
    let pool_value = |pool: &str| {
        let pools = node.call("getblockchaininfo", json!([]))["valuePools"].take();
        let pool = pools.as_array().unwrap().iter().find(|each| each["id"] == pool).unwrap();
        pool["chainValueZat"].as_u64().unwrap()
    };
    // All that is shielded on this chain is the owner's, but for the payment to account 3.
    let shielded = PoolBalances {
        sapling: pool_value("sapling"),
        orchard: pool_value("orchard"),
        ironwood: pool_value("ironwood") - 40_000_000,
    };
    assert_eq!((stock, stock.ironwood), (shielded, 10_000_000));
    assert!(stock.sapling > 0 && stock.orchard > 0);

    // The second detector starts after the birthday, where one for mainnet does.
    let mut restored = [1, IRONWOOD_HEIGHT].map(|start| {
        let mut detector = Detector::start(&node, Some(start));
        let mut wallet = Wallet::new(account(OWNER), 1);
        sync(&mut wallet, &detector.catch_up(&node).url, &node).unwrap();
        assert_holds(&wallet, stock, &node);

        let payments = wallet.payments();
        let text = |payment: &Payment| payment.memo().text().map(str::to_owned);
        let mut memos: Vec<_> = payments.iter().filter_map(text).collect();
        memos.sort_unstable();
        assert_eq!(memos, ["one", "two"]);
        let without_memos = wallet.events().into_iter().filter_map(|event| match event.kind {
            EventKind::Note(payment) => Some(payment.height()),
            _ => None,
        });
        assert_eq!(Vec::from_iter(without_memos), Vec::from_iter(1..start));
        assert!(payments.iter().all(|payment| payment.has_details() == (payment.height() >= start)));

        assert_eq!(
            run_npm("restore.mjs", &[&OWNER.to_string(), &detector.url, &node.lightwalletd]),
            json!({"pools": stock, "spendable": stock.total(), "is_final": true, "notes": notes(&wallet)})
        );
        (wallet, detector)
    });

    // From its saved state, a wallet brings its witnesses forward past a stranger's note.
    node.mine_to(&sapling_address(3).without_clue_key().to_string());
    for (wallet, detector) in &mut restored {
        let mut reopened = Wallet::restore(account(OWNER), &wallet.save()).unwrap();
        sync(&mut reopened, &detector.catch_up(&node).url, &node).unwrap();
        assert_holds(&reopened, stock, &node);
    }

    // One transaction spends all three pools.
    let payee = account(4).address(0).unwrap().to_string();
    let sent = binaries::Wallet::new(OWNER).send(&node, &[&payee, "--amount", "max"]).unwrap();
    node.confirm(sent["txid"].as_str().unwrap());
    let left = [OWNER, 4].map(|number| stock_balances(number, &node).total());
    assert_eq!(left, [0, stock.total() - sent["fee"].as_u64().unwrap()]);
    for (wallet, detector) in &mut restored {
        sync(wallet, &detector.catch_up(&node).url, &node).unwrap();
        let send = wallet.history().pop().unwrap();
        assert_eq!((wallet.balance().unwrap().total, send.spent), (0, stock.total()));
        assert_eq!(send.fee, sent["fee"].as_u64());
    }
}
