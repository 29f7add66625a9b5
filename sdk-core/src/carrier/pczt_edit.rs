//! Makes the changes to a PCZT that the `pczt` crate has no role for: adding an output, and
//! replacing an action's ciphertexts.
//!
//! They go through its serialised form, which is stable, and each result is parsed again and
//! checked. A PCZT that is finalised or signed is refused, since [Sending] in the carriers draft
//! puts the clues before any signature.
//!
//! [Sending]: zcash_omr_protocol::drafts::clue_carriers#sending

use std::collections::BTreeMap;

use pczt::{Pczt, common::Global, orchard::EncCiphertext, roles::redactor::Redactor, transparent};
use zcash_protocol::consensus::{NetworkConstants, NetworkType};
use zeroize::Zeroizing;

use crate::{Error, Network, Result, error::error};

/// Twice what a block holds, to allow for witnesses and metadata.
const MAX_PCZT_BYTES: usize = 4_000_000;
/// The magic bytes and the version.
const HEADER_BYTES: usize = 8;

fn unsupported<E>(_: E) -> Error {
    error!(InvalidPczt, "the PCZT has a layout that this release cannot edit")
}

fn serialise_v2(pczt: Pczt) -> Result<Zeroizing<Vec<u8>>> {
    Ok(Zeroizing::new(pczt::v2::Pczt::try_from(pczt).map_err(unsupported)?.serialize()))
}

/// Reads a PCZT whose outputs can still change.
pub(super) fn open(bytes: &[u8]) -> Result<Pczt> {
    if bytes.len() > MAX_PCZT_BYTES {
        return Err(error!(
            TooLarge,
            "the PCZT has {} bytes, over the limit of {MAX_PCZT_BYTES}",
            bytes.len()
        ));
    }
    let pczt = Pczt::parse(bytes)
        .map_err(|cause| error!(InvalidPczt, "the bytes are not a readable PCZT ({cause:?})"))?;
    if is_finalised(&pczt) {
        return Err(error!(
            PcztFinalised,
            "the PCZT is finalised or signed: attach clues and tag change before the IO Finalizer runs"
        ));
    }
    Ok(pczt)
}

pub(super) fn write(pczt: Pczt) -> Result<Vec<u8>> {
    pczt.serialize().map_err(|cause| error!(InvalidPczt, "the PCZT cannot be written ({cause:?})"))
}

/// Whether the PCZT can be for `network`. Testnet and regtest look alike.
pub(super) fn is_for(pczt: &Pczt, network: Network) -> bool {
    NetworkType::from(network).coin_type() == *pczt.global().coin_type()
}

/// Whether the IO Finalizer or a Signer has run. The fields that show it have no getters, so this
/// asks whether redacting them changes anything.
fn is_finalised(pczt: &Pczt) -> bool {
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
pub(super) fn replace_ciphertexts(
    pczt: Pczt,
    action: usize,
    note: &EncCiphertext,
    out: &[u8],
) -> Result<Pczt> {
    // The two fields are adjacent, and being ciphertexts they occur nowhere else.
    let fields = |pczt: &Pczt| {
        let output = pczt.ironwood().actions()[action].output();
        postcard::to_allocvec(&(output.enc_ciphertext(), output.out_ciphertext()))
            .map_err(unsupported)
    };
    let old = fields(&pczt)?;
    let new = postcard::to_allocvec(&(note, out)).map_err(unsupported)?;
    let bytes = serialise_v2(pczt)?;
    let start =
        bytes.windows(old.len()).position(|window| window == old).ok_or(()).map_err(unsupported)?;
    let edited = Zeroizing::new([&bytes[..start], &new, &bytes[start + old.len()..]].concat());
    let pczt = Pczt::parse(&edited).map_err(unsupported)?;
    if fields(&pczt)? != new {
        return Err(unsupported(()));
    }
    // No key opens the new `outCiphertext`, and a Signer that was given one would refuse the PCZT.
    let redactor = Redactor::new(pczt).redact_ironwood_with(|mut bundle| {
        bundle.redact_action(action, |mut action| action.clear_output_ock());
    });
    Ok(redactor.finish())
}
