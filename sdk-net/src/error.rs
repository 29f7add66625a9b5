//! What can go wrong.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use zcash_omr::{ErrorCode, Server};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a connection or a request failed, in the words of the library that saw it.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a call failed.
///
/// The message never holds a secret, so it is safe to log. It names no URL either, since one can hold a
/// password. [`Self::is_transient`] says whether to try again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The wallet, the vault or the look-up failed, or refused what a server sent.
    #[error(transparent)]
    Core(#[from] zcash_omr::Error),
    /// A URL or one of the [`Options`](crate::Options) cannot be used.
    #[error("{0}")]
    InvalidOption(String),
    /// A request got no whole response, however often it was sent.
    #[error("no answer from the {server}")]
    Unreachable {
        /// The server that the request was for.
        server: Server,
        /// Why the last try failed.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A call to a node's JSON-RPC got no whole response.
    #[error("no answer from the node")]
    NodeUnreachable(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// A node took the connection, and closed it with no response.
    #[error("no answer from the node, which closed the connection: {advice}")]
    NodeHungUp {
        /// What may be wrong, given the settings.
        advice: &'static str,
    },
    /// A node's TLS certificate cannot be trusted.
    #[error(
        "the node's certificate is bad (if a private authority signed it, name that one's in \
         SSL_CERT_FILE)"
    )]
    NodeCertificate(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// A node, or the gateway before it, did not let the call in.
    #[error("the node denied access (HTTP {status}): {advice}")]
    NodeDenied {
        /// 401 or 403.
        status: u16,
        /// What to check, given the settings.
        advice: &'static str,
    },
    /// A node, or the gateway before it, cannot take the call now.
    #[error("{}", busy(*.status, *.retry_after))]
    NodeBusy {
        /// 429 for a rate limit. Otherwise 408, or one from 500.
        status: u16,
        /// What is left of the pause that it asked for, if it did.
        retry_after: Duration,
    },
    /// A node answered a JSON-RPC call with an error.
    #[error("{message} (code {code})")]
    NodeRefused {
        /// The JSON-RPC error code.
        code: i32,
        /// The node's words.
        message: String,
    },
    /// A file for a seed, key or token cannot be used.
    #[error("{0}")]
    SecretFile(String),
    /// Another wallet, in this process or another, has the state file open.
    #[error("cannot use the state file {}: another sync is using it", .path.display())]
    StateInUse {
        /// The state file.
        path: PathBuf,
    },
    /// The state file cannot be opened or read.
    #[error("cannot use the state file {}", .path.display())]
    StateFile {
        /// The state file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The storage failed to write a save. The wallet in memory is sound, and its next save replaces the
    /// stored state whole.
    #[error("cannot save the wallet's state")]
    Save(#[source] io::Error),
    /// The call was cancelled. A sync keeps what it had scanned, and a send has sent nothing.
    #[error("the call was cancelled")]
    Cancelled,
    /// The system would not start a thread.
    #[error("cannot start a thread")]
    Threads(#[source] io::Error),
}

impl Error {
    /// The code that this failure has in every language binding. Failures of this machine or of a
    /// node's JSON-RPC, and a cancelled call, have none.
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Core(error) => Some(error.code()),
            Self::InvalidOption(_) => Some(ErrorCode::InvalidArgument),
            Self::Unreachable { server: Server::Detector, .. } => {
                Some(ErrorCode::DetectorUnavailable)
            }
            Self::Unreachable { server: Server::Lightwalletd, .. } => {
                Some(ErrorCode::LightwalletdUnavailable)
            }
            Self::NodeUnreachable(_)
            | Self::NodeHungUp { .. }
            | Self::NodeCertificate(_)
            | Self::NodeDenied { .. }
            | Self::NodeBusy { .. }
            | Self::NodeRefused { .. }
            | Self::SecretFile(_)
            | Self::StateInUse { .. }
            | Self::StateFile { .. }
            | Self::Save(_)
            | Self::Cancelled
            | Self::Threads(_) => None,
        }
    }

    /// Whether a server was busy or out of reach, so that the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Core(error) => error.is_transient(),
            Self::Unreachable { .. }
            | Self::NodeUnreachable(_)
            | Self::NodeHungUp { .. }
            | Self::NodeBusy { .. } => true,
            _ => false,
        }
    }

    /// The pause that a node has asked for before another call. It is zero if none has.
    pub fn retry_after(&self) -> Duration {
        match self {
            Self::NodeBusy { retry_after, .. } => *retry_after,
            _ => Duration::ZERO,
        }
    }
}

fn busy(status: u16, retry_after: Duration) -> String {
    let cause = if status == 429 { "has had too many requests" } else { "is not available" };
    match retry_after.as_millis().div_ceil(1000) {
        0 => format!("the node {cause} (HTTP {status}): try again later"),
        seconds => format!("the node {cause} (HTTP {status}): try again in {seconds} s"),
    }
}
