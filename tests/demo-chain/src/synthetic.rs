//! Synthetic traffic: well-formed Ironwood actions that pay nobody and prove nothing.

use orchard::bundle::BundleVersion;
use orchard::{Anchor, Proof, value::ValueCommitment};
use rand::{Rng, RngExt};
use zcash_encoding::CompactSize;
use zcash_primitives::transaction::{Transaction, TxVersion};

use crate::{block::IN_MEMORY, consensus::BRANCH};

const ACTIONS_PER_TRANSACTION: usize = 10;
const CIPHERTEXT_BYTES: usize = 580 + 80;
const SIGNATURE_BYTES: usize = 64;

/// Transactions with `actions` Ironwood actions in all.
pub(crate) fn transactions(actions: usize) -> Vec<Transaction> {
    (0..actions)
        .step_by(ACTIONS_PER_TRANSACTION)
        .map(|done| transaction(ACTIONS_PER_TRANSACTION.min(actions - done)))
        .collect()
}

/// One transaction of this many Ironwood actions, which is at least 1.
pub fn transaction(actions: usize) -> Transaction {
    let mut rng = rand::rng();
    let mut bytes = Vec::new();
    TxVersion::V6.write(&mut bytes).expect(IN_MEMORY);
    bytes.extend(u32::from(BRANCH).to_le_bytes());
    bytes.extend([0; 8]); // No lock time and no expiry.
    bytes.extend([0; 5]); // No transparent inputs or outputs, and nothing in Sapling or Orchard.

    CompactSize::write(&mut bytes, actions).expect(IN_MEMORY);
    for _ in 0..actions {
        // Finding a point is the slow part, so one serves as cv, rk and the ephemeral key.
        let point = point(&mut rng);
        let (nullifier, cmx) = (field_element(&mut rng), field_element(&mut rng));
        bytes.extend([point, nullifier, point, cmx, point].as_flattened());
        let mut ciphertexts = [0; CIPHERTEXT_BYTES];
        rng.fill_bytes(&mut ciphertexts);
        bytes.extend_from_slice(&ciphertexts);
    }
    let version = BundleVersion::ironwood_v3();
    bytes.extend(version.default_flags().to_byte(version));
    bytes.extend(0i64.to_le_bytes()); // The value balance.
    bytes.extend(Anchor::empty_tree().to_bytes());
    let proof_bytes = Proof::expected_proof_size(actions);
    CompactSize::write(&mut bytes, proof_bytes).expect(IN_MEMORY);
    bytes.resize(bytes.len() + proof_bytes + (actions + 1) * SIGNATURE_BYTES, 0);

    Transaction::read(&bytes[..], BRANCH).expect("the encoding is well formed")
}

/// 254 random bits, which are always below the Pallas base field's modulus.
fn field_element(rng: &mut impl Rng) -> [u8; 32] {
    let mut bytes: [u8; 32] = rng.random();
    bytes[31] &= 0x3F;
    bytes
}

fn point(rng: &mut impl Rng) -> [u8; 32] {
    loop {
        let x = field_element(rng);
        if ValueCommitment::from_bytes(&x).is_some().into() {
            return x;
        }
    }
}
