use std::{
    fs::{self, File},
    path::Path,
};

use crate::{
    error::{At, Error, Result},
    files,
};

/// The right to change a data folder, which one process has at a time.
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    /// Creates the folder if need be, and deletes what a process that was killed had not finished writing.
    pub(crate) fn take(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).at(folder)?;
        let file = File::create(folder.join("lock")).at(folder)?;
        file.try_lock().map_err(|_| {
            Error::Config(format!(
                "{}: another detector is using this data folder",
                folder.display()
            ))
        })?;
        files::retain(folder, |name| !files::is_temporary(name))?;
        Ok(Self { _file: file })
    }
}
