//! Spending from a preview before any block is scanned, and an account that needs no scan.

use serde_json::json;
use zcash_omr::{Funds, Network, PaymentRequest, Pool, Wallet};
use zcash_omr_net::{Cancel, Error, Snapshot, Update};
use zcash_omr_send::{Pay, Proposal, ProposeOptions, SaplingParameters, extract, prove, sign};
use zcash_omr_stock::regtest::binaries::{self, Detector};
use zcash_omr_stock::regtest::zebra::{Settings, Zebra};
use zcash_omr_stock::regtest::{SENDER, catch_up, funded_node, recording_detector};
use zcash_omr_stock::{PoolBalances, StockWallet};
use zcash_omr_tests::spending::sapling_address;
use zcash_omr_tests::{account, tracking};

use crate::TRANSPARENT;
use crate::checks::{assert_roots, servers, stock_balances, sync};

const OWNER: u8 = 2;
const CLUE_ONLY: u8 = 4;

/// A transaction that Zebra has mined.
struct Mined {
    txid: String,
    height: u32,
    fee: u64,
}

/// Pays a URI from an account's notes. This is in one process, so the proving keys are built once.
fn send(number: u8, funds: &Funds, uri: &str, node: &Zebra) -> Mined {
    let (rng, now) = (&mut rand::rng(), std::time::UNIX_EPOCH.elapsed().unwrap().as_secs());
    let payments = Pay::from_request(&PaymentRequest::parse(uri).unwrap()).unwrap();
    let proposal = Proposal::new(funds, &payments, &ProposeOptions::default(), now, rng).unwrap();
    let pczt = proposal.to_pczt(funds, now, rng).unwrap();
    let signed = sign(&pczt, &[number; 32], Network::Regtest, 0, rng).unwrap();
    let proved = prove(&signed, &SaplingParameters::bundled(), rng).unwrap();
    let outgoing = extract(&proved, &funds.keys, rng).unwrap();
    node.rpc.broadcast(&outgoing.raw).unwrap();
    let txid = outgoing.display_txid();
    Mined { height: node.confirm(&txid), txid, fee: outgoing.fee }
}

/// Syncs a new wallet until its preview ends, with Zebra as the second operator.
fn preview(wallet: &mut Wallet, state: &mut Vec<u8>, detector: &str, node: &Zebra) -> Snapshot {
    let mut previews = Vec::new();
    let listener = |update| {
        if let Update::Previewed(snapshot) = update {
            previews.push(snapshot);
        }
    };
    let servers = servers(detector, node).unwrap();
    let outcome = servers.sync_with(wallet, tracking(), state, &Cancel::after_preview(), listener);
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
    let [snapshot] = previews.try_into().unwrap();
    snapshot
}

