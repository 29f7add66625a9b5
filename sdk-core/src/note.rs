use orchard::note::{NoteVersion, RandomSeed, Rho};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use zeroize::{Zeroize, ZeroizeOnDrop};

use crate::{Keys, Pool};

/// A decrypted note and its place. The fields are part of the saved state's format.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, Zeroize, ZeroizeOnDrop)]
pub(crate) struct Note {
    pub(crate) ironwood: bool,
    pub(crate) height: u32,
    pub(crate) txid: [u8; 32],
    pub(crate) index: u32,
    pub(crate) position: u64,
    /// Whether it is to the account's internal address.
    pub(crate) change: bool,
    /// Zero for change.
    pub(crate) diversifier_index: [u8; 11],
    /// The raw address: 43 bytes.
    pub(crate) recipient: Vec<u8>,
    pub(crate) value: u64,
    /// Zero for Sapling.
    pub(crate) rho: [u8; 32],
    /// Or rcm, for a Sapling note from before ZIP 212.
    pub(crate) rseed: [u8; 32],
    pub(crate) before_zip212: bool,
    pub(crate) commitment: [u8; 32],
    /// Without its trailing zeros.
    pub(crate) memo: Vec<u8>,
}

impl Note {
    /// Whether a stored note has fields of the right sizes.
    pub(crate) fn is_sound(&self) -> bool {
        self.memo.len() <= 512 && self.recipient.len() == 43
    }

    pub(crate) fn pool(&self) -> Pool {
        if self.ironwood { Pool::Ironwood } else { Pool::Sapling }
    }

    /// What identifies a payment, wherever it is mined.
    pub(crate) fn id(&self) -> ([u8; 32], bool, u32) {
        (self.txid, self.ironwood, self.index)
    }

    /// By block, then pool, then position: the same however the notes were found.
    pub(crate) fn chain_order(&self) -> (u32, bool, u64) {
        (self.height, self.ironwood, self.position)
    }

    /// Whether this is the hash of the one clue that a sender of this note makes.
    pub(crate) fn has_clue(&self, keys: &Keys, hash: &[u8]) -> bool {
        keys.clue_key(&self.diversifier_index.into()).clue(&self.rseed).hash().ct_eq(hash).into()
    }

    pub(crate) fn to_ironwood(&self) -> Option<orchard::Note> {
        let recipient = self.recipient.first_chunk().filter(|_| self.ironwood)?;
        let rho = Rho::from_bytes(&self.rho).into_option()?;
        orchard::Note::from_parts(
            orchard::Address::from_raw_address_bytes(recipient).into_option()?,
            orchard::value::NoteValue::from_raw(self.value),
            rho,
            RandomSeed::from_bytes(self.rseed, &rho).into_option()?,
            NoteVersion::V3,
        )
        .into_option()
    }

    pub(crate) fn to_sapling(&self) -> Option<sapling::Note> {
        let recipient = self.recipient.first_chunk().filter(|_| !self.ironwood)?;
        let rseed = match self.before_zip212 {
            true => {
                sapling::Rseed::BeforeZip212(jubjub::Fr::from_bytes(&self.rseed).into_option()?)
            }
            false => sapling::Rseed::AfterZip212(self.rseed),
        };
        let value = sapling::value::NoteValue::from_raw(self.value);
        Some(sapling::Note::from_parts(
            sapling::PaymentAddress::from_bytes(recipient)?,
            value,
            rseed,
        ))
    }
}
