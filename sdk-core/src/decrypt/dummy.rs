//! Makes notes that are on no chain. A wallet opens them to fill up a batch, so that the time it
//! takes does not show how many real notes it found.
//!
//! These are the dummies of [Equal work] in the detector protocol draft.
//!
//! [Equal work]: zcash_omr_protocol::drafts::detector_protocol#equal-work

use orchard::{
    note::{ExtractedNoteCommitment, NoteVersion, RandomSeed, Rho},
    note_encryption::IronwoodDomain,
};
use sapling::note_encryption::SaplingDomain;
use zcash_note_encryption::{Domain, NoteEncryption};
use zcash_omr_protocol::{MAX_HEIGHT, compact::Output};
use zcash_protocol::TxId;

use super::{Decryptor, Trial};
use crate::{Pool, note::Place};

/// An output to the account itself, which has passed the filter.
pub(crate) struct Dummy {
    pub(crate) place: Place,
    pub(crate) output: Output,
    pub(crate) trial: Trial,
}

fn encrypt<D: Domain<Memo = [u8; 512]>>(note: D::Note, commitment: [u8; 32]) -> Output {
    let encryption = NoteEncryption::<D>::new(None, note, [0; 512]);
    let ciphertext = encryption.encrypt_note_plaintext();
    Output {
        nullifier: [0; 32],
        commitment,
        ephemeral_key: D::epk_bytes(encryption.epk()).0,
        ciphertext: *ciphertext.as_ref().first_chunk().expect("the note comes before the memo"),
    }
}

impl Decryptor {
    /// A dummy in Sapling, or else in Ironwood. Keys that lack the pool have none.
    pub(crate) fn dummy(&self, pool: Pool) -> Option<Dummy> {
        let (pool, output) = match pool {
            Pool::Sapling => (pool, self.sapling_dummy()?),
            _ => (Pool::Ironwood, self.ironwood_dummy()?),
        };
        let (height, txid) = (MAX_HEIGHT.into(), TxId::from_bytes([0; 32]));
        let place = Place { pool, height, txid, index: 0, position: 0 };
        let (_, trial) = self.try_outputs(pool, &[output]).into_iter().next()?;
        Some(Dummy { place, output, trial })
    }

    fn sapling_dummy(&self) -> Option<Output> {
        let (_, address) = self.keys.sapling()?.find_address(0u32)?;
        let value = sapling::value::NoteValue::from_raw(1);
        let note = sapling::Note::from_parts(address, value, sapling::Rseed::AfterZip212([1; 32]));
        let commitment = note.cmu().to_bytes();
        Some(encrypt::<SaplingDomain>(note, commitment))
    }

    fn ironwood_dummy(&self) -> Option<Output> {
        let rho = Rho::from_bytes(&[0; 32]).into_option()?;
        let note = orchard::Note::from_parts(
            self.keys.orchard()?.address_at(0u32),
            orchard::value::NoteValue::from_raw(1),
            rho,
            RandomSeed::from_bytes([1; 32], &rho).into_option()?,
            NoteVersion::V3,
        )
        .into_option()?;
        let commitment = ExtractedNoteCommitment::from(note.commitment()).to_bytes();
        Some(encrypt::<IronwoodDomain>(note, commitment))
    }
}
