//! `inspect`, on addresses and URIs as people bring them.

use serde_json::{Value, json};
use zcash_address::unified::{Address, Container, Encoding, Receiver, Revision, Uitem};
use zcash_protocol::consensus::NetworkType::Regtest;

use crate::support::{
    Folder, TRANSPARENT, address, assert_refused, printed, run, sapling_address, utf16,
};

const CLUE_KEY_TYPECODE: u32 = 0xFFFA;

fn inspect_all(text: &str) -> Value {
    serde_json::from_str(&printed(&["inspect", text])).unwrap()
}

fn inspect(text: &str) -> Value {
    essentials(inspect_all(text))
}

fn receivers(address: &str) -> Vec<Receiver> {
    Address::decode(address).unwrap().2.items()
}

fn clue_key(address: &str) -> Vec<u8> {
    let item = receivers(address).into_iter().find_map(|item| match item {
        Receiver::Unknown { typecode: CLUE_KEY_TYPECODE, data } => Some(data),
        _ => None,
    });
    item.unwrap()
}

/// The plain address with more items, encoded by librustzcash.
fn with_items(revision: Revision, items: &[(u32, &[u8])]) -> String {
    let extra =
        items.iter().map(|&(typecode, data)| Receiver::Unknown { typecode, data: data.into() });
    let all = receivers(&address(&["--no-clue-key"])).into_iter().chain(extra);
    let address = Address::try_from_items(revision, all.map(Uitem::Data).collect());
    address.unwrap().encode(&Regtest)
}

/// A report's payments, with only the fields that `bare` has.
fn essentials(mut report: Value) -> Value {
    for payment in report["payments"].as_array_mut().unwrap() {
        let kept = ["address", "clue_key", "amount", "memo"];
        payment.as_object_mut().unwrap().retain(|name, _| kept.contains(&name.as_str()));
    }
    report
}

fn bare(address: &str, clue_key: Option<&[u8]>) -> Value {
    let clue_key = clue_key.map(hex::encode);
    json!({"payments": [{"address": address, "clue_key": clue_key, "amount": null, "memo": null}]})
}

#[test]
fn an_address_reads_the_same_however_it_is_pasted() {
    let address = address(&[]);
    let expected = bare(&address, Some(&clue_key(&address)));
    let upper = address.to_uppercase();
    for text in [
        address.clone(),
        format!("  {address}\r\n"),
        format!("\u{FEFF}{address}"),
        format!("\u{A0}{address}\u{A0}"),
        format!("zcash:{address}"),
        format!("zcash:?address={address}"),
        format!("ZCASH:{upper}"),
        format!("zcash:{address}?unknown=kept"),
        upper,
    ] {
        assert_eq!(inspect(&text), expected);
    }
    let piped = run(&["inspect", "-"], &utf16(&address)).stdout;
    assert_eq!(essentials(serde_json::from_slice(&piped).unwrap()), expected);
}

#[test]
fn a_clue_only_address_is_marked_and_never_stripped() {
    let (clue_only, key) = (address(&["--clue-only"]), clue_key(&address(&[])));
    assert_eq!(inspect(&clue_only), bare(&clue_only, Some(&key)));
    let payment = &inspect_all(&clue_only)["payments"][0];
    assert!(payment["clue_only"] == true && payment["receiving_address"] != clue_only);
    let uri = format!("zcash:{clue_only}?memo=aGk");
    assert_eq!(crate::support::json(&["qr", &uri])["text"], uri);
    assert_refused(
        &["address", "--seed-file", "seed", "--clue-only", "--no-clue-key"],
        "cannot be used",
    );
}

#[test]
fn a_uri_gives_each_of_its_payments() {
    let address = address(&[]);
    let uri =
        format!("zcash:{address}?amount=1.5&memo=aGk&address.1={TRANSPARENT}&amount.1=0.00000001");
    let clue_key = hex::encode(clue_key(&address));
    assert_eq!(
        inspect(&uri),
        json!({"payments": [
            {"address": address, "clue_key": clue_key, "amount": 150_000_000, "memo": "hi"},
            {"address": TRANSPARENT, "clue_key": null, "amount": 1, "memo": null},
        ]})
    );
}

#[test]
fn a_payment_has_the_fields_that_javascript_gives() {
    let address = sapling_address();
    let uri = format!("zcash:{address}?amount=1&memo=_w&label=Shop&message=Thank%20you&x=y");
    let payment = json!({
        "address": address, "kind": "sapling", "pool": "sapling", "receiving_address": address,
        "clue_key": null, "clue_only": false, "amount": 100_000_000, "memo": null,
        "memo_bytes": format!("ff{}", "00".repeat(511)), "label": "Shop", "message": "Thank you",
        "other_parameters": [["x", "y"]],
    });
    assert_eq!(inspect_all(&uri), json!({"payments": [payment]}));
}

