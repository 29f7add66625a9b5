//! The thread that moves bytes, so that requests go on while the wallet computes.

use std::sync::mpsc;

use tokio::runtime::{Builder, Handle, Runtime};

use crate::{Cancel, Error, Result};

/// An async runtime of one thread, which may be dropped inside an app's own runtime.
pub(crate) struct NetworkThread {
    pub handle: Handle,
    runtime: Option<Runtime>,
}

impl NetworkThread {
    pub fn start() -> Result<Self> {
        let runtime = (Builder::new_multi_thread().worker_threads(1))
            .thread_name("zcash-omr-net")
            .enable_all()
            .build()
            .map_err(Error::Threads)?;
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime) })
    }

    /// Runs `task` there, and blocks until it ends. Unlike `block_on`, it does not panic in async code.
    pub fn wait_for<T: Send + 'static>(&self, task: impl Future<Output = T> + Send + 'static) -> T {
        let (sender, receiver) = mpsc::channel();
        self.handle.spawn(async move { _ = sender.send(task.await) });
        receiver.recv().expect("the network thread runs while `self` lives")
    }

    /// Like [`Self::wait_for`], but it drops the task at `cancel`.
    pub fn wait_or_cancel<T: Send + 'static>(
        &self,
        cancel: &Cancel,
        task: impl Future<Output = T> + Send + 'static,
    ) -> Result<T> {
        let cancel = cancel.clone();
        self.wait_for(async move {
            tokio::select! {
                biased;
                () = cancel.cancelled() => Err(Error::Cancelled),
                value = task => Ok(value),
            }
        })
    }
}

impl Drop for NetworkThread {
    fn drop(&mut self) {
        // An ordinary drop would wait for any name that is being resolved, and panics in async code.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
