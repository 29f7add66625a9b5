//! A detector's threads.

use std::{
    io,
    net::TcpListener,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        mpsc::{self, Receiver},
    },
    thread::{self, JoinHandle},
};

use axum::Router;
use tokio::sync::oneshot;

use crate::{http, metrics::Metrics};

/// Threads that are told to stop, and then awaited, when this is dropped. A panic in one shows in the
/// detector's health.
pub(crate) struct Threads {
    metrics: Arc<Metrics>,
    /// Senders of channels, each of which stops a thread by being dropped.
    stops: Vec<Box<dyn Send + Sync>>,
    handles: Vec<JoinHandle<()>>,
}

impl Threads {
    pub(crate) fn new(metrics: &Arc<Metrics>) -> Self {
        Self { metrics: metrics.clone(), stops: Vec::new(), handles: Vec::new() }
    }

    pub(crate) fn spawn(&mut self, work: impl FnOnce() + Send + 'static) {
        let panics = self.metrics.panics.clone();
        self.handles.push(thread::spawn(move || {
            if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
                panics.inc();
            }
        }));
    }

    pub(crate) fn spawn_stoppable(&mut self, work: impl FnOnce(Receiver<()>) + Send + 'static) {
        let (stop, stopped) = mpsc::channel();
        self.stops.push(Box::new(stop));
        self.spawn(move || work(stopped));
    }

    /// Serves on a runtime of its own, inside which `router` is called.
    pub(crate) fn serve(
        &mut self,
        listener: TcpListener,
        router: impl FnOnce() -> Router,
    ) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        let (listener, router) = {
            let _context = runtime.enter();
            (tokio::net::TcpListener::from_std(listener)?, router())
        };
        let (stop, stopped) = oneshot::channel();
        self.stops.push(Box::new(stop));
        self.spawn(move || runtime.block_on(http::serve(listener, router, stopped)));
        Ok(())
    }

    pub(crate) fn tell_to_stop(&mut self) {
        self.stops.clear();
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.tell_to_stop();
        for handle in self.handles.drain(..) {
            let _ = handle.join();
        }
    }
}
