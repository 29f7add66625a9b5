//! What can be spent, and what becomes of a send: locks, the mempool, expiry, reorgs and crashes.

use zcash_omr_protocol::lightwalletd::{GET_MEMPOOL_TX, SEND_TRANSACTION, SendResponse, grpc};

use super::{
    app::{App, Meddling, write},
    chain::{Miner, Tx},
    keys,
    oracle::root,
    previewing, previewing_at_once,
    server::Server,
    small, two,
};
use crate::{
    Confirmations, ErrorCode, Funds, Keys, Memo, Network, Operators, Outgoing, Pool, Recipient,
    Step, SyncOptions, TransactionStatus,
    TransactionStatus::{Expired, Mined, Pending},
    TxId, ViewingKeyKind, Wallet,
};

const SENT_AT: u64 = 1_400_000_000;
const FEE: u64 = 1;
/// The blocks for which a send here can be mined.
const LIFE: u32 = 3;

/// A synced wallet with notes of 50 and 70.
fn funded(seed: u64) -> (Miner, App) {
    let (mut miner, mut app) = (Miner::new(seed), App::new(1));
    miner.pay(Pool::Ironwood, 50);
    miner.pay(Pool::Sapling, 70);
    app.follow(&miner.chain, two());
    (miner, app)
}

/// A transaction that spends the note of this value, and what its sender knows of it.
fn build(miner: &mut Miner, value: u64, change: u64) -> (Tx, Outgoing) {
    let note = miner.chain.unspent_of(value);
    let mut tx = miner.send(&note, change);
    tx.outputs.truncate(if change == 0 { 1 } else { 2 });
    let memo = Memo::from_text("rent").ok();
    let outgoing = Outgoing {
        proposal: *tx.txid.first_chunk().unwrap(),
        txid: TxId::from_bytes(tx.txid),
        raw: tx.txid.into(),
        expiry_height: miner.chain.height() + LIFE,
        nullifiers: vec![(note.pool, note.nullifier)],
        fee: FEE,
        change: Vec::from_iter((change > 0).then_some((Pool::Ironwood, change))),
        recipients: vec![Recipient { address: "shop".into(), amount: value - change - FEE, memo }],
    };
    (tx, outgoing)
}

impl App {
    fn add(&mut self, outgoing: &Outgoing) {
        write(&mut self.storage, &self.wallet.add_outgoing(outgoing, SENT_AT).unwrap());
    }

    fn status_of(&self, outgoing: &Outgoing) -> Option<TransactionStatus> {
        let mut history = self.wallet.history();
        history.retain(|entry| entry.txid == Some(outgoing.display_txid()));
        assert!(history.len() <= 1, "{history:?}");
        history.first().map(|entry| entry.status)
    }

    /// The total, what can be spent, and the pending change.
    fn sums(&self) -> [u64; 3] {
        let balance = self.wallet.balance().unwrap();
        assert_eq!(balance.sapling + balance.orchard + balance.ironwood, balance.total);
        [balance.total, balance.spendable, balance.pending_change]
    }

    fn follow_with_mempool(&mut self, miner: &Miner, mempool: &[&Tx]) {
        let mempool = mempool.iter().copied().cloned().collect();
        self.sync([&Server { mempool, ..Server::of(&miner.chain) }; 2], two()).unwrap();
    }
}

fn amounts(funds: &Funds) -> Vec<u64> {
    funds.notes.iter().map(|note| note.payment().amount()).collect()
}

