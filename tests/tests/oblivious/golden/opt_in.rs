//! The directory's and the vault's formats. Their files are large, so they are made again and not kept.

use std::fs;

use zcash_omr::{
    Network,
    vault::{Vault, VaultOptions},
};
use zcash_omr_protocol::with_checksum;
use zcash_omr_tests::*;

use super::{Sevens, assert_unchanged, fingerprint, fingerprints, text};

/// The size of each message of a look-up, and the size and hash of each file of a directory with a known seed.
pub fn directory() -> String {
    let detector = World::default().detector;
    let data = &detector.config.data_dir;
    let seed = "07".repeat(32);
    let manifest =
        format!(r#"{{"format":2,"network":"regtest","seed":"{seed}","generations":[]}}"#);
    fs::create_dir(data.join("directory")).unwrap();
    fs::write(data.join("directory/manifest"), with_checksum(manifest.into())).unwrap();
    let address = account(1).address(0).unwrap();
    fs::write(data.join("names.csv"), format!("Straße Café,{address}")).unwrap();
    zcash_omr_detector::parsers::import_directory(&data.join("names.csv"), data).unwrap();
    let (found, seen) = detector.look_up_with(&["strasse café"], |_, _| ());
    assert_eq!(found.unwrap(), [Some(address)]);
    let mut lines: Vec<String> =
        seen.iter().map(|seen| format!("{} {} {}", seen.path, seen.sent, seen.received)).collect();
    lines.extend(fingerprints(&data.join("directory")));
    lines.join("\n") + "\n"
}

/// The same for each message and file of a real vault, and of a toy one that has been through an eviction.
fn vaults() -> Vec<String> {
    let detector = World::default().detector.restart(|config| config.max_vaults = 2);
    let (data, mut lines) = (&detector.config.data_dir, Vec::new());
    let mut toy = VaultOptions::default();
    (toy.insecure, toy.capacity, toy.max_value_bytes) = (true, 24, 16);
    for (account, options, puts) in [(0, VaultOptions::default(), 2), (1, toy, 13)] {
        let mut vault = Vault::new(&[1; 32], Network::Regtest, account, options).unwrap();
        for number in 0..puts {
            vault.start_put(["a", "b", "c"][number % 3], &[number as u8], &mut Sevens).unwrap();
            let mut messages = Vec::new();
            while let Some(request) = vault.request() {
                let (status, body) = detector.send(&request.path, &request.body);
                messages.extend([request.path.as_bytes(), &request.body, &body].concat());
                vault.respond(status, &body).unwrap();
            }
            lines.push(format!("vault {account}, put {number} {}", fingerprint(&messages)));
        }
    }
    lines.extend(fingerprints(&data.join("vaults")));
    lines
}

#[test]
fn the_directory_is_byte_for_byte_what_it_was() {
    assert_unchanged(&directory(), "2/directory.txt");
}

#[test]
fn vaults_are_byte_for_byte_what_they_were() {
    let released = text("1/opt-in.txt");
    let released = released.lines().skip_while(|line| !line.starts_with("vault"));
    assert_eq!(vaults(), released.collect::<Vec<_>>());
}
