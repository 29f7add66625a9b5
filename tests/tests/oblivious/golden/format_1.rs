//! What release 0.1.0 stored opens and migrates, with no event repeated and nothing lost.

use serde_json::{Value, json};
use tempfile::TempDir;
use zcash_omr::{SyncOptions, Wallet};
use zcash_omr_detector::SourceConfig;
use zcash_omr_tests::*;

use super::{
    BIRTHDAY, TIP, block, copy, describe, golden, read, repeat_block, stored_detector, text,
};
use crate::{small_batch, spendable, take_events, total};

fn reopen(wallet: &Wallet) -> Wallet {
    Wallet::restore(account(1), &wallet.save()).unwrap()
}

#[test]
fn a_wallet_saved_in_mid_sync_opens_whole_and_goes_on_with_a_migrated_detector() {
    let open = || Wallet::restore(account(1), &read("1/wallet.state")).unwrap();
    assert_eq!(describe(&mut open()), text("1/wallet.txt"));
    assert_eq!(describe(&mut reopen(&open())), text("1/wallet.txt"));

    let detector = stored_detector("1/detector", &golden("1/blocks"));
    detector.wait_for(&block(TIP));
    let mut fresh = Wallet::new(account(1), BIRTHDAY);
    detector.sync(&mut fresh, SyncOptions::default());
    for options in [SyncOptions::default(), tracking()] {
        let (mut wallet, unacknowledged) = (open(), open().events());
        detector.sync(&mut wallet, options);
        assert_eq!(wallet.balance().map(|b| (b.spendable, b.is_final)), Some((15, true)));
        assert_eq!((amounts(&wallet), wallet.gaps()), (vec![1, 2, 3, 4, 5], vec![]));
        assert_eq!(wallet.payments(), fresh.payments());
        assert_eq!(wallet.history(), fresh.history());
        assert_eq!(wallet.spendable_notes(), fresh.spendable_notes());

        // The old events keep their ids, and only the payment that was in the gap is new.
        assert_eq!(wallet.events()[..unacknowledged.len()], unacknowledged);
        assert_eq!(take_events(&mut wallet)[unacknowledged.len()..], ["paid 2"]);
    }
}

/// What `omr-wallet --json sync` of that release printed of a wallet, but for `is_final`.
fn printed(wallet: &Wallet) -> Value {
    let payment = |p: zcash_omr::Payment| {
        json!({
            "pool": p.pool().as_str(), "height": p.height(), "txid": p.txid(), "index": p.index(),
            "position": p.position(), "address_index": p.address_index(), "amount": p.amount(),
            "memo": p.memo().text(),
        })
    };
    let entry = |e: zcash_omr::HistoryEntry| {
        json!({
            "height": e.height, "txid": e.txid, "received": e.received, "change": e.change,
            "spent": e.spent, "is_pending": e.is_pending,
        })
    };
    let balance = wallet.balance().unwrap();
    json!({
        "payments": wallet.payments().into_iter().map(payment).collect::<Value>(),
        "history": wallet.history().into_iter().map(entry).collect::<Value>(),
        "balance": {
            "total": balance.total, "spendable": balance.spendable,
            "pending_notes": balance.pending_notes,
        },
        "detected_through": wallet.detected_through(),
    })
}

fn released_output(name: &str) -> Value {
    let mut output: Value = serde_json::from_str(&text(&format!("1-wallets/{name}.json"))).unwrap();
    output["balance"].as_object_mut().unwrap().remove("is_final");
    let kept = ["payments", "history", "balance", "detected_through"];
    output.as_object_mut().unwrap().retain(|field, _| kept.contains(&&field[..]));
    output
}

