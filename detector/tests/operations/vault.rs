use std::{collections::HashSet, thread, time::Duration};

use demo_chain::DemoChain;
use tempfile::TempDir;
use zcash_omr::{
    ErrorCode, Network, Result,
    vault::{Vault, VaultOptions},
};
use zcash_omr_net::{Detector, Options};
use zcash_omr_protocol::Kind;

use super::*;

/// A vault that follows its detector from port to port.
pub(crate) fn vault(account: u32) -> Vault {
    made_at(Some("https://omr.example"), account)
}

/// A vault with small buckets, which evicts after every 12 operations.
fn made_at(original_url: Option<&str>, account: u32) -> Vault {
    let mut options = VaultOptions::default();
    options.original_url = original_url.map(Into::into);
    (options.insecure, options.capacity, options.max_value_bytes) = (true, 24, 16);
    Vault::new(&[3; 32], Network::Regtest, account, options).unwrap()
}

pub(crate) fn put(detector: &Client, vault: &mut Vault, name: &str, value: &[u8]) -> Result<()> {
    vault.start_put(name, value, &mut rand::rng())?;
    detector.finish(vault)
}

pub(crate) fn get(detector: &Client, vault: &mut Vault, name: &str) -> Result<Option<Vec<u8>>> {
    vault.start_get(name, &mut rand::rng())?;
    detector.finish(vault).map(|()| vault.value().map(<[u8]>::to_vec))
}

/// The SDK's own client, which never tries again.
fn client(url: &str, token: Option<&str>) -> Detector {
    let mut options = Options::default();
    (options.retries, options.token) = (0, token.map(|token| String::from(token).into()));
    Detector::open(url, &options).unwrap()
}

#[test]
fn a_detector_that_is_killed_again_and_again_loses_no_acknowledged_write() {
    let (folder, node) = (TempDir::new().unwrap(), DemoChain::new().serve("127.0.0.1:0").unwrap());
    let start = || Served::start(serve(&node.url(), folder.path()).args(["--max-vaults", "1"]));
    let (mut acknowledged, mut next, mut phases) = ([None; 7], 0u32, Vec::new());
    while next < 80 || !phases.contains(&"evicting") || !phases.contains(&"accessing") {
        let (detector, mut vault) = (start(), vault(0));
        let url = detector.url();
        let killer = thread::spawn(move || {
            thread::sleep(Duration::from_millis(rand::random_range(20..600)));
            drop(detector);
        });
        let client = client(&url, None);
        let mut phase = "";
        loop {
            // A write that was cut off is made again, so each name ends with an acknowledged one.
            let name = next as usize % 7;
            vault.start_put(&name.to_string(), &next.to_le_bytes(), &mut rand::rng()).unwrap();
            if let Err(error) =
                client.run_vault(&mut vault, |progress| phase = progress.phase.as_str())
            {
                assert!(matches!(error, zcash_omr_net::Error::Unreachable { .. }), "{error}");
                break;
            }
            assert!(vault.existed() || acknowledged[name].is_none());
            (acknowledged[name], next) = (Some(next), next + 1);
        }
        phases.push(phase);
        killer.join().unwrap();
    }
    let (detector, mut restored) = (start(), vault(0));
    for (name, value) in acknowledged.into_iter().enumerate() {
        let found = get(&detector, &mut restored, &name.to_string()).unwrap().unwrap();
        let found = u32::from_le_bytes(found.try_into().unwrap());
        assert!(Some(found) == value || (found == next && next as usize % 7 == name));
    }
}

#[test]
fn vaults_are_off_by_default_and_need_a_quota_a_token_and_a_signature() {
    let (folder, node) = (TempDir::new().unwrap(), DemoChain::new().serve("127.0.0.1:0").unwrap());
    let start = |flags: &[&str]| Served::start(serve(&node.url(), folder.path()).args(flags));
    let refusal = |detector: &Served, account| {
        let error = put(detector, &mut vault(account), "name", b"value").unwrap_err();
        assert_eq!(error.code(), ErrorCode::DetectorRefused);
        error.to_string()
    };
    assert!(refusal(&start(&[]), 0).contains("has no vaults"));
    assert!(refusal(&start(&["--max-vaults", "1", "--vault-mb", "1"]), 0).contains("allows 1"));

    let tokens = folder.path().join("tokens");
    fs::write(&tokens, "0123456789abcdef").unwrap();
    let detector = start(&["--max-vaults", "1", "--tokens-file", tokens.to_str().unwrap()]);
    assert!(refusal(&detector, 0).contains("token"));
    let holder = client(&detector.url(), Some("0123456789abcdef"));
    let outcomes = [0, 1].map(|account| {
        let mut vault = vault(account);
        vault.start_put("name", b"value", &mut rand::rng()).unwrap();
        holder.run_vault(&mut vault, |_| ()).map(drop).map_err(|error| error.to_string())
    });
    assert!(matches!(&outcomes, [Ok(()), Err(error)] if error.contains("no more vaults")));
    assert_eq!(get(&detector, &mut vault(0), "name"), Ok(Some(b"value".to_vec())));
    assert_eq!(get(&detector, &mut vault(1), "name"), Ok(None));

    // One key's signature under another's name, and a signature on another route.
    let [own, other] = [0, 1].map(|account| {
        let mut vault = vault(account);
        vault.start_list(&mut rand::rng()).unwrap();
        let (status, terms) = detector.answer(vault.request().unwrap());
        vault.respond(status, &terms).unwrap();
        Kind::Vault.open(&vault.request().unwrap().body).unwrap().to_vec()
    });
    let forged = Kind::Vault.seal(&[&own[..32], &other[32..]].concat());
    assert_eq!(detector.send("/v1/vault/log", &forged).0, 403);
    assert_eq!(detector.send("/v1/vault/commit", &Kind::Vault.seal(&own)).0, 403);
}

