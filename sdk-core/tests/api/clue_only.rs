use zcash_address::unified::{Receiver, Revision};
use zcash_omr::{Address, ErrorCode::*, Keys, Memo, Network, PaymentRequest, RequestedPayment};

use crate::{assert_fails, full_address, keys, mainnet_address, receivers};

fn clue_only(account: u32) -> Keys {
    keys(Network::Main, account).clue_only().unwrap()
}

#[test]
fn the_bare_address_comes_only_from_receiving_address() {
    let (address, ordinary) =
        (clue_only(0).address(5).unwrap(), keys(Network::Main, 0).address(5).unwrap());
    let read: Address = address.to_string().to_uppercase().parse().unwrap();
    assert!(read.is_clue_only() && !ordinary.is_clue_only());
    assert_eq!(read.clue_key(), ordinary.clue_key());
    assert_eq!(read.without_clue_key(), address);
    assert_eq!(receivers(&read.receiving_address()), receivers(&ordinary)[..1]);
    assert_eq!(ordinary.receiving_address(), ordinary);
}

#[test]
fn a_damaged_or_mixed_item_is_a_foreign_one() {
    let [Receiver::Unknown { data: item, .. }] = &receivers(&clue_only(0).address(0).unwrap())[..]
    else {
        panic!("the address has no receiver beside its item")
    };
    let with = |revision, data: &[u8], other: Option<Receiver>| {
        let item = Receiver::Unknown { typecode: 0xfffa, data: data.to_vec() };
        mainnet_address(revision, other.into_iter().chain([item]))
    };
    let edited = |range: std::ops::Range<usize>, byte| {
        let mut item = item.clone();
        item[range].fill(byte);
        with(Revision::R0, &item, None)
    };
    let stranger = receivers(&keys(Network::Main, 1).address(0).unwrap()).remove(0);
    for text in [
        edited(0..1, 0x81),
        // Another suite, and an unreduced coefficient.
        edited(44..45, 2),
        edited(100..103, 0xff),
        with(Revision::R0, &item[..item.len() - 1], None),
        with(Revision::R0, &[&item[..], &[0]].concat(), None),
        with(Revision::R2, item, None),
        with(Revision::R0, item, Some(stranger)),
        with(Revision::R0, item, Some(Receiver::P2pkh([5; 20]))),
    ] {
        let address: Address = text.parse().unwrap();
        assert_eq!((address.is_clue_only(), address.clue_key()), (false, None));
        assert_eq!(address.receiving_address().to_string(), text);
    }
}

#[test]
fn a_clue_only_account_gives_out_no_ordinary_address() {
    let (account, ordinary) = (clue_only(0), keys(Network::Main, 0));
    let address = account.address(3).unwrap();
    assert_eq!(account.add_clue_key(&address.receiving_address()).as_ref(), Ok(&address));
    let full = full_address(&ordinary, 0);
    let sapling = mainnet_address(Revision::R0, [receivers(&full).remove(1)]).parse().unwrap();
    for own in [full.without_clue_key(), full, sapling] {
        assert_fails(account.add_clue_key(&own), InvalidAddress, "can miss payments");
    }
    for keys in [account, ordinary] {
        assert_eq!(keys.add_clue_key(&address).as_ref(), Ok(&address));
        assert_fails(
            keys.add_clue_key(&clue_only(1).address(3).unwrap()),
            ForeignAddress,
            "Orchard",
        );
    }
}

#[test]
fn a_uri_keeps_clue_only_addresses_and_their_memos() {
    let address = clue_only(0).address(0).unwrap();
    let bare = address.receiving_address();
    for (uri, are_clue_only) in [
        (format!("zcash:{address}"), &[true][..]),
        (format!("zcash:{address}?amount=0&memo=aGk&label={bare}&my-address={bare}"), &[true]),
        (format!("zcash:?address.3={address}&memo.3=aGk"), &[true]),
        (format!("zcash:?address={address}&address.1={bare}"), &[true, false]),
        (
            format!("zcash:?address={bare}&address.1={address}&memo.1=aGk&address.11={address}"),
            &[false, true, true],
        ),
    ] {
        let request = PaymentRequest::parse(&uri).unwrap();
        assert_eq!(request.to_uri(), uri);
        let payments = request.payments();
        assert_eq!(
            Vec::from_iter(payments.iter().map(|p| p.address.is_clue_only())),
            are_clue_only
        );
        assert_eq!(PaymentRequest::new(payments).unwrap().payments(), payments);
    }
    let mut payment = RequestedPayment::new(address.clone());
    payment.memo = Some(Memo::from_text("hi").unwrap());
    assert_eq!(
        PaymentRequest::new(&[payment]).unwrap().to_uri(),
        format!("zcash:{address}?memo=aGk")
    );
}
