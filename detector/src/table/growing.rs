//! A table that grows with the chain, and that a reorg cuts back.
//!
//! Its full runs are in the file `NAME`, and never change as it grows. The last run is **open**: its items are in
//! `NAME-open` as they are, each after its number, and are encoded when a request first needs them. An item leaves one
//! file only once it is safe in the other.

use std::{
    ops::Range,
    path::Path,
    sync::{Arc, Mutex, OnceLock},
};

use rayon::prelude::*;

use super::{Encoding, Stored, Table, Words};
use crate::{
    error::{Error, Result},
    item_file::{Advice, ItemFile},
};

const NUMBER_BYTES: usize = size_of::<u64>();

struct OpenRun {
    run: u64,
    items: Vec<u8>,
    encoded: OnceLock<Words>,
}

/// One thread writes, and any number read.
pub(crate) struct Growing {
    encoding: Encoding,
    stored: Arc<Stored>,
    open_file: ItemFile,
    open: Mutex<Arc<OpenRun>>,
}

impl Growing {
    /// Opens the table whose first item has number `first`. Those before it in its run are zeros.
    pub(crate) fn open(folder: &Path, name: &str, encoding: Encoding, first: u64) -> Result<Self> {
        let (item_bytes, run_items) = (encoding.item_bytes(), encoding.run_items());
        let file = ItemFile::open(folder, name, encoding.block_bytes())?;
        let stored = Arc::new(Stored::new(encoding, first / run_items, vec![file]));
        let open_file = ItemFile::open(folder, &format!("{name}-open"), NUMBER_BYTES + item_bytes)?;

        // After a crash, the file may still have the items of a run that is stored.
        let (run, sound) = (stored.runs()?.end, open_file.read_sound()?);
        let numbered = sound.chunks_exact(NUMBER_BYTES + item_bytes).zip(run * run_items..);
        let items = numbered.map_while(|(item, number)| item.strip_prefix(&number.to_le_bytes()));
        let items = items.collect::<Vec<_>>().concat();
        let open = Mutex::new(Arc::new(OpenRun { run, items, encoded: OnceLock::new() }));
        let table = Self { encoding, stored, open_file, open };
        if let Some(missing @ 1..) = first.checked_sub(table.end()) {
            table.append(table.end(), &vec![0; missing as usize * item_bytes])?;
        }
        Ok(table)
    }

    fn open_run(&self) -> Arc<OpenRun> {
        self.open.lock().expect("nothing panics under this lock").clone()
    }

    fn set_open_run(&self, run: u64, items: Vec<u8>) {
        *self.open.lock().expect("nothing panics under this lock") =
            Arc::new(OpenRun { run, items, encoded: OnceLock::new() });
    }

    /// Makes these the open file's items. It has the first `kept` of them already.
    fn write_open_file(&self, run: u64, items: &[u8], kept: u64) -> Result<()> {
        let items = items.chunks(self.encoding.item_bytes());
        let (count, numbered) =
            (items.len() as u64, (run * self.encoding.run_items()..).zip(items));
        let new = numbered
            .skip(kept as usize)
            .map(|(number, item)| [&number.to_le_bytes(), item].concat());
        self.open_file.write(kept, &new.collect::<Vec<_>>().concat())?;
        self.open_file.truncate(count)
    }

    /// The number after that of the last item.
    pub(crate) fn end(&self) -> u64 {
        let open = self.open_run();
        open.run * self.encoding.run_items()
            + (open.items.len() / self.encoding.item_bytes()) as u64
    }

    /// Writes items, which lie end to end, from number `first`. It encodes each run that they fill.
    pub(crate) fn append(&self, first: u64, items: &[u8]) -> Result<()> {
        // A change that failed may have left more in the files.
        if first < self.end() || self.open_run().run < self.stored.runs()?.end {
            self.truncate(first)?;
        }
        let (open, run_items) = (self.open_run(), self.encoding.run_items());
        let (all, run_bytes) =
            ([&open.items, items].concat(), run_items as usize * self.encoding.item_bytes());
        let (runs, rest) = all.split_at(all.len() / run_bytes * run_bytes);
        let mut kept = first % run_items;
        if !runs.is_empty() {
            (runs.par_chunks(run_bytes).enumerate())
                .try_for_each(|(later, items)| self.stored.write(open.run + later as u64, items))?;
            self.stored.sync()?;
            kept = 0;
        }
        let run = open.run + (runs.len() / run_bytes) as u64;
        self.write_open_file(run, rest, kept)?;
        self.set_open_run(run, rest.to_vec());
        Ok(())
    }

    /// Keeps the items before number `end`, which the table must have.
    pub(crate) fn truncate(&self, end: u64) -> Result<()> {
        let (run, kept) = (end / self.encoding.run_items(), end % self.encoding.run_items());
        if end == self.end() && self.stored.ends_at(run)? && self.open_file.ends_at(kept)? {
            return Ok(());
        }
        let items = self.read(run * self.encoding.run_items()..end)?;
        self.write_open_file(run, &items, 0)?;
        self.open_file.sync()?;
        self.stored.truncate(run)?;
        self.set_open_run(run, items);
        Ok(())
    }

    pub(crate) fn sync(&self) -> Result<()> {
        self.stored.sync()?;
        self.open_file.sync()
    }

    /// These items, end to end.
    pub(crate) fn read(&self, numbers: Range<u64>) -> Result<Vec<u8>> {
        let (open, run_items) = (self.open_run(), self.encoding.run_items());
        let (mut first, mut items) = (numbers.start, Vec::new());
        while first < numbers.end {
            let (run, end) =
                (first / run_items, numbers.end.min((first + 1).next_multiple_of(run_items)));
            let offset =
                |number: u64| (number - run * run_items) as usize * self.encoding.item_bytes();
            let part = offset(first)..offset(end);
            match open.items.get(part.clone()) {
                _ if run < open.run => items.extend(&self.stored.items(run)?[part]),
                Some(part) if run == open.run => items.extend(part),
                _ => return Err(Error::ChainChanged),
            }
            first = end;
        }
        Ok(items)
    }

