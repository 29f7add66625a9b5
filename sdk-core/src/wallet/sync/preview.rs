//! The **preview**, which finds funds that can be spent without waiting for a scan: every payment
//! with a clue and all tagged change, each with its Merkle path. This implements the draft's
//! [Previewing].
//!
//! This module decides whether a sync needs a preview, cuts the range into pages, and runs
//! `detect`, `markers` and `paths` on each. Each page stands by itself. It ends at trees that the
//! block server gave, brings older notes' paths up to those trees, and is saved. So a preview that
//! is cut off goes on from its last page.
//!
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing

use std::ops::{Range, RangeInclusive};

use futures_util::future::join;
use zcash_omr_protocol::{Mark, PerPool, REORG_DEPTH, Record};
use zcash_protocol::consensus::BlockHeight;
use zip32::Scope;

use super::{
    Interrupt, Outcome, Part, Phase, Session, calls::contradiction, detect::Found, head::Chain,
    scheduler::all,
};
use crate::{
    Pool,
    wallet::model::{
        BlockHash, Coverage, FollowUp, Hit, MarkerLog, Observation, PreviewPage, Search, Shortfall,
        Source,
    },
};

/// A scan of up to this many outputs is over too soon for a preview to be worth its bytes.
const SHORT_SCAN: u64 = 1 << 15;
/// How often a preview's request is sent again, if the wallet can scan instead. It is low enough
/// that the preview is given up before a driver with default settings would give up the whole sync.
const RETRIES: u32 = 4;

/// The blocks after `base` up to `end`, which one page covers.
pub(super) struct Span<'a> {
    pub(super) chain: &'a Chain,
    pub(super) base: Mark,
    /// The last block that the wallet had covered. The page includes those up to here only because
    /// it starts at a round height, which hides this one.
    pub(super) cursor: Mark,
    pub(super) end: Mark,
}

impl Span<'_> {
    pub(super) fn rows(&self) -> Range<u64> {
        self.base.rows..self.end.rows
    }

    pub(super) fn outputs(&self) -> Range<u64> {
        self.base.outputs()..self.end.outputs()
    }

    pub(super) fn has_outputs_in(&self, pool: Pool) -> bool {
        self.base.trees[pool] < self.end.trees[pool]
    }

    /// Whether a record is at a place that is new to the wallet.
    pub(super) fn is_new(&self, Record { pool, height, position, .. }: &Record) -> bool {
        (self.cursor.height + 1..=self.end.height).contains(height)
            && (self.cursor.trees[*pool]..self.end.trees[*pool]).contains(position)
    }

    pub(super) fn path(&self, route: &str) -> String {
        self.chain.path(route, self.base.height + 1, self.end.height)
    }
}

/// How one preview goes.
struct Plan {
    follow_up: FollowUp,
    /// The first block that it counts as covered. Those before the first shielded one need no request.
    first: u32,
    /// The last block that it need not look at.
    cursor: Mark,
    /// The blocks among which a later sync would look for a fork. If the scan will have the last word there
    /// are none, since the detector's alone must not then say what the chain is.
    recent: Vec<Mark>,
    /// Whether its range is short enough to download whole.
    is_download: bool,
    /// The gap that it downloads again, for a recovery.
    gap: Option<RangeInclusive<u32>>,
    /// The last block that is only replayed: checked for spends and tree nodes, but not searched
    /// for notes.
    replay_through: u32,
    /// The last block that the constant digest reaches.
    constant_through: u32,
}

impl Plan {
    /// How the page that starts at `first` is searched, and the last block that it may have.
    fn search(&self, first: u32, tip: u32) -> (Search, u32) {
        let last = match &self.gap {
            Some(gap) if gap.contains(&first) => return (Search::Download, tip.min(*gap.end())),
            Some(gap) if first < *gap.start() => tip.min(gap.start() - 1),
            _ => tip,
        };
        if first <= self.replay_through {
            (Search::Replay, last.min(self.replay_through))
        } else if self.is_download {
            (Search::Download, last)
        } else if first <= self.constant_through {
            (Search::Digest, last.min(self.constant_through))
        } else {
            (Search::Digest, last)
        }
    }

