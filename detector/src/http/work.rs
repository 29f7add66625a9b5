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
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, TryAcquireError};
use zcash_omr_protocol::Detail;

use super::problem::Refusal;
use crate::error::Result;

/// Requests that compute at once. Each uses every core; a second hides the first's disk reads.
const RUNNING: usize = 2;
/// Over the largest key chunk, of 3.4 MB.
const MAX_BODY_BYTES: usize = 4 << 20;
/// Outputs that are being read or sent at once: 220 MB of details.
const DOWNLOAD_OUTPUTS: usize = 1 << 18;
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(120);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Queue {
    depth: usize,
    /// Requests from their upload until their answer has been sent.
    admitted: Arc<Semaphore>,
    running: Arc<Semaphore>,
    downloads: Arc<Semaphore>,
}

/// An admitted request's body.
pub(super) struct Upload {
    pub(super) bytes: Bytes,
    admitted: OwnedSemaphorePermit,
}

impl Upload {
    pub(super) fn answer(self, bytes: Vec<u8>) -> Bytes {
        Bytes::from_owner(Download { bytes, _share: self.admitted })
    }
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

pub(super) fn busy(_: TryAcquireError) -> Refusal {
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
    pub(super) fn new(depth: usize) -> Self {
        Self {
            depth,
            admitted: Arc::new(Semaphore::new(depth)),
            running: Arc::new(Semaphore::new(RUNNING)),
            downloads: Arc::new(Semaphore::new(DOWNLOAD_OUTPUTS)),
        }
    }

    pub(super) fn admitted(&self) -> usize {
        self.depth - self.admitted.available_permits()
    }

    /// Admits a request and reads its body. Handlers do this before any other check, because a
    /// client that is refused in mid-upload sees a broken connection and not the cause.
    pub(super) async fn receive(&self, body: Body) -> std::result::Result<Upload, Refusal> {
        match self.admitted.clone().try_acquire_owned() {
            Ok(admitted) => Ok(Upload { bytes: read(body, MAX_BODY_BYTES).await?, admitted }),
            Err(full) => {
                discard(body).await;
                Err(busy(full))
            }
        }
    }

    /// Reads a download that takes as much memory as this many details, if there is room for it.
    pub(super) async fn download(
        &self,
        outputs: u32,
        read: impl FnOnce() -> Result<Vec<u8>> + Send + 'static,
    ) -> std::result::Result<Bytes, Refusal> {
        let mut share = self.downloads.clone().try_acquire_many_owned(outputs).map_err(busy)?;
        briefly(move || {
            let bytes = read()?;
            // Compact blocks take far less room once encoded, and a slow client holds only that.
            let _share = share.split(bytes.len().div_ceil(Detail::BYTES)).unwrap_or(share);
            Ok(Bytes::from_owner(Download { bytes, _share }))
        })
        .await
    }

    /// Runs `work` on the upload, off the async threads, when its turn comes.
    pub(super) async fn run(
        &self,
        upload: Upload,
        work: impl FnOnce(&[u8], &AtomicBool) -> Result<Vec<u8>> + Send + 'static,
    ) -> std::result::Result<Bytes, Refusal> {
        let body = upload.bytes.clone();
        let turn = self.running.clone().acquire_owned().await.map_err(Refusal::internal)?;
        let cancel = CancelOnDrop(Arc::default());
        let cancelled = cancel.0.clone();
        let answer = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&body, &cancelled)
        });
        Ok(upload.answer(answer.await.map_err(Refusal::internal)??))
    }
}

/// Runs brief file work off the async threads, without waiting behind digests.
pub(super) async fn briefly<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> std::result::Result<T, Refusal> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)??)
}

/// Lets the body of a refused request arrive, if it is quick, so that the client gets to read the cause.
pub(super) async fn discard(body: Body) {
    let (mut parts, mut bytes) = (body.into_data_stream(), 0);
    let all = async {
        while let (Some(Ok(part)), ..=MAX_BODY_BYTES) = (parts.next().await, bytes) {
            bytes += part.len();
        }
    };
    let _ = tokio::time::timeout(DISCARD_TIMEOUT, all).await;
}

/// Reads a body of up to `limit` bytes.
pub(super) async fn read(body: Body, limit: usize) -> std::result::Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("the body is cut off, or over the limit of {limit} bytes"),
        )
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(UPLOAD_TIMEOUT, axum::body::to_bytes(body, limit)).await {
        Ok(bytes) => bytes.map_err(|_| too_large()),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "timeout",
            "the body took too long to arrive",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_download_holds_the_room_for_its_bytes_until_it_is_dropped() {
        let (queue, all) = (Queue::new(1), DOWNLOAD_OUTPUTS as u32);
        let download = async |outputs| {
            let read = || Ok(vec![0; 10 * Detail::BYTES]);
            queue.download(outputs, read).await.map_err(|refusal| refusal.status)
        };
        let held = download(all).await.unwrap();
        assert_eq!(download(all - 9).await, Err(StatusCode::SERVICE_UNAVAILABLE));
        assert!(download(all - 10).await.is_ok());
        drop(held);
        assert!(download(all).await.is_ok());
    }
}
