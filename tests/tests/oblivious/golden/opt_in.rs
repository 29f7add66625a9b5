//! The directory's and the vault's formats. Their files are large, so they are made again and not kept.

use std::fs;

use ed25519_dalek::SigningKey;
use omr_ring::Xof;
use onion_oram::{Operation, Shape};
use rand::Rng;
use zcash_omr::{
    ErrorCode, Network, Request,
    vault::{Vault, VaultOptions},
};
use zcash_omr_protocol::{
    Kind,
    vault::{Route, Terms, seal, vault_id},
    with_checksum,
};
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

/// The wallet of format 1. The golden file holds it to the bytes that the release sent.
struct Released {
    client: onion_oram::Client,
    signer: SigningKey,
    hedge: [u8; 32],
}

impl Released {
    /// Account 0 has a real vault, and the others toy ones.
    fn new(account: u32) -> Self {
        let mut stream =
            Xof::new("zcash-omr/vault", &[&[1; 32], b"regtest", &account.to_le_bytes()]);
        let [secret, signer, hedge]: [[u8; 32]; 3] = [(); 3].map(|()| stream.array());
        let shape = if account == 0 { Shape::new(4, 7000) } else { Shape::insecure(3, 16) };
        let client = onion_oram::Client::new(&secret, shape.unwrap());
        Self { client, signer: SigningKey::from_bytes(&signer), hedge }
    }

    fn key(&self) -> [u8; 32] {
        self.signer.verifying_key().to_bytes()
    }

    /// Gives every message, or the detector's refusal.
    fn put(&mut self, detector: &Client, name: &str, value: &[u8]) -> Result<Vec<u8>, String> {
        let (mut entropy, mut messages) = ([0; 32], Vec::new());
        Sevens.fill_bytes(&mut entropy);
        let random = Xof::new("zcash-omr/vault/operation", &[&self.hedge, &entropy]);
        self.client.start(Operation::Put(name.as_bytes(), value), random).unwrap();
        while let Some(request) = self.client.request() {
            let route = Route::Store(request.call);
            let (path, body) = (route.path(), seal(&self.signer, route, &request.message));
            let (status, reply) = detector.send(&path, &body);
            if status != 200 {
                return Err(String::from_utf8(reply).unwrap());
            }
            messages.extend([path.as_bytes(), &body, &reply].concat());
            self.client.respond(Kind::Vault.open(&reply).unwrap()).unwrap();
        }
        Ok(messages)
    }
}

/// A detector with the release's real vault, and its toy one that has been through an eviction.
fn with_released_vaults() -> Detector {
    let detector = World::default().detector.restart(|config| config.max_vaults = 3);
    let (folder, mut lines) = (detector.config.data_dir.join("vaults"), Vec::new());
    for (account, puts) in [(0, 2), (1, 13)] {
        let mut wallet = Released::new(account);
        // The release began a vault so, and one that it began can be finished.
        fs::create_dir_all(folder.join(hex::encode(vault_id(&wallet.key())))).unwrap();
        for number in 0..puts {
            let messages = wallet.put(&detector, ["a", "b", "c"][number % 3], &[number as u8]);
            lines
                .push(format!("vault {account}, put {number} {}", fingerprint(&messages.unwrap())));
        }
    }
    lines.extend(fingerprints(&folder));
    let released = text("1/opt-in.txt");
    let released = released.lines().skip_while(|line| !line.starts_with("vault"));
    assert_eq!(lines, released.collect::<Vec<_>>());
    detector
}

fn open(account: u32, url: Option<&str>) -> Vault {
    let mut vault =
        Vault::new(&[1; 32], Network::Regtest, account, VaultOptions::default()).unwrap();
    url.into_iter().for_each(|url| vault.set_detector(url).unwrap());
    vault
}

fn get(detector: &Client, mut vault: Vault, name: &str) -> Option<Vec<u8>> {
    vault.start_get(name, &mut rand::rng()).unwrap();
    detector.finish(&mut vault).unwrap();
    vault.value().map(<[u8]>::to_vec)
}

