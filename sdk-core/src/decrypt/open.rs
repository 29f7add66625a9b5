//! Opens an output that passed the filter: parses its note, checks it against the output, and
//! derives its nullifier.
//!
//! The checks are those of the Zcash protocol's §4.20.2. They take as long when they fail, for the
//! sake of [Equal work] in the detector protocol draft.
//!
//! [Equal work]: zcash_omr_protocol::drafts::detector_protocol#equal-work

use orchard::note_encryption::{CompactAction, IronwoodDomain, OrchardDomain};
use sapling::note_encryption::{SaplingDomain, Zip212Enforcement};
use subtle::{Choice, ConstantTimeEq};
use zcash_note_encryption::Domain;
use zcash_omr_protocol::compact::Output;
use zcash_protocol::{
    consensus::{BlockHeight, NetworkUpgrade, ZIP212_GRACE_PERIOD},
    value::Zatoshis,
};
use zip32::{DiversifierIndex, Scope};

use super::{Decryptor, Trial};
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
    nullifier: Option<[u8; 32]>,
    is_valid: bool,
}

/// What an output's plaintext spells.
pub(crate) struct Parsed {
    /// Without its memo.
    pub(crate) note: Note,
    /// `None` with an incoming viewing key.
    pub(crate) nullifier: Option<[u8; 32]>,
    /// Whether the output's commitment and ephemeral key are that note's.
    pub(crate) is_valid: bool,
}

/// The steps of §4.20.2 after the symmetric decryption. Unlike `zcash_note_encryption`'s, they go on after a
/// check has failed: a detector could otherwise tell from the time saved whose key a false output was for.
fn parse<D: Domain<ExtractedCommitmentBytes: AsRef<[u8]>>>(
    domain: &D,
    ivk: &D::IncomingViewingKey,
    output: &Output,
    trial: &Trial,
) -> Option<(D::Note, D::Recipient, bool)> {
    let plaintext =
        D::parse_compact_note_plaintext_bytes(&trial.key.plaintext(&output.ciphertext)[..])?;
    let (note, address) = domain.parse_note_plaintext_without_memo_ivk(ivk, &plaintext)?;
    let has_commitment =
        D::ExtractedCommitmentBytes::from(&D::cmstar(&note)).as_ref().ct_eq(&output.commitment);
    let has_ephemeral_key = match D::derive_esk(&note) {
        Some(esk) => D::epk_bytes(&D::ka_derive_public(&note, &esk)).0.ct_eq(&output.ephemeral_key),
        // Before ZIP 212, a note does not give its esk.
        None => Choice::from(1),
    };
    Some((note, address, (has_commitment & has_ephemeral_key).into()))
}

impl Decryptor {
    /// Opens an output that passed the filter. It either gives `None` at once, for fields that spell no
    /// note, or takes the same time whether the note is valid or not.
    pub(crate) fn open(&self, place: Place, output: &Output, trial: &Trial) -> Option<Parsed> {
        let (value, scope) = (Zatoshis::from_u64(trial.value).ok()?, trial.scope);
        let plaintext = match place.pool {
            Pool::Sapling => self.open_sapling(output, trial, place)?,
            pool => self.open_action(output, trial, pool)?,
        };
        let note = Note {
            place,
            commitment: output.commitment,
            scope,
            address_index: match scope {
                Scope::External => plaintext.address_index?,
                Scope::Internal => DiversifierIndex::default(),
            },
            recipient: plaintext.recipient,
            value,
            rho: output.nullifier,
            rseed: plaintext.rseed,
            before_zip212: plaintext.before_zip212,
            memo: None,
        };
        let is_valid = plaintext.is_valid && plaintext.value == trial.value;
        Some(Parsed { note, nullifier: plaintext.nullifier, is_valid })
    }

    fn open_action(&self, output: &Output, trial: &Trial, pool: Pool) -> Option<Plaintext> {
        let action = compact_action(output)?;
        let ivk = self.orchard.get(usize::from(trial.scope == Scope::Internal))?;
        let (note, address, is_valid) = if pool == Pool::Orchard {
            parse(&OrchardDomain::for_compact_action(&action), ivk, output, trial)
        } else {
            parse(&IronwoodDomain::for_compact_action(&action), ivk, output, trial)
        }?;
        let recipient = address.to_raw_address_bytes();
        Some(Plaintext {
            recipient,
            address_index: self.keys.orchard_index(&recipient),
            value: note.value().inner(),
            rseed: *note.rseed().as_bytes(),
            before_zip212: false,
            nullifier: self.orchard_full.as_ref().map(|key| note.nullifier(key).to_bytes()),
            is_valid,
        })
    }

    fn open_sapling(&self, output: &Output, trial: &Trial, place: Place) -> Option<Plaintext> {
        let domain = SaplingDomain::new(zip212(self.keys.network(), place.height));
        let ivk = self.sapling.get(usize::from(trial.scope == Scope::Internal))?;
        let (note, address, is_valid) = parse(&domain, ivk, output, trial)?;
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
            nullifier: (self.sapling_full.as_ref())
                .map(|key| note.nf(&key.to_nk(trial.scope), place.position).0),
            is_valid,
        })
    }
}

pub(super) fn compact_action(output: &Output) -> Option<CompactAction> {
    Some(CompactAction::from_parts(
        orchard::note::Nullifier::from_bytes(&output.nullifier).into_option()?,
        orchard::note::ExtractedNoteCommitment::from_bytes(&output.commitment).into_option()?,
        output.ephemeral_key.into(),
        output.ciphertext,
    ))
}

/// Which Sapling note plaintexts are valid at `height`.
fn zip212(network: Network, height: BlockHeight) -> Zip212Enforcement {
    match network.activation_height(NetworkUpgrade::Canopy) {
        Some(canopy) if height < canopy => Zip212Enforcement::Off,
        Some(canopy) if height < canopy + ZIP212_GRACE_PERIOD => Zip212Enforcement::GracePeriod,
        _ => Zip212Enforcement::On,
    }
}
