//! Reading, editing and signing a PCZT, and reading a proposal.

use std::sync::LazyLock;

use zcash_omr::{Address, AttachOptions, Carrier, Keys, attach_clues, tag_change};
use zcash_omr_send::{Proposal, check_signed, combine, pczt_txid, sapling_needs, sign};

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
    _ = (Proposal::from_bytes(input), sapling_needs(input), check_signed(input, &SENDER));
    _ = sign(input, &[1; 32], SENDER.network(), 0, &mut rand::rng());
    if let (Ok(txid), Ok(combined)) = (pczt_txid(input), combine(input, input)) {
        assert_eq!(pczt_txid(&combined), Ok(txid));
    }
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
