//! The directory on disk: a keyword table of sealed addresses, which holds no name.
//!
//! `manifest` has the PRF's seed, and the generation of each run of bins. `run-RUN-GENERATION` holds the run, encoded
//! for private fetches. A change writes new generations of the runs that it touches, and takes effect when it
//! replaces the manifest.

use std::{
    collections::BTreeSet,
    fs::File,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use zcash_omr::Network;
use zcash_omr_net::files::read_within;
use zcash_omr_protocol::{checked, directory::shape, with_checksum};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::{
    error::{At, Error, Result},
    files,
    item_file::ItemFile,
    table::{Encoding, Stored},
    text::MAX_BYTES,
};

const MANIFEST: &str = "manifest";
pub(super) const FORMAT: u32 = 2;

#[derive(PartialEq, Serialize, Deserialize, ZeroizeOnDrop)]
pub(super) struct Manifest {
    pub(super) format: u32,
    pub(super) network: String,
    #[serde(with = "hex")]
    pub(super) seed: [u8; 32],
    pub(super) generations: Vec<u64>,
}

impl Manifest {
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

    /// The name of a run's file.
    pub(super) fn file(&self, kind: &str, run: usize) -> String {
        format!("{kind}-{run}-{}", self.generations[run])
    }
}

pub(super) fn encoding() -> Encoding {
    Encoding::Entries(shape(1).table().bin_bytes())
}

/// The folder `directory` of a data folder.
pub(super) struct Folder(pub(super) PathBuf);

impl Folder {
    pub(super) fn new(data_dir: &Path) -> Self {
        Self(data_dir.join("directory"))
    }

    /// Its manifest, of this format or an earlier one.
    pub(super) fn manifest(&self) -> Result<Option<Manifest>> {
        let path = self.0.join(MANIFEST);
        let bytes = match read_within(&path, MAX_BYTES) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.at(&path)?,
        };
        let content = checked(&bytes).ok_or_else(|| Error::Lost { path: path.clone(), item: 0 })?;
        let manifest = serde_json::from_slice::<Manifest>(content).ok();
        manifest.filter(|manifest| (1..=FORMAT).contains(&manifest.format)).map(Some).ok_or_else(
            || Error::Config(format!("{}: the directory is from a later release", path.display())),
        )
    }

    /// The right to change it, which one process has at a time.
    pub(super) fn lock(&self) -> Result<File> {
        files::create_folder(&self.0)?;
        let lock = File::create(self.0.join("lock")).at(&self.0)?;
        lock.try_lock()
            .map_err(|_| Error::Config("another command is changing the directory".into()))?;
        Ok(lock)
    }

    /// Opens a manifest's runs. They stay readable after a change deletes their files.
    pub(super) fn runs(&self, manifest: &Manifest) -> Result<Stored> {
        let open =
            |run| ItemFile::kept(&self.0, &manifest.file("run", run), encoding().block_bytes());
        let files = (0..manifest.generations.len()).map(open).collect::<Result<_>>()?;
        Ok(Stored::new(encoding(), 0, files))
    }

    /// Writes a run's bins, which lie end to end, under the generation that `manifest` has for it.
    pub(super) fn write_run(&self, manifest: &Manifest, run: usize, bins: &[u8]) -> Result<()> {
        let (path, words) =
            (self.0.join(manifest.file("run", run)), encoding().encode(run as u64, bins));
        ItemFile::replace(&path, encoding().block_bytes(), bytemuck::cast_slice(&words))
    }

    /// Makes `manifest` the folder's.
    pub(super) fn commit(&self, manifest: &Manifest) -> Result<()> {
        let json = with_checksum(serde_json::to_vec(manifest).expect("plain data"));
        files::replace(&self.0.join(MANIFEST), &Zeroizing::new(json))?;
        self.tidy(manifest)
    }

    /// Deletes the files of other generations, and of format 1.
    pub(super) fn tidy(&self, manifest: &Manifest) -> Result<()> {
        let current: BTreeSet<String> =
            (0..manifest.generations.len()).map(|run| manifest.file("run", run)).collect();
        let is_ours = |name: &str| {
            ["run-", "bins-", "index-", ".tmp"].iter().any(|kind| name.starts_with(kind))
        };
        files::retain(&self.0, |name| !is_ours(name) || current.contains(name))
    }
}
