//! Phase 1: works through each subscription's batches as they fill.

use std::{
    sync::{
        Mutex,
        mpsc::{Receiver, RecvTimeoutError, TryRecvError},
    },
    time::Duration,
};

use omr::constant::Row;

use super::{Subscriptions, folder::Folder};
use crate::error::{Error, Result};

/// A subscription's key is expanded once for this many batches, and then the others get a turn.
const TURN: usize = 4;
const ERROR_PAUSE: Duration = Duration::from_secs(10);

/// Works until the sender of `stop` is dropped.
pub(crate) fn work(
    subscriptions: &Subscriptions,
    pool: &rayon::ThreadPool,
    poll: Duration,
    stop: Receiver<()>,
) {
    let stop = Mutex::new(stop);
    let stop = || stop.lock().expect("nothing panics under this lock");
    let wanted = || stop().try_recv() == Err(TryRecvError::Empty);
    let mut pause = Duration::ZERO;
    while stop().recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        let turns: Vec<Result<bool>> = match subscriptions.live() {
            Ok(folders) => folders
                .iter()
                .map(|folder| pool.install(|| take_turn(subscriptions, folder, &wanted)))
                .collect(),
            Err(error) => vec![Err(error)],
        };
        pause =
            if turns.iter().any(|turn| matches!(turn, Ok(true))) { Duration::ZERO } else { poll };
        for error in turns.iter().filter_map(|turn| turn.as_ref().err()) {
            if !matches!(error, Error::ChainChanged | Error::UnknownSubscription) {
                tracing::error!(%error, "cannot work on a subscription; will try again");
                pause = pause.max(ERROR_PAUSE);
            }
        }
    }
}

/// Returns whether there was anything to do.
fn take_turn(
    subscriptions: &Subscriptions,
    folder: &Folder,
    wanted: &(impl Fn() -> bool + Sync),
) -> Result<bool> {
    let (store, (terms, parameters)) = (&subscriptions.store, folder.terms()?);
    let full =
        (terms.first_batch..).map_while(|batch| Some((batch, store.seal(&parameters, batch)?)));
    let due: Vec<u64> = full
        .filter(|(batch, seal)| !folder.has_match_vector(*batch, seal))
        .map(|(batch, _)| batch)
        .take(TURN)
        .collect();
    if due.is_empty() || !folder.missing_chunks(&parameters).is_empty() || !wanted() {
        return Ok(false);
    }
    let detector = subscriptions.detector(parameters);
    let key = detector.match_key(|chunk| folder.chunk(chunk))?;
    for number in due {
        let batch = store.batch(&parameters, number)?;
        let (seal, rows): (_, Vec<Row>) =
            (batch.seal, batch.clues()?.iter().map(Row::from).collect());
        drop(batch);
        let Some(vector) = detector.match_vector(&key, &rows, wanted) else { break };
        folder.set_match_vector(number, &seal, vector)?;
        tracing::info!(batch = number, "stored a match vector");
    }
    Ok(true)
}
