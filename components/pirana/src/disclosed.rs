//! For tests of a client's callers: answers with no homomorphic work, by a server that is told what the query
//! reads. That gives the query away, so only the `insecure` feature has it.

use omr_ring::{bits, slots::SlotCodec};

use crate::{
    Layout, PARAMETERS,
    layout::{self, CHUNK_BYTES, N, tag},
};

/// What a query reads, from [`Extractor::disclose`](crate::Extractor::disclose).
pub struct Disclosed {
    pub(crate) layout: Layout,
    pub(crate) indices: Vec<u64>,
    /// The slot in which each of those entries is read.
    pub(crate) slots: Vec<usize>,
}

impl Disclosed {
    /// An answer that decrypts as a server's would. `payloads` start at entry 0, and later entries are zero.
    pub fn answer(&self, payloads: &[Vec<u8>]) -> Vec<u8> {
        let Layout { payload_bytes, packing, .. } = self.layout;
        let sections = layout::chunks(payload_bytes).div_ceil(packing.width);
        let entry = |&index: &u64| {
            let mut entry = payloads.get(index as usize).cloned().unwrap_or_default();
            entry.resize(payload_bytes, 0);
            entry.extend(tag(index, &entry));
            entry.resize(sections * packing.width * CHUNK_BYTES, 0);
            entry
        };
        let entries: Vec<Vec<u8>> = self.indices.iter().map(entry).collect();

        let (codec, mut answer) = (SlotCodec::new(N, PARAMETERS.plaintext), Vec::new());
        for section in 0..sections {
            let chunks = entries
                .iter()
                .flat_map(|entry| &entry.as_chunks().0[section * packing.width..][..packing.width]);
            let mut cells = vec![0; packing.steps.len() * N];
            for (number, &chunk) in chunks.enumerate() {
                for cell in packing.cells(&self.slots, number) {
                    cells[cell] += u64::from(u16::from_le_bytes(chunk));
                    cells[cell] %= u64::from(PARAMETERS.plaintext);
                }
            }
            cells.chunks(N).for_each(|slots| push_unmasked(&codec.encode(slots), &mut answer));
        }
        answer
    }
}

/// Appends a reply whose c₁ is zero, and which so decrypts to `plaintext` under any key.
fn push_unmasked(plaintext: &[i64], answer: &mut Vec<u8>) {
    let [c0_bits, c1_bits] = PARAMETERS.reply_bits;
    let scaled = |&value: &i64| ((value << c0_bits) / i64::from(PARAMETERS.plaintext)) as u32;
    bits::pack(plaintext.iter().map(scaled), c0_bits, answer);
    bits::pack([0; N], c1_bits, answer);
}

#[cfg(test)]
mod tests {
    use omr_ring::Xof;

    use super::*;
    use crate::Query;

    #[test]
    fn the_answer_gives_the_wanted_entries_at_every_packing() {
        let random = &mut Xof::new("test", &[]);
        let payloads: Vec<Vec<u8>> = (0..100).map(|_| random.bytes(701).to_vec()).collect();
        for batch in [1, 4, 64] {
            let wanted: Vec<u64> = (99 - batch..99).collect();
            let layout = Layout::new(701, batch as usize).unwrap();
            let Query { extractor, .. } = Query::new(layout, 0..1, &wanted, random).unwrap();
            let found = extractor.extract(&extractor.disclose().answer(&payloads)).unwrap();
            let expected = wanted.iter().map(|&index| Some(payloads[index as usize].clone()));
            assert_eq!(found, Vec::from_iter(expected));
        }
    }
}
