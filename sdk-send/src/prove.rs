//! From an unfinalised PCZT to a transaction that a node accepts.

use std::fmt::Debug;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use orchard::bundle::BundleVersion;
use orchard::circuit::ProvingKey;
use orchard::keys::SpendAuthorizingKey;
use pczt::Pczt;
use pczt::roles::{
    io_finalizer::IoFinalizer, prover::Prover, signer::Signer, tx_extractor::TransactionExtractor,
    updater::Updater,
};
use sapling::circuit::{OutputVerifyingKey, SpendVerifyingKey};
use zcash_primitives::transaction::Transaction;
use zcash_proofs::prover::LocalTxProver;

use crate::secrets::SpendingKeys;

// Each takes seconds to make, so it is made on first use and kept.
static IRONWOOD_KEY: LazyLock<ProvingKey> =
    LazyLock::new(|| ProvingKey::build(BundleVersion::ironwood_v3().circuit_version()));
static SAPLING_PROVER: LazyLock<LocalTxProver> = LazyLock::new(LocalTxProver::bundled);

/// Finalises the PCZT, proves it, signs its spends, and checks the result.
///
/// Clues must be attached before this: the signatures cover them.
pub fn prove_and_sign(pczt: &[u8], keys: &SpendingKeys) -> Result<Transaction> {
    let mut rng = rand::rng();
    let pczt = Pczt::parse(pczt).map_err(failed("read"))?;
    let pczt =
        authorise(IoFinalizer::new(pczt).finalize_io(&mut rng).map_err(failed("finalise"))?, keys)?;
    let sapling_keys = sapling_verifying_keys(&pczt);
    let mut extractor = TransactionExtractor::new(pczt);
    if let Some((spend, output)) = &sapling_keys {
        extractor = extractor.with_sapling(spend, output);
    }
    extractor.extract(&mut rng).map_err(failed("extract"))
}

/// The keys that extracting needs, if the PCZT has a Sapling bundle.
pub fn sapling_verifying_keys(pczt: &Pczt) -> Option<(SpendVerifyingKey, OutputVerifyingKey)> {
    let is_empty = pczt.sapling().spends().is_empty() && pczt.sapling().outputs().is_empty();
    (!is_empty).then(|| SAPLING_PROVER.verifying_keys())
}

/// Proves and signs the Ironwood and Sapling bundles of a finalised PCZT.
pub fn authorise(pczt: Pczt, keys: &SpendingKeys) -> Result<Pczt> {
    let (mut rng, mut prover) = (rand::rng(), Prover::new(add_proving_keys(pczt, keys)?));
    if prover.requires_sapling_proofs() {
        prover = prover
            .create_sapling_proofs(&mut rng, &*SAPLING_PROVER, &*SAPLING_PROVER)
            .map_err(failed("prove"))?;
    }
    if prover.requires_ironwood_proof() {
        prover = prover.create_ironwood_proof(&mut rng, &IRONWOOD_KEY).map_err(failed("prove"))?;
    }
    let pczt = prover.finish();

    // Finalising has signed the dummy spends, which leaves the wallet's own.
    let unsigned: Vec<usize> = (pczt.ironwood().actions().iter().enumerate())
        .filter(|(_, action)| action.spend().spend_auth_sig().is_none())
        .map(|(index, _)| index)
        .collect();
    let (ask, sapling_spends) =
        (SpendAuthorizingKey::from(&keys.orchard), pczt.sapling().spends().len());
    let mut signer = Signer::new(pczt).map_err(failed("sign"))?;
    for index in unsigned {
        (signer.sign_ironwood(&mut rng, index, &ask)).map_err(failed("sign"))?;
    }
    for index in 0..sapling_spends {
        (signer.sign_sapling(&mut rng, index, keys.sapling.expsk().ask()))
            .map_err(failed("sign"))?;
    }
    Ok(signer.finish())
}

/// Gives each Sapling spend the key that its proof needs, which differs for change.
fn add_proving_keys(pczt: Pczt, keys: &SpendingKeys) -> Result<Pczt> {
    if pczt.sapling().spends().is_empty() {
        return Ok(pczt);
    }
    let viewing = keys.sapling.to_diversifiable_full_viewing_key();
    let internal = keys.sapling.derive_internal().context("the account has no internal key")?;
    let updated = Updater::new(pczt).update_sapling_with(|mut updater| {
        (0..updater.bundle().spends().len()).try_for_each(|index| {
            let recipient = updater.bundle().spends()[index].recipient();
            let is_change = recipient.is_some_and(|to| {
                viewing.diversified_change_address(*to.diversifier()) == Some(to)
            });
            let key = if is_change { &internal } else { &keys.sapling };
            updater.update_spend_with(index, |mut spend| {
                spend.set_proof_generation_key(key.expsk().proof_generation_key())
            })
        })
    });
    Ok(updated.map_err(failed("prove"))?.finish())
}

fn failed<E: Debug>(step: &'static str) -> impl Fn(E) -> anyhow::Error {
    move |cause| anyhow!("cannot {step} the transaction: {cause:?}")
}
