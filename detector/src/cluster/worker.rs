//! `omr-detector worker`. It keeps nothing, so any number can come and go.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use omr::constant::{MatchKey, Parameters};
use zcash_omr_protocol::constant_parameters;

use super::{
    Job,
    nats::{Nats, Session},
};
use crate::{
    error::{Error, Result},
    subscriptions::circuits::{self, Circuits},
};

const ERROR_PAUSE: Duration = Duration::from_secs(2);
/// How often to try to store a result, which is worth a minute of work, before giving the job up.
const PUT_ATTEMPTS: usize = 10;
const GET_ATTEMPTS: i64 = 3;

/// A worker at work. Dropping it hands back its job, and stops it.
pub(crate) struct Worker {
    is_wanted: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub(crate) fn start(url: &str) -> Result<Self> {
        let (nats, is_wanted) = (Nats::connect(url)?, Arc::new(AtomicBool::new(true)));
        let mut bench =
            Bench { is_wanted: is_wanted.clone(), circuits: Circuits::default(), key: None };
        let thread = thread::spawn(move || {
            while bench.is_wanted() {
                // After a panic, which has been printed, the job goes to whoever is next.
                let work = AssertUnwindSafe(|| nats.open().and_then(|nats| bench.work(&nats)));
                if let Ok(Err(error)) = panic::catch_unwind(work) {
                    tracing::error!(%error, "cannot work; will try again");
                    thread::sleep(ERROR_PAUSE);
                }
            }
        });
        Ok(Self { is_wanted, thread: Some(thread) })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.is_wanted.store(false, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Bench {
    is_wanted: Arc<AtomicBool>,
    circuits: Circuits,
    /// The last job's key, by its name, since the next job often has the same.
    key: Option<(String, MatchKey)>,
}

impl Bench {
    fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    fn work(&mut self, nats: &Session) -> Result<()> {
        while self.is_wanted() {
            let Some(claim) = nats.take()? else {
                self.key = None;
                continue;
            };
            tracing::info!(attempt = claim.attempt(), "took a job");
            match claim.job().and_then(|job| self.run(nats, &job, claim.attempt())) {
                Ok(()) => tracing::info!("finished a job"),
                Err(Error::Cancelled) => return claim.release(),
                // No other worker would do better. If the job is still due, it is offered again.
                Err(error @ Error::BadRequest(_)) => tracing::warn!(%error, "dropping a job"),
                Err(error) => return Err(error),
            }
            claim.finish()?;
        }
        Ok(())
    }

    fn run(&mut self, nats: &Session, job: &Job, attempt: i64) -> Result<()> {
        if nats.has(&job.vector)? || !nats.has(&job.key)? || !nats.has(&job.clues)? {
            return Ok(());
        }
        let parameters = constant_parameters(&job.parameters)
            .ok_or_else(|| Error::BadRequest("this release does not know its parameters".into()))?;
        let get = |name: &str| {
            nats.get(name).inspect_err(|_| {
                // It may be damaged, and the detector puts again only what is not there.
                if attempt >= GET_ATTEMPTS {
                    let _ = nats.delete(name);
                }
            })
        };
        let circuit = self.circuits.get(parameters);
        let key = match self.key.take().filter(|(name, _)| *name == job.key) {
            Some((_, key)) => key,
            None => {
                let key = get(&job.key)?;
                circuit.match_key(|chunk| chunk_of(&parameters, &key, chunk))?
            }
        };
        let vector = circuits::match_vector(&circuit, &key, get(&job.clues)?, || self.is_wanted())?;
        self.key = Some((job.key.clone(), key));
        let mut attempts = 1..PUT_ATTEMPTS;
        loop {
            match nats.put(&job.vector, &vector) {
                Err(_) if self.is_wanted() && attempts.next().is_some() => {
                    thread::sleep(ERROR_PAUSE)
                }
                stored => return stored,
            }
        }
    }
}

fn chunk_of(parameters: &Parameters, key: &[u8], chunk: usize) -> Result<Vec<u8>> {
    let start_of = |chunk| (0..chunk).filter_map(|chunk| parameters.chunk_bytes(chunk)).sum();
    let bytes = key.get(start_of(chunk)..start_of(chunk + 1));
    bytes.map(<[u8]>::to_vec).ok_or_else(|| Error::BadRequest("its key is cut off".into()))
}
