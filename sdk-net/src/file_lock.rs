//! A lock across processes, held on a file that is there only while it is held.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

/// The system ends the lock with the process, so a file left by a crash holds nobody up.
#[derive(Debug)]
pub(crate) struct FileLock {
    path: PathBuf,
    file: Handle,
}

impl FileLock {
    /// Takes the lock, or gives `None` if another has it.
    pub fn take(path: PathBuf) -> io::Result<Option<Self>> {
        loop {
            let opened = match new_private_file().open(&path) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => open_existing(&path),
                created => Ok(created?),
            };
            let file = match opened {
                // Its holder has just let go.
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                opened => opened?,
            };
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
            // The last holder may have removed the file since it was opened here. A lock on that file would
            // keep nobody out.
            let file = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(named) if named == file => return Ok(Some(Self { path, file })),
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Removed while it is still locked, and only if it is ours. If that fails, the next holder does it.
        if Handle::from_path(&self.path).is_ok_and(|named| named == self.file) {
            let _ = fs::remove_file(&self.path);
        }
        // A child process that is being started has a copy of the descriptor, which would keep the lock.
        let _ = self.file.as_file().unlock();
    }
}

/// A lock file is empty. Anything else of its name is someone's own, and is neither followed nor removed.
fn open_existing(path: &Path) -> io::Result<File> {
    let metadata = fs::symlink_metadata(path)?;
    if !metadata.is_file() || metadata.len() > 0 {
        let path = path.display();
        return Err(io::Error::other(format!("{path} is in the way of its lock: move it")));
    }
    File::options().write(true).open(path)
}

/// Makes a file that only its owner can read. It fails on any name that is taken, even by a link.
fn new_private_file() -> OpenOptions {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Such a file at an absolute path, which is removed unless it is kept or persisted.
pub(crate) fn private_draft(path: &Path) -> io::Result<NamedTempFile> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
    let open = |path: &Path| new_private_file().open(path);
    tempfile::Builder::new().prefix(name).rand_bytes(0).make_in(folder, open)
}
