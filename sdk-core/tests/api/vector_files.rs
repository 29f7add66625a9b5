//! Reads the files of zcash/zcash-test-vectors, where a copy lies beside the checkout.

use std::{collections::HashMap, io::Write, path::Path};

use serde_json::Value;

pub struct Vector(pub HashMap<String, Value>);

impl Vector {
    pub fn text(&self, column: &str) -> &str {
        self.0[column].as_str().unwrap()
    }

    pub fn bytes<T: TryFrom<Vec<u8>>>(&self, column: &str) -> T {
        hex::decode(self.text(column)).unwrap().try_into().ok().unwrap()
    }
}

pub fn vectors(name: &str) -> Vec<Vector> {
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
