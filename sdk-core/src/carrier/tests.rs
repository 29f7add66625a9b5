use proptest::prelude::*;
use zcash_omr_protocol::rows::{self, transaction_rows};

use super::*;
use crate::{ErrorCode, Keys, Network};

fn clue_key() -> ClueKey {
    Keys::from_seed(&[1; 32], Network::Regtest, 0)
        .unwrap()
        .address(0)
        .unwrap()
        .clue_key()
        .unwrap()
        .clone()
}

fn output(key: &ClueKey, number: u32, index: u16) -> PaidOutput {
    PaidOutput::new(Some(key.clone()), Xof::new("rseed", &[&number.to_le_bytes()]).array(), index)
}

fn one_payment_with_change() -> TransactionShape {
    TransactionShape { ironwood_spends: 1, ironwood_outputs: 2, ..TransactionShape::default() }
}

#[test]
fn scripts_of_every_length_round_trip_and_have_the_stated_size() {
    let key = clue_key();
    for count in 1..=16 {
        let outputs: Vec<PaidOutput> =
            (0..count).map(|i| output(&key, i.into(), count - 1 - i)).collect();
        let script = op_return_script(&outputs).unwrap();
        let rows = transaction_rows([&script[..]], 16, &[]);
        assert!(
            rows.into_iter()
                .map(|row| (row.target, row.clue))
                .eq(outputs.iter().rev().map(|o| (Some(o.index.into()), o.clue())))
        );

        let needs =
            Carrier::OpReturn.requirements(&one_payment_with_change(), count.into()).unwrap();
        assert_eq!((needs.script_bytes, needs.relayed_by_default), (script.len(), false));
        assert_eq!(needs.extra_actions, (script.len() + 11).div_ceil(34));
    }
    assert_eq!(
        op_return_script(&vec![output(&key, 0, 0); 17]).unwrap_err().code(),
        ErrorCode::TooLarge
    );
    assert_eq!(op_return_script(&[]).unwrap_err().code(), ErrorCode::InvalidArgument);
}

#[test]
fn cut_off_padded_and_foreign_scripts_hold_no_rows() {
    let script = op_return_script(&[output(&clue_key(), 0, 0)]).unwrap();
    let padded = [&script[..], &[0; 601]].concat();
    for length in (0..padded.len()).filter(|&length| length != script.len()) {
        assert_eq!(transaction_rows([&padded[..length]], 1, &[]), []);
    }
    for position in (0..10).chain(308..311) {
        let mut foreign = script.clone();
        foreign[position] ^= 1;
        assert_eq!(transaction_rows([&foreign[..]], 1, &[]), []);
    }
}

#[test]
fn a_row_with_no_candidate_is_blank() {
    let script = op_return_script(&[output(&clue_key(), 0, 0)]).unwrap();
    let blank = [rows::Row { clue: Clue::blank(), target: None }];
    assert_eq!(transaction_rows([&script[..]], 0, &[]), blank);
    assert_eq!(transaction_rows([], 0, &[[7; 660]]), blank);
}

#[test]
fn the_shielded_carrier_costs_at_most_one_action_a_clue() {
    let needs = |shape: TransactionShape, clues| {
        let needs = Carrier::Shielded.requirements(&shape, clues).unwrap();
        assert!(needs.relayed_by_default);
        (needs.ironwood_actions, needs.logical_actions, needs.extra_actions)
    };
    assert_eq!(needs(one_payment_with_change(), 0), (2, 2, 0));
    assert_eq!(needs(one_payment_with_change(), 1), (3, 3, 1));
    // Spare spends bring dummy outputs with them.
    assert_eq!(
        needs(TransactionShape { ironwood_spends: 4, ..one_payment_with_change() }, 2),
        (4, 4, 0)
    );
    // The exception: a new bundle is padded to two actions.
    assert_eq!(
        needs(TransactionShape { sapling_spends: 1, sapling_outputs: 2, ..Default::default() }, 1),
        (2, 4, 2)
    );
    let huge = TransactionShape { sapling_spends: usize::MAX, ..Default::default() };
    assert_eq!(Carrier::Shielded.requirements(&huge, 1).unwrap_err().code(), ErrorCode::TooLarge);
}

/// Every byte position, pointer included, over clues for one key to shuffled outputs.
#[test]
fn shielded_carrier_bytes_are_uniform() {
    const SAMPLES: u32 = 6144;
    let key = clue_key();
    let mut counts = vec![[0f64; 256]; rows::shielded::BYTES];
    for sample in 0..SAMPLES {
        let bytes = shielded::encode(&output(&key, sample, (sample % 2) as u16), 2, 3);
        counts.iter_mut().zip(bytes).for_each(|(counts, byte)| counts[usize::from(byte)] += 1.0);
    }
    let expected = f64::from(SAMPLES) / 256.0;
    let chi_squared = |counts: &[f64; 256]| {
        counts.iter().map(|count| (count - expected).powi(2) / expected).sum()
    };
    let statistics: Vec<f64> = counts.iter().map(chi_squared).collect();
    // 255 degrees of freedom each: a mean of 255 and a standard deviation of 22.6.
    assert!(statistics.iter().all(|x| (160.0..380.0).contains(x)), "{statistics:?}");
    assert!((statistics.iter().sum::<f64>() / 660.0 - 255.0).abs() < 4.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_shielded_pointer_selects_the_paid_output(
        sapling in 0usize..5, actions in 2usize..6, carrier: prop::sample::Index, target: prop::sample::Index, rseed: [u8; 32],
    ) {
        let carrier = carrier.index(actions);
        let others: Vec<usize> = (0..sapling + actions).filter(|&i| i != sapling + carrier).collect();
        let output = PaidOutput::new(None, rseed, *target.get(&others) as u16);
        let mut ciphertexts = vec![[0; 660]; actions];
        ciphertexts[carrier].copy_from_slice(&shielded::encode(&output, sapling + carrier, sapling + actions));
        let row = &transaction_rows([], sapling, &ciphertexts)[carrier];
        prop_assert_eq!((row.target, &row.clue), (Some(output.index.into()), &output.clue()));
    }
}
