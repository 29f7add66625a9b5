//! Real proofs, which the demo chain verifies with keys of its own.

use zcash_omr::{Carrier, ErrorCode, Funds, Outgoing, Pool, SyncOptions};
use zcash_omr_send::{
    Pay, ProposeOptions, SaplingNeeds, SaplingParameters, combine, extract, prove, sapling_needs,
};
use zcash_omr_tests::{World, account, amounts, spending::sapling_address};
use zcash_primitives::transaction::Transaction;
use zcash_protocol::consensus::BranchId;

use crate::fixture::*;

fn mine(world: &World, pczt: &[u8], funds: &Funds) -> Outgoing {
    let outgoing = extract(pczt, &funds.keys, &mut rand::rng()).unwrap();
    let transaction = Transaction::read(&outgoing.raw[..], BranchId::Nu7).unwrap();
    assert_eq!(
        (transaction.txid(), transaction.expiry_height().into()),
        (outgoing.txid, outgoing.expiry_height)
    );
    world.chain.submit(transaction).unwrap();
    world.chain.mine_mempool();
    outgoing
}

#[test]
fn one_transaction_spends_all_three_pools() {
    let (world, mut wallet) = funded();
    let (mut funds, before) = (wallet.funds().unwrap(), wallet.balance().unwrap().total);
    funds.notes.retain(|note| note.payment().amount() == NOTES[0]);
    let proposal = propose(&funds, &[Pay::new(payee(), 2_500_000)]).unwrap();
    let (pczt, sapling) = (build(&proposal, &funds).unwrap(), SaplingParameters::bundled());
    let unsigned = prove(&pczt, &sapling, &mut rand::rng()).unwrap_err();
    assert!(unsigned.to_string().contains("proof generation key"), "{unsigned}");

    let proved = prove(&signed(&pczt), &sapling, &mut rand::rng()).unwrap();
    assert_eq!(sapling_needs(&proved).unwrap(), SaplingNeeds::default());
    let outgoing = mine(&world, &proved, &funds);
    assert_eq!((outgoing.nullifiers.len(), outgoing.change[0].0), (3, Pool::Orchard));
    world.current().sync(&mut wallet, SyncOptions::default());
    assert_eq!(wallet.balance().unwrap().spendable, before - proposal.total());
    assert_eq!(amounts(&world.detector.detect(account(PAYEE))), [2_500_000]);
}

#[test]
fn a_payment_to_sapling_needs_only_the_small_file_and_is_proved_while_it_is_signed() {
    let (world, wallet) = funded();
    world.chain.set_max_datacarrier_bytes(1000);
    let funds = only(wallet.funds().unwrap(), &[Pool::Ironwood]);
    let options = ProposeOptions { carrier: Some(Carrier::OpReturn), ..ProposeOptions::default() };
    let proposal = propose_with(&funds, &[Pay::new(sapling_address(PAYEE), 7)], options).unwrap();
    let pczt = build(&proposal, &funds).unwrap();

    let (_, output) = wagyu_zcash_parameters::load_sapling_parameters();
    let sapling = SaplingParameters::from_bytes(None, Some(&output)).unwrap();
    let proved = prove(&pczt, &sapling, &mut rand::rng()).unwrap();
    let whole = combine(&proved, &signed(&pczt)).unwrap();

    // The Ironwood proof is the last long field, and 7 kB long.
    let mut damaged = whole.to_vec();
    damaged[whole.len() - 1000] ^= 1;
    let error = extract(&damaged, &funds.keys, &mut rand::rng()).unwrap_err();
    assert!(
        error.code() == ErrorCode::InvalidPczt && error.to_string().contains("InvalidProof"),
        "{error}"
    );

    mine(&world, &whole, &funds);
    assert_eq!(amounts(&world.current().detect(account(PAYEE))), [7]);
}
