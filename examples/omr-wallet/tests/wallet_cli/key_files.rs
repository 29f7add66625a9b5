//! `address`, and the seed and key files that people bring to it.

use zcash_keys::keys::UnifiedSpendingKey;
use zcash_omr_send::consensus::Consensus;

use crate::support::{Folder, SEED, address, assert_refused, printed, utf16};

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
        utf16(SEED)[2..].to_vec(),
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
        ("abandon ".repeat(24).into(), "recovery phrase"),
        (vec![0x80; 32], "not UTF-8"),
        (SEED.repeat(2_000).into(), "64 kB"),
    ] {
        let file = folder.write("seed", contents);
        let error = assert_refused(&["address", "--seed-file", &file], cause);
        assert!(!error.contains(&SEED[..16]) && !error.contains("abandon"));
    }
    for (arguments, cause) in [
        (&["address", "--seed-file", SEED][..], "cannot read the seed file"),
        (&["address", SEED], "unexpected argument"),
        (&["address"], "--seed-file"),
    ] {
        assert!(!assert_refused(arguments, cause).contains(&SEED[..16]));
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
    for (option, contents) in [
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
