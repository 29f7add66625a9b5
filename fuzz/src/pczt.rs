//! Reading and editing a PCZT.

use std::sync::LazyLock;

use zcash_omr::{Address, AttachOptions, Carrier, attach_clues};

use crate::fixtures::{hex_vectors, vectors};

static RECIPIENTS: LazyLock<Vec<Address>> =
    LazyLock::new(|| vec![vectors("pczts", "recipient")[0].parse().unwrap()]);

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    hex_vectors("pczts", "pczt")
}

/// See the crate.
pub fn run(input: &[u8]) {
    for carrier in [Carrier::OpReturn, Carrier::Shielded] {
        if let Ok(attached) = attach_clues(input, &RECIPIENTS, &AttachOptions::new(carrier)) {
            // With no recipient this only parses.
            assert_eq!(attach_clues(&attached, &[], &AttachOptions::new(carrier)), Ok(attached));
        }
    }
}
