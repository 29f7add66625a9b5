//! Admission of requests that take a body, memory or CPU.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{
    body::{Body, Bytes, HttpBody},
    http::StatusCode,
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit, TryAcquireError};

use super::problem::Refusal;
use crate::error::Result;

/// Requests that compute at once. Each uses every core; a second hides the first's disk reads.
const RUNNING: usize = 2;
/// Requests that upload, wait or compute at once.
const ADMITTED: usize = 64;
/// Over the largest key chunk, of 3.4 MB.
const MAX_BODY_BYTES: usize = 4 << 20;
/// Records that are being read or sent at once: 190 MB.
const DOWNLOAD_RECORDS: usize = 1 << 18;
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct Queue {
    admitted: Semaphore,
    running: Arc<Semaphore>,
    downloads: Arc<Semaphore>,
}

/// An admitted request's body.
pub(super) struct Upload<'a> {
    pub(super) bytes: Bytes,
    _admitted: SemaphorePermit<'a>,
}

/// A response that keeps its share of memory until the client has read it.
struct Download {
    bytes: Vec<u8>,
    _share: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Download {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn busy(_: TryAcquireError) -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "busy", "the detector's queue is full")
}

/// axum drops a handler when its client disconnects, and this passes that on to the computation.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Queue {
    pub(super) fn new() -> Self {
        Self {
            admitted: Semaphore::new(ADMITTED),
            running: Arc::new(Semaphore::new(RUNNING)),
            downloads: Arc::new(Semaphore::new(DOWNLOAD_RECORDS)),
        }
    }

    /// Admits a request and reads its body. Handlers do this before any other check, because a
    /// client that is refused in mid-upload sees a broken connection and not the cause.
    pub(super) async fn receive(&self, body: Body) -> std::result::Result<Upload<'_>, Refusal> {
        let _admitted = self.admitted.try_acquire().map_err(busy)?;
        Ok(Upload { bytes: read(body).await?, _admitted })
    }

    /// Reads a download of this many records, if there is memory for it.
    pub(super) async fn download(
        &self,
        records: u32,
        read: impl FnOnce() -> Result<Vec<u8>> + Send + 'static,
    ) -> std::result::Result<Bytes, Refusal> {
        let _share = self.downloads.clone().try_acquire_many_owned(records).map_err(busy)?;
        briefly(move || Ok(Bytes::from_owner(Download { bytes: read()?, _share }))).await
    }

    /// Runs `work` on the upload, off the async threads, when its turn comes.
    pub(super) async fn run(
        &self,
        upload: Upload<'_>,
        work: impl FnOnce(&[u8], &AtomicBool) -> Result<Vec<u8>> + Send + 'static,
    ) -> std::result::Result<Vec<u8>, Refusal> {
        let body = upload.bytes.clone();
        let turn = self.running.clone().acquire_owned().await.map_err(Refusal::internal)?;
        let cancel = CancelOnDrop(Arc::default());
        let cancelled = cancel.0.clone();
        let answer = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&body, &cancelled)
        });
        Ok(answer.await.map_err(Refusal::internal)??)
    }
}

/// Runs brief file work off the async threads, without waiting behind digests.
pub(super) async fn briefly<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> std::result::Result<T, Refusal> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)??)
}

async fn read(body: Body) -> std::result::Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("the body is cut off, or over the limit of {MAX_BODY_BYTES} bytes"),
        )
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(UPLOAD_TIMEOUT, axum::body::to_bytes(body, MAX_BODY_BYTES)).await {
        Ok(bytes) => bytes.map_err(|_| too_large()),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "timeout",
            "the body took too long to arrive",
        )),
    }
}
