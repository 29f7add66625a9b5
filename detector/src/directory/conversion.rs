//! From a directory of format 1 to format 2.
//!
//! Format 1 has each run's bins in `bins-RUN-GENERATION`, and an encoding of them that is no longer used. Nothing could
//! give the bins again, so they stay until every run is encoded and has been read back. Replacing the manifest is the
//! one step that changes the format, and a conversion that is killed before it starts again.

use super::folder::{FORMAT, Folder, Manifest, encoding};
use crate::{
    error::{Error, Result},
    item_file::ItemFile,
};

/// The folder's manifest, converted if need be. The caller holds the folder's lock.
pub(super) fn current_manifest(folder: &Folder) -> Result<Option<Manifest>> {
    let Some(mut manifest) = folder.manifest()? else { return Ok(None) };
    if manifest.format < FORMAT {
        convert(folder, &mut manifest)?;
    }
    Ok(Some(manifest))
}

fn convert(folder: &Folder, manifest: &mut Manifest) -> Result<()> {
    let runs = manifest.generations.len();
    let bins = |run: usize| {
        let file = ItemFile::kept(&folder.0, &manifest.file("bins", run), encoding().item_bytes())?;
        file.read(0..encoding().run_items())
    };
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
