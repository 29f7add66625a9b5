//! The envelope of every binary message, the JSON responses, and the marks by which a detector
//! describes blocks.
//!
//! This implements [Messages], [Marks] and [Errors] in the detector protocol draft, and the JSON of
//! [Routes] and [Subscribing].
//!
//! [Messages]: crate::drafts::detector_protocol#messages
//! [Marks]: crate::drafts::detector_protocol#marks
//! [Errors]: crate::drafts::detector_protocol#errors
//! [Routes]: crate::drafts::detector_protocol#routes
//! [Subscribing]: crate::drafts::detector_protocol#subscribing

use serde::{Deserialize, Serialize};

use crate::{
    MAX_HEIGHT, PerPool, Pool, Result, VERSION,
    error::error,
    parse_hash, tree,
    wire::{self, Reader},
};

/// The kinds of binary message.
///
/// A message is the version, the kind's byte, a payload, and a CRC-32 of those, as in [Messages] of
/// the detector protocol draft. The numbers 1, 2 and 10 belonged to protocol 1, and are never used
/// again.
///
/// [Messages]: crate::drafts::detector_protocol#messages
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The key from which a detector computes a linear digest: the wallet's clue secret, encrypted.
    DetectionKey = 3,
    /// A linear digest: the detector's encrypted statement of which rows are the wallet's.
    Digest = 4,
    /// The query of a private fetch.
    Query = 5,
    /// The answer to a private fetch.
    Answer = 6,
    /// The secret name of a subscription to the constant digest.
    Handle = 7,
    /// A handle, then one chunk of its detection key.
    KeyChunk = 8,
    /// A constant digest, which holds the wallet's outputs in a size that does not grow with the
    /// rows.
    ConstantDigest = 9,
    /// A step of a look-up in the directory, either way.
    Directory = 11,
    /// A request to a vault, or its reply.
    Vault = 12,
    /// [`Mark`]s.
    Marks = 13,
    /// [`Detail`](crate::Detail)s, one after another.
    Details = 14,
    /// A [`Summary`](crate::Summary).
    Summary = 15,
    /// [`Markers`](crate::markers::Markers).
    Markers = 16,
    /// Each pool's [`Shards`](crate::paths::Shards).
    Shards = 17,
    /// The entries of a table of [`Pieces`](crate::paths::Pieces), one after another.
    Pieces = 18,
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

    /// The payload of a message of this kind. Fails if the checksum, the version or the kind is
    /// wrong.
    pub fn open(self, message: &[u8]) -> Result<&[u8]> {
        match wire::checked(message) {
            Some([VERSION, kind, payload @ ..]) if *kind == self as u8 => Ok(payload),
            Some([VERSION, ..]) => {
                Err(error!(Malformed, "expected a {self:?} message, and got another kind"))
            }
            Some(_) => {
                Err(error!(Malformed, "the {self:?} message is not of protocol version {VERSION}"))
            }
            None => Err(error!(
                Malformed,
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
    /// The number of rows, or candidate clues, from the first block to the tip.
    pub rows: u64,
    /// The number of outputs in all pools, from the first block to the tip.
    pub records: u64,
    /// The number of nullifiers, from the first block to the tip.
    pub nullifiers: u64,
    /// The number of leaves in the Sapling tree.
    pub sapling_tree_size: u64,
    /// The number of leaves in the Ironwood tree.
    pub ironwood_tree_size: u64,
    /// [`PROTOCOL`](crate::PROTOCOL). A detector of protocol 1 has neither this nor the fields below.
    #[serde(default)]
    pub protocol: u8,
    /// The number of leaves in the Orchard tree.
    #[serde(default)]
    pub orchard_tree_size: u64,
    /// The tip's time, in seconds since 1970.
    #[serde(default)]
    pub tip_time: u32,
    /// Whether that is over [`STALE_SECONDS`](crate::STALE_SECONDS) behind the detector's clock. Never on
    /// regtest.
    #[serde(default)]
    pub is_stale: bool,
    /// The zatoshis for each ZIP 317 action that the detector's node calls standard, if it says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marginal_fee: Option<u64>,
    /// What is wrong with the detector's node, if anything is. The tip may then not be the network's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_problem: Option<NodeProblem>,
}

/// Why a detector's node may lack the network's newest blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeProblem {
    /// It does not answer the detector.
    Unreachable,
    /// It is far behind, and gets blocks.
    Syncing,
    /// It is far behind, and gets none.
    Stalled,
    /// Its consensus rules are not those that the detector knows for that height.
    UnknownUpgrade,
    /// One that a later release names.
    #[serde(other)]
    Other,
}

impl Status {
    /// The mark of the detector's last block. Fails if the status is malformed, or its counts are
    /// not credible.
    pub fn tip(&self) -> Result<Mark> {
        let hash = parse_hash(&self.tip_hash)
            .ok_or_else(|| error!(Malformed, "the status has a malformed tip_hash"))?;
        let tip = Mark {
            height: self.tip_height,
            hash,
            time: self.tip_time,
            rows: self.rows,
            nullifiers: self.nullifiers,
            trees: PerPool([
                self.sapling_tree_size,
                self.orchard_tree_size,
                self.ironwood_tree_size,
            ]),
        }
        .credible()?;
        if !(1..=tip.height + 1).contains(&self.start_height) || self.records > tip.outputs() {
            return Err(error!(Malformed, "the status puts the detector's start after its tip"));
        }
        Ok(tip)
    }
}

/// The answer to `POST /v1/subscribe`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subscribed {
    /// The chunks of the detection key that the detector lacks.
    pub missing_chunks: Vec<usize>,
    /// The last block that a constant digest can cover, since all its rows lie in full batches.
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
///
/// Two marks tell a wallet which rows and outputs lie between them, and so how large each request
/// about those blocks will be. See [Marks] in the detector protocol draft.
///
/// [Marks]: crate::drafts::detector_protocol#marks
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The block's height.
    pub height: u32,
    /// Its hash, in internal byte order.
    pub hash: [u8; 32],
    /// Its time, in seconds since 1970.
    pub time: u32,
    /// The detector's number for the next block's first row.
    pub rows: u64,
    /// The nullifiers of every pool since the detector's first block.
    pub nullifiers: u64,
    /// The number of leaves in each pool's tree, counted from the start of the pool.
    pub trees: PerPool<u64>,
}

impl Mark {
    /// The size of a mark: its fields in order, integers little-endian.
    pub const BYTES: usize = 4 + 32 + 4 + 5 * 8;
    /// Counts beyond this are not credible, and refusing them keeps arithmetic in range.
    const MAX_COUNT: u64 = 1 << 48;

    /// The [number](crate::routes::Outputs) of the next block's first output.
    pub fn outputs(&self) -> u64 {
        self.trees.total()
    }

    /// The outputs or the nullifiers since `base`, whichever are more: what limits a page of the scan.
    pub fn items_since(&self, base: &Self) -> u64 {
        (self.outputs() - base.outputs()).max(self.nullifiers - base.nullifiers)
    }

    /// The rows, the outputs or the nullifiers since `base`, whichever are most: what limits a page of the
    /// preview.
    pub fn rows_or_items_since(&self, base: &Self) -> u64 {
        (self.rows - base.rows).max(self.items_since(base))
    }

    /// Fails unless `later` could follow this on one chain.
    pub fn require_before(&self, later: &Self) -> Result<()> {
        let grows = self.height < later.height
            && self.rows <= later.rows
            && self.nullifiers <= later.nullifiers
            && Pool::ALL.iter().all(|&pool| self.trees[pool] <= later.trees[pool]);
        grows.then_some(()).ok_or_else(|| {
            error!(
                Malformed,
                "the counts at height {} cannot follow those at height {}",
                later.height,
                self.height
            )
        })
    }

    /// Encodes the mark.
    pub fn to_bytes(&self) -> Vec<u8> {
        [
            &self.height.to_le_bytes()[..],
            &self.hash,
            &self.time.to_le_bytes(),
            &self.rows.to_le_bytes(),
            &self.nullifiers.to_le_bytes(),
            self.trees.0.map(u64::to_le_bytes).as_flattened(),
        ]
        .concat()
    }

    /// Reads a mark from the start of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(&mut Reader::new(bytes))
    }

    pub(crate) fn read(reader: &mut Reader) -> Result<Self> {
        Self {
            height: reader.u32()?,
            hash: reader.array()?,
            time: reader.u32()?,
            rows: reader.u64()?,
            nullifiers: reader.u64()?,
            trees: PerPool::try_from_fn(|_| reader.u64())?,
        }
        .credible()
    }

    fn credible(self) -> Result<Self> {
        let fits = self.height < MAX_HEIGHT
            && self.rows.max(self.nullifiers) < Self::MAX_COUNT
            && self.trees.0.iter().all(|&size| size < 1 << tree::DEPTH);
        fits.then_some(self)
            .ok_or_else(|| error!(Malformed, "the counts at height {} are too large", self.height))
    }
}
