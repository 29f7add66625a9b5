//! The directory of names: LPSI-PIRANA, with Leap as its OPRF.
//!
//! A look-up is a greeting and four steps. Its session stays in memory, and each step takes it out, so no
//! preprocessed material serves twice. A request that is sent again finds it gone, and starts afresh.

mod delimited;
pub(crate) mod import;
mod json;
pub(crate) mod table;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, atomic::AtomicBool},
    time::{Duration, Instant},
};

use leap::server::{Offer, Ole, Rounding};
use omr_ring::Xof;
use table::{Manifest, Snapshot};
use zcash_omr::Network;
use zcash_omr_protocol::{
    Kind,
    directory::{Greeting, MAX_NAMES},
};
use zeroize::Zeroizing;

use crate::error::{Error, Result, payload};

/// At up to 2.5 MB each. Past this the one that has waited longest is forgotten.
const MAX_SESSIONS: usize = 128;
/// Longer than an upload may take.
const SESSION_EXPIRY: Duration = Duration::from_secs(180);

/// A normalised name, and its address as a label.
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) label: Vec<u8>,
}

/// The step that a session waits for.
enum Step {
    SubsetSum(Offer),
    Ole(Ole),
    Rounding(Rounding),
    Query,
}

struct Session {
    snapshot: Arc<Snapshot>,
    names: usize,
    step: Step,
    since: Instant,
}

pub(crate) struct Directory {
    folder: PathBuf,
    network: Network,
    latest: Mutex<Option<Arc<Snapshot>>>,
    sessions: Mutex<HashMap<[u8; 32], Session>>,
}

impl From<leap::Error> for Error {
    fn from(cause: leap::Error) -> Self {
        Self::BadRequest(format!("the message does not fit its step and batch: {cause}"))
    }
}

fn random() -> Xof {
    Xof::new("zcash-omr/directory/server", &[&Zeroizing::new(rand::random::<[u8; 32]>())[..]])
}

/// The size of the batch that a request to start asks for.
pub(crate) fn batch_in(message: &[u8]) -> Result<usize> {
    match *payload(Kind::Directory, message)? {
        [names] if (1..=MAX_NAMES).contains(&names.into()) => Ok(names.into()),
        _ => Err(Error::BadRequest(format!("a batch is one byte, from 1 to {MAX_NAMES}"))),
    }
}

impl Directory {
    /// A directory that is missing or damaged stops nothing else, and is served once it is there.
    pub(crate) fn open(data_dir: &Path, network: Network) -> Self {
        let folder = data_dir.join(table::FOLDER);
        let directory =
            Self { folder, network, latest: Mutex::default(), sessions: Mutex::default() };
        if let Err(error) = directory.snapshot() {
            tracing::error!(%error, "cannot open the directory");
        }
        directory
    }

    fn snapshot(&self) -> Result<Option<Arc<Snapshot>>> {
        let mut latest = self.latest.lock().expect("nothing panics under this lock");
        let mut refresh = || {
            let manifest = Manifest::read(&self.folder)?;
            latest.take_if(|snapshot| Some(&snapshot.manifest) != manifest.as_ref());
            if let (None, Some(manifest)) = (&*latest, manifest) {
                manifest.require_network(self.network)?;
                *latest = Some(Arc::new(Snapshot::open(&self.folder, manifest)?));
            }
            Ok(latest.clone())
        };
        // A change may have deleted a file since the manifest was read.
        refresh().or_else(|_: Error| refresh())
    }

    fn sessions(&self) -> MutexGuard<'_, HashMap<[u8; 32], Session>> {
        let mut sessions = self.sessions.lock().expect("nothing panics under this lock");
        sessions.retain(|_, session| session.since.elapsed() < SESSION_EXPIRY);
        sessions
    }

    fn keep(&self, id: [u8; 32], session: Session) {
        let mut sessions = self.sessions();
        let oldest = sessions.iter().min_by_key(|(_, session)| session.since).map(|(id, _)| *id);
        if let Some(oldest) = oldest.filter(|_| sessions.len() >= MAX_SESSIONS) {
            sessions.remove(&oldest);
        }
        sessions.insert(id, session);
    }

    pub(crate) fn start(&self, names: usize) -> Result<Vec<u8>> {
        let snapshot = self.snapshot()?.ok_or(Error::NotOffered("directory"))?;
        let (offer, message) = Offer::new(&mut random());
        let greeting = Greeting {
            session: rand::random(),
            network: self.network.into(),
            runs: snapshot.manifest.runs(),
        };
        let step = Step::SubsetSum(offer);
        self.keep(greeting.session, Session { snapshot, names, step, since: Instant::now() });
        Ok(Kind::Directory.seal(&[greeting.to_bytes(), message].concat()))
    }

    pub(crate) fn step(
        &self,
        number: u8,
        message: &[u8],
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let parts = payload(Kind::Directory, message)?.split_first_chunk();
        let (id, message) = parts.filter(|_| (1..=4).contains(&number)).ok_or_else(|| {
            Error::BadRequest("a step is from 1 to 4, and starts with its session".into())
        })?;
        let Session { snapshot, names, step, .. } =
            self.sessions().remove(id).ok_or(Error::SessionGone)?;
        let (step, reply) = match (number, step) {
            (1, Step::SubsetSum(offer)) => {
                let (preprocessing, corrections) =
                    message.split_at(leap::preprocessing_bytes(names).min(message.len()));
                let material = offer.accept(names, preprocessing)?;
                let (next, reply) = material.subset_sum(&snapshot.key, corrections)?;
                (Step::Ole(next), reply)
            }
            (2, Step::Ole(waiting)) => {
                let (next, reply) = waiting.respond(message)?;
                (Step::Rounding(next), reply)
            }
            (3, Step::Rounding(waiting)) => (Step::Query, waiting.respond(message, &mut random())?),
            (4, Step::Query) => {
                return Ok(Kind::Directory.seal(&snapshot.answer(names, message, cancelled)?));
            }
            _ => return Err(Error::SessionGone),
        };
        self.keep(*id, Session { snapshot, names, step, since: Instant::now() });
        Ok(Kind::Directory.seal(&reply))
    }
}
