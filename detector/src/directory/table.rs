//! The directory on disk: a keyword table of sealed addresses, which holds no name.
//!
//! `manifest` has the PRF's seed, and the generation of each run of bins. `bins-RUN-GENERATION` holds the
//! run, and `index-RUN-GENERATION` its PIRANA encoding. A change writes new generations of the runs that it
//! touches, and takes effect when it replaces the manifest.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use omr_ring::kernel::Isa;
use pirana::{
    Layout, RUN_ENTRIES, Server,
    keyword::{Table, TableFull},
    labelled::Item,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use zcash_omr::Network;
use zcash_omr_protocol::{checked, directory::shape, with_checksum};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::Entry;
use crate::{
    error::{At, Error, Result},
    files,
    item_file::ItemFile,
    migration, store,
};

pub(super) const FOLDER: &str = "directory";
const MANIFEST: &str = "manifest";
const FORMAT: u32 = 1;
pub(crate) const MAX_ENTRIES: usize = 1 << 20;

#[derive(PartialEq, Serialize, Deserialize, ZeroizeOnDrop)]
pub(super) struct Manifest {
    format: u32,
    network: String,
    #[serde(with = "hex")]
    seed: [u8; 32],
    generations: Vec<u64>,
}

impl Manifest {
    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(MANIFEST);
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => Zeroizing::new(bytes.at(&path)?),
        };
        let content = checked(&bytes).ok_or_else(|| Error::Lost { path: path.clone(), item: 0 })?;
        let manifest = serde_json::from_slice::<Self>(content).ok();
        manifest.filter(|manifest| manifest.format == FORMAT).map(Some).ok_or_else(|| {
            Error::Config(format!("{}: the directory is from a later release", path.display()))
        })
    }

    pub(super) fn require_network(&self, network: Network) -> Result<()> {
        if self.network == network.as_str() {
            return Ok(());
        }
        let cause = format!("wrong network: the directory is for {}, not {network}", self.network);
        Err(Error::Config(cause))
    }

    pub(super) fn runs(&self) -> u32 {
        self.generations.len() as u32
    }

    fn file(&self, kind: &str, run: usize) -> String {
        format!("{kind}-{run}-{}", self.generations[run])
    }
}

/// One encoding serves every batch.
fn layout() -> Layout {
    shape(1).query(1).expect("a bin is a valid payload").0
}

/// The directory as one manifest has it. Its files stay open, so later changes do not disturb it.
pub(super) struct Snapshot {
    pub(super) manifest: Manifest,
    pub(super) key: leap::Key,
    indexes: Vec<ItemFile>,
}

impl Snapshot {
    pub(super) fn open(folder: &Path, manifest: Manifest) -> Result<Self> {
        let open =
            |run| ItemFile::kept(folder, &manifest.file("index", run), 4 * layout().block_words());
        let indexes = (0..manifest.generations.len()).map(open).collect::<Result<_>>()?;
        Ok(Self { key: leap::Key::from_seed(&manifest.seed), manifest, indexes })
    }

    pub(super) fn answer(
        &self,
        names: usize,
        query: &[u8],
        cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let (layout, runs) = shape(self.manifest.runs()).query(names)?;
        Server::new(Isa::detect()).answer(&layout, runs, query, &Reading(self, cancelled))
    }
}

struct Reading<'a>(&'a Snapshot, &'a AtomicBool);

impl pirana::Database for Reading<'_> {
    type Error = Error;

    fn block<'a>(&'a self, run: u64, chunk: usize, buffer: &'a mut [u32]) -> Result<&'a [u32]> {
        if self.1.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        self.0.indexes[run as usize].read_into(chunk as u64, bytemuck::cast_slice_mut(buffer))?;
        Ok(buffer)
    }
}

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
    folder: PathBuf,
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
        let folder = data_dir.join(FOLDER);
        let own = Manifest::read(&folder)?.and_then(|manifest| manifest.network.parse().ok());
        let network = network.or(own).or_else(|| store::manifest::network_of(data_dir));
        let network = network.ok_or_else(|| {
            Error::Config("the data folder is new, so name the network with --network".into())
        })?;
        migration::check_manifest(data_dir, network)?;
        files::create_folder(&folder)?;
        let lock = File::create(folder.join("lock")).at(&folder)?;
        lock.try_lock()
            .map_err(|_| Error::Config("another command is changing the directory".into()))?;

        let manifest = Manifest::read(&folder)?.unwrap_or_else(|| Manifest {
            format: FORMAT,
            network: network.to_string(),
            seed: rand::random(),
            generations: Vec::new(),
        });
        manifest.require_network(network)?;
        let (table, mut bytes) = (shape(manifest.runs()).table(), Vec::new());
        for run in 0..manifest.generations.len() {
            let bins = ItemFile::kept(&folder, &manifest.file("bins", run), table.bin_bytes())?;
            bytes.extend(bins.read(0..RUN_ENTRIES as u64)?);
        }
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
        let (server, layout) = (Server::new(Isa::detect()), layout());
        for &run in &self.touched {
            self.manifest.generations[run] = generation;
            let bins: Vec<&[u8]> =
                self.table.bins().skip(run * RUN_ENTRIES).take(RUN_ENTRIES).collect();
            let index = server.encode_run(&layout, run as u64, &bins);
            let path = |kind| self.folder.join(self.manifest.file(kind, run));
            ItemFile::replace(&path("bins"), bins[0].len(), &bins.concat())?;
            ItemFile::replace(
                &path("index"),
                4 * layout.block_words(),
                bytemuck::cast_slice(&index),
            )?;
        }
        let manifest = with_checksum(serde_json::to_vec(&self.manifest).expect("plain data"));
        files::replace(&self.folder.join(MANIFEST), &Zeroizing::new(manifest))?;

        let runs = self.manifest.generations.len();
        let current =
            (0..runs).flat_map(|run| ["bins", "index"].map(|kind| self.manifest.file(kind, run)));
        let current: BTreeSet<String> = current.collect();
        let is_ours =
            |name: &str| ["bins-", "index-", ".tmp"].iter().any(|kind| name.starts_with(kind));
        files::retain(&self.folder, |name| !is_ours(name) || current.contains(name))?;
        Ok(Summary {
            entries: self.table.count(),
            runs: (self.touched.len(), runs),
            ..self.summary
        })
    }
}
