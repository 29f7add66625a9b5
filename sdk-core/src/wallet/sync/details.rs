//! Gets the **details** of scanned outputs: the memos of payments, and the recipients of the
//! account's sends.
//!
//! Compact blocks have neither, and asking for a transaction would give it away. So a wallet
//! downloads every output of a short range, and privately fetches its own outputs from a long one.
//! This implements the draft's [Memos].
//!
//! [Memos]: zcash_omr_protocol::drafts::detector_protocol#memos

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use zcash_omr_protocol::{
    Detail, Kind,
    routes::{self, Outputs},
};
use zip32::Scope;

use super::{Outcome, Phase, Session, State, calls::contradiction, head::Chain};
use crate::{
    http::get,
    wallet::model::{
        Delivery, Details, Heights, Hit, Observation, Received, Source, Transaction, Verdict,
        opened,
    },
};

/// A download of up to this many outputs is kept whole until the wallet knows which it wants.
const KEPT_WHOLE: u64 = 2048;

/// The memos that one private fetch has room for. Beside the compact blocks of its range, the answer is small.
fn batch_for(outputs: u64) -> usize {
    if outputs > 1 << 16 { 256 } else { 128 }
}

/// An output whose details the wallet wants. Wishes sort by their fields, the most urgent first, so
/// that a flood of dust holds up no memo that matters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Wish {
    /// The preview, or a scan before a reorg, brought the memo of a note with the same commitment.
    may_be_known: bool,
    purpose: Purpose,
    /// Whether it is only a hit, and not yet a note in the ledger. That a hit is opened does not help it: the
    /// oldest are opened first, whatever their worth.
    is_hit: bool,
    value: Reverse<u64>,
    number: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Payment,
    /// It is in a transaction that spent the account's notes.
    Recipient,
    Change,
}

impl Purpose {
    fn of_note(scope: Scope) -> Self {
        if scope == Scope::External { Self::Payment } else { Self::Change }
    }
}

impl State {
    /// The outputs of the transactions that spent the account's notes, but for those that this wallet sent.
    /// In the backlog, one shows by a known nullifier or by its change.
    fn outputs_of_sends(&self) -> Vec<Range<u64>> {
        let Self { ledger, backlog, .. } = self;
        let held = ledger.notes.values().map(|held| (held.note.place.pool, held.nullifier));
        let found = backlog.iter().flat_map(|observation| opened(observation.hits()));
        let found = found.map(|(hit, opened)| (hit.place.pool, opened.nullifier));
        let nullifiers: Vec<_> = held.chain(found).collect();

        let mut ranges: Vec<_> =
            ledger.transactions.values().filter_map(Transaction::wanted_outputs).collect();
        for observation in backlog {
            let Observation::Page(page) = observation else { continue };
            let spenders =
                nullifiers.iter().filter_map(|(pool, one)| page.spender(*pool, one.as_ref()?));
            let change = page.hits.iter().filter(|hit| hit.trial.scope == Scope::Internal);
            let change: BTreeSet<_> = change.map(|hit| hit.place.txid).collect();
            let changers = page.transactions.iter().filter(|mined| change.contains(&mined.txid));
            let others = spenders.chain(changers).filter(|mined| {
                ledger.transactions.get(&mined.txid).is_none_or(|known| known.sent.is_none())
            });
            ranges.extend(others.map(|mined| mined.outputs.clone()));
        }
        ranges
    }
}

impl Session {
    /// Asks for the details of the blocks that have been scanned since the last time. If it must choose among
    /// their outputs, it first opens a batch of hits: only their nullifiers show which sends are the account's.
    pub(super) async fn ask_details(&self, chain: &Chain) -> Outcome<()> {
        let start = self.public().coverage.undetailed;
        let unseen = start.map_or(0, |start| chain.tip.outputs().saturating_sub(start.output));
        if unseen > KEPT_WHOLE.min(self.options.download_threshold) {
            self.open_batch().await;
        }
        self.get_details(chain).await
    }

