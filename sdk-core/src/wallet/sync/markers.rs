//! Finds the spends and the account's change in one page of the preview, which is step 2 of the
//! draft's [Previewing].
//!
//! [Markers] are a few public bytes of each transaction, and every wallet downloads the same ones.
//! They hold the start of each nullifier, which shows a wallet its spends. For an Ironwood action
//! they also hold the three bytes in which an account tags its own change ([Change tags]). The
//! wallet gets the actions that have its tag by a private fetch.
//!
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing
//! [Markers]: zcash_omr_protocol::drafts::detector_protocol#markers
//! [Change tags]: zcash_omr_protocol::drafts::clue_carriers#change-tags

use subtle::ConstantTimeEq;
use zcash_omr_protocol::{
    BLOCK_ITEMS, Detail, MARKER_BLOCKS, PerPool,
    markers::{ActionMarker, Markers, Prefix, Transaction},
    routes::{self, Outputs},
};

use super::{
    Outcome, Phase, Session, calls::contradiction, detect::Found, preview::Span, progress::Share,
    trial::Candidate,
};
use crate::{
    Pool, Result,
    http::get,
    tag::TagKey,
    wallet::model::{Marked, MarkerLog, Revealed},
};

/// An Ironwood action that has the account's change tag. One in 2^24 of strangers' actions has it
/// by chance.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tagged {
    marker: ActionMarker,
    /// Its output's number.
    number: u64,
}

/// What the log has of each of a transaction's nullifiers. For an Ironwood action that is its whole marker.
fn entries(transaction: &Transaction) -> impl Iterator<Item = (Pool, ActionMarker)> {
    let widen = |prefix: &Prefix| std::array::from_fn(|i| prefix.get(i).copied().unwrap_or(0));
    let sapling = transaction.sapling.iter().map(move |prefix| (Pool::Sapling, widen(prefix)));
    let orchard = transaction.orchard.iter().map(move |prefix| (Pool::Orchard, widen(prefix)));
    sapling
        .chain(orchard)
        .chain(transaction.ironwood.iter().map(|marker| (Pool::Ironwood, *marker)))
}

fn has_tag(key: &TagKey, marker: &ActionMarker) -> bool {
    let (input, tag) = marker.split_first_chunk().expect("a marker starts with its tag's input");
    key.tag(input).ct_eq(tag).into()
}

/// Reads a message's blocks after `cursor`, and finds their tagged actions.
fn read(message: &[u8], cursor: u32, key: &TagKey) -> Result<(MarkerLog, Vec<Tagged>)> {
    let Markers { base, transactions, .. } = Markers::open(message)?;
    let (mut sizes, mut marked, mut log) = (base.trees, Vec::new(), Vec::new());
    // For each entry of the log as it comes, its transaction's place, and the number of an Ironwood action.
    let mut origins = Vec::new();
    for transaction in transactions {
        let (before, outputs) = (sizes, transaction.outputs());
        sizes = PerPool::from_fn(|pool| before[pool] + outputs[pool]);
        if transaction.height <= cursor {
            continue;
        }
        // Ironwood's are a transaction's last outputs.
        let mut number = sizes.total() - outputs[Pool::Ironwood];
        for (pool, prefix) in entries(&transaction) {
            log.push(Revealed { pool, prefix, transaction: origins.len() as u32 });
            origins.push((marked.len() as u32, number));
            number += u64::from(pool == Pool::Ironwood);
        }
        let positions = PerPool::from_fn(|pool| before[pool] as u32..sizes[pool] as u32);
        marked.push(Marked { height: transaction.height.into(), positions });
    }
    log.sort_unstable();
    // Copies go before any tag is computed, so that no number of them takes time or a place in the fetch.
    log.dedup_by_key(|entry| (entry.pool, entry.prefix));

    let mut tagged = Vec::new();
    for entry in &mut log {
        let (place, number) = origins[entry.transaction as usize];
        entry.transaction = place;
        if entry.pool == Pool::Ironwood && has_tag(key, &entry.prefix) {
            tagged.push(Tagged { marker: entry.prefix, number });
        }
    }
    log.shrink_to_fit();
    marked.shrink_to_fit();
    Ok((MarkerLog { transactions: marked, log }, tagged))
}

impl Session {
    /// How many tagged actions one page fetches. They have a fetch of their own, so a flood of
    /// clues cannot take their places.
    pub(super) fn tag_quota(&self) -> usize {
        self.options.batch.div_ceil(2)
    }

    /// Downloads a page's markers in parts, and reads each while the next one travels.
    pub(super) async fn markers(&self, span: &Span<'_>) -> Outcome<(Vec<MarkerLog>, Vec<Tagged>)> {
        let (limit, to) = (self.options.page_sizes.markers, span.end.height);
        let (mut reached, mut jobs) = (span.base, Vec::new());
        while reached != span.end {
            self.enter(Phase::Downloading);
            let from = reached.height + 1;
            let path = format!("{}&limit={limit}", span.chain.path(routes::MARKERS, from, to));
            let body = self.ask(get(path, Markers::max_bytes(limit.max(BLOCK_ITEMS)))).await?;
            let [base, end] = Markers::marks(&body)?;
            let size = (end.items_since(&base), limit);
            span.chain.check_page([&base, &end], &(from..=to), size, MARKER_BLOCKS)?;
            if base != reached || (end != span.end && end.require_before(&span.end).is_err()) {
                return Err(contradiction(format_args!(
                    "the markers from block {from} are not its page's"
                )));
            }
            let (cursor, decryptor) = (span.cursor.height, self.decryptor.clone());
            jobs.push(self.job(move || read(&body, cursor, decryptor.tag_key())));
            self.advance(
                Share::Markers,
                end.outputs() - base.outputs(),
                span.outputs().count() as u64,
            );
            reached = end;
        }
        let (mut logs, mut tagged) = (Vec::new(), Vec::new());
        for job in jobs {
            let (log, found) = job.await?;
            logs.push(log);
            tagged.extend(found);
        }
        Ok((logs, tagged))
    }

    /// Fetches the newest of a page's tagged actions. Keys with no tag key make the same request.
    pub(super) async fn fetch_tagged(
        &self,
        span: &Span<'_>,
        mut tagged: Vec<Tagged>,
    ) -> Outcome<Found> {
        if !span.has_outputs_in(Pool::Ironwood) {
            return Ok(Found::default());
        }
        tagged.sort_unstable();
        tagged.dedup_by_key(|one| one.marker);
        let mut numbers: Vec<u64> = tagged.iter().map(|one| one.number).collect();
        numbers.sort_unstable();
        let (count, quota) = (numbers.len(), self.tag_quota());
        let wanted = numbers.into_iter().rev().take(quota).collect();

        let path = Outputs::new(span.outputs(), &span.chain.tip).path(routes::FETCH_DETAILS);
        let answer = self.fetch(path, (span.outputs(), Detail::BYTES), quota, wanted).await?;
        self.advance(Share::TaggedChange, 1, 1);
        Ok(Found::of(answer, count, Candidate::of_detail))
    }
}
