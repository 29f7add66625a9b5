//! The baseline: what a light wallet spends on each compact Ironwood action.

use omr_ring::Xof;
use orchard::{
    keys::{FullViewingKey, Scope, SpendingKey},
    note::{ExtractedNoteCommitment, Nullifier},
    note_encryption::{CompactAction, IronwoodDomain},
};
use zcash_note_encryption::batch;

use super::Cost;

const ACTIONS: u32 = 4096;
const BATCH: usize = 512;

/// The CPU seconds an action of librustzcash's batched trial decryption with one key: the best of
/// three passes, so that a slow pass cannot flatter us.
pub(super) fn cpu_per_action() -> f64 {
    let viewing_key = |byte| {
        FullViewingKey::from(&SpendingKey::from_bytes([byte; 32]).expect("a valid key"))
            .to_ivk(Scope::External)
    };
    let (stranger, ours) = (viewing_key(1), [viewing_key(2).prepare()]);
    let mut random = Xof::new("bench/trial", &[]);
    let action = |index: u32| {
        let mut field_element =
            || [&random.array::<31>()[..], &[0]].concat().try_into().expect("32 bytes");
        let nullifier = Nullifier::from_bytes(&field_element()).expect("below the modulus");
        let cmx = ExtractedNoteCommitment::from_bytes(&field_element()).expect("below the modulus");
        // A transmission key is as good a curve point as an ephemeral one.
        let point = *stranger
            .address_at(index)
            .to_raw_address_bytes()
            .last_chunk::<32>()
            .expect("43 bytes");
        let action = CompactAction::from_parts(nullifier, cmx, point.into(), random.array());
        (IronwoodDomain::for_compact_action(&action), action)
    };
    let actions: Vec<_> = (0..ACTIONS).map(action).collect();
    let pass = |_| {
        let mut cost = Cost::default();
        let found = cost.measure(|| {
            actions
                .chunks(BATCH)
                .flat_map(|actions| batch::try_compact_note_decryption(&ours, actions))
                .flatten()
                .count()
        });
        assert_eq!(found, 0);
        cost.cpu
    };
    (0..3).map(pass).fold(f64::INFINITY, f64::min) / f64::from(ACTIONS)
}
