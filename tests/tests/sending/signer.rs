//! A PCZT that leaves for a hardware signer, and comes back.

use pczt::Pczt;
use pczt::roles::redactor::{Redactor, orchard::OrchardRedactor};
use pczt::roles::verifier::Verifier;
use proptest::prelude::*;
use zcash_omr::{Error, ErrorCode, Funds, Keys, Memo, Network, Pool, ViewingKeyKind};
use zcash_omr_send::{
    Pay, SaplingParameters, check_signed, combine, extract, pczt_txid, prove, sapling_needs, sign,
};
use zcash_omr_tests::account;

use crate::fixture::*;

/// Spends all three pools, and pays each kind of receiver.
fn exported() -> (Funds, Vec<Pay>, Vec<u8>) {
    let mut funds = funds(&Pool::ALL);
    funds.notes.retain(|note| note.payment().amount() == NOTES[0]);
    let clue_only = account(3).clue_only().unwrap().address(0).unwrap();
    let pays = vec![
        Pay { memo: Some(Memo::from_text("rent").unwrap()), ..Pay::new(payee(), 2_500_000) },
        Pay::new(clue_only, 0),
        Pay::new(legacy_sapling(PAYEE), 2),
        Pay::new(p2sh(), 300),
    ];
    let pczt = build(&propose(&funds, &pays).unwrap(), &funds).unwrap();
    (funds, pays, pczt)
}

/// Removes all that a signer has no need to send back.
fn redacted(pczt: &[u8]) -> Vec<u8> {
    let redact = |mut bundle: OrchardRedactor| {
        bundle.clear_bsk();
        bundle.redact_actions(|mut action| {
            action.clear_spend_recipient();
            action.clear_spend_value();
            action.clear_spend_fvk();
            action.clear_spend_witness();
            action.clear_spend_alpha();
            action.clear_output_value();
            action.clear_output_rseed();
            action.clear_output_user_address();
            action.clear_rcv();
        });
    };
    let redactor = Redactor::new(Pczt::parse(pczt).unwrap())
        .redact_global_with(|mut global| global.clear_proprietary())
        .redact_sapling_with(|mut bundle| bundle.redact_spends(|mut spend| spend.clear_witness()))
        .redact_orchard_with(redact)
        .redact_ironwood_with(redact);
    redactor.finish().serialize().unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, code: ErrorCode, words: &str) {
    let error = result.err().expect("it is refused");
    assert!(error.code() == code && error.to_string().contains(words), "{error:?}");
}

#[test]
fn a_signer_finds_each_address_and_key_path_and_can_check_every_note() {
    let (funds, pays, pczt) = exported();
    let (pczt, origin) = (Pczt::parse(&pczt).unwrap(), funds.keys.origin().unwrap());
    let expected = (origin.seed_fingerprint, [32, 1, 0].map(|index| index | 1 << 31).to_vec());
    let mut shown = Vec::new();
    let mut check_actions = |bundle: &orchard::pczt::Bundle| {
        for action in bundle.actions() {
            let (spend, output) = (action.spend(), action.output());
            action.verify_cv_net()?;
            output.verify_note_commitment(spend)?;
            let path = spend.zip32_derivation().as_ref().map(|path| {
                (
                    *path.seed_fingerprint(),
                    path.derivation_path().iter().map(|child| child.index()).collect(),
                )
            });
            assert_eq!(path, spend.spend_auth_sig().is_none().then(|| expected.clone()));
            shown.extend(
                output
                    .user_address()
                    .clone()
                    .map(|address| (address, output.value().unwrap().inner())),
            );
        }
        Ok(())
    };
    let verifier = Verifier::new(pczt.clone()).with_orchard::<(), _>(&mut check_actions).unwrap();
    let verifier = verifier.with_ironwood(&mut check_actions).unwrap();
    let checked = verifier.with_sapling::<(), _>(|bundle| {
        let [spend] = bundle.spends().as_slice() else { panic!("it spends one Sapling note") };
        let path = spend.zip32_derivation().as_ref().unwrap();
        let children = path.derivation_path().iter().map(|child| child.index());
        assert_eq!((*path.seed_fingerprint(), children.collect()), expected);
        let labelled = bundle.outputs().iter().filter_map(|output| {
            Some((output.user_address().clone()?, output.value().unwrap().inner()))
        });
        shown.extend(labelled);
        Ok(())
    });
    checked.unwrap();
    let outputs = pczt.transparent().outputs().iter();
    shown.extend(outputs.map(|output| (output.user_address().clone().unwrap(), *output.value())));

    shown.sort_by_key(|(_, amount)| *amount);
    let bare = |index: usize| pays[index].address.receiving_address().to_string();
    assert_eq!(shown, [(bare(1), 0), (bare(2), 2), (bare(3), 300), (bare(0), 2_500_000)]);
}

