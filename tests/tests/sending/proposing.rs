//! What is refused, the rules of clue-only accounts, and proposals that the wallet's notes have outrun.

use pczt::Pczt;
use pczt::roles::redactor::Redactor;
use zcash_address::unified::{MetadataItem, Receiver};
use zcash_omr::{
    Address, Carrier, ErrorCode, Funds, Keys, Memo, Network, PaymentRequest, Pool, tag_change,
};
use zcash_omr_send::{Pay, Proposal, ProposeOptions, Reveal, check_signed};
use zcash_omr_tests::account;
use zcash_omr_tests::spending::{sapling_address, with_key_of};

use crate::fixture::*;

const NO_CLUES: ProposeOptions =
    ProposeOptions { carrier: None, decoys: false, marginal_fee: None };

fn ironwood() -> Funds {
    funds(&[Pool::Ironwood])
}

fn clue_only(mut funds: Funds) -> Funds {
    funds.keys = funds.keys.clue_only().unwrap();
    funds
}

#[test]
fn what_cannot_be_paid_gets_a_named_error() {
    use ErrorCode::*;
    let mainnet = Keys::from_seed(&[2; 32], Network::Main, 0).unwrap().address(0).unwrap();
    let unknown = unified(Receiver::Unknown { typecode: 0x50, data: vec![7; 43] }, None);
    let forged = with_key_of(&payee(), &account(3).address(0).unwrap());
    let with_memo = Pay { memo: Some(Memo::from_text("hi").unwrap()), ..Pay::new(p2pkh(), 1000) };
    let one = |address| Pay::new(address, 1000);
    for (pays, code) in [
        (vec![], InvalidArgument),
        (vec![one(tex())], TexAddress),
        (vec![one(mainnet)], WrongNetwork),
        (vec![one(unknown)], InvalidAddress),
        (vec![one(payee()), one(forged)], InvalidAddress),
        (vec![with_memo], InvalidMemo),
        (vec![Pay::new(p2pkh(), 53)], InvalidArgument),
        (vec![Pay::new(payee(), u64::MAX); 2], InvalidArgument),
        (vec![max(payee()), max(p2pkh())], InvalidArgument),
        (vec![Pay::new(payee(), NOTES.iter().sum())], InsufficientFunds),
        (vec![one(p2pkh()); 256], TooLarge),
    ] {
        assert_eq!(propose(&ironwood(), &pays).unwrap_err().code(), code, "{pays:?}");
    }
    let error = propose(&ironwood(), &[one(payee()), one(tex())]).unwrap_err();
    assert!(error.to_string().starts_with("payment 2: a TEX address"), "{error}");
    let request = PaymentRequest::parse(&payee().to_string()).unwrap();
    assert_eq!(Pay::from_request(&request).unwrap_err().code(), InvalidArgument);

    let op_return = ProposeOptions { carrier: Some(Carrier::OpReturn), ..NO_CLUES };
    for (count, options, code) in [
        (1, ProposeOptions { decoys: true, ..NO_CLUES }, InvalidArgument),
        (1, ProposeOptions { marginal_fee: Some(0), ..NO_CLUES }, InvalidArgument),
        (1, ProposeOptions { marginal_fee: Some(u64::MAX), ..NO_CLUES }, InsufficientFunds),
        (17, op_return, TooLarge),
    ] {
        let error = propose_with(&ironwood(), &vec![one(payee()); count], options).unwrap_err();
        assert_eq!(error.code(), code, "{options:?}");
    }
}