    /// The table as it is now, for one request.
    pub(crate) fn table(&self) -> Table {
        let (open, encoding) = (self.open_run(), self.encoding);
        let stored_end = open.run;
        let encode = move |run| match open.encoded.get() {
            _ if run != open.run => Err(Error::ChainChanged),
            Some(words) => Ok(words.clone()),
            None => {
                // Not within `get_or_init`: while it waits for others, a rayon thread may take up a task
                // that comes here too.
                let words = Arc::new(encoding.encode(run, &open.items));
                Ok(open.encoded.get_or_init(|| words).clone())
            }
        };
        Table { stored: Some(self.stored.clone()), stored_end, encode: Box::new(encode) }
    }

    /// The disk that an item takes, once its run is full.
    pub(crate) fn item_weight(&self) -> u64 {
        (self.encoding.run_blocks() * self.encoding.block_bytes()) as u64
            / self.encoding.run_items()
    }

    /// Advises the system about the stored runs of some items, which count back from the newest.
    pub(crate) fn advise(&self, ages: Range<u64>, advice: Advice) -> Result<()> {
        let runs = self.stored.runs()?;
        let run =
            |age: u64| runs.end.saturating_sub(age / self.encoding.run_items()).max(runs.start);
        self.stored.advise(run(ages.end)..run(ages.start), advice);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, time::SystemTime};

    use super::*;

    const RUN: u64 = pirana::RUN_ENTRIES as u64;
    const FIRST: u64 = 5 * RUN + 10;

    fn open(folder: &Path) -> Growing {
        Growing::open(folder, "table", Encoding::Entries(9), FIRST).unwrap()
    }

    fn items(numbers: Range<u64>, version: u8) -> Vec<u8> {
        numbers.flat_map(|number| [&number.to_le_bytes()[..], &[version]].concat()).collect()
    }

    #[test]
    fn items_come_back_after_any_appends_cuts_and_restarts() {
        let folder = tempfile::tempdir().unwrap();
        let (mut table, mut expected) = (open(folder.path()), Vec::new());
        assert_eq!(table.read(5 * RUN..FIRST).unwrap(), [0; 90]);
        // Within a run, to and from its borders, and across several.
        let ends = [
            FIRST + 3,
            6 * RUN,
            6 * RUN + 1,
            9 * RUN + 7,
            9 * RUN + 2,
            8 * RUN,
            6 * RUN - 1,
            7 * RUN,
            FIRST,
        ];
        for (end, version) in ends.into_iter().cycle().zip(0..18) {
            if end < table.end() {
                table.truncate(end).unwrap();
                expected.truncate(9 * (end - FIRST) as usize);
            } else {
                let new = items(table.end()..end, version);
                table.append(table.end(), &new).unwrap();
                expected.extend(new);
            }
            if version % 2 == 0 {
                table = open(folder.path());
            }
            assert_eq!(table.end(), end);
            assert!(table.read(FIRST..end).unwrap() == expected, "{end}");
            assert!(matches!(table.read(end..end + 1), Err(Error::ChainChanged)));
        }
    }

    #[test]
    fn a_cut_at_the_end_writes_only_if_a_file_has_more() {
        let (folder, end) = (tempfile::tempdir().unwrap(), 6 * RUN + 70);
        open(folder.path()).append(FIRST, &items(FIRST..end, 0)).unwrap();
        let files = ["table", "table-open"]
            .map(|name| fs::File::options().write(true).open(folder.path().join(name)).unwrap());
        files.iter().for_each(|file| file.set_modified(SystemTime::UNIX_EPOCH).unwrap());
        open(folder.path()).truncate(end).unwrap();
        for file in &files {
            assert_eq!(file.metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
        }

        // The start of an item that a crash tore.
        for file in &files {
            let length = file.metadata().unwrap().len();
            file.set_len(length + 3).unwrap();
            open(folder.path()).truncate(end).unwrap();
            assert_eq!(file.metadata().unwrap().len(), length);
        }
        assert!(open(folder.path()).read(FIRST..end).unwrap() == items(FIRST..end, 0));
    }

    #[test]
    fn a_crash_between_the_two_files_loses_no_item_and_invents_none() {
        let folder = tempfile::tempdir().unwrap();
        let [stored, open_file] = ["table", "table-open"].map(|name| folder.path().join(name));
        let table = open(folder.path());
        table.append(FIRST, &items(FIRST..FIRST + 50, 0)).unwrap();
        let before = [&stored, &open_file].map(|path| fs::read(path).unwrap());
        table.append(FIRST + 50, &items(FIRST + 50..6 * RUN + 70, 0)).unwrap();
        let after = [&stored, &open_file].map(|path| fs::read(path).unwrap());

        // The run is written and the open file is the old one, as also in the middle of a cut. Or the run is lost.
        for (runs, items_left, end) in
            [(&after[0], &before[1], 6 * RUN), (&before[0], &after[1], FIRST)]
        {
            fs::write(&stored, runs).unwrap();
            fs::write(&open_file, items_left).unwrap();
            let table = open(folder.path());
            assert_eq!(table.end(), end);
            table.truncate(end).unwrap();
            table.append(end, &items(end..end + 5, 0)).unwrap();
            assert!(open(folder.path()).read(FIRST..end + 5).unwrap() == items(FIRST..end + 5, 0));
        }
    }
}
