//! Tells when a connection only holds on: it asks for nothing, or a transfer on it is too slow.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use tokio::sync::{Notify, watch};

use super::pool::Holder;

/// The least pace of a connection's transfers together, in bytes a second. A 2G link is faster.
const LEAST_PACE: f64 = 4000.0;
/// A transfer that is this far behind that pace is of no use, and goes first when room is needed.
const IDLE_LAG: Duration = Duration::from_secs(5);
/// How often a connection is looked at within [`Patience::lag`].
const LOOKS: u32 = 12;

#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// The wait for a request's head, with no other under way.
    pub(super) idle: Duration,
    /// How far an upload or a download may fall behind the least pace.
    pub(super) lag: Duration,
}

/// Why a request is given up.
#[derive(Clone, Copy)]
pub(super) enum Dismissal {
    /// Another needs its room.
    Crowded,
    Slow,
}

/// How far one request has got.
struct Progress {
    /// The parts that the client has still to send or to read. With none, its time does not run.
    awaited: usize,
    /// How far it was behind the least pace at `counted`. Being ahead earns nothing.
    lag: Duration,
    counted: Instant,
    is_answered: bool,
    dismissal: watch::Sender<Option<Dismissal>>,
}

impl Progress {
    fn lag(&self) -> Duration {
        self.lag + if self.awaited > 0 { self.counted.elapsed() } else { Duration::ZERO }
    }

    fn await_part(&mut self) {
        (self.lag, self.counted) = (self.lag(), Instant::now());
        self.awaited += 1;
    }

    fn part_moved(&mut self, bytes: usize) {
        let earned = Duration::from_secs_f64(bytes as f64 / LEAST_PACE);
        (self.lag, self.counted) = (self.lag().saturating_sub(earned), Instant::now());
        self.awaited -= 1;
    }

    fn idle_for(&self) -> Option<Duration> {
        Some(self.lag()).filter(|&lag| self.awaited > 0 && lag > IDLE_LAG)
    }
}

struct State {
    /// The requests so far.
    count: u64,
    under_way: HashMap<u64, Progress>,
    last_ended: Instant,
}

/// What one connection is doing.
#[derive(Clone)]
pub(super) struct Activity {
    state: Arc<Mutex<State>>,
    closing: Arc<Notify>,
}

impl Activity {
    pub(super) fn new() -> Self {
        let state = State { count: 0, under_way: HashMap::new(), last_ended: Instant::now() };
        Self { state: Arc::new(Mutex::new(state)), closing: Arc::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under this lock")
    }

    pub(super) fn begin(&self) -> Exchange {
        let (mut state, (dismissal, dismissed)) = (self.state(), watch::channel(None));
        let (number, lag, counted) = (state.count, Duration::ZERO, Instant::now());
        state.count += 1;
        let progress = Progress { awaited: 0, lag, counted, is_answered: false, dismissal };
        state.under_way.insert(number, progress);
        Exchange(Watch { activity: self.clone(), number, dismissed })
    }

    /// A request that has no answer yet is told why. Only closing the connection frees an answer.
    fn dismiss(&self, progress: &Progress, cause: Dismissal) {
        progress.dismissal.send_replace(Some(cause));
        if progress.is_answered {
            self.closing.notify_one();
        }
    }

    /// Returns when the connection should be closed.
    pub(super) async fn outlasts(&self, patience: Patience) {
        while tokio::time::timeout(patience.lag / LOOKS, self.closing.notified()).await.is_err() {
            let state = self.state();
            if state.under_way.is_empty() && state.last_ended.elapsed() > patience.idle {
                return;
            }
            for progress in state.under_way.values() {
                if progress.lag() > patience.lag {
                    self.dismiss(progress, Dismissal::Slow);
                }
            }
        }
    }
}

impl Holder for Activity {
    fn idle_for(&self) -> Option<Duration> {
        let state = self.state();
        let least = state.under_way.values().map(Progress::idle_for).min();
        least.unwrap_or_else(|| Some(state.last_ended.elapsed()))
    }

    fn evict(&self) {
        self.closing.notify_one();
    }
}

/// A handler's view of its request's progress.
#[derive(Clone)]
pub(super) struct Watch {
    activity: Activity,
    number: u64,
    dismissed: watch::Receiver<Option<Dismissal>>,
}

impl Watch {
    fn with<T>(&self, act: impl FnOnce(&mut Progress) -> T) -> Option<T> {
        self.activity.state().under_way.get_mut(&self.number).map(act)
    }

    /// Starts the client's time, until [`Self::received`].
    pub(super) fn receiving(&self) {
        self.with(Progress::await_part);
    }

    pub(super) fn received(&self, bytes: usize) {
        self.moved(bytes);
    }

    /// The transfers of one connection share its link, so each owes only its part of the pace.
    fn moved(&self, bytes: usize) {
        let transfers =
            self.activity.state().under_way.values().filter(|it| it.awaited > 0).count();
        self.with(|progress| progress.part_moved(bytes * transfers));
    }

    pub(super) async fn dismissed(&self) -> Dismissal {
        let mut dismissed = self.dismissed.clone();
        let cause = dismissed.wait_for(Option::is_some).await.map(|cause| *cause);
        cause.ok().flatten().unwrap_or(Dismissal::Crowded)
    }
}

impl Holder for Watch {
    fn idle_for(&self) -> Option<Duration> {
        self.with(|progress| progress.idle_for()).flatten()
    }

    fn evict(&self) {
        self.with(|progress| self.activity.dismiss(progress, Dismissal::Crowded));
    }
}

/// A request, until the last slice of its response has been written.
pub(super) struct Exchange(Watch);

impl Exchange {
    pub(super) fn watch(&self) -> Watch {
        self.0.clone()
    }

    /// The response starts, with a clean slate.
    pub(super) fn answer(&self) {
        self.0.with(|progress| {
            (progress.is_answered, progress.awaited, progress.lag) = (true, 0, Duration::ZERO);
        });
    }

    pub(super) fn writing(&self) {
        self.0.with(Progress::await_part);
    }

    pub(super) fn written(&self, bytes: usize) {
        self.0.moved(bytes);
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut state = self.0.activity.state();
        state.under_way.remove(&self.0.number);
        state.last_ended = Instant::now();
    }
}
