use zcash_address::unified::{self, Container, Encoding, Receiver, Revision, Uitem};
use zcash_keys::keys::UnifiedSpendingKey;
use zcash_omr::{Address, Carrier::*, ErrorCode, Keys, Pool, SyncOptions, Wallet};
use zcash_omr_detector::SourceConfig;
use zcash_omr_tests::*;
use zcash_primitives::transaction::Transaction;
use zcash_protocol::consensus::NetworkType;

use crate::{contents, take_events};

fn items(address: &Address) -> Vec<Receiver> {
    unified::Address::decode(&address.to_string()).unwrap().2.items()
}

fn address_of(items: &[&Receiver]) -> Address {
    let address = unified::Address::try_from_items(
        Revision::R0,
        items.iter().map(|&item| Uitem::Data(item.clone())).collect(),
    );
    address.unwrap().encode(&NetworkType::Regtest).parse().unwrap()
}

fn sapling_address(keys: &Keys) -> Address {
    let items = (0..)
        .map(|index| items(&keys.address(index).unwrap()))
        .find(|items| items.len() == 3)
        .unwrap();
    address_of(&[&items[1], &items[2]])
}

/// A payment by OP_RETURN, with its script changed by `edit`.
fn edited_payment(address: &Address, amount: u64, edit: impl FnOnce(&mut [u8])) -> Transaction {
    let mut bytes = Vec::new();
    pay(Some(OpReturn), &[(address, amount)]).write(&mut bytes).unwrap();
    let start = bytes.windows(6).position(|bytes| bytes == b"\x6a\x05ZOMR").unwrap();
    edit(&mut bytes[start..start + 609]);
    Transaction::read(&bytes[..], zcash_protocol::consensus::BranchId::Nu7).unwrap()
}

#[test]
fn both_carriers_reach_both_pools_and_several_recipients() {
    let world = World::default();
    let (ironwood, sapling, other) = (
        account(1).address(1 << 70).unwrap(),
        sapling_address(&account(1)),
        account(2).address(0).unwrap(),
    );
    world.chain.mine_synthetic(300);
    world.chain.mine(vec![pay(Some(OpReturn), &[(&ironwood, 1), (&other, 2), (&sapling, 3)])]);
    world.chain.mine(vec![pay(
        Some(Shielded),
        &[(&sapling, 4), (&ironwood, 5), (&ironwood, 6), (&other, 7)],
    )]);
    let tip = world.chain.mine(vec![pay(None, &[(&ironwood, 8), (&sapling, 9)])]);

    let mut wallet = world.current().detect(account(1));
    assert_eq!((amounts(&wallet), wallet.detected_through()), (vec![1, 3, 4, 5, 6], Some(tip)));
    for payment in wallet.payments() {
        assert_eq!(payment.memo().text(), Some(&payment.amount().to_string()[..]));
        assert_eq!(payment.pool() == Pool::Sapling, [3, 4].contains(&payment.amount()));
        assert_eq!(payment.pool() == Pool::Ironwood, payment.address_index() == 1 << 70);
    }
    assert_eq!((take_events(&mut wallet).len(), wallet.events().len()), (5, 0));
    assert_eq!(amounts(&world.detector.detect(account(2))), [2, 7]);

    // Only trial decryption finds the payments without clues.
    let mut downloader = Wallet::new(account(1), 1);
    world.detector.sync(&mut downloader, SyncOptions::default());
    assert_eq!(contents(&downloader)[..5], contents(&wallet));
    assert_eq!(amounts(&downloader), [1, 3, 4, 5, 6, 8, 9]);

    let network = demo_chain::REGTEST;
    let ufvk = UnifiedSpendingKey::from_seed(&network, &[1; 32], Default::default())
        .unwrap()
        .to_unified_full_viewing_key();
    for text in [ufvk.encode(&network), ufvk.to_unified_incoming_viewing_key().encode(&network)] {
        assert_eq!(
            world.detector.detect(Keys::from_viewing_key(&text.unwrap()).unwrap()).payments(),
            wallet.payments()
        );
    }
}

#[test]
fn a_real_payment_with_any_other_clue_looks_exactly_like_no_match() {
    let world = World::default();
    let [address, sibling] = [0, 1].map(|index| account(1).address(index).unwrap());
    // One less or more in a's first coefficient still matches the digest.
    let altered = edited_payment(&address, 1, |script| script[12] ^= 1);
    let crossed = address_of(&[&items(&address)[0], items(&sibling).last().unwrap()]);
    world.chain.mine(vec![altered, pay(Some(Shielded), &[(&crossed, 2)])]);

    let mut options = oblivious();
    let [mut paid, mut unpaid] = [1, 2].map(|number| Wallet::new(account(number), 1));
    assert_eq!(world.current().sync(&mut paid, options), world.detector.sync(&mut unpaid, options));
    assert_eq!((paid.payments(), paid.events(), paid.gaps()), (vec![], vec![], vec![]));
    assert_eq!(paid.save().len(), unpaid.save().len());

    // Both rows did match, and both notes are real.
    (options.batch, paid) = (1, Wallet::new(account(1), 1));
    world.detector.sync(&mut paid, options);
    assert_eq!(take_events(&mut paid), ["overflow Some(1)"]);
    paid = Wallet::new(account(1), 1);
    world.detector.sync(&mut paid, SyncOptions::default());
    assert_eq!(amounts(&paid), [1, 2]);
}

