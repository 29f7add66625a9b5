//! Memos. Compact blocks have none, and asking for a transaction would give a payment away. So a wallet
//! downloads every output of a short range, and fetches its own of a long one privately.

use std::{cmp::Reverse, collections::BTreeMap, ops::Range};

use zcash_omr_protocol::{
    Detail, Kind,
    routes::{self, Outputs},
};
use zip32::Scope;

use super::{Outcome, Phase, Session, State, calls::contradiction, head::Chain};
use crate::{
    http::get,
    wallet::model::{Delivery, Details, Heights, Hit, Observation, Received, Source, Verdict},
};

/// The memos that one private fetch has room for. Beside the compact blocks of its range, the answer is small.
fn batch_for(outputs: u64) -> usize {
    if outputs > 1 << 16 { 256 } else { 128 }
}

/// A memo that the wallet wants. These sort by their fields, so that a flood of dust holds up none that matters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Wish {
    /// The preview, or a scan before a reorg, brought the memo of a note with the same commitment.
    may_be_known: bool,
    is_change: bool,
    is_unopened: bool,
    value: Reverse<u64>,
    number: u64,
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
            (coverage.undetailed, coverage.scanned.height)
        };
        let Some(start) = start else { return Ok(()) };
        let end = self.scanned_outputs(chain).await?;
        let heights = start.height..=scanned;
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
        let meter = &mut self.public().meter;
        meter.detailed = meter.scan.done;
        Ok(())
    }

    /// The outputs among `numbers` whose memos the wallet wants, the most wanted first.
    fn wanted_memos(&self, numbers: &Range<u64>) -> Vec<u64> {
        let State { ledger, backlog, .. } = &*self.state();
        let of_note = |received: &Received| {
            Some(Wish {
                may_be_known: false,
                is_change: !received.note.is_payment(),
                is_unopened: false,
                value: Reverse(received.note.value.into()),
                number: received.memo_claim.as_ref().filter(|_| received.is_scanned())?.number,
            })
        };
        let of_hit = |hit: &Hit| {
            let Source::Block { number, .. } = hit.source else { return None };
            let mut twins = ledger.twins(hit.place.pool, hit.output.commitment);
            Some(Wish {
                may_be_known: twins.any(|twin| twin.note.memo.is_some()),
                is_change: hit.trial.scope == Scope::Internal,
                is_unopened: hit.is_waiting(),
                value: Reverse(hit.trial.value),
                number,
            })
        };
        let hits = backlog.iter().flat_map(Observation::hits);
        let hits = hits.filter(|hit| !matches!(hit.verdict, Verdict::NoNote)).filter_map(of_hit);
        let mut wishes: Vec<_> = ledger.notes.values().filter_map(of_note).chain(hits).collect();
        wishes.sort_unstable();
        wishes
            .into_iter()
            .map(|wish| wish.number)
            .filter(|number| numbers.contains(number))
            .collect()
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

    pub(super) async fn download_memos(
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
