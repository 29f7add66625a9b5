//! Senders, the detector and wallets together, over HTTP on the demo chain.

mod attaching;
mod constant;
mod data_folder;
mod defaults;
mod estimator;
mod finding;
mod gaps;
mod golden;
mod lies;
mod openapi;
mod operators;
mod pages;
mod preview;
mod reorgs;
mod routes;
mod shapes;
mod spending;
mod story;
mod tagging;
mod trees;
mod vectors;

use zcash_omr::{EventKind, Payment, SyncOptions, Wallet};
use zcash_omr_tests::Seen;

/// Takes the wallet's events, in a short form.
fn take_events(wallet: &mut Wallet) -> Vec<String> {
    let events = wallet.events();
    wallet.acknowledge(events.last().map_or(0, |event| event.id));
    let describe = |event: zcash_omr::Event| match event.kind {
        EventKind::Payment(payment) => format!("paid {}", payment.amount()),
        EventKind::Note(payment) => format!("note {}", payment.amount()),
        EventKind::Reorg { height, dropped } => {
            format!("reorg to {height} dropping {}", dropped.len())
        }
        EventKind::Overflow(gap) => format!("overflow {:?}", gap.pending_rows),
        EventKind::Damage(gap) => format!("damage {:?}", gap.pending_rows),
        other => panic!("{other:?}"),
    };
    events.into_iter().map(describe).collect()
}

/// The same, sorted: the order of a transaction's outputs is random.
fn take_sorted_events(wallet: &mut Wallet) -> Vec<String> {
    let mut events = take_events(wallet);
    events.sort();
    events
}

/// All that a wallet's payments show, but for whether they are scanned.
fn contents(wallet: &Wallet) -> Vec<String> {
    let describe = |p: &Payment| {
        let place = (p.pool().as_str(), p.height(), p.txid(), p.index(), p.position());
        format!("{place:?} {:?}", (p.address_index(), p.amount(), p.memo().text()))
    };
    wallet.payments().iter().map(describe).collect()
}

/// The routes that were asked for, but for that of the blocks' marks.
fn routes<'a>(seen: impl IntoIterator<Item = &'a Seen>) -> Vec<&'a str> {
    seen.into_iter().map(Seen::route).filter(|&route| route != "blocks").collect()
}

/// The same, sorted: the steps of a preview run side by side.
fn sorted_routes<'a>(seen: impl IntoIterator<Item = &'a Seen>) -> String {
    let mut routes = routes(seen);
    routes.sort_unstable();
    routes.join(" ")
}

/// The amounts of the notes that a wallet can spend, ascending.
fn spendable(wallet: &Wallet) -> Vec<u64> {
    let notes = wallet.spendable_notes();
    let mut amounts: Vec<u64> = notes.iter().map(|note| note.payment().amount()).collect();
    amounts.sort_unstable();
    amounts
}

/// Every stretch of a scan ends with a batch of hits, which for the default size takes longer than a test's
/// short stretch itself.
fn small_batch(mut options: SyncOptions) -> SyncOptions {
    options.batch = 4;
    options
}

/// The wallet's total, and whether that is final.
fn total(wallet: &Wallet) -> (u64, bool) {
    let balance = wallet.balance().unwrap();
    (balance.total, balance.is_final)
}