#[test]
fn notes_wait_for_their_confirmations_and_are_anchored_below_the_tip() {
    assert_eq!(Confirmations::standard(Network::Main), Confirmations::new(3, 10).unwrap());
    assert_eq!(Confirmations::standard(Network::Test), Confirmations::new(3, 10).unwrap());
    for (options, stops) in [(two(), false), (previewing(), true)] {
        let (mut miner, mut app) = (Miner::new(1), App::new(1));
        app.wallet.set_confirmations(Confirmations::standard(Network::Main));
        app.stops_after_preview = stops;
        miner.pay_with_clues(Pool::Ironwood, [5]);
        let paid = miner.pay_with_clues(Pool::Sapling, [7]);
        let changed = miner.send_from(5, 4);
        for tip in changed..=paid + 10 {
            app.follow(&miner.chain, options);
            let funds = Funds::from_bytes(&app.wallet.funds().unwrap().to_bytes()).unwrap();
            let ready = [(7, paid + 9), (4, changed + 2)].into_iter().filter(|(_, at)| *at <= tip);
            let ready: Vec<u64> = ready.map(|(value, _)| value).collect();
            assert_eq!(
                (amounts(&funds), funds.balance.spendable),
                (ready.clone(), ready.iter().sum())
            );
            assert_eq!(funds.balance.spendable + funds.balance.confirming, 11);
            assert_eq!((funds.target_height, funds.anchor_height), (tip + 1, tip - 2));
            assert_eq!(funds.notes, app.wallet.spendable_notes());
            let trees = &miner.chain.0[tip as usize - 2].trees;
            assert_eq!(
                Pool::ALL.map(|pool| funds.anchor(pool)),
                Pool::ALL.map(|pool| trees.root(pool))
            );
            for note in &funds.notes {
                assert_eq!(root(note), trees.root(note.payment().pool()));
            }
            miner.traffic(1, 5);
        }
    }
}

#[test]
fn the_trees_of_another_block_are_no_anchor() {
    let (mut miner, mut app) = funded(2);
    miner.traffic(5, 3);
    app.wallet.set_confirmations(Confirmations::new(3, 3).unwrap());
    assert_eq!(app.wallet.funds().err().unwrap().code(), ErrorCode::NotSynced);
    let (honest, anchor) = (Server::of(&miner.chain), miner.chain.height() - 2);
    let liar = Server::of(&miner.chain.forged(anchor, Vec::clear));
    let error = app.sync([&honest, &liar], two()).unwrap_err();
    assert!(error.to_string().contains(&format!("the trees of block {anchor}")), "{error}");
}

#[test]
fn a_false_peak_of_the_anchor_fails_the_sync_though_the_tip_has_no_such_peak() {
    let (mut miner, mut app) = (Miner::new(19), App::new(1));
    let paid = miner.pay(Pool::Ironwood, 5);
    miner.traffic(3, 0);
    // Two more leaves merge the anchor's only peak into a higher one.
    miner.pay(Pool::Ironwood, 7);
    app.follow(&miner.chain, two());
    app.wallet.set_confirmations(Confirmations::new(3, 3).unwrap());

    let (honest, other) = (Server::of(&miner.chain), miner.element());
    let liar = Server::of(&miner.chain.forged(paid, |txs| txs[0].outputs[0].commitment = other));
    for servers in [[&honest, &liar], [&liar, &honest]] {
        assert_eq!(app.sync(servers, two()).unwrap_err().code(), ErrorCode::ServersDisagree);
        assert_eq!(app.wallet.funds().err().unwrap().code(), ErrorCode::NotSynced);
    }
    app.follow(&miner.chain, two());
    assert_eq!(amounts(&app.wallet.funds().unwrap()), [5]);
}

#[test]
fn trees_that_cannot_lead_to_the_tips_are_no_anchor() {
    let (mut miner, mut app) = funded(18);
    miner.traffic(4, 0);
    app.follow(&miner.chain, two());
    app.wallet.set_confirmations(Confirmations::new(3, 3).unwrap());
    let other = miner.element();
    let liar = Server::of(&miner.chain.forged(1, |txs| txs[0].outputs[0].commitment = other));
    app.sync([&liar; 2], two()).unwrap();
    assert_eq!(app.wallet.funds().err().unwrap().code(), ErrorCode::NotSynced);
    app.follow(&miner.chain, two());
    assert_eq!(amounts(&app.wallet.funds().unwrap()), [50, 70]);
}

