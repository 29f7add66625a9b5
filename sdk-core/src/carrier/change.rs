//! Tagging the change in a PCZT.

use orchard::keys::{FullViewingKey, Scope};
use pczt::Pczt;
use zcash_omr_protocol::markers::tag_input;

use super::{attach::is_dummy, pczt_edit};
use crate::{Keys, Result, error::error, tag::TagKey};

/// Returns `pczt` with a tag on every Ironwood output to the account's internal address, by which its
/// wallet finds the change without a scan. A tag costs no fee, and looks random to everyone else.
///
/// Call it after the Constructor and before the IO Finalizer, on either side of
/// [`attach_clues`](crate::attach_clues). It needs an Orchard full viewing key.
///
/// The tag overwrites the start of `outCiphertext`, so no outgoing key opens tagged change. librustzcash
/// gives change none, and the full viewing key still reads it.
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
