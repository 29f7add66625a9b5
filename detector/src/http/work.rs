//! Admission of requests that take a body, memory or computing.

use std::{
    num::NonZero,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::available_parallelism,
};

use axum::{body::Bytes, extract::Request};

use super::{
    caller::Caller,
    pool::{Pool, Share},
    problem::Refusal,
    turns::{Turn, Turns},
    upload::{self, MAX_BODY_BYTES},
};
use crate::{Error, background, usage::Usage};

/// The long computations that one client may have at once. A second hides the first's disk reads.
const COMPUTING: usize = 2;
/// The memory of answers that are being read from disk or sent.
const DOWNLOAD_BYTES: usize = 220_000_000;

pub(super) struct Queue {
    /// Requests with a body, from their upload until their answer has been sent.
    places: Pool,
    memory: Pool,
    reading: Arc<Turns>,
    computing: Arc<Turns>,
}

/// An admitted request's body.
pub(super) struct Upload {
    pub(super) bytes: Bytes,
    pub(super) caller: Caller,
    place: Share,
}

impl Upload {
    pub(super) fn answer(self, bytes: Vec<u8>) -> Bytes {
        Bytes::from_owner(Download { bytes, _share: self.place })
    }
}

/// A response that keeps its share until the client has read it.
struct Download {
    bytes: Vec<u8>,
    _share: Share,
}

impl AsRef<[u8]> for Download {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A handler is dropped when its client disconnects or it is dismissed, and this passes that on to the computation.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Queue {
    pub(super) fn new(places: usize, usage: &Arc<Usage>) -> Self {
        Self {
            places: Pool::new(places),
            memory: Pool::new(DOWNLOAD_BYTES),
            reading: Turns::new(available_parallelism().map_or(1, NonZero::get), usage.clone()),
            computing: Turns::new(COMPUTING, usage.clone()),
        }
    }

    pub(super) fn admitted(&self) -> usize {
        self.places.used()
    }

    /// Admits a request and reads its body. Handlers do this before any other check, because a
    /// client that is refused in mid-upload sees a broken connection and not the cause.
    pub(super) async fn receive(&self, request: Request) -> Result<Upload, Refusal> {
        let caller = Caller::of(&request);
        let Some(place) = self.places.take(caller.client, 1, caller.watch.clone()) else {
            upload::discard(request.into_body()).await;
            return Err(Refusal::busy());
        };
        Ok(Upload { bytes: upload::read(request, MAX_BODY_BYTES).await?, caller, place })
    }

    pub(super) fn reserve(&self, caller: &Caller, bytes: usize) -> Result<Share, Refusal> {
        self.memory.take(caller.client, bytes, caller.watch.clone()).ok_or_else(Refusal::busy)
    }

    /// Reads an answer that takes up to `memory` bytes meanwhile, if there is room for it.
    pub(super) async fn download(
        &self,
        caller: &Caller,
        memory: usize,
        read: impl FnOnce() -> Result<Vec<u8>, Error> + Send + 'static,
    ) -> Result<Bytes, Refusal> {
        let share = self.reserve(caller, memory)?;
        let download = move || {
            let bytes = read()?;
            // Compact blocks take far less room once encoded, and a slow client holds only that.
            share.shrink_to(bytes.capacity());
            Ok(Bytes::from_owner(Download { bytes, _share: share }))
        };
        self.briefly(caller, download).await
    }

    /// Runs brief work when its turn comes, without waiting behind long computations.
    pub(super) async fn briefly<T: Send + 'static>(
        &self,
        caller: &Caller,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        in_turn(&self.reading, caller, Turn::is_heavy, work).await
    }

    /// Runs a long computation on the upload when its turn comes.
    pub(super) async fn run(
        &self,
        upload: Upload,
        work: impl FnOnce(&[u8], &AtomicBool) -> Result<Vec<u8>, Error> + Send + 'static,
    ) -> Result<Bytes, Refusal> {
        let cancel = CancelOnDrop(Arc::default());
        let (body, cancelled) = (upload.bytes.clone(), cancel.0.clone());
        // On shared threads, others' work would wait until this ran out of tasks.
        let compute = move || {
            let threads = rayon::ThreadPoolBuilder::new().build();
            Ok(threads.map(|threads| threads.install(|| work(&body, &cancelled))))
        };
        // Its priority is fixed at the start, and it may still be running when another client comes.
        let gives_way = |turn: &Turn| turn.is_heavy() || turn.is_extra();
        let answer = in_turn(&self.computing, &upload.caller, gives_way, compute).await?;
        Ok(upload.answer(answer.map_err(Refusal::internal)??))
    }
}

async fn in_turn<T: Send + 'static>(
    turns: &Arc<Turns>,
    caller: &Caller,
    gives_way: fn(&Turn) -> bool,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Refusal> {
    let turn = turns.ask(caller.client).await.map_err(Refusal::internal)?;
    blocking(move || if gives_way(&turn) { background::run(work) } else { work() }).await
}

/// Runs work that blocks off the async threads.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Refusal> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)??)
}