    /// The hashes to keep of a page.
    fn hashes(&self, Span { cursor, end, .. }: &Span) -> Vec<(BlockHeight, BlockHash)> {
        if self.follow_up.is_scan() {
            return Vec::new();
        }
        let passed =
            self.recent.iter().filter(|mark| (cursor.height..end.height).contains(&mark.height));
        let marks = [cursor].into_iter().chain(passed).chain([end]);
        marks.map(|mark| (mark.height.into(), mark.hash)).collect()
    }
}

impl Session {
    /// Previews the blocks that the detector has, if the scan would be long in coming to them.
    pub(super) async fn preview(
        &self,
        chain: &Chain,
        constant_through: Option<u32>,
    ) -> Outcome<()> {
        let Some(follow_up) = self.follow_up(chain).await? else { return Ok(()) };
        // Whoever opts for the constant digest expects to wait for it.
        let may_give_up = follow_up.is_scan() && self.subscription.is_none();
        self.state().scheduler.retries = may_give_up.then_some(RETRIES);
        let outcome = self.preview_to_tip(chain, follow_up, constant_through.unwrap_or(0)).await;
        self.state().scheduler.retries = None;
        let meter = &mut self.public().meter;
        meter.page_outputs = 0;
        if outcome.is_err() {
            meter.preview = Part::default();
        }
        match outcome {
            // Only public bytes fail a preview, and the scan needs none of it.
            Err(Interrupt::Failed(_) | Interrupt::Unsettled(_)) if follow_up.is_scan() => Ok(()),
            outcome => outcome,
        }
    }

    /// In a long scan, brings a finished preview up to the chain's new tip. Funds then stay as fresh as one
    /// stretch: a transaction from an older tip would stand out by its anchor, and soon expire.
    pub(super) async fn renew_preview(&self) -> Outcome<()> {
        let Coverage { scanned, previewed, .. } = self.public().coverage.clone();
        if previewed.is_none_or(|run| run.shown_through < run.cursor.height) {
            return Ok(());
        }
        let chain = self.find_tip().await?;
        if self.public().coverage.scanned.height != scanned.height {
            return Err(Interrupt::ChainChanged);
        }
        let shown = self.public().meter.preview;
        self.preview(&chain, None).await?;
        self.public().meter.preview = shown;
        self.broadcast_again(&chain, &[]).await;
        Ok(())
    }

    /// When the scan would follow a preview, or `None` if this sync needs none.
    async fn follow_up(&self, chain: &Chain) -> Outcome<Option<FollowUp>> {
        let (budget, threshold) = (self.public().scan_budget, self.options.download_threshold);
        let is_clue_only = self.keys().is_clue_only();
        if self.options.scan == 0 && !is_clue_only {
            return Ok(Some(FollowUp::Never));
        }
        let scanned = u32::from(self.public().coverage.scanned.height);
        let unscanned = chain.tip.outputs().saturating_sub(self.scanned_outputs(chain).await?);
        let is_beyond_budget = unscanned > budget || budget == 0;
        if !(is_beyond_budget || threshold == 0 || unscanned > threshold.max(SHORT_SCAN)) {
            return Ok(None);
        }
        if is_clue_only {
            return Ok(chain.has_all_after(scanned).then_some(FollowUp::NoneNeeded));
        }
        if self.require_fresh(chain).is_err() {
            // Its notes may be spent by now, and an anchor that the detector chose could mark a send.
            return Ok(None);
        }
        self.expect_scan(unscanned);
        Ok(Some(if is_beyond_budget { FollowUp::LaterSync } else { FollowUp::ThisSync }))
    }

