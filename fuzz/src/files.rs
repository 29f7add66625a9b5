//! Blocks, block files, tree states, manifests, lists of names, settings, and seed and key files.

use std::{collections::HashSet, fs, path::Path, time::Duration};

use tempfile::TempDir;
use zcash_omr::{Address, Network};
use zcash_omr_detector::{SourceConfig, parsers};
use zcash_omr_net::secrets;
use zcash_omr_protocol::text::decode_text;

use crate::{
    fixtures::{golden, vectors},
    tagged,
};

/// No message may repeat a setting that holds this.
const SECRET: &str = "hunter2";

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
        tagged(
            6,
            format!(
                "network = 'test'\ndata_dir = '~/omr'\nrpc-url = 'http://me:{SECRET}@node'\n\
                 rpc-header = 'Key: {SECRET}'\nmax-queue = 9\nvault-days = 30\nbehind-proxy = true"
            ),
        ),
        tagged(6, format!("log-format = '{SECRET}'\nlisten = '{SECRET}'\ncache-mb = '{SECRET}'")),
    ]);
    seeds
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((tag, bytes)) = input.split_first() else { return };
    if tag % 7 == 0 {
        // A block has one length.
        assert!(!(parsers::read_block(bytes) && parsers::read_block(&bytes[..bytes.len() - 1])));
        return;
    }
    let folder = TempDir::new().unwrap();
    let file = folder.path().join(if tag % 7 == 3 { "manifest.json" } else { "file" });
    fs::write(&file, bytes).unwrap();
    let source = |tree_state| SourceConfig::Folder { blocks: folder.path().into(), tree_state };
    match tag % 7 {
        1 => same_in_utf16(&file, || parsers::read_source(&source(golden("1/tree-state.json")))),
        2 => same_in_utf16(&file, || parsers::read_source(&source(file.clone()))),
        3 => {
            if parsers::read_manifest(folder.path()) {
                let manifest = String::from_utf8_lossy(bytes);
                assert!(manifest.contains("regtest") || manifest.contains("\\u"));
            }
        }
        4 => {
            assert!(secrets::read_seed(&file).ok().is_none_or(|seed| seed.len() >= 32));
            assert!(secrets::read_viewing_key(&file).ok().is_none_or(|key| !key.contains(' ')));
            same_in_utf16(&file, || secrets::read_seed(&file).ok());
        }
        5 => {
            check_directory(&file);
            same_in_utf16(&file, || parsers::read_directory(&file));
        }
        _ => check_config(&file),
    }
}

/// A small text reads the same once it is saved as UTF-16.
fn same_in_utf16<T: PartialEq>(file: &Path, read: impl Fn() -> T) {
    let (before, bytes) = (read(), fs::read(file).unwrap());
    if let Ok(text) = decode_text(&bytes)
        && text.len() < 16_000
    {
        let units = [0xfeff].into_iter().chain(text.encode_utf16());
        fs::write(file, Vec::from_iter(units.flat_map(u16::to_be_bytes))).unwrap();
        assert!(read() == before);
    }
}

/// What is imported is sound and is in the file, and no address is skipped.
fn check_directory(file: &Path) {
    let Some((entries, skipped)) = parsers::read_directory(file) else { return };
    let names: HashSet<_> = entries.iter().map(|[name, _]| name).collect();
    assert!(!entries.is_empty() && names.len() == entries.len());
    for [_, address] in &entries {
        address.parse::<Address>().unwrap().require_network(Network::Regtest).unwrap();
    }
    let text = decode_text(&fs::read(file).unwrap()).unwrap();
    if !text.trim_start().starts_with(['[', '{']) {
        let text = text.replace("\r\n", "\n");
        let lines: Vec<&str> = text.split(['\r', '\n']).collect();
        let words = |line: &usize| lines[line - 1].split(|c: char| !c.is_ascii_alphanumeric());
        assert!(skipped.iter().flat_map(words).all(|word| word.parse::<Address>().is_err()));
    }
    let text = text.to_lowercase().replace('"', "");
    let is_written = |[_, address]: &[String; 2]| text.contains(&address.to_lowercase());
    assert!(text.contains("\\u") || entries.iter().all(is_written));
}

/// Settings that are taken are in range, and an error names no value.
fn check_config(file: &Path) {
    match parsers::read_config(file) {
        Ok(config) => {
            let days = Duration::from_secs(86_400)..=Duration::from_secs(36_500 * 86_400);
            assert!((1..=512).contains(&config.max_queue) && !config.poll_interval.is_zero());
            assert!(config.vault_expiry.is_none_or(|expiry| days.contains(&expiry)));
            assert!(config.data_dir.is_absolute());
        }
        // A key is named, and a mutation can make the secret one.
        Err(error) => assert!(!error.contains(SECRET) || error.contains("there is no setting")),
    }
}
