//! What a light wallet does without a detector: trial decryption of every output.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use cpu_time::ThreadTime;
use orchard::keys::{IncomingViewingKey, Scope};
use orchard::note_encryption::{CompactAction, IronwoodDomain};
use sapling::keys::PreparedIncomingViewingKey;
use sapling::note_encryption::{Zip212Enforcement, try_sapling_note_decryption};
use serde::Serialize;
use zcash_note_encryption::batch;

use crate::{Client, DemoChain, block::RawBlock, draft::Account};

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
    node: &Client,
    key: &IncomingViewingKey,
    heights: RangeInclusive<u32>,
) -> Result<TrialDecryption> {
    let keys = [key.prepare()];
    let mut total = TrialDecryption::default();
    for height in heights {
        let block = node.block(height)?;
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

/// What a seed's first account holds at the tip, by trial decryption of every block.
pub fn balance(chain: &DemoChain, seed: &[u8]) -> u64 {
    let (account, scopes) = (Account::new(seed), [Scope::External, Scope::Internal]);
    let (orchard, sapling) = (account.orchard, account.sapling);
    // Each note's value, by its nullifier.
    let (mut unspent, mut position) = (HashMap::new(), 0);
    for height in 1..=chain.height() {
        let transactions = chain.ledger().block(height).map(RawBlock::transactions);
        for transaction in transactions.unwrap_or_default() {
            let bundles = [transaction.orchard_bundle(), transaction.ironwood_bundle()];
            for bundle in bundles.into_iter().flatten() {
                for (.., note, _, _) in
                    bundle.decrypt_outputs_with_keys(&scopes.map(|scope| orchard.to_ivk(scope)))
                {
                    unspent.insert(note.nullifier(&orchard).to_bytes(), note.value().inner());
                }
                bundle
                    .actions()
                    .iter()
                    .for_each(|action| _ = unspent.remove(&action.nullifier().to_bytes()));
            }
            let Some(bundle) = transaction.sapling_bundle() else { continue };
            for output in bundle.shielded_outputs() {
                for scope in scopes {
                    let key = PreparedIncomingViewingKey::new(&sapling.to_ivk(scope));
                    if let Some((note, ..)) =
                        try_sapling_note_decryption(&key, output, Zip212Enforcement::On)
                    {
                        unspent.insert(
                            note.nf(&sapling.to_nk(scope), position).0,
                            note.value().inner(),
                        );
                    }
                }
                position += 1;
            }
            bundle
                .shielded_spends()
                .iter()
                .for_each(|spend| _ = unspent.remove(&spend.nullifier().0));
        }
    }
    unspent.values().sum()
}