#[test]
fn unknown_items_are_kept_in_either_revision() {
    let key = clue_key(&address(&[]));
    for revision in [Revision::R0, Revision::R2] {
        let address = with_items(revision, &[(0x77, &[9; 40]), (CLUE_KEY_TYPECODE, &key)]);
        assert_eq!(inspect(&address), bare(&address, Some(&key)));
    }
}

#[test]
fn having_no_usable_clue_key_is_not_an_error() {
    let mut unknown_suite = clue_key(&address(&[]));
    unknown_suite[0] = 0xEE;
    for address in [
        address(&["--no-clue-key"]),
        sapling_address(),
        TRANSPARENT.into(),
        with_items(Revision::R0, &[(CLUE_KEY_TYPECODE, &unknown_suite)]),
        with_items(Revision::R0, &[(CLUE_KEY_TYPECODE, b"someone else's item")]),
    ] {
        assert_eq!(inspect(&address), bare(&address, None));
    }
}

#[test]
fn bad_text_is_refused_with_its_cause() {
    let address = address(&[]);
    let mut mistyped = address.clone();
    mistyped.replace_range(99..100, if &address[99..100] == "q" { "p" } else { "q" });
    for (text, cause) in [
        (format!("{}{}", address[..50].to_uppercase(), &address[50..]), "case"),
        (mistyped, "checksum"),
        (address[..address.len() / 2].into(), "cut"),
        (format!("zcash:{address}?memo=Pz8/Pw=="), "base64"),
        (format!("zcash:{address}?label=100%"), "%25"),
        (format!("zcash:{address}?req-future=1"), "req-"),
        (format!("zcash:{address}?message={}", "a".repeat(70_000)), "64 kB"),
        (" ".into(), "empty"),
    ] {
        assert_refused(&["inspect", &text], cause);
    }
    assert_refused(&["inspect", &address, "--network", "main"], "regtest");
    assert_eq!(
        printed(&["inspect", &address, "--network", "regtest"]),
        printed(&["inspect", &address])
    );
}

#[test]
fn an_invalid_receiver_is_neither_shown_nor_drawn() {
    for (receiver, pool) in
        [(Receiver::Orchard([0xff; 43]), "Orchard"), (Receiver::Sapling([0xff; 43]), "Sapling")]
    {
        let address = Address::try_from_items(Revision::R0, vec![Uitem::Data(receiver)]);
        let address = address.unwrap().encode(&Regtest);
        for command in ["inspect", "qr"] {
            assert_refused(&[command, &address], &format!("{pool} receiver"));
        }
    }
}

#[test]
fn all_receivers_passes_over_an_index_with_no_sapling_receiver() {
    let at = |index: u32| address(&["--index", &index.to_string()]);
    let is_full = |index: &u32| receivers(&at(*index)).len() == 3;
    let start = (0..).find(|index| !is_full(index)).unwrap();
    let index = (start..).find(is_full).unwrap();
    let report = address(&["--index", &start.to_string(), "--all-receivers", "--json"]);
    assert_eq!(
        serde_json::from_str::<Value>(&report).unwrap(),
        json!({"address": at(index), "network": "regtest", "index": index})
    );
}

#[test]
fn a_phrase_that_was_put_in_hex_is_no_seed() {
    let (folder, phrase) = (Folder::new(), format!("{}about", "abandon ".repeat(11)));
    let seed = folder.write("seed", hex::encode(&phrase));
    assert_refused(&["address", "--seed-file", &seed], "recovery phrase's text");
    let marked = folder.write("marked", hex::encode(format!("text-seed:{phrase}")));
    assert!(printed(&["address", "--seed-file", &marked]).starts_with("u1"));
}

#[test]
fn a_memo_cannot_drive_the_terminal() {
    let memo = "\u{1b}[2J\u{9b}\u{202e}x";
    let encoded = base64::Engine::encode(&base64::prelude::BASE64_URL_SAFE_NO_PAD, memo);
    let uri = format!("zcash:{}?memo={encoded}", address(&[]));
    assert!(printed(&["inspect", &uri]).chars().all(|c| c.is_ascii_graphic()));
    assert_eq!(inspect(&uri)["payments"][0]["memo"], memo);
}
