//! From a data folder of format 1 to format 2.
//!
//! Only the manifest and the chain's index differ. The index is a cache, so this checks that the source can
//! fill it again, deletes it and rewrites the manifest. The follower does the rest. Rows keep their numbers,
//! so subscriptions keep their match vectors, and the directory and the vaults are not touched.
//!
//! At every step the folder is a sound one of either format: format 1 takes missing files as empty.

use std::{fs, io::ErrorKind, path::Path};

use serde::Deserialize;
use zcash_omr::Network;
use zcash_omr_protocol::{Pool, REORG_DEPTH};

use crate::{
    Config, SourceConfig,
    block::Block,
    error::{At, Error, Result},
    files,
    item_file::ItemFile,
    source::{Source, TreeState},
    store::manifest::{self, Base, Manifest},
};

/// The commit log, whose items start with a block's height and hash.
const LOG: &str = "blocks";
const LOG_ITEM_BYTES: usize = 84;
/// The index's files. The log goes first, since it is what vouches for the others.
const INDEX: [&str; 13] = [
    LOG,
    "rows",
    "digest-index",
    "fetch-index",
    "records",
    "records-index",
    "nullifiers",
    "nullifiers-index",
    "nullifiers-stash",
    "sapling-tree",
    "sapling-pieces-index",
    "ironwood-tree",
    "ironwood-pieces-index",
];

/// The block before the first, in format 1.
#[derive(Deserialize)]
pub(crate) struct OldBase {
    height: u32,
    #[serde(with = "hex")]
    hash: [u8; 32],
    /// Sapling's and Ironwood's.
    trees: [OldTree; 2],
}

#[derive(Deserialize)]
struct OldTree {
    size: u64,
    #[serde(with = "hex")]
    peaks: Vec<u8>,
}

impl Base for OldBase {
    const FORMAT: u32 = 1;

    fn height(&self) -> u32 {
        self.height
    }
}

impl OldBase {
    fn is(&self, new: &TreeState) -> bool {
        let is_same = |(old, pool): (&OldTree, Pool)| {
            let new = new.trees[pool].tree();
            old.size == new.size() && old.peaks == new.peaks().as_flattened()
        };
        (self.height, self.hash) == (new.height, new.hash)
            && self.trees.iter().zip([Pool::Sapling, Pool::Ironwood]).all(is_same)
    }
}

/// The folder's manifest, if it is of format 1.
pub(crate) fn read_manifest(folder: &Path, network: Network) -> Result<Option<Manifest<OldBase>>> {
    match manifest::format_of(folder) {
        Some(OldBase::FORMAT) => Manifest::read(folder, network),
        _ => Ok(None),
    }
}

/// Fails if the folder has a manifest that is not a sound one for this network, of either format.
pub(crate) fn check_manifest(folder: &Path, network: Network) -> Result<()> {
    match read_manifest(folder, network)? {
        Some(_) => Ok(()),
        None => <Manifest>::read(folder, network).map(drop),
    }
}

/// Migrates the folder, whose lock the caller holds. If the source will not do, nothing is changed.
pub(crate) fn migrate(
    config: &Config,
    old: &Manifest<OldBase>,
    source: &mut dyn Source,
) -> Result<()> {
    let folder = &config.data_dir;
    let hashes = indexed_hashes(folder)?;
    let base = check_source(config, &old.base, &hashes, source).map_err(|error| {
        let message = format!(
            "{}: the data folder has format 1, and migrating it reads its blocks from the source \
             again. It is unchanged, because {error}",
            folder.display()
        );
        match error {
            // A migration cannot be undone, so it does not begin later, when nobody is watching.
            Error::Source(_) | Error::NodeNotReady(_) => Error::Source(message),
            _ => Error::Config(message),
        }
    })?;
    tracing::info!(
        start_height = base.height + 1,
        blocks = hashes.len(),
        "migrating the data folder to format 2; its blocks will be indexed again"
    );
    for path in INDEX.map(|name| folder.join(name)) {
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            removed => removed.at(&path)?,
        }
    }
    files::sync(folder)?;
    Manifest::create(folder, config.network, base, Some(&old.decoy_seed)).map(drop)
}

/// The hash of each block that the folder has indexed.
fn indexed_hashes(folder: &Path) -> Result<Vec<[u8; 32]>> {
    if !folder.join(LOG).exists() {
        return Ok(Vec::new());
    }
    let log = ItemFile::kept(folder, LOG, LOG_ITEM_BYTES)?.read_sound()?;
    let hash = |item: &[u8]| *item[4..].first_chunk().expect("an item has its hash");
    Ok(log.chunks_exact(LOG_ITEM_BYTES).map(hash).collect())
}

/// Fails unless the source can give the folder's blocks again. Returns its state before the first.
fn check_source(
    config: &Config,
    old: &OldBase,
    hashes: &[[u8; 32]],
    source: &mut dyn Source,
) -> Result<TreeState> {
    let (start, tip) = (old.height + 1, old.height + hashes.len() as u32);
    source.check_network(config.network)?;
    let base = source.base(config.network, Some(start))?;
    if !old.is(&base) {
        return Err(Error::Config(format!(
            "the source is on another chain: its block {} or the trees after it are not the folder's",
            old.height
        )));
    }
    if hashes.is_empty() {
        return Ok(base);
    }
    let way_out = format!("To follow this source all the same, delete the folder's file \"{LOG}\"");
    let theirs = source.tip_height()?;
    if theirs < tip {
        return Err(Error::Source(format!(
            "the source ends at block {theirs}, and the folder has blocks up to {tip}: start again \
             when the source has them. {way_out}"
        )));
    }
    // A reorg may have replaced the last blocks. All regtest chains start alike, so the genesis block is no
    // sign of the same chain.
    let settled = tip.saturating_sub(REORG_DEPTH).max(old.height).max(1);
    if settled >= start && source.hash(settled)? != hashes[(settled - start) as usize] {
        return Err(Error::Config(format!(
            "the source is on another chain: its block {settled} is not the folder's. {way_out}"
        )));
    }
    // A node that has the oldest block has the rest, while any file of a folder may be damaged.
    let last = if matches!(config.source, SourceConfig::Folder { .. }) { tip } else { start };
    for height in start..=last {
        for raw in source.blocks(height..=height)? {
            Block::parse(&raw, height).map_err(|cause| {
                Error::Source(format!("the source's block {height} cannot be read: {cause}"))
            })?;
        }
    }
    Ok(base)
}