#[test]
fn wildcards_and_foreign_scripts_neither_match_nor_stop_indexing() {
    let world = World::default();
    let (address, stranger) = (account(1).address(0).unwrap(), account(2).address(0).unwrap());
    let wildcard =
        |script: &mut [u8]| [12..308, 311..609].into_iter().for_each(|clue| script[clue].fill(0));
    let foreign = edited_payment(&stranger, 1, |script| script[1..].fill(0x4e));
    world.chain.mine(vec![
        edited_payment(&stranger, 1, wildcard),
        foreign,
        pay(Some(Shielded), &[(&address, 5)]),
    ]);

    let (mut wallet, mut options) = (Wallet::new(account(1), 1), oblivious());
    options.batch = 1;
    world.current().sync(&mut wallet, options);
    assert_eq!(take_events(&mut wallet), ["paid 5"]);
    // The blanked row keeps its number, beside three actions a transaction.
    assert_eq!(world.detector.status().rows, 10);
}

#[test]
fn a_detector_started_in_mid_chain_gives_the_same_positions() {
    let world = World::default();
    let (ironwood, sapling) = (account(1).address(0).unwrap(), sapling_address(&account(1)));
    world.chain.mine_synthetic(37);
    let start = 1 + world.chain.mine(vec![pay(Some(Shielded), &[(&ironwood, 1), (&sapling, 2)])]);
    world.chain.mine(vec![pay(Some(Shielded), &[(&ironwood, 3), (&sapling, 4)])]);
    let expected = world.current().detect(account(1)).payments().split_off(2);
    let scan = |detector: &Detector| {
        let mut wallet = Wallet::new(account(1), start);
        detector.sync(&mut wallet, tracking());
        (wallet.payments(), wallet.spendable_notes())
    };
    assert!(expected.iter().all(|payment| payment.position() >= 2));

    let folder = tempfile::tempdir().unwrap();
    let (blocks, tree_state) = (folder.path().to_owned(), folder.path().join("state.json"));
    let node = world.rpc();
    let state: serde_json::Value =
        node.call("z_gettreestate", serde_json::json!([(start - 1).to_string()])).unwrap();
    std::fs::write(&tree_state, format!("\u{feff}{state:#}")).unwrap();
    std::fs::write(
        blocks.join("z.hex"),
        hex::encode_upper(world.chain.raw_block(start).unwrap()) + "\r\n",
    )
    .unwrap();
    let sources = [
        world.detector.config.source.clone(),
        SourceConfig::Folder { blocks: blocks.clone(), tree_state },
    ];
    let detectors =
        sources.map(|source| Detector::start(source, |config| config.start_height = Some(start)));
    std::fs::write(blocks.join("a.bin"), world.chain.raw_block(world.chain.mine_empty(1)).unwrap())
        .unwrap();
    for detector in detectors {
        detector.catch_up(&world.chain);
        assert_eq!(detector.detect(account(1)).payments(), expected);
        assert_eq!(scan(&detector), scan(world.current()));
        let too_early =
            detector.sync_with(&mut Wallet::new(account(1), start - 1), oblivious(), |_, _| ());
        assert_eq!(too_early.unwrap_err().code(), ErrorCode::BirthdayTooEarly);
    }
}

#[test]
fn a_sync_resumes_from_the_state_saved_at_any_step() {
    let world = World::default();
    let address = account(1).address(0).unwrap();
    world.chain.mine(vec![pay(Some(Shielded), &[(&address, 1)])]);
    world.chain.mine_synthetic(700);
    world.chain.mine(vec![pay(Some(OpReturn), &[(&address, 2)])]);
    let mut download = SyncOptions::default();
    download.download_threshold = u64::MAX;
    for options in [oblivious(), download] {
        let options = options.with_page_sizes(400, 400, 400);
        let (mut wallet, mut saves) = (Wallet::new(account(1), 1), Vec::new());
        wallet.start_sync(options, &mut rand::rng()).unwrap();
        while let Some(request) = wallet.request() {
            let (status, body) = world.current().answer(request);
            wallet.respond(status, &body).unwrap();
            saves.push(wallet.save());
        }
        saves.dedup();
        assert!(saves.len() >= 3);
        for saved in saves {
            let mut resumed = Wallet::restore(account(1), &saved).unwrap();
            world.detector.sync(&mut resumed, options);
            assert_eq!(resumed.events(), wallet.events());
            assert_eq!(take_events(&mut resumed), ["paid 1", "paid 2"]);
        }
    }
}
