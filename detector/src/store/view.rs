//! Answering a request about a span of blocks, or a range of outputs.

use std::ops::Range;

use axum::body::Bytes;
use pirana::Layout;
use zcash_omr_protocol::{
    Detail, Kind, MAX_MARKS, Mark, PAGE_ROWS, parse_hash,
    routes::{Outputs, Span},
};

use super::{Chain, Link, Store};
use crate::{
    error::{Error, Result},
    sweep::Request,
};

/// Some rows or outputs that the store had when a request came.
pub(crate) struct View {
    numbers: Range<u64>,
    pub(crate) generation: u64,
}

fn seal(marks: impl IntoIterator<Item = Mark>) -> Vec<u8> {
    Kind::Marks.seal(&marks.into_iter().flat_map(|mark| mark.to_bytes()).collect::<Vec<u8>>())
}

pub(super) fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::BadRequest(cause.into()))
}

/// Fails unless the parameter with this name is from 1 to `most`.
pub(super) fn require_within(name: &str, value: u64, most: u64) -> Result<()> {
    match (1..=most).contains(&value) {
        true => Ok(()),
        false => refuse(format!("{name} must be from 1 to {most}")),
    }
}

/// The longest start of `links` whose last block `fits`. It has the first block after `links[0]`, even if
/// that does not.
pub(super) fn longest_page(links: &[Link], fits: impl Fn(&Mark) -> bool) -> &[Link] {
    &links[..links.partition_point(|link| fits(&link.mark)).max(2)]
}

impl Chain {
    /// The block that a request names as its tip.
    fn pinned(&self, height: u32, hash: &str) -> Result<Mark> {
        let Some(hash) = parse_hash(hash) else { return refuse("tip_hash must be 64 hex digits") };
        let mark = self.index_of(height).map(|index| self.links[index].mark);
        mark.filter(|mark| mark.hash == hash).ok_or(Error::ChainChanged)
    }

    /// The span's blocks, after `before` earlier ones.
    pub(super) fn span(&self, span: &Span, before: u32) -> Result<&[Link]> {
        if span.from > span.to || span.to > span.tip {
            return refuse("the heights must satisfy from <= to <= tip");
        }
        self.pinned(span.tip, &span.tip_hash)?;
        let first = span.from.checked_sub(before).and_then(|first| self.index_of(first));
        match first.zip(self.index_of(span.to)) {
            Some((first, last)) => Ok(&self.links[first..=last]),
            None => {
                refuse(format!("this detector starts at height {}", self.links[0].mark.height + 1))
            }
        }
    }

    fn view(&self, numbers: Range<u64>) -> View {
        View { numbers, generation: self.generation }
    }
}

impl Store {
    /// The mark of each block.
    pub(crate) fn marks(&self, span: &Span) -> Result<Vec<u8>> {
        match self.chain().span(span, 0)? {
            links if links.len() <= MAX_MARKS as usize => {
                Ok(seal(links.iter().map(|link| link.mark)))
            }
            _ => refuse(format!("at most {MAX_MARKS} blocks can be listed at once")),
        }
    }

    /// The marks before and at the end of the longest page that starts the span and has up to `limit` rows,
    /// outputs and nullifiers.
    pub(crate) fn page(&self, span: &Span, limit: u64) -> Result<Vec<u8>> {
        require_within("limit", limit, PAGE_ROWS)?;
        let chain = self.chain();
        let links = chain.span(span, 1)?;
        let page = longest_page(links, |end| end.rows_or_items_since(&links[0].mark) <= limit);
        Ok(seal([page[0].mark, page[page.len() - 1].mark]))
    }

    /// Checks that a span has from one row to a page of them, without reading any file.
    pub(crate) fn rows(&self, span: &Span) -> Result<View> {
        let chain = self.chain();
        let links = chain.span(span, 1)?;
        let rows = links[0].mark.rows..links[links.len() - 1].mark.rows;
        match rows.end - rows.start {
            0 => refuse("the range has no rows"),
            1..=PAGE_ROWS => Ok(chain.view(rows)),
            _ => refuse(format!("the range is over a page: at most {PAGE_ROWS} rows")),
        }
    }

    /// Checks that the store has these outputs, which may be up to `most`, without reading any file.
    pub(crate) fn outputs(&self, outputs: &Outputs, most: u64) -> Result<View> {
        require_within("count", outputs.count, most)?;
        let chain = self.chain();
        let tip = chain.pinned(outputs.tip, &outputs.tip_hash)?;
        let (first, end) = (chain.links[0].mark.outputs(), tip.outputs());
        let numbers = outputs.first..outputs.first.saturating_add(outputs.count);
        if numbers.start < first || numbers.end > end {
            return refuse(format!(
                "up to that tip, this detector has the {} outputs from number {first}",
                end - first
            ));
        }
        Ok(chain.view(numbers))
    }

    pub(crate) fn digest(&self, rows: &View, key: &Bytes) -> Result<Request> {
        self.board.digest(rows.numbers(), key)
    }

    pub(crate) fn fetch(&self, rows: &View, batch: usize, query: &Bytes) -> Result<Request> {
        self.board.fetch(rows.numbers(), batch, query)
    }

    pub(crate) fn details(&self, outputs: &View) -> Result<Vec<u8>> {
        let details = self.details.read(outputs.numbers());
        self.unless_rolled_back(outputs, details.map(|details| Kind::Details.seal(&details)))
    }

    pub(crate) fn fetch_details(
        &self,
        outputs: &View,
        batch: usize,
        query: &Bytes,
    ) -> Result<Request> {
        Request::fetch(
            self.details.table(),
            Layout::new(Detail::BYTES, batch)?,
            outputs.numbers(),
            query,
        )
    }

    /// Reads take no lock, so what they gave is void if a rollback ran meanwhile.
    pub(crate) fn unless_rolled_back<T>(&self, view: &View, answer: Result<T>) -> Result<T> {
        self.require_generation(view.generation).and(answer)
    }

    pub(crate) fn require_generation(&self, generation: u64) -> Result<()> {
        if self.chain().generation == generation { Ok(()) } else { Err(Error::ChainChanged) }
    }
}

impl View {
    pub(crate) fn numbers(&self) -> Range<u64> {
        self.numbers.clone()
    }
}