#[test]
fn a_redacted_reply_is_whole_again_beside_the_exported_copy() {
    let (funds, pays, pczt) = exported();
    let reply = redacted(&signed(&pczt));
    assert_eq!(pczt_txid(&reply), pczt_txid(&pczt));
    assert_refused(check_signed(&reply, &funds.keys), ErrorCode::InvalidPczt, "combine it");

    // The wallet that has only the viewing key is the usual one beside a hardware signer.
    let viewer = Keys::from_viewing_key(&funds.keys.viewing_key(ViewingKeyKind::Full).unwrap());
    for whole in [combine(&pczt, &reply).unwrap(), combine(&reply, &pczt).unwrap()] {
        let outgoing = check_signed(&whole, viewer.as_ref().unwrap()).unwrap();
        let addresses = outgoing.recipients.iter().map(|to| to.address.parse().unwrap());
        assert!(pays.iter().map(|pay| pay.address.clone()).eq(addresses));
        assert_eq!(outgoing.recipients[0].memo, pays[0].memo);
    }
    assert_refused(combine(&exported().2, &reply), ErrorCode::InvalidPczt, "not copies");
}

#[test]
fn a_pczt_that_is_unsigned_changed_or_anothers_is_refused_before_any_proof() {
    use ErrorCode::InvalidPczt;
    let ((funds, _, pczt), rng) = (exported(), &mut rand::rng());
    let (keys, good) = (&funds.keys, signed(&pczt));
    assert_refused(check_signed(&pczt, keys), InvalidPczt, "not signed");
    assert_refused(extract(&pczt, keys, rng), InvalidPczt, "not signed");
    assert_refused(extract(&good, keys, rng), InvalidPczt, "not proved");
    assert_refused(check_signed(&good, &account(3)), InvalidPczt, "another account's");
    let testnet = Keys::from_seed(&SEED, Network::Test, 0).unwrap();
    assert_refused(check_signed(&good, &testnet), InvalidPczt, "another account's");
    assert_refused(check_signed(&vec![0; 4_000_001], keys), ErrorCode::TooLarge, "limit");

    let flipped = |field: &[u8]| {
        let mut bytes = good.clone();
        bytes[good.windows(field.len()).position(|bytes| bytes == field).unwrap()] ^= 1;
        bytes
    };
    let parsed = Pczt::parse(&good).unwrap();
    let (action, script) =
        (&parsed.ironwood().actions()[0], parsed.transparent().outputs()[0].script_pubkey());
    assert_refused(check_signed(&flipped(&script[2..]), keys), InvalidPczt, "has changed");
    let signature = action.spend().spend_auth_sig().unwrap();
    assert_refused(check_signed(&flipped(&signature[32..]), keys), InvalidPczt, "not valid");
    assert_refused(check_signed(&flipped(b"rent"), keys), InvalidPczt, "damaged");

    let missing = prove(&good, &SaplingParameters::none(), rng);
    assert_refused(
        missing,
        ErrorCode::SaplingParameters,
        "sapling-spend.params and sapling-output.params",
    );
}

#[test]
fn only_the_accounts_seed_signs() {
    for pool in Pool::ALL {
        let funds = funds(&[pool]);
        let pczt = build(&propose(&funds, &[Pay::new(p2pkh(), 1000)]).unwrap(), &funds).unwrap();
        let with =
            |seed: &[u8], network, account| sign(&pczt, seed, network, account, &mut rand::rng());
        assert_refused(
            with(&[9; 32], Network::Regtest, 0),
            ErrorCode::InvalidKey,
            "not the wallet's",
        );
        assert_refused(with(&SEED, Network::Regtest, 1), ErrorCode::InvalidKey, "not the wallet's");
        assert_refused(with(&SEED[1..], Network::Regtest, 0), ErrorCode::InvalidKey, "32 to 252");
        assert_refused(with(&SEED, Network::Regtest, 1 << 31), ErrorCode::InvalidArgument, "2^31");
        assert_refused(with(&SEED, Network::Main, 0), ErrorCode::WrongNetwork, "not for main");
    }
}

/// sapling-crypto panics on such a key, so it must never see one.
#[test]
fn a_sapling_key_that_is_no_point_is_an_error() {
    let (funds, _, pczt) = exported();
    let (mut bytes, ak) = (signed(&pczt), funds.keys.sapling_full().unwrap().to_bytes());
    let place = bytes.windows(32).position(|bytes| bytes == &ak[..32]).unwrap();
    bytes[place..place + 32].fill(0xff);
    assert_refused(check_signed(&bytes, &funds.keys), ErrorCode::InvalidPczt, "invalid key");
    assert_refused(sapling_needs(&bytes), ErrorCode::InvalidPczt, "invalid key");
}

#[test]
fn a_damaged_reply_never_panics_and_never_changes_what_is_sent() {
    let (funds, _, pczt) = exported();
    let good = signed(&pczt);
    let expected = check_signed(&good, &funds.keys).unwrap();
    proptest!(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(60) }, |(place in 0..good.len(), byte: u8)| {
        let mut damaged = good.clone();
        damaged[place] = byte;
        _ = sign(&damaged, &SEED, Network::Regtest, 0, &mut rand::rng());
        _ = combine(&pczt, &damaged);
        if let Ok(outgoing) = check_signed(&damaged, &funds.keys) {
            prop_assert_eq!(&outgoing, &expected);
        }
    });
}
