//! The vaults' folders: their names, their last use, and their deletion.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use zcash_omr_protocol::vault::VaultId;

use crate::{
    error::{At, Result},
    files,
};

/// While vaults expire, each has this file. It was modified at the last use, and holds the seconds that
/// the detector then promised.
pub(super) const LEASE: &str = "lease";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// Under a key of format 1, which is the same at every detector.
    Shared,
    /// Under a key for this detector alone.
    Own,
    /// No vault any more, but files to delete.
    Erased,
}

impl Class {
    fn prefix(self) -> &'static str {
        match self {
            Self::Shared => "",
            Self::Own => "own-",
            Self::Erased => "erased-",
        }
    }
}

/// The folder that holds them all.
pub(super) struct Folders(pub(super) PathBuf);

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

impl Folders {
    pub(super) fn path(&self, class: Class, id: &VaultId) -> PathBuf {
        self.0.join(format!("{}{}", class.prefix(), hex::encode(id)))
    }

    /// The class that a vault has, or would be made with.
    pub(super) fn class(&self, id: &VaultId) -> Result<Class> {
        let is_shared = self.path(Class::Shared, id).try_exists().at(&self.0)?;
        Ok(if is_shared { Class::Shared } else { Class::Own })
    }

    pub(super) fn list(&self) -> Result<Vec<(Class, VaultId)>> {
        let mut found = Vec::new();
        for entry in unless_missing(fs::read_dir(&self.0)).at(&self.0)?.into_iter().flatten() {
            let name = entry.at(&self.0)?.file_name();
            found.extend([Class::Shared, Class::Own, Class::Erased].into_iter().find_map(
                |class| {
                    let id = hex::decode(name.to_str()?.strip_prefix(class.prefix())?).ok()?;
                    Some((class, VaultId::try_from(id).ok()?))
                },
            ));
        }
        Ok(found)
    }

    /// A rename ends the vault, so a crash leaves all of it or none.
    pub(super) fn delete(&self, class: Class, id: &VaultId) -> Result<()> {
        let folder = self.path(class, id);
        self.clear(id)?;
        fs::rename(&folder, self.path(Class::Erased, id)).at(&folder)?;
        files::sync(&self.0)?;
        self.clear(id)
    }

    /// Deletes what is left of an erased vault.
    pub(super) fn clear(&self, id: &VaultId) -> Result<()> {
        let erased = self.path(Class::Erased, id);
        unless_missing(fs::remove_dir_all(&erased)).at(&erased).map(drop)
    }
}

pub(super) struct Lease {
    pub(super) used: SystemTime,
    pub(super) period: Duration,
}

impl Lease {
    /// A lease that cannot be understood counts as none, which starts its time anew.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(LEASE);
        let Some(bytes) = unless_missing(fs::read(&path)).at(&path)? else { return Ok(None) };
        let used = fs::metadata(&path).and_then(|file| file.modified()).at(&path)?;
        let seconds = String::from_utf8_lossy(&bytes).parse().ok();
        Ok(seconds.map(|seconds| Self { used, period: Duration::from_secs(seconds) }))
    }

    /// Records a use now. With no period there is no lease, so one that is set later counts from then.
    pub(super) fn renew(folder: &Path, period: Option<Duration>) -> Result<()> {
        let path = folder.join(LEASE);
        let Some(seconds) = period.map(|period| period.as_secs()) else {
            return unless_missing(fs::remove_file(&path)).at(&path).map(drop);
        };
        if Self::read(folder)?.is_none_or(|lease| lease.period.as_secs() != seconds) {
            return files::replace(&path, seconds.to_string().as_bytes());
        }
        // This needs no room, so a vault on a full disk can still be read.
        let file = File::options().write(true).open(&path).at(&path)?;
        file.set_modified(SystemTime::now()).and_then(|()| file.sync_all()).at(&path)
    }
}
