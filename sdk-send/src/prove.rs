//! Proving: the one slow step.

use std::fmt::Debug;

use orchard::{bundle::BundleVersion, circuit::ProvingKey};
use pczt::roles::prover::{Prover, SaplingError};
use rand_core::CryptoRng;
use zcash_omr::{Error, Result};
use zcash_primitives::transaction::builder::cached_orchard_proving_key;
use zeroize::Zeroizing;

use crate::{SaplingNeeds, SaplingParameters, pczt_bytes};

/// Computes the proving key for Ironwood and Orchard, which takes seconds. It is then kept until the
/// process ends.
///
/// Call this on another thread while the user reads the proposal. Otherwise the first [`prove()`] computes
/// the key.
pub fn prepare_prover() {
    proving_key();
}

/// Since NU6.3 both pools have one circuit.
pub(crate) fn proving_key() -> &'static ProvingKey {
    cached_orchard_proving_key(BundleVersion::ironwood_v3().circuit_version())
}

/// Which of Sapling's parameters [`prove()`] needs for a PCZT.
pub fn sapling_needs(pczt: &[u8]) -> Result<SaplingNeeds> {
    Ok(start(pczt)?.1)
}

/// Adds the proofs that a finalised PCZT lacks, whichever builder made it. This is the slow step of a send.
///
/// A PCZT that spends Sapling notes must be signed first, since the signer supplies a key for those proofs.
/// Any other can be proved while it is being signed. If it has no Sapling part, `sapling` can be
/// [`SaplingParameters::none`].
pub fn prove(
    pczt: &[u8],
    sapling: &SaplingParameters,
    rng: &mut dyn CryptoRng,
) -> Result<Zeroizing<Vec<u8>>> {
    let (mut prover, needs) = start(pczt)?;
    if prover.requires_sapling_proofs() {
        let (spend, output) = sapling.provers(needs)?;
        prover = prover.create_sapling_proofs(&mut *rng, spend, output).map_err(sapling_failed)?;
    }
    if prover.requires_orchard_proof() {
        prover = prover.create_orchard_proof(&mut *rng, proving_key()).map_err(failed)?;
    }
    if prover.requires_ironwood_proof() {
        prover = prover.create_ironwood_proof(&mut *rng, proving_key()).map_err(failed)?;
    }
    pczt_bytes::write(prover.finish())
}

fn start(pczt: &[u8]) -> Result<(Prover, SaplingNeeds)> {
    let pczt = pczt_bytes::read(pczt)?;
    let (spends, outputs) = (pczt.sapling().spends().len(), pczt.sapling().outputs().len());
    let prover = Prover::new(pczt);
    let is_unproved = prover.requires_sapling_proofs();
    Ok((
        prover,
        SaplingNeeds { spend: is_unproved && spends > 0, output: is_unproved && outputs > 0 },
    ))
}

fn sapling_failed(cause: SaplingError) -> Error {
    match cause {
        SaplingError::Prover(sapling::pczt::ProverError::MissingProofGenerationKey) => error!(
            InvalidPczt,
            "the PCZT spends Sapling notes, and lacks the proof generation key that its signer must add"
        ),
        cause => failed(cause),
    }
}

fn failed(cause: impl Debug) -> Error {
    error!(
        ProvingFailed,
        "cannot prove the PCZT ({cause:?}): if its signer removed fields, combine it with the PCZT that was exported"
    )
}
