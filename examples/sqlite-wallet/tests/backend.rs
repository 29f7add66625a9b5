//! A stock `zcash_client_sqlite` wallet that has adopted the SDK. The ignored tests run with
//! `npm run test:backend`.

use std::process::Command;

use demo_chain::unproved;
use pczt::Pczt;
use pczt::roles::redactor::{Redactor, orchard::OrchardRedactor};
use sqlite_wallet::{
    merge::{Standing, merge},
    send::stock_strategy,
    store::Store,
};
use tempfile::TempDir;
use zcash_client_backend::fees::{
    DustOutputPolicy, SplitPolicy, StandardFeeRule, standard::MultiOutputChangeStrategy,
};
use zcash_client_backend::{util::SystemClock, wallet::OvkPolicy};
use zcash_omr::client_backend::{ClueStrategy, create_pczt_with_clues};
use zcash_omr::{
    Address, AttachOptions, Carrier, ErrorCode, Memo, PaymentRequest, attach_clues, tag_change,
};
use zcash_omr_net::Node;
use zcash_omr_stock::regtest::{
    SENDER, binaries, catch_up, funded_node, recording_detector, zebra::Settings,
};
use zcash_omr_tests::{World, account, amounts, oblivious, pay, spending::*, tracking};
use zcash_primitives::transaction::Transaction;
use zcash_protocol::{ShieldedPool, value::Zatoshis};
use zip321::TransactionRequest;

const RECIPIENT: u8 = 2;

fn node_of(world: &World) -> Node {
    Node::new(&world.node.url(), None).unwrap()
}

fn stock_wallet(number: u8, birthday: u32, node: &Node) -> (Store, TempDir) {
    let folder = TempDir::new().unwrap();
    (
        Store::open(&folder.path().join("wallet.sqlite"), &[number; 32], birthday, node).unwrap(),
        folder,
    )
}

fn uri(payments: &[(&Address, u64)]) -> String {
    let parts = payments.iter().enumerate().map(|(index, (to, amount))| {
        let i = if index == 0 { String::new() } else { format!(".{index}") };
        format!("address{i}={to}&amount{i}=0.{amount:08}")
    });
    format!("zcash:?{}", parts.collect::<Vec<_>>().join("&"))
}

fn request(payments: &[(&Address, u64)]) -> PaymentRequest {
    PaymentRequest::parse(&uri(payments)).unwrap()
}

/// The PCZT as it was before the IO Finalizer.
fn reopened(pczt: &Pczt) -> Vec<u8> {
    let reopen = |mut bundle: OrchardRedactor| {
        bundle.clear_bsk();
        bundle.redact_actions(|mut action| action.clear_spend_auth_sig());
    };
    let redactor = Redactor::new(pczt.clone())
        .redact_sapling_with(|mut bundle| bundle.clear_bsk())
        .redact_orchard_with(reopen)
        .redact_ironwood_with(reopen);
    redactor.finish().serialize().unwrap()
}

fn is_tagged(pczt: &Pczt) -> bool {
    let pczt = reopened(pczt);
    tag_change(&pczt, &account(SENDER)).unwrap() == pczt
}

/// A wallet with one Ironwood note, and its chain.
fn funded_sender() -> (Store, (TempDir, World)) {
    let world = World::default();
    world.chain.mine(vec![pay(None, &[(&account(SENDER).address(0).unwrap(), 1_000_000)])]);
    let (mut sender, folder) = stock_wallet(SENDER, 1, &node_of(&world));
    sender.scan(&node_of(&world)).unwrap();
    (sender, (folder, world))
}

