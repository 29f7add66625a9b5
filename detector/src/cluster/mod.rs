//! Phase 1 of the constant digest on other machines.
//!
//! The detector puts a key and a batch's clues in a NATS object store, and a job in a JetStream work
//! queue. A worker puts the match vector beside them, and the detector moves it to its data folder.
//! JetStream does the scheduling: it hands each job to one worker, and to another if that one goes
//! quiet. The data folder alone says what is due, so nothing is lost even if NATS loses everything.

mod dispatcher;
mod nats;
mod worker;

pub(crate) use dispatcher::Dispatcher;
use serde::{Deserialize, Serialize};
pub(crate) use worker::Worker;

/// One subscription and one batch. All but the parameters are names of objects.
#[derive(Serialize, Deserialize)]
struct Job {
    parameters: String,
    /// The key's chunks, end to end.
    key: String,
    /// The batch's packed clues.
    clues: String,
    /// Where the match vector goes. It also names the job.
    vector: String,
}
