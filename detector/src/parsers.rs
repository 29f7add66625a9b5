//! What no route reaches, for the fuzz targets and the tests. Each parser tells whether it took its input, or what it read.
//! Not part of the library's API.

use std::path::Path;

use zcash_omr::Network;

use crate::{Config, SourceConfig, block::Block, migration, source};

/// Reads a raw block.
pub fn read_block(bytes: &[u8]) -> bool {
    Block::parse(bytes, 1).is_ok()
}

/// Reads a folder of blocks and its tree state.
pub fn read_source(source: &SourceConfig) -> bool {
    let config = Config::new(Network::Regtest, Default::default(), source.clone());
    source::open(&config).and_then(|(mut source, _)| source.tip_height()).is_ok()
}

/// Reads a data folder's manifest, of either format.
pub fn read_manifest(folder: &Path) -> bool {
    migration::check_manifest(folder, Network::Regtest).is_ok()
}

/// Reads the TOML file of `serve`.
pub fn read_config(path: &Path) -> Result<Config, String> {
    crate::cli::read_config(path).map_err(|error| format!("{error:#}"))
}

/// Reads a file for the directory: its names and addresses, and the lines that were skipped.
#[cfg(feature = "directory")]
pub fn read_directory(path: &Path) -> Option<(Vec<[String; 2]>, Vec<usize>)> {
    use zcash_omr_protocol::directory::from_label;

    let import = crate::directory::import::read(path, Network::Regtest).ok()?;
    let entries = import.entries.into_iter();
    let entries =
        entries.map(|entry| [entry.name, from_label(&entry.label).expect("it was made here")]);
    Some((entries.collect(), import.skipped))
}

/// Imports it into a data folder.
#[cfg(feature = "directory")]
pub fn import_directory(path: &Path, data_dir: &Path) -> Result<(), crate::Error> {
    let mut editor = crate::directory::editor::Editor::open(data_dir, None)?;
    editor.set(&crate::directory::import::read(path, editor.network)?.entries, false)?;
    editor.commit().map(drop)
}
