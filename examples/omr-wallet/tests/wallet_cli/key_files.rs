//! `new`, `address` and `viewing-key`, and the phrase, seed and key files that people bring to them.

use zcash_keys::keys::UnifiedSpendingKey;
use zcash_omr_send::Consensus;

use crate::support::{Folder, SEED, address, assert_refused, command, json, printed, utf16};

/// BIP 39's first vector, whose passphrase is `TREZOR`.
const PHRASE: &str =
    "abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon abandon about";
const PHRASE_SEED: &str = "c55257c360c07c72029aebc1b53c05ed0362ada38ead3e3e9efa3708e5349553\
    1f09a6987599d18264c1e1c92f2cf141630c7a3c4ab7c81b2f001698e7463b04";

#[test]
fn a_phrase_opens_the_wallet_of_its_64_byte_seed() {
    let folder = Folder::new();
    let (seed, passphrase) =
        (folder.write("seed", PHRASE_SEED), folder.write("pass", utf16("TREZOR")));
    let expected = printed(&["address", "--seed-file", &seed]);
    let numbered = PHRASE.split(' ').zip(1..).map(|(word, number)| format!("{number}. {word}\r\n"));
    for contents in
        [PHRASE.into(), utf16(&PHRASE.to_uppercase()), String::from_iter(numbered).into()]
    {
        let arguments = ["address", "--seed-file", &folder.write("phrase", contents)];
        assert_eq!(
            printed(&[&arguments[..], &["--passphrase-file", &passphrase]].concat()),
            expected
        );
        assert_ne!(printed(&arguments), expected);
    }
    assert_refused(&["address", "--seed-file", &seed, "--passphrase-file", &passphrase], "in hex");
}

#[test]
fn a_new_phrase_is_private_and_replaces_no_file() {
    let folder = Folder::new();
    let file = folder.path("made");
    json(&["new", "--seed-file", &file]);
    let phrase = std::fs::read_to_string(&file).unwrap();
    assert_refused(&["new", "--seed-file", &file], "exists");
    assert_eq!((phrase.split(' ').count(), std::fs::read_to_string(&file).unwrap()), (24, phrase));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(&file).unwrap()) & 0o077, 0);

    let as_json = folder.write("json", json(&["new"])["phrase"].as_str().unwrap());
    let [a, b, c] = [file, folder.write("text", printed(&["new"])), as_json]
        .map(|file| printed(&["address", "--seed-file", &file]));
    assert!(a != b && b != c && a != c);
}

#[cfg(unix)]
#[test]
fn a_path_starts_at_home_with_a_tilde_and_is_never_empty() {
    let home = Folder::new();
    for arguments in [["new", "--seed-file=~/seed"], ["address", "--seed-file=~/seed"]] {
        let mut command = command(&arguments);
        let output = command.current_dir(home.path("")).env("HOME", home.path("")).output();
        assert!(output.unwrap().status.success());
    }
    assert_eq!(std::fs::read_to_string(home.path("seed")).unwrap().split(' ').count(), 24);
    for [command, flag] in [
        ["new", "--seed-file"],
        ["address", "--passphrase-file"],
        ["address", "--viewing-key-file"],
        ["qr", "--svg"],
        ["sync", "--state-file"],
        ["sync", "--token-file"],
        ["send", "--export-pczt"],
        ["send", "--rpc-cookie-file"],
        ["send-pczt", "--exported"],
    ] {
        assert!(assert_refused(&[command, flag, ""], "the path is empty").contains(flag));
        assert_refused(&[command, flag, "~someone/file"], "cannot be expanded");
    }
    assert_refused(&["address", "--seed-file", "/dev/zero"], "64 kB");
    let (seed, state) = (home.path("seed"), home.path("state"));
    let wallet = ["--seed-file", &seed, "--state-file", &state, "--detector", "http://127.0.0.1:1"];
    assert_refused(&[&["send-pczt", "/dev/zero"][..], &wallet].concat(), "32 MiB");
}

#[test]
fn a_seed_file_reads_the_same_however_it_was_saved() {
    let expected = address(&[]);
    let big_endian: Vec<u8> = utf16(SEED).chunks(2).flat_map(|u| [u[1], u[0]]).collect();
    let folder = Folder::new();
    for contents in [
        format!("\u{FEFF}{SEED}\r\n").into_bytes(),
        format!("\n \u{A0}{SEED}\t\n\n").into_bytes(),
        SEED.to_uppercase().into_bytes(),
        format!("0x{SEED}").into_bytes(),
        format!("\"{SEED}\" \r\n").into_bytes(),
        format!("{}\n{}\n", &SEED[..60], &SEED[60..]).into_bytes(),
        utf16(SEED),
        big_endian,
    ] {
        let file = folder.write("seed", contents);
        assert_eq!(printed(&["address", "--seed-file", &file, "--network", "regtest"]), expected);
    }
}

