//! Memos. Compact blocks have none, and asking for a transaction would give a payment away. So a wallet
//! downloads every output of a short range, and fetches its own of a long one privately.

use std::{cmp::Reverse, collections::BTreeMap, ops::Range};

use zcash_omr_protocol::{
    Detail, Kind,
    routes::{self, Outputs},
};
use zip32::Scope;

use super::{Outcome, Phase, Session, calls::contradiction, head::Chain};
use crate::{
    http::get,
    wallet::model::{Delivery, Details, Heights, Hit, Hole, Missing, Observation, Source, Verdict},
};

/// The memos that one private fetch has room for. Beside the compact blocks of its range, the answer is small.
fn batch_for(outputs: u64) -> usize {
    if outputs > 1 << 16 { 256 } else { 128 }
}

/// An output that has no detail stands as zeros, which no key opens.
fn ciphertext(detail: &[u8]) -> [u8; 580] {
    Detail::from_bytes(detail).map_or([0; 580], |detail| detail.record.ciphertext)
}

impl Session {
    /// Asks for the memos of the blocks that have been scanned since the last time.
    pub(super) async fn ask_details(&self, chain: &Chain) -> Outcome<()> {
        let (start, scanned) = {
            let coverage = &self.public().coverage;
            (coverage.undetailed, coverage.scanned.clone())
        };
        let Some((start, end)) = start.zip(scanned.outputs()) else { return Ok(()) };
        let heights = start.height..=scanned.height;
        let numbers = start.output.max(chain.first_output)..end;
        let details = if numbers.is_empty() {
            Details { heights, ciphertexts: BTreeMap::new(), delivery: Delivery::Unavailable }
        } else if chain.tip.outputs().saturating_sub(numbers.start)
            <= self.options.download_threshold
        {
            self.download_memos(chain, heights, numbers).await?
        } else {
            self.fetch_memos(chain, heights, numbers).await?
        };
        self.observe(Observation::Details(details));
        Ok(())
    }

    /// Fills the gap that the app asked for, if the sync has left any of it.
    pub(super) async fn recover(&self, chain: &Chain) -> Outcome<()> {
        let Some(Hole { heights, missing }) = self.recovery.clone() else { return Ok(()) };
        let scanned = u32::from(self.public().coverage.scanned.height);
        let (from, to) =
            (u32::from(*heights.start()), chain.tip.height.min((*heights.end()).into()));
        if from > to || (missing != Missing::Memos && to <= scanned) {
            return Ok(());
        }
        if to < chain.start {
            // It goes last, so that the next recovery takes another.
            let delivery = Delivery::Unavailable;
            self.observe(Observation::Details(Details {
                heights,
                ciphertexts: BTreeMap::new(),
                delivery,
            }));
            return chain.require_start(from);
        }
        let (base, end) =
            (self.mark(chain, from.max(chain.start) - 1).await?, self.mark(chain, to).await?);
        base.require_before(&end).map_err(contradiction)?;
        let observation = match missing {
            Missing::Memos => Observation::Details(
                self.download_memos(chain, heights, base.outputs()..end.outputs()).await?,
            ),
            Missing::Rows(_) => Observation::Detection(self.search(chain, [base, end]).await?),
        };
        self.observe(observation);
        Ok(())
    }

    /// The outputs among `numbers` whose memos the wallet lacks. Payments come before change, and the
    /// largest first, so that a flood of dust holds up no memo that matters.
    fn wanted_memos(&self, numbers: &Range<u64>) -> Vec<u64> {
        let state = self.state();
        let of_note =
            state.ledger.notes.values().filter(|received| received.is_scanned()).filter_map(
                |received| {
                    Some((
                        received.note.scope,
                        received.note.value.into_u64(),
                        received.memo_claim.as_ref()?.number,
                    ))
                },
            );
        let has_memo = |hit: &Hit| {
            state
                .ledger
                .twins(hit.place.pool, hit.output.commitment)
                .any(|twin| twin.note.memo.is_some())
        };
        let hits = state.backlog.iter().flat_map(Observation::hits);
        let of_hit = hits.filter(|hit| !matches!(hit.verdict, Verdict::NoNote) && !has_memo(hit));
        let of_hit = of_hit.filter_map(|hit| match hit.source {
            Source::Block { number, .. } => Some((hit.trial.scope, hit.trial.value, number)),
            Source::Record { .. } => None,
        });
        let mut wanted: Vec<_> =
            of_note.chain(of_hit).filter(|(.., number)| numbers.contains(number)).collect();
        wanted.sort_unstable_by_key(|&(scope, value, number)| {
            (scope == Scope::Internal, Reverse(value), number)
        });
        wanted.into_iter().map(|(.., number)| number).collect()
    }

    async fn fetch_memos(
        &self,
        chain: &Chain,
        heights: Heights,
        numbers: Range<u64>,
    ) -> Outcome<Details> {
        let batch = batch_for(numbers.end - numbers.start).max(self.options.batch);
        let mut wanted = self.wanted_memos(&numbers);
        wanted.truncate(batch);
        let path = Outputs::new(numbers.clone(), &chain.tip).path(routes::FETCH_DETAILS);
        let answer = self.fetch(path, (numbers, Detail::BYTES), batch, wanted.clone()).await?;
        let delivery = if answer.is_some() { Delivery::Answered } else { Delivery::Corrupt };
        let found = wanted.into_iter().zip(answer.unwrap_or_default());
        let ciphertexts =
            found.filter_map(|(number, detail)| Some((number, ciphertext(&detail?)))).collect();
        Ok(Details { heights, ciphertexts, delivery })
    }

    async fn download_memos(
        &self,
        chain: &Chain,
        heights: Heights,
        numbers: Range<u64>,
    ) -> Outcome<Details> {
        let (wanted, mut ciphertexts) = (self.wanted_memos(&numbers), BTreeMap::new());
        for part in self.parts(numbers) {
            let details = self.download_details(chain, part.clone()).await?;
            for &number in wanted.iter().filter(|number| part.contains(number)) {
                let offset = (number - part.start) as usize * Detail::BYTES;
                ciphertexts.insert(number, ciphertext(&details[offset..]));
            }
        }
        Ok(Details { heights, ciphertexts, delivery: Delivery::Answered })
    }

    /// A range of outputs, in parts that are each one download.
    pub(super) fn parts(&self, numbers: Range<u64>) -> impl Iterator<Item = Range<u64>> + use<> {
        let (size, end) = (self.options.page_sizes.scan, numbers.end);
        numbers.step_by(size as usize).map(move |first| first..end.min(first + size))
    }

    /// The details of these outputs, end to end.
    pub(super) async fn download_details(
        &self,
        chain: &Chain,
        numbers: Range<u64>,
    ) -> Outcome<Vec<u8>> {
        self.enter(Phase::Downloading);
        let bytes = (numbers.end - numbers.start) as usize * Detail::BYTES;
        let path = Outputs::new(numbers.clone(), &chain.tip).path(routes::DETAILS);
        let body = self.ask(get(path, bytes + Kind::OVERHEAD)).await?;
        match Kind::Details.open(&body)? {
            details if details.len() == bytes => Ok(details.to_vec()),
            details => Err(contradiction(format_args!(
                "outputs {numbers:?} have no details of {} bytes",
                details.len()
            ))),
        }
    }
}
