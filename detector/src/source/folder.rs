//! A folder of raw blocks. Their order comes from their parent hashes, so names do not matter.

use std::{
    collections::HashMap,
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    time::SystemTime,
};

use zcash_omr::Network;
use zcash_omr_net::files::read_within;
use zcash_omr_protocol::text::decode_text;
use zcash_primitives::block::BlockHeader;

use super::{Source, TreeState};
use crate::{
    error::{At, Error, Result},
    text,
};

/// A full block in UTF-16 hex, with room for line ends.
const MAX_FILE_BYTES: usize = 10 << 20;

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

fn read_block(path: &Path) -> Result<Vec<u8>> {
    let bytes = read_within(path, MAX_FILE_BYTES).at(path)?;
    let not_a_block =
        |cause: String| refuse(path, format!("not a block in hex or binary: {cause}"));
    // A binary block is never text, whatever its version: its coinbase has 32 zero bytes, and then 0xFF.
    match decode_text(&bytes) {
        Ok(mut digits) => {
            digits.retain(|digit| !digit.is_ascii_whitespace() && digit != '"');
            hex::decode(digits.as_bytes()).map_err(|cause| not_a_block(cause.to_string()))
        }
        Err(_) if bytes.iter().skip(4).any(|byte| !byte.is_ascii()) => Ok(bytes.to_vec()),
        Err(cause) => Err(not_a_block(cause.to_string())),
    }
}

impl Folder {
    pub(super) fn open(folder: &Path, tree_state: &Path) -> Result<Self> {
        let json = serde_json::from_str(&text::read(tree_state)?)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::Block;

    fn read(content: &[u8]) -> Result<Vec<u8>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, content).unwrap();
        read_block(file.path())
    }

    fn utf16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn a_block_is_read_in_hex_or_binary_whatever_its_version() {
        let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/1/blocks/2");
        let mut block = read_block(&golden).unwrap();
        // The second is that of mainnet block 434,873. The others look like the start of a text.
        for version in [b"\x04\0\0\0", b"\0\0\0\x20", b"0400", b"\xff\xfe4\0", b"\xef\xbb\xbf4"] {
            block[..4].copy_from_slice(version);
            let digits = hex::encode(&block);
            let wide = utf16(&format!("\u{feff}\"{digits}\"\r\n"));
            for content in [&block[..], digits.as_bytes(), &wide] {
                assert_eq!(read(content).unwrap(), block);
            }
            Block::parse(&block, 2).unwrap();
        }
    }

    #[test]
    fn a_file_that_is_no_block_is_refused_with_the_cause() {
        for (content, cause) in [
            (utf16(&"04".repeat(500)), "UTF-16 with no byte-order mark"),
            (format!("{}0g", "04".repeat(500)).into_bytes(), "'g'"),
            (vec![b'0'; MAX_FILE_BYTES + 1], "over the limit of 10 MiB"),
        ] {
            let error = read(&content).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
