//! Tables: numbered items of one size, encoded a **run** at a time for digests or for private fetches.
//!
//! An encoded run is hardly larger than its items and gives them back, so it is their only copy. Requests read it
//! through the system's page cache, and the detector keeps no cache of its own.

mod encoding;
mod growing;
mod stored;

use std::sync::Arc;

pub(crate) use encoding::{Encoding, LINEAR, PIRANA};
pub(crate) use growing::Growing;
pub(crate) use stored::Stored;

use crate::error::{Error, Result};

/// One encoded run.
pub(crate) type Words = Arc<Vec<i16>>;

/// A table as one request reads it.
pub(crate) struct Table {
    pub(crate) stored: Option<Arc<Stored>>,
    /// The number of the first run that is not stored.
    pub(crate) stored_end: u64,
    /// Encodes a run from there on.
    pub(crate) encode: Box<dyn Fn(u64) -> Result<Words> + Send + Sync>,
}

impl Table {
    /// The table that has only stored runs, up to run number `end`.
    pub(crate) fn stored(stored: Arc<Stored>, end: u64) -> Self {
        let encode = |run| Err(Error::BadRequest(format!("the table has no run {run}")));
        Self { stored: Some(stored), stored_end: end, encode: Box::new(encode) }
    }
}