#[test]
fn a_bad_seed_file_is_named_and_never_repeated() {
    let folder = Folder::new();
    for (contents, cause) in [
        (Vec::new(), "empty"),
        (SEED[..62].into(), "62 hex digits"),
        (format!("{SEED}a").into(), "65 hex digits"),
        (format!("{SEED}g").into(), "only hex"),
        (format!("{SEED}\n{SEED}\n").into(), "one seed"),
        ("abandon ".repeat(24).into(), "checksum"),
        ("abandon ".repeat(23).into(), "this has 23"),
        (PHRASE.replace("about", "abuot").into(), "word 12 "),
        (vec![0x80; 32], "not UTF-8"),
        (utf16(SEED)[2..].to_vec(), "no byte-order mark"),
        (SEED.repeat(2_000).into(), "64 kB"),
    ] {
        let file = folder.write("seed", contents);
        let error = assert_refused(&["address", "--seed-file", &file], cause);
        assert!(!error.contains(&SEED[..16]) && !error.contains("abandon"));
    }
    for (arguments, cause) in [
        (&["address", "--seed-file", SEED][..], "cannot read the seed file"),
        (&["address", SEED], "unexpected argument"),
        (&["address", "--seed-file", PHRASE], "cannot read the seed file"),
        (&["address", "--seed-file", "abandon", "abandon"], "unexpected argument"),
        (&["address"], "--seed-file"),
    ] {
        let error = assert_refused(arguments, cause);
        assert!(!error.contains(&SEED[..16]) && !error.contains("abandon"), "{error}");
    }
}

#[test]
fn a_seed_and_its_viewing_keys_extend_an_address_alike() {
    let (plain, extended) = (address(&["--no-clue-key"]), address(&[]));
    assert!(extended.len() > plain.len() + 900);

    let seed = hex::decode(SEED).unwrap();
    let key = UnifiedSpendingKey::from_seed(&Consensus::REGTEST, &seed, zip32::AccountId::ZERO);
    let full = key.unwrap().to_unified_full_viewing_key();
    let incoming = full.to_unified_incoming_viewing_key();
    let (full, incoming) =
        (full.encode(&Consensus::REGTEST).unwrap(), incoming.encode(&Consensus::REGTEST).unwrap());

    let folder = Folder::new();
    let (seed_file, full_file) = (folder.write("seed", SEED), folder.write("full", &full));
    let of_seed = ["viewing-key", "--seed-file", &seed_file, "--network", "regtest"];
    assert_eq!(printed(&of_seed), printed(&["viewing-key", "--viewing-key-file", &full_file]));
    let shown = json(&[&of_seed[..], &["--kind", "full"]].concat());
    let (shown_full, shown_incoming) = (shown["viewing_key"].as_str().unwrap(), printed(&of_seed));
    let file = folder.write("incoming", &shown_incoming);
    assert_refused(&["viewing-key", "--viewing-key-file", &file, "--kind", "full"], "incoming");

    for (option, contents) in [
        ("--viewing-key-file", shown_full.into()),
        ("--viewing-key-file", shown_incoming.into_bytes()),
        ("--seed-file", SEED.as_bytes().to_vec()),
        ("--viewing-key-file", format!("{full}\n").into_bytes()),
        ("--viewing-key-file", utf16(&full.to_uppercase())),
        ("--viewing-key-file", format!("{}\r\n{}", &incoming[..80], &incoming[80..]).into_bytes()),
    ] {
        let file = folder.write("key", contents);
        for given in [&plain, &extended, &format!(" {}\r\n", plain.to_uppercase())] {
            assert_eq!(printed(&["address", option, &file, "--extend", given]), extended);
        }
    }

    let file = folder.write("key", &full);
    assert_refused(&["address", "--viewing-key-file", &file, "--network", "main"], "network");
    let file = folder.write("key", &full[..full.len() - 1]);
    let error = assert_refused(&["address", "--viewing-key-file", &file], "viewing key");
    assert!(!error.contains(&full[20..40]));
}

#[test]
fn only_the_accounts_own_addresses_are_extended() {
    let folder = Folder::new();
    let seed = folder.write("seed", SEED);
    let other = address(&["--account", "1", "--no-clue-key"]);
    assert_refused(&["address", "--seed-file", &seed, "--extend", &other], "does not belong");
    assert_eq!(
        printed(&["address", "--seed-file", &seed, "--account", "1", "--extend", &other]),
        address(&["--account", "1"])
    );
    assert_ne!(address(&["--index", "1"]), address(&[]));
}
