//! What a light wallet does without a detector: trial decryption of every action, measured.

use std::ops::RangeInclusive;

use anyhow::Result;
use cpu_time::ThreadTime;
use omr_wallet::node::Node;
use orchard::keys::IncomingViewingKey;
use orchard::note_encryption::{CompactAction, IronwoodDomain};
use serde::Serialize;
use zcash_note_encryption::batch;

/// A compact action's nullifier, commitment, ephemeral key and ciphertext, without framing.
const COMPACT_ACTION_BYTES: u64 = 32 + 32 + 32 + 52;

/// The cost and the result of trial-decrypting a range of blocks.
#[derive(Debug, Default, Serialize)]
pub struct TrialDecryption {
    /// The Ironwood actions tried.
    pub actions: u64,
    /// The notes found.
    pub notes: u64,
    /// The least that compact blocks of these actions weigh.
    pub download_bytes: u64,
    /// The CPU time of the decryption alone, in seconds.
    pub cpu_s: f64,
}

/// Runs librustzcash's batched trial decryption with one key, a block to a batch.
pub fn trial_decrypt(
    node: &Node,
    key: &IncomingViewingKey,
    heights: RangeInclusive<u32>,
) -> Result<TrialDecryption> {
    let consensus = node.consensus()?;
    let keys = [key.prepare()];
    let mut total = TrialDecryption::default();
    for height in heights {
        let block = node.block(height, consensus)?;
        let actions: Vec<_> = (block.vtx().iter())
            .filter_map(|transaction| transaction.ironwood_bundle())
            .flat_map(|bundle| bundle.actions())
            .map(|action| (IronwoodDomain::for_action(action), CompactAction::from(action)))
            .collect();

        let start = ThreadTime::now();
        let found = batch::try_compact_note_decryption(&keys, &actions);
        total.cpu_s += start.elapsed().as_secs_f64();
        total.notes += found.iter().flatten().count() as u64;
        total.actions += actions.len() as u64;
    }
    total.download_bytes = total.actions * COMPACT_ACTION_BYTES;
    Ok(total)
}