/// Sends, has `mine` mine it, and checks the wallet's own balance and fee before and after its scan.
#[track_caller]
fn send(
    store: &mut Store,
    (payments, options): (&[(&Address, u64)], Option<AttachOptions>),
    fee: u64,
    (node, mine): (&Node, &dyn Fn(&Transaction)),
) {
    let paid: u64 = payments.iter().map(|(_, amount)| amount).sum();
    let left = store.balance().unwrap() - paid - fee;
    let pczt = match options {
        Some(options) => store.pczt_with_clues(&request(payments), options),
        None => store.pczt_without_clues(&request(payments)),
    };
    assert!(is_tagged(pczt.as_ref().unwrap()));
    let transaction = store.complete(pczt.unwrap(), &[SENDER; 32]).unwrap();
    assert_eq!(
        (store.balance().unwrap(), store.fee_paid(transaction.txid()).unwrap()),
        (left, fee)
    );
    let mut raw = Vec::new();
    transaction.write(&mut raw).unwrap();
    node.broadcast(&raw).unwrap();
    mine(&transaction);
    store.scan(node).unwrap();
    assert_eq!(
        (store.balance().unwrap(), store.fee_paid(transaction.txid()).unwrap()),
        (left, fee)
    );
}

#[test]
#[ignore = "needs Zebra"]
fn a_stock_wallet_pays_by_each_carrier_and_without_one() {
    let node = funded_node(&Settings { max_datacarrier_bytes: Some(1000), ..Settings::default() });
    let (mut sender, _folder) = stock_wallet(SENDER, 1, &node.rpc);
    sender.scan(&node.rpc).unwrap();
    let address = account(RECIPIENT).address(0).unwrap();
    let mine = |transaction: &Transaction| _ = node.confirm(&transaction.txid().to_string());
    let ways = [
        (Some(Carrier::Shielded), 100_000, 3),
        (Some(Carrier::OpReturn), 200_000, 21),
        (None, 400_000, 2),
    ];
    for (carrier, amount, actions) in ways {
        send(
            &mut sender,
            (&[(&address, amount)], carrier.map(AttachOptions::new)),
            5000 * actions,
            (&node.rpc, &mine),
        );
    }

    let detector = recording_detector(&node);
    let mut detected = detector.detect(account(RECIPIENT));
    assert_eq!((amounts(&detected), detected.scanned_through()), (vec![100_000, 200_000], None));

    // Beside a stock wallet of the recipient's, they show before its scan and once after it.
    let (mut recipient, _folder) = stock_wallet(RECIPIENT, 1, &node.rpc);
    let listed = |recipient: &Store| {
        let listed = merge(&detected, recipient).unwrap();
        let listed: Vec<_> =
            listed.iter().map(|payment| (payment.amount, payment.standing)).collect();
        (listed, recipient.balance().unwrap())
    };
    assert_eq!(
        listed(&recipient),
        ([100_000, 200_000].map(|amount| (amount, Standing::Detected)).into(), 0)
    );
    recipient.scan(&node.rpc).unwrap();
    assert_eq!(
        listed(&recipient),
        ([100_000, 200_000, 400_000].map(|amount| (amount, Standing::Scanned)).into(), 700_000)
    );

    // Each was sent with the empty memo, and only the one with no clue leaves that unknown.
    let memos =
        merge(&detected, &recipient).unwrap().into_iter().map(|payment| payment.memo.is_some());
    assert_eq!(Vec::from_iter(memos), [true, true, false]);

    detector.sync(&mut detected, tracking());
    assert_eq!(amounts(&detected), [100_000, 200_000, 400_000]);
    assert_eq!(
        (detected.scanned_through(), detected.balance().unwrap().spendable),
        (Some(node.height()), 700_000)
    );

    // The example's command line does the same. It downloads so few outputs whole, and so needs no clues.
    let run = |number: u8, arguments: &[&str]| {
        let files = binaries::Wallet::new(number);
        let mut command = Command::new(env!("CARGO_BIN_EXE_sqlite-wallet"));
        command
            .arg("--seed-file")
            .arg(files.file("seed"))
            .arg("--data-dir")
            .arg(files.file("data"));
        let output = command
            .args(["--birthday", "1", "--rpc-url", &node.url])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let sent = run(SENDER, &["send", &format!("{}&memo=aGkK", uri(&[(&address, 800_000)]))]);
    node.confirm(&sent["Sent ".len()..][..64]);
    catch_up(&detector, &node);
    let synced = run(RECIPIENT, &["sync", "--detector", &detector.url()]);
    let (early, late) = synced.split_once("After the scan").unwrap();
    assert_eq!(
        [early.matches("detected ").count(), late.matches("scanned ").count()],
        [4, 4],
        "{synced}"
    );
    assert!(late.contains(r#""hi\n""#) && late.ends_with(" 1500000 zatoshis\n"), "{synced}");
}

/// The demo chain, past ZIP 212's grace period, within which librustzcash makes no Sapling PCZT.
fn late_world() -> (World, u32) {
    let chain = demo_chain::DemoChain::new();
    let (birthday, node) = (chain.mine_empty(32_300) + 1, chain.serve("127.0.0.1:0").unwrap());
    let source = zcash_omr_detector::SourceConfig::Node { url: node.url(), cookie_file: None };
    let detector =
        zcash_omr_tests::Detector::start(source, |config| config.start_height = Some(birthday));
    (World { detector, chain, node }, birthday)
}

#[test]
#[ignore = "proves transactions"]
fn a_sapling_only_send_gets_a_shielded_clue_and_a_decoy() {
    let (world, birthday) = late_world();
    world.chain.mine(vec![pay(None, &[(&sapling_address(SENDER), 1_000_000)])]);
    let node = node_of(&world);
    let (mut sender, _folder) = stock_wallet(SENDER, birthday, &node);
    sender.scan(&node).unwrap();
    let mut options = AttachOptions::new(Carrier::Shielded);
    options.decoys = true;
    let payments =
        [(&sapling_address(RECIPIENT), 10_000), (&sapling_address(3).without_clue_key(), 20_000)];
    // Three Sapling outputs; and in Ironwood the empty change, the clue and the decoy.
    send(
        &mut sender,
        (&payments, Some(options)),
        5000 * 6,
        (&node, &|_| _ = world.chain.mine_mempool()),
    );
    assert_eq!(
        demo_chain::baseline::balance(&world.chain, &[SENDER; 32]),
        sender.balance().unwrap()
    );
    assert_eq!(amounts(&world.current().detect(account(RECIPIENT))), [10_000]);
    assert!(world.detector.detect(account(3)).payments().is_empty());
}

#[test]
fn what_cannot_take_clues_gets_a_named_error_and_stores_nothing() {
    let (mut sender, _held) = funded_sender();
    let (address, options) =
        (account(RECIPIENT).address(0).unwrap(), AttachOptions::new(Carrier::OpReturn));
    let code = |error: anyhow::Error| error.downcast::<zcash_omr::Error>().unwrap().code();

    let finalised =
        sender.pczt_without_clues(&request(&[(&address, 10_000)])).unwrap().serialize().unwrap();
    let error = attach_clues(&finalised, std::slice::from_ref(&address), &options).unwrap_err();
    assert_eq!(error.code(), ErrorCode::PcztFinalised);

    let tex = zcash_address::ToAddress::from_tex(
        zcash_protocol::consensus::NetworkType::Regtest,
        [1; 20],
    );
    let tex: Address = zcash_address::ZcashAddress::encode(&tex).parse().unwrap();
    // librustzcash proposes a TEX payment only if it comes first.
    let two_steps =
        sender.pczt_with_clues(&request(&[(&tex, 10_000), (&address, 10_000)]), options);
    assert_eq!(code(two_steps.unwrap_err()), ErrorCode::UnsupportedProposal);
    let too_many = sender.pczt_with_clues(&request(&[(&address, 1); 17]), options);
    assert_eq!(code(too_many.unwrap_err()), ErrorCode::TooLarge);

    let forged = with_key_of(&address, &account(3).address(0).unwrap());
    let two_keys = request(&[(&address, 1), (&forged, 1)]);
    let error = ClueStrategy::for_request(stock_strategy(), &two_keys, options).err().unwrap();
    assert_eq!(error.code(), ErrorCode::InvalidAddress);

    // With no clue key there is no carrier, and no fee for one.
    let plain = sender
        .pczt_with_clues(&request(&[(&address.without_clue_key(), 10_000)]), options)
        .unwrap();
    assert_eq!(
        (plain.transparent().outputs().len(), plain.ironwood().value_sum()),
        (0, &(10_000, false))
    );
    assert_eq!(sender.balance().unwrap(), 1_000_000);
}

#[test]
fn a_clue_only_address_is_paid_with_a_clue_or_not_at_all() {
    let (mut sender, (_folder, world)) = funded_sender();
    let keys = account(RECIPIENT).clue_only().unwrap();
    let (address, options) = (keys.address(0).unwrap(), AttachOptions::new(Carrier::Shielded));
    let uri = uri(&[(&address, 10_000)]);

    let stock = TransactionRequest::from_uri(&uri).unwrap();
    let refusal = sender.propose(&stock_strategy(), stock.clone()).unwrap_err().to_string();
    assert!(refusal.contains("no supported receivers"), "{refusal}");
    let refusal = ClueStrategy::new(stock_strategy(), &stock, options).err().unwrap();
    assert_eq!(refusal.code(), ErrorCode::InvalidAddress);
    let request = PaymentRequest::parse(&format!("{uri}&memo=aGk")).unwrap();
    assert!(sender.pczt_without_clues(&request).unwrap_err().to_string().contains("clue-only"));

    let pczt = sender.pczt_with_clues(&request, options).unwrap();
    let shown = pczt.ironwood().actions().iter().filter_map(|a| a.output().user_address().clone());
    assert_eq!(Vec::from_iter(shown), [address.receiving_address().to_string()]);
    world.chain.mine(vec![unproved::transaction(&pczt.serialize().unwrap())]);
    let payments = world.current().detect(keys).payments();
    let [payment] = &payments[..] else { panic!("{payments:?}") };
    assert_eq!((payment.amount(), payment.memo().text()), (10_000, Some("hi")));
}

#[test]
fn all_change_is_tagged_unless_it_has_an_outgoing_key() {
    let (mut sender, _held) = funded_sender();
    let transparent = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV".parse().unwrap();
    let request = request(&[(&transparent, 10_000)]);
    assert!(is_tagged(&sender.pczt_without_clues(&request).unwrap()));

    let split = MultiOutputChangeStrategy::new(
        StandardFeeRule::Zip317,
        None,
        ShieldedPool::Ironwood,
        DustOutputPolicy::default(),
        SplitPolicy::with_min_output_value(3.try_into().unwrap(), Zatoshis::const_from_u64(1)),
    );
    let options = AttachOptions::new(Carrier::Shielded);
    let (strategy, request) = ClueStrategy::for_request(split, &request, options).unwrap();
    let proposal = sender.propose(&strategy, request).unwrap();
    assert!(proposal.steps().first().balance().proposed_change().len() > 1);
    let key = || orchard::keys::OutgoingViewingKey::from([1; 32]).into();
    let custom = OvkPolicy::Custom { external_ovk: key(), internal_ovk: Some(key()) };
    for (policy, expected) in [(OvkPolicy::Sender, true), (custom, false)] {
        let Store { db, consensus, account, .. } = &mut sender;
        let rng = &mut rand::rng();
        let pczt = create_pczt_with_clues(
            db,
            consensus,
            &SystemClock,
            rng,
            *account,
            policy,
            &proposal,
            None,
        );
        assert_eq!(is_tagged(&pczt.unwrap()), expected);
    }
}

#[test]
fn the_scan_overrules_a_detected_payment_that_left_the_chain() {
    let (world, address) = (World::default(), account(RECIPIENT).address(0).unwrap());
    let (mut store, _folder) = stock_wallet(RECIPIENT, 1, &node_of(&world));
    let fork = world.chain.mine(vec![pay(Some(Carrier::Shielded), &[(&address, 10_000)])]);
    world.chain.mine(vec![pay(Some(Carrier::Shielded), &[(&address, 20_000)])]);
    let mut detected = zcash_omr::Wallet::new(account(RECIPIENT), 1);
    world.current().sync(&mut detected, oblivious());
    store.scan(&node_of(&world)).unwrap();
    world.chain.rewind(fork);
    world.chain.mine_empty(2);
    store.scan(&node_of(&world)).unwrap();
    let listed = merge(&detected, &store).unwrap();
    assert!(
        listed
            .iter()
            .map(|payment| (payment.amount, payment.memo.as_ref().and_then(Memo::text)))
            .eq([(10_000, Some("10000"))])
    );
}
