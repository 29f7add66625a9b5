//! Phase 1's jobs, whoever runs them: one for each subscription and full batch.

use omr::constant::Parameters;

use super::{Subscriptions, folder::Folder};
use crate::error::{Error, Result};
use crate::tokens::Tokens;

/// A batch, and the hash of the block that completed it.
pub(crate) type Sealed = (u64, [u8; 32]);

/// A subscription with a whole key, and the batches that it has no match vector for, oldest first.
pub(crate) struct Due {
    pub(crate) folder: Folder,
    pub(crate) name: String,
    pub(crate) parameters: Parameters,
    pub(crate) batches: Vec<Sealed>,
}

impl Subscriptions {
    /// Deletes the subscriptions that have expired, and lists the work of the rest.
    pub(crate) fn due(&self) -> Result<Vec<Due>> {
        let live = self.live()?;
        self.metrics.subscriptions.set(live.len() as i64);
        let tokens = Tokens::read(self.tokens_file.as_deref())?;
        let due =
            |folder: Folder| {
                let (terms, parameters) = folder.terms().ok()?;
                tokens.admit(terms.token).ok()?;
                let full = (terms.first_batch..)
                    .map_while(|batch| Some((batch, self.store.seal(&parameters, batch)?)));
                let batches: Vec<Sealed> =
                    full.filter(|(batch, seal)| !folder.has_match_vector(*batch, seal)).collect();
                (!batches.is_empty() && folder.missing_chunks(&parameters).is_empty())
                    .then_some(Due { folder, name: terms.parameters, parameters, batches })
            };
        let due: Vec<Due> = live.into_iter().filter_map(due).collect();
        self.metrics.jobs_due.set(due.iter().map(|due| due.batches.len() as i64).sum());
        Ok(due)
    }

    /// A batch's packed clues.
    pub(crate) fn clues(&self, due: &Due, (batch, seal): &Sealed) -> Result<Vec<u8>> {
        let batch = self.store.batch(&due.parameters, *batch)?;
        if batch.seal == *seal { Ok(batch.clues) } else { Err(Error::ChainChanged) }
    }

    /// Stores a job's result, unless the subscription has gone meanwhile.
    pub(crate) fn finish(&self, due: &Due, (batch, seal): &Sealed, vector: Vec<u8>) -> Result<()> {
        let _changing = self.changing();
        due.folder.terms()?;
        due.folder.set_match_vector(*batch, seal, vector)?;
        self.metrics.jobs_done.inc();
        tracing::info!(batch, "stored a match vector");
        Ok(())
    }
}

/// Logs what stopped some work, unless it was only overtaken. Returns whether it did.
pub(crate) fn report(error: &Error) -> bool {
    let is_fault =
        !matches!(error, Error::ChainChanged | Error::UnknownSubscription | Error::Cancelled);
    if is_fault {
        tracing::error!(%error, "cannot work on a subscription; will try again");
    }
    is_fault
}
