//! Reads and writes files that a user names, as on a command line.
//!
//! No error repeats a path, because people sometimes paste a secret where the name of its file should go.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use crate::file_lock::private_draft;
use crate::state_file::{require_path, sync_folder_of};

/// Expands a leading `~` in a path that no shell has read, such as one after `--flag=` or in a file of
/// settings.
///
/// It refuses an empty path, and one that starts with anything else that a shell would expand, such as
/// `$HOME`.
pub fn expand_path(path: impl Into<PathBuf>) -> io::Result<PathBuf> {
    expand_path_from(Path::new(""), &path.into())
}

/// Like [`expand_path`], but a relative path is taken from `folder`.
pub fn expand_path_from(folder: &Path, path: &Path) -> io::Result<PathBuf> {
    require_path(path)?;
    let expanded: PathBuf =
        path.to_str().map_or(path.into(), |text| shellexpand::tilde(text).into_owned().into());
    let cause = match expanded.as_os_str().as_encoded_bytes() {
        [b'~', ..] => "this ~ cannot be expanded: write the whole path, or ./~ if that is its name",
        [b'$', ..] => {
            "variables are not expanded: write the whole path, or ./$ if that is its name"
        }
        // What is kept there would seem lost.
        _ if expanded != path && folder.join(path).exists() => {
            "this is in a folder that is named ~: move it to the home folder, or write ./~"
        }
        _ => return Ok(folder.join(expanded)),
    };
    Err(io::Error::new(ErrorKind::InvalidInput, cause))
}

/// Reads a file or a pipe into memory that is wiped when it is dropped. If there are more than `limit`
/// bytes, it fails with [`ErrorKind::FileTooLarge`].
pub fn read_within(path: &Path, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    require_path(path)?;
    let file = File::open(path)?;
    let (metadata, limit) = (file.metadata()?, limit as u64);
    let length = if metadata.is_file() { metadata.len() } else { limit };
    if length <= limit {
        // Sized up front, so that growing leaves no copy behind.
        let mut bytes = Zeroizing::new(Vec::with_capacity(length as usize + 2));
        if file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    let limit = match limit >> 20 {
        0 => format!("{} kB", limit >> 10),
        mib => format!("{mib} MiB"),
    };
    Err(io::Error::new(ErrorKind::FileTooLarge, format!("the file is over the limit of {limit}")))
}

/// Makes a file that only its owner can read, and waits until it is on the disk. It never replaces a file,
/// and a failed write leaves none behind.
pub fn write_new(path: &Path, content: &[u8]) -> io::Result<()> {
    require_path(path)?;
    // Written under its own name, so that a crash leaves no hidden copy of a secret.
    let path = std::path::absolute(path)?;
    let mut file = private_draft(&path)?;
    file.as_file_mut().write_all(content)?;
    file.as_file().sync_all()?;
    file.keep()?;
    sync_folder_of(&path)
}
