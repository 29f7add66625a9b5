//! Keeps work off the JavaScript thread, which is the one that polls UniFFI's futures.

use std::{
    sync::{Arc, Mutex},
    thread,
};

use zcash_omr_bridge as bridge;

use crate::Failure;

/// Runs `work` on a thread of its own, so that no call waits behind another wallet's, and nothing
/// lives on between calls. A panic ends that thread alone, and its text stays out of the error.
pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> bridge::Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let (sender, receiver) = oneshot::channel();
    thread::Builder::new()
        .name("zcash-omr".into())
        .spawn(move || drop(sender.send(work())))
        .map_err(|cause| bridge::Failure::internal(format!("cannot start a thread: {cause}")))?;
    Ok(receiver.await.map_err(|_| bridge::Failure::internal("the zcash-omr core panicked"))??)
}

/// State that calls change, one at a time.
pub(crate) struct Guarded<S>(Arc<Mutex<S>>);

impl<S: Send + 'static> Guarded<S> {
    pub(crate) fn new(state: S) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    /// A panic may leave the state half changed, so after one nothing reads or saves it.
    pub(crate) async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut S) -> bridge::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let state = self.0.clone();
        off_thread(move || match state.lock() {
            Ok(mut state) => work(&mut state),
            Err(_) => Err(bridge::Failure::internal("an earlier call failed: open it again")),
        })
        .await
    }
}
