//! The types that today's saved state, format 2, holds. The format is in no draft. Each piece's
//! content is a [`Piece`] in postcard, with any number of zeros after it. Most of the types mirror
//! those of the same name in `model`, which says what the fields mean.
//!
//! **These types are frozen.** No field or variant may change or move. Any such change takes a new
//! format, with a migration from this one. A pool is stored as its number, and hashes are in
//! internal byte order.

use serde::{Deserialize, Serialize};
use zeroize::{Zeroize, ZeroizeOnDrop};

type Bytes32 = [u8; 32];
/// A tree node, its left child and its right child.
pub(super) type Parent = [Bytes32; 3];

#[derive(Serialize, Deserialize)]
pub(super) enum Piece<'a> {
    Padding,
    /// Some of the bytes of [`Changes`]. They count once their last part has come.
    Changes {
        part: &'a [u8],
        is_last: bool,
    },
    /// It is only a cache: a reader may drop it, and scan the blocks again.
    Page(Box<Page>),
}

/// The head, and each entry that has changed. `None` removes one.
#[derive(Serialize, Deserialize)]
pub(super) struct Changes {
    pub(super) head: Head,
    pub(super) hashes: Vec<(u32, Option<Bytes32>)>,
    pub(super) transactions: Vec<(Bytes32, Option<Transaction>)>,
    pub(super) notes: Vec<(NoteId, Option<Received>)>,
    pub(super) nodes: Vec<(u8, Address, Option<Parent>)>,
    pub(super) events: Vec<(u64, Option<Event>)>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) birthday: u32,
    pub(super) birth_time: Option<u64>,
    pub(super) scanned: Cursor,
    pub(super) first_skipped: Option<u32>,
    pub(super) rescan_through: u32,
    /// The height, and the number of the first output.
    pub(super) undetailed: Option<(u32, u64)>,
    pub(super) previewed: Option<Previewed>,
    pub(super) replay_through: u32,
    pub(super) reach: Reach,
    pub(super) standing: Standing,
    pub(super) terms: Option<Terms>,
    pub(super) gaps: Vec<Hole>,
    pub(super) next_event: u64,
    pub(super) subscription_seed: Option<Secret>,
}

