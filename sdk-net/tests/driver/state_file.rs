//! The state file: its saves, its lock, and what it leaves behind.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use tempfile::TempDir;
use zcash_omr::{ErrorCode, Keys, Network, Save, Wallet};
use zcash_omr_net::{Error, StateFile, Storage};

fn save(keep: u64, text: &str) -> Save {
    Save { keep, bytes: text.into() }
}

fn names(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn saves_replace_append_and_cut_a_torn_tail() {
    let folder = TempDir::new().unwrap();
    let (mut file, mut memory) =
        (StateFile::open(folder.path().join("state")).unwrap(), Vec::new());
    assert_eq!(file.load().unwrap(), None);
    assert!(file.write(&save(1, "no start")).is_err());
    for (save, expected) in [
        (save(0, "first"), "first"),
        (save(5, ", torn tail"), "first, torn tail"),
        (save(5, "!"), "first!"),
        (save(0, "new"), "new"),
    ] {
        file.write(&save).unwrap();
        memory.write(&save).unwrap();
        assert_eq!([&file.load().unwrap().unwrap(), &memory], [expected.as_bytes(); 2]);
    }
    assert!(file.write(&save(4, "a hole")).is_err() && memory.write(&save(4, "a hole")).is_err());
    assert_eq!(file.load().unwrap().unwrap(), b"new");
    drop(file);
    assert_eq!(names(&folder), ["state"]);
}

#[test]
fn a_large_file_is_read_only_if_it_starts_as_a_state() {
    let folder = TempDir::new().unwrap();
    let mut file = StateFile::open(folder.path().join("state")).unwrap();
    let keys = || Keys::from_seed(&[1; 32], Network::Regtest, 0).unwrap();
    file.save_changes(&mut Wallet::new(keys(), 7)).unwrap();
    let sound = file.load().unwrap().unwrap();
    let load = |start: &[u8], length| {
        fs::write(file.path(), start).unwrap();
        fs::File::options().write(true).open(file.path()).unwrap().set_len(length).unwrap();
        file.load()
    };
    for (start, length, code, cause) in [
        (&b"a film"[..], 1_000_000_000, ErrorCode::InvalidState, "not a saved"),
        (b"ZOMRW\x02", 1_000_000_000, ErrorCode::InvalidState, "damaged"),
        (b"ZOMRW\x09", 1_000_000_000, ErrorCode::InvalidState, "later release"),
        (&sound, (1 << 30) + 1, ErrorCode::TooLarge, "1 GiB"),
    ] {
        let error = load(start, length).err().unwrap();
        assert!(error.code() == Some(code) && error.to_string().contains(cause), "{error}");
    }
    // The zeros are a torn last save.
    let large = load(&sound, 5 << 20).unwrap().unwrap();
    assert_eq!(large.len(), 5 << 20);
    Wallet::restore(keys(), &large).unwrap();
    assert_eq!(load(b"ZOMRW\x01", 5 << 20).unwrap().unwrap().len(), 5 << 20);
}

#[test]
fn an_empty_path_is_refused() {
    let Err(Error::StateFile { source, .. }) = StateFile::open("") else { panic!("it was opened") };
    assert_eq!(source.to_string(), "the path is empty");
}

#[test]
fn a_replacement_that_fails_leaves_no_draft() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("state");
    let mut file = StateFile::open(&path).unwrap();
    fs::create_dir(&path).unwrap();
    assert!(file.write(&save(0, "state")).unwrap_err().to_string().contains("state"));
    assert_eq!(names(&folder), ["state", "state.lock"]);
}

#[test]
fn what_a_crash_left_is_removed_and_nothing_else() {
    let folder = TempDir::new().unwrap();
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    write("state", "saved");
    write("state.lock", "");
    write("state.zcash-omr-new", "half of a");
    write("Cargo.lock", "someone's own");
    let file = StateFile::open(folder.path().join("state")).unwrap();
    assert_eq!(file.load().unwrap().unwrap(), b"saved");
    drop(file);
    let error = StateFile::open(folder.path().join("Cargo")).unwrap_err();
    assert!(matches!(error, Error::StateFile { .. }));
    assert_eq!(names(&folder), ["Cargo.lock", "state"]);
}

#[test]
fn a_second_wallet_is_refused_and_takes_nothing_from_the_first() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("state");
    let mut first = StateFile::open(&path).unwrap();
    for _ in 0..2 {
        assert!(matches!(StateFile::open(&path), Err(Error::StateInUse { .. })));
        first.write(&save(0, "replaced")).unwrap();
    }
    drop(first);
    StateFile::open(&path).unwrap();
}

/// A lock file that is removed on release can be locked by one who opened it just before.
#[test]
fn wallets_that_race_for_the_file_never_have_it_together() {
    let (folder, holders) = (TempDir::new().unwrap(), AtomicUsize::new(0));
    let race = || {
        let mut turns = 0;
        while turns < 300 {
            match StateFile::open(folder.path().join("state")) {
                Ok(_held) => {
                    assert_eq!(holders.fetch_add(1, SeqCst), 0);
                    thread::yield_now();
                    holders.fetch_sub(1, SeqCst);
                    turns += 1;
                }
                Err(Error::StateInUse { .. }) => thread::yield_now(),
                Err(error) => panic!("{error:?}"),
            }
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(race)));
    assert!(names(&folder).is_empty());
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn only_the_owner_can_read_the_file_and_the_folders_made_for_it() {
        let folder = TempDir::new().unwrap();
        let mut file = StateFile::open(folder.path().join("a/b/state")).unwrap();
        file.write(&save(0, "state")).unwrap();
        let mode = |name| fs::metadata(folder.path().join(name)).unwrap().permissions().mode();
        let names = ["a", "a/b", "a/b/state", "a/b/state.lock"];
        assert_eq!(names.map(|name| mode(name) & 0o777), [0o700, 0o700, 0o600, 0o600]);
    }

    #[test]
    fn a_link_stays_a_link_and_shares_its_targets_lock() {
        let folder = TempDir::new().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("real/state"));
        symlink("real/state", &link).unwrap();
        let mut file = StateFile::open(&link).unwrap();
        file.write(&save(0, "state")).unwrap();
        assert!(matches!(StateFile::open(&target), Err(Error::StateInUse { .. })));
        assert!(link.is_symlink());
        assert_eq!(fs::read(target).unwrap(), b"state");
    }

    #[test]
    fn links_in_place_of_the_lock_or_the_draft_are_not_followed() {
        let folder = TempDir::new().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("other"), "untouched").unwrap();
        symlink("other", path("a.zcash-omr-new")).unwrap();
        StateFile::open(path("a")).unwrap().write(&save(0, "state")).unwrap();
        symlink("absent", path("b.lock")).unwrap();
        assert!(StateFile::open(path("b")).is_err());
        assert_eq!(fs::read(path("other")).unwrap(), b"untouched");
        assert_eq!(names(&folder), ["a", "b.lock", "other"]);
    }

    #[test]
    fn what_is_no_plain_file_is_refused() {
        let folder = TempDir::new().unwrap();
        let path = |name| folder.path().join(name);
        fs::create_dir(path("folder")).unwrap();
        symlink("circle", path("circle")).unwrap();
        let _socket = UnixListener::bind(path("plain")).unwrap();
        for name in ["folder", "circle", "plain"] {
            let Err(Error::StateFile { source, .. }) = StateFile::open(path(name)) else {
                panic!("{name} was opened");
            };
            assert!(source.to_string().contains(name), "{source}");
        }
        assert_eq!(names(&folder), ["circle", "folder", "plain"]);
    }
}
