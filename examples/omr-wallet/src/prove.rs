//! From an unfinalised PCZT to a transaction that a node accepts.

use std::fmt::Debug;
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use orchard::bundle::BundleVersion;
use orchard::circuit::ProvingKey;
use orchard::keys::{SpendAuthorizingKey, SpendingKey};
use pczt::Pczt;
use pczt::roles::{
    io_finalizer::IoFinalizer, prover::Prover, signer::Signer, tx_extractor::TransactionExtractor,
};
use zcash_primitives::transaction::Transaction;
use zcash_proofs::prover::LocalTxProver;

// Each takes seconds to make, so it is made on first use and kept.
static IRONWOOD_KEY: LazyLock<ProvingKey> =
    LazyLock::new(|| ProvingKey::build(BundleVersion::ironwood_v3().circuit_version()));
static SAPLING_PROVER: LazyLock<LocalTxProver> = LazyLock::new(LocalTxProver::bundled);

/// Finalises the PCZT, proves it, signs its Ironwood spends with `key`, and checks the result.
///
/// Clues must be attached before this: the signatures cover them.
pub fn prove_and_sign(pczt: &[u8], key: &SpendingKey) -> Result<Transaction> {
    let mut rng = rand::rng();
    let pczt = Pczt::parse(pczt).map_err(failed("read"))?;
    let pczt = (IoFinalizer::new(pczt).finalize_io(&mut rng)).map_err(failed("finalise"))?;

    let mut prover = Prover::new(pczt);
    let has_sapling = prover.requires_sapling_proofs();
    if has_sapling {
        prover = prover
            .create_sapling_proofs(&mut rng, &*SAPLING_PROVER, &*SAPLING_PROVER)
            .map_err(failed("prove"))?;
    }
    let pczt =
        prover.create_ironwood_proof(&mut rng, &IRONWOOD_KEY).map_err(failed("prove"))?.finish();

    // Finalising has signed the dummy spends, which leaves the wallet's own.
    let unsigned: Vec<usize> = (pczt.ironwood().actions().iter().enumerate())
        .filter(|(_, action)| action.spend().spend_auth_sig().is_none())
        .map(|(index, _)| index)
        .collect();
    let ask = SpendAuthorizingKey::from(key);
    let mut signer = Signer::new(pczt).map_err(failed("sign"))?;
    for index in unsigned {
        (signer.sign_ironwood(&mut rng, index, &ask)).map_err(failed("sign"))?;
    }

    let sapling_keys = has_sapling.then(|| SAPLING_PROVER.verifying_keys());
    let mut extractor = TransactionExtractor::new(signer.finish());
    if let Some((spend, output)) = &sapling_keys {
        extractor = extractor.with_sapling(spend, output);
    }
    extractor.extract(&mut rng).map_err(failed("extract"))
}

fn failed<E: Debug>(step: &'static str) -> impl Fn(E) -> anyhow::Error {
    move |cause| anyhow!("cannot {step} the transaction: {cause:?}")
}
