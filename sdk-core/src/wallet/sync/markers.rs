//! A page's markers, which show every spend, and the change that the account has tagged.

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

/// An Ironwood action that has the account's tag. So does one stranger's in 2^24.
pub(super) struct Tagged {
    marker: ActionMarker,
    /// Its output's number.
    number: u64,
}

/// A transaction's entries in the log. An Ironwood action's is its whole marker.
fn entries(transaction: &Transaction, place: u32) -> impl Iterator<Item = Revealed> {
    let widen = |prefix: &Prefix| std::array::from_fn(|i| prefix.get(i).copied().unwrap_or(0));
    let sapling = transaction.sapling.iter().map(move |prefix| (Pool::Sapling, widen(prefix)));
    let orchard = transaction.orchard.iter().map(move |prefix| (Pool::Orchard, widen(prefix)));
    let ironwood = transaction.ironwood.iter().map(|marker| (Pool::Ironwood, *marker));
    let all = sapling.chain(orchard).chain(ironwood);
    all.map(move |(pool, prefix)| Revealed { pool, prefix, transaction: place })
}

fn has_tag(key: &TagKey, marker: &ActionMarker) -> bool {
    let (input, tag) = marker.split_first_chunk().expect("a marker starts with its tag's input");
    key.tag(input).ct_eq(tag).into()
}

/// Reads a message's blocks after `cursor`, and finds their tagged actions.
fn read(message: &[u8], cursor: u32, key: &TagKey) -> Result<(MarkerLog, Vec<Tagged>)> {
    let Markers { base, mut transactions, .. } = Markers::open(message)?;
    let (mut sizes, mut marked, mut log) = (base.trees, Vec::new(), Vec::new());
    transactions.retain(|transaction| {
        let (before, outputs) = (sizes, transaction.outputs());
        sizes = PerPool::from_fn(|pool| before[pool] + outputs[pool]);
        let is_new = transaction.height > cursor;
        if is_new {
            log.extend(entries(transaction, marked.len() as u32));
            let positions = PerPool::from_fn(|pool| before[pool] as u32..sizes[pool] as u32);
            marked.push(Marked { height: transaction.height.into(), positions });
        }
        is_new
    });
    log.sort_unstable();
    // Copies go before any tag is computed, so that no number of them takes time or a place in the fetch.
    log.dedup_by_key(|entry| (entry.pool, entry.prefix));
    log.shrink_to_fit();
    marked.shrink_to_fit();

    let mut tagged = Vec::new();
    for entry in log.iter().filter(|entry| entry.pool == Pool::Ironwood) {
        if has_tag(key, &entry.prefix) {
            let (marker, place) = (entry.prefix, entry.transaction as usize);
            // Ironwood's are a transaction's last outputs.
            let actions = transactions[place].ironwood.iter();
            let later = actions.skip_while(|other| **other != marker).count() as u64;
            let end: u64 = marked[place].positions.0.iter().map(|range| u64::from(range.end)).sum();
            tagged.push(Tagged { marker, number: end - later });
        }
    }
    Ok((MarkerLog { transactions: marked, log }, tagged))
}

impl Session {
    /// The tagged actions that one page fetches. Matches cannot take their places.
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
        tagged: Vec<Tagged>,
    ) -> Outcome<Found> {
        if !span.has_outputs_in(Pool::Ironwood) {
            return Ok(Found::default());
        }
        let is_first = |(place, one): &(usize, &Tagged)| {
            tagged[..*place].iter().all(|earlier| earlier.marker != one.marker)
        };
        let distinct = tagged.iter().enumerate().filter(is_first);
        let mut numbers: Vec<u64> = distinct.map(|(_, one)| one.number).collect();
        numbers.sort_unstable();
        let (count, quota) = (numbers.len(), self.tag_quota());
        let wanted = numbers.into_iter().rev().take(quota).collect();

        let path = Outputs::new(span.outputs(), &span.chain.tip).path(routes::FETCH_DETAILS);
        let answer = self.fetch(path, (span.outputs(), Detail::BYTES), quota, wanted).await?;
        self.advance(Share::TaggedChange, 1, 1);
        Ok(Found::of(answer, count, Candidate::of_detail))
    }
}