#[test]
fn funds_need_a_sync_and_full_keys_and_take_the_nodes_fee_rate() {
    let (miner, mut app) = funded(3);
    assert_eq!(Wallet::new(keys(), 1).funds().err().unwrap().code(), ErrorCode::NotSynced);
    assert_eq!(app.wallet.funds().unwrap().marginal_fee, 5000);
    app.sync([&Server { marginal_fee: Some(1000), ..Server::of(&miner.chain) }; 2], two()).unwrap();
    app.reopen();
    let funds = Funds::from_bytes(&app.wallet.funds().unwrap().to_bytes()).unwrap();
    assert_eq!((funds.marginal_fee, funds.keys.origin()), (1000, keys().origin()));

    let incoming = keys().viewing_key(ViewingKeyKind::Incoming).unwrap();
    let watcher = Wallet::restore(Keys::from_viewing_key(&incoming).unwrap(), &app.storage);
    assert_eq!(watcher.unwrap().funds().err().unwrap().code(), ErrorCode::InvalidKey);
}

#[test]
fn a_send_locks_its_notes_and_is_pending_until_it_is_mined() {
    let (mut miner, mut app) = funded(4);
    let (tx, outgoing) = build(&mut miner, 50, 20);
    app.add(&outgoing);
    app.reopen();
    assert_eq!((app.sums(), amounts(&app.wallet.funds().unwrap())), ([90, 70, 20], vec![70]));
    assert_eq!(app.wallet.sent_for(&outgoing.proposal), Some(outgoing.clone()));
    let entry = app.wallet.history().pop().unwrap();
    assert_eq!((entry.status, entry.height, entry.confirmations), (Pending, 0, 0));
    assert_eq!((entry.spent, entry.change, entry.time), (50, 20, Some(SENT_AT)));

    let (_, rival) = build(&mut miner, 50, 10);
    let twin = Outgoing { proposal: outgoing.proposal, ..build(&mut miner, 70, 10).1 };
    for refused in [rival, twin] {
        let error = app.wallet.add_outgoing(&refused, SENT_AT).unwrap_err();
        assert_eq!(error.code(), ErrorCode::ProposalOutdated);
    }
    app.follow_with_mempool(&miner, &[&tx]);
    assert_eq!((app.sums(), app.status_of(&outgoing)), ([90, 70, 20], Some(Pending)));

    let height = miner.mine(vec![tx]);
    app.follow(&miner.chain, two());
    assert_eq!((app.sums(), app.status_of(&outgoing)), ([90, 90, 0], Some(Mined)));
    let entry = app.wallet.history().pop().unwrap();
    assert_eq!((entry.height, entry.confirmations, entry.fee), (height, 1, Some(FEE)));
    assert_eq!(entry.time, Some(miner.chain.tip().mark.time.into()));
    assert_eq!(entry.recipients, outgoing.recipients);
    assert_eq!(app.wallet.sent_for(&outgoing.proposal), Some(outgoing));
}

#[test]
fn a_send_is_broadcast_again_as_it_was_while_no_node_has_it() {
    let (mut miner, mut app) = funded(5);
    let (tx, outgoing) = build(&mut miner, 50, 20);
    app.add(&outgoing);
    app.reopen();
    let (server, mut sent) = (Server::of(&miner.chain), Vec::new());
    let record = |request: &crate::Request, _: &mut Vec<u8>| {
        sent.extend(
            (request.path == SEND_TRANSACTION).then(|| (request.server, request.body.clone())),
        );
        Meddling::None
    };
    app.sync_with([&server; 2], two(), record).unwrap();
    assert_eq!(sent, [(crate::Server::Lightwalletd, outgoing.request(Operators::Two).body)]);

    app.follow_with_mempool(&miner, &[&tx]);
    assert_eq!(app.asked(SEND_TRANSACTION), 0);
    // More hits than a batch keep the ledger behind the scan, which must not show.
    miner.pay_with_clues(Pool::Ironwood, 1..20);
    miner.mine(vec![tx]);
    app.follow(&miner.chain, small());
    assert_eq!((app.asked(SEND_TRANSACTION), app.status_of(&outgoing)), (0, Some(Mined)));
}

