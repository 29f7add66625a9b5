//! Balance, history and spendable notes.

use demo_chain::baseline;
use omr_wallet::consensus::Consensus;
use zcash_keys::keys::UnifiedSpendingKey;
use zcash_omr::{
    Address, Carrier, ErrorCode, Keys, Pool, Request, SyncOptions, Wallet,
    internals::{Kind, Record, Site, Spend},
};
use zcash_omr_tests::{spending::*, *};

use crate::{shapes::corrupt, take_events};

/// Account 1 on a chain, with a wallet that follows the tip and so can spend.
struct Story {
    world: World,
    wallet: Wallet,
}

impl Story {
    fn new() -> Self {
        Self { world: World::default(), wallet: Wallet::new(account(1), 1) }
    }

    fn follow(&mut self) -> Vec<Seen> {
        self.world.current().sync(&mut self.wallet, SyncOptions::default())
    }

    fn pay(&mut self, carrier: Option<Carrier>, payments: &[(&Address, u64)]) {
        self.world.chain.mine(vec![pay(carrier, payments)]);
        self.follow();
    }

    fn spend(
        &mut self,
        amounts: &[u64],
        fee_and_sapling_change: [u64; 2],
        actions: usize,
    ) -> String {
        let transaction =
            spend((&self.wallet, 1, &self.world.rpc()), amounts, fee_and_sapling_change, actions);
        let txid = transaction.txid().to_string();
        self.world.chain.mine(vec![transaction]);
        self.follow();
        txid
    }

    /// Paid 100, 200 and 300, it spends from both pools and then from its change in both: 470 is left.
    fn usual() -> (Self, [String; 2]) {
        let (mut story, address) = (Self::new(), account(1).address(0).unwrap());
        story.pay(Some(Carrier::Shielded), &[(&address, 100), (&sapling_address(1), 200)]);
        story.world.chain.mine_synthetic(40);
        story.pay(Some(Carrier::OpReturn), &[(&address, 300)]);
        let txids = [story.spend(&[100, 200], [10, 50], 2), story.spend(&[240, 50], [120, 7], 2)];
        story.world.chain.mine_synthetic(7);
        (story, txids)
    }

    /// Asserts that the wallet has all that trial decryption finds, with paths to the node's roots.
    #[track_caller]
    fn assert_right(&self, wallet: &Wallet) -> u64 {
        let (node, balance) = (self.world.rpc(), wallet.balance().unwrap());
        let expected = baseline::balance(&node, &spending_keys(1)).unwrap();
        assert_eq!(
            (balance.total, balance.spendable, balance.is_final),
            (expected, expected, true)
        );
        assert_eq!(
            funds(wallet, 1, &node).notes.iter().map(|note| note.value()).sum::<u64>(),
            expected
        );
        assert!(
            wallet
                .spendable_notes()
                .iter()
                .all(|note| note.anchor_height() == self.world.chain.height())
        );
        expected
    }
}

fn rounds(spend_rounds: usize, spend_batch: usize) -> SyncOptions {
    let mut options = tracking();
    (options.spend_rounds, options.spend_batch) = (spend_rounds, spend_batch);
    options
}

fn state(wallet: &Wallet) -> (u64, u64, usize, bool) {
    let balance = wallet.balance().unwrap();
    (balance.total, balance.spendable, balance.pending_notes, balance.is_final)
}

