//! What a PCZT carries for the wallet that made it: its proposal, notes, fee and recipients.
//!
//! So a PCZT can be sent after a restart, with nothing else kept. The record names the txid, and has a
//! digest under the account's viewing key, so it fits no other transaction and no other account.

use pczt::{Pczt, roles::updater::Updater};
use zcash_omr::{Keys, Outgoing, Result};
use zeroize::Zeroizing;

use crate::pczt_bytes;

/// Among the PCZT's global proprietary fields. It holds the digest, and then an [`Outgoing`] with no `raw`.
const FIELD: &str = "zcash-omr:outgoing";

pub(crate) fn attach(pczt: Pczt, outgoing: &Outgoing, keys: &Keys) -> Result<Pczt> {
    let bytes = outgoing.to_bytes();
    let record = [&digest(keys, &bytes)?[..], &bytes[..]].concat();
    let updater = Updater::new(pczt);
    Ok(updater
        .update_global_with(|mut global| global.set_proprietary(FIELD.into(), record))
        .finish())
}

/// The record of a PCZT that this account made, and whose transaction is unchanged.
pub(crate) fn read(pczt: &Pczt, keys: &Keys) -> Result<Outgoing> {
    let record = pczt.global().proprietary().get(FIELD).ok_or_else(|| {
        error!(
            InvalidPczt,
            "the PCZT was not made by this wallet, or its signer removed the wallet's record: combine it with the PCZT that was exported"
        )
    })?;
    let bytes = match record.split_first_chunk::<32>() {
        Some((found, bytes)) if *found == digest(keys, bytes)? => bytes,
        _ => return Err(error!(InvalidPczt, "the PCZT is another account's, or is damaged")),
    };
    let outgoing = Outgoing::from_bytes(bytes)
        .map_err(|_| error!(InvalidPczt, "the PCZT was made by another release: propose again"))?;
    if outgoing.txid != pczt_bytes::txid(pczt)? {
        return Err(error!(
            InvalidPczt,
            "the PCZT's transaction has changed since it was exported"
        ));
    }
    Ok(outgoing)
}

/// A digest of `bytes` that only this account, on this network, gives.
pub(crate) fn digest(keys: &Keys, bytes: &[u8]) -> Result<[u8; 32]> {
    let key = Zeroizing::new(match (keys.orchard_full(), keys.sapling_full()) {
        (Some(key), _) => key.to_bytes().to_vec(),
        (None, Some(key)) => key.to_bytes().to_vec(),
        (None, None) => {
            return Err(error!(InvalidKey, "sending needs a seed or a full viewing key"));
        }
    });
    let mut state = blake2b_simd::Params::new().personal(b"ZcashOmrSendRcrd").to_state();
    for part in [keys.network().as_str().as_bytes(), &key, bytes] {
        state.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    Ok(*state.finalize().as_array().first_chunk().expect("a hash has 64 bytes"))
}
