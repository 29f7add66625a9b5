//! Answering a request about a span of blocks.

use std::sync::atomic::AtomicBool;

use serde::Deserialize;
use zcash_omr::internals::{Kind, MAX_MARKS, Mark, PAGE_RECORDS, PAGE_ROWS, Span, parse_hash};

use super::{Link, Store, board::Extent};
use crate::error::{Error, Result};

/// What limits a page.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unit {
    Rows,
    Records,
}

impl Unit {
    fn fits(self, base: &Mark, end: &Mark) -> bool {
        match self {
            Self::Rows => end.rows - base.rows <= PAGE_ROWS,
            Self::Records => end.records - base.records <= PAGE_RECORDS,
        }
    }
}

/// A span that fits one page, as it was when the request came.
pub(crate) struct View {
    base: Mark,
    end: Mark,
    committed_rows: u64,
    generation: u64,
}

fn seal(marks: impl IntoIterator<Item = Mark>) -> Vec<u8> {
    Kind::Marks.seal(&marks.into_iter().flat_map(|mark| mark.to_bytes()).collect::<Vec<u8>>())
}

impl super::Chain {
    /// The span's blocks, after `before` earlier ones.
    fn links(&self, span: &Span, before: u32) -> Result<&[Link]> {
        let refuse = |cause: String| Err(Error::BadRequest(cause));
        let Some(tip_hash) = parse_hash(&span.tip_hash) else {
            return refuse("tip_hash must be 64 hex digits".into());
        };
        if span.from > span.to || span.to > span.tip {
            return refuse("the heights must satisfy from <= to <= tip".into());
        }
        if self.index_of(span.tip).is_none_or(|index| self.links[index].mark.hash != tip_hash) {
            return Err(Error::ChainChanged);
        }
        match span
            .from
            .checked_sub(before)
            .and_then(|first| self.index_of(first))
            .zip(self.index_of(span.to))
        {
            Some((first, last)) => Ok(&self.links[first..=last]),
            None => {
                refuse(format!("this detector starts at height {}", self.links[0].mark.height + 1))
            }
        }
    }
}

impl Store {
    /// The mark of each block.
    pub(crate) fn marks(&self, span: &Span) -> Result<Vec<u8>> {
        match self.chain().links(span, 0)? {
            links if links.len() <= MAX_MARKS as usize => {
                Ok(seal(links.iter().map(|link| link.mark)))
            }
            _ => {
                Err(Error::BadRequest(format!("at most {MAX_MARKS} blocks can be listed at once")))
            }
        }
    }

    /// The marks before and at the end of the longest page that starts the span.
    pub(crate) fn page(&self, span: &Span, unit: Unit) -> Result<Vec<u8>> {
        let chain = self.chain();
        let links = chain.links(span, 1)?;
        let fitting = links.partition_point(|link| unit.fits(&links[0].mark, &link.mark));
        Ok(seal([links[0].mark, links[fitting - 1].mark]))
    }

    /// Checks a span, without reading any file.
    pub(crate) fn view(&self, span: &Span, unit: Unit) -> Result<View> {
        let chain = self.chain();
        let links = chain.links(span, 1)?;
        let (base, end) = (links[0].mark, links[links.len() - 1].mark);
        if !unit.fits(&base, &end) {
            return Err(Error::BadRequest(format!(
                "the range is over a page: at most {PAGE_ROWS} rows or {PAGE_RECORDS} records"
            )));
        }
        if matches!(unit, Unit::Rows) && base.rows == end.rows {
            return Err(Error::BadRequest("the range has no rows".into()));
        }
        Ok(View { base, end, committed_rows: chain.tip().mark.rows, generation: chain.generation })
    }

    pub(crate) fn download(&self, view: &View) -> Result<Vec<u8>> {
        self.unless_rolled_back(
            view,
            self.records
                .read(view.base.records..view.end.records)
                .map(|records| Kind::Records.seal(&records)),
        )
    }

    pub(crate) fn digest(
        &self,
        view: &View,
        key: &[u8],
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        self.unless_rolled_back(view, self.board.digest(&view.extent(cancelled), key))
    }

    /// Refuses a query of the wrong shape, without waiting for a turn to compute.
    pub(crate) fn check_query(&self, view: &View, batch: usize, query: &[u8]) -> Result<()> {
        self.board.query_in(&view.rows(), batch, query).map(drop)
    }

    pub(crate) fn fetch(
        &self,
        view: &View,
        batch: usize,
        query: &[u8],
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        self.unless_rolled_back(view, self.board.fetch(&view.extent(cancelled), batch, query))
    }

    /// Reads take no lock, so what they gave is void if a rollback ran meanwhile.
    pub(crate) fn unless_rolled_back<T>(&self, view: &View, answer: Result<T>) -> Result<T> {
        if self.chain().generation == view.generation { answer } else { Err(Error::ChainChanged) }
    }
}

impl View {
    pub(crate) fn records(&self) -> u32 {
        (self.end.records - self.base.records) as u32
    }

    pub(crate) fn rows(&self) -> std::ops::Range<u64> {
        self.base.rows..self.end.rows
    }

    fn extent<'a>(&self, cancelled: &'a AtomicBool) -> Extent<'a> {
        Extent { rows: self.rows(), committed: self.committed_rows, cancelled }
    }
}