#[test]
fn from_the_seed_alone_it_is_right_and_looks_like_an_empty_wallet() {
    let (story, txids) = Story::usual();
    let detector = story.world.current();
    // Beside what the detector sees, the pause after each response and the size of each save.
    let run = |number, tamper: &mut dyn FnMut(&Request, &mut Vec<u8>)| {
        let (mut wallet, mut seen) = (Wallet::new(account(number), 1), Vec::new());
        wallet.start_sync(tracking(), &mut rand::rng()).unwrap();
        while let Some(request) = wallet.request() {
            let (status, mut body) = detector.send(&request.path, &request.body);
            let shape = (request.path.clone(), request.body.len(), body.len());
            tamper(request, &mut body);
            assert_eq!(wallet.payments(), []);
            let saved = wallet.save().len();
            wallet.respond(status, &body).unwrap();
            seen.push((shape, saved, wallet.pause()));
        }
        (wallet, seen)
    };
    let (mut wallet, seen) = run(1, &mut |_, _| ());
    assert_eq!(story.assert_right(&wallet), 470);
    assert_eq!(take_events(&mut wallet).len(), 3);
    let history = wallet.history();
    let amounts: Vec<_> =
        history.iter().map(|entry| (entry.received, entry.change, entry.spent)).collect();
    assert_eq!(amounts, [(300, 0, 0), (300, 0, 0), (0, 290, 300), (0, 170, 290)]);
    assert!(history[2..].iter().map(|entry| entry.txid.clone()).eq(txids.map(Some)));
    assert_eq!(history, story.wallet.history());
    let restored = Wallet::restore(account(1), &wallet.save()).unwrap();
    assert_eq!(
        (restored.spendable_notes(), restored.balance()),
        (wallet.spendable_notes(), wallet.balance())
    );

    let (empty, seen_of_empty) = run(2, &mut |_, _| ());
    assert_eq!((state(&empty), &seen_of_empty), ((0, 0, 0, true), &seen));
    assert_eq!(seen.iter().filter(|((path, ..), ..)| path.contains("look-up")).count(), 4 * 2 + 2);

    // Garbage from any table changes nothing that the detector sees, and is made good later.
    for table in ["table=nullifiers", "table=records", "table=ironwood-pieces"] {
        let (mut wallet, seen_of_damaged) =
            run(1, &mut corrupt(table, Kind::Answer, |answer| rand::fill(answer)));
        assert_eq!(seen_of_damaged, seen);
        assert!(take_events(&mut wallet).contains(&"damage Some(0)".into()) && !state(&wallet).3);
        let mut again = tracking();
        again.look_up = true;
        detector.sync(&mut wallet, again);
        story.assert_right(&wallet);
    }
}

#[test]
fn work_beyond_the_rounds_is_pending_until_the_app_asks_for_more() {
    let (mut story, address) = (Story::new(), account(1).address(0).unwrap());
    story.pay(Some(Carrier::Shielded), &[(&address, 100), (&address, 20), (&address, 3)]);
    story.spend(&[100], [1, 0], 5);
    story.spend(&[99], [1, 0], 2);
    let (detector, mut wallet, mut options) =
        (story.world.current(), Wallet::new(account(1), 1), rounds(1, 2));
    detector.sync(&mut wallet, options);
    // The largest notes come first, and two of the five outputs are searched.
    assert!(matches!(state(&wallet), (23 | 122, 20, 2 | 3, false)), "{:?}", state(&wallet));
    assert!(wallet.history()[1].is_pending);
    assert_eq!(detector.sync(&mut wallet, options).len(), 1);

    options.look_up = true;
    let seen = detector.sync(&mut wallet, options);
    for _ in 0..3 {
        wallet = Wallet::restore(account(1), &wallet.save()).unwrap();
        assert_eq!(detector.sync(&mut wallet, options), seen);
    }
    assert_eq!(story.assert_right(&wallet), 121);
}

#[test]
fn following_the_tip_and_a_reorg_need_no_private_query() {
    let (mut story, _) = Story::usual();
    assert!(story.follow().iter().all(|seen| seen.sent == 0));
    story.assert_right(&story.wallet);
    // The second spend is undone: by a chain that is only shorter, and then by a longer one.
    story.world.chain.rewind(4);
    for (empty, synthetic) in [(1, 0), (3, 0), (0, 21)] {
        story.world.chain.mine_empty(empty);
        story.world.chain.mine_synthetic(synthetic);
        assert!(story.follow().iter().all(|seen| seen.sent == 0));
        assert_eq!(story.assert_right(&story.wallet), 590);
    }
    assert_eq!(story.wallet.scanned_through(), story.wallet.detected_through());
}

