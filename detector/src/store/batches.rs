//! The rows in the constant digest's batches.

use omr::{compact::Clue, constant::Parameters};
use zcash_omr_protocol::Record;

use super::Store;
use crate::error::{Error, Result};

/// A full batch of rows.
pub(crate) struct Batch {
    /// See [`Store::seal`].
    pub(crate) seal: [u8; 32],
    rows: Vec<u8>,
}

impl Batch {
    fn rows(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.rows
            .chunks_exact(Clue::BYTES + Record::ENTRY_BYTES)
            .map(|row| row.split_at(Clue::BYTES))
    }

    /// The packed clues, end to end.
    pub(crate) fn clues(&self) -> Vec<u8> {
        self.rows().map(|(clue, _)| clue).collect::<Vec<_>>().concat()
    }

    pub(crate) fn entries(&self) -> Vec<&[u8]> {
        self.rows().map(|(_, entry)| entry).collect()
    }
}

impl Store {
    /// The rows in the blocks below `height`.
    pub(crate) fn rows_before(&self, height: u32) -> u64 {
        let chain = self.chain();
        chain.links[chain.links.partition_point(|link| link.mark.height < height).saturating_sub(1)]
            .mark
            .rows
    }

    /// The last block whose rows all lie in full batches.
    pub(crate) fn last_height_in_batches(&self, batch_rows: u64) -> u32 {
        let chain = self.chain();
        let full = chain.tip().mark.rows / batch_rows * batch_rows;
        chain.links[chain.links.partition_point(|link| link.mark.rows <= full) - 1].mark.height
    }

    /// The hash of the block that completed a batch, which commits to all of its rows.
    pub(crate) fn seal(&self, parameters: &Parameters, batch: u64) -> Option<[u8; 32]> {
        let (chain, end) = (self.chain(), (batch + 1) * parameters.batch_rows() as u64);
        chain
            .links
            .get(chain.links.partition_point(|link| link.mark.rows < end))
            .map(|link| link.mark.hash)
    }

    pub(crate) fn batch(&self, parameters: &Parameters, batch: u64) -> Result<Batch> {
        let (generation, size) = (self.chain().generation, parameters.batch_rows() as u64);
        let seal = self.seal(parameters, batch).ok_or(Error::ChainChanged)?;
        let rows = self.board.read_rows(batch * size..(batch + 1) * size);
        if self.chain().generation == generation {
            Ok(Batch { seal, rows: rows? })
        } else {
            Err(Error::ChainChanged)
        }
    }
}
