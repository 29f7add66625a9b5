//! Whole outputs as a detector gives them, with the memo that a compact block leaves out.
//!
//! This implements [Records, details and rows] in the detector protocol draft.
//!
//! [Records, details and rows]: crate::drafts::detector_protocol#records-details-and-rows

use crate::{Pool, Result, compact, wire::Reader};

/// One shielded output: where it is, and all that note decryption needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Its pool.
    pub pool: Pool,
    /// The height of its block.
    pub height: u32,
    /// Its transaction's id, in internal byte order.
    pub txid: [u8; 32],
    /// Its place among the transaction's outputs in that pool.
    pub index: u32,
    /// Its place in the pool's note commitment tree.
    pub position: u64,
    /// The action's nullifier, which is the note's ρ. Zero for Sapling.
    pub nullifier: [u8; 32],
    /// The note commitment: cmx, or cmu in Sapling.
    pub commitment: [u8; 32],
    /// The sender's ephemeral public key, epk.
    pub ephemeral_key: [u8; 32],
    /// The note and its memo, encrypted.
    pub ciphertext: [u8; 580],
}

impl Record {
    /// The size of a record: its fields in order, integers little-endian.
    pub const BYTES: usize = 1 + 4 + 32 + 4 + 8 + 3 * 32 + 580;
    /// The size of what fetching a row gives: its record, then the hash of its clue. A blank row
    /// gives zeros.
    pub const ENTRY_BYTES: usize = Self::BYTES + 32;

    /// Encodes the record.
    pub fn to_bytes(&self) -> Vec<u8> {
        let place = [
            &[self.pool as u8][..],
            &self.height.to_le_bytes(),
            &self.txid,
            &self.index.to_le_bytes(),
        ];
        let output = [
            &self.position.to_le_bytes()[..],
            &self.nullifier,
            &self.commitment,
            &self.ephemeral_key,
            &self.ciphertext,
        ];
        [place.concat(), output.concat()].concat()
    }

    /// Reads a record from the start of `bytes`. A blank row's zeros are no record.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (&pool, rest) = bytes.split_first()?;
        Self::read(Pool::from_byte(pool)?, &mut Reader::new(rest)).ok()
    }

    /// What a compact block has of it.
    pub fn compact(&self) -> compact::Output {
        compact::Output {
            nullifier: self.nullifier,
            commitment: self.commitment,
            ephemeral_key: self.ephemeral_key,
            ciphertext: *self.ciphertext.first_chunk().expect("the note comes before the memo"),
        }
    }

    fn read(pool: Pool, reader: &mut Reader) -> Result<Self> {
        Ok(Self {
            pool,
            height: reader.u32()?,
            txid: reader.array()?,
            index: reader.u32()?,
            position: reader.u64()?,
            nullifier: reader.array()?,
            commitment: reader.array()?,
            ephemeral_key: reader.array()?,
            ciphertext: reader.array()?,
        })
    }
}

/// An output with all that its recipient needs for the memo, and its sender to recover the note.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Detail {
    /// The output.
    pub record: Record,
    /// The commitment to its value: cv, or an action's cv_net.
    pub value_commitment: [u8; 32],
    /// The note's keys, encrypted for the sender.
    pub out_ciphertext: [u8; 80],
}

impl Detail {
    /// The size of a detail: its fields in order.
    pub const BYTES: usize = Record::BYTES + 32 + 80;

    /// Encodes it.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.record.to_bytes()[..], &self.value_commitment, &self.out_ciphertext].concat()
    }

    /// Reads a detail from the start of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (record, rest) = bytes.split_at_checked(Record::BYTES)?;
        let (value_commitment, rest) = rest.split_first_chunk()?;
        Some(Self {
            record: Record::from_bytes(record)?,
            value_commitment: *value_commitment,
            out_ciphertext: *rest.first_chunk()?,
        })
    }
}