#[test]
fn a_sync_that_is_cut_off_or_overtaken_ends_right() {
    let (mut story, _) = Story::usual();
    let options = rounds(3, 4);
    // Five requests find the payments. Then come the top, three rounds and the two trees.
    for steps in [5, 7, 8, 13] {
        let mut wallet = Wallet::new(account(1), 1);
        wallet.start_sync(options, &mut rand::rng()).unwrap();
        for _ in 0..steps {
            let request = wallet.request().unwrap();
            let (status, body) = story.world.current().send(&request.path, &request.body);
            wallet.respond(status, &body).unwrap();
        }
        let mut wallet = Wallet::restore(account(1), &wallet.save()).unwrap();
        assert!(!state(&wallet).3);
        story.world.detector.sync(&mut wallet, options);
        story.assert_right(&wallet);
        assert_eq!(take_events(&mut wallet).len(), 3);
    }

    // A spend that is mined after the sync's tip is not yet one, though the tables have it.
    story.follow();
    let mut later = Some(spend((&story.wallet, 1, &story.world.rpc()), &[300], [1, 0], 2));
    let overtake = |request: &Request, _: &mut Vec<u8>| {
        if let Some(later) = later.take_if(|_| request.path.contains("effects")) {
            story.world.chain.mine(vec![later]);
            story.world.current();
        }
    };
    let mut wallet = Wallet::new(account(1), 1);
    story.world.detector.sync_with(&mut wallet, options, overtake).unwrap();
    assert_eq!(
        (state(&wallet), funds(&wallet, 1, &story.world.rpc()).notes.len()),
        ((470, 470, 0, true), 3)
    );
    story.world.detector.sync(&mut wallet, SyncOptions::default());
    assert_eq!(story.assert_right(&wallet), 469);
}

#[test]
fn a_scan_finds_payments_without_clues_and_fills_gaps() {
    let (mut story, address) = (Story::new(), account(1).address(0).unwrap());
    story.pay(None, &[(&address, 1000), (&sapling_address(1), 200)]);
    story.pay(Some(Carrier::Shielded), &[(&address, 30), (&address, 4)]);
    story.world.chain.mine_synthetic(8300);
    story.world.current().sync(&mut story.wallet, tracking());
    story.spend(&[1000], [1, 0], 2);

    let (detector, mut wallet, mut options) =
        (story.world.current(), Wallet::new(account(1), 1), rounds(1, 2));
    options.batch = 1;
    detector.sync(&mut wallet, options);
    let tip = Some(story.world.chain.height());
    assert_eq!(
        (wallet.detected_through(), wallet.scanned_through(), wallet.gaps().len()),
        (tip, None, 1)
    );
    assert!(!state(&wallet).3);

    options.scan = 1;
    assert!(
        detector
            .sync(&mut wallet, options)
            .iter()
            .map(Seen::route)
            .eq(["status", "page", "effects", "records"])
    );
    assert!(wallet.scanned_through().is_some() && wallet.scanned_through() < tip);
    assert_eq!((amounts(&wallet), state(&wallet).3), (vec![4, 30, 200, 1000], false));
    detector.sync(&mut wallet, options);
    assert_eq!(
        (wallet.scanned_through(), wallet.gaps(), story.assert_right(&wallet)),
        (tip, vec![], 1233)
    );
    assert_eq!(
        take_events(&mut wallet).iter().filter(|event| event.starts_with("paid")).count(),
        4
    );
}

