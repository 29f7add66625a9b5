//! Real wallets and real folders, with no HTTP between them, and a clock that the test gives.

use std::{fs::File, path::Path};

use tempfile::TempDir;
use zcash_omr::{
    ErrorCode, Network, Request,
    vault::{Vault, VaultOptions},
};

use super::*;
use crate::SourceConfig;

const DAY: Duration = Duration::from_secs(86_400);

fn host(folder: &Path, days: Option<u32>) -> Vaults {
    let source = SourceConfig::Node { url: String::new(), cookie_file: None };
    let mut config = Config::new(Network::Regtest, folder.into(), source);
    (config.max_vaults, config.vault_expiry) = (1, days.map(|days| DAY * days));
    Vaults::new(&config)
}

fn wallet(account: u32) -> Vault {
    let mut options = VaultOptions::default();
    (options.insecure, options.capacity, options.max_value_bytes) = (true, 24, 16);
    let mut vault = Vault::new(&[3; 32], Network::Regtest, account, options).unwrap();
    vault.set_detector("https://omr.example").unwrap();
    vault
}

fn verify(vaults: &Vaults, request: &Request) -> Signed {
    let route = Route::ALL.into_iter().find(|route| route.path() == request.path).unwrap();
    vaults.verify(route, &request.body).unwrap()
}

fn send(vaults: &Vaults, request: &Request) -> Result<Vec<u8>> {
    vaults.respond(verify(vaults, request), None, &AtomicBool::new(false))
}

/// Runs the operation under way, and gives its requests.
fn finish(vaults: &Vaults, vault: &mut Vault) -> zcash_omr::Result<Vec<Request>> {
    let mut requests = Vec::new();
    while let Some(request) = vault.request().cloned() {
        vault.respond(200, &send(vaults, &request).unwrap())?;
        requests.push(request);
    }
    Ok(requests)
}

fn put(vaults: &Vaults, vault: &mut Vault, value: &[u8]) -> zcash_omr::Result<Vec<Request>> {
    vault.start_put("name", value, &mut rand::rng())?;
    finish(vaults, vault)
}

fn get(vaults: &Vaults) -> Option<Vec<u8>> {
    let mut vault = wallet(0);
    vault.start_get("name", &mut rand::rng()).unwrap();
    finish(vaults, &mut vault).unwrap();
    vault.value().map(<[u8]>::to_vec)
}

fn erase(vaults: &Vaults, vault: &mut Vault) -> Vec<Request> {
    vault.start_erase();
    finish(vaults, vault).unwrap()
}

fn only_folder(vaults: &Vaults) -> PathBuf {
    let [(class, id)] = vaults.folders.list().unwrap()[..] else {
        panic!("there is not one vault")
    };
    vaults.folders.path(class, &id)
}

fn set_idle(path: &Path, days: u32) {
    File::open(path).unwrap().set_modified(SystemTime::now() - DAY * days).unwrap();
}

fn outlives(vaults: &Vaults, days: u32) -> bool {
    vaults.sweep(SystemTime::now() + DAY * days).unwrap();
    !vaults.folders.list().unwrap().is_empty()
}

#[test]
fn a_vault_expires_after_its_last_read_across_restarts() {
    let folder = TempDir::new().unwrap();
    let (vaults, mut open) = (host(folder.path(), Some(30)), wallet(0));
    // Through an eviction, which deletes the files that the store does not know.
    (0..13).for_each(|value| drop(put(&vaults, &mut open, &[value]).unwrap()));
    assert_eq!(open.expiry(), Some(DAY * 30));
    set_idle(&only_folder(&vaults).join(LEASE), 25);
    open.start_list(&mut rand::rng()).unwrap();
    finish(&vaults, &mut open).unwrap();

    let vaults = host(folder.path(), Some(30));
    assert!(outlives(&vaults, 29) && !outlives(&vaults, 31));
    let error = put(&vaults, &mut open, b"new").unwrap_err();
    assert_eq!(error.code(), ErrorCode::VaultGone);
    assert!(error.to_string().contains("open it again"));
    assert_eq!(get(&vaults), None);
    put(&vaults, &mut wallet(0), b"new").unwrap();
    assert_eq!(get(&vaults), Some(b"new".to_vec()));
}

