//! Finds the payments in one page of the preview, which is step 1 of the draft's [Previewing].
//!
//! A **row** is one candidate clue on the chain. The detector's **digest** tells the wallet, under
//! encryption, which rows match its clue secret ([The linear digest]). The wallet then gets the
//! outputs of those rows by a private fetch. For a short range it downloads every output instead.
//!
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing
//! [The linear digest]: zcash_omr_protocol::drafts::detector_protocol#the-linear-digest

use std::sync::Arc;

use zcash_omr_protocol::{Detail, PerPool, Record, retrieval, routes};

use super::{Outcome, Session, preview::Span, progress::Share, scheduler::all, trial::Candidate};
use crate::{
    http::post,
    wallet::model::{Hit, Shortfall},
};

/// More matches than this in one page mean a damaged digest.
const MAX_MATCHES: usize = 1 << 16;
/// How many of a digest's rows one job decrypts.
const ROWS_A_JOB: u64 = 1 << 15;

/// What a private fetch brought of the outputs that were wanted.
#[derive(Default)]
pub(super) struct Found {
    pub(super) candidates: Vec<Candidate>,
    pub(super) shortfall: Option<Shortfall>,
}

impl Found {
    /// From the `answer` of [`Session::fetch`], when `count` entries were wanted in all.
    pub(super) fn of(
        answer: Option<Vec<Option<Vec<u8>>>>,
        count: usize,
        read: fn(&[u8]) -> Option<Candidate>,
    ) -> Self {
        let is_damage = answer.is_none();
        let entries: Vec<_> = answer.into_iter().flatten().flatten().collect();
        let rows = (count - entries.len()) as u32;
        Self {
            candidates: entries.iter().filter_map(|entry| read(entry)).collect(),
            shortfall: (is_damage || rows > 0).then_some(Shortfall { is_damage, rows: Some(rows) }),
        }
    }
}

impl Session {
    /// Downloads and trial-decrypts every output, with a clue or without.
    pub(super) async fn search_all(&self, span: &Span<'_>) -> Outcome<Vec<Hit>> {
        let (mut hits, outputs) = (Vec::new(), span.outputs().count() as u64);
        for part in self.parts(span.outputs()) {
            let details = self.download_details(span.chain, part.clone()).await?;
            let candidates = details.chunks(Detail::BYTES).filter_map(Candidate::of_detail);
            let candidates: Vec<_> = candidates.filter(|one| span.is_new(&one.record)).collect();
            hits.extend(self.try_records(&candidates, PerPool::default()).await);
            self.advance(Share::Digest, part.end - part.start, outputs);
        }
        Ok(hits)
    }

    /// The outputs that a page's matching rows point to.
    pub(super) async fn matches(&self, span: &Span<'_>, is_constant: bool) -> Outcome<Found> {
        match &self.subscription {
            _ if span.rows().is_empty() => Ok(Found::default()),
            Some(subscription) if is_constant => self.constant_digest(subscription, span).await,
            _ => self.linear_digest(span).await,
        }
    }

    /// Gets a page's digest, and fetches one batch of its matches. It takes the newest, since older
    /// payments are the likelier to be spent.
    async fn linear_digest(&self, span: &Span<'_>) -> Outcome<Found> {
        let (rows, batch) = (span.rows(), self.options.batch);
        let (decryptor, mut random) = (self.decryptor.clone(), self.fresh_random());
        let make_key =
            move || retrieval::Detection::new(decryptor.keys().clue_secret(), rows, &mut random);
        let (detection, key) = self.job(make_key).await;
        let body =
            self.ask(post(span.path(routes::DIGEST), key, detection.response_bytes())).await?;

        let (rows, digest) = (span.rows(), detection.open(&body)?.to_vec());
        drop(body);
        let shared = Arc::new((detection, digest));
        let mut jobs = Vec::new();
        for first in (span.cursor.rows..rows.end).step_by(ROWS_A_JOB as usize) {
            let (shared, part) = (shared.clone(), first..rows.end.min(first + ROWS_A_JOB));
            jobs.push(self.job(move || shared.0.matches(&shared.1, part, batch)));
        }
        drop(shared);
        let (wanted, counts): (Vec<_>, Vec<_>) = all(jobs).await.into_iter().unzip();
        self.advance(Share::Digest, 1, 1);
        let count: usize = counts.into_iter().sum();
        let is_credible = count <= MAX_MATCHES;
        let newest = wanted.into_iter().flatten().rev();
        let wanted = newest.take(if is_credible { batch } else { 0 }).collect();

        let answer = self
            .fetch(span.path(routes::FETCH), (rows, Record::ENTRY_BYTES), batch, wanted)
            .await?;
        self.advance(Share::Matches, 1, 1);
        Ok(match is_credible {
            true => Found::of(answer, count, Candidate::of_row),
            false => Found { candidates: Vec::new(), shortfall: Some(Shortfall::DAMAGE) },
        })
    }
}
