use crate::{Pool, Result, protocol::wire::Reader};

/// Where a transaction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// Its block.
    pub height: u32,
    /// The detector's number for its first record.
    pub first_record: u64,
    /// How many records it has.
    pub records: u16,
}

impl Site {
    /// The size of a site: its fields in order, little-endian, with six bytes for the second.
    pub const BYTES: usize = 4 + 6 + 2;

    /// Encodes the site.
    #[cfg(feature = "internals")]
    pub fn to_bytes(&self) -> Vec<u8> {
        let first_record = &self.first_record.to_le_bytes()[..6];
        [&self.height.to_le_bytes(), first_record, &self.records.to_le_bytes()].concat()
    }

    pub(crate) fn read(reader: &mut Reader) -> Result<Self> {
        let (height, rest) = (reader.u32()?, reader.u64()?);
        Ok(Self { height, first_record: rest % (1 << 48), records: (rest >> 48) as u16 })
    }
}

/// A nullifier, and the transaction that revealed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spend {
    /// The pool of the note that it spends.
    pub pool: Pool,
    /// The nullifier.
    pub nullifier: [u8; 32],
    /// The transaction.
    pub site: Site,
}

impl Spend {
    /// The size of a spend: its keyword, then its site.
    pub const BYTES: usize = 33 + Site::BYTES;

    /// What a nullifier is looked up by.
    pub fn keyword(pool: Pool, nullifier: &[u8; 32]) -> Vec<u8> {
        [&[pool as u8][..], nullifier].concat()
    }

    /// Encodes the spend.
    #[cfg(feature = "internals")]
    pub fn to_bytes(&self) -> Vec<u8> {
        [Self::keyword(self.pool, &self.nullifier), self.site.to_bytes()].concat()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (&pool, rest) = bytes.split_first()?;
        let mut reader = Reader::new(rest);
        let (pool, nullifier) = (Pool::from_byte(pool)?, reader.array().ok()?);
        Some(Self { pool, nullifier, site: Site::read(&mut reader).ok()? })
    }
}
