//! Opening an output that passed the filter, and a note's nullifier.

use orchard::note_encryption::{CompactAction, IronwoodDomain, OrchardDomain};
use sapling::note_encryption::{
    CompactOutputDescription, Zip212Enforcement, try_sapling_compact_note_decryption,
};
use zcash_note_encryption::try_compact_note_decryption;
use zcash_omr_protocol::compact::Output;
use zcash_protocol::{
    consensus::{BlockHeight, NetworkUpgrade, ZIP212_GRACE_PERIOD},
    value::Zatoshis,
};
use zip32::{DiversifierIndex, Scope};

use super::Decryptor;
use crate::{
    Network, Pool,
    note::{Note, Place},
};

/// What the pools' note types have in common.
struct Plaintext {
    recipient: [u8; 43],
    /// `None` for an internal address.
    address_index: Option<DiversifierIndex>,
    value: u64,
    rseed: [u8; 32],
    before_zip212: bool,
}

impl Decryptor {
    /// The note in an output, without its memo, if it is a valid one under the key of this scope.
    pub(crate) fn open(&self, place: Place, output: &Output, scope: Scope) -> Option<Note> {
        let key = usize::from(scope == Scope::Internal);
        let plaintext = match place.pool {
            Pool::Sapling => self.open_sapling(key, output, place.height)?,
            pool => self.open_action(key, output, pool)?,
        };
        Some(Note {
            place,
            commitment: output.commitment,
            scope,
            address_index: match scope {
                Scope::External => plaintext.address_index?,
                Scope::Internal => DiversifierIndex::default(),
            },
            recipient: plaintext.recipient,
            value: Zatoshis::from_u64(plaintext.value).ok()?,
            rho: output.nullifier,
            rseed: plaintext.rseed,
            before_zip212: plaintext.before_zip212,
            memo: None,
        })
    }

    /// The note's nullifier, unless the keys are only incoming ones.
    pub(crate) fn nullifier(&self, note: &Note) -> Option<[u8; 32]> {
        if note.place.pool == Pool::Sapling {
            let key = self.sapling_full.as_ref()?.to_nk(note.scope);
            return Some(note.to_sapling()?.nf(&key, note.place.position).0);
        }
        let key = self.orchard_full.as_ref()?;
        Some(note.to_orchard()?.nullifier(key).to_bytes())
    }

    fn open_action(&self, key: usize, output: &Output, pool: Pool) -> Option<Plaintext> {
        let action = CompactAction::from_parts(
            orchard::note::Nullifier::from_bytes(&output.nullifier).into_option()?,
            orchard::note::ExtractedNoteCommitment::from_bytes(&output.commitment).into_option()?,
            output.ephemeral_key.into(),
            output.ciphertext,
        );
        let ivk = self.orchard.get(key)?;
        let (note, address) = if pool == Pool::Orchard {
            try_compact_note_decryption(&OrchardDomain::for_compact_action(&action), ivk, &action)
        } else {
            try_compact_note_decryption(&IronwoodDomain::for_compact_action(&action), ivk, &action)
        }?;
        let recipient = address.to_raw_address_bytes();
        Some(Plaintext {
            recipient,
            address_index: self.keys.orchard_index(&recipient),
            value: note.value().inner(),
            rseed: *note.rseed().as_bytes(),
            before_zip212: false,
        })
    }

    fn open_sapling(&self, key: usize, output: &Output, height: BlockHeight) -> Option<Plaintext> {
        let description = CompactOutputDescription {
            ephemeral_key: output.ephemeral_key.into(),
            cmu: sapling::note::ExtractedNoteCommitment::from_bytes(&output.commitment)
                .into_option()?,
            enc_ciphertext: output.ciphertext,
        };
        let enforcement = zip212(self.keys.network(), height);
        let (note, address) =
            try_sapling_compact_note_decryption(self.sapling.get(key)?, &description, enforcement)?;
        let (rseed, before_zip212) = match note.rseed() {
            sapling::Rseed::AfterZip212(rseed) => (*rseed, false),
            sapling::Rseed::BeforeZip212(rcm) => (rcm.to_bytes(), true),
        };
        let recipient = address.to_bytes();
        Some(Plaintext {
            recipient,
            address_index: self.keys.sapling_index(&recipient),
            value: note.value().inner(),
            rseed,
            before_zip212,
        })
    }
}

/// Which Sapling note plaintexts are valid at `height`.
fn zip212(network: Network, height: BlockHeight) -> Zip212Enforcement {
    match network.activation_height(NetworkUpgrade::Canopy) {
        Some(canopy) if height < canopy => Zip212Enforcement::Off,
        Some(canopy) if height < canopy + ZIP212_GRACE_PERIOD => Zip212Enforcement::GracePeriod,
        _ => Zip212Enforcement::On,
    }
}
