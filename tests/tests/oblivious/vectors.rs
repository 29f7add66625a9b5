//! The vectors that every binding reproduces byte for byte.

use serde_json::Value;
use zcash_omr::{
    AttachOptions, Carrier, ClueKey, Keys, PaidOutput, attach_clues, op_return_script,
};

fn vectors(group: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../../vectors/bindings.json")).unwrap();
    let vectors = all[group].as_array().unwrap().clone();
    assert!(!vectors.is_empty());
    vectors
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(text(value)).unwrap()
}

#[test]
fn addresses() {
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
fn carriers() {
    for vector in vectors("scripts") {
        let output = |output: &Value| {
            let key = output["clueKey"]
                .is_string()
                .then(|| ClueKey::from_bytes(&bytes(&output["clueKey"])).unwrap());
            PaidOutput::new(
                key,
                bytes(&output["rseed"]).try_into().unwrap(),
                output["index"].as_u64().unwrap() as u16,
            )
        };
        let outputs: Vec<PaidOutput> =
            vector["outputs"].as_array().unwrap().iter().map(output).collect();
        assert_eq!(op_return_script(&outputs), Ok(bytes(&vector["script"])));
    }
    for vector in vectors("pczts") {
        let options = AttachOptions::new(if vector["carrier"] == "shielded" {
            Carrier::Shielded
        } else {
            Carrier::OpReturn
        });
        let recipient = text(&vector["recipient"]).parse().unwrap();
        assert_eq!(
            attach_clues(&bytes(&vector["before"]), &[recipient], &options),
            Ok(bytes(&vector["after"]))
        );
    }
}