#[test]
fn an_expired_send_frees_its_notes_and_the_next_one_takes_them_first() {
    let (mut miner, mut app) = funded(6);
    let (_, outgoing) = build(&mut miner, 70, 20);
    app.add(&outgoing);
    miner.traffic(LIFE as usize - 1, 1);
    app.follow(&miner.chain, two());
    assert_eq!((app.status_of(&outgoing), app.asked(SEND_TRANSACTION)), (Some(Pending), 1));
    miner.traffic(1, 1);
    app.follow(&miner.chain, two());
    assert_eq!((app.status_of(&outgoing), app.asked(SEND_TRANSACTION)), (Some(Expired), 0));
    assert_eq!((app.sums(), amounts(&app.wallet.funds().unwrap())), ([120, 120, 0], vec![70, 50]));
    assert_eq!(app.wallet.sent_for(&outgoing.proposal), None);
    assert!(app.wallet.add_outgoing(&outgoing, SENT_AT).is_err());
}

#[test]
fn a_reorg_makes_a_mined_send_pending_again() {
    let (mut miner, mut app) = funded(7);
    let ((tx, outgoing), fork) = (build(&mut miner, 50, 20), miner.chain.clone());
    app.add(&outgoing);
    miner.mine(vec![tx.clone()]);
    app.follow(&miner.chain, two());
    miner.chain = fork;
    miner.traffic(2, 1);
    app.follow(&miner.chain, two());
    assert_eq!((app.sums(), app.status_of(&outgoing)), ([90, 70, 20], Some(Pending)));
    assert_eq!(app.asked(SEND_TRANSACTION), 1);
    miner.mine(vec![tx]);
    app.follow(&miner.chain, two());
    assert_eq!((app.sums(), app.status_of(&outgoing)), ([90, 90, 0], Some(Mined)));
}

#[test]
fn a_send_gives_no_change_once_its_note_is_gone_or_spent_by_another() {
    let (mut miner, mut app) = funded(8);
    let [(_, first), (_, second)] = [50, 70].map(|value| build(&mut miner, value, 20));
    app.add(&first);
    app.add(&second);
    miner.chain = miner.chain.up_to(1);
    miner.spend_from(50, 3);
    app.follow(&miner.chain, two());
    assert_eq!([&first, &second].map(|one| app.status_of(one)), [Some(Expired), Some(Pending)]);
    assert_eq!(app.sums(), [3, 3, 0]);
}

#[test]
fn a_withdrawn_send_shows_only_if_it_turns_up() {
    let (mut miner, mut app) = funded(9);
    let (tx, outgoing) = build(&mut miner, 70, 20);
    app.add(&outgoing);
    write(&mut app.storage, &app.wallet.withdraw(&outgoing.txid));
    app.reopen();
    app.follow(&miner.chain, two());
    assert_eq!((app.status_of(&outgoing), app.asked(SEND_TRANSACTION)), (None, 0));
    assert_eq!((app.sums(), amounts(&app.wallet.funds().unwrap())), ([120, 120, 0], vec![70, 50]));
    app.follow_with_mempool(&miner, &[&tx]);
    assert_eq!((app.sums(), app.status_of(&outgoing)), ([70, 50, 20], Some(Pending)));
    miner.mine(vec![tx]);
    app.follow(&miner.chain, two());
    assert_eq!(app.wallet.history().pop().unwrap().recipients, outgoing.recipients);
}

#[test]
fn a_preview_knows_a_send_that_has_no_change() {
    let (mut miner, mut app) = funded(10);
    let (tx, outgoing) = build(&mut miner, 50, 0);
    app.add(&outgoing);
    miner.mine(vec![tx]);
    miner.traffic(LIFE as usize, 2);
    app.follow_preview(&miner.chain, previewing_at_once());
    assert_eq!((app.sums(), app.status_of(&outgoing)), ([70, 70, 0], Some(Mined)));
    assert!(app.wallet.history().iter().all(|entry| !entry.is_pending));
}

