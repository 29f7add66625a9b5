//! Stored wallets and a data folder of format 2.

use tempfile::TempDir;
use zcash_omr::{Keys, SyncOptions, Wallet};
use zcash_omr_tests::*;

use super::{BIRTHDAY, TIP, describe, fingerprint, read, stored_detector, text};
use crate::take_sorted_events;

/// The keys of the stored wallet with this name.
pub fn keys_of(name: &str) -> Keys {
    if name == "clue-only" { account(1).clue_only().unwrap() } else { account(1) }
}

/// All that a wallet shows. This takes its events.
pub fn describe_fully(wallet: &mut Wallet) -> String {
    let flags: Vec<_> =
        wallet.payments().iter().map(|p| (p.has_details(), p.is_scanned())).collect();
    let pools =
        wallet.balance().map(|balance| [balance.sapling, balance.orchard, balance.ironwood]);
    let maybe_spent = wallet.balance().map(|balance| balance.maybe_spent);
    let mut lines = vec![
        format!("(has details, is scanned) {flags:?}"),
        format!("pools {pools:?}, maybe spent {maybe_spent:?}"),
    ];
    lines.extend(wallet.spendable_notes().iter().map(|note| {
        let root = match (note.to_ironwood(), note.to_sapling()) {
            (Some((note, path)), _) => path.root(note.commitment().into()).to_bytes(),
            (_, Some((note, path))) => path.root(sapling::Node::from_cmu(&note.cmu())).to_bytes(),
            _ => panic!("the golden chain has no Orchard note"),
        };
        assert_eq!(root, note.anchor());
        format!("spendable at {} {}", note.anchor_height(), fingerprint(&root))
    }));
    describe(wallet) + &lines.join("\n") + "\n"
}

#[test]
fn stored_wallets_open_whole_and_go_on_with_a_stored_detector() {
    // With no blocks to read, the detector has only its folder.
    let nothing = TempDir::new().unwrap();
    let detector = stored_detector("2/detector", nothing.path());
    assert_eq!(detector.status().tip_height, TIP);
    let mut fresh = Wallet::new(account(1), BIRTHDAY);
    detector.sync(&mut fresh, tracking());

    let mut options = SyncOptions::default();
    options.recover = true;
    // The first has the page of block 5 saved, so it scans only the last. The third scans its gap.
    for (name, new_events, pages) in [
        ("scanning", &["paid 3", "paid 5"][..], 1),
        ("previewed", &["paid 2", "paid 3", "paid 4", "paid 5"], 4),
        ("clue-only", &["paid 1", "paid 2", "paid 3"], 5),
    ] {
        let mut wallet = Wallet::restore(keys_of(name), &read(&format!("2/{name}.state"))).unwrap();
        assert_eq!(describe_fully(&mut wallet), text(&format!("2/{name}.txt")));
        let trace = Servers::one(&detector).sync(&mut wallet, options.with_page_sizes(1, 99, 99));
        assert_eq!(trace.count("GetBlockRange"), pages);
        assert_eq!(wallet.balance().map(|b| (b.spendable, b.is_final)), Some((15, true)));
        assert_eq!((wallet.payments(), wallet.gaps()), (fresh.payments(), vec![]));
        assert_eq!(wallet.spendable_notes(), fresh.spendable_notes());
        assert_eq!(take_sorted_events(&mut wallet), new_events);
    }
}
