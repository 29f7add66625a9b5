//! A wallet's state in one file.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use zcash_omr::{Save, Wallet};

use crate::file_lock::{FileLock, private_draft};
use crate::storage::check_length;
use crate::{Error, Result, Storage};

/// Linux's own limit on a chain of symbolic links.
const MAX_LINKS: usize = 40;
/// A larger file is read only if it starts as a wallet's state does.
const MAX_UNCHECKED_BYTES: u64 = 4 << 20;

/// The file that holds a wallet's encrypted state. It is locked against other wallets until this is dropped
/// or the process ends.
///
/// Only its owner can read the file, and a power cut loses at most the save that was being written.
///
/// Beside a file `NAME` you will see `NAME.lock` while it is open, and `NAME.zcash-omr-new` while it is
/// being replaced. If a crash leaves them behind, the next use removes them.
#[derive(Debug)]
pub struct StateFile {
    path: PathBuf,
    // Some saves replace the state file, so the lock is on a file beside it.
    _lock: FileLock,
}

impl StateFile {
    /// Takes the lock, making the folder if need be. The file itself need not exist.
    ///
    /// It fails with [`Error::StateInUse`] if another wallet has the file open.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let given = path.as_ref();
        let failed = |source| Error::StateFile { path: given.to_owned(), source };
        let path = locate(given).map_err(failed)?;
        let lock = FileLock::take(beside(&path, ".lock")).map_err(failed)?;
        let lock = lock.ok_or_else(|| Error::StateInUse { path: given.to_owned() })?;
        let file = Self { path, _lock: lock };
        file.remove_draft().map_err(failed)?;
        Ok(file)
    }

    /// Where the file really is, with every link followed.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads the state, for [`Wallet::open`] or [`Wallet::restore`]. Before the first save it gives `None`.
    ///
    /// So that a wrong path cannot fill the memory, a file of over 4 MiB is read only if it starts as a
    /// wallet's state does, and has at most 1 GiB. A [`Storage`] of your own can make the same check with
    /// [`Wallet::check_saved`].
    pub fn load(&self) -> Result<Option<Vec<u8>>> {
        let failed = |source| Error::StateFile { path: self.path.clone(), source };
        let mut file = match File::open(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            file => file.map_err(failed)?,
        };
        let (length, mut state) = (file.metadata().map_err(failed)?.len(), Vec::new());
        if length > MAX_UNCHECKED_BYTES {
            let mut start = [0; Wallet::SAVED_START_BYTES];
            file.read_exact(&mut start).and_then(|()| file.rewind()).map_err(failed)?;
            Wallet::check_saved(&start, length)?;
        }
        state.reserve_exact(length as usize);
        file.take(length).read_to_end(&mut state).map_err(failed)?;
        Ok(Some(state))
    }

    fn append(&self, save: &Save) -> io::Result<()> {
        let mut file = File::options().write(true).open(&self.path)?;
        let length = file.metadata()?.len();
        check_length(length, save)?;
        if length > save.keep {
            // Durably, or a power cut could leave old bytes after the new ones.
            file.set_len(save.keep)?;
            file.sync_all()?;
        }
        file.seek(SeekFrom::Start(save.keep))?;
        file.write_all(&save.bytes)?;
        file.sync_all()
    }

    fn replace(&self, state: &[u8]) -> io::Result<()> {
        // Its name is fixed, so that the next use finds what a crash has left.
        let mut draft = private_draft(&self.draft())?;
        draft.as_file_mut().write_all(state)?;
        draft.as_file().sync_all()?;
        draft.persist(&self.path)?;
        sync_folder_of(&self.path)
    }

    fn draft(&self) -> PathBuf {
        beside(&self.path, ".zcash-omr-new")
    }

    fn remove_draft(&self) -> io::Result<()> {
        match fs::remove_file(self.draft()) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }
}

impl Storage for StateFile {
    fn write(&mut self, save: &Save) -> io::Result<()> {
        let written = if save.keep == 0 { self.replace(&save.bytes) } else { self.append(save) };
        let path = self.path.display();
        written.map_err(|cause| io::Error::new(cause.kind(), format!("{path}: {cause}")))
    }
}

/// Where the file really is, in a folder that exists. Following links, even to a file that is yet to be
/// made, gives each file one lock, and keeps a save from replacing the link.
fn locate(given: &Path) -> io::Result<PathBuf> {
    require_path(given)?;
    let mut path = std::path::absolute(given)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::Error::other("it is a folder"));
        };
        make_folder(folder)?;
        let folder = fs::canonicalize(folder)?;
        let found = folder.join(name);
        match fs::symlink_metadata(&found).map(|metadata| metadata.file_type()) {
            Ok(kind) if kind.is_symlink() => path = folder.join(fs::read_link(found)?),
            Ok(kind) if kind.is_dir() => return Err(io::Error::other("it is a folder")),
            Ok(kind) if !kind.is_file() => return Err(io::Error::other("it is not a plain file")),
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            _ => return Ok(found),
        }
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

pub(crate) fn require_path(path: &Path) -> io::Result<()> {
    if path.as_os_str().is_empty() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "the path is empty"));
    }
    Ok(())
}

/// Makes a folder and those above it, durably and for their owner alone.
fn make_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    missing.into_iter().try_for_each(sync_folder_of)
}

/// Makes a new or changed name last through a power cut. Only Unix can open a folder for that.
pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
