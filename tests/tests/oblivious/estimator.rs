//! The lattice estimator's parameters.

use omr::{compact, constant, linear, wide};
use omr_ring::bfv;
use serde_json::{Value, json};

use crate::vectors::text;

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
    let (modulus, ternary) = (1 << linear::MODULUS_BITS, json!({"kind": "uniform-ternary"}));
    let digest = json!([linear::DEGREE, [modulus], ternary, linear::ERROR_VARIANCE]);
    let mut fetch = bfv(pirana::PARAMETERS);
    fetch[2] = json!({"kind": "fixed-weight", "weight": pirana::SECRET_WEIGHT});
    let shipped = [
        ("compact", clue(compact::DEGREE, compact::MODULUS.into(), compact::WEIGHT)),
        ("wide", clue(wide::DEGREE, wide::MODULUS, wide::WEIGHT)),
        ("linear-digest", digest),
        ("private-fetch", fetch),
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
