//! Finding payments ahead of the scan, on the detector's word: by a digest and a private fetch for each
//! page, or for a short range by downloading it.

use std::{ops::Range, sync::Arc};

use zcash_omr_protocol::{Detail, Mark, REORG_DEPTH, Record, retrieval, routes};

use super::{Outcome, Phase, Session, head::Chain, scheduler::all, trial::Candidate};
use crate::{
    http::post,
    wallet::model::{Detection, FollowUp, Observation, Shortfall},
};

/// A scan of up to this many outputs is over too soon for a digest to be worth its bytes.
const SHORT_SCAN: u64 = 1 << 15;
/// More matches than this in one page mean a damaged digest.
const MAX_MATCHES: usize = 1 << 16;
/// The rows of a digest that one job decrypts.
const ROWS_A_JOB: u64 = 1 << 15;

/// The fetched entries of a digest's matches.
#[derive(Default)]
pub(super) struct Matches {
    pub(super) entries: Vec<Vec<u8>>,
    pub(super) shortfall: Option<Shortfall>,
}

/// A row's entry is its record, and then the hash of its clue. A blank row's zeros are no record.
fn candidate(entry: &[u8]) -> Option<Candidate> {
    Some(Candidate { record: Record::from_bytes(entry)?, clue: Some(*entry.last_chunk()?) })
}

impl Session {
    fn follow_up(&self, chain: &Chain) -> FollowUp {
        let public = self.public();
        let unscanned =
            chain.tip.outputs().saturating_sub(public.coverage.scanned.outputs().unwrap_or(0));
        match self.options.scan {
            0 => FollowUp::Never,
            _ if public.scan_budget < unscanned => FollowUp::LaterSync,
            _ => FollowUp::ThisSync,
        }
    }

    /// Covers the blocks that the detector has, if the scan will be long in coming to them. The constant
    /// digest reaches up to `constant_through`.
    pub(super) async fn detect(&self, chain: &Chain, constant_through: Option<u32>) -> Outcome<()> {
        let coverage = self.public().coverage.clone();
        let covered =
            coverage.detected.run_after(coverage.scanned.height.max((chain.start - 1).into()));
        let (covered, tip) = (u32::from(covered), chain.tip);
        if covered >= tip.height {
            return Ok(());
        }
        let (mut cursor, follow_up) = (self.own_mark(chain, covered).await?, self.follow_up(chain));
        let (outputs, threshold) =
            (tip.outputs() - cursor.outputs(), self.options.download_threshold);
        let is_download = outputs <= threshold && threshold > 0;
        if follow_up == FollowUp::ThisSync
            && (is_download || (outputs <= SHORT_SCAN && threshold > 0))
        {
            return Ok(());
        }

        let recent = match follow_up {
            FollowUp::Never => self.recent_marks(chain, covered).await?,
            // The scan will have the last word, and the detector's alone must not say what the chain is.
            _ => Vec::new(),
        };
        let mut from = chain.round(covered + 1);
        while cursor.height < tip.height {
            let (end, mut detection) = if is_download {
                (tip, self.search(chain, [cursor, tip]).await?)
            } else {
                self.digest(chain, from, &cursor, constant_through).await?
            };
            from = end.height + 1;
            if end.height <= cursor.height {
                // Only rounding brought this page.
                continue;
            }
            if follow_up == FollowUp::Never {
                let passed =
                    recent.iter().filter(|mark| (cursor.height..end.height).contains(&mark.height));
                let marks = [&cursor].into_iter().chain(passed).chain([&end]);
                detection.hashes = marks.map(|mark| (mark.height.into(), mark.hash)).collect();
            }
            self.observe(Observation::Detection(detection));
            if end.height < tip.height || follow_up != FollowUp::Never {
                self.checkpoint().await;
            }
            cursor = end;
        }
        Ok(())
    }

    /// The blocks among which a later sync would look for a fork.
    async fn recent_marks(&self, chain: &Chain, covered: u32) -> Outcome<Vec<Mark>> {
        let tip = chain.tip.height;
        let floor = if chain.is_near_tip(covered) { covered } else { chain.start - 1 };
        self.marks(chain, floor.max(tip.saturating_sub(REORG_DEPTH)), tip).await
    }

    fn detection(&self, chain: &Chain, [base, end]: [&Mark; 2]) -> Detection {
        Detection {
            heights: (base.height + 1).into()..=end.height.into(),
            hashes: Vec::new(),
            reach: self.decryptor.reach(),
            hits: Vec::new(),
            shortfall: None,
            follow_up: self.follow_up(chain),
        }
    }

