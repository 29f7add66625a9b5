//! The Python reference's vectors for what no public function shows.

use omr::{
    compact::Clue,
    constant::{self, Decoded, Detector, INSECURE_COMPACT, Recipient, Request, Row},
    linear,
};
use omr_ring::kernel::Isa;
use serde_json::{Value, json};
use zcash_omr_protocol::{markers::tag_input, rows::transaction_rows};

use crate::{ClueKey, Keys, PaidOutput, carrier::shielded, op_return_script, tag::TagKey};

fn reference(name: &str) -> Vec<Value> {
    let all: Value =
        serde_json::from_str(include_str!("../../tests/vectors/reference.json")).unwrap();
    let vectors = all[name].as_array().unwrap().clone();
    assert!(!vectors.is_empty());
    vectors
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(text(value)).unwrap()
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn paid_output(vector: &Value) -> PaidOutput {
    let key = &vector["clueKey"];
    PaidOutput::new(
        key.is_string().then(|| ClueKey::from_bytes(&bytes(key)).unwrap()),
        bytes(&vector["rseed"]).try_into().unwrap(),
        vector["index"].as_u64().unwrap_or(0) as u16,
    )
}

#[test]
fn clues_and_shielded_carriers() {
    for vector in reference("clues") {
        let script = op_return_script(&[paid_output(&vector)]).unwrap();
        let clue = transaction_rows([&script[..]], 1, &[]).remove(0).clue;
        assert_eq!(clue.to_bytes(), bytes(&vector["clue"]));
        assert_eq!(clue.hash()[..], bytes(&vector["hash"]));
    }
    for vector in reference("shielded") {
        let (carrier, outputs) = (number(&vector["carrier"]), number(&vector["outputs"]));
        assert_eq!(
            shielded::encode(&paid_output(&vector), carrier, outputs),
            bytes(&vector["bytes"])
        );
    }
}

#[test]
fn change_tags() {
    for vector in reference("changeTags") {
        let keys = Keys::from_viewing_key(text(&vector["viewingKey"])).unwrap();
        let [nullifier, cmx] =
            ["nullifier", "cmx"].map(|name| bytes(&vector[name]).try_into().unwrap());
        let tag = TagKey::new(&keys.orchard_full().unwrap()).tag(&tag_input(&nullifier, &cmx));
        assert_eq!(tag[..], bytes(&vector["tag"]));
    }
}

#[test]
fn rows() {
    for vector in reference("rows") {
        let list = |name: &str| vector[name].as_array().unwrap().iter().map(bytes);
        let scripts: Vec<_> = list("scripts").collect();
        let actions: Vec<_> = list("actions").map(|action| action.try_into().unwrap()).collect();
        let scripts = scripts.iter().map(Vec::as_slice);
        let rows = transaction_rows(scripts, number(&vector["saplingOutputs"]), &actions);
        let rows = rows
            .iter()
            .map(|row| json!({"target": row.target, "hash": hex::encode(row.clue.hash())}));
        assert_eq!(rows.collect::<Value>(), vector["rows"]);
    }
}

#[test]
fn matching() {
    let vectors = reference("matching");
    let keys = |vector: &Value| Keys::from_viewing_key(text(&vector["viewingKey"])).unwrap();
    let clue = |vector: &Value| Clue::from_bytes(&bytes(&vector["clue"]));
    for vector in &vectors {
        let values = keys(vector).clue_secret().decrypt(&clue(vector));
        assert_eq!(json!(*values), vector["values"]);
        let score: i32 = values.iter().copied().map(linear::score).sum();
        assert_eq!(score <= linear::MAX_SCORE, vector["linear"]);
    }

    if !crate::sweep::is_whole() {
        return;
    }
    // The constant digest's test is its circuit, so that runs, for the first account.
    let owner = keys(&vectors[0]);
    let vectors: Vec<_> =
        vectors.iter().filter(|v| v["viewingKey"] == vectors[0]["viewingKey"]).collect();
    let recipient = Recipient::new(INSECURE_COMPACT, &[0; 32]);
    let chunk = |chunk| {
        Ok::<_, constant::Error>(recipient.chunk(chunk, owner.clue_secret().coefficients()))
    };
    let detector = Detector::new(INSECURE_COMPACT, Isa::detect());
    let rows: Vec<Row> = vectors.iter().map(|vector| Row::from(&clue(vector))).collect();
    let matches =
        detector.match_vector(&detector.match_key(chunk).unwrap(), &rows, || true).unwrap();
    let request = Request::new(INSECURE_COMPACT, 0..rows.len() as u64, rows.len(), 2).unwrap();
    let mut compressor = detector.compressor(request.clone(), chunk).unwrap();
    compressor.add_batch(0, &matches, &vec![&[0; 2][..]; rows.len()]).unwrap();
    let Ok(Decoded::Rows(found)) = recipient.decode(&request, &compressor.finish()) else {
        panic!("the digest overflowed")
    };
    let expected = (0..).zip(vectors).filter(|(_, vector)| vector["constant"] == true);
    assert!(found.iter().map(|(row, _)| *row).eq(expected.map(|(row, _)| row)));
}
