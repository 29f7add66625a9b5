//! Writes the `shielded` carrier: the two ciphertexts of a dummy Ironwood action hold a clue that
//! looks like random bytes, and then a pointer.
//!
//! This implements [Drawing the pointer and V] in the carriers draft.
//!
//! [Drawing the pointer and V]: zcash_omr_protocol::drafts::clue_carriers#drawing-the-pointer-and-v

use omr_ring::Xof;
use zcash_omr_protocol::rows::shielded::BYTES;

use super::PaidOutput;

const CLUE_BYTES: usize = BYTES - 2;

/// The ciphertexts for the candidate at `carrier`, among `outputs` Sapling outputs and Ironwood
/// actions. The carrier is no candidate for its own pointer.
pub fn encode(output: &PaidOutput, carrier: usize, outputs: usize) -> Vec<u8> {
    let target = u64::from(output.index) - u64::from(usize::from(output.index) > carrier);
    let candidates = outputs as u64 - 1;
    let mut random = Xof::new("zcash-omr/shielded-carrier", &[&output.rseed[..]]);
    // Any of the 16-bit values that select the target, so that the pointer looks uniform too.
    let pointer = target + candidates * random.below(((1 << 16) - target).div_ceil(candidates));
    let mut bytes = output.clue().to_uniform_bytes(CLUE_BYTES, &mut random);
    bytes.extend((pointer as u16).to_le_bytes());
    bytes
}
