//! Phase 1 in the detector's own process.

use std::{
    sync::{
        Mutex,
        mpsc::{Receiver, RecvTimeoutError, TryRecvError},
    },
    time::Duration,
};

use super::{
    Subscriptions, circuits,
    due::{self, Due},
};
use crate::error::Result;

/// A subscription's key is expanded once for this many batches, and then the others get a turn.
pub(crate) const TURN: usize = 4;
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
        let turns: Vec<Result<()>> = match subscriptions.due() {
            Ok(due) => (due.iter().take_while(|_| wanted()))
                .map(|due| pool.install(|| take_turn(subscriptions, due, &wanted)))
                .collect(),
            Err(error) => vec![Err(error)],
        };
        pause = if turns.iter().any(Result::is_ok) { Duration::ZERO } else { poll };
        for error in turns.iter().filter_map(|turn| turn.as_ref().err()) {
            if due::report(error) {
                pause = pause.max(ERROR_PAUSE);
            }
        }
    }
}

fn take_turn(
    subscriptions: &Subscriptions,
    due: &Due,
    wanted: &(impl Fn() -> bool + Sync),
) -> Result<()> {
    let circuit = subscriptions.circuits.get(due.parameters);
    let key = circuit.match_key(|chunk| due.folder.chunk(chunk))?;
    let wanted = || wanted() && due.folder.0.exists();
    for batch in due.batches.iter().take(TURN) {
        let vector =
            circuits::match_vector(&circuit, &key, subscriptions.clues(due, batch)?, wanted)?;
        subscriptions.finish(due, batch, vector)?;
    }
    Ok(())
}
