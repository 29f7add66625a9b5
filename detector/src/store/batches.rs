//! The rows in the constant digest's batches.

use omr::constant::Parameters;
use zcash_omr_protocol::Record;

use super::Store;
use crate::error::{Error, Result};

/// A full batch of rows.
pub(crate) struct Batch {
    /// See [`Store::seal`].
    pub(crate) seal: [u8; 32],
    /// The packed clues, end to end.
    pub(crate) clues: Vec<u8>,
    entries: Vec<u8>,
}

impl Batch {
    pub(crate) fn entries(&self) -> Vec<&[u8]> {
        self.entries.chunks_exact(Record::ENTRY_BYTES).collect()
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
        let [clues, entries] = [&self.board.clues, &self.board.entries]
            .map(|table| table.read(batch * size..(batch + 1) * size));
        self.require_generation(generation)?;
        Ok(Batch { seal, clues: clues?, entries: entries? })
    }
}
