//! Gives an unspent note and its Merkle path in the forms that transaction builders take.
//!
//! The path is built as the draft's [Witnesses] describes, by `model::witnesses`.
//!
//! [Witnesses]: zcash_omr_protocol::drafts::detector_protocol#witnesses

use std::fmt;

use orchard::tree::MerkleHashOrchard;
use zcash_omr_protocol::tree::Node;
use zip32::Scope;

use super::model::Witness;
use crate::{Payment, Pool};

/// An unspent note that has its confirmations, with a Merkle path to its pool's anchor. `Debug`
/// shows only where it is.
///
/// [`Wallet::spendable_notes`](crate::Wallet::spendable_notes) lists these for an app with a
/// transaction builder of its own. Give librustzcash's builder each pool's [`Self::anchor`], and
/// add each note with whichever of [`Self::to_ironwood`], [`Self::to_orchard`] and
/// [`Self::to_sapling`] gives a value. Send the change to the account's internal address in
/// Ironwood, and [tag](crate::tag_change) it.
///
/// With two operators, both have given an anchor that is below the tip. A lone server can give a
/// false one, and every node refuses a spend from that.
#[derive(Clone, PartialEq, Eq)]
pub struct SpendableNote {
    pub(super) payment: Payment,
    pub(super) nullifier: [u8; 32],
    pub(super) witness: Witness,
}

impl SpendableNote {
    /// The note's pool, place on the chain, amount and memo. The address index of change is 0.
    pub fn payment(&self) -> &Payment {
        &self.payment
    }

    /// Whether the note is to the account's internal address. A Sapling note of that kind is spent
    /// with the internal keys.
    pub fn is_change(&self) -> bool {
        self.payment.note.scope == Scope::Internal
    }

    /// The nullifier, which a transaction reveals when it spends the note.
    pub fn nullifier(&self) -> [u8; 32] {
        self.nullifier
    }

    /// The root of the pool's tree at [`Self::anchor_height`], as transactions encode it.
    pub fn anchor(&self) -> [u8; 32] {
        self.witness.anchor.root()
    }

    /// The height of the anchor's block, which is the same for all of a wallet's notes.
    pub fn anchor_height(&self) -> u32 {
        self.witness.anchor.height.into()
    }

    /// The note and path that librustzcash's `Builder::add_ironwood_spend` takes, or `None` if the
    /// note is in another pool.
    pub fn to_ironwood(&self) -> Option<(orchard::Note, orchard::tree::MerklePath)> {
        self.to_action(Pool::Ironwood)
    }

    /// The note and path that librustzcash's `Builder::add_orchard_spend` takes, or `None` if the
    /// note is in another pool.
    pub fn to_orchard(&self) -> Option<(orchard::Note, orchard::tree::MerklePath)> {
        self.to_action(Pool::Orchard)
    }

    /// The note and path that librustzcash's `Builder::add_sapling_spend` takes, or `None` if the
    /// note is in another pool. If it [is change](Self::is_change), give the builder the internal
    /// full viewing key, from `to_internal_fvk`.
    pub fn to_sapling(&self) -> Option<(sapling::Note, sapling::MerklePath)> {
        let path = self.upstream_path(|node| sapling::Node::from_bytes(*node).into())?;
        Some((self.payment.note.to_sapling()?, path))
    }

    /// The 43 bytes of the raw address that the note is to: the diversifier, then the transmission
    /// key.
    pub fn recipient(&self) -> &[u8] {
        &self.payment.note.recipient
    }

    /// An Orchard or Ironwood note's ρ. A Sapling note has none.
    pub fn rho(&self) -> Option<&[u8; 32]> {
        (self.payment.pool() != Pool::Sapling).then_some(&self.payment.note.rho)
    }

    /// The note's rseed, or its rcm if [`Self::is_before_zip212`].
    pub fn rseed(&self) -> &[u8; 32] {
        &self.payment.note.rseed
    }

    /// Whether it is a Sapling note in the format from before ZIP 212.
    pub fn is_before_zip212(&self) -> bool {
        self.payment.note.before_zip212
    }

    /// The Merkle path: 32 siblings, from the leaf at [`Payment::position`] up to [`Self::anchor`].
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
