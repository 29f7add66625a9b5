//! Setup: from a run's entries to its plaintexts, and back.
//!
//! A run is stored in **blocks**. Each has the plaintexts of four chunks as interleaved 16-bit coefficients, and
//! then an offset for each. There are 65,537 residues, so the offset moves the coefficients' range past one that the
//! plaintext does not have. It is nearly always 0.

use omr_ring::fft::{Double, Vector};
use rayon::prelude::*;

use super::Server;
use crate::{
    PARAMETERS, RUN_ENTRIES,
    batch_code::Placement,
    layout::{self, CHUNK_BYTES, N, TAG_BYTES, tag},
};

pub(super) const BLOCK_CHUNKS: usize = Double::LANES;
/// The size of a block, in 16-bit words.
pub const BLOCK_WORDS: usize = (N + 1) * BLOCK_CHUNKS;

const T: i32 = PARAMETERS.plaintext as i32;
/// The bytes of each entry that a block holds.
const BLOCK_BYTES: usize = BLOCK_CHUNKS * CHUNK_BYTES;

/// The blocks of a run whose payloads have this size.
pub fn run_blocks(payload_bytes: usize) -> usize {
    layout::chunks(payload_bytes).div_ceil(BLOCK_CHUNKS)
}

/// A block's interleaved coefficients, and its offsets.
pub(super) fn split(block: &[i16]) -> (&[i16], [i16; BLOCK_CHUNKS]) {
    let (coefficients, offsets) = block.split_last_chunk().expect("a block ends with them");
    (coefficients, *offsets)
}

/// Writes a plaintext to one lane of a block. Its coefficients must be centred, or the noise would not fit.
fn store(residues: &[u32], block: &mut [i16], lane: usize) {
    let offset = (0..).find(|offset| !residues.contains(&(T as u32 / 2 + offset)));
    let offset = offset.expect("a plaintext has fewer coefficients than there are residues") as i32;
    let centred =
        residues.iter().map(|&x| x as i32 - offset).map(|x| if x > T / 2 { x - T } else { x });
    for (words, value) in block.chunks_exact_mut(BLOCK_CHUNKS).zip(centred.chain([offset])) {
        words[lane] = value as i16;
    }
}

impl Server {
    /// The place of each of a run's entries in a plaintext's transform.
    fn places(&self, run: u64) -> Vec<usize> {
        let placement = Placement::new(run);
        (0..RUN_ENTRIES).map(|offset| self.slot_order[placement.slot(offset, 0)] as usize).collect()
    }

    /// Run number `run` as [`run_blocks`] blocks of [`BLOCK_WORDS`]. `payloads` lie end to end, and entries past
    /// the last are zero.
    ///
    /// # Panics
    /// If there are too many payloads, or the last is cut off.
    pub fn encode(&self, run: u64, payload_bytes: usize, payloads: &[u8]) -> Vec<i16> {
        assert!(payloads.len() <= RUN_ENTRIES * payload_bytes);
        assert!(payloads.len().is_multiple_of(payload_bytes));
        let entry_bytes = run_blocks(payload_bytes) * BLOCK_BYTES;
        let mut entries = vec![0; RUN_ENTRIES * entry_bytes];
        entries.par_chunks_exact_mut(entry_bytes).enumerate().for_each(|(offset, entry)| {
            let (payload, rest) = entry.split_at_mut(payload_bytes);
            if let Some(given) = payloads.get(offset * payload_bytes..(offset + 1) * payload_bytes)
            {
                payload.copy_from_slice(given);
            }
            rest[..TAG_BYTES]
                .copy_from_slice(&tag(run * RUN_ENTRIES as u64 + offset as u64, payload));
        });

        let places = self.places(run);
        let mut blocks = vec![0; run_blocks(payload_bytes) * BLOCK_WORDS];
        blocks.par_chunks_exact_mut(BLOCK_WORDS).enumerate().for_each(|(number, block)| {
            let mut plaintexts = [[0; N]; BLOCK_CHUNKS];
            for (entry, &place) in entries.chunks_exact(entry_bytes).zip(&places) {
                let chunks = entry[number * BLOCK_BYTES..].as_chunks().0;
                for (plaintext, chunk) in plaintexts.iter_mut().zip(chunks) {
                    plaintext[place] = u16::from_le_bytes(*chunk).into();
                }
            }
            for (lane, plaintext) in plaintexts.iter_mut().enumerate() {
                self.plaintext.backward(plaintext);
                store(plaintext, block, lane);
            }
        });
        blocks
    }

    /// All the payloads that [`Self::encode`] made these blocks from, end to end.
    pub fn decode(&self, run: u64, payload_bytes: usize, blocks: &[i16]) -> Vec<u8> {
        let (places, mut payloads) = (self.places(run), vec![0; RUN_ENTRIES * payload_bytes]);
        let starts = (0..payload_bytes).step_by(BLOCK_BYTES);
        for (block, start) in blocks.chunks_exact(BLOCK_WORDS).zip(starts) {
            let (coefficients, offsets) = split(block);
            let plaintexts: [Vec<u32>; BLOCK_CHUNKS] = std::array::from_fn(|lane| {
                let values =
                    coefficients.chunks_exact(BLOCK_CHUNKS).map(|words| i32::from(words[lane]));
                let mut plaintext: Vec<u32> =
                    values.map(|x| (x + i32::from(offsets[lane])).rem_euclid(T) as u32).collect();
                self.plaintext.forward(&mut plaintext);
                plaintext
            });
            let length = BLOCK_BYTES.min(payload_bytes - start);
            for (payload, &place) in payloads.chunks_exact_mut(payload_bytes).zip(&places) {
                let chunks =
                    plaintexts.each_ref().map(|plaintext| (plaintext[place] as u16).to_le_bytes());
                payload[start..][..length].copy_from_slice(&chunks.as_flattened()[..length]);
            }
        }
        payloads
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offset_makes_room_for_every_residue() {
        for (taken, expected) in [(0, 0), (1, 1), (N as u32 - 3, N as i16 - 3)] {
            let mut residues: Vec<u32> = (32768..32768 + taken).chain([0, 65536, 32767]).collect();
            residues.resize(N, 32769 + taken);
            let mut block = vec![0; BLOCK_WORDS];
            store(&residues, &mut block, 2);
            let (coefficients, offsets) = split(&block);
            assert_eq!(offsets, [0, 0, expected, 0]);
            let meant =
                coefficients.chunks(4).map(|words| i32::from(words[2]) + i32::from(expected));
            assert!(meant.map(|x| x.rem_euclid(T) as u32).eq(residues));
        }
    }
}
