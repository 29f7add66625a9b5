//! `omr-detector directory`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use serde::{Deserialize, Serialize};
use zcash_omr_protocol::directory::normalise;

use super::{
    file::File,
    values::{NetworkName, path},
};
use crate::directory::{
    editor::{Editor, Summary},
    import,
};

#[derive(Subcommand)]
pub(super) enum Change {
    /// Add or change the entries in a CSV or JSON file: all of them, or if any is bad, none.
    Import {
        /// The names and their addresses.
        #[arg(value_parser = path())]
        file: PathBuf,
        /// Also remove every entry that is not in the file.
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        place: Place,
    },
    /// Remove entries: all of them, or if any is not there, none.
    Remove {
        /// Their names.
        #[arg(required = true)]
        names: Vec<String>,
        #[command(flatten)]
        place: Place,
    },
}

#[derive(Args, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Place {
    /// The TOML file of `serve`.
    #[arg(long, env = "OMR_CONFIG", value_name = "FILE", value_parser = path())]
    #[serde(skip)]
    config: Option<PathBuf>,
    /// The data folder. A detector may be serving it, and sees the change at once.
    #[arg(long, env = "OMR_DATA_DIR", value_parser = path())]
    data_dir: Option<PathBuf>,
    /// main, test or regtest [default: the data folder's].
    #[arg(long, env = "OMR_NETWORK")]
    network: Option<NetworkName>,
}

impl Place {
    fn open(self) -> Result<Editor> {
        let place = File::read(self.config.as_deref())?.under(self)?;
        let data_dir = place.data_dir.context("name the data folder with --data-dir")?;
        Ok(Editor::open(&data_dir, place.network.map(|name| name.0))?)
    }
}

pub(super) fn run(change: Change) -> Result<()> {
    let editor = match change {
        Change::Import { file, replace, place } => {
            let mut editor = place.open()?;
            let import = import::read(&file, editor.network)?;
            for line in import.skipped {
                eprintln!("note: line {line} was skipped as a title or a comment");
            }
            if import.without_clue_key > 0 {
                eprintln!("note: addresses with no clue key: {}", import.without_clue_key);
            }
            editor.set(&import.entries, replace)?;
            editor
        }
        Change::Remove { names, place } => {
            let mut editor = place.open()?;
            let mut done = std::collections::HashSet::new();
            for name in names {
                let normal = normalise(&name).with_context(|| format!("{name:?}"))?;
                let is_gone = editor.remove(&normal) || done.contains(&normal);
                ensure!(is_gone, "the directory has no {name:?}, so nothing was removed");
                done.insert(normal);
            }
            editor
        }
    };
    let Summary { added, changed, removed, entries, runs: (written, runs) } = editor.commit()?;
    println!(
        "{added} added, {changed} changed, {removed} removed; {entries} in all; {written} of {runs} runs written"
    );
    Ok(())
}
