use zcash_address::unified::{Encoding, Fvk, Ivk, Receiver, Revision, Ufvk, Uitem, Uivk};
use zcash_omr::{Address, ErrorCode::*, Keys, Network, ViewingKeyKind};
use zcash_protocol::consensus::NetworkType;
use zip32::{ChildIndex, Scope};

use crate::{assert_fails, full_address, keys, mainnet_address, receivers};

fn full_keys() -> (orchard::keys::FullViewingKey, sapling::zip32::DiversifiableFullViewingKey) {
    let orchard =
        orchard::keys::SpendingKey::from_zip32_seed(&[7; 32], 133, zip32::AccountId::ZERO).unwrap();
    let master = sapling::zip32::ExtendedSpendingKey::master(&[7; 32]).unwrap();
    let sapling = sapling::zip32::ExtendedSpendingKey::from_path(
        &master,
        &[32, 133, 0].map(ChildIndex::hardened),
    );
    ((&orchard).into(), sapling.unwrap().to_diversifiable_full_viewing_key())
}

fn ufvk(revision: Revision, items: &[Fvk]) -> String {
    Ufvk::try_from_items(revision, items.iter().cloned().map(Uitem::Data).collect())
        .unwrap()
        .encode(&NetworkType::Main)
}

fn uivk(revision: Revision, items: &[Ivk]) -> String {
    Uivk::try_from_items(revision, items.iter().cloned().map(Uitem::Data).collect())
        .unwrap()
        .encode(&NetworkType::Main)
}

#[test]
fn a_seed_its_ufvk_and_its_uivk_give_the_same_addresses() {
    let (orchard, sapling) = full_keys();
    let full = [Fvk::Orchard(orchard.to_bytes()), Fvk::Sapling(sapling.to_bytes())];
    let incoming = [
        Ivk::Orchard(orchard.to_ivk(Scope::External).to_bytes()),
        Ivk::Sapling(sapling.to_external_ivk().to_bytes()),
    ];
    let expected = full_address(&keys(Network::Main, 0), 0);
    for revision in [Revision::R0, Revision::R2] {
        for text in [
            ufvk(revision, &full),
            uivk(revision, &incoming),
            format!("\u{feff}{}\r\n", ufvk(revision, &full).to_uppercase()),
        ] {
            assert_eq!(full_address(&Keys::from_viewing_key(&text).unwrap(), 0), expected);
        }
    }

    let viewing_key = |keys: &Keys, kind| keys.viewing_key(kind).map(|key| key.to_string());
    let (own, text) = (keys(Network::Main, 0), uivk(Revision::R0, &incoming));
    assert_eq!(viewing_key(&own, ViewingKeyKind::Full), Ok(ufvk(Revision::R0, &full)));
    assert_eq!(viewing_key(&own, ViewingKeyKind::Incoming), Ok(text.clone()));
    let watching = Keys::from_viewing_key(&text).unwrap();
    assert_fails(viewing_key(&watching, ViewingKeyKind::Full), InvalidKey, "incoming");

    let clue_key =
        |keys: &Keys, index| keys.address(index).ok().map(|address| address.clue_key().cloned());
    let [orchard_only, sapling_only] =
        [0, 1].map(|i| Keys::from_viewing_key(&ufvk(Revision::R0, &full[i..=i])).unwrap());
    assert_eq!(orchard_only.find_address(0).unwrap().0, 0);
    assert_eq!(sapling_only.find_address(0).unwrap().0, own.find_address(0).unwrap().0);
    for index in 0..8 {
        assert_eq!(clue_key(&orchard_only, index), clue_key(&keys(Network::Main, 0), index));
        assert_ne!(clue_key(&sapling_only, index), clue_key(&orchard_only, index));
    }
}

