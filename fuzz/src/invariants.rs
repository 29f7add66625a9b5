//! What must be true of a wallet, whatever it was given.

use orchard::keys::Scope;
use zcash_omr::{Balance, HistoryEntry, Keys, Payment, Pool, TransactionStatus, Wallet};

/// Ends any sync, and checks that the wallet's accounts agree and that its state opens again. This holds
/// even for a state that was forged with the viewing key.
pub(crate) fn inspect(wallet: &mut Wallet, keys: &Keys) {
    wallet.stop_sync();
    let balance = wallet.balance().expect("the keys are full");
    check_notes(wallet, &balance);
    check_history(wallet, &balance);
    assert!(wallet.scanned_through() <= wallet.detected_through());
    check_reopening(wallet, keys);
    wallet.acknowledge(u64::MAX);
}

/// Sums as the wallet does, which a server that invents notes must not overflow.
fn sum(amounts: impl IntoIterator<Item = u64>) -> u64 {
    amounts.into_iter().fold(0, u64::saturating_add)
}

fn mined_history(wallet: &Wallet) -> Vec<HistoryEntry> {
    let mut history = wallet.history();
    history.retain(|entry| entry.status == TransactionStatus::Mined);
    history
}

fn check_notes(wallet: &Wallet, balance: &Balance) {
    let (notes, payments) = (wallet.spendable_notes(), wallet.payments());
    assert_eq!(sum([balance.sapling, balance.orchard, balance.ironwood]), balance.total);
    assert_eq!(sum(notes.iter().map(|note| note.payment().amount())), balance.spendable);
    let ready = sum([balance.spendable, balance.confirming, balance.pending_change]);
    assert!(ready <= sum([balance.total, balance.maybe_spent]), "{balance:?}");
    for note in &notes {
        assert_eq!(payments.contains(note.payment()), !note.is_change());
        assert_eq!(note.anchor_height(), notes[0].anchor_height());
        assert!(note.payment().height() <= note.anchor_height());
        // A forged note need have no such form, but asking for it must not panic.
        _ = (note.to_sapling(), note.to_orchard(), note.to_ironwood());
    }
    assert!(payments.is_sorted_by_key(Payment::height));
    payments.iter().for_each(|payment| _ = payment.memo());
}

fn check_history(wallet: &Wallet, balance: &Balance) {
    let (all, mined) = (wallet.history(), mined_history(wallet));
    assert!(all.starts_with(&mined) && mined.is_sorted_by_key(|entry| entry.height));
    let total = |amount: fn(&HistoryEntry) -> u64| sum(mined.iter().map(amount));
    let received = total(|entry| entry.received);
    assert_eq!(received, sum(wallet.payments().iter().map(Payment::amount)));
    // A transaction in no block may lock notes, and put its change in their place.
    if all.len() == mined.len() {
        assert_eq!(
            sum([received, total(|entry| entry.change)]),
            sum([total(|entry| entry.spent), balance.total, balance.maybe_spent])
        );
    }
}

fn check_reopening(wallet: &Wallet, keys: &Keys) {
    let reopened = Wallet::restore(keys.clone(), &wallet.save()).unwrap();
    let of_blocks = |wallet: &Wallet| {
        let heights = (wallet.birthday(), wallet.detected_through(), wallet.scanned_through());
        (wallet.payments(), mined_history(wallet), wallet.events(), wallet.gaps(), heights)
    };
    assert_eq!(of_blocks(&reopened), of_blocks(wallet));
    // The mempool is not saved. Only the wallet's own sends have a known expiry.
    let is_of_mempool = |entry: &HistoryEntry| {
        entry.status == TransactionStatus::Pending && entry.expiry_height.is_none()
    };
    if !wallet.history().iter().any(is_of_mempool) {
        let funds =
            |wallet: &Wallet| (wallet.balance(), wallet.history(), wallet.spendable_notes());
        assert_eq!(funds(&reopened), funds(wallet));
    }
}

/// Checks with librustzcash that each spendable note's path leads to its anchor, and that it has its
/// nullifier. No server can make that false, though a forged state can.
pub(crate) fn check_witnesses(wallet: &Wallet, keys: &Keys) {
    let (orchard_key, sapling_key) = (keys.orchard_full().unwrap(), keys.sapling_full().unwrap());
    for spendable in wallet.spendable_notes() {
        let payment = spendable.payment();
        let computed = if payment.pool() == Pool::Sapling {
            let (note, path) = spendable.to_sapling().unwrap();
            let scope = if spendable.is_change() { Scope::Internal } else { Scope::External };
            let root = path.root(sapling::Node::from_cmu(&note.cmu()));
            (root.to_bytes(), note.nf(&sapling_key.to_nk(scope), payment.position()).0)
        } else {
            let (note, path) = spendable.to_orchard().xor(spendable.to_ironwood()).unwrap();
            let root = path.root(note.commitment().into());
            (root.to_bytes(), note.nullifier(&orchard_key).to_bytes())
        };
        assert_eq!(computed, (spendable.anchor(), spendable.nullifier()), "{payment:?}");
    }
}