fn shows_shared_key(request: &Request, account: u32) -> bool {
    Kind::Vault.open(&request.body).unwrap().starts_with(&Released::new(account).key())
}

#[test]
fn the_directory_is_byte_for_byte_what_it_was() {
    assert_unchanged(&directory(), "2/directory.txt");
}

#[test]
fn vaults_are_byte_for_byte_what_they_were_and_open_from_the_seed() {
    let detector = with_released_vaults();
    for url in [None, Some("https://omr.example")] {
        assert_eq!(get(&detector, open(0, url), "b"), Some(vec![1]));
        assert_eq!(get(&detector, open(1, url), "c"), Some(vec![11]));
    }
    // Both wallets go on with the same vault.
    Released::new(1).put(&detector, "d", b"later").unwrap();
    assert_eq!(get(&detector, open(1, Some("https://omr.example")), "d"), Some(b"later".to_vec()));

    let terms = || detector.send(&Route::Terms.path(), &Kind::Vault.seal(&[])).1;
    let [first, second] =
        [terms(), terms()].map(|terms| Kind::Vault.open(&terms).unwrap().to_vec());
    assert_eq!((first.len(), second.len()), (40, 40));
    assert!(first[24..].chunks(8).all(|tag| second[24..].chunks(8).all(|other| other != tag)));
}

#[test]
fn a_released_vault_is_erased_for_good_and_its_key_is_not_shown_again() {
    let (detector, url) = (with_released_vaults(), Some("https://omr.example"));
    let mut vault = open(0, url);
    vault.start_erase();
    detector.finish(&mut vault).unwrap();
    assert!(vault.existed());
    // These are the very requests that made it.
    let refusal = Released::new(0).put(&detector, "a", &[0]).unwrap_err();
    assert!(refusal.contains("upgrade the wallet"), "{refusal}");

    vault.start_put("new", b"value", &mut rand::rng()).unwrap();
    while let Some(request) = vault.request() {
        assert!(!shows_shared_key(request, 0));
        let (status, body) = detector.answer(request);
        vault.respond(status, &body).unwrap();
    }
    assert_eq!(vault.names(), ["new"]);
    assert_eq!(get(&detector, open(1, url), "c"), Some(vec![11]));
}

#[test]
fn a_detector_that_lies_gets_no_new_vault_under_the_shared_key() {
    let detector = World::default().detector.restart(|config| config.max_vaults = 1);
    let lie = Terms::new(None, [0; 16], &[vault_id(&Released::new(0).key())]).to_bytes();
    let put_after_the_lie = || {
        let (mut vault, mut was_shown) = (open(0, Some("https://omr.example")), false);
        vault.start_put("name", b"value", &mut rand::rng()).unwrap();
        let mut outcome = vault.respond(200, &Kind::Vault.seal(&lie));
        while let Some(request) = vault.request() {
            was_shown |= shows_shared_key(request, 0);
            let (status, body) = detector.answer(request);
            outcome = vault.respond(status, &body);
        }
        (outcome.map_err(|error| error.code()), was_shown)
    };
    assert_eq!(put_after_the_lie(), (Err(ErrorCode::Conflict), true));

    let mut vault = open(0, Some("https://omr.example"));
    vault.start_put("name", b"value", &mut rand::rng()).unwrap();
    detector.finish(&mut vault).unwrap();
    assert_eq!(put_after_the_lie(), (Ok(()), false));

    // Nor does one that passes for the release, which has no terms.
    let mut vault = open(0, Some("https://omr.example"));
    vault.start_list(&mut rand::rng()).unwrap();
    let (status, body) = detector.send("/v1/vault/none", &vault.request().unwrap().body);
    assert!(vault.respond(status, &body).unwrap_err().to_string().contains("upgrade"));
    assert!(vault.request().is_none());
}
