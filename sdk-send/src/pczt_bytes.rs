//! Reading, writing and combining PCZTs. What is read comes from another device, and may be anything.

use pczt::Pczt;
use pczt::roles::{combiner::Combiner, redactor::Redactor};
use serde::Deserialize;
use zcash_omr::Result;
use zcash_primitives::transaction::txid::{TxIdDigester, to_txid};
use zcash_protocol::TxId;
use zeroize::Zeroizing;

/// Twice what a block holds, to allow for witnesses and metadata.
const MAX_BYTES: usize = 4_000_000;

/// Merges two copies of one PCZT. Use it to put back the fields that a signer has removed from its reply,
/// from the copy that was exported. It fails if they are of different transactions.
pub fn combine(first: &[u8], second: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
    let combined = Combiner::new(vec![read(first)?, read(second)?]).combine();
    write(combined.map_err(|_| error!(InvalidPczt, "the PCZTs are not copies of one transaction"))?)
}

/// The id of a PCZT's transaction. Signing, proving and removing fields do not change it, so it matches a
/// signer's reply to the copy that was exported.
pub fn pczt_txid(pczt: &[u8]) -> Result<TxId> {
    txid(&read(pczt)?)
}

pub(crate) fn txid(pczt: &Pczt) -> Result<TxId> {
    let effects = pczt.clone().into_effects().map_err(|cause| {
        error!(InvalidPczt, "the PCZT does not describe a whole transaction ({cause:?})")
    })?;
    to_txid(effects.version(), effects.consensus_branch_id(), &effects.digest(TxIdDigester))
        .ok_or_else(|| error!(InvalidPczt, "the PCZT's transaction is of an unknown version"))
}

pub(crate) fn read(bytes: &[u8]) -> Result<Pczt> {
    if bytes.len() > MAX_BYTES {
        let length = bytes.len();
        return Err(error!(TooLarge, "the PCZT has {length} bytes, over the limit of {MAX_BYTES}"));
    }
    let pczt = Pczt::parse(bytes)
        .map_err(|cause| error!(InvalidPczt, "the bytes are not a readable PCZT ({cause:?})"))?;

    // sapling-crypto 0.9 panics on a `dummy_ask` that is no scalar, or an `ak` that is no point. This
    // crate has no use for the first.
    let mut pczt = Redactor::new(pczt)
        .redact_sapling_with(|mut bundle| bundle.redact_spends(|mut spend| spend.clear_dummy_ask()))
        .finish();
    if !pczt.sapling().spends().iter().all(has_no_invalid_ak) {
        return Err(error!(InvalidPczt, "a Sapling spend of the PCZT has an invalid key"));
    }
    // Expands the short forms that a signer may use. What it cannot expand, another copy may supply.
    _ = pczt.resolve_fields();
    Ok(pczt)
}

pub(crate) fn write(pczt: Pczt) -> Result<Zeroizing<Vec<u8>>> {
    let bytes = pczt.serialize();
    bytes
        .map(Zeroizing::new)
        .map_err(|cause| error!(InvalidPczt, "cannot write the PCZT ({cause:?})"))
}

/// The key has no getter, so it is read from the spend's serialised form, which is stable.
fn has_no_invalid_ak(spend: &pczt::sapling::Spend) -> bool {
    type Word = [u8; 32];
    #[derive(Deserialize)]
    struct UpToAk {
        _cv_nullifier_rk: [Word; 3],
        _zkproof: Option<[Word; 6]>,
        _spend_auth_sig: Option<[Word; 2]>,
        _recipient: Option<([u8; 11], Word)>,
        _value: Option<u64>,
        _rcm_rseed_rcv: [Option<Word>; 3],
        ak: Option<Word>,
    }
    let is_point = |ak| jubjub::AffinePoint::from_bytes(ak).into_option().is_some();
    postcard::to_allocvec(spend)
        .and_then(|bytes| postcard::from_bytes::<UpToAk>(&Zeroizing::new(bytes)))
        .is_ok_and(|fields| fields.ak.is_none_or(is_point))
}
