//! For transactions of every shape, what a proposal says is what the transaction does.

use std::sync::LazyLock;

use demo_chain::{REGTEST, unproved};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use zcash_address::unified::Receiver;
use zcash_omr::{Address, Carrier, ErrorCode, Funds, Memo, Pool, SyncOptions};
use zcash_omr_send::{
    Amount, Pay, Proposal, ProposeOptions, Reveal, check_signed, pczt_txid, sapling_needs,
};
use zcash_omr_tests::{World, account, amounts, spending::sapling_address};
use zcash_primitives::transaction::Transaction;
use zcash_primitives::transaction::fees::{FeeRule, zip317};
use zcash_protocol::value::Zatoshis;

use crate::fixture::*;

static ADDRESSES: LazyLock<Vec<Address>> = LazyLock::new(|| {
    vec![
        payee(),
        payee().without_clue_key(),
        account(3).address(1).unwrap().without_clue_key(),
        account(4).clue_only().unwrap().address(0).unwrap(),
        account(SENDER).address(5).unwrap(),
        sapling_address(PAYEE),
        sapling_address(3).without_clue_key(),
        legacy_sapling(PAYEE),
        p2pkh(),
        p2sh(),
        unified(Receiver::P2pkh([4; 20]), None),
    ]
});

#[derive(Clone, Debug)]
struct Shape {
    /// Which of the sender's nine notes it has.
    held: [bool; 9],
    /// The index of an address, and an amount.
    payments: Vec<(usize, u64)>,
    last_is_max: bool,
    is_clue_only: bool,
    options: ProposeOptions,
}

fn shapes() -> impl Strategy<Value = Shape> {
    let payments = prop::collection::vec((0..ADDRESSES.len(), 54..1_500_000u64), 1..4);
    let carrier =
        prop::sample::select(&[None, Some(Carrier::Shielded), Some(Carrier::OpReturn)][..]);
    let options = (carrier, any::<bool>(), prop::option::of(1000..6000u64)).prop_map(
        |(carrier, decoys, marginal_fee)| ProposeOptions {
            carrier,
            decoys: decoys && carrier.is_some(),
            marginal_fee,
        },
    );
    let rarely = || prop::bool::weighted(0.2);
    (any::<[bool; 9]>(), payments, rarely(), rarely(), options).prop_map(
        |(held, payments, last_is_max, is_clue_only, options)| Shape {
            held,
            payments,
            last_is_max,
            is_clue_only,
            options,
        },
    )
}

#[test]
fn the_fee_that_is_quoted_is_the_fee_that_is_charged() {
    let (world, wallet) = funded();
    world.chain.set_checks_proofs(false);
    world.chain.set_max_datacarrier_bytes(10_000);
    let all = wallet.funds().unwrap();
    let config = ProptestConfig {
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::with_cases(100)
    };
    let outcome = TestRunner::new(config).run(&shapes(), |shape| {
        let (mut funds, mut held) = (all.clone(), shape.held.into_iter());
        funds.notes.retain(|_| held.next().unwrap());
        if shape.is_clue_only {
            funds.keys = funds.keys.clue_only().unwrap();
        }
        let pay = |&(to, amount): &(usize, u64)| Pay::new(ADDRESSES[to].clone(), amount);
        let mut pays: Vec<Pay> = shape.payments.iter().map(pay).collect();
        if shape.last_is_max {
            pays.last_mut().unwrap().amount = Amount::Max;
        }
        let proposal = match propose_with(&funds, &pays, shape.options) {
            Err(error) if error.code() == ErrorCode::InsufficientFunds => {
                return Err(TestCaseError::reject("too little"));
            }
            Err(error)
                if shape.options.carrier.is_none() && error.to_string().contains("clue-only") =>
            {
                return Err(TestCaseError::reject("no carrier"));
            }
            proposal => proposal.unwrap(),
        };
        let proposal = Proposal::from_bytes(&proposal.to_bytes()).unwrap();
        assert_is_kept(&world, &proposal, &funds, shape.options.marginal_fee.unwrap_or(RATE));
        Ok(())
    });
    outcome.unwrap();
}

