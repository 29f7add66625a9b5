//! Work for a client that has had much more than another. It gets whatever the processors have left, and little
//! while other work wants them. Only Linux gives a thread a priority of its own.

use std::{panic, sync::LazyLock, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A third of an ordinary thread's weight. With less, a round of the sweep would hold up the next for too long.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 5;

/// Runs `work` on a thread of low priority, which any threads that it starts inherit.
pub(crate) fn run<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let lowered = || {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(NICENESS);
        work()
    };
    let outcome = thread::scope(|scope| scope.spawn(lowered).join());
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Such threads for work that comes in many short parts.
pub(crate) static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| run(|| ThreadPoolBuilder::new().build()).expect("threads can be started"));

#[cfg(all(test, target_os = "linux"))]
#[test]
fn only_its_own_threads_give_way() {
    let niceness = || rustix::process::getpriority_process(None).unwrap();
    let before = niceness();
    let lowered = (before + NICENESS).min(19);
    assert_eq!([run(niceness), POOL.install(niceness), niceness()], [lowered, lowered, before]);
}
