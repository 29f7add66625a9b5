//! Trial decryption, cut into jobs.

use std::sync::Arc;

use zcash_omr_protocol::{Record, compact::Output};

use super::{Session, scheduler::all};
use crate::{
    Pool,
    decrypt::{Dummy, Trial},
    wallet::model::Hit,
};

/// Enough to share a batch's field inversions, and few enough not to hold up a JavaScript thread.
const OUTPUTS_A_JOB: usize = 32;

/// A detector's record, with the hash of its clue if a digest found it.
pub(super) struct Candidate {
    pub(super) record: Record,
    pub(super) clue: Option<[u8; 32]>,
}

impl Session {
    /// What passes the filter, each with its place in `outputs`. The jobs are queued at once.
    pub(super) fn try_outputs(
        &self,
        pool: Pool,
        outputs: &[Output],
    ) -> impl Future<Output = Vec<(usize, Trial)>> + use<> {
        let job = |(number, outputs): (usize, &[Output])| {
            let (decryptor, outputs) = (self.decryptor.clone(), outputs.to_vec());
            self.job(move || {
                let mut passed = decryptor.try_outputs(pool, &outputs);
                passed.iter_mut().for_each(|(place, _)| *place += number * OUTPUTS_A_JOB);
                passed
            })
        };
        let jobs: Vec<_> = outputs.chunks(OUTPUTS_A_JOB).enumerate().map(job).collect();
        async move { all(jobs).await.concat() }
    }

    /// The hits among `candidates`. It tries at least `padded` outputs in each pool that a clue can point to.
    pub(super) async fn try_records(&self, candidates: &[Candidate], padded: usize) -> Vec<Hit> {
        let mut hits = Vec::new();
        for pool in Pool::ALL {
            let own: Vec<_> = candidates.iter().filter(|one| one.record.pool == pool).collect();
            let mut outputs: Vec<_> = own.iter().map(|one| one.record.compact()).collect();
            if padded > 0
                && pool != Pool::Orchard
                && let Some(dummy) = self.dummy(pool).await
            {
                outputs.resize(padded.max(own.len()), dummy.output);
            }
            for (place, trial) in self.try_outputs(pool, &outputs).await {
                hits.extend(
                    own.get(place).map(|one| Hit::from_record(&one.record, one.clue, trial)),
                );
            }
        }
        hits
    }

    /// What is decrypted in place of a note of this pool.
    pub(super) async fn dummy(&self, pool: Pool) -> Option<Arc<Dummy>> {
        if self.dummies[pool].get().is_none() {
            let decryptor = self.decryptor.clone();
            let dummy = self.job(move || decryptor.dummy(pool).map(Arc::new)).await;
            self.dummies[pool].get_or_init(|| dummy);
        }
        self.dummies[pool].get().cloned().flatten()
    }
}
