//! The fuzz targets. Each module has `seeds`, some valid inputs, and `run`, which gives any bytes to
//! a group of parsers and panics only if one of them is wrong.
//!
//! Checksums, and sizes of hundreds of kilobytes, would stop a fuzzer at the door, so `run` puts them
//! right where the input asks for that.

pub mod bridge;
pub mod carriers;
pub mod files;
mod fixtures;
mod invariants;
pub mod opt_in;
pub mod pczt;
pub mod replies;
pub mod requests;
pub mod state;
pub mod text;

use std::{fs, path::Path};

/// Defines the libFuzzer entry point for one of the modules.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::plant(stringify!($name), &$crate::$name::seeds()),
            |input: &[u8]| $crate::$name::run(input)
        );
    };
}

/// Puts the seeds in the folder where `cargo fuzz` keeps the target's corpus.
pub fn plant(target: &str, seeds: &[Vec<u8>]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// An input whose first byte chooses the parser.
fn tagged(tag: u8, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&[tag], bytes.as_ref()].concat()
}

/// `pattern`, repeated or cut to `length` bytes.
fn stretched(pattern: &[u8], length: usize) -> Vec<u8> {
    let mut bytes = pattern.repeat(length.div_ceil(pattern.len().max(1)));
    bytes.resize(length, 0);
    bytes
}

/// The same mutations, fewer and seeded, for every run of the tests.
#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        sample::{Index, select},
        test_runner::{RngSeed, TestRunner},
    };

    fn survives_mutations(seeds: Vec<Vec<u8>>, run: fn(&[u8]), cases: u32) {
        seeds.iter().for_each(|seed| run(seed));
        let config = ProptestConfig {
            cases,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        let edits = prop::collection::vec((0..4u8, any::<Index>(), any::<u8>()), 1..4);
        let outcome = TestRunner::new(config).run(&(select(seeds), edits), |(mut input, edits)| {
            for (edit, place, byte) in edits {
                let place = place.index(input.len() + 1);
                match edit {
                    0 => input.truncate(place),
                    1 => input.insert(place, byte),
                    _ => input.iter_mut().skip(place).take(1).for_each(|old| *old = byte),
                }
            }
            run(&input);
            Ok(())
        });
        outcome.unwrap();
    }

    macro_rules! properties {
        ($($name:ident: $cases:literal),+) => {$(
            #[test]
            fn $name() {
                survives_mutations(crate::$name::seeds(), crate::$name::run, $cases);
            }
        )+};
    }

    properties!(text: 1000, carriers: 1000, pczt: 300, bridge: 300, files: 500, state: 400, replies: 150, requests: 200, opt_in: 200);
}
