//! Note decryption, and the payments that it gives.

use std::fmt;

use orchard::note_encryption::{CompactAction, IronwoodDomain};
use sapling::note_encryption::{SaplingDomain, Zip212Enforcement};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use zcash_note_encryption::{
    Domain, EphemeralKeyBytes, ShieldedOutput, batch, note_bytes::NoteBytesData,
};
use zcash_protocol::consensus::{
    MAIN_NETWORK, NetworkUpgrade, Parameters, TEST_NETWORK, ZIP212_GRACE_PERIOD,
};
use zeroize::{Zeroize, ZeroizeOnDrop};
use zip32::DiversifierIndex;

use crate::{Keys, Memo, Network, Pool, record::Record};

/// Outputs are trial-decrypted this many at a time, which shares field inversions between them.
const BATCH: usize = 256;

/// A decrypted note and its place. The fields are part of the saved state's format.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, Zeroize, ZeroizeOnDrop)]
pub(crate) struct Note {
    ironwood: bool,
    pub(crate) height: u32,
    txid: [u8; 32],
    index: u32,
    position: u64,
    diversifier_index: [u8; 11],
    value: u64,
    /// Zero for Sapling.
    rho: [u8; 32],
    /// Or rcm, for a Sapling note from before ZIP 212.
    rseed: [u8; 32],
    before_zip212: bool,
    /// Without its trailing zeros.
    memo: Vec<u8>,
}

impl Note {
    /// Whether a stored note could have been decrypted.
    pub(crate) fn is_sound(&self) -> bool {
        self.memo.len() <= 512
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
}

/// A payment to the account. `Debug` shows only where it is.
#[derive(Clone, PartialEq, Eq)]
pub struct Payment(pub(crate) Note);

impl Payment {
    /// The pool that holds the note.
    pub fn pool(&self) -> Pool {
        if self.0.ironwood { Pool::Ironwood } else { Pool::Sapling }
    }

    /// The height of its block.
    pub fn height(&self) -> u32 {
        self.0.height
    }

    /// The transaction id in hex, as explorers and nodes show it. With [`Self::pool`] and
    /// [`Self::index`] it identifies the payment. Asking a server for it undoes the privacy.
    pub fn txid(&self) -> String {
        crate::protocol::display_hash(&self.0.txid)
    }

    /// The output's place among its transaction's outputs in that pool.
    pub fn index(&self) -> u32 {
        self.0.index
    }

    /// The note's place in the pool's commitment tree.
    pub fn position(&self) -> u64 {
        self.0.position
    }

    /// The amount in zatoshis.
    pub fn amount(&self) -> u64 {
        self.0.value
    }

    /// The memo.
    pub fn memo(&self) -> Memo {
        Memo::from_bytes(&self.0.memo).expect("a decrypted memo has at most 512 bytes")
    }

    /// The diversifier index of the address that was paid.
    pub fn address_index(&self) -> u128 {
        DiversifierIndex::from(self.0.diversifier_index).into()
    }
}

impl fmt::Debug for Payment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Payment")
            .field("pool", &self.pool())
            .field("height", &self.height())
            .finish_non_exhaustive()
    }
}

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

/// Decrypts records with an account's external keys.
pub(crate) struct Decryptor<'a> {
    keys: &'a Keys,
    orchard: Option<orchard::keys::PreparedIncomingViewingKey>,
    sapling: Option<sapling::keys::PreparedIncomingViewingKey>,
}

impl<'a> Decryptor<'a> {
    pub(crate) fn new(keys: &'a Keys) -> Self {
        Self {
            keys,
            orchard: keys.orchard().map(|key| key.prepare()),
            sapling: keys.sapling().map(|key| key.prepare()),
        }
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

    fn ironwood(&self, records: &[Record]) -> Vec<Note> {
        let parse = |record: &Record| {
            let commitment = orchard::note::ExtractedNoteCommitment::from_bytes(&record.commitment)
                .into_option()?;
            let output = Output::new(commitment, record);
            Some((output.domain(&record.nullifier)?, output))
        };
        let (records, outputs) = parse_pool(records, Pool::Ironwood, parse);
        let results = batch::try_note_decryption(self.orchard.as_slice(), &outputs);
        let found = records.into_iter().zip(results).filter_map(|(record, result)| {
            let ((note, address, memo), _) = result?;
            let index = self.keys.orchard_index(&address.to_raw_address_bytes())?;
            Some(new_note(record, index, note.value().inner(), *note.rseed().as_bytes(), &memo))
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
        let results = batch::try_note_decryption(self.sapling.as_slice(), &outputs);
        let found = records.into_iter().zip(results).filter_map(|(record, result)| {
            let ((note, address, memo), _) = result?;
            let (rseed, before_zip212) = match note.rseed() {
                sapling::Rseed::AfterZip212(rseed) => (*rseed, false),
                sapling::Rseed::BeforeZip212(rcm) => (rcm.to_bytes(), true),
            };
            let mut found = new_note(
                record,
                self.keys.sapling_index(&address.to_bytes())?,
                note.value().inner(),
                rseed,
                &memo,
            );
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

fn new_note(
    record: &Record,
    address: DiversifierIndex,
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
        diversifier_index: *address.as_bytes(),
        value,
        rho: record.nullifier,
        rseed,
        before_zip212: false,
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