/// Holds a proposal's transaction to its terms, by what a node and an observer can see.
fn assert_is_kept(world: &World, proposal: &Proposal, funds: &Funds, rate: u64) {
    let pczt = build(proposal, funds).unwrap();
    let transaction = unproved::transaction(&pczt);
    let seen = Seen::of(&transaction);
    let paid = seen.losses.iter().sum::<i64>() - seen.transparent.iter().sum::<u64>() as i64;
    assert_eq!((paid as u64, zip317_fee(&transaction, rate)), (proposal.fee(), proposal.fee()));
    assert_eq!(sapling_needs(&pczt).unwrap(), proposal.sapling_needs());

    let (mut revealed, mut crossed) = (Seen { actions: 2, ..Seen::default() }, [0; 3]);
    let place = |pool| Pool::ALL.iter().position(|&other| other == pool).unwrap();
    for reveal in proposal.reveals() {
        match reveal {
            Reveal::TransparentPayment { amount, .. } => revealed.transparent.push(amount),
            Reveal::OpReturn { .. } => revealed.has_op_return = true,
            Reveal::ActionCount { actions } => revealed.actions = actions,
            Reveal::PoolCrossing { from, to, amount } => {
                crossed[place(from)] += amount as i64;
                crossed[place(to)] -= amount as i64;
            }
        }
    }
    // Every gain of a pool is listed, and is taken from what another has lost.
    for (loss, crossed) in seen.losses.into_iter().zip(crossed) {
        assert!(if loss < 0 { crossed == loss } else { (0..=loss).contains(&crossed) });
    }
    assert_eq!(Seen { losses: seen.losses, ..revealed }, seen);

    let outgoing = check_signed(&signed(&pczt), &funds.keys).unwrap();
    let spent = funds
        .notes
        .iter()
        .filter(|note| outgoing.nullifiers.contains(&(note.payment().pool(), note.nullifier())));
    let change: u64 = outgoing.change.iter().map(|(_, value)| value).sum();
    assert_eq!(spent.map(|note| note.payment().amount()).sum::<u64>(), proposal.total() + change);
    assert_eq!((outgoing.proposal, outgoing.fee), (proposal.id(), proposal.fee()));
    assert_eq!([outgoing.txid, pczt_txid(&pczt).unwrap()], [transaction.txid(); 2]);

    world.chain.submit(transaction).unwrap();
    assert!(world.chain.drop_transaction(&outgoing.txid));
}

/// The public side of a transaction.
#[derive(Debug, Default, PartialEq)]
struct Seen {
    /// What leaves each of `Pool::ALL`.
    losses: [i64; 3],
    transparent: Vec<u64>,
    has_op_return: bool,
    actions: usize,
}

impl Seen {
    fn of(transaction: &Transaction) -> Self {
        let outputs = transaction
            .transparent_bundle()
            .iter()
            .flat_map(|bundle| &bundle.vout)
            .map(|output| output.value().into_u64())
            .collect::<Vec<_>>();
        let sapling = transaction.sapling_bundle();
        let [orchard, ironwood] = [transaction.orchard_bundle(), transaction.ironwood_bundle()]
            .map(|bundle| bundle.map_or(0, |bundle| i64::from(*bundle.value_balance())));
        let [spends, sapling_outputs, orchard_actions, ironwood_actions] = counts(transaction);
        Self {
            losses: [
                sapling.map_or(0, |bundle| (*bundle.value_balance()).into()),
                orchard,
                ironwood,
            ],
            has_op_return: outputs.contains(&0),
            transparent: outputs.into_iter().filter(|&value| value > 0).collect(),
            actions: spends.max(sapling_outputs) + orchard_actions + ironwood_actions,
        }
    }
}

/// Sapling spends, Sapling outputs, Orchard actions and Ironwood actions.
fn counts(transaction: &Transaction) -> [usize; 4] {
    let sapling = transaction.sapling_bundle();
    [
        sapling.map_or(0, |bundle| bundle.shielded_spends().len()),
        sapling.map_or(0, |bundle| bundle.shielded_outputs().len()),
        transaction.orchard_bundle().map_or(0, |bundle| bundle.actions().len()),
        transaction.ironwood_bundle().map_or(0, |bundle| bundle.actions().len()),
    ]
}

