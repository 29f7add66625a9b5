//! The vectors of zcash/zcash-test-vectors, where a copy lies beside the checkout.

use std::{collections::HashMap, io::Write, path::Path};

use serde_json::Value;
use zcash_address::unified::{Encoding, Ivk, Revision, Uitem, Uivk};
use zcash_omr::{
    Address, ErrorCode, Keys, Network, Pool,
    internals::{Record, decrypt, tree},
};
use zcash_protocol::consensus::NetworkType;

struct Vector(HashMap<String, Value>);

impl Vector {
    fn text(&self, column: &str) -> &str {
        self.0[column].as_str().unwrap()
    }

    fn bytes<T: TryFrom<Vec<u8>>>(&self, column: &str) -> T {
        hex::decode(self.text(column)).unwrap().try_into().ok().unwrap()
    }

    fn has(&self, column: &str) -> bool {
        !self.0[column].is_null()
    }

    fn keys(&self) -> Keys {
        Keys::from_seed(
            &self.bytes::<Vec<u8>>("root_seed"),
            Network::Main,
            self.0["account"].as_u64().unwrap() as u32,
        )
        .unwrap()
    }
}

fn vectors(name: &str) -> Vec<Vector> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("../../shared/vectors/zcash-test-vectors/{name}.json"));
    let Ok(text) = std::fs::read_to_string(path) else {
        // Unlike `eprintln!`, this gets past the test harness.
        let notice = format!("skipped: the public vectors {name} are absent\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return Vec::new();
    };
    let rows: Vec<Vec<Value>> = serde_json::from_str(&text).unwrap();
    assert!(rows.len() > 2);
    let columns = rows[1][0].as_str().unwrap().split(", ").map(str::to_owned);
    rows[2..].iter().map(|row| Vector(columns.clone().zip(row.iter().cloned()).collect())).collect()
}

fn keys_of(key: Ivk) -> Keys {
    Keys::from_viewing_key(
        &Uivk::try_from_items(Revision::R0, vec![Uitem::Data(key)])
            .unwrap()
            .encode(&NetworkType::Main),
    )
    .unwrap()
}

#[test]
fn unified_addresses_take_their_accounts_key_and_lose_nothing() {
    for vector in vectors("unified_address").into_iter().chain(vectors("unified_address_r2")) {
        let address: Address = vector.text("unified_addr").parse().unwrap();
        assert_eq!(
            (address.to_string().as_str(), address.clue_key()),
            (vector.text("unified_addr"), None)
        );
        let extended = vector.keys().add_clue_key(&address);
        if vector.has("sapling_raw_addr") || vector.has("orchard_raw_addr") {
            let index = vector.0["diversifier_index"].as_u64().unwrap().into();
            assert_eq!(
                extended.as_ref().unwrap().clue_key(),
                vector.keys().address(index).unwrap().clue_key()
            );
            assert_eq!(extended.unwrap().without_clue_key(), address);
        } else {
            assert_eq!(extended.unwrap_err().code(), ErrorCode::InvalidAddress);
        }
    }
}

#[test]
fn viewing_keys_with_an_orchard_part_give_their_seeds_clue_keys() {
    for (file, kind) in
        [("unified_full_viewing_keys", "fvk"), ("unified_incoming_viewing_keys", "ivk")]
    {
        for vector in vectors(file) {
            let keys = Keys::from_viewing_key(vector.text(&format!("unified_{kind}"))).unwrap();
            let (index, address) =
                (0..).find_map(|index| Some((index, keys.address(index).ok()?))).unwrap();
            let from_seed = vector.keys().add_clue_key(&address.without_clue_key()).unwrap();
            assert_eq!(from_seed.clue_key(), vector.keys().address(index).unwrap().clue_key());
            assert_eq!(from_seed == address, vector.has(&format!("orchard_{kind}_bytes")));
        }
    }
}

fn record(vector: &Vector, pool: Pool, [commitment, ephemeral_key]: [&str; 2]) -> Record {
    let nullifier = if pool == Pool::Ironwood { vector.bytes("rho") } else { [0; 32] };
    let (commitment, ephemeral_key, ciphertext) =
        (vector.bytes(commitment), vector.bytes(ephemeral_key), vector.bytes("c_enc"));
    Record {
        pool,
        height: 500_000,
        txid: [1; 32],
        index: 0,
        position: 0,
        nullifier,
        commitment,
        ephemeral_key,
        ciphertext,
    }
}

#[test]
fn sapling_notes_decrypt_until_zip_212_forbids_their_form() {
    for vector in vectors("sapling_note_encryption") {
        let keys =
            keys_of(Ivk::Sapling([[0; 32], vector.bytes("ivk")].concat().try_into().unwrap()));
        let record =
            Record::from_bytes(&record(&vector, Pool::Sapling, ["cmu", "epk"]).to_bytes()).unwrap();
        let payment = decrypt(&keys, &record).unwrap();
        assert_eq!(
            (payment.amount(), *payment.memo().as_bytes()),
            (vector.0["v"].as_u64().unwrap(), vector.bytes("memo"))
        );
        assert_eq!(decrypt(&keys, &Record { height: 3_000_000, ..record }), None);
    }
}

/// These notes have Orchard's lead byte, which the Ironwood pool does not allow.
#[test]
fn orchard_notes_are_not_taken_for_ironwood_ones() {
    for vector in vectors("orchard_note_encryption") {
        let keys = keys_of(Ivk::Orchard(vector.bytes("incoming_viewing_key")));
        let receiver = [vector.bytes::<Vec<u8>>("default_d"), vector.bytes("default_pk_d")]
            .concat()
            .try_into()
            .unwrap();
        let address = crate::mainnet_address(
            Revision::R0,
            [zcash_address::unified::Receiver::Orchard(receiver)],
        );
        assert!(keys.add_clue_key(&address.parse().unwrap()).is_ok());
        assert_eq!(
            decrypt(&keys, &record(&vector, Pool::Ironwood, ["cmx", "ephemeral_key"])),
            None
        );
    }
}

#[test]
fn pieces_hash_to_the_roots_of_the_merkle_vectors() {
    for vector in vectors("orchard_merkle_tree") {
        let leaf = |leaf: &Value| hex::decode(leaf.as_str().unwrap()).unwrap().try_into().unwrap();
        let leaves: Vec<[u8; 32]> =
            vector.0["leaves"].as_array().unwrap().iter().map(leaf).collect();
        let root = (0..tree::PIECE_LEVEL).fold(leaves, |nodes, level| {
            nodes
                .chunks(2)
                .map(|pair| tree::combine(Pool::Ironwood, level, &pair[0], &pair[1]).unwrap())
                .collect()
        });
        assert_eq!(root, [vector.bytes::<[u8; 32]>("root")]);
    }
}
