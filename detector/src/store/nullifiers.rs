//! Every nullifier with its transaction, and the sheets that they fill in order.
//!
//! A sheet's hash is public, so someone who grinds nullifiers can fill a few of its bins. One that then
//! finds no place goes to the stash, which wallets download.

use std::{ops::Range, path::Path, sync::Mutex};

use pirana::keyword::{Shape, Table};
use zcash_omr::internals::{SHEET_NULLIFIERS, Site, Spend};

use crate::error::Result;
use crate::item_file::ItemFile;

/// Puts an encoded spend in a sheet, and returns whether it had a place.
fn insert(sheet: &mut Table, spend: &[u8]) -> bool {
    let (keyword, site) = spend.split_at(Spend::BYTES - Site::BYTES);
    sheet.insert(keyword, site).is_ok()
}

pub(super) struct Nullifiers {
    shape: Shape,
    pub(super) spends: ItemFile,
    pub(super) stash: ItemFile,
    /// The writer's open sheet, and the number of the nullifier that it takes next.
    filling: Mutex<Option<(u64, Table)>>,
}

impl Nullifiers {
    pub(super) fn open(folder: &Path, shape: Shape) -> Result<Self> {
        Ok(Self {
            shape,
            spends: ItemFile::open(folder, "nullifiers", Spend::BYTES)?,
            stash: ItemFile::open(folder, "nullifiers-stash", Spend::BYTES)?,
            filling: Mutex::default(),
        })
    }

    /// The sheet that starts with these nullifiers. The same ones always give the same sheet.
    fn sheet(&self, numbers: Range<u64>) -> Result<Table> {
        let mut sheet = Table::new(self.shape);
        for spend in self.spends.read(numbers)?.chunks_exact(Spend::BYTES) {
            insert(&mut sheet, spend);
        }
        Ok(sheet)
    }

    /// That sheet's bins, end to end.
    pub(super) fn bins(&self, numbers: Range<u64>) -> Result<Vec<u8>> {
        let bytes = |sheet: &Table| sheet.bins().collect::<Vec<_>>().concat();
        if let Some((next, sheet)) = &*self.filling.lock().expect("nothing panics under this lock")
            && *next == numbers.end
            && !next.is_multiple_of(SHEET_NULLIFIERS)
        {
            return Ok(bytes(sheet));
        }
        Ok(bytes(&self.sheet(numbers)?))
    }

    /// Writes spends from number `first`, after `stashed` earlier ones in the stash. Returns the
    /// numbers of those that join them.
    pub(super) fn append(&self, first: u64, stashed: u64, spends: &[u8]) -> Result<Vec<u64>> {
        let mut filling = self.filling.lock().expect("nothing panics under this lock");
        let mut sheet = match filling.take() {
            Some((next, sheet)) if next == first => sheet,
            _ => self.sheet(first - first % SHEET_NULLIFIERS..first)?,
        };
        let (mut next, mut numbers, mut stash) = (first, Vec::new(), Vec::new());
        for spend in spends.chunks_exact(Spend::BYTES) {
            if !insert(&mut sheet, spend) {
                numbers.push(next);
                stash.extend(spend);
            }
            next += 1;
            if next.is_multiple_of(SHEET_NULLIFIERS) {
                sheet = Table::new(self.shape);
            }
        }
        self.spends.write(first, spends)?;
        self.stash.write(stashed, &stash)?;
        *filling = Some((next, sheet));
        Ok(numbers)
    }

    /// Keeps this many spends, and this many of the stash.
    pub(super) fn truncate(&self, count: u64, stashed: u64) -> Result<()> {
        *self.filling.lock().expect("nothing panics under this lock") = None;
        self.spends.truncate(count)?;
        self.stash.truncate(stashed)
    }
}

#[cfg(test)]
mod tests {
    use zcash_omr::internals::SHEET;

    use super::*;

    /// Three bins stand in for those that someone has filled.
    #[test]
    fn every_nullifier_is_in_its_sheet_or_in_the_stash_also_after_a_cut() {
        let (folder, shape) = (tempfile::tempdir().unwrap(), Shape { bins: 3, ..SHEET });
        let nullifiers = Nullifiers::open(folder.path(), shape).unwrap();
        let spends: Vec<u8> = (0..20).flat_map(|i| [i; Spend::BYTES]).collect();
        let stashed = nullifiers.append(0, 0, &spends).unwrap();
        assert!(stashed.len() >= 8);

        let bins = nullifiers.bins(0..20).unwrap();
        let stash = nullifiers.stash.read(0..stashed.len() as u64).unwrap();
        for spend in spends.chunks(Spend::BYTES) {
            let (keyword, site) = spend.split_at(33);
            let in_sheet =
                bins.chunks(shape.bin_bytes()).any(|bin| shape.find(keyword, bin) == Some(site));
            assert_ne!(in_sheet, stash.chunks(Spend::BYTES).any(|stashed| stashed == spend));
        }

        let kept = stashed.partition_point(|&number| number < 15);
        nullifiers.truncate(15, kept as u64).unwrap();
        assert_eq!(
            nullifiers.append(15, kept as u64, &spends[15 * Spend::BYTES..]).unwrap(),
            stashed[kept..]
        );
        assert_eq!(nullifiers.stash.read(0..stashed.len() as u64).unwrap(), stash);
    }
}
