//! Gets the tree nodes that prove one page of the preview's notes, and that bring older notes'
//! Merkle paths up to the page's end. These are steps 3 and 4 of the draft's [Previewing].
//!
//! A path has two parts ([Shards and pieces]). The upper one starts at the root of the note's
//! **shard** of 1,024 leaves, and comes from nodes that every wallet downloads. The part within the
//! shard, its **branch**, would show which note is meant. It comes from a table with an entry for
//! each **piece** of 16 leaves, which the wallet reads privately or downloads whole.
//!
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing
//! [Shards and pieces]: zcash_omr_protocol::drafts::detector_protocol#shards-and-pieces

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

/// The entries that have come of a page's table of pieces.
pub(super) struct Branches {
    table: Pieces,
    /// The numbers that were asked for, in order.
    wanted: Vec<u64>,
    entries: Vec<Option<Vec<u8>>>,
}

impl Branches {
    /// The branch of the leaf at `position`. If its entry has not come it is all zeros, which prove
    /// nothing.
    fn of(&self, pool: Pool, position: u64) -> Branch {
        let read = |number| {
            let entry = self.entries.get(self.wanted.binary_search(&number).ok()?)?;
            Some(Branch::read(entry.as_ref()?, position))
        };
        self.table.number(pool, position).and_then(read).unwrap_or_default()
    }

    /// Puts each hit's branch in that hit.
    pub(super) fn give_to(&self, hits: &mut [Hit]) {
        for Hit { place, source, .. } in hits {
            if let Source::Record { branch, .. } = source {
                **branch = self.of(place.pool, place.position);
            }
        }
    }
}

/// The position of the first new leaf, in each pool that has one.
fn first_leaves(Span { cursor, end, .. }: &Span) -> Vec<(Pool, u64)> {
    let grown = Pool::ALL.into_iter().filter(|&pool| cursor.trees[pool] < end.trees[pool]);
    grown.map(|pool| (pool, cursor.trees[pool])).collect()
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

    /// Gets the branch of each hit, and of each pool's first new leaf. Fetching those privately too keeps the
    /// cursor hidden.
    pub(super) async fn branches(
        &self,
        span: &Span<'_>,
        search: Search,
        hits: &[Hit],
    ) -> Outcome<Branches> {
        let table = Pieces::new(&span.base, &span.end);
        let places = hits.iter().map(|hit| (hit.place.pool, hit.place.position));
        let leaves = first_leaves(span).into_iter().chain(places);
        let mut wanted: Vec<u64> = leaves.filter_map(|(pool, at)| table.number(pool, at)).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let entries = match search {
            _ if table.count() == 0 => Vec::new(),
            Search::Download => self.download_pieces(span, &table, &wanted).await?,
            Search::Replay => self.fetch_pieces(span, &table, &wanted, 0).await?,
            Search::Digest => {
                self.fetch_pieces(span, &table, &wanted, self.hits_at_once() + self.tag_quota())
                    .await?
            }
        };
        self.advance(Share::Pieces, 1, 1);
        Ok(Branches { table, wanted, entries })
    }

    /// Adds the branch of each pool's first new leaf to `trees`, and gives whether all lead there. An older
    /// note's path lacks only nodes that are on that branch or above it.
    pub(super) async fn prove_first_leaves(
        &self,
        span: &Span<'_>,
        branches: &Branches,
        trees: &mut Trees,
    ) -> bool {
        let mut are_proved = true;
        for (pool, position) in first_leaves(span) {
            let Branch { leaf, siblings } = branches.of(pool, position);
            let hashed = self.job(move || climb(pool, position, &leaf, &siblings)).await;
            match proved(&trees.closing[pool], &trees.parents[pool], position, &hashed) {
                Some(parents) => trees.parents[pool].extend(parents),
                None => are_proved = false,
            }
        }
        are_proved
    }

    async fn download_pieces(
        &self,
        span: &Span<'_>,
        table: &Pieces,
        wanted: &[u64],
    ) -> Outcome<Vec<Option<Vec<u8>>>> {
        let bytes = table.count() as usize * Pieces::ENTRY_BYTES;
        let body = self.ask(get(span.path(routes::PIECES), bytes + Kind::OVERHEAD)).await?;
        let entries = Some(Kind::Pieces.open(&body)?).filter(|entries| entries.len() == bytes);
        let entries = entries.ok_or_else(|| contradiction("the pieces are not its page's"))?;
        let entries = entries.as_chunks::<{ Pieces::ENTRY_BYTES }>().0;
        Ok(wanted.iter().map(|&number| Some(entries[number as usize].to_vec())).collect())
    }

    /// Privately fetches the `wanted` entries, with room for each pool's first new leaf and for
    /// this many `notes`. The largest batches take two fetches.
    async fn fetch_pieces(
        &self,
        span: &Span<'_>,
        table: &Pieces,
        wanted: &[u64],
        notes: usize,
    ) -> Outcome<Vec<Option<Vec<u8>>>> {
        let (room, mut entries) = (Pool::ALL.len() + notes, Vec::new());
        for first in (0..room).step_by(MAX_BATCH) {
            let (path, batch) = (span.path(routes::FETCH_PIECES), MAX_BATCH.min(room - first));
            let part = wanted.iter().copied().skip(first).take(batch).collect();
            let answer =
                self.fetch(path, (0..table.count(), Pieces::ENTRY_BYTES), batch, part).await?;
            entries.resize(first, None);
            entries.extend(answer.unwrap_or_default());
        }
        Ok(entries)
    }
}
