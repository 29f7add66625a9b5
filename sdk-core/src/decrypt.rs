//! From records to notes, and from notes to nullifiers.

use orchard::note_encryption::{CompactAction, IronwoodDomain};
use sapling::note_encryption::{SaplingDomain, Zip212Enforcement};
use zcash_note_encryption::{
    Domain, EphemeralKeyBytes, ShieldedOutput, batch, note_bytes::NoteBytesData,
};
use zcash_protocol::consensus::{
    MAIN_NETWORK, NetworkUpgrade, Parameters, TEST_NETWORK, ZIP212_GRACE_PERIOD,
};
use zip32::{DiversifierIndex, Scope};

use crate::{Keys, Network, Pool, note::Note, record::Record};

/// Outputs are trial-decrypted this many at a time, which shares field inversions between them.
const BATCH: usize = 256;

/// Either pool's output, as `zcash_note_encryption` wants it.
pub(crate) struct Output<C> {
    pub(crate) commitment: C,
    pub(crate) ephemeral_key: [u8; 32],
    pub(crate) ciphertext: NoteBytesData<580>,
}

impl<C> Output<C> {
    fn new(commitment: C, record: &Record) -> Self {
        Self {
            commitment,
            ephemeral_key: record.ephemeral_key,
            ciphertext: NoteBytesData(record.ciphertext),
        }
    }

    fn compact(&self) -> [u8; 52] {
        *self.ciphertext.0.first_chunk().expect("the note comes before the memo")
    }
}

impl Output<orchard::note::ExtractedNoteCommitment> {
    /// The domain of the action that has this output and this nullifier.
    pub(crate) fn domain(&self, nullifier: &[u8; 32]) -> Option<IronwoodDomain> {
        let nullifier = orchard::note::Nullifier::from_bytes(nullifier).into_option()?;
        let action = CompactAction::from_parts(
            nullifier,
            self.commitment,
            self.ephemeral_key.into(),
            self.compact(),
        );
        Some(IronwoodDomain::for_compact_action(&action))
    }
}

impl<D> ShieldedOutput<D> for Output<D::ExtractedCommitment>
where
    D: Domain<
            NoteCiphertextBytes = NoteBytesData<580>,
            CompactNoteCiphertextBytes = NoteBytesData<52>,
        >,
{
    fn ephemeral_key(&self) -> EphemeralKeyBytes {
        self.ephemeral_key.into()
    }

    fn cmstar(&self) -> &D::ExtractedCommitment {
        &self.commitment
    }

    fn enc_ciphertext(&self) -> Option<&NoteBytesData<580>> {
        Some(&self.ciphertext)
    }

    fn enc_ciphertext_compact(&self) -> NoteBytesData<52> {
        NoteBytesData(self.compact())
    }
}

/// Decrypts records with an account's external keys, and with its internal ones if it has them.
pub(crate) struct Decryptor<'a> {
    keys: &'a Keys,
    orchard: Vec<orchard::keys::PreparedIncomingViewingKey>,
    sapling: Vec<sapling::keys::PreparedIncomingViewingKey>,
    orchard_full: Option<orchard::keys::FullViewingKey>,
    sapling_full: Option<sapling::zip32::DiversifiableFullViewingKey>,
}

impl<'a> Decryptor<'a> {
    pub(crate) fn new(keys: &'a Keys) -> Self {
        let (orchard_full, sapling_full) = (keys.orchard_full(), keys.sapling_full());
        let internal = orchard_full.iter().map(|key| key.to_ivk(Scope::Internal));
        let orchard = keys.orchard().into_iter().chain(internal).map(|key| key.prepare()).collect();
        let internal = (sapling_full.iter()).map(|key| {
            sapling::keys::PreparedIncomingViewingKey::new(&key.to_ivk(Scope::Internal))
        });
        let sapling = keys.sapling().map(|key| key.prepare()).into_iter().chain(internal).collect();
        Self { keys, orchard, sapling, orchard_full, sapling_full }
    }

    pub(crate) fn decrypt(&self, record: &Record) -> Option<Note> {
        self.decrypt_all(std::slice::from_ref(record)).pop()
    }

    /// The notes among `records`: batch by batch, Sapling's and then Ironwood's.
    pub(crate) fn decrypt_all(&self, records: &[Record]) -> Vec<Note> {
        records
            .chunks(BATCH)
            .flat_map(|records| [self.sapling(records), self.ironwood(records)])
            .flatten()
            .collect()
    }

