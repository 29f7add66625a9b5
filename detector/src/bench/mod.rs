//! `omr-detector bench`. Not part of the library's API.

mod constant;
#[cfg(feature = "directory")]
mod directory;
mod linear;
mod retrieve;
mod trial;
#[cfg(feature = "vault")]
mod vault;

use std::{num::NonZero, time::Instant};

use anyhow::Result;
use cpu_time::ProcessTime;
#[cfg(feature = "directory")]
pub use directory::{DirectoryArgs, directory};
pub use retrieve::{RetrieveArgs, retrieve};
use serde_json::Value;
#[cfg(feature = "vault")]
pub use vault::{VaultArgs, vault};

/// Time spent in one part of a benchmark.
#[derive(Clone, Copy, Default)]
struct Cost {
    cpu: f64,
    wall: f64,
}

impl Cost {
    /// Adds what `work` takes. CPU time is the whole process's, the kernel's share included.
    fn measure<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (cpu, wall) = (ProcessTime::now(), Instant::now());
        let result = work();
        self.cpu += cpu.elapsed().as_secs_f64();
        self.wall += wall.elapsed().as_secs_f64();
        result
    }
}

/// Runs a benchmark on a pool of this many threads, and adds their number to its report.
fn on_threads(
    threads: Option<NonZero<usize>>,
    benchmark: impl FnOnce() -> Result<Value> + Send,
) -> Result<Value> {
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, NonZero::get)).build()?;
    let mut report = pool.install(benchmark)?;
    report["threads"] = pool.current_num_threads().into();
    Ok(report)
}