#[test]
fn a_rescan_keeps_recipients_and_revives_no_send() {
    let (mut miner, mut app) = funded(11);
    let [(tx, mined), (_, expired)] = [50, 70].map(|value| build(&mut miner, value, 20));
    app.add(&mined);
    app.add(&expired);
    miner.mine(vec![tx]);
    miner.traffic(LIFE as usize, 1);
    app.follow(&miner.chain, two());
    let history = app.wallet.history();
    app.wallet.rescan(1).unwrap();
    app.follow(&miner.chain, SyncOptions { scan: 1, ..small() }.with_page_sizes(1, 99, 99));
    assert!(app.wallet.history().iter().all(|entry| entry.status != Pending));
    app.follow(&miner.chain, two());
    assert_eq!((app.wallet.history(), app.sums()), (history, [90, 90, 0]));
}

#[test]
fn a_send_at_any_step_of_a_sync_is_saved_whole() {
    let (mut miner, start) = funded(12);
    let (_, outgoing) = build(&mut miner, 50, 20);
    let outgoing = Outgoing { expiry_height: 100, ..outgoing };
    miner.traffic(6, 8);
    let server = Server::of(&miner.chain);
    let options = SyncOptions { download_threshold: u64::MAX, ..small() };
    for moment in 0.. {
        let mut app = App::around(Wallet::restore(keys(), &start.storage).unwrap());
        app.storage.clone_from(&start.storage);
        app.wallet.start_sync(options, &mut rand::rng()).unwrap();
        let mut requests = 0;
        loop {
            match app.wallet.poll().unwrap() {
                Step::Send(request) => {
                    if requests == moment {
                        app.add(&outgoing);
                    }
                    requests += 1;
                    let (status, body) = server.respond(&request);
                    app.wallet.receive(request.id, status, &body).unwrap();
                }
                Step::Run(job) => job.run(),
                Step::Save(save) => {
                    write(&mut app.storage, &save);
                    let crashed = Wallet::restore(keys(), &app.storage).unwrap();
                    assert_eq!(crashed.sent_for(&outgoing.proposal).is_some(), requests > moment);
                }
                Step::Done => break,
                _ => {}
            }
        }
        if requests <= moment {
            return assert!(moment > 10);
        }
        app.reopen();
        assert_eq!((app.sums(), app.wallet.balance().unwrap().is_final), ([90, 70, 20], true));
    }
}

#[test]
fn a_long_scan_keeps_the_previewed_funds_at_the_tip() {
    let (mut miner, mut wallet) = (Miner::new(13), Wallet::new(keys(), 1));
    miner.pay_with_clues(Pool::Ironwood, [5]);
    let first_tip = miner.traffic(12, 8);
    wallet.start_sync(previewing(), &mut rand::rng()).unwrap();
    let mut targets = Vec::new();
    loop {
        match wallet.poll().unwrap() {
            Step::Send(request) => {
                let (status, body) = Server::of(&miner.chain).respond(&request);
                wallet.receive(request.id, status, &body).unwrap();
            }
            Step::Run(job) => job.run(),
            Step::Previewed if targets.len() < 2 => {
                let funds = wallet.funds().unwrap();
                miner.chain.assert_can_spend(&funds.notes);
                assert!(amounts(&funds) == [5] && wallet.scanned_through() < Some(first_tip));
                targets.push(funds.target_height);
                miner.traffic(2, 1);
            }
            Step::Done => break,
            _ => {}
        }
    }
    assert_eq!(targets, [first_tip + 1, first_tip + 3]);
    miner.chain.assert_held_by(&wallet);
}

#[test]
fn the_mempool_shows_payments_as_unconfirmed_and_other_devices_spends_as_pending() {
    let (mut miner, mut app) = funded(14);
    let mut outputs = Vec::from(Pool::ALL.map(|pool| miner.payment(pool, 3)));
    let mut forged = miner.payment(Pool::Ironwood, 1000);
    forged.commitment = miner.element();
    outputs.extend([forged, miner.stranger(Pool::Ironwood)]);
    let (payment, strangers) = (miner.tx(outputs), vec![miner.stranger(Pool::Sapling)]);
    let (stranger, (spend, _)) = (miner.tx(strangers), build(&mut miner, 50, 20));
    app.news();
    app.follow_with_mempool(&miner, &[&payment, &stranger, &spend, &payment]);
    assert_eq!((app.sums(), app.wallet.balance().unwrap().unconfirmed), ([90, 70, 20], 9));
    let pending = app.wallet.history().into_iter().filter(|entry| entry.status == Pending);
    let mut pending: Vec<_> = pending.map(|one| (one.received, one.spent, one.change)).collect();
    pending.sort();
    assert_eq!((pending, app.news()), (vec![(0, 50, 20), (9, 0, 0)], vec![]));

    // A server's mempool can lag behind its blocks.
    miner.mine(vec![payment.clone(), spend.clone()]);
    app.follow_with_mempool(&miner, &[&payment, &spend]);
    assert_eq!(app.wallet.balance().unwrap().unconfirmed, 0);
    miner.chain.assert_held_by(&app.wallet);
}