    /// It is `None` if every block is previewed already.
    async fn plan(
        &self,
        chain: &Chain,
        follow_up: FollowUp,
        constant_through: u32,
    ) -> Outcome<Option<Plan>> {
        let (tip, is_clue_only) = (&chain.tip, follow_up == FollowUp::NoneNeeded);
        if follow_up == FollowUp::Never {
            self.forget_unchecked_preview();
        }
        let gap = match follow_up {
            FollowUp::LaterSync | FollowUp::Never => self.rewind_for_download(chain)?,
            FollowUp::ThisSync | FollowUp::NoneNeeded => None,
        };
        let (covered, replay_through) = {
            let coverage = &self.public().coverage;
            let cursor =
                coverage.resumable(is_clue_only).map_or(&coverage.scanned, |run| &run.cursor);
            (u32::from(cursor.height), u32::from(coverage.replay_through))
        };
        let first = if chain.has_all_after(covered) { covered + 1 } else { chain.start };
        if first.max(chain.start) > tip.height {
            return Ok(None);
        }
        if is_clue_only {
            // Or the blocks that are previewed would seem to be scanned ones whose memos are still due.
            self.ask_details(chain).await?;
        }
        let cursor = self.own_mark(chain, first.max(chain.start) - 1).await?;
        let recent = if follow_up.is_scan() {
            Vec::new()
        } else {
            self.recent_marks(chain, cursor.height).await?
        };
        let threshold = self.options.download_threshold;
        let is_download = threshold > 0 && tip.outputs() - cursor.outputs() <= threshold;
        Ok(Some(Plan {
            follow_up,
            first,
            cursor,
            recent,
            is_download,
            gap,
            replay_through,
            constant_through,
        }))
    }

    async fn preview_to_tip(
        &self,
        chain: &Chain,
        follow_up: FollowUp,
        constant_through: u32,
    ) -> Outcome<()> {
        let Some(plan) = self.plan(chain, follow_up, constant_through).await? else {
            return Ok(());
        };
        let (tip, mut first, mut cursor) = (&chain.tip, plan.first, plan.cursor);
        self.public().meter.preview =
            Part { done: 0, total: (tip.outputs() - cursor.outputs()).max(1) };
        let mut asked_from = match plan.search(cursor.height + 1, tip.height) {
            (Search::Digest, _) => chain.round(cursor.height + 1),
            _ => cursor.height + 1,
        };
        while cursor.height < tip.height {
            let (search, last) = plan.search(cursor.height + 1, tip.height);
            let span = self.span(chain, asked_from..=last, search, cursor).await?;
            let page = self.preview_page(&span, first, search, &plan).await?;
            asked_from = span.end.height + 1;
            // Rounding can bring a page that has nothing new.
            if span.end.height > cursor.height {
                self.settle_page(&span, page).await;
                (cursor, first) = (span.end, asked_from);
            }
        }
        Ok(())
    }

    async fn recent_marks(&self, chain: &Chain, covered: u32) -> Outcome<Vec<Mark>> {
        let tip = chain.tip.height;
        let floor = if chain.is_near_tip(covered) { covered } else { chain.start - 1 };
        self.marks(chain, floor.max(tip.saturating_sub(REORG_DEPTH)), tip).await
    }

