//! From a directory of format 1 to format 2.
//!
//! Format 1 has each run's bins in `bins-RUN-GENERATION`, and an encoding of them that is no longer used. Nothing could
//! give the bins again, so they stay until every run is encoded and has been read back. Replacing the manifest is the
//! one step that changes the format, and a conversion that is killed before it starts again.

use std::{fs, os::unix::fs::MetadataExt};

use super::folder::{FORMAT, Folder, Manifest, encoding};
use crate::{
    error::{Error, Result},
    item_file::ItemFile,
};

/// Why the bins could not be read, which holds until one of their files changes.
pub(super) struct Damage {
    stamps: Vec<Stamp>,
    cause: String,
}

/// A file's number, and the seconds and nanoseconds of its last change.
type Stamp = Option<(u64, i64, i64)>;

/// The folder's manifest, converted if need be. The caller holds the folder's lock.
pub(super) fn current_manifest(
    folder: &Folder,
    damage: &mut Option<Damage>,
) -> Result<Option<Manifest>> {
    let Some(mut manifest) = folder.manifest()? else { return Ok(None) };
    if manifest.format < FORMAT {
        require_sound(folder, &manifest, damage)?;
        convert(folder, &mut manifest)?;
    }
    Ok(Some(manifest))
}

fn read_bins(folder: &Folder, manifest: &Manifest, run: usize) -> Result<Vec<u8>> {
    let file = ItemFile::kept(&folder.0, &manifest.file("bins", run), encoding().item_bytes())?;
    file.read(0..encoding().run_items())
}

fn require_sound(folder: &Folder, manifest: &Manifest, damage: &mut Option<Damage>) -> Result<()> {
    let mut runs = 0..manifest.generations.len();
    let stamp = |run| {
        let file = fs::metadata(folder.0.join(manifest.file("bins", run))).ok()?;
        Some((file.ino(), file.ctime(), file.ctime_nsec()))
    };
    let stamps: Vec<Stamp> = runs.clone().map(stamp).collect();
    if damage.as_ref().is_none_or(|damage| damage.stamps != stamps) {
        let cause = runs.find_map(|run| read_bins(folder, manifest, run).err());
        *damage = cause.map(|cause| Damage { stamps, cause: cause.to_string() });
    }
    damage.as_ref().map_or(Ok(()), |damage| Err(Error::Config(damage.cause.clone())))
}

fn convert(folder: &Folder, manifest: &mut Manifest) -> Result<()> {
    let runs = manifest.generations.len();
    let bins = |run| read_bins(folder, manifest, run);
    for run in 0..runs {
        tracing::info!(run = run + 1, of = runs, "converting the directory to format 2");
        folder.write_run(manifest, run, &bins(run)?)?;
    }
    let stored = folder.runs(manifest)?;
    for run in 0..runs {
        if stored.items(run as u64)? != bins(run)? {
            return Err(Error::Config(format!(
                "{}: run {run} does not read back as it was written, so the directory is left in format 1",
                folder.0.display()
            )));
        }
    }
    manifest.format = FORMAT;
    folder.commit(manifest)
}
