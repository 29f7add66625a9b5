//! Notes as a transaction builder takes them.

use std::fmt;

use orchard::tree::MerkleHashOrchard;
use zcash_omr_protocol::tree::Node;
use zip32::Scope;

use super::model::Witness;
use crate::{Payment, Pool};

/// An unspent note, with a Merkle path that leads to its anchor. `Debug` shows only where it is.
///
/// With two operators, both gave the anchor. A spend from a false one is refused by every node.
#[derive(Clone, PartialEq, Eq)]
pub struct SpendableNote {
    pub(super) payment: Payment,
    pub(super) nullifier: [u8; 32],
    pub(super) witness: Witness,
}

impl SpendableNote {
    /// Its pool, place, amount and memo. The address index of change is 0.
    pub fn payment(&self) -> &Payment {
        &self.payment
    }

    /// Whether it is to the account's internal address. Sapling spends those with the internal keys.
    pub fn is_change(&self) -> bool {
        self.payment.note.scope == Scope::Internal
    }

    /// What a transaction reveals when it spends the note.
    pub fn nullifier(&self) -> [u8; 32] {
        self.nullifier
    }

    /// The root of the pool's tree at [`Self::anchor_height`], as transactions encode it.
    pub fn anchor(&self) -> [u8; 32] {
        self.witness.anchor.root()
    }

    /// The block of the anchor, which is the same for all of a wallet's notes.
    pub fn anchor_height(&self) -> u32 {
        self.witness.anchor.height.into()
    }

    /// What `Builder::add_ironwood_spend` takes, if the note is Ironwood's.
    pub fn to_ironwood(&self) -> Option<(orchard::Note, orchard::tree::MerklePath)> {
        self.to_action(Pool::Ironwood)
    }

    /// What `Builder::add_orchard_spend` takes, if the note is Orchard's.
    pub fn to_orchard(&self) -> Option<(orchard::Note, orchard::tree::MerklePath)> {
        self.to_action(Pool::Orchard)
    }

    /// What `Builder::add_sapling_spend` takes, if the note is Sapling's.
    pub fn to_sapling(&self) -> Option<(sapling::Note, sapling::MerklePath)> {
        let path = self.upstream_path(|node| sapling::Node::from_bytes(*node).into())?;
        Some((self.payment.note.to_sapling()?, path))
    }

    /// The raw address that it is to: the diversifier, then the transmission key.
    pub fn recipient(&self) -> &[u8] {
        &self.payment.note.recipient
    }

    /// An Orchard or Ironwood note's ρ.
    pub fn rho(&self) -> Option<&[u8; 32]> {
        (self.payment.pool() != Pool::Sapling).then_some(&self.payment.note.rho)
    }

    /// Its rseed, or its rcm if [`Self::is_before_zip212`].
    pub fn rseed(&self) -> &[u8; 32] {
        &self.payment.note.rseed
    }

    /// Whether it is a Sapling note of the first format.
    pub fn is_before_zip212(&self) -> bool {
        self.payment.note.before_zip212
    }

    /// The siblings, from the leaf up.
    pub fn path(&self) -> &[[u8; 32]; 32] {
        self.witness.path()
    }

    fn to_action(&self, pool: Pool) -> Option<(orchard::Note, orchard::tree::MerklePath)> {
        let note = self.payment.note.to_orchard().filter(|_| self.payment.pool() == pool)?;
        Some((note, self.upstream_path(|node| MerkleHashOrchard::from_bytes(node).into())?.into()))
    }

    fn upstream_path<H>(
        &self,
        read: impl Fn(&Node) -> Option<H>,
    ) -> Option<incrementalmerkletree::MerklePath<H, 32>> {
        let siblings = self.witness.path().iter().map(read).collect::<Option<_>>()?;
        incrementalmerkletree::MerklePath::from_parts(siblings, self.payment.position().into()).ok()
    }
}

impl fmt::Debug for SpendableNote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("SpendableNote").field(&self.payment).finish_non_exhaustive()
    }
}