/// `golden/1-wallets/README.md` tells their story.
#[test]
fn synced_wallets_show_what_they_showed_and_a_scan_adds_only_what_they_missed() {
    let source = SourceConfig::Folder {
        blocks: golden("1-wallets/blocks"),
        tree_state: golden("1-wallets/tree-state.json"),
    };
    let detector = Detector::start(source, |_| ());
    detector.wait_for(&read("1-wallets/blocks/5"));
    let mut fresh = Wallet::new(account(1), 1);
    detector.sync(&mut fresh, SyncOptions::default());
    assert_eq!(fresh.spendable_notes().len(), 3);

    for (name, missed) in [
        ("synced", None),
        ("digest", Some("paid 100000000")),
        ("orchard-key", Some("paid 50000000")),
    ] {
        let opened =
            Wallet::restore(account(1), &read(&format!("1-wallets/{name}.state"))).unwrap();
        for mut wallet in [reopen(&opened), opened] {
            assert_eq!(printed(&wallet), released_output(name), "{name}");
            assert_eq!((wallet.scanned_through(), total(&wallet).1), (None, false));
            assert_eq!(wallet.events(), []);
            let notes = wallet.spendable_notes();
            assert_eq!(notes.len(), 3 - usize::from(missed.is_some()));
            for note in notes {
                let same = |other: &zcash_omr::SpendableNote| {
                    (
                        other.to_ironwood().map(|(note, path)| (note, path.auth_path())),
                        other.to_sapling(),
                        other.anchor(),
                    )
                };
                assert!(fresh.spendable_notes().iter().any(|other| same(other) == same(&note)));
            }

            // The app never sees its money vanish while the scan catches up.
            let before = total(&wallet).0;
            let options = small_batch(SyncOptions::default()).with_page_sizes(1, 1, 1000);
            let trace = Servers::one(&detector).sync(&mut wallet, options);
            let totals: Vec<_> = trace.shown.iter().map(|shown| shown.unwrap().total).collect();
            assert!(totals.iter().all(|&total| total >= before), "{name}: {totals:?}");
            let mut wallet = Wallet::restore(account(1), trace.stored.last().unwrap()).unwrap();
            assert_eq!((printed(&wallet), total(&wallet).1), (released_output("synced"), true));
            assert_eq!(wallet.spendable_notes(), fresh.spendable_notes());
            assert_eq!(take_events(&mut wallet), missed.as_slice(), "{name}");
        }
    }
}

#[test]
fn their_notes_stay_spendable_through_previews_of_later_blocks_with_no_scan() {
    let blocks = TempDir::new().unwrap();
    copy(&golden("1-wallets/blocks"), blocks.path());
    let tree_state = golden("1-wallets/tree-state.json");
    let source = SourceConfig::Folder { blocks: blocks.path().into(), tree_state };
    // The last block's two actions, over and over, complete several pieces.
    let last = repeat_block(blocks.path(), read("1-wallets/blocks/5"), 6..40);
    let detector = Detector::start(source, |_| ());
    detector.wait_for(&last);
    let mut fresh = Wallet::new(account(1), 1);
    detector.sync(&mut fresh, SyncOptions::default());
    let paths = |wallet: &Wallet| -> Vec<_> {
        let notes = wallet.spendable_notes();
        notes.iter().map(|note| (note.payment().amount(), *note.path(), note.anchor())).collect()
    };

    let mut download = oblivious();
    download.download_threshold = u64::MAX;
    for name in ["synced", "digest", "orchard-key"] {
        for options in [small_batch(oblivious()), download] {
            let saved = read(&format!("1-wallets/{name}.state"));
            let mut wallet = Wallet::restore(account(1), &saved).unwrap();
            let before = spendable(&wallet);
            assert_eq!(
                Servers::one(&detector).sync(&mut wallet, options).count("GetBlockRange"),
                0
            );
            let wallet = reopen(&wallet);
            assert_eq!((spendable(&wallet), wallet.events()), (before, vec![]), "{name}");
            assert!(paths(&wallet).iter().all(|path| paths(&fresh).contains(path)), "{name}");
        }
    }
}