#[test]
fn a_sync_does_without_the_mempool() {
    let (mut miner, mut app) = funded(15);
    miner.pay(Pool::Ironwood, 1);
    let failures = [grpc::code::UNAVAILABLE, grpc::code::UNIMPLEMENTED];
    for answer in failures.map(|code| grpc::trailers(code, "")).into_iter().chain([vec![7; 99]]) {
        let fail = |request: &crate::Request, body: &mut Vec<u8>| {
            if request.path == GET_MEMPOOL_TX {
                body.clone_from(&answer);
            }
            Meddling::None
        };
        app.sync_with([&Server::of(&miner.chain); 2], two(), fail).unwrap();
        assert_eq!(app.asked(GET_MEMPOOL_TX), 1);
        miner.chain.assert_held_by(&app.wallet);
    }
}

#[test]
fn a_payment_is_confirmed_once_and_again_after_a_reorg() {
    let (mut miner, mut app) = (Miner::new(16), App::new(1));
    let sync = |app: &mut App, miner: &Miner| {
        app.wallet.set_confirmations(Confirmations::new(1, 3).unwrap());
        app.follow(&miner.chain, two());
        app.reopen();
        app.news()
    };
    miner.traffic(1, 1);
    miner.pay(Pool::Ironwood, 5);
    let payment = miner.chain.tip().txs.clone();
    let news = [(); 4].map(|()| (sync(&mut app, &miner), miner.traffic(1, 1)).0);
    assert_eq!(news, [vec!["paid 5"], vec![], vec!["confirmed 5"], vec![]]);

    miner.chain = miner.chain.up_to(1);
    miner.traffic(2, 1);
    miner.mine(payment);
    miner.traffic(2, 1);
    assert_eq!(sync(&mut app, &miner), ["reorg to 1 dropping 1", "paid 5", "confirmed 5"]);
}

#[test]
fn only_a_nodes_clear_verdict_is_a_refusal() {
    let (mut miner, _) = funded(17);
    let (_, outgoing) = build(&mut miner, 50, 20);
    assert_eq!(Outgoing::from_bytes(&outgoing.to_bytes()), Ok(outgoing.clone()));
    let verdict = |status, body: &[u8]| {
        outgoing.check_response(Operators::Detector, status, body).map_err(|error| error.code())
    };
    let (refused, open) = (Err(ErrorCode::TransactionRefused), Err(ErrorCode::DetectorUnavailable));
    for (error_code, words, expected) in [
        (0, "a txid", Ok(())),
        (-1, "transaction already exists in mempool", Ok(())),
        (
            -1,
            "will be rejected until a chain reset: transaction was committed to the best chain",
            Ok(()),
        ),
        (-26, "18: txn-already-in-mempool", Ok(())),
        (-1, "another transaction in the mempool has already spent some of its inputs", refused),
        (-25, "transaction did not pass consensus validation", refused),
        (-22, "io error", refused),
        (-1, "transaction dropped because it is already queued for download", open),
        (-1, "transaction dropped because the queue is full", open),
    ] {
        let answer = SendResponse { error_code, error_message: words.into() };
        let body = [grpc::frame(&answer), grpc::trailers(grpc::code::OK, "")].concat();
        assert_eq!(verdict(200, &body), expected, "{words}");
    }
    for (status, body) in
        [(404, vec![]), (502, vec![]), (200, vec![]), (200, grpc::trailers(0, ""))]
    {
        assert_eq!(verdict(status, &body), open);
    }
}
