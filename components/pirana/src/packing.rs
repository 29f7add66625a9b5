//! Packing an answer by rotations, and unpacking it.
//!
//! The inner product gives a ciphertext for each chunk, in which only the slots that are read hold anything. These
//! are cut into **sections**. A section has a reply for each **step**: the sum of its chunks, with number l rotated by l
//! steps. So a read's chunk lands in one **cell** of each reply, where those of other reads may land too.
//!
//! The client knows its slots, and unpacks by **peeling**, as from an invertible Bloom table. It takes a chunk that
//! is alone in one cell, and subtracts it from its other cells, which leaves more chunks alone.

use zeroize::Zeroizing;

use crate::layout::N;

/// Any steps do whose differences are not multiples of 16, so that no two chunks share two cells. These were the
/// best of a few that were tried.
const STEPS: [usize; 3] = [1, 755, 1253];
/// The most chunks of all reads in a section. They fill 58 % of its cells, and peeling begins to fail at 65 %.
const MAX_LOAD: usize = 7 * N / 4;
/// The most chunks of one read in a section. Each adds its noise to the replies.
const MAX_WIDTH: usize = 112;

/// Where `slot` is after a rotation by `places`. Each half of the slots turns by itself.
pub(crate) fn rotated(slot: usize, places: usize) -> usize {
    slot / (N / 2) * (N / 2) + slot.wrapping_sub(places) % (N / 2)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Packing {
    /// The chunks in a section. The last may have fewer.
    pub(crate) width: usize,
    pub(crate) steps: &'static [usize],
}

impl Packing {
    /// The fewest sections that hold `batch` entries of this many chunks, made equally wide.
    pub(crate) fn new(chunks: usize, batch: usize) -> Self {
        let sections = chunks.div_ceil(MAX_WIDTH.min(MAX_LOAD / batch));
        // The chunks of a single read are always alone, and those of a few seldom meet.
        let steps = match batch {
            1 => 1,
            2..=16 => 2,
            _ => 3,
        };
        Self { width: chunks.div_ceil(sections), steps: &STEPS[..steps] }
    }

    /// The cells of a chunk, as places in a section's replies end to end. Chunks are numbered through each of
    /// the reads in `slots` in turn.
    pub(crate) fn cells(
        &self,
        slots: &[usize],
        chunk: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        let (slot, turns) = (slots[chunk / self.width], chunk % self.width);
        let steps = self.steps.iter().enumerate();
        steps.map(move |(reply, step)| reply * N + rotated(slot, turns * step))
    }
}

/// How to unpack the reads of some slots. It is the same for every section.
pub(crate) struct Peeling {
    packing: Packing,
    slots: Zeroizing<Vec<usize>>,
    /// Each chunk, with the cell in which it is alone when its turn comes.
    order: Zeroizing<Vec<[usize; 2]>>,
    /// How many of each read's chunks are not in that order.
    left: Zeroizing<Vec<usize>>,
}

impl Peeling {
    /// Peels as far as it can.
    pub(crate) fn new(packing: Packing, slots: Zeroizing<Vec<usize>>) -> Self {
        // Each cell has the count of its chunks and the XOR of their numbers, which names a lone one.
        let mut cells = Zeroizing::new(vec![[0; 2]; packing.steps.len() * N]);
        let chunks = slots.len() * packing.width;
        for chunk in 0..chunks {
            for cell in packing.cells(&slots, chunk) {
                let [count, numbers] = cells[cell];
                cells[cell] = [count + 1, numbers ^ chunk];
            }
        }
        // With room for every cell, so that growing leaves no copy behind.
        let mut lone = Zeroizing::new(Vec::with_capacity(cells.len()));
        lone.extend((0..cells.len()).filter(|&cell| cells[cell][0] == 1));
        let mut order = Zeroizing::new(Vec::with_capacity(chunks));
        let mut left = Zeroizing::new(vec![packing.width; slots.len()]);
        while let Some(source) = lone.pop() {
            let [1, chunk] = cells[source] else { continue };
            order.push([chunk, source]);
            left[chunk / packing.width] -= 1;
            for cell in packing.cells(&slots, chunk) {
                let [count, numbers] = cells[cell];
                cells[cell] = [count - 1, numbers ^ chunk];
                lone.extend((count == 2).then_some(cell));
            }
        }
        Self { packing, slots, order, left }
    }

    /// Whether each read has a chunk that is never alone.
    pub(crate) fn stuck(&self) -> impl Iterator<Item = bool> {
        self.left.iter().map(|&chunks| chunks > 0)
    }

    /// Takes each read's chunks out of a section's cells, which are residues modulo `t`. A sound answer then
    /// leaves zeros. No read may be stuck.
    pub(crate) fn unpack(&self, cells: &mut [u64], t: u64) -> Zeroizing<Vec<u64>> {
        let mut chunks = Zeroizing::new(vec![0; self.order.len()]);
        for &[chunk, source] in self.order.iter() {
            chunks[chunk] = cells[source];
            for cell in self.packing.cells(&self.slots, chunk) {
                let difference = cells[cell].wrapping_sub(chunks[chunk]);
                cells[cell] = difference.wrapping_add(t & (difference as i64 >> 63) as u64);
            }
        }
        chunks
    }
}
