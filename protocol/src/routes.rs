//! The paths of the detector's routes that read the chain, and their query strings.
//!
//! Each constant gives the method, the parameters and the response. A path starts with the version
//! of the protocol in which its bytes last changed. A request about blocks or outputs names a tip,
//! so that after a reorg the detector refuses it instead of answering from another chain.
//!
//! This implements [Routes] in the detector protocol draft.
//!
//! [Routes]: crate::drafts::detector_protocol#routes

use std::ops::Range;

use serde::Deserialize;

use crate::{Mark, display_hash};

/// `GET`: a [`Status`](crate::Status).
pub const STATUS: &str = "/v1/status";
/// `GET` with a [`Span`]: the [`Mark`] of each block. `from` may be the block before the first.
pub const BLOCKS: &str = "/v2/blocks";
/// `GET` with a [`Span`] and a [`Limit`] on [`Mark::rows_or_items_since`]: the marks before and at the end
/// of the longest page that starts the span.
pub const PAGE: &str = "/v2/page";
/// `GET` with a [`Span`] and a [`Limit`] on [`Mark::items_since`]: the [`Markers`](crate::markers::Markers)
/// of the longest page, of at most [`MARKER_BLOCKS`](crate::MARKER_BLOCKS), that starts the span.
pub const MARKERS: &str = "/v2/markers";
/// `GET` with a [`Span`]: the [`Shards`](crate::paths::Shards) that it completes.
pub const SHARDS: &str = "/v2/shards";
/// `GET` with a [`Span`]: its whole table of [`Pieces`](crate::paths::Pieces).
pub const PIECES: &str = "/v2/pieces";
/// `POST` with a [`Span`] and a [`Batch`]: a private fetch from that table.
pub const FETCH_PIECES: &str = "/v2/fetch-pieces";
/// `GET` with a [`Span`] and a [`Limit`] on [`Mark::items_since`]: the [`Summary`](crate::Summary) of the
/// longest page, of at most [`PAGE_BLOCKS`](crate::PAGE_BLOCKS), that starts the span.
pub const SUMMARY: &str = "/v2/summary";
/// `GET` with [`Outputs`]: the [`Detail`](crate::Detail) of each.
pub const DETAILS: &str = "/v2/details";
/// `POST` with [`Outputs`] and a [`Batch`]: a private fetch of details, by their outputs' numbers.
pub const FETCH_DETAILS: &str = "/v2/fetch-details";
/// `POST` with a [`Span`]: a linear digest.
pub const DIGEST: &str = "/v2/digest";
/// `POST` with a [`Span`] and a [`Batch`]: a private fetch of rows.
pub const FETCH: &str = "/v2/fetch";
/// `POST`: makes or renews a subscription to the constant digest.
pub const SUBSCRIBE: &str = "/v1/subscribe";
/// `POST`: stores a chunk of a subscription's key.
pub const KEY_CHUNK: &str = "/v1/key-chunk";
/// `POST` with a [`Span`] and a capacity: a constant digest.
pub const CONSTANT_DIGEST: &str = "/v1/constant-digest";
/// `POST`: deletes a subscription.
pub const UNSUBSCRIBE: &str = "/v1/unsubscribe";

/// The blocks that a request is about.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Span {
    /// The first block.
    pub from: u32,
    /// The last block.
    pub to: u32,
    /// The height of a block that is not below `to`, which pins the chain that is meant.
    pub tip: u32,
    /// That block's hash, as nodes show it.
    pub tip_hash: String,
}

impl Span {
    /// The blocks `from` to `to` of the chain that ends in `tip`.
    pub fn new(from: u32, to: u32, tip: &Mark) -> Self {
        Self { from, to, tip: tip.height, tip_hash: display_hash(&tip.hash) }
    }

    /// The path and query of `route` for this span.
    pub fn path(&self, route: &str) -> String {
        let Self { from, to, tip, tip_hash } = self;
        format!("{route}?from={from}&to={to}&tip={tip}&tip_hash={tip_hash}")
    }
}

/// The outputs that a request is about.
///
/// An output's **number** counts the outputs of all three pools before it, by block, transaction, pool
/// and index. So a block's first is the sum of the trees' sizes before it, whichever detector is asked.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Outputs {
    /// The number of the first.
    pub first: u64,
    /// How many there are: at least one.
    pub count: u64,
    /// The height of a block that is not below any of them, which pins the chain that is meant.
    pub tip: u32,
    /// That block's hash, as nodes show it.
    pub tip_hash: String,
}

impl Outputs {
    /// These outputs of the chain that ends in `tip`.
    pub fn new(numbers: Range<u64>, tip: &Mark) -> Self {
        Self {
            first: numbers.start,
            count: numbers.end - numbers.start,
            tip: tip.height,
            tip_hash: display_hash(&tip.hash),
        }
    }

    /// The path and query of `route` for these outputs.
    pub fn path(&self, route: &str) -> String {
        let Self { first, count, tip, tip_hash } = self;
        format!("{route}?first={first}&count={count}&tip={tip}&tip_hash={tip_hash}")
    }
}

/// The most that a page may hold. A page has at least one block, even if that holds more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Limit {
    /// From 1 to the route's own limit: [`PAGE_ROWS`](crate::PAGE_ROWS),
    /// [`MARKER_ITEMS`](crate::MARKER_ITEMS) or [`PAGE_OUTPUTS`](crate::PAGE_OUTPUTS).
    pub limit: u64,
}

/// The size of a private fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Batch {
    /// How many entries it reads. A wallet that wants fewer fills the rest with random ones.
    pub batch: usize,
}