    /// The note's nullifier, unless the keys are only incoming ones.
    pub(crate) fn nullifier(&self, note: &Note) -> Option<[u8; 32]> {
        if note.ironwood {
            let key = self.orchard_full.as_ref()?;
            return Some(note.to_ironwood()?.nullifier(key).to_bytes());
        }
        let scope = if note.change { Scope::Internal } else { Scope::External };
        let key = self.sapling_full.as_ref()?.to_nk(scope);
        Some(note.to_sapling()?.nf(&key, note.position).0)
    }

    fn ironwood(&self, records: &[Record]) -> Vec<Note> {
        let parse = |record: &Record| {
            let commitment = orchard::note::ExtractedNoteCommitment::from_bytes(&record.commitment)
                .into_option()?;
            let output = Output::new(commitment, record);
            Some((output.domain(&record.nullifier)?, output))
        };
        let (records, outputs) = parse_pool(records, Pool::Ironwood, parse);
        let results = batch::try_note_decryption(&self.orchard, &outputs);
        let found = records.into_iter().zip(results).filter_map(|(record, result)| {
            let ((note, address, memo), key) = result?;
            let recipient = address.to_raw_address_bytes();
            let index = if key == 0 { Some(self.keys.orchard_index(&recipient)?) } else { None };
            Some(new_note(
                record,
                index,
                recipient,
                note.value().inner(),
                *note.rseed().as_bytes(),
                &memo,
            ))
        });
        found.collect()
    }

    fn sapling(&self, records: &[Record]) -> Vec<Note> {
        let parse = |record: &Record| {
            let commitment = sapling::note::ExtractedNoteCommitment::from_bytes(&record.commitment)
                .into_option()?;
            Some((
                SaplingDomain::new(zip212(self.keys.network(), record.height)),
                Output::new(commitment, record),
            ))
        };
        let (records, outputs) = parse_pool(records, Pool::Sapling, parse);
        let results = batch::try_note_decryption(&self.sapling, &outputs);
        let found = records.into_iter().zip(results).filter_map(|(record, result)| {
            let ((note, address, memo), key) = result?;
            let (rseed, before_zip212) = match note.rseed() {
                sapling::Rseed::AfterZip212(rseed) => (*rseed, false),
                sapling::Rseed::BeforeZip212(rcm) => (rcm.to_bytes(), true),
            };
            let recipient = address.to_bytes();
            let index = if key == 0 { Some(self.keys.sapling_index(&recipient)?) } else { None };
            let mut found = new_note(record, index, recipient, note.value().inner(), rseed, &memo);
            found.before_zip212 = before_zip212;
            Some(found)
        });
        found.collect()
    }
}

fn parse_pool<T>(
    records: &[Record],
    pool: Pool,
    parse: impl Fn(&Record) -> Option<T>,
) -> (Vec<&Record>, Vec<T>) {
    records
        .iter()
        .filter(|record| record.pool == pool)
        .filter_map(|record| Some((record, parse(record)?)))
        .unzip()
}

/// The note of a record. Change has no `address` index.
fn new_note(
    record: &Record,
    address: Option<DiversifierIndex>,
    recipient: [u8; 43],
    value: u64,
    rseed: [u8; 32],
    memo: &[u8; 512],
) -> Note {
    let length = memo.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Note {
        ironwood: record.pool == Pool::Ironwood,
        height: record.height,
        txid: record.txid,
        index: record.index,
        position: record.position,
        change: address.is_none(),
        diversifier_index: *address.unwrap_or_default().as_bytes(),
        recipient: recipient.to_vec(),
        value,
        rho: record.nullifier,
        rseed,
        before_zip212: false,
        commitment: record.commitment,
        memo: memo[..length].to_vec(),
    }
}

/// Which Sapling note plaintexts are valid at `height`.
fn zip212(network: Network, height: u32) -> Zip212Enforcement {
    let canopy = match network {
        Network::Main => MAIN_NETWORK.activation_height(NetworkUpgrade::Canopy),
        Network::Test => TEST_NETWORK.activation_height(NetworkUpgrade::Canopy),
        Network::Regtest => None,
    };
    match canopy.map(u32::from) {
        Some(canopy) if height < canopy => Zip212Enforcement::Off,
        Some(canopy) if height < canopy + ZIP212_GRACE_PERIOD => Zip212Enforcement::GracePeriod,
        _ => Zip212Enforcement::On,
    }
}
