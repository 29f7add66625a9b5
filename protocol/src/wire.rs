//! Reads the fields of a binary message, and makes and checks the checksum that ends it, as in
//! [Messages] of the detector protocol draft.
//!
//! [Messages]: crate::drafts::detector_protocol#messages

use zcash_encoding::CompactSize;

use crate::{Result, error::error};

/// Reads little-endian fields from a message.
pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.arrays(1)?[0])
    }

    pub(crate) fn arrays<const N: usize>(&mut self, count: usize) -> Result<&'a [[u8; N]]> {
        let head = self.0.split_off(..count * N);
        Ok(head.ok_or_else(|| error!(Malformed, "the message is cut off"))?.as_chunks().0)
    }

    pub(crate) fn compact_size(&mut self) -> Result<u64> {
        CompactSize::read(&mut self.0)
            .map_err(|_| error!(Malformed, "a count in the message is malformed or cut off"))
    }

    /// Fails if any bytes are left.
    pub(crate) fn finish(self) -> Result<()> {
        match self.0.len() {
            0 => Ok(()),
            extra => Err(error!(Malformed, "the message has {extra} bytes too many")),
        }
    }

    pub(crate) fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub(crate) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(crate) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }
}

/// Appends the CRC-32 of `bytes`. It catches accidents, and needs no secret, so a wallet may act on
/// it without showing anything.
pub fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The bytes before the checksum that [`with_checksum`] appended, or `None` if it is wrong.
pub fn checked(bytes: &[u8]) -> Option<&[u8]> {
    let (content, checksum) = bytes.split_last_chunk()?;
    (crc32fast::hash(content) == u32::from_le_bytes(*checksum)).then_some(content)
}
