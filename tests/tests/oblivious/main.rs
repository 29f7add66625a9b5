//! Senders, the detector and wallets together, over HTTP on the demo chain.

mod attaching;
mod constant;
mod data_folder;
mod finding;
mod golden;
mod openapi;
mod reference;
mod reorgs;
mod routes;
mod shapes;
mod spending;
mod trees;
mod vectors;

use zcash_omr::{EventKind, Wallet};

/// Takes the wallet's events, in a short form.
fn take_events(wallet: &mut Wallet) -> Vec<String> {
    let events = wallet.events();
    wallet.acknowledge(events.last().map_or(0, |event| event.id));
    let describe = |event: zcash_omr::Event| match event.kind {
        EventKind::Payment(payment) => format!("paid {}", payment.amount()),
        EventKind::Reorg { height, dropped } => {
            format!("reorg to {height} dropping {}", dropped.len())
        }
        EventKind::Overflow(gap) => format!("overflow {:?}", gap.pending_rows),
        EventKind::Damage(gap) => format!("damage {:?}", gap.pending_rows),
        other => panic!("{other:?}"),
    };
    events.into_iter().map(describe).collect()
}
