//! From a signed and proved PCZT to a transaction.

use pczt::Pczt;
use pczt::roles::{prover::Prover, tx_extractor::TransactionExtractor, verifier::Verifier};
use rand_core::CryptoRng;
use zcash_omr::{Keys, Outgoing, Result};
use zcash_protocol::{PoolType, TxId};

use crate::{parameters, pczt_bytes, prove::proving_key, record};

/// Checks that a PCZT was made by this account, that its transaction is unchanged, and that every spend has
/// a valid signature. If not, it fails with [`InvalidPczt`](zcash_omr::ErrorCode::InvalidPczt).
///
/// It needs no proving key, so call it on a signer's reply before the slow [`prove`](crate::prove()). The
/// result is what [`extract()`] will give, but its [`raw`](Outgoing::raw) is empty.
pub fn check_signed(pczt: &[u8], keys: &Keys) -> Result<Outgoing> {
    check(&pczt_bytes::read(pczt)?, keys)
}

/// Gives the finished transaction of a PCZT that is signed and proved, after verifying every proof and
/// signature. It takes the verifying key from the prover's, and builds no other.
///
/// The PCZT must come from this account's [`Proposal::to_pczt`](crate::Proposal::to_pczt). For any other,
/// use the `pczt` crate's Transaction Extractor.
pub fn extract(pczt: &[u8], keys: &Keys, rng: &mut dyn CryptoRng) -> Result<Outgoing> {
    let pczt = pczt_bytes::read(pczt)?;
    let mut outgoing = check(&pczt, keys)?;
    let prover = Prover::new(pczt);
    if prover.requires_sapling_proofs()
        || prover.requires_orchard_proof()
        || prover.requires_ironwood_proof()
    {
        return Err(error!(InvalidPczt, "the PCZT is not proved"));
    }
    let pczt = prover.finish();

    let uses = |pool| pczt.has_data_in_pool(pool);
    let sapling_keys = uses(PoolType::SAPLING).then(parameters::verifying_keys);
    // The proving key contains this one. Left to itself, the extractor would take seconds to make it again.
    let orchard_key = (uses(PoolType::ORCHARD) || uses(PoolType::IRONWOOD))
        .then(|| proving_key().verifying_key());
    let mut extractor = TransactionExtractor::new(pczt);
    if let Some((spend, output)) = &sapling_keys {
        extractor = extractor.with_sapling(spend, output);
    }
    if let Some(key) = &orchard_key {
        extractor = extractor.with_orchard(key);
    }
    let transaction = extractor
        .extract(rng)
        .map_err(|cause| error!(InvalidPczt, "the PCZT gives no valid transaction ({cause:?})"))?;
    transaction
        .write(&mut outgoing.raw)
        .map_err(|cause| error!(InvalidPczt, "cannot write the transaction ({cause})"))?;
    Ok(outgoing)
}

fn check(pczt: &Pczt, keys: &Keys) -> Result<Outgoing> {
    let outgoing = record::read(pczt, keys)?;
    let signatures = signatures(pczt, &outgoing.txid)
        .ok_or_else(|| error!(InvalidPczt, "the PCZT's spends cannot be read"))?;
    if signatures.contains(&Signature::Invalid) {
        return Err(error!(InvalidPczt, "the PCZT has a signature that is not valid"));
    }
    if signatures.contains(&Signature::Missing) {
        return Err(error!(
            InvalidPczt,
            "the PCZT is not signed: have the account's signer sign it"
        ));
    }
    Ok(outgoing)
}

#[derive(PartialEq)]
enum Signature {
    Missing,
    Invalid,
    Valid,
}

impl Signature {
    fn of<S, E>(signature: &Option<S>, verify: impl Fn(&S) -> std::result::Result<(), E>) -> Self {
        match signature.as_ref().map(verify) {
            None => Self::Missing,
            Some(Err(_)) => Self::Invalid,
            Some(Ok(())) => Self::Valid,
        }
    }
}

/// That of each spend. With no transparent inputs, what is signed is the txid (ZIP 244).
fn signatures(pczt: &Pczt, txid: &TxId) -> Option<Vec<Signature>> {
    let (mut found, signed) = (Vec::new(), txid.as_ref());
    let of_action = |action: &orchard::pczt::Action| {
        let spend = action.spend();
        Signature::of(spend.spend_auth_sig(), |signature| spend.rk().verify(signed, signature))
    };
    let of_spend = |spend: &sapling::pczt::Spend| {
        Signature::of(spend.spend_auth_sig(), |signature| spend.rk().verify(signed, signature))
    };
    let verifier = Verifier::new(pczt.clone()).with_sapling::<(), _>(|bundle| {
        found.extend(bundle.spends().iter().map(of_spend));
        Ok(())
    });
    let mut add_actions = |bundle: &orchard::pczt::Bundle| {
        found.extend(bundle.actions().iter().map(of_action));
        Ok(())
    };
    let verifier = verifier.ok()?.with_orchard::<(), _>(&mut add_actions);
    verifier.ok()?.with_ironwood(&mut add_actions).ok()?;
    Some(found)
}
