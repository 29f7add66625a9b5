//! Recovers the recipient, amount and memo of an output that the account sent, with its outgoing
//! viewing keys.
//!
//! This is the Zcash protocol's §4.20.3, applied to a detail as [Records, details and rows] in the
//! detector protocol draft defines it.
//!
//! [Records, details and rows]: zcash_omr_protocol::drafts::detector_protocol#records-details-and-rows

use orchard::note_encryption::{IronwoodDomain, OrchardDomain};
use sapling::note_encryption::{SaplingDomain, Zip212Enforcement};
use zcash_address::{
    ToAddress, ZcashAddress,
    unified::{self, Encoding, Receiver, Revision, Uitem},
};
use zcash_note_encryption::{
    Domain, EphemeralKeyBytes, ShieldedOutput, note_bytes::NoteBytes, try_output_recovery_with_ovk,
};
use zcash_omr_protocol::Detail;
use zcash_protocol::memo::MemoBytes;
use zip32::Scope;

use super::{Decryptor, open::compact_action};
use crate::{Memo, Pool, Recipient};

/// An output as `zcash_note_encryption` takes it.
struct Output<D: Domain> {
    ephemeral_key: [u8; 32],
    commitment: D::ExtractedCommitment,
    ciphertext: D::NoteCiphertextBytes,
}

impl<D: Domain> ShieldedOutput<D> for Output<D> {
    fn ephemeral_key(&self) -> EphemeralKeyBytes {
        self.ephemeral_key.into()
    }

    fn cmstar(&self) -> &D::ExtractedCommitment {
        &self.commitment
    }

    fn enc_ciphertext(&self) -> Option<&D::NoteCiphertextBytes> {
        Some(&self.ciphertext)
    }

    fn enc_ciphertext_compact(&self) -> D::CompactNoteCiphertextBytes {
        D::CompactNoteCiphertextBytes::from_slice(&self.ciphertext.as_ref()[..52])
            .expect("the note comes before the memo")
    }
}

fn recover<D: Domain>(
    domain: &D,
    key: &D::OutgoingViewingKey,
    Detail { record, out_ciphertext, .. }: &Detail,
    commitment: D::ExtractedCommitment,
    value_commitment: &D::ValueCommitment,
) -> Option<(D::Note, D::Recipient, D::Memo)> {
    let ciphertext = D::NoteCiphertextBytes::from_slice(&record.ciphertext)?;
    let output = Output::<D> { ephemeral_key: record.ephemeral_key, commitment, ciphertext };
    try_output_recovery_with_ovk(domain, key, &output, value_commitment, out_ciphertext)
}

impl Decryptor {
    /// Whom an output pays, if the account sent it. ZIP 316 has a sender use the key of the pool that it
    /// spends from, so each of the account's keys is tried on every pool's outputs.
    pub(crate) fn recover(&self, detail: &Detail) -> Option<Recipient> {
        let orchard = self.orchard_full.iter().map(|key| *key.to_ovk(Scope::External).as_ref());
        let sapling = self.sapling_full.iter().map(|key| key.to_ovk(Scope::External).0);
        let (address, amount, memo) =
            orchard.chain(sapling).find_map(|key| match detail.record.pool {
                Pool::Sapling => self.recover_sapling(key, detail),
                _ => self.recover_action(key, detail),
            })?;
        let memo = Memo::from_bytes(&memo).ok().filter(|memo| memo.0 != MemoBytes::empty());
        Some(Recipient { address: address.encode(), amount, memo })
    }

    fn recover_action(
        &self,
        key: [u8; 32],
        detail: &Detail,
    ) -> Option<(ZcashAddress, u64, [u8; 512])> {
        let (key, action) = (key.into(), compact_action(&detail.record.compact())?);
        let cv =
            orchard::value::ValueCommitment::from_bytes(&detail.value_commitment).into_option()?;
        let (note, to, memo) = if detail.record.pool == Pool::Orchard {
            recover(&OrchardDomain::for_compact_action(&action), &key, detail, action.cmx(), &cv)
        } else {
            recover(&IronwoodDomain::for_compact_action(&action), &key, detail, action.cmx(), &cv)
        }?;
        let receiver = Uitem::Data(Receiver::Orchard(to.to_raw_address_bytes()));
        let address = unified::Address::try_from_items(Revision::R0, vec![receiver]).ok()?;
        let address = ZcashAddress::from_unified(self.keys.network().into(), address);
        Some((address, note.value().inner(), memo))
    }

    fn recover_sapling(
        &self,
        key: [u8; 32],
        detail: &Detail,
    ) -> Option<(ZcashAddress, u64, [u8; 512])> {
        let cmu = sapling::note::ExtractedNoteCommitment::from_bytes(&detail.record.commitment);
        let cv =
            sapling::value::ValueCommitment::from_bytes_not_small_order(&detail.value_commitment);
        // The account made the note, so either of its formats will do.
        let domain = SaplingDomain::new(Zip212Enforcement::GracePeriod);
        let key = sapling::keys::OutgoingViewingKey(key);
        let (note, to, memo) =
            recover(&domain, &key, detail, cmu.into_option()?, &cv.into_option()?)?;
        let address = ZcashAddress::from_sapling(self.keys.network().into(), to.to_bytes());
        Some((address, note.value().inner(), memo))
    }
}
