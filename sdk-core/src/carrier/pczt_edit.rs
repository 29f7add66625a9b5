//! The changes to a PCZT that the `pczt` crate has no role for. They go through its serialised form,
//! which is stable, and each result is parsed again and checked.

use std::collections::BTreeMap;

use pczt::{Pczt, common::Global, orchard::EncCiphertext, roles::redactor::Redactor, transparent};
use zeroize::Zeroizing;

use crate::{Error, Result, error::error};

/// The magic bytes and the version.
const HEADER_BYTES: usize = 8;

fn unsupported<E>(_: E) -> Error {
    error!(InvalidPczt, "the PCZT has a layout that this release cannot edit")
}

fn serialise_v2(pczt: Pczt) -> Result<Zeroizing<Vec<u8>>> {
    Ok(Zeroizing::new(pczt::v2::Pczt::try_from(pczt).map_err(unsupported)?.serialize()))
}

/// Whether the IO Finalizer or a Signer has run. The fields that show it have no getters, so this
/// asks whether redacting them changes anything.
pub(super) fn is_finalised(pczt: &Pczt) -> bool {
    let redact_actions = |mut bundle: pczt::roles::redactor::orchard::OrchardRedactor| {
        bundle.clear_bsk();
        bundle.redact_actions(|mut action| action.clear_spend_auth_sig());
    };
    let redacted = Redactor::new(pczt.clone())
        .redact_transparent_with(|mut bundle| {
            bundle.redact_inputs(|mut input| {
                input.clear_script_sig();
                input.clear_partial_signatures();
            })
        })
        .redact_sapling_with(|mut bundle| {
            bundle.clear_bsk();
            bundle.redact_spends(|mut spend| spend.clear_spend_auth_sig());
        })
        .redact_orchard_with(redact_actions)
        .redact_ironwood_with(redact_actions)
        .finish();
    (redacted.transparent(), redacted.sapling(), redacted.orchard(), redacted.ironwood())
        != (pczt.transparent(), pczt.sapling(), pczt.orchard(), pczt.ironwood())
}

/// Appends a zero-value transparent output.
pub(super) fn add_output(pczt: Pczt, script: &[u8]) -> Result<Pczt> {
    type Bundle = (Vec<transparent::Input>, Vec<transparent::Output>);
    let empty = BTreeMap::<String, Vec<u8>>::new();
    let fields = (0u64, script, None::<&[u8]>, &empty, None::<&str>, &empty);
    let output = postcard::from_bytes(&postcard::to_allocvec(&fields).map_err(unsupported)?)
        .map_err(unsupported)?;

    let bytes = serialise_v2(pczt)?;
    let (header, body) = bytes.split_at(HEADER_BYTES);
    let ((global, bundle), rest) =
        postcard::take_from_bytes::<(Global, Option<Bundle>)>(body).map_err(unsupported)?;
    let (inputs, mut outputs) = bundle.unwrap_or_default();
    outputs.push(output);
    let edited = postcard::to_allocvec(&(global, Some((inputs, outputs)))).map_err(unsupported)?;
    let pczt =
        Pczt::parse(&Zeroizing::new([header, &edited, rest].concat())).map_err(unsupported)?;
    let added = pczt.transparent().outputs().last();
    if added.is_some_and(|output| (*output.value(), &output.script_pubkey()[..]) == (0, script)) {
        Ok(pczt)
    } else {
        Err(unsupported(()))
    }
}

/// Replaces both ciphertexts of an Ironwood action.
pub(super) fn replace_ciphertexts(pczt: Pczt, action: usize, ciphertexts: &[u8]) -> Result<Pczt> {
    // The two fields are adjacent, and being ciphertexts they occur nowhere else.
    let fields = |pczt: &Pczt| {
        let output = pczt.ironwood().actions()[action].output();
        postcard::to_allocvec(&(output.enc_ciphertext(), output.out_ciphertext()))
            .map_err(unsupported)
    };
    let (note, out) = ciphertexts.split_at(580);
    let old = fields(&pczt)?;
    let new = postcard::to_allocvec(&(EncCiphertext::Encrypted(note.to_vec()), out))
        .map_err(unsupported)?;
    let bytes = serialise_v2(pczt)?;
    let start =
        bytes.windows(old.len()).position(|window| window == old).ok_or(()).map_err(unsupported)?;
    let edited = Zeroizing::new([&bytes[..start], &new, &bytes[start + old.len()..]].concat());
    let pczt = Pczt::parse(&edited).map_err(unsupported)?;
    if fields(&pczt)? == new { Ok(pczt) } else { Err(unsupported(())) }
}