    /// Downloads and trial-decrypts every output after `base` up to `end`, with a clue or without.
    pub(super) async fn search(&self, chain: &Chain, [base, end]: [Mark; 2]) -> Outcome<Detection> {
        let mut detection = self.detection(chain, [&base, &end]);
        for part in self.parts(base.outputs()..end.outputs()) {
            let details = self.download_details(chain, part).await?;
            let records = details.chunks(Detail::BYTES).filter_map(Record::from_bytes);
            let candidates: Vec<_> =
                records.map(|record| Candidate { record, clue: None }).collect();
            detection.hits.extend(self.try_records(&candidates, 0).await);
        }
        self.count_outputs(&base.trees, &end.trees);
        Ok(detection)
    }

    /// Covers the page that starts at `from`, and gives its end. Blocks up to `cursor` are in it only
    /// through rounding.
    async fn digest(
        &self,
        chain: &Chain,
        from: u32,
        cursor: &Mark,
        constant_through: Option<u32>,
    ) -> Outcome<(Mark, Detection)> {
        self.enter(Phase::Detecting);
        let constant_through = constant_through.filter(|&through| through > cursor.height);
        let [base, end] =
            self.digest_page(chain, from..=constant_through.unwrap_or(chain.tip.height)).await?;
        let (page, rows) = (Page { chain, base, end }, base.rows..end.rows);
        let matches = match &self.subscription {
            _ if rows.is_empty() => Matches::default(),
            Some(subscription) if constant_through.is_some() => {
                self.constant_digest(subscription, &page, cursor.rows).await?
            }
            _ => self.linear_digest(&page, cursor.rows).await?,
        };
        let candidates: Vec<_> =
            matches.entries.iter().filter_map(|entry| candidate(entry)).collect();
        let hits = self.try_records(&candidates, self.hits_at_once().min(rows.count())).await;
        self.count_outputs(&base.trees, &end.trees);
        Ok((
            end,
            Detection {
                hits,
                shortfall: matches.shortfall,
                ..self.detection(chain, [cursor, &end])
            },
        ))
    }

    /// The first batch of a page's matches from `first_row` on.
    async fn linear_digest(&self, page: &Page<'_>, first_row: u64) -> Outcome<Matches> {
        let (rows, batch) = (page.rows(), self.options.batch);
        let (decryptor, mut random) = (self.decryptor.clone(), self.fresh_random());
        let make_key =
            move || retrieval::Detection::new(decryptor.keys().clue_secret(), rows, &mut random);
        let (detection, key) = self.job(make_key).await;
        let body =
            self.ask(post(page.path(routes::DIGEST), key, detection.response_bytes())).await?;

        let (rows, digest) = (page.rows(), detection.open(&body)?.to_vec());
        drop(body);
        let shared = Arc::new((detection, digest));
        let mut jobs = Vec::new();
        for first in (first_row.max(rows.start)..rows.end).step_by(ROWS_A_JOB as usize) {
            let (shared, part) = (shared.clone(), first..rows.end.min(first + ROWS_A_JOB));
            jobs.push(self.job(move || shared.0.matches(&shared.1, part, batch)));
        }
        drop(shared);
        let (wanted, counts): (Vec<_>, Vec<_>) = all(jobs).await.into_iter().unzip();
        let count = Some(counts.into_iter().sum::<usize>()).filter(|&count| count <= MAX_MATCHES);
        let mut wanted = wanted.concat();
        wanted.truncate(if count.is_some() { batch } else { 0 });

        let answer = self
            .fetch(page.path(routes::FETCH), (rows, Record::ENTRY_BYTES), batch, wanted)
            .await?;
        let is_damage = count.is_none() || answer.is_none();
        let entries: Vec<_> = answer.into_iter().flatten().flatten().collect();
        let rows = count.map(|count| (count - entries.len()) as u32);
        Ok(Matches {
            entries,
            shortfall: (is_damage || rows != Some(0)).then_some(Shortfall { is_damage, rows }),
        })
    }
}

/// The blocks after `base` up to `end`, which one digest covers.
pub(super) struct Page<'a> {
    chain: &'a Chain,
    base: Mark,
    end: Mark,
}

impl Page<'_> {
    pub(super) fn rows(&self) -> Range<u64> {
        self.base.rows..self.end.rows
    }

    pub(super) fn path(&self, route: &str) -> String {
        self.chain.path(route, self.base.height + 1, self.end.height)
    }
}
