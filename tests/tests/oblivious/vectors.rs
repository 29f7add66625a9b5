//! The vectors that every binding reproduces byte for byte. `reference.json` is the Python
//! reference's. `bindings.json` adds what librustzcash decides: keys from seeds, and whole PCZTs.

use serde_json::Value;
use zcash_omr::{
    Address, AttachOptions, Carrier, ClueKey, Keys, PaidOutput, attach_clues, op_return_script,
    tag_change,
};

fn group(file: &str, name: &str) -> Vec<Value> {
    let vectors = serde_json::from_str::<Value>(file).unwrap()[name].as_array().unwrap().clone();
    assert!(!vectors.is_empty());
    vectors
}

fn vectors(name: &str) -> Vec<Value> {
    group(include_str!("../../vectors/bindings.json"), name)
}

fn reference(name: &str) -> Vec<Value> {
    group(include_str!("../../vectors/reference.json"), name)
}

fn paid_output(vector: &Value) -> PaidOutput {
    let key = &vector["clueKey"];
    PaidOutput::new(
        key.is_string().then(|| ClueKey::from_bytes(&bytes(key)).unwrap()),
        bytes(&vector["rseed"]).try_into().unwrap(),
        vector["index"].as_u64().unwrap_or(0) as u16,
    )
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(text(value)).unwrap()
}

#[test]
fn addresses() {
    for vector in reference("addresses") {
        let keys = Keys::from_viewing_key(text(&vector["viewingKey"])).unwrap();
        let address = keys.add_clue_key(&text(&vector["plain"]).parse().unwrap()).unwrap();
        assert_eq!(address.to_string(), vector["address"]);
        let at_index = keys.address(text(&vector["index"]).parse().unwrap()).unwrap();
        assert_eq!(at_index.clue_key().unwrap().to_bytes(), bytes(&vector["clueKey"]));
    }
    for vector in vectors("addresses") {
        let keys = Keys::from_seed(
            &bytes(&vector["seed"]),
            text(&vector["network"]).parse().unwrap(),
            vector["account"].as_u64().unwrap() as u32,
        );
        assert_eq!(
            keys.unwrap().address(text(&vector["index"]).parse().unwrap()).unwrap().to_string(),
            vector["address"]
        );
    }
    for vector in vectors("viewingKeys") {
        assert_eq!(
            Keys::from_viewing_key(text(&vector["key"])).unwrap().address(0).unwrap().to_string(),
            vector["address"]
        );
    }
}

#[test]
fn sapling_addresses_get_their_own_key_and_keep_a_former_one() {
    for (group, given) in [("saplingAddresses", "plain"), ("formerAddresses", "address")] {
        for vector in reference(group) {
            let keys = Keys::from_viewing_key(text(&vector["viewingKey"])).unwrap();
            let address = keys.add_clue_key(&text(&vector[given]).parse().unwrap()).unwrap();
            assert_eq!(address.to_string(), vector["address"]);
            assert_eq!(address.clue_key().unwrap().to_bytes(), bytes(&vector["clueKey"]));
        }
    }
}

#[test]
fn clue_only_addresses() {
    for vector in reference("clueOnlyAddresses") {
        let keys = Keys::from_viewing_key(text(&vector["viewingKey"])).unwrap().clue_only();
        let made = keys.unwrap().address(text(&vector["index"]).parse().unwrap()).unwrap();
        assert_eq!(made.to_string(), vector["address"]);
        let read: Address = text(&vector["address"]).parse().unwrap();
        assert_eq!(read.receiving_address().to_string(), vector["plain"]);
        assert_eq!(read.clue_key().unwrap().to_bytes(), bytes(&vector["clueKey"]));
    }
}

#[test]
fn tagged_pczts() {
    for vector in reference("taggedPczts") {
        let keys = Keys::from_viewing_key(text(&vector["viewingKey"])).unwrap();
        assert_eq!(tag_change(&bytes(&vector["pczt"]), &keys), Ok(bytes(&vector["tagged"])));
    }
}

#[test]
fn carriers() {
    for vector in reference("scripts") {
        let outputs: Vec<_> =
            vector["outputs"].as_array().unwrap().iter().map(paid_output).collect();
        assert_eq!(op_return_script(&outputs), Ok(bytes(&vector["script"])));
    }
    for (vector, whole) in reference("pczts").iter().zip(vectors("attached")) {
        let carrier =
            if vector["carrier"] == "shielded" { Carrier::Shielded } else { Carrier::OpReturn };
        let recipient = text(&vector["recipient"]).parse().unwrap();
        let attached =
            attach_clues(&bytes(&vector["pczt"]), &[recipient], &AttachOptions::new(carrier));
        let attached = hex::encode(attached.unwrap());
        // A PCZT puts a length between an action's two ciphertexts.
        let (first, second) = text(&vector["bytes"]).split_at(2 * 580);
        assert!(attached.contains(first) && attached.contains(second));
        assert_eq!(attached, whole["pczt"]);
    }
}
