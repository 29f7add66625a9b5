//! The three exchanges of an evaluation: the transfers that each takes, and its sizes.

use omr_ring::bits::packed_len;

use crate::spring::{INPUT_BITS, N};

/// The bits of a residue modulo 257.
pub(crate) const RESIDUE_BITS: usize = 9;
/// The bits of a unit less one.
pub(crate) const UNIT_BITS: usize = 8;
/// The 32-bit words that hold one bit for each residue. The last has a single bit.
pub(crate) const TABLE_WORDS: usize = 9;

/// One exchange. The client sends a correction bit for each transfer, and the server a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Its first transfer, among those of one evaluation.
    pub(crate) first: usize,
    pub(crate) transfers: usize,
    /// The size of the server's message, for each input.
    pub reply_bytes: usize,
}

impl Step {
    /// The size of the client's message, for each input.
    pub const fn request_bytes(&self) -> usize {
        self.transfers / 8
    }

    const fn then(&self, transfers: usize, reply_bytes: usize) -> Self {
        Self { first: self.first + self.transfers, transfers, reply_bytes }
    }

    /// The number of its first transfer for input number `input`.
    pub(crate) const fn start(&self, input: usize) -> usize {
        input * TRANSFERS + self.first
    }
}

pub(crate) const SUBSET_SUM: Step =
    Step { first: 0, transfers: INPUT_BITS, reply_bytes: INPUT_BITS * N };
pub(crate) const OLE: Step =
    SUBSET_SUM.then(N * UNIT_BITS, packed_len(N * UNIT_BITS, RESIDUE_BITS as u32));
/// The reply is each coefficient's table but for its last bit, all those last bits, and BCH(d).
pub(crate) const ROUNDING: Step = OLE.then(N * RESIDUE_BITS, N * 32 + N / 8 + 8);
/// The transfers of one evaluation.
pub(crate) const TRANSFERS: usize = ROUNDING.first + ROUNDING.transfers;

/// The blinded subset sum, the OLE, and the oblivious rounding with the BCH code.
pub const STEPS: [Step; 3] = [SUBSET_SUM, OLE, ROUNDING];