#[test]
fn an_address_is_paid_only_if_the_transaction_expires_first() {
    let funds = ironwood();
    let receiver =
        account(PAYEE).orchard_full().unwrap().address_at(0u32, orchard::keys::Scope::External);
    let until = |expiry| {
        let address = unified(Receiver::Orchard(receiver.to_raw_address_bytes()), Some(expiry));
        propose(&funds, &[Pay::new(address, 1)])
    };
    let last_block = funds.target_height + 120;
    for expiry in [MetadataItem::ExpiryHeight(last_block - 1), MetadataItem::ExpiryTime(NOW)] {
        assert_eq!(until(expiry).unwrap_err().code(), ErrorCode::AddressExpired);
    }
    let mut next_block = funds.clone();
    next_block.target_height += 1;
    for expiry in [MetadataItem::ExpiryHeight(last_block), MetadataItem::ExpiryTime(NOW + 1)] {
        let proposal = until(expiry).unwrap();
        let pczt = Pczt::parse(&build(&proposal, &funds).unwrap()).unwrap();
        assert_eq!(*pczt.global().expiry_height(), last_block);
        let late = proposal.to_pczt(&next_block, NOW + 1, &mut rand::rng());
        assert_eq!(late.unwrap_err().code(), ErrorCode::AddressExpired);
    }
}

#[test]
fn one_pool_is_used_if_one_can_pay_and_the_recipients_comes_first() {
    let funds = funds(&Pool::ALL);
    let crossings = |address: Address, amount| {
        let mut reveals = propose(&funds, &[Pay::new(address, amount)]).unwrap().reveals();
        reveals.retain(|reveal| matches!(reveal, Reveal::PoolCrossing { .. }));
        reveals
    };
    assert_eq!(crossings(payee(), 3_000_000), []);
    assert_eq!(crossings(legacy_sapling(PAYEE), 3_000_000), []);
    let crossing =
        Reveal::PoolCrossing { from: Pool::Orchard, to: Pool::Ironwood, amount: 700_000 };
    assert_eq!(crossings(payee(), 4_000_000), [crossing]);
}

#[test]
fn a_keyless_recipient_gets_a_decoy_only_on_request() {
    let pays = [Pay::new(payee(), 1), Pay::new(legacy_sapling(3), 1), Pay::new(p2pkh(), 1000)];
    let counts = |pays: &[Pay], decoys| {
        let options = ProposeOptions { decoys, ..ProposeOptions::default() };
        let proposal = propose_with(&ironwood(), pays, options).unwrap();
        (
            proposal.clues(),
            proposal.decoys(),
            proposal.carrier(),
            proposal.requirements().extra_actions,
        )
    };
    assert_eq!(counts(&pays, false), (1, 0, Some(Carrier::Shielded), 1));
    assert_eq!(counts(&pays, true), (1, 1, Some(Carrier::Shielded), 2));
    assert_eq!(counts(&pays[1..], false), (0, 0, None, 0));
}

#[test]
fn change_is_tagged_and_a_clue_only_account_always_has_some() {
    for (carrier, fee) in
        [(None, 10_000), (Some(Carrier::Shielded), 15_000), (Some(Carrier::OpReturn), 105_000)]
    {
        let exactly = |left| Pay::new(payee(), NOTES[0] - fee - left);
        for (funds, pay, change) in [
            (ironwood(), exactly(50_000), Some(50_000)),
            (ironwood(), exactly(0), Some(0)),
            (ironwood(), max(payee()), None),
            (clue_only(ironwood()), max(payee()), Some(0)),
        ] {
            let proposal = propose_with(&funds, &[pay], ProposeOptions { carrier, ..NO_CLUES });
            let pczt = build(&proposal.unwrap(), &funds).unwrap();
            let outgoing = check_signed(&signed(&pczt), &funds.keys).unwrap();
            assert_eq!(
                outgoing.change,
                Vec::from_iter(change.map(|value| (Pool::Ironwood, value)))
            );

            // Undo the finalising, and tag again.
            let open = Redactor::new(Pczt::parse(&pczt).unwrap())
                .redact_sapling_with(|mut bundle| bundle.clear_bsk())
                .redact_ironwood_with(|mut bundle| {
                    bundle.clear_bsk();
                    bundle.redact_actions(|mut action| action.clear_spend_auth_sig());
                });
            let open = open.finish().serialize().unwrap();
            assert_eq!(tag_change(&open, &funds.keys).unwrap(), open);
        }
    }
}

