//! Runs trial decryption as small jobs, for the scan, the preview and the mempool.
//!
//! It goes only as far as the cheap filter of the draft's [Equal work]. An output that passes is a
//! **hit**, which is opened in full later.
//!
//! [Equal work]: zcash_omr_protocol::drafts::detector_protocol#equal-work

use std::sync::Arc;

use zcash_omr_protocol::{PerPool, Record, compact::Output};

use super::{
    Session,
    scheduler::{Promise, all},
};
use crate::{
    Pool,
    decrypt::{Dummy, Trial, has_valid_ephemeral_key},
    wallet::model::Hit,
};

/// How many outputs one job tries: enough to share field inversions, and few enough not to hold up
/// a JavaScript thread.
pub(super) const OUTPUTS_A_JOB: usize = 32;

/// A detector's record, with the hash of its clue if a digest found it.
pub(crate) struct Candidate {
    pub(crate) record: Record,
    pub(crate) clue: Option<[u8; 32]>,
}

impl Candidate {
    /// A row's entry is its record, and then the hash of its clue. A blank row's zeros are no record.
    pub(crate) fn of_row(entry: &[u8]) -> Option<Self> {
        Some(Self { record: Record::from_bytes(entry)?, clue: Some(*entry.last_chunk()?) })
    }

    pub(super) fn of_detail(detail: &[u8]) -> Option<Self> {
        Some(Self { record: Record::from_bytes(detail)?, clue: None })
    }
}

impl Session {
    /// Queues the jobs that find what passes the filter, each with its place in `outputs`.
    pub(super) fn try_outputs(
        &self,
        pool: Pool,
        outputs: &[Output],
    ) -> Vec<Promise<Vec<(usize, Trial)>>> {
        let job = |(number, outputs): (usize, &[Output])| {
            let (decryptor, outputs) = (self.decryptor.clone(), outputs.to_vec());
            self.job(move || {
                let mut passed = decryptor.try_outputs(pool, &outputs);
                passed.iter_mut().for_each(|(place, _)| *place += number * OUTPUTS_A_JOB);
                passed
            })
        };
        outputs.chunks(OUTPUTS_A_JOB).enumerate().map(job).collect()
    }

    /// The hits among `candidates`. It tries at least `padded` outputs in each pool.
    pub(super) async fn try_records(
        &self,
        candidates: &[Candidate],
        padded: PerPool<usize>,
    ) -> Vec<Hit> {
        let mut hits = Vec::new();
        for pool in Pool::ALL {
            let mut own: Vec<_> = candidates.iter().filter(|one| one.record.pool == pool).collect();
            let mut outputs: Vec<_> = own.iter().map(|one| one.record.compact()).collect();
            if padded[pool] > 0
                && let Some(dummy) = self.dummy(pool).await
            {
                // A detector could put false keys in chosen entries, and see the time that those save.
                let slots = padded[pool].max(own.len());
                outputs.resize(slots, dummy.output);
                let check = move |output| has_valid_ephemeral_key(pool, &output);
                let mut is_valid = self
                    .job(move || Vec::from_iter(outputs.into_iter().map(check)))
                    .await
                    .into_iter();
                own.retain(|_| is_valid.next() == Some(true));
                outputs = own.iter().map(|one| one.record.compact()).collect();
                outputs.resize(slots, dummy.output);
            }
            for (place, trial) in all(self.try_outputs(pool, &outputs)).await.concat() {
                hits.extend(
                    own.get(place).map(|one| Hit::from_record(&one.record, one.clue, trial)),
                );
            }
        }
        hits
    }

    /// The made-up note of this pool that is decrypted in place of a real one, to keep the work
    /// equal.
    pub(super) async fn dummy(&self, pool: Pool) -> Option<Arc<Dummy>> {
        if self.dummies[pool].get().is_none() {
            let decryptor = self.decryptor.clone();
            let dummy = self.job(move || decryptor.dummy(pool).map(Arc::new)).await;
            self.dummies[pool].get_or_init(|| dummy);
        }
        self.dummies[pool].get().cloned().flatten()
    }
}
