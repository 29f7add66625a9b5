use zcash_address::unified::{
    self, Container, Encoding,
    MetadataItem::{self, ExpiryHeight, ExpiryTime},
    Revision, Ufvk, Uitem, Uivk,
};
use zcash_omr::{Address, ErrorCode::InvalidKey, Expiry, Keys, Network, ViewingKeyKind};
use zcash_protocol::consensus::NetworkType::Main;

use crate::{assert_fails, keys, receivers};

const HEIGHT: u32 = 5_000_000;
const TIME: u64 = 2_000_000_000;

/// The address or key in Revision 2, with this metadata.
macro_rules! with {
    ($kind:ty, $text:expr, $metadata:expr) => {{
        let mut items = <$kind>::decode($text).unwrap().2.items_as_parsed().to_vec();
        items.extend($metadata.iter().cloned().map(Uitem::Metadata));
        <$kind>::try_from_items(Revision::R2, items).unwrap().encode(&Main)
    }};
}

/// The account's full and incoming viewing keys.
fn viewing_keys(metadata: &[MetadataItem]) -> [String; 2] {
    let key = |kind| keys(Network::Main, 0).viewing_key(kind).unwrap();
    [
        with!(Ufvk, &key(ViewingKeyKind::Full), metadata),
        with!(Uivk, &key(ViewingKeyKind::Incoming), metadata),
    ]
}

fn address_with(address: &Address, metadata: &[MetadataItem]) -> Address {
    with!(unified::Address, &address.to_string(), metadata).parse().unwrap()
}

#[test]
fn a_viewing_keys_expiry_is_in_all_that_derives_from_it() {
    let lasting = keys(Network::Main, 0).default_address().unwrap();
    assert_eq!(lasting.expiry(), Expiry::default());
    for (metadata, height, time) in [
        (&[ExpiryHeight(HEIGHT)][..], Some(HEIGHT), None),
        (&[ExpiryTime(TIME)], None, Some(TIME)),
        (&[ExpiryHeight(HEIGHT), ExpiryTime(TIME)], Some(HEIGHT), Some(TIME)),
    ] {
        let [full, incoming] = viewing_keys(metadata);
        let exported = Keys::from_viewing_key(&full).unwrap().viewing_key(ViewingKeyKind::Full);
        assert_eq!(*exported.unwrap(), full);
        for text in [&full, &incoming] {
            let keys = Keys::from_viewing_key(text).unwrap();
            assert_eq!(*keys.viewing_key(ViewingKeyKind::Incoming).unwrap(), incoming);

            let address = keys.default_address().unwrap();
            assert_eq!(address, address_with(&lasting, metadata));
            assert_eq!(address.expiry(), Expiry { height, time });
            let plain = address.without_clue_key();
            assert_eq!(plain, address_with(&lasting.without_clue_key(), metadata));
            assert_eq!(keys.add_clue_key(&plain), Ok(address));
        }
    }
}

#[test]
fn an_extended_address_has_the_earlier_of_each_limit() {
    let (lasting, [full, _]) =
        (keys(Network::Main, 0), viewing_keys(&[ExpiryHeight(HEIGHT), ExpiryTime(TIME)]));
    let (expiring, own) = (Keys::from_viewing_key(&full).unwrap(), lasting.address(0).unwrap());
    let plain = own.without_clue_key();
    assert_eq!(expiring.add_clue_key(&plain), expiring.address(0));

    let given = address_with(&plain, &[ExpiryHeight(HEIGHT - 1), ExpiryTime(TIME + 1)]);
    assert_eq!(lasting.add_clue_key(&given).unwrap().expiry(), given.expiry());
    let extended = expiring.add_clue_key(&given).unwrap();
    assert_eq!(extended.expiry(), Expiry { height: Some(HEIGHT - 1), time: Some(TIME) });
    assert_eq!(receivers(&extended), receivers(&own));
}

#[test]
fn metadata_that_is_not_known_is_dropped() {
    let [full, _] = viewing_keys(&[MetadataItem::Unknown { typecode: 0xc0, data: vec![1] }]);
    let address = Keys::from_viewing_key(&full).unwrap().address(0);
    assert_eq!(address, keys(Network::Main, 0).address(0));
}

#[test]
fn a_key_that_expires_gives_no_clue_only_address() {
    let [full, _] = viewing_keys(&[ExpiryHeight(HEIGHT)]);
    let expiring = Keys::from_viewing_key(&full).unwrap().clue_only().unwrap();
    let bare = keys(Network::Main, 0).clue_only().unwrap().address(0).unwrap().receiving_address();
    assert_fails(expiring.default_address(), InvalidKey, "expiry");
    assert_fails(expiring.add_clue_key(&bare), InvalidKey, "expiry");
}