#[test]
fn a_clue_only_account_is_never_paid_without_a_clue() {
    let (own, other) =
        (clue_only(ironwood()), account(PAYEE).clue_only().unwrap().address(4).unwrap());
    let address = own.keys.address(4).unwrap();
    let plain = account(SENDER).address(0).unwrap().without_clue_key();
    let to_itself = [address.receiving_address(), address, plain].map(|to| (own.clone(), to));
    for (funds, to) in to_itself.into_iter().chain([(ironwood(), other)]) {
        let pays = [Pay::new(to, 1)];
        let refusal = propose_with(&funds, &pays, NO_CLUES).unwrap_err().to_string();
        assert!(refusal.contains("clue-only"), "{refusal}");
        let proposal = propose(&funds, &pays).unwrap();
        assert_eq!((proposal.clues(), proposal.fee()), (1, 15_000));
        assert!(proposal.recipients()[0].address.parse::<Address>().unwrap().is_clue_only());
        build(&proposal, &funds).unwrap();
    }
    let refusal = propose(&own, &[Pay::new(sapling_address(SENDER), 1)]).unwrap_err().to_string();
    assert!(refusal.contains("clue-only"), "{refusal}");
}

#[test]
fn a_proposal_takes_other_notes_only_on_terms_that_are_no_worse() {
    let all = funds(&Pool::ALL);
    let proposal = propose(&all, &[Pay::new(payee(), 900_000)]).unwrap();
    let spent = |funds: &Funds| {
        check_signed(&signed(&build(&proposal, funds).unwrap()), &funds.keys).unwrap()
    };
    let first = spent(&all);

    let mut later = all.clone();
    later.notes.retain(|note| note.nullifier() != first.nullifiers[0].1);
    let second = spent(&later);
    assert_eq!((first.nullifiers.len(), second.nullifiers.len(), second.fee), (1, 2, first.fee));

    let outdated = |proposal: &Proposal, funds: &Funds, why: &str| {
        let error = build(proposal, funds).unwrap_err();
        assert_eq!(error.code(), ErrorCode::ProposalOutdated);
        assert!(error.to_string().contains(why), "{error}");
    };
    outdated(&proposal, &funds(&[]), "no longer pay");
    outdated(&proposal, &funds(&[Pool::Sapling]), "fee has risen");
    let mut dearer = all.clone();
    dearer.marginal_fee += 1;
    outdated(&proposal, &dearer, "fee has risen");

    // From Sapling the change crosses too, so a larger note shows more for the same fee.
    let mut sapling = funds(&[Pool::Sapling]);
    let crossing = propose(&sapling, &[Pay::new(payee(), 900_000)]).unwrap();
    sapling.notes.reverse();
    outdated(&crossing, &sapling, "reveal more");

    let mut foreign = all.clone();
    foreign.keys = account(3);
    assert_eq!(build(&proposal, &foreign).unwrap_err().code(), ErrorCode::InvalidArgument);
}

#[test]
fn the_maximum_stays_the_amount_that_was_shown() {
    let (mut fewer, more) = (ironwood(), ironwood());
    fewer.notes.pop();
    let proposal = propose(&fewer, &[max(payee())]).unwrap();
    assert_eq!(proposal.total(), NOTES[0] + NOTES[1]);
    let outgoing = check_signed(&signed(&build(&proposal, &more).unwrap()), &more.keys).unwrap();
    assert_eq!((&outgoing.recipients[..], outgoing.nullifiers.len()), (proposal.recipients(), 2));

    fewer.notes.pop();
    assert_eq!(build(&proposal, &fewer).unwrap_err().code(), ErrorCode::ProposalOutdated);
}

#[test]
fn damaged_bytes_give_an_error_or_some_whole_proposal() {
    let (funds, pays) = (ironwood(), [Pay::new(p2pkh(), 1000), max(legacy_sapling(PAYEE))]);
    let bytes = propose(&funds, &pays).unwrap().to_bytes();
    for place in 0..bytes.len() {
        assert!(Proposal::from_bytes(&bytes[..place]).is_err());
        for bit in [1, 0x80] {
            let mut damaged = bytes.to_vec();
            damaged[place] ^= bit;
            if let Ok(proposal) = Proposal::from_bytes(&damaged) {
                assert!(proposal.total() > proposal.amount() && !proposal.reveals().is_empty());
            }
        }
    }
}
