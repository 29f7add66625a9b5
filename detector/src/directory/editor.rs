//! Changing the directory's entries.

use std::{collections::BTreeSet, fs::File, path::Path};

use pirana::{
    RUN_ENTRIES,
    keyword::{Table, TableFull},
    labelled::Item,
};
use rayon::prelude::*;
use zcash_omr::Network;
use zcash_omr_protocol::directory::shape;

use super::{
    Entry, conversion,
    folder::{FORMAT, Folder, Manifest},
};
use crate::{
    error::{Error, Result},
    migration, store,
};

pub(crate) const MAX_ENTRIES: usize = 1 << 20;

/// What a change did.
#[derive(Default)]
pub(crate) struct Summary {
    pub(crate) added: usize,
    pub(crate) changed: usize,
    pub(crate) removed: usize,
    pub(crate) entries: usize,
    /// The runs that were encoded again, and all of them.
    pub(crate) runs: (usize, usize),
}

/// A change in the making. Nothing shows until it is committed, and a detector may be serving meanwhile.
pub(crate) struct Editor {
    folder: Folder,
    manifest: Manifest,
    pub(crate) network: Network,
    key: leap::Key,
    table: Table,
    touched: BTreeSet<usize>,
    summary: Summary,
    _lock: File,
}

impl Editor {
    /// The network need not be named if the data folder or the directory has one.
    pub(crate) fn open(data_dir: &Path, network: Option<Network>) -> Result<Self> {
        let folder = Folder::new(data_dir);
        let found = folder.manifest()?;
        let own = found.as_ref().and_then(|manifest| manifest.network.parse().ok());
        let network = network.or(own).or_else(|| store::manifest::network_of(data_dir));
        let network = network.ok_or_else(|| {
            Error::Config("the data folder is new, so name the network with --network".into())
        })?;
        migration::check_manifest(data_dir, network)?;
        found.map_or(Ok(()), |manifest| manifest.require_network(network))?;
        let lock = folder.lock()?;
        let manifest =
            conversion::current_manifest(&folder, &mut None)?.unwrap_or_else(|| Manifest {
                format: FORMAT,
                network: network.to_string(),
                seed: rand::random(),
                generations: Vec::new(),
            });
        manifest.require_network(network)?;
        let (table, stored) = (shape(manifest.runs()).table(), folder.runs(&manifest)?);
        let mut bytes = vec![0; table.bins as usize * table.bin_bytes()];
        (bytes.par_chunks_mut(RUN_ENTRIES * table.bin_bytes()).enumerate()).try_for_each(
            |(run, bins)| stored.items(run as u64).map(|items| bins.copy_from_slice(&items)),
        )?;
        let mut editor = Self {
            key: leap::Key::from_seed(&manifest.seed),
            table: Table::from_bytes(table, bytes),
            folder,
            manifest,
            network,
            touched: BTreeSet::new(),
            summary: Summary::default(),
            _lock: lock,
        };
        if editor.manifest.runs() == 0 {
            editor.grow(1);
        }
        Ok(editor)
    }

    fn item(&self, name: &str) -> Item {
        Item::new(&self.key.evaluate(name.as_bytes()))
    }

    fn touch(&mut self, bins: impl IntoIterator<Item = u64>) {
        self.touched.extend(bins.into_iter().map(|bin| bin as usize / RUN_ENTRIES));
    }

    /// The one change that touches every run.
    fn grow(&mut self, runs: u32) {
        let resize = |runs| Some((runs, self.table.resized(shape(runs).table().bins).ok()?));
        let (runs, table) = (runs..).find_map(resize).expect("some size fits");
        self.manifest.generations.resize(runs as usize, 0);
        (self.table, self.touched) = (table, (0..runs as usize).collect());
    }

    /// Adds or changes entries with distinct names, and if `replace` is set removes all others.
    pub(crate) fn set(&mut self, entries: &[Entry], replace: bool) -> Result<()> {
        let items: Vec<Item> = entries.par_iter().map(|entry| self.item(&entry.name)).collect();
        if replace {
            let bins = self.table.retain(items.iter().map(Item::keyword));
            self.summary.removed += bins.len();
            self.touch(bins);
        }
        let new = items.par_iter().filter(|item| self.table.get(item.keyword()).is_none()).count();
        let total = self.table.count() + new;
        if total > MAX_ENTRIES {
            return Err(Error::Config(format!("a directory holds at most {MAX_ENTRIES} entries")));
        }
        if total as u64 > shape(self.manifest.runs()).table().capacity() {
            self.grow((total as u64 * 9 / 8).div_ceil(shape(1).table().capacity()) as u32);
        }
        for (item, entry) in items.iter().zip(entries) {
            let value = item.seal(&entry.label);
            match self.table.get(item.keyword()) {
                Some(old) if old == value => continue,
                Some(_) => self.summary.changed += 1,
                None => self.summary.added += 1,
            }
            loop {
                match self.table.insert(item.keyword(), &value) {
                    Ok(bins) => break self.touch(bins),
                    Err(TableFull) => self.grow(self.manifest.runs() + 1),
                }
            }
        }
        Ok(())
    }

    /// Removes a normalised name, and returns whether it was there.
    pub(crate) fn remove(&mut self, name: &str) -> bool {
        let bin = self.table.remove(self.item(name).keyword());
        self.summary.removed += usize::from(bin.is_some());
        self.touch(bin);
        bin.is_some()
    }

    pub(crate) fn commit(mut self) -> Result<Summary> {
        let generation = self.manifest.generations.iter().max().map_or(1, |last| last + 1);
        for &run in &self.touched {
            self.manifest.generations[run] = generation;
            let bins: Vec<&[u8]> =
                self.table.bins().skip(run * RUN_ENTRIES).take(RUN_ENTRIES).collect();
            self.folder.write_run(&self.manifest, run, &bins.concat())?;
        }
        self.folder.commit(&self.manifest)?;
        let runs = self.manifest.generations.len();
        Ok(Summary {
            entries: self.table.count(),
            runs: (self.touched.len(), runs),
            ..self.summary
        })
    }
}
