//! Changes to a folder that a crash cannot leave half done.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use crate::error::{At, Result};

/// Replaces a file with what `fill` writes, whole or not at all. Only its owner may read it. Until then it
/// has a name that starts with `.tmp`.
pub(crate) fn replace_with(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
    let folder = path.parent().expect("it is in a folder");
    let file = tempfile::NamedTempFile::new_in(folder).at(folder)?;
    fill(file.as_file()).and_then(|()| file.as_file().sync_all()).at(path)?;
    file.persist(path).map_err(|failure| failure.error).at(path)?;
    sync(folder)
}

pub(crate) fn replace(path: &Path, content: &[u8]) -> Result<()> {
    replace_with(path, |mut file| file.write_all(content))
}

/// Makes a folder, durably if its parent was there.
pub(crate) fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).at(folder)?;
    sync(&folder.join(".."))
}

/// Makes the changes to a folder's list of files durable.
pub(crate) fn sync(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
}

/// Deletes each file of a folder whose name is not accepted.
pub(crate) fn retain(folder: &Path, accept: impl Fn(&str) -> bool) -> Result<()> {
    for entry in fs::read_dir(folder).at(folder)? {
        let entry = entry.at(folder)?;
        if !accept(&entry.file_name().to_string_lossy()) && !entry.path().is_dir() {
            fs::remove_file(entry.path()).at(&entry.path())?;
        }
    }
    Ok(())
}

/// Whether [`replace_with`] could have given a file this name, before it was whole.
pub(crate) fn is_temporary(name: &str) -> bool {
    let random = name.strip_prefix(".tmp").unwrap_or_default();
    random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
