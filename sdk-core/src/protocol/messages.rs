//! What wallets and detectors send each other.

use serde::{Deserialize, Serialize};

use super::{VERSION, display_hash, wire};
use crate::{Pool, Result, error::error, tree};

/// The binary messages. Each is the version, this byte, a payload, and a CRC-32 of those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// [`Mark`]s.
    Marks = 1,
    /// Records, one after another.
    Records = 2,
    /// A linear detection key.
    DetectionKey = 3,
    /// A linear digest.
    Digest = 4,
    /// A PIRANA query.
    Query = 5,
    /// A PIRANA answer.
    Answer = 6,
    /// A subscription's handle.
    Handle = 7,
    /// A handle, then one chunk of its detection key.
    KeyChunk = 8,
    /// A constant digest.
    ConstantDigest = 9,
    /// A span's tree nodes and nullifiers.
    Effects = 10,
    /// A step of a look-up in the directory, either way.
    #[cfg(feature = "directory")]
    Directory = 11,
    /// A request to a vault, or its reply.
    #[cfg(feature = "vault")]
    Vault = 12,
}

impl Kind {
    /// What a message adds to its payload.
    pub const OVERHEAD: usize = 6;

    /// The message with this payload.
    pub fn seal(self, payload: &[u8]) -> Vec<u8> {
        let mut message = Vec::with_capacity(payload.len() + Self::OVERHEAD);
        message.extend([VERSION, self as u8]);
        message.extend(payload);
        wire::with_checksum(message)
    }

    /// The payload of a message of this kind.
    pub fn open(self, message: &[u8]) -> Result<&[u8]> {
        match wire::checked(message) {
            Some([VERSION, kind, payload @ ..]) if *kind == self as u8 => Ok(payload),
            Some([VERSION, ..]) => {
                Err(error!(BadResponse, "expected a {self:?} message, and got another kind"))
            }
            Some(_) => Err(error!(
                BadResponse,
                "the {self:?} message is not of protocol version {VERSION}"
            )),
            None => Err(error!(
                BadResponse,
                "the {self:?} message has a bad checksum: it is damaged or cut off"
            )),
        }
    }
}

/// The answer to `GET /v1/status`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// [`VERSION`].
    pub version: u8,
    /// `main`, `test` or `regtest`.
    pub network: String,
    /// The detector's first block.
    pub start_height: u32,
    /// Its last block: one below the first while it has none.
    pub tip_height: u32,
    /// That block's hash, as nodes show it.
    pub tip_hash: String,
    /// The rows up to the tip.
    pub rows: u64,
    /// The records up to the tip.
    pub records: u64,
    /// The nullifiers up to the tip.
    pub nullifiers: u64,
    /// The leaves of the Sapling tree.
    pub sapling_tree_size: u64,
    /// The leaves of the Ironwood tree.
    pub ironwood_tree_size: u64,
}

/// The answer to `POST /v1/subscribe`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subscribed {
    /// The chunks of the detection key that the detector lacks.
    pub missing_chunks: Vec<usize>,
    /// The last block whose rows all lie in full batches.
    pub through_height: u32,
}

/// The body of every error response.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// A stable name for the cause.
    pub code: String,
    /// The cause, for people.
    pub message: String,
}

/// A block, with the detector's counts up to and including it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The block's height.
    pub height: u32,
    /// Its hash, in internal byte order.
    pub hash: [u8; 32],
    /// The number of the next block's first row.
    pub rows: u64,
    /// The number of the next block's first record.
    pub records: u64,
    /// The number of the next block's first nullifier.
    pub nullifiers: u64,
    /// The leaves of the Sapling and of the Ironwood tree, which count from the pools' start.
    pub trees: [u64; 2],
}

impl Mark {
    /// The size of a mark: its fields in order, integers little-endian.
    pub const BYTES: usize = 4 + 32 + 5 * 8;

    /// The leaves of a pool's tree.
    pub fn tree(&self, pool: Pool) -> u64 {
        self.trees[tree::pool_index(pool)]
    }

    /// The records or the nullifiers since `base`, whichever are more: what limits a download.
    pub fn items_since(&self, base: &Self) -> u64 {
        (self.records - base.records).max(self.nullifiers - base.nullifiers)
    }

    /// Whether `later` could follow this on one chain, where every record is one leaf.
    pub(crate) fn precedes(&self, later: &Self) -> bool {
        let counts =
            |mark: &Self| [mark.rows, mark.records, mark.nullifiers, mark.trees[0], mark.trees[1]];
        let growth: Option<Vec<u64>> =
            counts(later).iter().zip(counts(self)).map(|(new, old)| new.checked_sub(old)).collect();
        self.height < later.height
            && growth.is_some_and(|growth| growth[3].checked_add(growth[4]) == Some(growth[1]))
    }

    /// Encodes the mark.
    #[cfg(feature = "internals")]
    pub fn to_bytes(&self) -> Vec<u8> {
        let counts = [self.rows, self.records, self.nullifiers, self.trees[0], self.trees[1]];
        [&self.height.to_le_bytes()[..], &self.hash, counts.map(u64::to_le_bytes).as_flattened()]
            .concat()
    }

    /// Reads a mark from the start of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = wire::Reader::new(bytes);
        Ok(Self {
            height: reader.u32()?,
            hash: reader.array()?,
            rows: reader.u64()?,
            records: reader.u64()?,
            nullifiers: reader.u64()?,
            trees: [reader.u64()?, reader.u64()?],
        })
    }
}

/// The blocks that a request is about: the query string of the routes that read the chain.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Span {
    /// The first block.
    pub from: u32,
    /// The last block.
    pub to: u32,
    /// The height of a block that is not below `to`, which pins the chain that is meant.
    pub tip: u32,
    /// That block's hash, as nodes show it.
    pub tip_hash: String,
}

impl Span {
    /// The blocks `from` to `to` of the chain that ends in `tip`.
    pub fn new(from: u32, to: u32, tip: &Mark) -> Self {
        Self { from, to, tip: tip.height, tip_hash: display_hash(&tip.hash) }
    }

    /// The path and query of `route` for this span.
    pub fn path(&self, route: &str) -> String {
        let Self { from, to, tip, tip_hash } = self;
        format!("/v{VERSION}/{route}?from={from}&to={to}&tip={tip}&tip_hash={tip_hash}")
    }
}
