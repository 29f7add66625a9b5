//! This crate's error type, which implements no draft.

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with a one-line message that holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A message is not what the protocol allows.
    #[error("{0}")]
    Malformed(String),
    /// The caller's argument is out of range.
    #[error("{0}")]
    InvalidArgument(String),
    /// The caller's input is past a stated size limit.
    #[error("{0}")]
    TooLarge(String),
}

/// An [`Error`] of the named kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::$kind(format!($($message)+))
    };
}
pub(crate) use error;
