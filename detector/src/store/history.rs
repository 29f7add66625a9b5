//! What wallets need after they have found their notes: records, nullifiers and trees, in the clear and
//! in the tables that they look things up in.

use std::{ops::Range, path::Path, sync::atomic::AtomicBool};

use pirana::Layout;
use zcash_omr::internals::{
    Detail, Kind, Mark, Record, SHEET, Spend, Table,
    tree::{POOLS, pool_index},
};

use super::{Link, nullifiers::Nullifiers, table::EncodedTable, tree::Tree};
use crate::item_file::ItemFile;
use crate::{error::Result, source::Edge};

/// The percentage of the cache that each of [`Table::ALL`] gets, in proportion to their sizes.
const CACHE_SHARES: [u64; 4] = [4, 86, 3, 7];

pub(super) struct History {
    pub(super) records: ItemFile,
    nullifiers: Nullifiers,
    trees: Vec<Tree>,
    /// In the order of [`Table::ALL`].
    tables: Vec<EncodedTable>,
}

impl History {
    pub(super) fn open(
        folder: &Path,
        base: &Mark,
        edges: [Edge; 2],
        cache_bytes: u64,
    ) -> Result<Self> {
        let trees = POOLS.into_iter().zip(edges).map(|(pool, edge)| Tree::open(folder, pool, edge));
        let tables = Table::ALL.into_iter().zip(CACHE_SHARES).map(|(table, share)| {
            EncodedTable::open(folder, table, table.items(base), cache_bytes / 100 * share)
        });
        Ok(Self {
            records: ItemFile::open(folder, "records", Record::BYTES)?,
            nullifiers: Nullifiers::open(folder, SHEET)?,
            trees: trees.collect::<Result<_>>()?,
            tables: tables.collect::<Result<_>>()?,
        })
    }

    fn tables(&self) -> impl Iterator<Item = (Table, &EncodedTable)> {
        Table::ALL.into_iter().zip(&self.tables)
    }

    fn entries(&self, table: Table, items: Range<u64>) -> Result<Vec<u8>> {
        match table {
            Table::Nullifiers => self.nullifiers.bins(items),
            Table::Records => self.records.read(items),
            Table::Pieces(pool) => self.trees[pool_index(pool)].pieces(items),
        }
    }

    /// Whether the files back each block.
    pub(super) fn backs(&self) -> Result<impl Fn(&Link) -> bool> {
        let files =
            [self.records.len()?, self.nullifiers.spends.len()?, self.nullifiers.stash.len()?];
        let trees = self.trees.iter().map(Tree::backs).collect::<Result<Vec<_>>>()?;
        let tables = self.tables.iter().map(EncodedTable::stored).collect::<Result<Vec<_>>>()?;
        Ok(move |Link { mark, stashed }: &Link| {
            [mark.records, mark.nullifiers, *stashed]
                .iter()
                .zip(files)
                .all(|(&needed, held)| needed <= held)
                && trees.iter().zip(mark.trees).all(|(backs, size)| backs(size))
                && Table::ALL.iter().zip(&tables).all(|(table, &held)| table.items(mark) <= held)
        })
    }

    /// Writes what the blocks after `base` up to `end` add. Returns the numbers of the nullifiers that
    /// were stashed.
    pub(super) fn append(
        &self,
        base: &Link,
        end: &Mark,
        records: &[Record],
        spends: &[Spend],
    ) -> Result<Vec<u64>> {
        let encoded: Vec<u8> = records.iter().flat_map(Record::to_bytes).collect();
        self.records.write(base.mark.records, &encoded)?;
        let encoded: Vec<u8> = spends.iter().flat_map(Spend::to_bytes).collect();
        let stashed = self.nullifiers.append(base.mark.nullifiers, base.stashed, &encoded)?;
        for (pool, tree) in POOLS.into_iter().zip(&self.trees) {
            let leaves =
                records.iter().filter(|record| record.pool == pool).map(|record| record.commitment);
            tree.append(base.mark.tree(pool), leaves.collect())?;
        }
        for (table, encoded) in self.tables() {
            encoded.append(table.items(&base.mark)..table.items(end), |items| {
                self.entries(table, items)
            })?;
        }
        Ok(stashed)
    }

    pub(super) fn truncate(&self, Link { mark, stashed }: &Link) -> Result<()> {
        self.records.truncate(mark.records)?;
        self.nullifiers.truncate(mark.nullifiers, *stashed)?;
        self.trees.iter().zip(mark.trees).try_for_each(|(tree, size)| tree.truncate(size))?;
        self.tables().try_for_each(|(table, encoded)| encoded.truncate(table.items(mark)))
    }

    pub(super) fn sync(&self) -> Result<()> {
        [&self.records, &self.nullifiers.spends, &self.nullifiers.stash]
            .into_iter()
            .try_for_each(ItemFile::sync)?;
        self.trees.iter().try_for_each(Tree::sync)?;
        self.tables.iter().try_for_each(EncodedTable::sync)
    }

    /// Brings a little more of each table into memory. Returns whether there was any.
    pub(super) fn warm(&self) -> Result<bool> {
        self.tables.iter().try_fold(false, |any, table| Ok(any | table.warm()?))
    }

    /// The effects message for the blocks after `base` up to `end`.
    pub(super) fn effects(&self, base: &Link, end: &Link, detail: Detail) -> Result<Vec<u8>> {
        let mut payload = base.mark.to_bytes();
        for (pool, tree) in POOLS.into_iter().zip(&self.trees) {
            payload.extend(
                tree.effects(base.mark.tree(pool)..end.mark.tree(pool), detail.lowest_level())?,
            );
        }
        payload.extend(match detail {
            Detail::All => {
                self.nullifiers.spends.read(base.mark.nullifiers..end.mark.nullifiers)?
            }
            Detail::Top => self.nullifiers.stash.read(base.stashed..end.stashed)?,
        });
        Ok(Kind::Effects.seal(&payload))
    }

    /// The answer message for a query, from the table as it is at `tip`.
    pub(super) fn answer(
        &self,
        table: Table,
        query: (&Layout, Range<u64>, &[u8]),
        (generation, tip): (u64, &Mark),
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let (_, encoded) = self.tables().find(|(other, _)| *other == table).expect("all are open");
        let entries = |items| self.entries(table, items);
        Ok(Kind::Answer.seal(&encoded.answer(
            query,
            (generation, table.items(tip)),
            entries,
            cancelled,
        )?))
    }
}
