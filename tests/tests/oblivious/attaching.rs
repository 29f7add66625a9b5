use demo_chain::unproved;
use pczt::{Pczt, roles::io_finalizer::IoFinalizer};
use zcash_omr::{
    Address, AttachOptions, Carrier, ErrorCode, Keys, Network, TransactionShape, attach_clues,
};
use zcash_omr_tests::spending::{sapling_address, with_key_of};
use zcash_omr_tests::{FEE, account, draft};
use zcash_primitives::transaction::fees::{FeeRule, zip317};

fn attach(pczt: &[u8], address: &Address, carrier: Carrier) -> Result<Vec<u8>, ErrorCode> {
    attach_clues(pczt, std::slice::from_ref(address), &AttachOptions::new(carrier))
        .map_err(|error| error.code())
}

#[test]
fn requirements_are_what_librustzcash_charges_and_what_attaching_needs() {
    for (carrier, count) in
        [1, 2, 3, 16].into_iter().flat_map(|n| [(Carrier::OpReturn, n), (Carrier::Shielded, n)])
    {
        let recipients: Vec<Address> =
            (0..count).map(|index| account(1).address(index as u128).unwrap()).collect();
        let texts: Vec<String> = recipients.iter().map(Address::to_string).collect();
        let payments: Vec<_> = texts.iter().map(|text| (&text[..], 1, "")).collect();
        let mut shape = TransactionShape::default();
        (shape.ironwood_spends, shape.ironwood_outputs) = (1, count + 1);
        let needs = carrier.requirements(&shape, count).unwrap();
        let fee = 5000 * needs.logical_actions as u64;
        let attach = |fee| {
            attach_clues(
                &unproved::payment_pczt(&payments, needs.ironwood_actions, fee),
                &recipients,
                &AttachOptions::new(carrier),
            )
        };
        assert_eq!(attach(fee - 1).unwrap_err().code(), ErrorCode::InsufficientFee);

        let transaction = unproved::transaction(&attach(fee).unwrap());
        let outputs =
            transaction.transparent_bundle().into_iter().flat_map(|bundle| &bundle.vout).map(
                |output| {
                    let mut bytes = Vec::new();
                    output.write(&mut bytes).unwrap();
                    bytes.len()
                },
            );
        let actions = transaction.ironwood_bundle().unwrap().actions().len();
        let charged = zip317::FeeRule::standard().fee_required(
            &zcash_protocol::consensus::MAIN_NETWORK,
            1.into(),
            [],
            outputs,
            0,
            0,
            0,
            actions,
        );
        assert_eq!(charged.unwrap().into_u64(), fee);
    }
}

#[test]
fn a_pczt_that_cannot_take_clues_gets_a_named_error() {
    let address = account(1).address(0).unwrap();
    let pczt = draft(&[(&address, 1)]);
    let finalised = IoFinalizer::new(Pczt::parse(&pczt).unwrap())
        .finalize_io(rand::rng())
        .unwrap()
        .serialize()
        .unwrap();
    let mainnet = Keys::from_seed(&[1; 32], Network::Main, 0).unwrap().address(0).unwrap();
    for carrier in [Carrier::OpReturn, Carrier::Shielded] {
        assert_eq!(attach(&finalised, &address, carrier), Err(ErrorCode::PcztFinalised));
        assert_eq!(attach(&pczt[..pczt.len() / 2], &address, carrier), Err(ErrorCode::InvalidPczt));
        assert_eq!(attach(&vec![0; 4_000_001], &address, carrier), Err(ErrorCode::TooLarge));
        assert_eq!(
            attach(&pczt, &account(2).address(0).unwrap(), carrier),
            Err(ErrorCode::InvalidPczt)
        );
        assert_eq!(attach(&pczt, &mainnet, carrier), Err(ErrorCode::WrongNetwork));
    }
    let once = attach(&pczt, &address, Carrier::OpReturn).unwrap();
    assert_eq!(attach(&once, &address, Carrier::OpReturn), Err(ErrorCode::InvalidPczt));
}

