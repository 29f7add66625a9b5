//! Subscriptions to the constant digest: stored keys, and phase 2 on request.

pub(crate) mod circuits;
pub(crate) mod due;
mod folder;
pub(crate) mod worker;

use std::{
    fs, io,
    path::PathBuf,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use circuits::Circuits;
use folder::{Folder, Terms};
use omr::constant::{Parameters, Request};
use omr_ring::Xof;
use zcash_omr_protocol::{Kind, Record, Subscribed, constant_parameters};

use crate::{
    Config,
    error::payload,
    error::{At, Error, Result},
    metrics::Metrics,
    store::{Store, View},
    tokens::{Token, Tokens},
};

/// After this long unused, a subscription whose key is incomplete is deleted.
const UPLOAD_EXPIRY: Duration = Duration::from_secs(24 * 3600);

pub(crate) struct Subscriptions {
    root: PathBuf,
    limit: usize,
    expiry: Duration,
    /// Read at each use, so that a token is given or revoked with no restart.
    tokens_file: Option<PathBuf>,
    store: Arc<Store>,
    metrics: Arc<Metrics>,
    circuits: Circuits,
    /// Held while a subscription is created, changed or deleted.
    changing: Mutex<()>,
}

impl Subscriptions {
    pub(crate) fn open(config: &Config, store: Arc<Store>, metrics: Arc<Metrics>) -> Result<Self> {
        let root = config.data_dir.join("subscriptions");
        fs::create_dir_all(&root).at(&root)?;
        Tokens::read(config.tokens_file.as_deref())?;
        let subscriptions = Self {
            root,
            limit: config.max_subscriptions,
            expiry: config.subscription_expiry,
            tokens_file: config.tokens_file.clone(),
            store,
            metrics,
            circuits: Circuits::default(),
            changing: Mutex::default(),
        };
        subscriptions.live()?.iter().try_for_each(Folder::tidy)?;
        Ok(subscriptions)
    }

    fn changing(&self) -> MutexGuard<'_, ()> {
        self.changing.lock().expect("nothing panics under this lock")
    }

    fn admit(&self, token: Option<Token>) -> Result<()> {
        Tokens::read(self.tokens_file.as_deref())?.admit(token)
    }

    /// The folder for the handle that starts a message, and the rest of the message. The name is a
    /// hash, so that logs and listings give no handle away.
    fn folder_of<'a>(&self, kind: Kind, message: &'a [u8]) -> Result<(Folder, &'a [u8])> {
        let (handle, rest) = payload(kind, message)?
            .split_first_chunk::<32>()
            .filter(|(_, rest)| rest.is_empty() || kind == Kind::KeyChunk)
            .ok_or_else(|| Error::BadRequest("a handle has 32 bytes".into()))?;
        let name: [u8; 16] = Xof::new("zcash-omr/subscription-folder", &[handle]).array();
        Ok((Folder(self.root.join(hex::encode(name))), rest))
    }

    fn folders(&self) -> Result<Vec<Folder>> {
        let entries = fs::read_dir(&self.root).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let paths = entries.at(&self.root)?.into_iter().map(|entry| entry.path());
        Ok(paths.filter(|path| path.is_dir()).map(Folder).collect())
    }

    /// Deletes the subscriptions that have expired, and lists the rest.
    fn live(&self) -> Result<Vec<Folder>> {
        let _changing = self.changing();
        let mut live = Vec::new();
        for folder in self.folders()? {
            if folder.has_expired(self.expiry, UPLOAD_EXPIRY)? {
                folder.delete()?;
            } else {
                live.push(folder);
            }
        }
        Ok(live)
    }

    /// Finds a place for one more subscription, if need be that of one whose token is void.
    fn make_room(&self) -> Result<()> {
        let (folders, tokens) = (self.folders()?, Tokens::read(self.tokens_file.as_deref())?);
        if folders.len() < self.limit {
            return Ok(());
        }
        let is_void = |folder: &&Folder| {
            folder.terms().is_ok_and(|(terms, _)| tokens.admit(terms.token).is_err())
        };
        folders.iter().find(is_void).ok_or(Error::SubscriptionsFull)?.delete()
    }

    /// Creates or renews a subscription, to be worked on from `first_batch` at the latest.
    fn renew(
        &self,
        folder: &Folder,
        name: &str,
        first_batch: u64,
        token: Option<Token>,
    ) -> Result<()> {
        let _changing = self.changing();
        let first_batch = match folder.terms() {
            Ok((terms, _)) if terms.parameters != name => {
                return Err(Error::BadRequest("the subscription has other parameters".into()));
            }
            Ok((terms, _)) if terms.first_batch <= first_batch && terms.token == token => {
                return folder.touch();
            }
            Ok((terms, _)) => terms.first_batch.min(first_batch),
            Err(Error::UnknownSubscription) => self.make_room().map(|()| first_batch)?,
            Err(error) => return Err(error),
        };
        folder.set_terms(&Terms { parameters: name.into(), first_batch, token })
    }

    /// Subscribes from the block at `from`, and says what is still to upload.
    pub(crate) fn subscribe(
        &self,
        name: &str,
        from: u32,
        token: Option<Token>,
        message: &[u8],
    ) -> Result<Subscribed> {
        self.admit(token)?;
        let parameters = constant_parameters(name)
            .ok_or_else(|| Error::BadRequest("unknown parameters: use compact".into()))?;
        let (folder, _) = self.folder_of(Kind::Handle, message)?;
        let batch_rows = parameters.batch_rows() as u64;
        let first_batch = match folder.terms() {
            // While the chain is being indexed, the tip's batch may lie far below the one that is meant.
            Ok((terms, _)) if from > self.store.tip().height + 1 => terms.first_batch,
            _ => self.store.rows_before(from) / batch_rows,
        };
        self.renew(&folder, name, first_batch, token)?;
        Ok(Subscribed {
            missing_chunks: folder.missing_chunks(&parameters),
            through_height: self.store.last_height_in_batches(batch_rows),
        })
    }

    /// Deletes a subscription with its key. One that is not there is no error.
    pub(crate) fn unsubscribe(&self, message: &[u8]) -> Result<()> {
        let _changing = self.changing();
        self.folder_of(Kind::Handle, message)?.0.delete()
    }

    /// Stores one chunk of a key. A chunk never changes, so sending it again does nothing.
    pub(crate) fn store_chunk(&self, chunk: usize, message: &[u8]) -> Result<()> {
        let (folder, bytes) = self.folder_of(Kind::KeyChunk, message)?;
        let (_, parameters) = folder.terms()?;
        if chunk >= parameters.chunks() {
            return Err(Error::BadRequest(format!("a key has no chunk {chunk}")));
        }
        parameters.check_chunk(chunk, bytes).map_err(|cause| {
            Error::BadRequest(format!("key chunk {chunk} is malformed: {cause}"))
        })?;
        let _changing = self.changing();
        folder.terms()?;
        if folder.missing_chunks(&parameters).contains(&chunk) {
            folder.set_chunk(chunk, bytes)
        } else {
            Ok(())
        }
    }

    /// Checks a request for a digest, and that phase 1 is done for its batches.
    pub(crate) fn order(&self, view: View, capacity: usize, message: &[u8]) -> Result<Order> {
        let (folder, _) = self.folder_of(Kind::Handle, message)?;
        let (terms, parameters) = folder.terms()?;
        self.admit(terms.token)?;
        let request = Request::new(parameters, view.numbers(), capacity, Record::ENTRY_BYTES)?;
        let seals = request
            .batches()
            .map(|batch| Some((batch, self.store.seal(&parameters, batch)?)))
            .collect::<Option<Vec<_>>>();
        let seals = self.store.unless_rolled_back(
            &view,
            seals.ok_or_else(|| {
                Error::BadRequest(
                    "the range ends in a batch that is not full: use the linear digest there"
                        .into(),
                )
            }),
        )?;
        if !folder.missing_chunks(&parameters).is_empty() {
            return Err(Error::BadRequest("the subscription's key is incomplete".into()));
        }
        let waiting =
            seals.iter().filter(|(batch, seal)| !folder.has_match_vector(*batch, seal)).count();
        if waiting > 0 {
            self.renew(&folder, &terms.parameters, request.batches().start, terms.token)?;
            return Err(Error::NotReady { waiting });
        }
        Ok(Order { folder, parameters, request, seals, view })
    }

    /// Phase 2.
    pub(crate) fn digest(&self, order: &Order, cancelled: &AtomicBool) -> Result<Vec<u8>> {
        let Order { folder, parameters, request, seals, view } = order;
        let compress = || {
            let detector = self.circuits.get(*parameters);
            let mut compressor =
                detector.compressor(request.clone(), |chunk| folder.chunk(chunk))?;
            for (batch, seal) in seals {
                if cancelled.load(Ordering::Relaxed) {
                    return Err(Error::Cancelled);
                }
                let vector =
                    folder.match_vector(*batch, seal)?.ok_or(Error::NotReady { waiting: 1 })?;
                let rows = self.store.batch(parameters, *batch)?;
                compressor.add_batch(*batch, &vector, &rows.entries())?;
            }
            Ok(Kind::ConstantDigest.seal(&compressor.finish()))
        };
        self.store.unless_rolled_back(view, compress())
    }
}

/// A request for a digest that is ready to be computed.
pub(crate) struct Order {
    folder: Folder,
    parameters: Parameters,
    request: Request,
    seals: Vec<(u64, [u8; 32])>,
    view: View,
}
