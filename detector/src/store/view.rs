//! Answering a request about a span of blocks.

use std::{ops::Range, sync::atomic::AtomicBool};

use pirana::Layout;
use serde::Deserialize;
use zcash_omr::internals::{
    Detail, Kind, MAX_MARKS, MAX_SPEND_BATCH, Mark, PAGE_RECORDS, PAGE_ROWS, Span, Table,
    parse_hash,
};

use super::{
    Link, Store,
    board::{Extent, checked_query},
};
use crate::error::{Error, Result};

/// What limits a page.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unit {
    Rows,
    Records,
    /// Nothing, for what has its own limit.
    #[serde(skip)]
    Blocks,
}

impl Unit {
    fn fits(self, base: &Mark, end: &Mark) -> bool {
        match self {
            Self::Rows => end.rows - base.rows <= PAGE_ROWS,
            Self::Records => end.items_since(base) <= PAGE_RECORDS,
            Self::Blocks => true,
        }
    }
}

/// A span that fits its unit, as it was when the request came.
pub(crate) struct View {
    base: Link,
    end: Link,
    /// The detector's own tip.
    committed: Mark,
    generation: u64,
}

/// The query string of a look-up, beside its span.
#[derive(Deserialize)]
pub(crate) struct LookUp {
    table: String,
    part: u32,
    batch: usize,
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
        let (base, end) = (links[0], links[links.len() - 1]);
        if !unit.fits(&base.mark, &end.mark) {
            return Err(Error::BadRequest(format!(
                "the range is over a page: at most {PAGE_ROWS} rows, or {PAGE_RECORDS} records and as many nullifiers"
            )));
        }
        if matches!(unit, Unit::Rows) && base.mark.rows == end.mark.rows {
            return Err(Error::BadRequest("the range has no rows".into()));
        }
        Ok(View { base, end, committed: chain.tip().mark, generation: chain.generation })
    }

    pub(crate) fn download(&self, view: &View) -> Result<Vec<u8>> {
        self.unless_rolled_back(
            view,
            self.history
                .records
                .read(view.base.mark.records..view.end.mark.records)
                .map(|records| Kind::Records.seal(&records)),
        )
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

    pub(crate) fn effects(&self, view: &View, detail: Detail) -> Result<Vec<u8>> {
        self.unless_rolled_back(view, self.history.effects(&view.base, &view.end, detail))
    }

    pub(crate) fn look_up(
        &self,
        view: &View,
        look_up: &LookUp,
        message: &[u8],
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let (table, layout, runs, query) = look_up.read(view, message)?;
        let as_of = (view.generation, &view.committed);
        self.unless_rolled_back(
            view,
            self.history.answer(table, (&layout, runs, query), as_of, cancelled),
        )
    }

    /// Reads take no lock, so what they gave is void if a rollback ran meanwhile.
    pub(crate) fn unless_rolled_back<T>(&self, view: &View, answer: Result<T>) -> Result<T> {
        if self.chain().generation == view.generation { answer } else { Err(Error::ChainChanged) }
    }
}

impl LookUp {
    /// What is asked for, if the query in `message` has the shape for that.
    pub(crate) fn read<'a>(
        &self,
        view: &View,
        message: &'a [u8],
    ) -> Result<(Table, Layout, Range<u64>, &'a [u8])> {
        let refuse = |cause: &str| Error::BadRequest(cause.into());
        let table = Table::ALL.into_iter().find(|table| table.name() == self.table);
        let table = table.ok_or_else(|| refuse("there is no such table"))?;
        // Each sheet adds to the answer, so a larger batch would make it huge.
        if table == Table::Nullifiers && self.batch > 2 * MAX_SPEND_BATCH {
            return Err(refuse(&format!(
                "a batch of nullifiers has at most {} bins",
                2 * MAX_SPEND_BATCH
            )));
        }
        let runs = table.part(&view.base.mark, &view.end.mark, self.part);
        let runs = runs.ok_or_else(|| refuse("the table has no such part in this range"))?;
        let layout = table.layout(self.batch)?;
        let query = checked_query(&layout, &runs, message)?;
        Ok((table, layout, runs, query))
    }
}

impl View {
    pub(crate) fn records(&self) -> u32 {
        (self.end.mark.records - self.base.mark.records) as u32
    }

    /// A number of records that take no less memory than the span's effects.
    pub(crate) fn effects_weight(&self) -> u32 {
        2048 + (self.end.stashed - self.base.stashed).min(1 << 20) as u32 / 16
    }

    pub(crate) fn rows(&self) -> Range<u64> {
        self.base.mark.rows..self.end.mark.rows
    }

    fn extent<'a>(&self, cancelled: &'a AtomicBool) -> Extent<'a> {
        Extent { rows: self.rows(), committed: self.committed.rows, cancelled }
    }
}
