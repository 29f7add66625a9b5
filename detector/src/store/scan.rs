//! What a scan reads: compact blocks, tree states, and the summaries that vouch for them.

use zcash_omr_protocol::{
    Detail, Mark, PAGE_BLOCKS, PAGE_OUTPUTS, PerPool, Summary, compact::Block, page_hash,
    routes::Span,
};

use super::{
    Chain, Link, Store,
    view::{longest_page, require_within},
};
use crate::error::{Error, Result};

/// Some blocks that the store had when a request came.
pub(crate) struct Page {
    /// From the block before them.
    pub(super) links: Vec<Link>,
    pub(super) generation: u64,
}

impl Page {
    pub(super) fn base(&self) -> Mark {
        self.links[0].mark
    }

    pub(super) fn end(&self) -> Mark {
        self.links[self.links.len() - 1].mark
    }

    /// No less than the bytes that the page's blocks take while they are read.
    pub(crate) fn memory(&self) -> usize {
        (self.end().items_since(&self.base()) as usize + self.links.len()) * Detail::BYTES
    }
}

/// A block, and each pool's `finalState` after it.
pub(crate) struct Trees {
    pub(crate) mark: Mark,
    pub(crate) final_states: PerPool<Vec<u8>>,
}

impl Chain {
    /// The longest page of up to `limit` outputs and nullifiers, and up to `blocks` blocks, that starts `links`.
    pub(super) fn first_page(&self, links: &[Link], limit: u64, blocks: u32) -> Page {
        let base = &links[0].mark;
        let fits =
            |end: &Mark| end.height - base.height <= blocks && end.items_since(base) <= limit;
        Page { links: longest_page(links, fits).to_vec(), generation: self.generation }
    }

    /// The longest page that ends `links`.
    fn last_page(&self, links: &[Link]) -> Page {
        let end = &links[links.len() - 1].mark;
        let is_too_early = |Link { mark, .. }: &Link| {
            end.height - mark.height > PAGE_BLOCKS || end.items_since(mark) > PAGE_OUTPUTS
        };
        let first = links.partition_point(is_too_early).min(links.len() - 2);
        Page { links: links[first..].to_vec(), generation: self.generation }
    }

    fn lacks(&self, what: impl std::fmt::Display) -> Error {
        let (start, tip) = (self.links[0].mark.height + 1, self.tip().mark.height);
        Error::NoSuchBlock(format!(
            "this detector has no block {what}: it starts at height {start}, and its tip is {tip}"
        ))
    }
}

/// A walk over a range of blocks, upwards or downwards, a page at a time.
pub(crate) struct BlockStream {
    /// `None` when every block has been given.
    next: Option<u32>,
    last: u32,
    is_descending: bool,
    /// The highest block given so far, which keeps the pages on one chain.
    highest: Option<Mark>,
}

impl BlockStream {
    pub(crate) fn new(first: u32, last: u32) -> Self {
        Self { next: Some(first), last, is_descending: last < first, highest: None }
    }

    pub(crate) fn is_descending(&self) -> bool {
        self.is_descending
    }

    /// The next blocks. A range that leaves the store gives what there is, and then fails.
    pub(crate) fn next_page(&mut self, store: &Store) -> Result<Option<Page>> {
        let Some(next) = self.next else { return Ok(None) };
        let chain = store.chain();
        let is_on_chain =
            |mark: Mark| chain.index_of(mark.height).is_some_and(|at| chain.links[at].mark == mark);
        if !self.highest.is_none_or(is_on_chain) {
            return Err(Error::ChainChanged);
        }
        // Of the first link, only the hash and the counts are known.
        let at = chain.index_of(next).filter(|&at| at > 0).ok_or_else(|| chain.lacks(next))?;
        let last = chain.index_of(self.last);
        let page = if self.is_descending {
            let page = chain.last_page(&chain.links[last.unwrap_or(0).saturating_sub(1)..=at]);
            self.next = Some(page.base().height).filter(|&next| next >= self.last);
            self.highest.get_or_insert(page.end());
            page
        } else {
            let links = &chain.links[at - 1..=last.unwrap_or(chain.links.len() - 1)];
            let page = chain.first_page(links, PAGE_OUTPUTS, PAGE_BLOCKS);
            self.next = Some(page.end().height + 1).filter(|&next| next <= self.last);
            self.highest = Some(page.end());
            page
        };
        Ok(Some(page))
    }
}

impl Store {
    /// The longest page of up to `limit` outputs and nullifiers that starts the span.
    pub(crate) fn scan_page(&self, span: &Span, limit: u64) -> Result<Page> {
        require_within("limit", limit, PAGE_OUTPUTS)?;
        let chain = self.chain();
        Ok(chain.first_page(chain.span(span, 1)?, limit, PAGE_BLOCKS))
    }

    pub(crate) fn compact_blocks(&self, page: &Page) -> Result<Vec<Block>> {
        let blocks = self.compact.read(&page.links);
        self.require_generation(page.generation).and(blocks)
    }

    pub(crate) fn summary(&self, page: &Page) -> Result<Summary> {
        let (base, end) = (page.base(), page.end());
        let read = || {
            let closing = PerPool::try_from_fn(|pool| self.trees[pool].at(end.trees[pool]))?;
            let piece_roots = PerPool::try_from_fn(|pool| {
                self.trees[pool].piece_roots(Summary::pieces(&base, &end, pool))
            })?;
            let hash = page_hash(&self.compact.read(&page.links)?, &closing);
            Ok(Summary { base, end, hash, piece_roots })
        };
        let summary = read();
        self.require_generation(page.generation).and(summary)
    }

    /// The trees after the block with this hash, or failing a hash at this height. The block before the
    /// first counts.
    pub(crate) fn trees(&self, height: u32, hash: Option<[u8; 32]>) -> Result<Trees> {
        let (mark, generation) = {
            let chain = self.chain();
            let index = match hash {
                Some(hash) => (chain.links.iter().rposition(|link| link.mark.hash == hash))
                    .ok_or_else(|| chain.lacks("with that hash")),
                None => chain.index_of(height).ok_or_else(|| chain.lacks(height)),
            };
            (chain.links[index?].mark, chain.generation)
        };
        let states = PerPool::try_from_fn(|pool| self.trees[pool].final_state(mark.trees[pool]));
        self.require_generation(generation)?;
        Ok(Trees { mark, final_states: states? })
    }
}
