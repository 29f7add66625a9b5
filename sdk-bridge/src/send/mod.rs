//! Proposing and proving, which `ts/sender.ts` drives.
//!
//! These calls keep no state, so they can run in another module or thread than the wallet. Each takes the
//! binding's copy of any funds, PCZT or seed, and wipes it. `now` is in seconds since 1970.

pub(crate) mod pczt;
pub(crate) mod proposal;

pub use pczt::{check_signed, combine_pczts, extract_outgoing, pczt_txid, prove_pczt, sign_pczt};
pub use proposal::{create_pczt, proposal_terms, propose};
use zcash_omr::Funds;
pub use zcash_omr_send::prepare_prover;
use zeroize::Zeroizing;

use crate::Result;

fn read_funds(bytes: Vec<u8>) -> Result<Funds> {
    Ok(Funds::from_bytes(&Zeroizing::new(bytes))?)
}
