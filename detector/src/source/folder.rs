//! A folder of raw blocks. Their order comes from their parent hashes, so names do not matter.

use std::{
    collections::HashMap,
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    time::SystemTime,
};

use zcash_omr::Network;
use zcash_primitives::block::BlockHeader;

use super::{Source, TreeState};
use crate::{
    block::MAX_BLOCK_BYTES,
    error::{At, Error, Result},
};

/// A full block in UTF-16 hex, with room for line ends.
const MAX_FILE_BYTES: u64 = 5 * MAX_BLOCK_BYTES as u64;

#[derive(Clone)]
struct BlockFile {
    path: PathBuf,
    hash: [u8; 32],
    parent: [u8; 32],
}

pub(super) struct Folder {
    folder: PathBuf,
    tree_state: PathBuf,
    base: TreeState,
    /// By path, time and size, so that a file is read again only if it changes.
    seen: HashMap<(PathBuf, SystemTime, u64), BlockFile>,
    chain: Vec<BlockFile>,
}

fn refuse(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Source(format!("{}: {cause}", path.display()))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if fs::metadata(path).at(path)?.len() > MAX_FILE_BYTES {
        return Err(refuse(path, "the file is too large to be a block or a tree state"));
    }
    fs::read(path).at(path)
}

/// The file's ASCII text, whether it was saved as UTF-8 or UTF-16, with or without a BOM.
fn ascii(bytes: &[u8]) -> Vec<u8> {
    let marks = [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"];
    let text = marks.iter().find_map(|mark| bytes.strip_prefix(*mark)).unwrap_or(bytes);
    text.iter().copied().filter(|&byte| byte != 0).collect()
}

fn read_block(path: &Path) -> Result<Vec<u8>> {
    let bytes = read(path)?;
    // A binary block starts with its version, 4.
    if bytes.starts_with(&[4, 0, 0, 0]) {
        return Ok(bytes);
    }
    let mut digits = ascii(&bytes);
    digits.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'"');
    hex::decode(digits)
        .map_err(|cause| refuse(path, format_args!("not a block in hex or binary: {cause}")))
}

impl Folder {
    pub(super) fn open(folder: &Path, tree_state: &Path) -> Result<Self> {
        let json = serde_json::from_slice(&ascii(&read(tree_state)?))
            .map_err(|cause| refuse(tree_state, format_args!("not JSON: {cause}")))?;
        let base = TreeState::from_rpc(&json).map_err(|cause| refuse(tree_state, cause))?;
        let (folder, tree_state) =
            (folder.canonicalize().at(folder)?, tree_state.canonicalize().at(tree_state)?);
        let mut source = Self { folder, tree_state, base, seen: HashMap::new(), chain: Vec::new() };
        source.scan()?;
        Ok(source)
    }

    fn scan(&mut self) -> Result<()> {
        let mut files = HashMap::new();
        for entry in fs::read_dir(&self.folder).at(&self.folder)? {
            let path = entry.at(&self.folder)?.path();
            let metadata = fs::metadata(&path).at(&path)?;
            let hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            if hidden || !metadata.is_file() || path == self.tree_state {
                continue;
            }
            let key = (path.clone(), metadata.modified().at(&path)?, metadata.len());
            if !self.seen.contains_key(&key) {
                let header = BlockHeader::read(&read_block(&path)?[..])
                    .map_err(|_| refuse(&path, "not a block: the file is empty or cut off"))?;
                self.seen.insert(
                    key.clone(),
                    BlockFile { path, hash: header.hash().0, parent: header.prev_block.0 },
                );
            }
            files.insert(self.seen[&key].hash, self.seen[&key].clone());
        }
        // The base block and its ancestors may be there too.
        let mut earlier = self.base.hash;
        while let Some(file) = files.remove(&earlier) {
            earlier = file.parent;
        }
        let mut children = HashMap::new();
        for file in files.into_values() {
            if let Some(other) = children.insert(file.parent, file.clone()) {
                return Err(refuse(
                    &file.path,
                    format_args!(
                        "this block and {} have the same parent: remove one",
                        other.path.display()
                    ),
                ));
            }
        }
        let mut chain: Vec<BlockFile> = Vec::new();
        while let Some(file) =
            children.remove(chain.last().map_or(&self.base.hash, |file| &file.hash))
        {
            chain.push(file);
        }
        if let Some(stray) = children.values().map(|file| &file.path).min() {
            let missing = self.base.height as usize + chain.len() + 1;
            return Err(refuse(
                stray,
                format_args!(
                    "this block does not connect to the tree state: block {missing} is missing"
                ),
            ));
        }
        self.chain = chain;
        Ok(())
    }

    fn file(&self, height: u32) -> Result<&BlockFile> {
        let file = height
            .checked_sub(self.base.height + 1)
            .and_then(|index| self.chain.get(index as usize));
        file.ok_or_else(|| refuse(&self.folder, format_args!("the folder has no block {height}")))
    }
}

impl Source for Folder {
    /// Raw blocks do not name their network, so the operator's word stands.
    fn check_network(&mut self, _: Network) -> Result<()> {
        Ok(())
    }

    fn base(&mut self, network: Network, start_height: Option<u32>) -> Result<TreeState> {
        self.base.require_active_pools(network).map_err(|cause| refuse(&self.tree_state, cause))?;
        match start_height {
            Some(start) if start.saturating_sub(1) != self.base.height => {
                Err(Error::Config(format!(
                    "the tree state is for block {}, so the start height cannot be {start}",
                    self.base.height
                )))
            }
            _ => Ok(self.base.clone()),
        }
    }

    fn tip_height(&mut self) -> Result<u32> {
        self.scan()?;
        Ok(self.base.height + self.chain.len() as u32)
    }

    fn hash(&mut self, height: u32) -> Result<[u8; 32]> {
        if height == self.base.height { Ok(self.base.hash) } else { Ok(self.file(height)?.hash) }
    }

    fn blocks(&mut self, heights: RangeInclusive<u32>) -> Result<Vec<Vec<u8>>> {
        heights.map(|height| read_block(&self.file(height)?.path)).collect()
    }
}
