use std::{
    ops::Range,
    sync::atomic::{AtomicBool, Ordering},
};

use super::index::{Index, Segment};
use crate::error::{Error, Result};

/// The runs that one query reads, from memory or from an index.
pub(super) struct Runs<'a> {
    index: &'a Index,
    /// The run that the index starts with.
    origin: u64,
    cancelled: &'a AtomicBool,
    first: u64,
    /// Each run from the first, if it is in memory.
    segments: Vec<Option<Segment>>,
}

impl<'a> Runs<'a> {
    pub(super) fn new(
        index: &'a Index,
        origin: u64,
        runs: &Range<u64>,
        cancelled: &'a AtomicBool,
        in_memory: impl Fn(u64) -> Result<Option<Segment>>,
    ) -> Result<Self> {
        let segments = runs.clone().map(in_memory).collect::<Result<_>>()?;
        Ok(Self { index, origin, cancelled, first: runs.start, segments })
    }
}

impl pirana::Database for Runs<'_> {
    type Error = Error;

    fn block<'a>(&'a self, run: u64, chunk: usize, buffer: &'a mut [u32]) -> Result<&'a [u32]> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        match &self.segments[(run - self.first) as usize] {
            Some(segment) => Ok(&segment[chunk * buffer.len()..][..buffer.len()]),
            None => self.index.read(run - self.origin, chunk, buffer).map(|()| &*buffer),
        }
    }
}