/// Whether the scan is at a fresh tip, and if not, what has become of the birthday.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) enum Standing {
    Behind,
    AtTip,
    BirthdayLowered,
    BirthdayNew,
    BirthdayTooLate,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Cursor {
    pub(super) height: u32,
    pub(super) hash: Option<Bytes32>,
    pub(super) trees: Option<[Tree; 3]>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Previewed {
    pub(super) from: u32,
    pub(super) cursor: Cursor,
    pub(super) shown_through: u32,
    pub(super) follows_scan: bool,
    pub(super) is_clue_only: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub(super) tip: u32,
    pub(super) anchor: Option<Cursor>,
    pub(super) marginal_fee: Option<u64>,
}

#[derive(PartialEq, Serialize, Deserialize, Zeroize, ZeroizeOnDrop)]
pub(super) struct Secret(pub(super) Bytes32);

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Tree {
    pub(super) size: u64,
    pub(super) peaks: Vec<Bytes32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Address {
    pub(super) level: u8,
    pub(super) index: u64,
}

/// For each pool's key: 0 for none, 1 for an incoming one, 2 for a full one.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Reach {
    pub(super) sapling: u8,
    pub(super) orchard: u8,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) enum Hole {
    Memos { from: u32, to: u32 },
    Notes { from: u32, to: u32, rows: Option<u32> },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Transaction {
    pub(super) mined: Option<Mined>,
    pub(super) sent: Option<Sent>,
    pub(super) payees: Payees,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mined {
    pub(super) height: u32,
    pub(super) time: u32,
    pub(super) first_output: u64,
    pub(super) outputs: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sent {
    pub(super) outgoing: Outgoing,
    pub(super) time: u64,
    pub(super) presumed: Fate,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outgoing {
    pub(super) proposal: [u8; 16],
    /// Empty once no block can hold it.
    pub(super) raw: Vec<u8>,
    pub(super) expiry_height: u32,
    /// Each with its pool.
    pub(super) nullifiers: Vec<(u8, Bytes32)>,
    pub(super) fee: u64,
    /// Each note's pool and value.
    pub(super) change: Vec<(u8, u64)>,
    pub(super) recipients: Vec<Recipient>,
}

#[derive(Serialize, Deserialize, ZeroizeOnDrop)]
pub(super) struct Recipient {
    pub(super) address: String,
    pub(super) amount: u64,
    pub(super) memo: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Fate {
    Pending,
    Mined,
    Expired,
    Withdrawn,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Payees {
    NotOurs,
    Wanted,
    /// Each output's detail, as the detector's protocol encodes it.
    Sealed(Vec<Vec<u8>>),
    /// With the number of outputs in each pool.
    Recovered {
        recipients: Vec<Recipient>,
        outputs: [u32; 3],
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct NoteId {
    pub(super) pool: u8,
    pub(super) commitment: Bytes32,
    pub(super) position: u64,
}

#[derive(Serialize, Deserialize, Zeroize)]
pub(super) struct Place {
    pub(super) pool: u8,
    pub(super) height: u32,
    pub(super) txid: Bytes32,
    pub(super) index: u32,
    pub(super) position: u64,
}

#[derive(Serialize, Deserialize, ZeroizeOnDrop)]
pub(super) struct Note {
    pub(super) place: Place,
    pub(super) commitment: Bytes32,
    pub(super) is_change: bool,
    pub(super) address_index: [u8; 11],
    /// 43 bytes.
    pub(super) recipient: Vec<u8>,
    pub(super) value: u64,
    pub(super) rho: Bytes32,
    pub(super) rseed: Bytes32,
    pub(super) before_zip212: bool,
    pub(super) memo: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Received {
    pub(super) note: Note,
    pub(super) evidence: Evidence,
    pub(super) is_previewed: bool,
    pub(super) nullifier: Option<Bytes32>,
    pub(super) spend: Option<Spend>,
    /// The output's number, and its key.
    pub(super) memo_claim: Option<(u64, Secret)>,
    pub(super) told: Told,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Evidence {
    Unmined,
    Previewed,
    Reported,
    Scanned,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Spend {
    pub(super) height: u32,
    pub(super) txid: Option<Bytes32>,
    pub(super) is_pending: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Told {
    Nothing,
    Note,
    Payment,
    Confirmed,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    Payment(Payment),
    Note(Payment),
    Reorg { height: u32, dropped: Vec<Payment> },
    Overflow(Gap),
    Damage(Gap),
    Confirmed(Payment),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Payment {
    pub(super) note: Note,
    pub(super) is_scanned: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Gap {
    pub(super) from: u32,
    pub(super) to: u32,
    pub(super) pending_rows: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Page {
    pub(super) from: u32,
    pub(super) to: u32,
    pub(super) parent: Bytes32,
    pub(super) hashes: Vec<(u32, Bytes32)>,
    pub(super) opening: [u64; 3],
    pub(super) closing: [Tree; 3],
    pub(super) parents: [Vec<(Address, Parent)>; 3],
    pub(super) transactions: Vec<(Bytes32, Mined)>,
    /// The pool, the start of the nullifier, and the transaction's place in the list above.
    pub(super) log: Vec<(u8, [u8; 12], u32)>,
    pub(super) reach: Reach,
    pub(super) hits: Vec<Hit>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Hit {
    pub(super) place: Place,
    pub(super) number: u64,
    pub(super) nullifier: Bytes32,
    pub(super) ephemeral_key: Bytes32,
    /// 52 bytes.
    pub(super) ciphertext: Vec<u8>,
    /// The leaves of its piece, its own commitment among them.
    pub(super) piece: [Bytes32; 16],
    pub(super) is_change: bool,
    pub(super) value: u64,
    pub(super) key: Secret,
}
