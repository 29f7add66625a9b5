//! Tests that sweep over many slow cases. It follows no draft.
//!
//! A bare `cargo test` runs the first few cases of each, which keeps it under a minute. `npm test`, and so CI,
//! sets `OMR_ALL_CASES`, and runs them all.

/// Whether to run every case.
pub fn is_whole() -> bool {
    std::env::var_os("OMR_ALL_CASES").is_some()
}

/// All of the cases, or the `first` few.
pub fn cases<T>(all: impl IntoIterator<Item = T>, first: usize) -> impl Iterator<Item = T> {
    all.into_iter().take(if is_whole() { usize::MAX } else { first })
}
