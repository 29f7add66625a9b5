//! The wallet against servers in memory, with pages so small that a short chain has many.

mod app;
mod birthday;
mod chain;
mod clue_only;
mod faults;
mod lies;
mod model;
mod oracle;
mod preview;
mod recipients;
mod saves;
mod sending;
mod server;

use std::sync::LazyLock;

pub(super) use server::overhear;

use crate::{Keys, Network, Operators, SyncOptions};

fn keys() -> Keys {
    static KEYS: LazyLock<Keys> =
        LazyLock::new(|| Keys::from_seed(&[1; 32], Network::Regtest, 0).unwrap());
    KEYS.clone()
}

/// The defaults, with a second operator.
fn two() -> SyncOptions {
    SyncOptions { operators: Operators::Two, ..SyncOptions::default() }
}

/// The same in pages of 8 outputs and stretches of 32, with memos by private fetch.
fn small() -> SyncOptions {
    SyncOptions { download_threshold: 1, batch: 2, ..two() }.with_page_sizes(8, 32, 24)
}

/// A preview of any range, in pages of 24 outputs, with room in each for 4 matches and 2 tags.
fn previewing() -> SyncOptions {
    SyncOptions { download_threshold: 0, batch: 4, ..two() }.with_page_sizes(8, 32, 24)
}

/// A preview of any range, with default sizes.
fn previewing_at_once() -> SyncOptions {
    SyncOptions { download_threshold: 0, ..two() }
}
