//! The reference's vectors for what no public function shows, and the estimator's parameters.

use omr::{
    compact::{self, Clue},
    constant::{self, Decoded, Detector, INSECURE_COMPACT, Recipient, Request, Row},
    linear, wide,
};
use omr_ring::{bfv, kernel::Isa};
use serde_json::{Value, json};
use zcash_omr::{
    Keys,
    internals::{clue_secret, shielded_carrier, transaction_rows},
    op_return_script,
};

use crate::vectors::{bytes, paid_output, reference, text};

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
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
            shielded_carrier(&paid_output(&vector), carrier, outputs),
            bytes(&vector["bytes"])
        );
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
        let values = clue_secret(&keys(vector)).decrypt(&clue(vector));
        assert_eq!(json!(*values), vector["values"]);
        let norm: i32 = values.iter().step_by(2).map(|&value| i32::from(value).pow(2)).sum();
        assert_eq!(norm <= linear::MAX_SQUARED_NORM, vector["linear"]);
    }

    // The constant digest's test is its circuit, so that runs, for the first account.
    let owner = keys(&vectors[0]);
    let vectors: Vec<_> =
        vectors.iter().filter(|v| v["viewingKey"] == vectors[0]["viewingKey"]).collect();
    let recipient = Recipient::new(INSECURE_COMPACT, &[0; 32]);
    let chunk = |chunk| {
        Ok::<_, constant::Error>(recipient.chunk(chunk, clue_secret(&owner).coefficients()))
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

#[test]
fn the_estimator_is_given_the_parameters_that_ship() {
    let clue =
        |n, q: u32, weight| json!([n, [q], {"kind": "fixed-weight", "weight": weight}, 0.25]);
    let bfv = |set: bfv::Parameters| {
        let secret = json!({"kind": "binomial", "variance": bfv::SECRET_VARIANCE});
        json!([set.degree, set.primes, secret, set.error_variance])
    };
    let largest = |set: constant::Parameters| {
        let chunks = (0..set.chunks()).filter_map(|chunk| set.chunk_bfv(chunk));
        bfv(chunks.max_by_key(|chunk| chunk.primes.len()).unwrap())
    };
    let shipped = [
        ("compact", clue(compact::DEGREE, compact::MODULUS.into(), compact::WEIGHT)),
        ("wide", clue(wide::DEGREE, wide::MODULUS, wide::WEIGHT)),
        ("linear-digest", bfv(linear::PARAMETERS)),
        ("private-fetch", bfv(pirana::PARAMETERS)),
        ("constant-compact", largest(constant::COMPACT)),
        ("constant-wide", largest(constant::WIDE)),
    ];
    let sets: Vec<Value> =
        serde_json::from_str(include_str!("../../../scripts/estimate/parameters.json")).unwrap();
    for (name, expected) in shipped {
        let mut sets = sets.iter().filter(|set| text(&set["name"]).starts_with(name)).peekable();
        assert!(sets.peek().is_some(), "{name}");
        for set in sets {
            let estimated =
                json!([set["n"], set["primes"], set["secret"], set["error"]["variance"]]);
            assert_eq!(estimated, expected, "{name}");
        }
    }
}
