//! Blocks, block files, tree states, manifests, lists of names, and seed and key files.

use std::fs;

use tempfile::TempDir;
use zcash_omr_detector::{SourceConfig, parsers};
use zcash_omr_net::secrets;

use crate::{
    fixtures::{golden, vectors},
    tagged,
};

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let read = |name| fs::read(golden(name)).unwrap();
    let blocks = fs::read_dir(golden("1/blocks")).unwrap();
    let mut seeds: Vec<_> =
        blocks.map(|file| tagged(0, fs::read(file.unwrap().path()).unwrap())).collect();
    seeds.sort();
    let utf16: Vec<u8> = "\u{feff}0x07 07\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    seeds.extend([
        tagged(1, hex::encode(&read("1/blocks/2")[..400])),
        tagged(2, read("1/tree-state.json")),
        tagged(3, read("1/detector/manifest.json")),
        tagged(3, read("2/detector/manifest.json")),
        tagged(4, "07".repeat(32)),
        tagged(4, utf16),
        tagged(4, &vectors("addresses", "viewingKey")[0]),
    ]);
    let address = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV";
    seeds.extend([
        tagged(5, format!("Title\r\nName;Address\r\n\"Caf\u{e9}\";{address}\r\n# note")),
        tagged(
            5,
            format!(r#"{{"all": [{{"name": "a", "address": "{address}"}}, ["b", "{address}"]]}}"#),
        ),
        tagged(5, format!(r#"{{"a": "{address}"}}"#)),
    ]);
    seeds
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((tag, bytes)) = input.split_first() else { return };
    if tag % 6 == 0 {
        // A block has one length.
        assert!(!(parsers::read_block(bytes) && parsers::read_block(&bytes[..bytes.len() - 1])));
        return;
    }
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("manifest.json");
    fs::write(&file, bytes).unwrap();
    let source = |tree_state| SourceConfig::Folder { blocks: folder.path().into(), tree_state };
    match tag % 6 {
        1 => _ = parsers::read_source(&source(golden("1/tree-state.json"))),
        2 => _ = parsers::read_source(&source(file)),
        3 => _ = parsers::read_manifest(folder.path()),
        5 => _ = parsers::read_directory(&file),
        _ => {
            assert!(secrets::read_seed(&file).ok().is_none_or(|seed| seed.len() >= 32));
            assert!(secrets::read_viewing_key(&file).ok().is_none_or(|key| !key.contains(' ')));
        }
    }
}