#[test]
fn bad_keys_are_named() {
    let good = ufvk(Revision::R0, &[Fvk::Orchard(full_keys().0.to_bytes())]);
    assert_fails(Keys::from_seed(&[1; 31], Network::Main, 0), InvalidKey, "32 to 252");
    assert_fails(Keys::from_seed(&[1; 253], Network::Main, 0), InvalidKey, "32 to 252");
    assert_fails(Keys::from_seed(&[1; 32], Network::Main, 1 << 31), InvalidArgument, "2^31");
    assert_fails(keys(Network::Main, 0).address(1 << 88), InvalidArgument, "2^88");
    assert_fails(Keys::from_viewing_key(&good[..good.len() - 3]), InvalidKey, "checksum");
    assert_fails(Keys::from_viewing_key(&good.replacen('u', "U", 1)), InvalidKey, "mixed case");
    assert_fails(Keys::from_viewing_key("hello"), InvalidKey, "not a unified viewing key");
    assert_fails(
        Keys::from_viewing_key(&ufvk(Revision::R0, &[Fvk::Orchard([0xff; 96])])),
        InvalidKey,
        "invalid",
    );
    assert_fails(
        Keys::from_viewing_key(&ufvk(Revision::R0, &[Fvk::Sapling([0xff; 128])])),
        InvalidKey,
        "invalid",
    );
    assert_fails(
        Keys::from_viewing_key(&uivk(Revision::R0, &[Ivk::Orchard([0xff; 64])])),
        InvalidKey,
        "invalid",
    );
    assert_fails(
        Keys::from_viewing_key(&uivk(Revision::R0, &[Ivk::Sapling([0xff; 64])])),
        InvalidKey,
        "invalid",
    );
    // With a key of zero, every receiver would be the identity.
    for zero in [
        uivk(Revision::R0, &[Ivk::Orchard([0; 64])]),
        uivk(Revision::R0, &[Ivk::Sapling([0; 64])]),
        ufvk(Revision::R0, &[Fvk::Orchard([0; 96])]),
        ufvk(Revision::R0, &[Fvk::Sapling([0; 128])]),
    ] {
        assert_fails(Keys::from_viewing_key(&zero), InvalidKey, "invalid");
    }
    assert_fails(good.parse::<Address>(), NotZcash, "viewing key");
    assert_eq!(format!("{:?}", keys(Network::Main, 0)), "Keys { network: Main, .. }");
}

#[test]
fn adding_a_key_keeps_every_item_and_is_idempotent() {
    let keys = keys(Network::Main, 0);
    let own = full_address(&keys, 0);
    let extra =
        [Receiver::P2pkh([5; 20]), Receiver::Unknown { typecode: 0x42, data: vec![1, 2, 3] }];
    for revision in [Revision::R0, Revision::R2] {
        let plain = mainnet_address(
            revision,
            receivers(&own.without_clue_key()).into_iter().chain(extra.clone()),
        );
        let extended = keys.add_clue_key(&plain.parse().unwrap()).unwrap();
        assert_eq!(extended.clue_key(), own.clue_key());
        assert_eq!(extended.without_clue_key().to_string(), plain);
        assert_eq!(keys.add_clue_key(&extended.to_string().parse().unwrap()), Ok(extended));
    }
    assert_eq!(own.clue_key().unwrap().to_bytes().len(), 609);
}

#[test]
fn only_the_accounts_own_receivers_get_a_key() {
    let keys = keys(Network::Main, 0);
    let [first, second] = [0, 1].map(|nth| receivers(&full_address(&keys, nth)));
    let stranger = receivers(&full_address(&crate::keys(Network::Main, 1), 0));
    let change =
        Receiver::Orchard(full_keys().0.address_at(0u32, Scope::Internal).to_raw_address_bytes());
    let add = |receivers: &[&Receiver]| {
        keys.add_clue_key(
            &mainnet_address(Revision::R2, receivers.iter().copied().cloned()).parse()?,
        )
    };
    assert_fails(add(&[&stranger[0], &first[1]]), ForeignAddress, "Orchard");
    assert_fails(add(&[&first[0], &stranger[1]]), ForeignAddress, "Sapling");
    assert_fails(add(&[&change]), ForeignAddress, "Orchard");
    assert_fails(add(&[&first[0], &second[1]]), InvalidAddress, "diversifier indices");
    assert_fails(add(&[&first[0], &second[2]]), InvalidAddress, "another item");
    assert_fails(
        add(&[&Receiver::P2pkh([5; 20]), &Receiver::Unknown { typecode: 9, data: vec![0; 40] }]),
        InvalidAddress,
        "no shielded",
    );
    assert_fails(
        keys.add_clue_key(&crate::keys(Network::Test, 0).address(0).unwrap()),
        WrongNetwork,
        "test",
    );
}

