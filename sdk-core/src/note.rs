//! A decrypted note, and where it is on the chain.
//!
//! `Note::has_clue` makes the note's clue again and compares hashes, which is steps 3 and 4 of
//! [The clue check] in the clue keys draft.
//!
//! [The clue check]: zcash_omr_protocol::drafts::clue_keys#the-clue-check

use orchard::note::{NoteVersion, RandomSeed, Rho};
use subtle::ConstantTimeEq;
use zcash_protocol::{TxId, consensus::BlockHeight, value::Zatoshis};
use zeroize::ZeroizeOnDrop;
use zip32::{DiversifierIndex, Scope};

use crate::{ClueKey, Keys, Pool};

/// Where an output is on the chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) pool: Pool,
    pub(crate) height: BlockHeight,
    pub(crate) txid: TxId,
    /// Among its transaction's outputs in that pool.
    pub(crate) index: u32,
    /// In the pool's tree.
    pub(crate) position: u64,
}

#[derive(Clone, PartialEq, Eq, ZeroizeOnDrop)]
pub(crate) struct Note {
    #[zeroize(skip)]
    pub(crate) place: Place,
    pub(crate) commitment: [u8; 32],
    /// Change goes to the internal address.
    #[zeroize(skip)]
    pub(crate) scope: Scope,
    /// Zero for change.
    #[zeroize(skip)]
    pub(crate) address_index: DiversifierIndex,
    /// The raw address.
    pub(crate) recipient: [u8; 43],
    #[zeroize(skip)]
    pub(crate) value: Zatoshis,
    /// Zero for Sapling.
    pub(crate) rho: [u8; 32],
    /// Or rcm, for a Sapling note from before ZIP 212.
    pub(crate) rseed: [u8; 32],
    pub(crate) before_zip212: bool,
    /// Without its trailing zeros. `None` while it is unknown.
    pub(crate) memo: Option<Vec<u8>>,
}

impl Note {
    /// Whether it is to one of the account's addresses, and so not change.
    pub(crate) fn is_payment(&self) -> bool {
        self.scope == Scope::External
    }

    /// By block, then pool, then position: the same however the notes were found.
    pub(crate) fn chain_order(&self) -> (BlockHeight, Pool, u64) {
        (self.place.height, self.place.pool, self.place.position)
    }

    /// Whether this is the hash of the clue that a sender of this note makes. A Sapling receiver is in
    /// addresses with either of two keys. Both are tried, so the time does not show which.
    pub(crate) fn has_clue(&self, keys: &Keys, hash: &[u8; 32]) -> bool {
        let is_from = |key: ClueKey| key.clue(&self.rseed).hash().ct_eq(hash);
        let mut matches = is_from(keys.clue_key(&self.address_index));
        if self.place.pool == Pool::Sapling {
            matches |= is_from(keys.sapling_clue_key(&self.recipient));
        }
        matches.into()
    }

    /// The note of an Orchard or Ironwood action.
    pub(crate) fn to_orchard(&self) -> Option<orchard::Note> {
        let version = match self.place.pool {
            Pool::Orchard => NoteVersion::V2,
            Pool::Ironwood => NoteVersion::V3,
            _ => return None,
        };
        let rho = Rho::from_bytes(&self.rho).into_option()?;
        orchard::Note::from_parts(
            orchard::Address::from_raw_address_bytes(&self.recipient).into_option()?,
            orchard::value::NoteValue::from_raw(self.value.into()),
            rho,
            RandomSeed::from_bytes(self.rseed, &rho).into_option()?,
            version,
        )
        .into_option()
    }

    pub(crate) fn to_sapling(&self) -> Option<sapling::Note> {
        if self.place.pool != Pool::Sapling {
            return None;
        }
        let rseed = if self.before_zip212 {
            sapling::Rseed::BeforeZip212(jubjub::Fr::from_bytes(&self.rseed).into_option()?)
        } else {
            sapling::Rseed::AfterZip212(self.rseed)
        };
        let value = sapling::value::NoteValue::from_raw(self.value.into());
        let recipient = sapling::PaymentAddress::from_bytes(&self.recipient)?;
        Some(sapling::Note::from_parts(recipient, value, rseed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Network;

    #[test]
    fn only_a_sapling_note_can_have_the_clue_of_its_receivers_own_key() {
        let keys = Keys::from_seed(&[1; 32], Network::Main, 0).unwrap();
        let (address_index, address) = keys.sapling().unwrap().find_address(0u32).unwrap();
        let note = |pool| Note {
            place: Place { pool, height: 1.into(), txid: TxId::NULL, index: 0, position: 0 },
            commitment: [0; 32],
            scope: Scope::External,
            address_index,
            recipient: address.to_bytes(),
            value: Zatoshis::ZERO,
            rho: [0; 32],
            rseed: [2; 32],
            before_zip212: false,
            memo: None,
        };
        let hashes = [
            keys.clue_key(&address_index).clue(&[2; 32]).hash(),
            keys.sapling_clue_key(&address.to_bytes()).clue(&[2; 32]).hash(),
            keys.sapling_clue_key(&address.to_bytes()).clue(&[3; 32]).hash(),
        ];
        let accepted = |pool| hashes.map(|hash| note(pool).has_clue(&keys, &hash));
        assert_eq!(accepted(Pool::Sapling), [true, true, false]);
        assert_eq!(accepted(Pool::Ironwood), [true, false, false]);
    }
}
