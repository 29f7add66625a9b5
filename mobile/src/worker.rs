//! Keeps work off the JavaScript thread, which is the one that polls UniFFI's futures.

use std::{
    num::NonZero,
    sync::{Arc, LazyLock, Mutex},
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

/// How many threads can run at once.
pub(crate) static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Calls `run` with each item, on this thread and one for each other core. Each takes the next item
/// when it is free, since a phone's cores differ in speed.
pub(crate) fn on_all_cores<T: Send>(items: Vec<T>, run: impl Fn(T) + Sync) {
    let threads = items.len().min(*CORES);
    let items = Mutex::new(items.into_iter());
    let next = || items.lock().ok()?.next();
    let work = || std::iter::from_fn(next).for_each(&run);
    thread::scope(|scope| {
        for _ in 1..threads {
            // If a thread cannot start, the others do its share.
            drop(thread::Builder::new().name("zcash-omr".into()).spawn_scoped(scope, work));
        }
        work();
    });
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

    /// The same for work that cannot fail.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut S) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        self.with(move |state| Ok(work(state))).await
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, sync::Barrier};

    use super::*;

    #[test]
    fn every_item_runs_once_and_every_core_takes_some() {
        let (all_started, ran) = (Barrier::new(*CORES), Mutex::new(Vec::new()));
        on_all_cores((0..5 * *CORES).collect(), |item| {
            if item < *CORES {
                all_started.wait();
            }
            ran.lock().unwrap().push((item, thread::current().id()));
        });
        let (mut items, threads): (Vec<_>, HashSet<_>) =
            ran.into_inner().unwrap().into_iter().unzip();
        items.sort_unstable();
        assert_eq!((items, threads.len()), ((0..5 * *CORES).collect(), *CORES));
    }
}
