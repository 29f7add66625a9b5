use std::fmt;

use zcash_omr_bridge as bridge;

/// An error as it crosses the boundary. UniFFI throws only enums.
#[derive(Debug, uniffi::Error)]
pub enum Failure {
    Coded { code: String, message: String },
}

impl From<bridge::Failure> for Failure {
    fn from(failure: bridge::Failure) -> Self {
        Self::Coded { code: failure.code.into(), message: failure.message }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Coded { code, message } = self;
        write!(formatter, "{code}: {message}")
    }
}
