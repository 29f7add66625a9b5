//! The tables in which a wallet privately looks up what has become of its notes.

use std::ops::Range;

use pirana::{Layout, RUN_ENTRIES, keyword::Shape};

use super::messages::Mark;
use crate::{
    Pool,
    record::Record,
    spend::Site,
    tree::{PIECE_BYTES, SHARD_LEVEL},
};

/// The runs of a **sheet**: the keyword table of a fixed number of consecutive nullifiers. Every sheet
/// has the same shape and is one layer, so one query looks in all of them.
pub const SHEET_RUNS: u64 = 8;
/// The shape of a sheet.
pub const SHEET: Shape =
    Shape { bins: SHEET_RUNS * RUN_ENTRIES as u64, value_bytes: Site::BYTES, salt: [0; 16] };
/// The nullifiers of a sheet, which fill seven eighths of its places.
pub const SHEET_NULLIFIERS: u64 = SHEET.bins * 4 * 7 / 8;
/// The largest batch of nullifiers or of records.
pub const MAX_SPEND_BATCH: usize = 64;
/// The runs in a layer of the other tables.
const LAYER_RUNS: u64 = 128;
/// The runs that one request covers.
const PART_RUNS: u64 = 512;

/// One of the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// The bins of the sheets.
    Nullifiers,
    /// Every record.
    Records,
    /// The pieces of a pool's tree.
    Pieces(Pool),
}

impl Table {
    /// Every table.
    #[cfg(feature = "internals")]
    pub const ALL: [Self; 4] = [
        Self::Nullifiers,
        Self::Records,
        Self::Pieces(Pool::Sapling),
        Self::Pieces(Pool::Ironwood),
    ];

    /// Its name in a request.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nullifiers => "nullifiers",
            Self::Records => "records",
            Self::Pieces(Pool::Sapling) => "sapling-pieces",
            Self::Pieces(Pool::Ironwood) => "ironwood-pieces",
        }
    }

    /// The size of an entry.
    pub fn entry_bytes(self) -> usize {
        match self {
            Self::Nullifiers => SHEET.bin_bytes(),
            Self::Records => Record::BYTES,
            Self::Pieces(_) => PIECE_BYTES,
        }
    }

    /// The layout for reading `batch` entries.
    pub fn layout(self, batch: usize) -> Result<Layout, pirana::Error> {
        let period = if self == Self::Nullifiers { SHEET_RUNS } else { LAYER_RUNS };
        Ok(Layout::multi(self.entry_bytes(), batch)?.layered(period))
    }

    /// The table's **items** up to a block: its nullifiers, records or leaves.
    pub fn items(self, mark: &Mark) -> u64 {
        match self {
            Self::Nullifiers => mark.nullifiers,
            Self::Records => mark.records,
            Self::Pieces(pool) => mark.tree(pool),
        }
    }

    /// How many items fill how many runs.
    pub fn unit(self) -> (u64, u64) {
        match self {
            Self::Nullifiers => (SHEET_NULLIFIERS, SHEET_RUNS),
            Self::Records => (RUN_ENTRIES as u64, 1),
            Self::Pieces(_) => (1 << SHARD_LEVEL, 1),
        }
    }

    /// The runs of one of the **parts** that hold the blocks after `base` up to `end`, if there are
    /// that many.
    pub fn part(self, base: &Mark, end: &Mark, part: u32) -> Option<Range<u64>> {
        let (items, (unit_items, unit_runs)) = (self.items(base)..self.items(end), self.unit());
        let first = items.start / unit_items * unit_runs + u64::from(part) * PART_RUNS;
        let runs = first..(first + PART_RUNS).min(items.end.div_ceil(unit_items) * unit_runs);
        (!items.is_empty() && !runs.is_empty()).then_some(runs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_cover_a_span_once_and_each_fits_a_query() {
        let mark = |items| Mark {
            height: 0,
            hash: [0; 32],
            rows: 0,
            records: items,
            nullifiers: items,
            trees: [items; 2],
        };
        for table in Table::ALL {
            let (unit_items, unit_runs) = table.unit();
            let (base, end) = (mark(4 * unit_items - 1), mark(1100 * unit_items + 1));
            let parts: Vec<_> = (0..).map_while(|part| table.part(&base, &end, part)).collect();
            assert!(parts.iter().cloned().flatten().eq(3 * unit_runs..1101 * unit_runs));
            assert!(
                parts
                    .iter()
                    .all(|runs| table.layout(16).unwrap().query_bytes(runs).unwrap() < 1_600_000)
            );
            assert_eq!(table.part(&base, &base, 0), None);
        }
    }
}
