//! Addresses, payment URIs, viewing keys and seeds.

use zcash_address::unified::{
    self, Container, Encoding, Fvk, Ivk, MetadataItem, Receiver, Revision, Uitem,
};
use zcash_address::{ToAddress, ZcashAddress};
use zcash_omr::{
    Address, Error, Expiry, Keys, Network, PaymentRequest, ViewingKeyKind, check_seed,
};
use zcash_protocol::consensus::NetworkType::Regtest;

use crate::{
    fixtures::{KEYS, vectors},
    tagged,
};

const RECEIVERS: u8 = 8;
const LABEL: u8 = 9;
const EXPIRY: u8 = 10;
const SEED: u8 = 11;

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let address = KEYS.default_address().unwrap();
    let plain = address.without_clue_key();
    let uri = format!(
        "zcash:{plain}?amount=0.5&memo=aGk&label=a%20b&x=1\
         &address.1=tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV&amount.1=1&message.1=m"
    );
    let clue_only = format!("zcash:{}?memo=aGk", vectors("clueOnlyAddresses", "address")[2]);
    let texts = [address.to_string(), plain.to_string().to_uppercase(), uri, clue_only];
    let texts = texts.into_iter().chain(vectors("addresses", "viewingKey"));
    let items = unified::Address::decode(&plain.to_string()).unwrap().2.items();
    let [Receiver::Orchard(receiver), Receiver::Sapling(sapling)] = &items[..] else {
        panic!("it has both receivers")
    };
    let with_item = [&receiver[..], &address.clue_key().unwrap().to_bytes()].concat();
    let wrapped = tagged(5, [&[0x80], &with_item[..]].concat());
    let structured = [
        tagged(1, with_item),
        wrapped,
        tagged(2, [1; 96]),
        tagged(2, [0; 128]),
        tagged(3, [1; 64]),
        tagged(RECEIVERS, [*receiver, *sapling].concat()),
        tagged(LABEL, "100%25%20%C3%a9"),
        tagged(EXPIRY, [1; 12]),
        tagged(SEED, ["zoo"; 12].join(" ")),
        tagged(SEED, format!("text-seed:{}", "07".repeat(32))),
    ];
    texts.map(|text| tagged(0, text)).chain(structured).collect()
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((tag, bytes)) = input.split_first() else { return };
    match tag % 12 {
        RECEIVERS => receivers(bytes),
        LABEL => label(bytes),
        EXPIRY => expiry(bytes),
        SEED => seed(bytes),
        tag => as_text(tag, bytes).iter().for_each(|text| read(text)),
    }
}

/// The bytes as text, or inside an address or a viewing key whose checksum is right.
fn as_text(tag: u8, bytes: &[u8]) -> Option<String> {
    match tag % 4 {
        0 => Some(String::from_utf8_lossy(bytes).into_owned()),
        1 if tag & 4 != 0 => {
            let item = Uitem::Data(Receiver::Unknown { typecode: 0xfffa, data: bytes.to_vec() });
            let address = unified::Address::try_from_items(Revision::R0, vec![item]);
            address.ok().map(|address| address.encode(&Regtest))
        }
        1 => bytes.split_first_chunk().and_then(|(receiver, item)| {
            let item = Receiver::Unknown { typecode: 0xfffa, data: item.to_vec() };
            let items = [Receiver::Orchard(*receiver), item].map(Uitem::Data).into();
            Some(unified::Address::try_from_items(Revision::R0, items).ok()?.encode(&Regtest))
        }),
        2 => (bytes.try_into().map(Fvk::Orchard).or(bytes.try_into().map(Fvk::Sapling)).ok())
            .and_then(|key| {
                unified::Ufvk::try_from_items(Revision::R0, vec![Uitem::Data(key)]).ok()
            })
            .map(|key| key.encode(&Regtest)),
        _ => (bytes.try_into().map(if tag & 4 == 0 { Ivk::Orchard } else { Ivk::Sapling }).ok())
            .and_then(|key| {
                unified::Uivk::try_from_items(Revision::R0, vec![Uitem::Data(key)]).ok()
            })
            .map(|key| key.encode(&Regtest)),
    }
}

/// An address is read if, and only if, a builder would take each of its receivers.
fn receivers(bytes: &[u8]) {
    let ([orchard, sapling, ..], _) = bytes.as_chunks::<43>() else { return };
    let has_orchard = bool::from(orchard::Address::from_raw_address_bytes(orchard).is_some());
    let has_sapling = sapling::PaymentAddress::from_bytes(sapling).is_some();
    let encode = |items: &[Receiver]| {
        let items = items.iter().cloned().map(Uitem::Data).collect();
        unified::Address::try_from_items(Revision::R0, items).unwrap().encode(&Regtest)
    };
    let both = [Receiver::Orchard(*orchard), Receiver::Sapling(*sapling)];
    for (text, is_valid) in [
        (encode(&both[..1]), has_orchard),
        (encode(&both), has_orchard && has_sapling),
        (ZcashAddress::from_sapling(Regtest, *sapling).encode(), has_sapling),
    ] {
        assert_eq!(checked(text.parse::<Address>()).is_some(), is_valid, "{text}");
        assert_eq!(PaymentRequest::parse(&format!("zcash:{text}")).is_ok(), is_valid, "{text}");
    }
}

