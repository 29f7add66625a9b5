//! Tags the change in a PCZT, so that the sender's wallet finds it without a scan.
//!
//! This is the sender's side of [Change tags] in the carriers draft. The `tag` module computes a
//! tag.
//!
//! [Change tags]: zcash_omr_protocol::drafts::clue_carriers#change-tags

use orchard::keys::{FullViewingKey, Scope};
use pczt::Pczt;
use zcash_omr_protocol::markers::tag_input;

use super::{attach::is_dummy, pczt_edit};
use crate::{Keys, Result, error::error, tag::TagKey};

/// Tags the account's change in a PCZT, and returns the new PCZT.
///
/// A **change tag** is three bytes by which the account's wallet finds its change without a scan.
/// It costs no fee, and looks random to everyone else. Every Ironwood output to the account's
/// internal address gets one. Change in other pools gets none, and is found by the scan.
///
/// Call this after the Constructor and before the IO Finalizer, either before or after
/// [`attach_clues`](crate::attach_clues). `keys` must come from a seed, or from a full viewing key
/// with an Orchard part. Give change of no value the empty memo, 0xF6: with a memo of zeros it
/// looks like padding, and is refused.
///
/// The tag overwrites the start of `outCiphertext`, so no outgoing viewing key opens tagged change.
/// librustzcash gives change no such key anyway, and the full viewing key still reads it.
pub fn tag_change(pczt: &[u8], keys: &Keys) -> Result<Vec<u8>> {
    let key = keys.orchard_full().ok_or_else(|| {
        error!(
            InvalidKey,
            "tagging change needs a seed, or a full viewing key with an Orchard part"
        )
    })?;
    let parsed = pczt_edit::open(pczt)?;
    if !pczt_edit::is_for(&parsed, keys.network()) {
        return Err(error!(
            WrongNetwork,
            "wrong network: the keys are for {}, and the PCZT is not",
            keys.network()
        ));
    }
    let change = change_actions(&parsed, &key);
    if change.is_empty() {
        return Ok(pczt.to_vec());
    }
    pczt_edit::write(tag_actions(parsed, &change, &key)?)
}

/// The Ironwood actions that pay the key's internal address, at any diversifier.
pub(crate) fn change_actions(pczt: &Pczt, key: &FullViewingKey) -> Vec<usize> {
    let (internal, actions) = (key.to_ivk(Scope::Internal), pczt.ironwood().actions());
    let is_change = |&index: &usize| {
        let recipient = actions[index].output().recipient().as_ref();
        recipient
            .and_then(|raw| orchard::Address::from_raw_address_bytes(raw).into_option())
            .is_some_and(|address| internal.diversifier_index(&address).is_some())
    };
    (0..actions.len()).filter(is_change).collect()
}

/// Tags these Ironwood actions of an unfinalised PCZT.
pub(crate) fn tag_actions(mut pczt: Pczt, actions: &[usize], key: &FullViewingKey) -> Result<Pczt> {
    let key = TagKey::new(key);
    for &index in actions {
        let action = &pczt.ironwood().actions()[index];
        // A clue would overwrite the tag, or the tag a clue, whichever came second.
        if is_dummy(action) != Some(false) {
            return Err(error!(
                InvalidPczt,
                "the PCZT's zero-value change looks like padding, which clues overwrite: give it the empty memo, 0xF6"
            ));
        }
        let output = action.output();
        let (note, mut out) = (output.enc_ciphertext().clone(), output.out_ciphertext().clone());
        let (Some(commitment), Some(tag)) = (output.cmx(), out.first_chunk_mut()) else {
            return Err(error!(
                InvalidPczt,
                "the PCZT's change lacks its cmx or its outCiphertext"
            ));
        };
        *tag = key.tag(&tag_input(action.spend().nullifier(), commitment));
        pczt = pczt_edit::replace_ciphertexts(pczt, index, &note, &out)?;
    }
    Ok(pczt)
}
