//! A wallet's saved state: one file, locked while in use and replaced atomically.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

/// Sole use of a state file, until this is dropped or the process ends.
pub struct StateFile {
    path: PathBuf,
    // The state file is replaced at each save, so the lock is held on a file beside it.
    _lock: File,
}

impl StateFile {
    /// Takes the lock, making the folder if need be. The file itself need not exist.
    pub fn lock(path: &Path) -> Result<Self> {
        let failed = || format!("cannot use the state file {}", path.display());
        // Following links gives each file one lock, and keeps a save from replacing the link.
        let path =
            (fs::canonicalize(path).or_else(|_| std::path::absolute(path))).with_context(failed)?;
        if path.is_dir() {
            bail!("{}: it is a folder", failed());
        }
        fs::create_dir_all(folder(&path)).with_context(failed)?;

        let mut lock_path = path.clone().into_os_string();
        lock_path.push(".lock");
        let lock =
            (File::options().append(true).create(true).open(lock_path)).with_context(failed)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => bail!("{}: another sync is using it", failed()),
            Err(TryLockError::Error(cause)) => Err(cause).with_context(failed),
        }
    }

    /// The saved state, or nothing before the first save.
    pub fn load(&self) -> Result<Option<Vec<u8>>> {
        match fs::read(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            read => {
                (read.map(Some)).with_context(|| format!("cannot read {}", self.path.display()))
            }
        }
    }

    /// Replaces the saved state. A crash leaves either the old state or the new one.
    pub fn save(&self, state: &[u8]) -> Result<()> {
        let write = || -> io::Result<()> {
            // On Unix, only its owner can read a temporary file.
            let mut file = NamedTempFile::new_in(folder(&self.path))?;
            file.write_all(state)?;
            file.as_file().sync_all()?;
            file.persist(&self.path)?;
            #[cfg(unix)]
            File::open(folder(&self.path))?.sync_all()?;
            Ok(())
        };
        write().with_context(|| format!("cannot save {}", self.path.display()))
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
