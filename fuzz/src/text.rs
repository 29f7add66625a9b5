//! Addresses, payment URIs and viewing keys.

use zcash_address::unified::{self, Container, Encoding, Fvk, Ivk, Receiver, Revision, Uitem};
use zcash_omr::{Address, Error, Keys, Network, PaymentRequest};
use zcash_protocol::consensus::NetworkType::Regtest;

use crate::{
    fixtures::{KEYS, vectors},
    tagged,
};

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let address = KEYS.address(0).unwrap();
    let plain = address.without_clue_key();
    let uri = format!(
        "zcash:{plain}?amount=0.5&memo=aGk&label=a%20b&x=1\
         &address.1=tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV&amount.1=1&message.1=m"
    );
    let clue_only = format!("zcash:{}?memo=aGk", vectors("clueOnlyAddresses", "address")[2]);
    let texts = [address.to_string(), plain.to_string().to_uppercase(), uri, clue_only];
    let texts = texts.into_iter().chain(vectors("addresses", "viewingKey"));
    let items = unified::Address::decode(&plain.to_string()).unwrap().2.items();
    let Some(Receiver::Orchard(receiver)) = items.first() else { panic!("Orchard comes first") };
    let with_item = [&receiver[..], &address.clue_key().unwrap().to_bytes()].concat();
    let wrapped = tagged(5, [&[0x80], &with_item[..]].concat());
    let structured = [
        tagged(1, with_item),
        wrapped,
        tagged(2, [1; 96]),
        tagged(2, [0; 128]),
        tagged(3, [1; 64]),
    ];
    texts.map(|text| tagged(0, text)).chain(structured).collect()
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((tag, bytes)) = input.split_first() else { return };
    let text = match tag % 4 {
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
    };
    text.iter().for_each(|text| read(text));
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
    checked(Keys::from_viewing_key(text)).map(|keys| checked(keys.address(0)));
    checked(text.parse::<Network>());
}

/// An error is one short line, whatever the text was.
fn checked<T>(result: Result<T, Error>) -> Option<T> {
    let message = result.as_ref().err().map(Error::to_string).unwrap_or_default();
    assert!(message.len() < 300 && !message.contains(char::is_control), "{message}");
    result.ok()
}
