//! The tree nodes that prove a page's notes, and that bring older notes' paths up to its end.

use futures_util::future::join;
use pirana::MAX_BATCH;
use zcash_omr_protocol::{
    Kind, PerPool,
    paths::{Branch, Pieces, Shards},
    routes,
    tree::Tree,
};

use super::{Outcome, Session, calls::contradiction, preview::Span, progress::Share};
use crate::{
    Pool,
    http::get,
    wallet::{
        model::{Hit, Parent, Search, Source, climb, proved},
        verify,
    },
};

/// The trees after a page, and nodes that are known to be in them.
pub(super) struct Trees {
    pub(super) closing: PerPool<Tree>,
    pub(super) parents: PerPool<Vec<Parent>>,
}

impl Session {
    /// The block server's trees, and the detector's nodes above the shards, which must hash to them.
    pub(super) async fn upper_trees(&self, span: &Span<'_>) -> Outcome<Trees> {
        let Span { base, end, .. } = span;
        let shards = self.ask(get(span.path(routes::SHARDS), Shards::message_bytes(base, end)));
        let (shards, state) = join(shards, self.tree_state(end.height)).await;
        let (shards, state) = (Shards::open(&shards?, base, end)?, state?);
        let mismatch = || self.mismatch(format_args!("the trees of block {}", end.height));
        if state.hash != end.hash || verify::sizes(&state.trees) != end.trees {
            return Err(mismatch());
        }
        let mut parents = PerPool::<Vec<_>>::default();
        for pool in Pool::ALL {
            let grown = self.grow_shards(pool, &shards[pool], &state.trees[pool]).await;
            parents[pool] = grown.ok_or_else(mismatch)?;
        }
        Ok(Trees { closing: state.trees, parents })
    }

    /// Gives each hit its branch, and `trees` that of each pool's first new leaf. An older note's path lacks
    /// only nodes that are on that branch or above it, and fetching it privately keeps the cursor hidden.
    ///
    /// Gives whether those first branches came, and lead to the trees.
    pub(super) async fn fetch_branches(
        &self,
        span: &Span<'_>,
        search: Search,
        hits: &mut [Hit],
        trees: &mut Trees,
    ) -> Outcome<bool> {
        let table = Pieces::new(&span.base, &span.end);
        let firsts = span.cursor.trees.iter().map(|(pool, &position)| (pool, position));
        let firsts: Vec<_> =
            firsts.filter(|&(pool, at)| table.number(pool, at).is_some()).collect();
        let places = hits.iter().map(|hit| (hit.place.pool, hit.place.position));
        let mut wanted: Vec<u64> = firsts
            .iter()
            .copied()
            .chain(places)
            .filter_map(|(pool, at)| table.number(pool, at))
            .collect();
        wanted.sort_unstable();
        wanted.dedup();

        let entries = self.pieces(span, search, table.count(), &wanted).await?;
        self.advance(Share::Pieces, 1, 1);
        let branch = |pool, position| {
            let place = wanted.binary_search(&table.number(pool, position)?).ok()?;
            Some(Branch::read(entries.get(place)?.as_ref()?, position))
        };
        for Hit { place, source, .. } in hits {
            if let Source::Record { branch: own, .. } = source {
                **own = branch(place.pool, place.position).unwrap_or_default();
            }
        }
        let mut is_whole = true;
        for (pool, position) in firsts {
            let Branch { leaf, siblings } = branch(pool, position).unwrap_or_default();
            let hashed = self.job(move || climb(pool, position, &leaf, &siblings)).await;
            match proved(&trees.closing[pool], &trees.parents[pool], position, &hashed) {
                Some(parents) => trees.parents[pool].extend(parents),
                None => is_whole = false,
            }
        }
        Ok(is_whole)
    }

    /// Those of the `wanted` entries that come, from the page's table of `count` pieces.
    async fn pieces(
        &self,
        span: &Span<'_>,
        search: Search,
        count: u64,
        wanted: &[u64],
    ) -> Outcome<Vec<Option<Vec<u8>>>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        if search == Search::Download {
            let bytes = count as usize * Pieces::ENTRY_BYTES;
            let body = self.ask(get(span.path(routes::PIECES), bytes + Kind::OVERHEAD)).await?;
            let entries = Some(Kind::Pieces.open(&body)?).filter(|entries| entries.len() == bytes);
            let entries = entries.ok_or_else(|| contradiction("the pieces are not its page's"))?;
            let entries = entries.as_chunks::<{ Pieces::ENTRY_BYTES }>().0;
            return Ok(wanted
                .iter()
                .map(|&number| Some(entries[number as usize].to_vec()))
                .collect());
        }
        let notes =
            if search == Search::Digest { self.hits_at_once() + self.tag_quota() } else { 0 };
        let batch = (notes + Pool::ALL.len()).min(MAX_BATCH);
        let (path, wanted) = (span.path(routes::FETCH_PIECES), wanted.iter().take(batch));
        let table = (0..count, Pieces::ENTRY_BYTES);
        Ok(self.fetch(path, table, batch, wanted.copied().collect()).await?.unwrap_or_default())
    }
}
