//! Lets a sync's tasks wait for responses and for computing, with no I/O, clock or threads of their
//! own. It is plumbing, and follows no draft.
//!
//! A task is an `async fn`. It asks the [`Scheduler`] for a request to be sent or a job to be run,
//! and awaits the result. The app takes those out as [`Step`]s. It polls the wallet again after
//! each result, which polls the tasks, so no waker is needed.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll},
    time::Duration,
};

use crate::{Request, Result, Save};

/// What a wallet needs the app to do next. [`Wallet::poll`](crate::Wallet::poll) gives one at a
/// time.
#[derive(Debug)]
pub enum Step {
    /// Send this request, after its [`delay`](Request::delay), and give the response to
    /// [`Wallet::receive`](crate::Wallet::receive). Keep polling meanwhile, since several requests
    /// can be under way at once.
    Send(Request),
    /// Run this job, on any thread. Several can run at once.
    Run(Job),
    /// Write this durably before polling again, or call [`Wallet::save_failed`](crate::Wallet::save_failed).
    Save(Save),
    /// The balance, the history and the events may have changed, and are saved. Tell the app's listeners,
    /// but do not wait for them, or the next request would show the servers that there was news.
    Show,
    /// As [`Self::Show`], and a preview has just ended, so what it found can be spent. It comes
    /// again each time that a long scan brings the preview up to a new tip.
    Previewed,
    /// There is nothing to do until a response has come or a job has run. Poll again then.
    Wait,
    /// The sync is over, or none was under way. Read the balance, the history and the events again:
    /// no [`Self::Show`] comes for a sync's last changes.
    Done,
}

/// A little computing for the app to run. It takes milliseconds natively, and some tens of them in
/// WebAssembly. The sync waits for it, so run every job unless you cancel the sync.
pub struct Job(Box<dyn FnOnce() + Send + Sync>);

impl Job {
    /// Does the work, and leaves the result for the wallet's next poll.
    pub fn run(self) {
        self.0();
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Job(..)")
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A result that is on its way. The work is asked for at once, whether or not this is awaited yet.
pub(super) struct Promise<T>(Arc<Mutex<Option<T>>>);

impl<T> Promise<T> {
    /// Two handles to one result: the task awaits the first, and the second is given the value.
    fn pair() -> (Self, Self) {
        let slot = Arc::default();
        (Self(Arc::clone(&slot)), Self(slot))
    }

    fn keep(self, value: T) {
        *lock(&self.0) = Some(value);
    }
}

impl<T> Future for Promise<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, _: &mut Context) -> Poll<T> {
        lock(&self.0).take().map_or(Poll::Pending, Poll::Ready)
    }
}

/// Each promise's result, in order.
pub(super) async fn all<T>(promises: impl IntoIterator<Item = Promise<T>>) -> Vec<T> {
    let mut results = Vec::new();
    for promise in Vec::from_iter(promises) {
        results.push(promise.await);
    }
    results
}

/// A response that is final: it succeeded, or the request will not be sent again.
pub(super) struct Response {
    pub(super) status: u16,
    pub(super) body: Vec<u8>,
    /// What [`Request::check`] made of it.
    pub(super) verdict: Result<()>,
}

/// A request that has no response yet.
struct Unanswered {
    /// Without its body.
    request: Request,
    body_bytes: usize,
    /// How many more transient failures leave it standing.
    retries: u32,
    response: Promise<Response>,
}

/// The steps that wait for the app, and the requests that wait for their responses.
#[derive(Default)]
pub(crate) struct Scheduler {
    /// Requests, saves and news, which go before any job.
    steps: VecDeque<Step>,
    jobs: VecDeque<Job>,
    unanswered: BTreeMap<u64, Unanswered>,
    /// How often a new request may be sent again before its task gets the failure. It is set while
    /// the sync can do without its requests. With `None`, it is for the app to give up.
    pub(super) retries: Option<u32>,
    last_id: u64,
    delay: Duration,
    pub(super) bytes_sent: u64,
    pub(super) bytes_received: u64,
}

impl Scheduler {
    pub(super) fn send(&mut self, mut request: Request) -> Promise<Response> {
        self.last_id += 1;
        (request.id, request.delay) = (self.last_id, std::mem::take(&mut self.delay));
        let ((promise, keeper), body) = (Promise::pair(), std::mem::take(&mut request.body));
        let (body_bytes, retries) = (body.len(), self.retries.unwrap_or(u32::MAX));
        let unanswered =
            Unanswered { request: request.clone(), body_bytes, retries, response: keeper };
        self.unanswered.insert(request.id, unanswered);
        self.steps.push_back(Step::Send(Request { body, ..request }));
        promise
    }

    pub(super) fn delay_next_request(&mut self, delay: Duration) {
        self.delay = delay;
    }

    pub(super) fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> T + Send + Sync + 'static,
    ) -> Promise<T> {
        let (promise, keeper) = Promise::pair();
        self.jobs.push_back(Job(Box::new(move || keeper.keep(work()))));
        promise
    }

    pub(crate) fn push(&mut self, step: Step) {
        self.steps.push_back(step);
    }

    pub(crate) fn take_steps(&mut self) -> VecDeque<Step> {
        std::mem::take(&mut self.steps)
    }

    pub(crate) fn next_job(&mut self) -> Option<Job> {
        self.jobs.pop_front()
    }

    /// Hands a response to its task. A transient failure leaves the request standing.
    pub(crate) fn receive(&mut self, id: u64, status: u16, body: &[u8]) -> Result<()> {
        let Some(unanswered) = self.unanswered.get_mut(&id) else { return Ok(()) };
        self.bytes_sent += unanswered.body_bytes as u64;
        self.bytes_received += body.len() as u64;
        let verdict = unanswered.request.check(status, body);
        if verdict.as_ref().is_err_and(|error| error.is_transient()) && unanswered.retries > 0 {
            unanswered.retries -= 1;
            return verdict;
        }
        let unanswered = self.unanswered.remove(&id).expect("it was just found");
        unanswered.response.keep(Response { status, body: body.to_vec(), verdict });
        Ok(())
    }

    /// Forgets every request and job.
    pub(crate) fn abandon(&mut self) {
        self.unanswered.clear();
        self.jobs.clear();
        (self.delay, self.retries) = (Duration::ZERO, None);
    }
}
