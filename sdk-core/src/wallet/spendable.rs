use std::fmt;

use orchard::tree::MerkleHashOrchard;

use crate::{Payment, tree::Node};

/// An unspent note, with a Merkle path that leads to its anchor. `Debug` shows only where it is.
///
/// The anchor is on the detector's word. A spend from a false one is refused by every node.
#[derive(Clone, PartialEq, Eq)]
pub struct SpendableNote {
    pub(super) note: Payment,
    pub(super) path: [Node; 32],
    pub(super) anchor: Node,
    pub(super) anchor_height: u32,
}

impl SpendableNote {
    /// Its pool, place, amount and memo. The address index of change is 0.
    pub fn payment(&self) -> &Payment {
        &self.note
    }

    /// Whether it is to the account's internal address. Sapling spends those with the internal keys.
    pub fn is_change(&self) -> bool {
        self.note.0.change
    }

    /// The root of the pool's tree at [`Self::anchor_height`], as transactions encode it.
    pub fn anchor(&self) -> [u8; 32] {
        self.anchor
    }

    /// The block of the anchor, which is the same for all of a wallet's notes.
    pub fn anchor_height(&self) -> u32 {
        self.anchor_height
    }

    /// What `Builder::add_ironwood_spend` takes, if the note is Ironwood's.
    pub fn to_ironwood(&self) -> Option<(orchard::Note, orchard::tree::MerklePath)> {
        let path = self.upstream_path(|node| MerkleHashOrchard::from_bytes(node).into())?;
        Some((self.note.0.to_ironwood()?, path.into()))
    }

    /// What `Builder::add_sapling_spend` takes, if the note is Sapling's.
    pub fn to_sapling(&self) -> Option<(sapling::Note, sapling::MerklePath)> {
        let path = self.upstream_path(|node| sapling::Node::from_bytes(*node).into())?;
        Some((self.note.0.to_sapling()?, path))
    }

    /// The raw address that it is to: the diversifier, then the transmission key.
    pub fn recipient(&self) -> &[u8] {
        &self.note.0.recipient
    }

    /// An Ironwood note's ρ.
    pub fn rho(&self) -> Option<&[u8; 32]> {
        self.note.0.ironwood.then_some(&self.note.0.rho)
    }

    /// Its rseed, or its rcm if [`Self::is_before_zip212`].
    pub fn rseed(&self) -> &[u8; 32] {
        &self.note.0.rseed
    }

    /// Whether it is a Sapling note of the first format.
    pub fn is_before_zip212(&self) -> bool {
        self.note.0.before_zip212
    }

    /// The siblings, from the leaf up.
    pub fn path(&self) -> &[[u8; 32]; 32] {
        &self.path
    }

    fn upstream_path<H>(
        &self,
        read: impl Fn(&Node) -> Option<H>,
    ) -> Option<incrementalmerkletree::MerklePath<H, 32>> {
        let siblings = self.path.iter().map(read).collect::<Option<_>>()?;
        incrementalmerkletree::MerklePath::from_parts(siblings, self.note.position().into()).ok()
    }
}

impl fmt::Debug for SpendableNote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("SpendableNote").field(&self.note).finish_non_exhaustive()
    }
}
