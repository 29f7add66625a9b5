//! The vectors of zcash/zcash-test-vectors, where a copy lies beside the checkout.

use serde_json::Value;
use zcash_omr::{Address, ErrorCode, Keys, Network, Pool};
use zcash_omr_protocol::tree;

use crate::vector_files::{Vector, vectors};

impl Vector {
    fn has(&self, column: &str) -> bool {
        !self.0[column].is_null()
    }

    fn keys(&self) -> Keys {
        let account = self.0["account"].as_u64().unwrap() as u32;
        Keys::from_seed(&self.bytes::<Vec<u8>>("root_seed"), Network::Main, account).unwrap()
    }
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
            let (key, at_index) =
                (extended.as_ref().unwrap().clue_key(), vector.keys().address(index));
            assert!(key.is_some());
            assert_eq!(key == at_index.unwrap().clue_key(), vector.has("orchard_raw_addr"));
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
            let address = (0..).find_map(|index| keys.address(index).ok()).unwrap();
            let from_seed = vector.keys().add_clue_key(&address.without_clue_key()).unwrap();
            assert_eq!(from_seed == address, vector.has(&format!("orchard_{kind}_bytes")));
        }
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