/// What librustzcash's own rule charges.
fn zip317_fee(transaction: &Transaction, rate: u64) -> u64 {
    let outputs = transaction.transparent_bundle().into_iter().flat_map(|bundle| &bundle.vout);
    let sizes = outputs.map(|output| {
        let mut bytes = Vec::new();
        output.write(&mut bytes).unwrap();
        bytes.len()
    });
    let rule =
        zip317::FeeRule::non_standard(Zatoshis::from_u64(rate).unwrap(), 2, 150, 34).unwrap();
    let [spends, outputs, orchard, ironwood] = counts(transaction);
    rule.fee_required(&REGTEST, 1.into(), [], sizes, spends, outputs, orchard, ironwood)
        .unwrap()
        .into()
}

#[test]
fn a_sapling_only_unified_address_is_quoted_its_second_bundle() {
    let to = sapling_address(PAYEE).without_clue_key();
    let proposal = propose(&funds(&[Pool::Ironwood]), &[Pay::new(to, 70_000)]).unwrap();
    assert_eq!(proposal.fee(), 20_000);
    let crossing = Reveal::PoolCrossing { from: Pool::Ironwood, to: Pool::Sapling, amount: 70_000 };
    assert_eq!(proposal.reveals(), [crossing, Reveal::ActionCount { actions: 4 }]);
}

/// The table in docs/sending.md.
#[test]
fn the_usual_payments_have_the_documented_actions() {
    use Pool::{Ironwood, Orchard, Sapling};
    for (from, to, expected) in [
        (Ironwood, payee(), [2, 3]),
        (Ironwood, sapling_address(PAYEE), [4, 4]),
        (Ironwood, p2pkh(), [3, 3]),
        (Sapling, sapling_address(PAYEE), [2, 4]),
        (Sapling, payee(), [4, 5]),
        (Orchard, payee(), [4, 4]),
    ] {
        let actions = [to.without_clue_key(), to]
            .map(|to| propose(&funds(&[from]), &[Pay::new(to, 1000)]).unwrap().fee() / RATE);
        assert_eq!(actions, expected, "from {from:?}");
    }
}

#[test]
fn from_each_pool_the_payee_finds_its_clues_and_a_restored_sender_its_recipients() {
    let (world, mut wallet) = funded();
    let (mut left, mut sent) = (wallet.balance().unwrap().total, Vec::new());
    // The second round spends each pool's change too.
    for (round, pool) in (1..).zip([Pool::ALL, Pool::ALL].concat()) {
        let funds = only(wallet.funds().unwrap(), &[pool]);
        let memo = Some(Memo::from_text(&format!("round {round}")).unwrap());
        let mut pays = vec![Pay { memo, ..Pay::new(sapling_address(PAYEE), round) }];
        match round {
            ..=3 if pool == Pool::Sapling => {}
            ..=3 => pays.push(Pay::new(payee(), 100 + round)),
            _ => pays.push(max(payee())),
        }
        let proposal = propose(&funds, &pays).unwrap();
        world.chain.mine(vec![unproved::transaction(&build(&proposal, &funds).unwrap())]);
        world.current().sync(&mut wallet, SyncOptions::default());
        left -= proposal.total();
        assert_eq!(wallet.balance().unwrap().spendable, left);
        sent.push(proposal);
    }
    assert_eq!(left, 0);

    let terms = |recipients: &[zcash_omr::Recipient]| {
        let terms = recipients
            .iter()
            .map(|to| (to.amount, to.memo.as_ref().and_then(Memo::text).map(String::from)));
        terms.collect::<std::collections::BTreeSet<_>>()
    };
    let history = restore(&world, account(SENDER)).history();
    let restored =
        history.iter().filter(|entry| entry.spent > 0).map(|entry| terms(&entry.recipients));
    assert_eq!(
        Vec::from_iter(restored),
        Vec::from_iter(sent.iter().map(|sent| terms(sent.recipients())))
    );

    let mut paid: Vec<u64> =
        sent.iter().flat_map(Proposal::recipients).map(|to| to.amount).collect();
    paid.sort_unstable();
    assert_eq!(amounts(&world.current().detect(account(PAYEE))), paid);
}