#[test]
fn addresses_share_a_key_only_if_they_share_a_receiver() {
    let keys = keys(Network::Main, 0);
    let full = full_address(&keys, 0);
    let [orchard, sapling, item] = &receivers(&full)[..] else { panic!("it has three items") };
    let add = |keys: &Keys, receivers: &[&Receiver]| {
        let address = mainnet_address(Revision::R0, receivers.iter().copied().cloned());
        keys.add_clue_key(&address.parse().unwrap()).unwrap()
    };
    assert_eq!(add(&keys, &[orchard]).clue_key(), full.clue_key());
    let alone = add(&keys, &[sapling]);
    assert_ne!(alone.clue_key(), full.clue_key());
    assert_eq!(add(&keys, &[sapling, &Receiver::P2pkh([5; 20])]).clue_key(), alone.clue_key());
    assert_eq!(keys.add_clue_key(&alone).as_ref(), Ok(&alone));
    // One that is out with the key of its index keeps that.
    assert_eq!(add(&keys, &[sapling, item]).clue_key(), full.clue_key());

    // Two viewing keys with one Orchard part have one clue secret, and other Sapling receivers.
    let (ours, own_sapling) = full_keys();
    let other = sapling::zip32::ExtendedSpendingKey::master(&[8; 32]).unwrap();
    let saplings = [own_sapling, other.to_diversifiable_full_viewing_key()];
    let index = (0u32..).find(|&i| saplings.iter().all(|key| key.address(i.into()).is_some()));
    let [first, second] = saplings.map(|key| {
        let items = [Fvk::Orchard(ours.to_bytes()), Fvk::Sapling(key.to_bytes())];
        let receiver = key.address(index.unwrap().into()).unwrap().to_bytes();
        add(
            &Keys::from_viewing_key(&ufvk(Revision::R0, &items)).unwrap(),
            &[&Receiver::Sapling(receiver)],
        )
    });
    assert_ne!(first.clue_key(), second.clue_key());
}

#[test]
fn only_keys_with_an_orchard_part_can_be_clue_only_or_tag_change() {
    let (orchard, sapling) = full_keys();
    let read = |text: String| Keys::from_viewing_key(&text).unwrap();
    let sapling_only = read(ufvk(Revision::R0, &[Fvk::Sapling(sapling.to_bytes())]));
    let incoming = Ivk::Orchard(orchard.to_ivk(Scope::External).to_bytes());
    for keys in [&sapling_only, &read(uivk(Revision::R0, &[incoming]))] {
        assert_fails(zcash_omr::tag_change(&[], keys), InvalidKey, "full viewing key");
    }
    assert_fails(sapling_only.clue_only(), InvalidKey, "Orchard");
}

#[test]
fn an_accounts_addresses_have_unrelated_keys() {
    let item =
        |network, index| keys(network, 0).address(index).unwrap().clue_key().unwrap().to_bytes();
    let items = [
        item(Network::Test, 0),
        item(Network::Test, 1),
        item(Network::Test, 1 << 80),
        item(Network::Regtest, 0),
    ];
    for (i, first) in items.iter().enumerate() {
        for second in &items[..i] {
            assert_ne!(first[1..33], second[1..33]);
            // With a shared α the difference of the βs would be small. A uniform one averages 127.
            let differences = omr_ring::bits::unpack(&first[33..], 9)
                .zip(omr_ring::bits::unpack(&second[33..], 9));
            let mean =
                differences.map(|(a, b)| a.abs_diff(b).min(509 - a.abs_diff(b))).sum::<u32>() / 512;
            assert!((112..143).contains(&mean), "{mean}");
        }
    }
}

#[test]
fn every_kind_of_address_fits_a_directory_label() {
    use zcash_omr_protocol::directory::{LABEL_BYTES, from_label, to_label};

    let keys = crate::keys(Network::Regtest, 0);
    let unified = (0..4).map(|index| keys.address(index).unwrap());
    let clue_only = keys.clone().clue_only().unwrap().address(0).unwrap();
    let others = [keys.address(0).unwrap().without_clue_key(), clue_only];
    for address in unified.chain(others).chain("tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV".parse()) {
        let text = address.to_string();
        assert_eq!(from_label(&to_label(&text).unwrap()), Some(text));
    }
    assert_eq!(from_label(&[0xff; LABEL_BYTES]), None);
}
