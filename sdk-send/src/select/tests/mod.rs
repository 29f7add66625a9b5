use proptest::prelude::*;
use zcash_address::unified::{self, Encoding, Revision, Uitem};
use zcash_omr::{Address, ErrorCode, Keys, Network, Pool};
use zcash_protocol::consensus::NetworkType;

use super::*;
use crate::order::AccountKind;
use crate::plan::Change;
use crate::{Amount, Pay, ProposeOptions};
use Pool::{Ironwood, Orchard, Sapling};

mod upstream;

const RATE: u64 = 5000;

/// An address with no clue key, which is paid in this pool or transparently.
fn address(pool: Option<Pool>) -> Address {
    let keys = Keys::from_seed(&[2; 32], Network::Regtest, 0).unwrap();
    let receiver = match pool {
        Some(Sapling) => {
            unified::Receiver::Sapling(keys.sapling_full().unwrap().default_address().1.to_bytes())
        }
        Some(_) => return keys.address(0).unwrap().without_clue_key(),
        None => return "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV".parse().unwrap(),
    };
    let address = unified::Address::try_from_items(Revision::R0, vec![Uitem::Data(receiver)]);
    address.unwrap().encode(&NetworkType::Regtest).parse().unwrap()
}

/// The nullifier of each is its place in the list.
fn notes(list: &[(Pool, u64)]) -> Vec<Note> {
    let note = |(index, &(pool, value)): (usize, _)| {
        let mut nullifier = [0; 32];
        nullifier[..2].copy_from_slice(&u16::try_from(index).unwrap().to_le_bytes());
        Note { pool, value, nullifier }
    };
    list.iter().enumerate().map(note).collect()
}

fn order(sender: AccountKind, to: Option<Pool>, amount: Amount) -> Order {
    let pay = Pay { address: address(to), amount, memo: None };
    Order::new(Network::Regtest, sender, &[pay], ProposeOptions::default()).unwrap()
}

/// Pays an Orchard receiver.
fn pay(amount: Amount, held: &[(Pool, u64)]) -> Result<Plan> {
    select(&order(AccountKind::Ordinary, Some(Ironwood), amount), &notes(held), RATE, 0)
}

fn spent(plan: &Plan) -> Vec<u64> {
    plan.notes.iter().map(|note| note.value).collect()
}

fn any_pool() -> impl Strategy<Value = Pool> {
    prop::sample::select(&Pool::ALL[..])
}

proptest! {
    /// The amounts are whole millions, so no pool is within a few fees of paying. There the two differ on
    /// purpose, as the next tests show.
    #[test]
    fn notes_fee_and_change_are_those_of_zcash_client_backend(
        held in prop::collection::vec((any_pool(), prop_oneof![9 => (1..9u64).prop_map(|n| n * 1_000_000), 1 => 0..=RATE]), 0..10),
        paid in prop::collection::vec((prop::option::weighted(0.7, any_pool()), (1..9u64).prop_map(|n| n * 1_000_000)), 1..4),
    ) {
        let pays: Vec<_> = paid.iter().map(|&(to, amount)| Pay::new(address(to), amount)).collect();
        let order = Order::new(Network::Regtest, AccountKind::Ordinary, &pays, ProposeOptions::default());
        let ours = select(&order.unwrap(), &notes(&held), RATE, 0).map_err(|error| error.code());
        let ours = ours.map(|plan| upstream::Choice {
            notes: plan.notes.iter().map(|note| note.nullifier[0].into()).collect(),
            fee: plan.layout.fee,
            change: plan.change.unwrap(),
        });
        prop_assert_eq!(ours, upstream::propose(&held, &pays).ok_or(ErrorCode::InsufficientFunds));
    }
}

#[test]
fn change_that_would_be_dust_takes_another_note_but_never_another_pool() {
    let amount = Amount::Exact(100_000 - 2 * RATE - 7);
    let plan = pay(amount, &[(Ironwood, 100_000), (Ironwood, 30_000)]).unwrap();
    assert_eq!(plan.change, Some(Change { pool: Ironwood, value: 30_007 }));

    let plan = pay(amount, &[(Ironwood, 100_000), (Sapling, 900_000)]).unwrap();
    assert_eq!(
        (spent(&plan), plan.change),
        (vec![100_000], Some(Change { pool: Ironwood, value: 7 }))
    );
}

#[test]
fn the_maximum_leaves_out_dust_and_a_pool_that_would_cost_more_than_it_holds() {
    let held = [(Ironwood, 100_000), (Ironwood, RATE), (Sapling, 2 * RATE - 1), (Orchard, 50_000)];
    let plan = pay(Amount::Max, &held).unwrap();
    assert_eq!((spent(&plan), plan.change), (vec![100_000, 50_000], None));
    assert_eq!((plan.amount(), plan.layout.fee), (150_000 - 4 * RATE, 4 * RATE));

    let error = pay(Amount::Max, &[(Ironwood, 2 * RATE)]).err().unwrap();
    assert_eq!(error.code(), ErrorCode::InsufficientFunds);
}

#[test]
fn a_flood_of_small_notes_does_not_block_a_payment() {
    let mut held = vec![(Ironwood, 2 * RATE); 400];
    let amount = Amount::Exact(300 * RATE);
    assert_eq!(pay(amount, &held).err().unwrap().code(), ErrorCode::TooLarge);
    held.push((Ironwood, 1000 * RATE));
    assert_eq!(spent(&pay(amount, &held).unwrap()), [1000 * RATE]);
    assert_eq!(pay(Amount::Max, &held).err().unwrap().code(), ErrorCode::TooLarge);
}

#[test]
fn change_goes_where_the_account_can_find_it() {
    let change = |sender, to, amount| {
        let plan = select(&order(sender, Some(to), amount), &notes(&[(Sapling, 100_000)]), RATE, 0);
        plan.unwrap().change.map(|change| change.pool)
    };
    let some = Amount::Exact(1000);
    assert_eq!(change(AccountKind::Ordinary, Sapling, some), Some(Sapling));
    assert_eq!(change(AccountKind::Ordinary, Ironwood, some), Some(Ironwood));
    assert_eq!(change(AccountKind::SaplingOnly, Ironwood, some), Some(Sapling));
    assert_eq!(change(AccountKind::ClueOnly, Sapling, some), Some(Ironwood));
    assert_eq!(change(AccountKind::ClueOnly, Sapling, Amount::Max), Some(Ironwood));
}

#[test]
fn a_shortfall_says_what_is_held_and_why_the_rest_cannot_be_spent() {
    let order = order(AccountKind::Ordinary, Some(Ironwood), Amount::Exact(20_000));
    let error = select(&order, &notes(&[(Ironwood, 25_000), (Ironwood, 300)]), RATE, 9000);
    assert_eq!(
        error.err().unwrap().to_string(),
        "not enough funds: the wallet can spend 25000 zatoshis, and needs 20000 and a fee of 10000; \
         9000 more await confirmation; 300 more are in notes too small to pay their own fee"
    );
}
