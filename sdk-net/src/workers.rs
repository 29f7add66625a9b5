//! The threads that run a sync's jobs.

use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;

use zcash_omr::Job;

use crate::sync::Message;
use crate::{Error, Result};

/// A queue of jobs. Its threads end when it is dropped.
pub(crate) struct Workers {
    sender: mpsc::Sender<Job>,
    /// The queue's other end, if there are no threads to take from it.
    inline: Option<mpsc::Receiver<Job>>,
}

impl Workers {
    /// Each job that a thread finishes is reported to `inbox`. One thread is the caller's own, and runs
    /// jobs in [`Self::run_one_here`].
    pub fn start(threads: NonZeroUsize, inbox: &mpsc::Sender<Message>) -> Result<Self> {
        let (sender, receiver) = mpsc::channel::<Job>();
        if threads == NonZeroUsize::MIN {
            return Ok(Self { sender, inline: Some(receiver) });
        }
        let receiver = Arc::new(Mutex::new(receiver));
        for _ in 0..threads.get() {
            let (receiver, inbox) = (receiver.clone(), inbox.clone());
            let work = move || {
                let next = || receiver.lock().unwrap_or_else(PoisonError::into_inner).recv();
                while let Ok(job) = next() {
                    let outcome = panic::catch_unwind(AssertUnwindSafe(|| job.run()));
                    if inbox.send(Message::JobEnded(outcome)).is_err() {
                        break;
                    }
                }
            };
            (thread::Builder::new().name("zcash-omr-job".into()).spawn(work))
                .map_err(Error::Threads)?;
        }
        Ok(Self { sender, inline: None })
    }

    pub fn queue(&self, job: Job) {
        self.sender.send(job).expect("the threads outlive the sync");
    }

    /// Runs a job that is waiting for the caller's thread, and says whether there was one.
    pub fn run_one_here(&self) -> bool {
        let job = self.inline.as_ref().and_then(|queue| queue.try_recv().ok());
        job.map(Job::run).is_some()
    }
}
