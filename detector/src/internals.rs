//! The parsers that no route reaches, for the fuzz targets. Each tells whether it took its input.

use std::{path::Path, time::Duration};

use zcash_omr::Network;

use crate::{SourceConfig, block::Block, store::Manifest};

/// Reads a raw block.
pub fn read_block(bytes: &[u8]) -> bool {
    Block::parse(bytes, 1).is_ok()
}

/// Reads a folder of blocks and its tree state.
pub fn read_source(source: &SourceConfig) -> bool {
    source.open(Duration::MAX).and_then(|mut source| source.tip_height()).is_ok()
}

/// Reads a data folder's manifest.
pub fn read_manifest(folder: &Path) -> bool {
    Manifest::read(folder, Network::Regtest).is_ok()
}
