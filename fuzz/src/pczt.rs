//! Reading and editing a PCZT.

use std::sync::LazyLock;

use zcash_omr::{Address, AttachOptions, Carrier, Keys, attach_clues, tag_change};

use crate::fixtures::{hex_vectors, vectors};

static RECIPIENTS: LazyLock<Vec<Address>> =
    LazyLock::new(|| vec![vectors("pczts", "recipient")[0].parse().unwrap()]);
/// The account that takes the first seed's change.
static SENDER: LazyLock<Keys> =
    LazyLock::new(|| Keys::from_viewing_key(&vectors("taggedPczts", "viewingKey")[0]).unwrap());

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    hex_vectors("pczts", "pczt")
}

/// See the crate.
pub fn run(input: &[u8]) {
    if let Ok(tagged) = tag_change(input, &SENDER) {
        assert_eq!(tag_change(&tagged, &SENDER), Ok(tagged));
    }
    for carrier in [Carrier::OpReturn, Carrier::Shielded] {
        if let Ok(attached) = attach_clues(input, &RECIPIENTS, &AttachOptions::new(carrier)) {
            // With no recipient this only parses.
            assert_eq!(attach_clues(&attached, &[], &AttachOptions::new(carrier)), Ok(attached));
        }
    }
}
