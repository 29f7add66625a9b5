//! `omr-detector bench`. Not part of the library's API.

mod constant;
mod linear;
mod retrieve;
mod spend;
mod trial;

use std::time::Instant;

use cpu_time::ProcessTime;
pub use retrieve::{RetrieveArgs, retrieve};
pub use spend::{SpendArgs, spend};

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
