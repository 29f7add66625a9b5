//! A run's entries, laid out so that each block can be encoded on its own.

use rayon::prelude::*;

use crate::{
    Layout, RUN_ENTRIES,
    batch_code::Placement,
    layout::{CHUNK_BYTES, TAG_BYTES, tag},
};

/// Entries are transposed this many at a time, so that each chunk of them fills one cache line.
const TILE_ENTRIES: usize = 32;

/// A run that is not yet encoded. It takes as much memory as its entries, where its blocks take 12 times
/// that under the batch code.
pub struct Run {
    layout: Layout,
    /// For each [`TILE_ENTRIES`] entries: their first chunks, then their second, and so on.
    tiles: Vec<[u16; TILE_ENTRIES]>,
    /// For each copy, the slot of each entry.
    placements: Vec<Vec<usize>>,
}

impl Run {
    /// Tags and places the entries of run number `run`. Those past the end of `payloads` are zero.
    ///
    /// # Panics
    /// If there are too many payloads, or one has the wrong size.
    pub fn new(layout: &Layout, run: u64, payloads: &[&[u8]]) -> Self {
        assert!(payloads.len() <= RUN_ENTRIES);
        let mut tiles = vec![[0; TILE_ENTRIES]; RUN_ENTRIES / TILE_ENTRIES * layout.chunks()];
        tiles.par_chunks_exact_mut(layout.chunks()).enumerate().for_each(|(number, tile)| {
            let mut entry = vec![0; layout.chunks() * CHUNK_BYTES];
            for place in 0..TILE_ENTRIES {
                let offset = number * TILE_ENTRIES + place;
                let (payload, rest) = entry.split_at_mut(layout.payload_bytes);
                match payloads.get(offset) {
                    Some(given) => payload.copy_from_slice(given),
                    None => payload.fill(0),
                }
                rest[..TAG_BYTES]
                    .copy_from_slice(&tag(run * RUN_ENTRIES as u64 + offset as u64, payload));
                for (line, chunk) in tile.iter_mut().zip(entry.as_chunks().0) {
                    line[place] = u16::from_le_bytes(*chunk);
                }
            }
        });
        let place = |copy| {
            let placement = Placement::new(run, copy);
            (0..RUN_ENTRIES).map(|offset| placement.slot(offset)).collect()
        };
        Self { layout: *layout, tiles, placements: (0..layout.copies).map(place).collect() }
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// One chunk of each entry, with its slot in one copy.
    pub(super) fn slots(&self, chunk: usize, copy: usize) -> impl Iterator<Item = (usize, u16)> {
        let (layout, lanes) = (self.layout, chunk % self.layout.alpha);
        let lines = self.tiles.chunks_exact(layout.chunks()).map(move |tile| &tile[chunk]);
        (self.placements[copy].chunks_exact(TILE_ENTRIES).zip(lines))
            .flat_map(|(slots, line)| slots.iter().zip(line))
            .map(move |(&slot, &value)| (layout.rotated(slot, lanes), value))
    }
}