    /// The page that starts `heights`, for a wallet that has covered the blocks up to `cursor`.
    async fn span<'a>(
        &self,
        chain: &'a Chain,
        heights: RangeInclusive<u32>,
        search: Search,
        cursor: Mark,
    ) -> Outcome<Span<'a>> {
        self.enter(Phase::Detecting);
        let sizes = self.options.page_sizes;
        let limit = if search == Search::Download { sizes.markers } else { sizes.preview };
        let [base, end] = self.page_ends(chain, heights, limit).await?;
        let cursor = if cursor.height >= end.height { end } else { cursor };
        for [earlier, later] in [[&base, &cursor], [&cursor, &end]] {
            if earlier != later {
                earlier.require_before(later).map_err(contradiction)?;
            }
        }
        self.public().meter.page_outputs = end.outputs() - cursor.outputs();
        Ok(Span { chain, base, cursor, end })
    }

    /// Asks for all of a page, whose blocks count from `first`.
    async fn preview_page(
        &self,
        span: &Span<'_>,
        first: u32,
        search: Search,
        plan: &Plan,
    ) -> Outcome<PreviewPage> {
        let is_constant = span.end.height <= plan.constant_through;
        let (found, trees) =
            join(self.find(span, search, is_constant), self.upper_trees(span)).await;
        let ((mut hits, markers, shortfall), mut trees) = (found?, trees?);
        let branches = self.branches(span, search, &hits).await?;
        branches.give_to(&mut hits);
        let brings_notes_forward = self.prove_first_leaves(span, &branches, &mut trees).await;
        Ok(PreviewPage {
            heights: first.into()..=span.end.height.into(),
            is_last: span.end.height == span.chain.tip.height,
            search,
            follow_up: plan.follow_up,
            hash: span.end.hash,
            hashes: plan.hashes(span),
            closing: trees.closing,
            parents: trees.parents,
            markers,
            reach: self.decryptor.reach(),
            hits,
            shortfall: if brings_notes_forward { shortfall } else { Some(Shortfall::DAMAGE) },
        })
    }

    /// A page's hits and markers, and why it may have more hits.
    async fn find(
        &self,
        span: &Span<'_>,
        search: Search,
        is_constant: bool,
    ) -> Outcome<(Vec<Hit>, Vec<MarkerLog>, Option<Shortfall>)> {
        if search != Search::Digest {
            let (markers, _) = self.markers(span).await?;
            let hits = match search {
                Search::Download => self.search_all(span).await?,
                _ => Vec::new(),
            };
            return Ok((hits, markers, None));
        }
        let change = async {
            let (markers, tagged) = self.markers(span).await?;
            Outcome::Ok((markers, self.fetch_tagged(span, tagged).await?))
        };
        let (matches, change) = join(self.matches(span, is_constant), change).await;
        let (Found { mut candidates, shortfall }, (markers, tagged)) = (matches?, change?);
        // Whatever a detector puts in its entries, there are then no more in a pool than its slots.
        candidates.retain(|one| one.record.pool != Pool::Orchard);
        candidates
            .extend(tagged.candidates.into_iter().filter(|one| one.record.pool == Pool::Ironwood));
        candidates.retain(|one| span.is_new(&one.record));
        let mut hits = self.try_records(&candidates, self.slots(span, search)).await;
        // A payment that came by its tag would show the app's watchers whose tag that is.
        hits.retain(|hit| match hit.source {
            Source::Record { clue: None, .. } => hit.trial.scope == Scope::Internal,
            _ => true,
        });
        Ok((hits, markers, Shortfall::sum(shortfall, tagged.shortfall)))
    }

    /// How many hits the wallet opens after a page, in each pool, with dummies making up the
    /// number. A digest can give no more than this.
    pub(super) fn slots(&self, span: &Span<'_>, search: Search) -> PerPool<usize> {
        let outputs = |pool| (span.end.trees[pool] - span.base.trees[pool]) as usize;
        let matches = self.hits_at_once().min(span.rows().count());
        PerPool::from_fn(|pool| match (search, pool) {
            _ if outputs(pool) == 0 => 0,
            (Search::Digest, Pool::Sapling) => matches,
            (Search::Digest, Pool::Ironwood) => matches + self.tag_quota().min(outputs(pool)),
            (Search::Download, _) => self.hits_at_once().min(outputs(pool)),
            _ => 0,
        })
    }

    /// Adds a finished page to the backlog. If more requests will follow, it opens the page's hits
    /// and saves.
    async fn settle_page(&self, span: &Span<'_>, page: PreviewPage) {
        let (slots, is_last) = (self.slots(span, page.search), page.is_last);
        // After the last request, the sync opens everything with no padding.
        let is_followed = page.follow_up.is_scan();
        self.count_outputs(&span.base.trees, &span.end.trees);
        self.observe(Observation::Preview(Box::new(page)));
        self.observe_terms(span.chain);
        let dummies =
            if !is_last || is_followed { self.checkpoint(slots).await } else { Vec::new() };
        self.end_page(span.chain.tip.outputs() - span.end.outputs());
        all(dummies).await;
    }
}