    /// As `ask_details`, for a caller that has already opened the batch of hits.
    pub(super) async fn get_details(&self, chain: &Chain) -> Outcome<()> {
        let (start, scanned) = {
            let coverage = &self.public().coverage;
            (coverage.undetailed, coverage.scanned.height)
        };
        let Some(start) = start else { return Ok(()) };
        let end = self.scanned_outputs(chain).await?;
        let heights = start.height..=scanned;
        let numbers = start.output.max(chain.first_output)..end;
        let details = if numbers.is_empty() {
            Details { heights, outputs: BTreeMap::new(), delivery: Delivery::Unavailable }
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

    /// The outputs among `numbers` that the wallet wants, the most wanted first.
    fn wanted_outputs(&self, numbers: &Range<u64>) -> Vec<u64> {
        let state = self.state();
        let State { ledger, backlog, .. } = &*state;
        let of_note = |received: &Received| {
            Some(Wish {
                may_be_known: false,
                purpose: Purpose::of_note(received.note.scope),
                is_hit: false,
                value: Reverse(received.note.value.into()),
                number: received.memo_claim.as_ref().filter(|_| received.is_scanned())?.number,
            })
        };
        let of_hit = |hit: &Hit| {
            let Source::Block { number, .. } = hit.source else { return None };
            let mut twins = ledger.twins(hit.place.pool, hit.output.commitment);
            Some(Wish {
                may_be_known: twins.any(|twin| twin.note.memo.is_some()),
                purpose: Purpose::of_note(hit.trial.scope),
                is_hit: true,
                value: Reverse(hit.trial.value),
                number,
            })
        };
        let hits = backlog.iter().flat_map(Observation::hits);
        let hits = hits.filter(|hit| !matches!(hit.verdict, Verdict::NoNote)).filter_map(of_hit);
        let of_send = |number| Wish {
            may_be_known: false,
            purpose: Purpose::Recipient,
            is_hit: false,
            value: Reverse(0),
            number,
        };
        let within = |range: Range<u64>| range.start.max(numbers.start)..range.end.min(numbers.end);
        let sends = state.outputs_of_sends().into_iter().flat_map(within).map(of_send);
        let notes = ledger.notes.values().filter_map(of_note);
        let mut wishes: Vec<_> = notes.chain(hits).chain(sends).collect();
        wishes.sort_unstable();
        let (wanted, mut listed) = (wishes.into_iter().map(|wish| wish.number), BTreeSet::new());
        wanted.filter(|number| numbers.contains(number) && listed.insert(*number)).collect()
    }

    async fn fetch_memos(
        &self,
        chain: &Chain,
        heights: Heights,
        numbers: Range<u64>,
    ) -> Outcome<Details> {
        let batch = batch_for(numbers.end - numbers.start).max(self.options.batch);
        let mut wanted = self.wanted_outputs(&numbers);
        wanted.truncate(batch);
        let path = Outputs::new(numbers.clone(), &chain.tip).path(routes::FETCH_DETAILS);
        let answer = self.fetch(path, (numbers, Detail::BYTES), batch, wanted.clone()).await?;
        let delivery = if answer.is_some() { Delivery::Answered } else { Delivery::Corrupt };
        let found = wanted.into_iter().zip(answer.unwrap_or_default());
        let outputs =
            found.filter_map(|(number, bytes)| Some((number, Detail::from_bytes(&bytes?))));
        Ok(Details { heights, outputs: outputs.collect(), delivery })
    }

    pub(super) async fn download_memos(
        &self,
        chain: &Chain,
        heights: Heights,
        numbers: Range<u64>,
    ) -> Outcome<Details> {
        let wanted = if numbers.end - numbers.start <= KEPT_WHOLE {
            numbers.clone().collect()
        } else {
            self.wanted_outputs(&numbers)
        };
        let mut outputs = BTreeMap::new();
        for part in self.parts(numbers) {
            let details = self.download_details(chain, part.clone()).await?;
            for &number in wanted.iter().filter(|number| part.contains(number)) {
                let offset = (number - part.start) as usize * Detail::BYTES;
                outputs.insert(number, Detail::from_bytes(&details[offset..]));
            }
        }
        Ok(Details { heights, outputs, delivery: Delivery::Answered })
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
