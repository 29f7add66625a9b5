//! What can go wrong.

use std::io;
use std::path::PathBuf;

use zcash_omr::{ErrorCode, Server};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a connection or a request failed, in the words of the library that saw it.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A failure. Its message holds no secret, and so no URL.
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
        /// Whom it was for.
        server: Server,
        /// Why the last try failed.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A call to a node's JSON-RPC got no whole response.
    #[error("no answer from the node (check its URL, and its cookie file if it uses one)")]
    NodeUnreachable(#[source] Box<dyn std::error::Error + Send + Sync>),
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
    /// The storage did not take a save. The wallet in memory is sound, and its next save is whole.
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
            other => matches!(other, Self::Unreachable { .. } | Self::NodeUnreachable(_)),
        }
    }
}