#[test]
fn an_incoming_viewing_key_has_no_balance_until_the_seed_opens_its_state() {
    let (story, _) = Story::usual();
    let network = Consensus::REGTEST;
    let seed = UnifiedSpendingKey::from_seed(&network, &[1; 32], Default::default());
    let full = seed.unwrap().to_unified_full_viewing_key();
    let texts = [full.to_unified_incoming_viewing_key().encode(&network), full.encode(&network)];
    let [incoming, full] = texts.map(|text| Keys::from_viewing_key(&text.unwrap()).unwrap());

    let mut wallet = Wallet::new(incoming, 1);
    let seen = story.world.current().sync(&mut wallet, tracking());
    assert_eq!((seen.last().unwrap().route(), wallet.balance()), ("fetch", None));
    let mut scanning = tracking();
    scanning.scan = u64::MAX;
    story.world.detector.sync(&mut wallet, scanning);
    assert!(wallet.scanned_through().is_some());
    // That scan could not see change, so it does not count.
    let mut wallet = Wallet::restore(full, &wallet.save()).unwrap();
    assert_eq!(wallet.scanned_through(), None);
    assert_eq!(state(&wallet), (600, 0, 3, false));
    story.world.detector.sync(&mut wallet, tracking());
    story.assert_right(&wallet);
}

#[test]
fn a_nullifier_in_the_stash_counts_and_a_false_tree_gives_no_witness() {
    let (mut story, address) = (Story::new(), account(1).address(0).unwrap());
    story.pay(Some(Carrier::Shielded), &[(&address, 5)]);
    let (note, _) = story.wallet.spendable_notes()[0].to_ironwood().unwrap();
    let nullifier = note.nullifier(&(&spending_keys(1).orchard).into()).to_bytes();
    story.world.chain.mine_synthetic(1);
    let sync = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut wallet = Wallet::new(account(1), 1);
        let tamper = |request: &Request, body: &mut Vec<u8>| {
            if request.path.contains("effects") {
                let mut payload = Kind::Effects.open(body).unwrap().to_vec();
                change(&mut payload);
                *body = Kind::Effects.seal(&payload);
            }
        };
        story.world.current().sync_with(&mut wallet, rounds(1, 1), tamper).map(|_| wallet)
    };
    let spend = Spend {
        pool: Pool::Ironwood,
        nullifier,
        site: Site { height: 2, first_record: 3, records: 1 },
    };
    assert_eq!(state(&sync(&|payload| payload.extend(spend.to_bytes())).unwrap()), (0, 0, 0, true));

    // The tree has four leaves, so the message ends with its one peak.
    let mut wallet = sync(&|payload| *payload.iter_mut().nth_back(31).unwrap() ^= 1).unwrap();
    assert_eq!((state(&wallet), wallet.spendable_notes()), ((5, 0, 1, false), vec![]));
    assert_eq!(take_events(&mut wallet), ["paid 5", "damage Some(0)"]);
    assert_eq!(sync(&|payload| payload.push(0)).err().unwrap().code(), ErrorCode::BadResponse);
    for options in [rounds(17, 1), rounds(1, 0), rounds(1, 65)] {
        assert_eq!(
            wallet.start_sync(options, &mut rand::rng()).unwrap_err().code(),
            ErrorCode::InvalidArgument
        );
    }
}

#[test]
fn a_note_that_is_repeated_under_another_txid_counts_once() {
    let (world, address) = (World::default(), account(1).address(0).unwrap());
    world.chain.mine(vec![pay(None, &[(&address, 5)])]);
    world.chain.mine_synthetic(3);
    let repeat = corrupt("records", Kind::Records, |records| {
        let (real, others) = records.split_at_mut(3 * Record::BYTES);
        others.copy_from_slice(real);
        others.chunks_mut(Record::BYTES).for_each(|record| record[5] ^= 1);
    });
    let mut wallet = Wallet::new(account(1), 1);
    world.current().sync_with(&mut wallet, SyncOptions::default(), repeat).unwrap();
    assert_eq!(state(&wallet), (5, 5, 0, true));
}
