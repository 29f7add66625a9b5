//! What a preview reads beside rows and details: markers, shards and pieces.

use axum::body::Bytes;
use pirana::Layout;
use zcash_omr_protocol::{
    Kind, MARKER_BLOCKS, MARKER_ITEMS, Mark, Pool,
    markers::Markers,
    paths::{Pieces, Shards},
    routes::Span,
    tree::Node,
};

use super::{
    Store,
    pieces::SpanPieces,
    scan::Page,
    view::{refuse, require_within},
};
use crate::{error::Result, sweep::Request};

/// The ends of a span that the store had when a request came.
pub(crate) struct Ends {
    /// The block before its first.
    base: Mark,
    end: Mark,
    pub(crate) generation: u64,
}

impl Ends {
    fn pieces(&self) -> Pieces {
        Pieces::new(&self.base, &self.end)
    }

    /// No less than the bytes that the span's shards take while they are read.
    pub(crate) fn shards_memory(&self) -> usize {
        2 * Shards::message_bytes(&self.base, &self.end)
    }

    /// The same for its pieces: their nodes as stored and as checked, and their entries.
    pub(crate) fn pieces_memory(&self) -> usize {
        3 * self.pieces().count() as usize * Pieces::ENTRY_BYTES
    }
}

impl Store {
    /// The longest page of up to `limit` outputs and nullifiers that starts the span.
    pub(crate) fn marker_page(&self, span: &Span, limit: u64) -> Result<Page> {
        require_within("limit", limit, MARKER_ITEMS)?;
        let chain = self.chain();
        Ok(chain.first_page(chain.span(span, 1)?, limit, MARKER_BLOCKS))
    }

    pub(crate) fn markers(&self, page: &Page) -> Result<Vec<u8>> {
        let stored = (self.compact.read(&page.links))
            .and_then(|blocks| Ok((blocks, self.compact.tags(&page.links)?)));
        // Blocks that were read across a rollback need not have as many actions as there are tags.
        let (blocks, tags) = self.require_generation(page.generation).and(stored)?;
        Ok(Markers::seal([&page.base(), &page.end()], &blocks, tags.into_iter()))
    }

    /// Checks that a span has up to `most` outputs and nullifiers, without reading any file.
    pub(crate) fn ends(&self, span: &Span, most: u64) -> Result<Ends> {
        let chain = self.chain();
        let links = chain.span(span, 1)?;
        let (base, end) = (links[0].mark, links[links.len() - 1].mark);
        if end.items_since(&base) > most {
            return refuse(format!(
                "the range is over a page: at most {most} outputs, and as many nullifiers"
            ));
        }
        Ok(Ends { base, end, generation: chain.generation })
    }

    pub(crate) fn shards(&self, ends: &Ends) -> Result<Vec<u8>> {
        let nodes = Pool::ALL.into_iter().flat_map(|pool| {
            Shards::addresses(&ends.base, &ends.end, pool)
                .map(move |address| self.trees[pool].node(address))
        });
        let nodes: Result<Vec<Node>> = nodes.collect();
        Ok(Kind::Shards.seal(self.require_generation(ends.generation).and(nodes)?.as_flattened()))
    }

    pub(crate) fn pieces(&self, ends: &Ends) -> Result<Vec<u8>> {
        let entries = self.span_pieces(ends).entries(0..ends.pieces().count());
        Ok(Kind::Pieces.seal(&self.require_generation(ends.generation).and(entries)?))
    }

    pub(crate) fn fetch_pieces(&self, ends: &Ends, batch: usize, query: &Bytes) -> Result<Request> {
        let count = ends.pieces().count();
        if count == 0 {
            return refuse("the range has no outputs");
        }
        let layout = Layout::new(Pieces::ENTRY_BYTES, batch)?;
        Request::fetch(self.span_pieces(ends).into_table(), layout, 0..count, query)
    }

    fn span_pieces(&self, ends: &Ends) -> SpanPieces {
        SpanPieces { pieces: ends.pieces(), sizes: ends.end.trees, trees: self.trees.clone() }
    }
}

#[cfg(test)]
mod tests;
