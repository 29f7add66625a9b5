//! From a PCZT to a transaction.

use serde::Serialize;
use zcash_omr_send::{self as send, SaplingParameters};
use zeroize::Zeroizing;

use super::read_funds;
use crate::{Result, json, rng};

/// A file of Sapling's parameters.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ParameterFile {
    name: &'static str,
    bytes: usize,
}

const SPEND_FILE: ParameterFile =
    ParameterFile { name: SaplingParameters::SPEND_FILE, bytes: SaplingParameters::SPEND_BYTES };
const OUTPUT_FILE: ParameterFile =
    ParameterFile { name: SaplingParameters::OUTPUT_FILE, bytes: SaplingParameters::OUTPUT_BYTES };

/// A PCZT that is the account's and is signed, and the files that its proofs need.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct SignedPczt {
    proposal_id: String,
    /// Whether the next block could still hold it: it has not expired, and its notes are free.
    is_current: bool,
    spend_parameters: Option<ParameterFile>,
    output_parameters: Option<ParameterFile>,
}

/// The txid that it will have, which signing does not change.
pub fn pczt_txid(pczt: Vec<u8>) -> Result<String> {
    Ok(send::pczt_txid(&Zeroizing::new(pczt))?.to_string())
}

/// See [`send::sign`].
pub fn sign_pczt(
    pczt: Vec<u8>,
    seed: Vec<u8>,
    network: &str,
    account: u32,
) -> Result<Zeroizing<Vec<u8>>> {
    let (pczt, seed) = (Zeroizing::new(pczt), Zeroizing::new(seed));
    Ok(send::sign(&pczt, &seed, network.parse()?, account, &mut rng()?)?)
}

/// See [`send::combine`].
pub fn combine_pczts(first: Vec<u8>, second: Vec<u8>) -> Result<Zeroizing<Vec<u8>>> {
    Ok(send::combine(&Zeroizing::new(first), &Zeroizing::new(second))?)
}

/// Its `SignedPczt`, if it is one for the account that has these funds.
pub fn check_signed(pczt: Vec<u8>, funds: Vec<u8>) -> Result<String> {
    let pczt = Zeroizing::new(pczt);
    let funds = read_funds(funds)?;
    let outgoing = send::check_signed(&pczt, &funds.keys)?;
    let is_free =
        |nullifier: &[u8; 32]| funds.notes.iter().any(|note| note.nullifier() == *nullifier);
    let needs = send::sapling_needs(&pczt)?;
    Ok(json::write(&SignedPczt {
        proposal_id: hex::encode(outgoing.proposal),
        is_current: funds.target_height <= outgoing.expiry_height
            && outgoing.nullifiers.iter().all(|(_, nullifier)| is_free(nullifier)),
        spend_parameters: needs.spend.then_some(SPEND_FILE),
        output_parameters: needs.output.then_some(OUTPUT_FILE),
    }))
}

/// See [`send::prove`]. The parameters are checked by their hashes.
pub fn prove_pczt(
    pczt: Vec<u8>,
    spend_parameters: Option<Vec<u8>>,
    output_parameters: Option<Vec<u8>>,
) -> Result<Zeroizing<Vec<u8>>> {
    let pczt = Zeroizing::new(pczt);
    let parameters =
        SaplingParameters::from_bytes(spend_parameters.as_deref(), output_parameters.as_deref())?;
    // The prover needs the room.
    drop((spend_parameters, output_parameters));
    Ok(send::prove(&pczt, &parameters, &mut rng()?)?)
}

/// The [`zcash_omr::Outgoing`] of a proved and signed PCZT, as bytes.
pub fn extract_outgoing(pczt: Vec<u8>, funds: Vec<u8>) -> Result<Vec<u8>> {
    let pczt = Zeroizing::new(pczt);
    Ok(send::extract(&pczt, &read_funds(funds)?.keys, &mut rng()?)?.to_bytes().to_vec())
}