#[test]
fn a_zero_value_message_is_never_used_as_a_carrier() {
    let (address, other) =
        (account(1).address(0).unwrap(), account(2).address(0).unwrap().to_string());
    for memo in ["a message", ""] {
        let pczt =
            unproved::payment_pczt(&[(&address.to_string(), 1, ""), (&other, 0, memo)], 3, FEE);
        assert_eq!(attach(&pczt, &address, Carrier::Shielded), Err(ErrorCode::InsufficientPadding));
    }
}

#[test]
fn a_clue_only_recipient_gets_its_clue_and_no_decoy() {
    let (ordinary, clue_only) = (account(1).address(0), account(1).clue_only().unwrap().address(0));
    let (ordinary, clue_only) = (ordinary.unwrap(), clue_only.unwrap());
    let (pczt, bare) = (draft(&[(&clue_only, 1)]), clue_only.receiving_address());
    let mut options = AttachOptions::new(Carrier::Shielded);
    options.decoys = true;
    let expected = attach_clues(&pczt, &[ordinary], &options).unwrap();
    for recipients in [[bare.clone(), clue_only.clone()], [clue_only, bare]] {
        assert_eq!(attach_clues(&pczt, &recipients, &options).unwrap(), expected);
    }
}

#[test]
fn one_receiver_with_two_clue_keys_is_refused() {
    let options = AttachOptions::new(Carrier::Shielded);
    for victim in [account(1).clue_only().unwrap().address(0).unwrap(), sapling_address(1)] {
        let forged = with_key_of(&victim, &account(2).address(0).unwrap());
        let pczt = draft(&[(&victim, 1), (&forged, 2)]);
        for [first, second] in [[&victim, &forged], [&forged, &victim]] {
            let error =
                attach_clues(&pczt, &[first.clone(), second.clone()], &options).unwrap_err();
            assert_eq!(error.code(), ErrorCode::InvalidAddress);
        }
    }
}

#[test]
fn each_of_two_addresses_with_one_sapling_receiver_gets_the_clue_of_its_own_key() {
    let alone = sapling_address(1);
    let mut unified = (0..).map(|index| account(1).address(index).unwrap());
    let both = unified.find(|address| address.to_string().len() > alone.to_string().len()).unwrap();
    let (pczt, options) =
        (draft(&[(&both, 1), (&alone, 2)]), AttachOptions::new(Carrier::OpReturn));
    let entries = |recipients: &[&Address]| {
        let recipients: Vec<_> = recipients.iter().copied().cloned().collect();
        let pczt = Pczt::parse(&attach_clues(&pczt, &recipients, &options).unwrap()).unwrap();
        pczt.transparent().outputs()[0].script_pubkey()[7..].to_vec()
    };
    let expected = [entries(&[&alone]), entries(&[&both])].concat();
    assert_eq!(entries(&[&alone, &both]), expected);
    assert_eq!(entries(&[&both, &alone]), expected);
}

#[test]
fn a_recipient_without_a_key_gets_a_decoy_only_on_request() {
    let (keyed, plain) =
        (account(1).address(0).unwrap(), account(2).address(0).unwrap().without_clue_key());
    let script_bytes = |address: &Address, decoys| {
        let mut options = AttachOptions::new(Carrier::OpReturn);
        options.decoys = decoys;
        let pczt = Pczt::parse(
            &attach_clues(&draft(&[(address, 1)]), std::slice::from_ref(address), &options)
                .unwrap(),
        )
        .unwrap();
        pczt.transparent().outputs().first().map(|output| output.script_pubkey().len())
    };
    assert_eq!(
        [script_bytes(&plain, false), script_bytes(&plain, true), script_bytes(&keyed, false)],
        [None, Some(609), Some(609)]
    );
}