/// A label is read if, and only if, it is ZIP 321's `*qchar` and decodes to UTF-8.
fn label(bytes: &[u8]) {
    let value = String::from_utf8_lossy(&bytes[..bytes.len().min(1000)]).replace('&', "");
    let uri = format!("zcash:tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV?label={value}&amount=1");
    let request = checked(PaymentRequest::parse(&uri));
    let label = request.map(|request| request.payments()[0].label.clone().unwrap());
    assert_eq!(label, decode_qchars(value.as_bytes()), "{value}");
}

fn decode_qchars(mut rest: &[u8]) -> Option<String> {
    let mut decoded = Vec::new();
    loop {
        rest = match rest {
            [] => return String::from_utf8(decoded).ok(),
            [b'%', high, low, rest @ ..] => {
                decoded.extend(hex::decode([*high, *low]).ok()?);
                rest
            }
            [c, rest @ ..] if c.is_ascii_graphic() && !b"\"#%&/<=>?[\\]^`{|}".contains(c) => {
                decoded.push(*c);
                rest
            }
            _ => return None,
        };
    }
}

/// A viewing key's expiry reaches its incoming key, and each form of that key's address.
fn expiry(bytes: &[u8]) {
    let expiry = Expiry {
        height: bytes.first_chunk().copied().map(u32::from_le_bytes),
        time: bytes.split_last_chunk().map(|(_, time)| u64::from_le_bytes(*time)),
    };
    let (.., key) =
        unified::Ufvk::decode(&KEYS.viewing_key(ViewingKeyKind::Full).unwrap()).unwrap();
    let mut items = key.items_as_parsed().to_vec();
    items.extend(expiry.height.map(MetadataItem::ExpiryHeight).map(Uitem::Metadata));
    items.extend(expiry.time.map(MetadataItem::ExpiryTime).map(Uitem::Metadata));
    let full = unified::Ufvk::try_from_items(Revision::R2, items).unwrap().encode(&Regtest);
    let incoming = Keys::from_viewing_key(&full).unwrap().viewing_key(ViewingKeyKind::Incoming);
    let keys = Keys::from_viewing_key(&incoming.unwrap()).unwrap();
    let address: Address = keys.default_address().unwrap().to_string().parse().unwrap();
    assert_eq!([address.expiry(), address.without_clue_key().expiry()], [expiry; 2]);
    assert_eq!(keys.add_clue_key(&KEYS.default_address().unwrap()), Ok(address));
}

/// Every seed that ZIP 32 allows can be opened, one of 32 bytes as it is, and none as its hex.
fn seed(bytes: &[u8]) {
    let read = checked(check_seed(bytes));
    if !(32..=252).contains(&bytes.len()) {
        assert!(read.is_none_or(|seed| (32..=252).contains(&seed.len())));
        return;
    }
    if read != Some(bytes) {
        assert!(bytes.len() > 32 && str::from_utf8(bytes).is_ok());
        assert_eq!(check_seed(&[b"text-seed:", bytes].concat()), Ok(bytes));
    }
    assert!(check_seed(hex::encode(bytes).as_bytes()).is_err());
}

fn read(text: &str) {
    if let Some(address) = checked(text.parse::<Address>()) {
        assert_eq!(address.to_string().parse().as_ref(), Ok(&address));
        assert_eq!(address.without_clue_key().is_clue_only(), address.is_clue_only());
        assert_eq!(address.receiving_address().without_clue_key().clue_key(), None);
        checked(KEYS.add_clue_key(&address));
    }
    if let Some(request) = checked(PaymentRequest::parse(text)) {
        // Percent-encoding can take a URI over the size limit.
        if let Some(again) = checked(PaymentRequest::parse(&request.to_uri())) {
            assert_eq!(again.payments(), request.payments());
        } else {
            assert!(request.to_uri().len() > 64 * 1024);
        }
    }
    if let Some(keys) = checked(Keys::from_viewing_key(text)) {
        let (index, address) = keys.find_address(0).unwrap();
        assert_eq!(keys.address(index), address.to_string().parse());
    }
    checked(text.parse::<Network>());
}

/// An error is one short line, whatever the text was.
fn checked<T>(result: Result<T, Error>) -> Option<T> {
    let message = result.as_ref().err().map(Error::to_string).unwrap_or_default();
    assert!(message.len() < 300 && !message.contains(char::is_control), "{message}");
    result.ok()
}