#[test]
#[ignore = "needs Zebra"]
fn a_restored_wallet_spends_before_it_scans_and_pays_an_account_that_never_does() {
    let node = funded_node(&Settings::default());
    let detector = recording_detector(&node);
    let funds_of = |number| {
        let mut wallet = Wallet::new(account(number), 1);
        catch_up(&detector, &node);
        sync(&mut wallet, &detector.url(), &node).unwrap();
        wallet.funds().unwrap()
    };
    let address = account(OWNER).address(0).unwrap();
    let uri = format!(
        "zcash:{address}?amount=1&address.1={address}&amount.1=0.1&address.2={}&amount.2=0.2",
        sapling_address(OWNER),
    );
    let paid = send(SENDER, &funds_of(SENDER), &uri, &node);
    let mut history = vec![(paid.height, Some(paid.txid), [130_000_000, 0, 0])];
    // Only the largest note is offered, so each spend after the first is of the last one's change.
    let mut largest = 100_000_000;
    for _ in 0..10 {
        let mut funds = funds_of(OWNER);
        funds.notes.retain(|note| note.payment().amount() == largest);
        let sent = send(OWNER, &funds, &format!("zcash:{TRANSPARENT}?amount=0.05"), &node);
        let change = largest - 5_000_000 - sent.fee;
        history.push((sent.height, Some(sent.txid), [0, change, largest]));
        largest = change;
    }

    catch_up(&detector, &node);
    let [mut full, mut empty] = [OWNER, 3].map(|number| Wallet::new(account(number), 1));
    assert_eq!(detector.sync(&mut full, tracking()), detector.sync(&mut empty, tracking()));

    let (mut restored, mut state) = (Wallet::new(account(OWNER), 1), Vec::new());
    let snapshot = preview(&mut restored, &mut state, &detector.url(), &node);
    assert_eq!((snapshot.scanned_through, restored.scanned_through()), (None, None));
    assert!(snapshot.payments.iter().all(|payment| !payment.is_scanned()));
    let (balance, stock) = (snapshot.balance.unwrap(), stock_balances(OWNER, &node));
    assert_eq!(stock.total(), largest + 30_000_000);
    assert_eq!(
        (PoolBalances::from(balance), balance.spendable, balance.is_final),
        (stock, stock.total(), false)
    );
    let previewed = (snapshot.history.into_iter())
        .map(|entry| (entry.height, entry.txid, [entry.received, entry.change, entry.spent]));
    assert_eq!(Vec::from_iter(previewed), history);
    assert_roots(&restored, &node, &[Pool::Sapling, Pool::Ironwood]);

    // This takes all three notes: change, a payment, and a Sapling payment.
    let clue_only = binaries::Wallet::new(CLUE_ONLY).address(&["--network=regtest", "--clue-only"]);
    let uri = format!("zcash:{clue_only}?amount=0.75");
    let sent = send(OWNER, &restored.funds().unwrap(), &uri, &node);

    catch_up(&detector, &node);
    let mut reopened = Wallet::restore(account(OWNER), &state).unwrap();
    sync(&mut reopened, &detector.url(), &node).unwrap();
    let (balance, last) = (reopened.balance().unwrap(), reopened.history().pop().unwrap());
    assert_eq!((last.txid, last.spent), (Some(sent.txid), stock.total()));
    assert_eq!((balance.into(), balance.is_final), (stock_balances(OWNER, &node), true));
    assert_eq!(reopened.scanned_through(), Some(node.height()));

    stock_software_refuses(&clue_only, &node);
    the_clue_only_account_sends_and_is_final(&node);
}

fn stock_software_refuses(clue_only: &str, node: &Zebra) {
    let mut stock = StockWallet::restore(OWNER, 1, &node.lightwalletd, 1).unwrap();
    stock.sync().unwrap();
    stock.propose(&account(CLUE_ONLY).address(0).unwrap().to_string(), 1000).unwrap();
    let error = stock.propose(clue_only, 1000).unwrap_err().to_string();
    assert!(error.contains("receiver"), "{error}");
}

fn the_clue_only_account_sends_and_is_final(node: &Zebra) {
    let options = ["--clue-only", "--lightwalletd", &node.lightwalletd];
    let payment = [TRANSPARENT, "--amount", "0.25", "--download-threshold", "0"];
    let sent =
        binaries::Wallet::new(CLUE_ONLY).send(node, &[&payment[..], &options].concat()).unwrap();
    node.confirm(sent["txid"].as_str().unwrap());

    let mut detector = Detector::start(node, None);
    let synced =
        binaries::Wallet::new(CLUE_ONLY).sync(detector.catch_up(node), 1, &options).unwrap();
    let left = 50_000_000 - sent["fee"].as_u64().unwrap();
    assert_eq!(stock_balances(CLUE_ONLY, node).total(), left);
    assert_eq!(
        synced["balance"],
        json!({
            "total": left, "sapling": 0, "orchard": 0, "ironwood": left,
            "spendable": left, "maybe_spent": 0, "pending_notes": 0, "is_final": true,
            "confirming": 0, "pending_change": 0, "unconfirmed": 0,
        })
    );
    assert_eq!(json!([synced["preview"]["spendable"], synced["gaps"]]), json!([left, []]));
    assert_eq!(synced["history"][1]["txid"], sent["txid"]);
    assert_eq!(synced["events"][0]["payment"]["amount"], 75_000_000);
}
