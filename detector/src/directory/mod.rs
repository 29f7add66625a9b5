//! The directory of names: LPSI-PIRANA, with Leap as its OPRF.
//!
//! A look-up is a greeting and four steps. Its session stays in memory, and each step takes it out, so no
//! preprocessed material serves twice. A request that is sent again finds it gone, and starts afresh.

mod conversion;
mod delimited;
pub(crate) mod editor;
mod folder;
pub(crate) mod import;
mod json;

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use axum::body::Bytes;
use folder::{FORMAT, Folder, Manifest};
use leap::server::{Offer, Ole, Rounding};
use omr_ring::Xof;
use zcash_omr::Network;
use zcash_omr_protocol::{
    Kind,
    directory::{Greeting, MAX_NAMES, shape},
};
use zeroize::Zeroizing;

use crate::{
    error::{Error, Result, payload},
    sweep::Request,
    table::{Stored, Table},
};

/// The last step of a look-up, which is a private fetch.
pub(crate) const QUERY_STEP: u8 = 4;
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

/// The directory as one manifest has it. Its files stay open, so later changes do not disturb it.
struct Snapshot {
    manifest: Manifest,
    key: leap::Key,
    runs: Arc<Stored>,
}

struct Session {
    snapshot: Arc<Snapshot>,
    names: usize,
    step: Step,
    since: Instant,
}

pub(crate) struct Directory {
    folder: Folder,
    network: Network,
    damage: Mutex<Option<conversion::Damage>>,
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
        let folder = Folder::new(data_dir);
        let directory = Self {
            folder,
            network,
            damage: Mutex::default(),
            latest: Mutex::default(),
            sessions: Mutex::default(),
        };
        match directory.snapshot() {
            // A conversion may have been killed before it deleted the old files.
            Ok(Some(_)) => directory.tidy(),
            Ok(None) => {}
            Err(error) => tracing::error!(%error, "cannot open the directory"),
        }
        directory
    }

    /// A command that is changing the directory does this itself, and the folder may be read-only.
    fn tidy(&self) {
        if let Ok(_lock) = self.folder.lock()
            && let Ok(Some(manifest)) = self.folder.manifest()
            && let Err(error) = self.folder.tidy(&manifest)
        {
            tracing::warn!(%error, "cannot delete the directory's old files");
        }
    }

    fn manifest(&self) -> Result<Option<Manifest>> {
        let Some(manifest) = self.folder.manifest()? else { return Ok(None) };
        manifest.require_network(self.network)?;
        if manifest.format == FORMAT {
            return Ok(Some(manifest));
        }
        let _lock = self.folder.lock()?;
        let mut damage = self.damage.lock().expect("nothing panics under this lock");
        conversion::current_manifest(&self.folder, &mut damage)
    }

    fn snapshot(&self) -> Result<Option<Arc<Snapshot>>> {
        let mut latest = self.latest.lock().expect("nothing panics under this lock");
        let mut refresh = || {
            let manifest = self.manifest()?;
            latest.take_if(|snapshot| Some(&snapshot.manifest) != manifest.as_ref());
            if let (None, Some(manifest)) = (&*latest, manifest) {
                let (key, runs) =
                    (leap::Key::from_seed(&manifest.seed), self.folder.runs(&manifest)?);
                *latest = Some(Arc::new(Snapshot { manifest, key, runs: Arc::new(runs) }));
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

    /// Takes out the session that a step's message starts with, and gives its name and the rest.
    fn resume<'a>(&self, number: u8, message: &'a [u8]) -> Result<([u8; 32], Session, &'a [u8])> {
        let parts = payload(Kind::Directory, message)?.split_first_chunk();
        let (id, rest) = parts.filter(|_| (1..=QUERY_STEP).contains(&number)).ok_or_else(|| {
            Error::BadRequest("a step is from 1 to 4, and starts with its session".into())
        })?;
        Ok((*id, self.sessions().remove(id).ok_or(Error::SessionGone)?, rest))
    }

    /// One of the steps that evaluate the OPRF.
    pub(crate) fn step(&self, number: u8, message: &[u8]) -> Result<Vec<u8>> {
        let (id, Session { snapshot, names, step, .. }, message) = self.resume(number, message)?;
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
            _ => return Err(Error::SessionGone),
        };
        self.keep(id, Session { snapshot, names, step, since: Instant::now() });
        Ok(Kind::Directory.seal(&reply))
    }

    /// The private fetch that the last step asks for.
    pub(crate) fn query(&self, message: &Bytes) -> Result<Request> {
        let (_, Session { snapshot, names, step: Step::Query, .. }, query) =
            self.resume(QUERY_STEP, message)?
        else {
            return Err(Error::SessionGone);
        };
        let (layout, runs) = shape(snapshot.manifest.runs()).query(names)?;
        let table = Table::stored(snapshot.runs.clone(), runs.end);
        Request::query(table, layout, runs, message.slice_ref(query), Kind::Directory)
    }
}
