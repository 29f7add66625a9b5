//! Each step of a send: funds, a proposal, a PCZT to edit and sign, the transaction, and a node's verdict.

use std::sync::LazyLock;

use zcash_omr::{
    Address, AttachOptions, Carrier, ErrorCode, Funds, Keys, Network, Operators, Outgoing, Pool,
    attach_clues, tag_change,
};
use zcash_omr_protocol::lightwalletd::{SendResponse, grpc};
use zcash_omr_send::{
    Amount, Pay, Proposal, ProposeOptions, check_signed, combine, pczt_txid, sapling_needs, sign,
};

use crate::fixtures::{KEYS, funded_wallet, hex_vectors, vectors};

/// That of [`KEYS`].
const SEED: [u8; 32] = [1; 32];
const NOW: u64 = 1_800_000_000;

static RECIPIENTS: LazyLock<Vec<Address>> =
    LazyLock::new(|| vec![vectors("pczts", "recipient")[0].parse().unwrap()]);
/// The account that takes the first seed's change.
static SENDER: LazyLock<Keys> =
    LazyLock::new(|| Keys::from_viewing_key(&vectors("taggedPczts", "viewingKey")[0]).unwrap());
/// Whom every send of [`KEYS`] pays.
static PAYEE: LazyLock<Address> =
    LazyLock::new(|| Keys::from_seed(&[2; 32], Network::Regtest, 0).unwrap().address(0).unwrap());

/// The proposal, the PCZT before and after signing, and the transaction of one send.
fn send(funds: &Funds, amount: Amount) -> [Vec<u8>; 4] {
    let rng = &mut rand::rng();
    let pays = [Pay { address: PAYEE.clone(), amount, memo: None }];
    // The golden wallet's few zatoshis pay no other fee.
    let options = ProposeOptions { marginal_fee: Some(1), ..ProposeOptions::default() };
    let proposal = Proposal::new(funds, &pays, &options, NOW, rng).unwrap();
    let pczt = proposal.to_pczt(funds, NOW, rng).unwrap();
    let signed = sign(&pczt, &SEED, Network::Regtest, 0, rng).unwrap();
    let outgoing = check_signed(&signed, &KEYS).unwrap();
    [proposal.to_bytes(), pczt, signed, outgoing.to_bytes()].map(|bytes| bytes.to_vec())
}

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let (mut seeds, mut funds) = (hex_vectors("pczts", "pczt"), funded_wallet().funds().unwrap());
    seeds.push(funds.to_bytes().to_vec());
    seeds.extend(send(&funds, Amount::Max));
    funds.notes.retain(|note| note.payment().pool() == Pool::Ironwood);
    seeds.extend(send(&funds, Amount::Exact(1)));
    for (error_code, message) in [(0, ""), (-26, "non-standard"), (-1, "busy")] {
        let verdict = grpc::frame(&SendResponse { error_code, error_message: message.into() });
        seeds.push([verdict, grpc::trailers(grpc::code::OK, "")].concat());
    }
    seeds
}

/// What crosses between a wallet's modules must mean the same when it is written again.
fn read_transfers(input: &[u8]) {
    if let Ok(funds) = Funds::from_bytes(input) {
        funds.notes.iter().for_each(|note| _ = note.path());
        // Only a full viewing key is written.
        if funds.keys.orchard_full().is_some() {
            let again = Funds::from_bytes(&funds.to_bytes()).unwrap();
            assert_eq!((again.notes, again.balance), (funds.notes, funds.balance));
        }
    }
    if let Ok(proposal) = Proposal::from_bytes(input) {
        let again = Proposal::from_bytes(&proposal.to_bytes()).unwrap();
        assert_eq!((again.fee(), again.total()), (proposal.fee(), proposal.total()));
        assert_eq!(again.recipients(), proposal.recipients());
        assert_eq!(again.reveals(), proposal.reveals());
    }
    if let Ok(outgoing) = Outgoing::from_bytes(input) {
        assert_eq!(Outgoing::from_bytes(&outgoing.to_bytes()), Ok(outgoing));
    }
}

fn read_as_signed(input: &[u8]) {
    _ = sapling_needs(input);
    let txid = pczt_txid(input).ok();
    if let Ok(outgoing) = check_signed(input, &KEYS) {
        let payees = Vec::from_iter(outgoing.recipients.iter().map(|paid| paid.address.clone()));
        assert_eq!((Some(outgoing.txid), payees), (txid, vec![PAYEE.to_string()]));
    }
    let signed = sign(input, &SEED, Network::Regtest, 0, &mut rand::rng());
    for copy in [signed, combine(input, input)].iter().flatten() {
        assert!(txid.is_none() || pczt_txid(copy).ok() == txid);
    }
}

fn edit(input: &[u8]) {
    if let Ok(tagged) = tag_change(input, &SENDER) {
        assert_eq!(tag_change(&tagged, &SENDER), Ok(tagged));
    }
    for carrier in [Carrier::OpReturn, Carrier::Shielded] {
        if let Ok(attached) = attach_clues(input, &RECIPIENTS, &AttachOptions::new(carrier)) {
            // With no recipient this only parses.
            assert_eq!(attach_clues(&attached, &[], &AttachOptions::new(carrier)), Ok(attached));
        }
    }
}

/// What a wallet makes of a node's response to a broadcast.
fn verdict(body: &[u8]) -> zcash_omr::Result<()> {
    let outgoing = Outgoing {
        proposal: [0; 16],
        txid: zcash_omr::TxId::NULL,
        raw: Vec::new(),
        expiry_height: 0,
        nullifiers: Vec::new(),
        fee: 0,
        change: Vec::new(),
        recipients: Vec::new(),
    };
    outgoing.check_response(Operators::Two, 200, body)
}

/// See the crate.
pub fn run(input: &[u8]) {
    read_transfers(input);
    read_as_signed(input);
    edit(input);
    if let Err(error) = verdict(input) {
        assert!(error.is_transient() || error.code() == ErrorCode::TransactionRefused, "{error}");
        assert!(!error.to_string().contains(char::is_control), "{error}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_parser_accepts_a_seed() {
        let seeds = seeds();
        let any = |accepts: fn(&[u8]) -> bool| seeds.iter().any(|seed| accepts(seed));
        assert!(any(|seed| Funds::from_bytes(seed).is_ok_and(|funds| funds.notes.len() == 4)));
        assert!(any(|seed| Proposal::from_bytes(seed).is_ok()));
        assert!(any(|seed| Outgoing::from_bytes(seed).is_ok_and(|sent| sent.expiry_height > 6)));
        assert!(any(|seed| check_signed(seed, &KEYS).is_ok()));
        assert!(any(|seed| combine(seed, seed).is_ok() && pczt_txid(seed).is_ok()));
        assert!(any(|seed| tag_change(seed, &SENDER).is_ok_and(|tagged| tagged != seed)));
        for carrier in [Carrier::OpReturn, Carrier::Shielded] {
            let options = AttachOptions::new(carrier);
            assert!(seeds.iter().any(|seed| attach_clues(seed, &RECIPIENTS, &options).is_ok()));
        }
        assert!(any(|seed| verdict(seed).is_ok()));
        assert!(any(|seed| verdict(seed).is_err_and(|error| !error.is_transient())));
    }
}
