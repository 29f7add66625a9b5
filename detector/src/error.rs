use std::{
    io,
    path::{Path, PathBuf},
};

use zcash_omr_protocol::Kind;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why the detector cannot start, follow the chain, or answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings, the data folder and the source do not fit together.
    #[error("{0}")]
    Config(String),
    /// The node or the block folder failed. It may recover.
    #[error("{0}")]
    Source(String),
    /// The node is not up, is busy, or lacks a block that it will have. Nothing says that a setting is wrong.
    #[error("{0}")]
    NodeNotReady(String),
    /// A file cannot be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A stored item fails its checksum.
    #[error("{}: item {item} is corrupt; delete this file and restart to index it again", path.display())]
    Corrupt {
        /// The file.
        path: PathBuf,
        /// The item's number.
        item: u64,
    },
    /// An item of the directory or of a vault fails its checksum.
    #[error("{}: item {item} is corrupt; restore its folder from a backup, or delete the folder to start anew", path.display())]
    Lost {
        /// The file.
        path: PathBuf,
        /// The item's number.
        item: u64,
    },
    /// A request is malformed, or asks for what the detector does not have.
    #[error("{0}")]
    BadRequest(String),
    /// The chain that a request names is no longer the detector's.
    #[error("the request's tip is not on this detector's chain: read the status again")]
    ChainChanged,
    /// A light-wallet call names a block that the detector does not have.
    #[error("{0}")]
    NoSuchBlock(String),
    /// No subscription has the request's handle.
    #[error("no such subscription: it may have expired, and the next sync will make it again")]
    UnknownSubscription,
    /// The detector has as many subscriptions as its operator allows.
    #[error("this detector takes no more subscriptions: use the linear digest")]
    SubscriptionsFull,
    /// The operator has put subscriptions and new vaults behind tokens, and the request has none of them.
    #[error("this detector gives that only for a valid token: ask its operator")]
    TokenRequired,
    /// The operator has not set up the directory, or vaults.
    #[error("this detector has no {0}")]
    NotOffered(&'static str),
    /// A look-up's session has expired, or has already taken this step.
    #[error("the detector has forgotten this look-up: start it again")]
    SessionGone,
    /// A request to a vault is not signed by the key that it names.
    #[error("the request's signature is wrong")]
    BadSignature,
    /// The operator's limits leave no room for a new vault.
    #[error("{0}")]
    OverQuota(String),
    /// A vault has moved on since the state that a request names.
    #[error("another device has changed the vault")]
    Conflict,
    /// NATS failed. It may recover.
    #[error("NATS: {0}")]
    Nats(String),
    /// Phase 1 of a constant digest is not done yet.
    #[error(
        "the detector has {waiting} more batches to work through for this digest: sync again later"
    )]
    NotReady {
        /// The batches that are left.
        waiting: usize,
    },
    /// The client went away.
    #[error("the request was cancelled")]
    Cancelled,
}

impl From<pirana::Error> for Error {
    fn from(cause: pirana::Error) -> Self {
        Self::BadRequest(format!("the query does not fit its range and batch: {cause}"))
    }
}

impl From<omr::constant::Error> for Error {
    fn from(cause: omr::constant::Error) -> Self {
        Self::BadRequest(cause.to_string())
    }
}

/// The payload of a request's body.
pub(crate) fn payload(kind: Kind, message: &[u8]) -> Result<&[u8]> {
    kind.open(message).map_err(|cause| Error::BadRequest(cause.to_string()))
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
