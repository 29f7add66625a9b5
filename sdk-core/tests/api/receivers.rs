use zcash_address::unified::{Receiver, Revision};
use zcash_address::{ToAddress, ZcashAddress};
use zcash_omr::{Address, ErrorCode::*, Keys, Network, PaymentRequest};
use zcash_protocol::consensus::NetworkType;

use crate::{assert_fails, full_address, keys, mainnet_address, receivers};

#[track_caller]
fn assert_refused(text: &str, pool: &str) {
    let (cause, good) = (format!("{pool} receiver"), full_address(&keys(Network::Main, 1), 0));
    assert_fails(text.parse::<Address>(), InvalidAddress, &cause);
    for text in [
        text.to_uppercase(),
        format!("zcash:{text}?amount=1"),
        format!("zcash:{good}?address.1={text}"),
    ] {
        assert_fails(PaymentRequest::parse(&text), InvalidAddress, &cause);
    }
}

/// `raw` with another `pk_d`.
fn with_key(mut raw: [u8; 43], key: [u8; 32]) -> [u8; 43] {
    raw[11..].copy_from_slice(&key);
    raw
}

fn small(number: u8) -> [u8; 32] {
    std::array::from_fn(|i| if i == 0 { number } else { 0 })
}

#[test]
fn an_invalid_orchard_receiver_is_refused_in_every_form() {
    let own = receivers(&full_address(&keys(Network::Main, 0), 0));
    let [Receiver::Orchard(raw), sapling, item] = &own[..] else { panic!("it has three items") };
    let Receiver::Unknown { data: clue_key, .. } = item else { panic!("the clue key is last") };
    // No field element, the identity, and an x with no y, since 2^3 + 5 is no square.
    for key in [[0xff; 32], small(0), small(2)] {
        let raw = with_key(*raw, key);
        let data = [&[0x80][..], &raw, clue_key].concat();
        let clue_only = Receiver::Unknown { typecode: 0xfffa, data };
        assert_refused(&mainnet_address(Revision::R0, [clue_only]), "Orchard");
        for revision in [Revision::R0, Revision::R2] {
            assert_refused(&mainnet_address(revision, [Receiver::Orchard(raw)]), "Orchard");
            let all = [Receiver::Orchard(raw), sapling.clone(), item.clone()];
            assert_refused(&mainnet_address(revision, all), "Orchard");
        }
    }
}

#[test]
fn an_invalid_sapling_receiver_is_refused_even_beside_a_valid_orchard_one() {
    let own = receivers(&full_address(&keys(Network::Main, 0), 0));
    let [orchard, Receiver::Sapling(raw), _] = &own[..] else { panic!("it has three items") };
    let has_no_base = |d: &[u8; 11]| sapling::Diversifier(*d).g_d().is_none();
    let diversifier = (0..=u8::MAX).map(|byte| [byte; 11]).find(has_no_base).unwrap();
    let mut no_base = *raw;
    no_base[..11].copy_from_slice(&diversifier);
    // No field element, the identity, and a point of order 4.
    let bad_keys = [[0xff; 32], small(1), small(0)].map(|key| with_key(*raw, key));
    for raw in bad_keys.into_iter().chain([no_base]) {
        assert_refused(&ZcashAddress::from_sapling(NetworkType::Main, raw).encode(), "Sapling");
        assert_refused(&mainnet_address(Revision::R0, [Receiver::Sapling(raw)]), "Sapling");
        let both = [orchard.clone(), Receiver::Sapling(raw)];
        assert_refused(&mainnet_address(Revision::R0, both), "Sapling");
    }
}

#[test]
fn the_default_address_is_the_first_with_every_receiver() {
    let mut skipped = 0;
    for account in 0..8 {
        let keys = keys(Network::Main, account);
        let (index, address) = keys.find_address(0).unwrap();
        assert_eq!(index, u128::from(keys.sapling_full().unwrap().default_address().0));
        assert_eq!(address, full_address(&keys, 0));
        assert_eq!(keys.default_address().as_ref(), Ok(&address));
        assert_eq!(keys.find_address(index), Ok((index, address)));
        assert_eq!(keys.find_address(index + 1).unwrap().1, full_address(&keys, 1));

        let clue_only = keys.clue_only().unwrap();
        assert_eq!(clue_only.find_address(0), Ok((0, clue_only.address(0).unwrap())));
        skipped += index;
    }
    assert!(skipped > 0);
}

#[test]
fn a_search_ends_at_the_last_index() {
    const LAST: u128 = (1 << 88) - 1;
    let ends_bare = |keys: &Keys| receivers(&keys.address(LAST).unwrap()).len() == 2;
    let keys = (0..).map(|account| keys(Network::Main, account)).find(ends_bare).unwrap();
    assert_fails(keys.find_address(LAST), InvalidArgument, "start lower");
    assert_fails(keys.find_address(LAST + 1), InvalidArgument, "2^88");
}
