//! Note decryption on the public vectors.

#[path = "../../tests/api/vector_files.rs"]
mod vector_files;

use vector_files::{Vector, vectors};
use zcash_address::unified::{Encoding, Ivk, Revision, Uitem, Uivk};
use zcash_omr_protocol::compact::Output;
use zcash_protocol::{TxId, consensus::NetworkType, value::MAX_MONEY};

use super::*;
use crate::{Memo, Network, note::Place};

/// The value and the memo of a vector's note, if it is valid in this pool at this height.
fn decrypt(vector: &Vector, key: Ivk, pool: Pool, height: u32) -> Option<(u64, [u8; 512])> {
    let key = Uivk::try_from_items(Revision::R0, vec![Uitem::Data(key)]).unwrap();
    let decryptor =
        Decryptor::new(&Keys::from_viewing_key(&key.encode(&NetworkType::Main)).unwrap());
    let ciphertext: [u8; 580] = vector.bytes("c_enc");
    let (nullifier, commitment, ephemeral_key) = match pool {
        Pool::Sapling => ([0; 32], vector.bytes("cmu"), vector.bytes("epk")),
        _ => (vector.bytes("rho"), vector.bytes("cmx"), vector.bytes("ephemeral_key")),
    };
    let output = Output {
        nullifier,
        commitment,
        ephemeral_key,
        ciphertext: *ciphertext.first_chunk().unwrap(),
    };
    let place = Place {
        pool,
        height: height.into(),
        txid: TxId::from_bytes([1; 32]),
        index: 0,
        position: 0,
    };
    let (_, trial) = decryptor.try_outputs(pool, &[output]).pop()?;
    let note = decryptor.open(place, &output, &trial).filter(|parsed| parsed.is_valid)?.note;
    Some((note.value.into(), *Memo::from_bytes(&trial.key.memo(&ciphertext)?).unwrap().as_bytes()))
}

#[test]
fn sapling_notes_decrypt_until_zip_212_forbids_their_form() {
    for vector in vectors("sapling_note_encryption") {
        let key = Ivk::Sapling([[0; 32], vector.bytes("ivk")].concat().try_into().unwrap());
        let note = (vector.0["v"].as_u64().unwrap(), vector.bytes("memo"));
        assert_eq!(decrypt(&vector, key.clone(), Pool::Sapling, 500_000), Some(note));
        assert_eq!(decrypt(&vector, key, Pool::Sapling, 3_000_000), None);
    }
}

/// The vectors' values are random 64-bit numbers, which no chain can hold.
#[test]
fn orchard_notes_of_more_than_all_zec_are_no_notes() {
    for vector in vectors("orchard_note_encryption") {
        assert!(vector.0["v"].as_u64().unwrap() > MAX_MONEY);
        let key = Ivk::Orchard(vector.bytes("incoming_viewing_key"));
        assert_eq!(decrypt(&vector, key, Pool::Orchard, 2_000_000), None);
        let memo = NoteKey(vector.bytes("k_enc")).memo(&vector.bytes("c_enc")).unwrap();
        assert_eq!(*Memo::from_bytes(&memo).unwrap().as_bytes(), vector.bytes::<[u8; 512]>("memo"));
    }
}

#[test]
fn a_note_is_valid_only_with_its_own_commitment_and_ephemeral_key() {
    let decryptor = Decryptor::new(&Keys::from_seed(&[1; 32], Network::Main, 0).unwrap());
    for pool in [Pool::Sapling, Pool::Ironwood] {
        let Dummy { place, output, trial } = decryptor.dummy(pool).unwrap();
        let is_valid = |output| decryptor.open(place, &output, &trial).unwrap().is_valid;
        assert!(is_valid(output));
        assert!(!is_valid(Output { commitment: [1; 32], ..output }));
        assert!(!is_valid(Output { ephemeral_key: [1; 32], ..output }));
    }
}
