//! Turns rows into independent pads, by the tweakable hash H(x, i) = π(π(x) ⊕ i) ⊕ π(x), with AES as π.

use aes::{
    Aes128, Block,
    cipher::{BlockCipherEncrypt, KeyInit},
};
use zeroize::Zeroizing;

use crate::{
    spring::{N, Q},
    steps::TABLE_WORDS,
};

/// The AES key is public.
pub(crate) struct Pads(Aes128);

impl Pads {
    pub(crate) fn new(key: [u8; 16]) -> Self {
        Self(Aes128::new(&key.into()))
    }

    /// `blocks` blocks for each row, the first of which belongs to transfer number `first`.
    fn blocks(&self, first: usize, rows: &[u128], blocks: usize) -> Zeroizing<Vec<[u8; 16]>> {
        let permute = |blocks: &mut [[u8; 16]]| {
            self.0.encrypt_blocks(Block::cast_slice_from_core_mut(blocks));
        };
        let mut inner =
            Zeroizing::new(rows.iter().map(|row| row.to_le_bytes()).collect::<Vec<_>>());
        permute(&mut inner);
        let mut outer = Zeroizing::new(vec![[0; 16]; rows.len() * blocks]);
        for ((pad, inner), transfer) in outer.chunks_mut(blocks).zip(inner.iter()).zip(first..) {
            for (number, block) in pad.iter_mut().enumerate() {
                let tweak = (transfer as u128) << 64 | number as u128;
                *block = (u128::from_le_bytes(*inner) ^ tweak).to_le_bytes();
            }
        }
        permute(&mut outer);
        for (pad, inner) in outer.chunks_mut(blocks).zip(inner.iter()) {
            for block in pad {
                *block = (u128::from_le_bytes(*block) ^ u128::from_le_bytes(*inner)).to_le_bytes();
            }
        }
        outer
    }

    /// For each row, a byte for each slot.
    pub(crate) fn logarithms(&self, first: usize, rows: &[u128]) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(self.blocks(first, rows, N / 16).as_flattened().to_vec())
    }

    /// For each row, a residue.
    pub(crate) fn residues(&self, first: usize, rows: &[u128]) -> Zeroizing<Vec<u64>> {
        let residue =
            |block: &[u8; 16]| ((u128::from_le_bytes(*block) >> 9) * u128::from(Q)) >> 119;
        Zeroizing::new(self.blocks(first, rows, 1).iter().map(|x| residue(x) as u64).collect())
    }

    /// For each row, a bit for each residue.
    pub(crate) fn tables(&self, first: usize, rows: &[u128]) -> Zeroizing<Vec<[u32; TABLE_WORDS]>> {
        let table = |pad: &[[u8; 16]]| {
            std::array::from_fn(|word| u32::from_le_bytes(pad.as_flattened().as_chunks().0[word]))
        };
        Zeroizing::new(self.blocks(first, rows, 3).chunks(3).map(table).collect())
    }
}