#[test]
fn turning_expiry_on_starts_every_vaults_time_anew() {
    let folder = TempDir::new().unwrap();
    let vaults = host(folder.path(), Some(30));
    put(&vaults, &mut wallet(0), b"value").unwrap();
    let own = only_folder(&vaults);
    fs::read_dir(&own).unwrap().for_each(|file| set_idle(&file.unwrap().path(), 400));
    assert!(outlives(&host(folder.path(), None), 9000) && !own.join(LEASE).exists());
    set_idle(&own, 400);

    let vaults = host(folder.path(), Some(30));
    assert!(outlives(&vaults, 0) && outlives(&vaults, 29) && !outlives(&vaults, 31));
}

#[test]
fn a_changed_period_cuts_no_promise_short() {
    let folder = TempDir::new().unwrap();
    put(&host(folder.path(), Some(30)), &mut wallet(0), b"value").unwrap();
    assert!(outlives(&host(folder.path(), Some(60)), 59));
    let shorter = host(folder.path(), Some(5));
    assert!(outlives(&shorter, 29));
    assert_eq!(get(&shorter), Some(b"value".to_vec()));
    assert!(outlives(&shorter, 4) && !outlives(&shorter, 6));
}

#[test]
fn a_vault_does_not_expire_under_a_request() {
    let folder = TempDir::new().unwrap();
    let vaults = host(folder.path(), Some(30));
    let requests = put(&vaults, &mut wallet(0), b"value").unwrap();
    let held = verify(&vaults, requests.last().unwrap()).lock.try_lock_owned().unwrap();
    assert!(outlives(&vaults, 31));
    drop(held);
    assert!(!outlives(&vaults, 31));
}

#[test]
fn what_a_crash_leaves_of_an_erased_vault_is_no_vault() {
    let folder = TempDir::new().unwrap();
    let vaults = host(folder.path(), None);
    put(&vaults, &mut wallet(0), b"value").unwrap();
    let erased = vaults.folders.path(Class::Erased, &vaults.folders.list().unwrap()[0].1);
    fs::rename(only_folder(&vaults), &erased).unwrap();
    assert_eq!(get(&vaults), None);
    put(&vaults, &mut wallet(1), b"other").unwrap();
    assert!(outlives(&vaults, 0) && !erased.exists());
}

#[test]
fn erasing_frees_the_place_even_of_a_damaged_vault_and_can_be_repeated() {
    let folder = TempDir::new().unwrap();
    let (vaults, mut vault) = (host(folder.path(), None), wallet(0));
    put(&vaults, &mut vault, b"value").unwrap();
    fs::write(only_folder(&vaults).join(server::HEAD), "damaged").unwrap();
    let requests = erase(&vaults, &mut vault);
    assert!(vault.existed() && !vault.exists() && vault.names().is_empty());
    assert_eq!(fs::read_dir(&vaults.folders.0).unwrap().count(), 0);

    send(&vaults, requests.last().unwrap()).unwrap();
    erase(&vaults, &mut vault);
    assert!(!vault.existed());
    put(&vaults, &mut wallet(1), b"other").unwrap();
}

#[test]
fn old_requests_neither_bring_a_vault_back_nor_touch_a_later_one() {
    let folder = TempDir::new().unwrap();
    let (vaults, mut vault) = (host(folder.path(), None), wallet(0));
    let mut old = put(&vaults, &mut vault, b"old").unwrap();
    old.extend(erase(&vaults, &mut vault));
    let hosts = [vaults, host(folder.path(), None)];
    for vaults in &hosts {
        for request in &old {
            let _ = send(vaults, request);
            assert!(vaults.folders.list().unwrap().is_empty(), "{request:?}");
        }
    }
    put(&hosts[0], &mut vault, b"new").unwrap();
    for vaults in &hosts {
        let changes = old.iter().filter(|request| {
            ["create", "commit", "erase"].iter().any(|route| request.path.ends_with(route))
        });
        for request in changes {
            assert!(matches!(send(vaults, request), Err(Error::Conflict)), "{request:?}");
        }
        assert_eq!(get(vaults), Some(b"new".to_vec()));
    }
}

#[test]
fn an_erasure_that_was_held_back_does_not_take_later_writes() {
    let folder = TempDir::new().unwrap();
    let (vaults, mut vault) = (host(folder.path(), None), wallet(0));
    put(&vaults, &mut vault, b"old").unwrap();
    vault.start_erase();
    while let Some(request) = vault.request().filter(|request| request.path != Route::Erase.path())
    {
        let reply = send(&vaults, request).unwrap();
        vault.respond(200, &reply).unwrap();
    }
    let held_back = vault.request().unwrap().clone();
    put(&vaults, &mut vault, b"new").unwrap();
    assert!(matches!(send(&vaults, &held_back), Err(Error::Conflict)));
}