#[test]
fn a_damaged_file_is_the_operators_error_and_costs_no_record() {
    let (folder, node) = (TempDir::new().unwrap(), DemoChain::new().serve("127.0.0.1:0").unwrap());
    let detector = Served::start(serve(&node.url(), folder.path()).args(["--max-vaults", "1"]));
    let mut vault = vault(0);
    (0..13).for_each(|name| put(&detector, &mut vault, &name.to_string(), &[name]).unwrap());
    let own = fs::read_dir(folder.path().join("vaults")).unwrap().next().unwrap().unwrap().path();
    for (prefix, damage) in [("bucket", Some(0)), ("head", Some(0)), ("head", None)] {
        let paths = fs::read_dir(&own).unwrap().map(|entry| entry.unwrap().path());
        let paths =
            paths.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(prefix));
        let files: Vec<_> = paths.map(|path| (fs::read(&path).unwrap(), path)).collect();
        for (bytes, path) in &files {
            damage
                .map_or_else(
                    || fs::remove_file(path),
                    |byte| fs::write(path, vec![byte; bytes.len()]),
                )
                .unwrap();
        }
        let error = get(&detector, &mut self::vault(0), "5").unwrap_err();
        assert_eq!(error.code(), ErrorCode::DetectorUnavailable);
        files.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
        assert_eq!(get(&detector, &mut vault, "5"), Ok(Some(vec![5])));
    }
    assert!(detector.process.output().contains("restore its folder from a backup"));
}

#[test]
fn two_detectors_see_nothing_in_common_and_one_that_moves_keeps_its_vaults() {
    let (folders, node) =
        ([(); 2].map(|()| TempDir::new().unwrap()), DemoChain::new().serve("127.0.0.1:0").unwrap());
    let start = |folder: &TempDir| {
        Served::start(serve(&node.url(), folder.path()).args(["--max-vaults", "1"]))
    };
    let detectors = folders.each_ref().map(start);
    let seen = detectors.each_ref().map(|detector| {
        let (mut vault, mut pieces) = (made_at(None, 0), HashSet::new());
        vault.set_detector(&detector.url()).unwrap();
        // The same randomness at both, as from a generator that is broken.
        let mut rng = <rand::rngs::StdRng as rand::SeedableRng>::from_seed([0; 32]);
        vault.start_put("name", b"value", &mut rng).unwrap();
        while let Some(request) = vault.request() {
            let payload = Kind::Vault.open(&request.body).unwrap();
            // The head before the first step is zeros everywhere.
            let has_no_zeros = |piece: &[u8; 32]| !piece.ends_with(&[0; 16]);
            pieces.extend(payload.as_chunks().0.iter().copied().filter(has_no_zeros));
            let (status, body) = detector.answer(request);
            vault.respond(status, &body).unwrap();
        }
        pieces
    });
    assert!(seen[0].len() > 1000 && seen[0].is_disjoint(&seen[1]));

    let [first, second] = detectors;
    let read = |vault: &mut Vault, url: &str| {
        vault.start_get("name", &mut rand::rng()).unwrap();
        let outcome = client(url, None).run_vault(vault, |_| ());
        outcome.map(|_| vault.value() == Some(b"value")).map_err(|error| error.to_string())
    };
    let (mut vault, original) = (made_at(None, 0), first.url());
    assert_eq!(read(&mut vault, &(original.replace("://", "://a:b%20c@") + "/")), Ok(true));
    assert!(read(&mut vault, &second.url()).unwrap_err().contains("another detector"));
    let unnamed = get(&first, &mut made_at(None, 0), "name").unwrap_err();
    assert!(unnamed.to_string().contains("set_detector"));

    // The first detector's vaults come to the second's URL.
    let [from, to] = folders.each_ref().map(|folder| folder.path().join("vaults"));
    fs::remove_dir_all(&to).unwrap();
    fs::rename(from, to).unwrap();
    assert_eq!(read(&mut made_at(None, 0), &second.url()), Ok(false));
    assert_eq!(read(&mut made_at(Some(&original), 0), &second.url()), Ok(true));
}
