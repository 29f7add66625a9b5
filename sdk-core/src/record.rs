use crate::{Result, protocol::wire::Reader};

/// A shielded pool that takes payments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Pool {
    /// Sapling.
    Sapling = 2,
    /// Ironwood, where payments to Orchard receivers go.
    Ironwood = 4,
}

impl Pool {
    /// `sapling` or `ironwood`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sapling => "sapling",
            Self::Ironwood => "ironwood",
        }
    }

    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        [Self::Sapling, Self::Ironwood].into_iter().find(|&pool| pool as u8 == byte)
    }
}

/// One shielded output: where it is, and all that note decryption needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Its pool.
    pub pool: Pool,
    /// Its block.
    pub height: u32,
    /// Its transaction, in internal byte order.
    pub txid: [u8; 32],
    /// Its place among the transaction's outputs in that pool.
    pub index: u32,
    /// Its place in the pool's note commitment tree.
    pub position: u64,
    /// The action's nullifier, which is the note's ρ. Zero for Sapling.
    pub nullifier: [u8; 32],
    /// cmx or cmu.
    pub commitment: [u8; 32],
    /// epk.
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
    #[cfg(feature = "internals")]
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
