//! Sends that go well, with real proofs that the demo chain verifies.

use std::thread;
use std::time::Duration;

use demo_chain::{Client, DemoChain, faucet};
use zcash_omr::TransactionStatus::{Mined, Pending};
use zcash_omr::{Confirmations, ErrorCode, EventKind, SyncOptions};
use zcash_omr_net::{Amount, Cancel, OpenWallet, SendStep, Update};

use crate::mocks::{Fault, faulty_relay};
use crate::payer::*;
use crate::world::{SEED, keys, open, wallet};

#[test]
fn two_sends_before_a_block_both_succeed_and_then_everything_is_sent() {
    let world = World::with_notes(&[500_000, 700_000]);
    let wallet = Disk::default().open(world.url());
    // Each would spend the first note. The third thread is a second tap.
    let proposals = [100_000, 200_000].map(|zatoshis| propose(&wallet, zatoshis));
    let [first, second, again] = thread::scope(|scope| {
        let sends = [0, 1, 0].map(|index| {
            let (wallet, proposal) = (&wallet, &proposals[index]);
            scope.spawn(move || send(wallet, proposal))
        });
        sends.map(|sending| sending.join().unwrap())
    });
    assert!(first.is_broadcast && second.is_broadcast && again.is_broadcast);
    assert_eq!((&again.txid, world.mempool().len()), (&first.txid, 2));
    let left = 900_000 - 2 * FEE;
    assert_eq!(standing(&wallet), ([left, 0, left], vec![Pending, Pending]));
    let shortfall = try_propose(&wallet, Amount::Exact(1)).unwrap_err();
    assert_eq!(shortfall.code(), Some(ErrorCode::InsufficientFunds));

    world.after(DemoChain::mine_mempool);
    assert_eq!(synced(&wallet), ([left, left, 0], vec![Mined, Mined]));
    assert_eq!(send(&wallet, &proposals[1]).txid, second.txid);

    let everything = try_propose(&wallet, Amount::Max).unwrap();
    assert_eq!(everything.total(), left);
    let last = send(&wallet, &everything);
    world.after(DemoChain::mine_mempool);
    assert_eq!(synced(&wallet), ([0, 0, 0], vec![Mined; 3]));
    let mut received = world.received();
    received.sort();
    assert_eq!(received, [100_000, 200_000, everything.amount()]);

    // From the seed alone. The chain has only the receiver that was paid.
    let restored = Disk::default().open(world.url());
    assert_eq!(synced(&restored), ([0, 0, 0], vec![Mined; 3]));
    let history = &restored.snapshot().history;
    for (sent, proposal) in [(first, &proposals[0]), (second, &proposals[1]), (last, &everything)] {
        let entry = history.iter().find(|entry| entry.txid.as_ref() == Some(&sent.txid)).unwrap();
        let [recipient] = &entry.recipients[..] else { panic!("{entry:?}") };
        assert_eq!((entry.fee, recipient.amount), (Some(proposal.fee()), proposal.amount()));
        assert!(recipient.memo == memo() && entry.time.is_some());
        payee().add_clue_key(&recipient.address.parse().unwrap()).expect("it is the payee's");
    }
}

#[test]
fn notes_wait_for_10_confirmations_change_for_3_and_the_anchor_is_3_deep() {
    let world = World::with_notes(&[500_000]);
    let mut wallet = wallet();
    wallet.set_confirmations(Confirmations::standard(zcash_omr::Network::Main));
    let servers = open(world.url(), |_| ());
    let wallet = OpenWallet::new(wallet, Disk::default(), servers, SyncOptions::default());
    // Each block has outputs, and so a root of its own.
    let mine = |blocks| world.after(|chain| (0..blocks).for_each(|_| _ = chain.mine_synthetic(2)));
    let confirmed = || {
        let events = wallet.snapshot().events.clone();
        events.iter().filter(|event| matches!(event.kind, EventKind::Confirmed(_))).count()
    };

    mine(8);
    assert_eq!((synced(&wallet).0, confirmed()), ([500_000, 0, 0], 0));
    assert_eq!(wallet.snapshot().balance.unwrap().confirming, 500_000);
    let shortfall = try_propose(&wallet, Amount::Exact(1)).unwrap_err();
    assert_eq!(shortfall.code(), Some(ErrorCode::InsufficientFunds));
    mine(1);
    assert_eq!((synced(&wallet).0, confirmed()), ([500_000, 500_000, 0], 1));

    // The chain is at 10, so the transaction is for block 11.
    send(&wallet, &propose(&wallet, 100_000));
    world.after(DemoChain::mine_mempool);
    let node = Client::new(&world.operator.rpc_url);
    let anchor = *node.block(11).unwrap().vtx().last().ironwood_bundle().unwrap().anchor();
    assert_eq!(anchor, node.ironwood_tree(8).unwrap().root().into());

    let left = 400_000 - FEE;
    mine(1);
    assert_eq!(synced(&wallet).0, [left, 0, 0]);
    mine(1);
    assert_eq!(synced(&wallet).0, [left, left, 0]);
}

#[test]
fn a_preview_is_spent_while_the_scan_goes_on() {
    let world = World::with_notes(&[500_000]);
    world.after(|chain| {
        let mut no_clue = faucet::Payment::new(keys().address(0).unwrap(), 7);
        no_clue.carrier = faucet::CarrierName::None;
        chain.pay(&no_clue).unwrap();
        chain.mine_mempool();
        chain.mine_synthetic(40)
    });
    let (relay, fault) = faulty_relay(world.url(), "/GetBlockRange");
    fault.send_replace(Fault::Hold);
    let (disk, mut options) = (Disk::default(), SyncOptions::default());
    options.download_threshold = 0;
    let wallet = OpenWallet::new(wallet(), disk.clone(), open(&relay.url(), |_| ()), options);

    let (left, mut steps, mut heard) = (400_000 - FEE, Vec::new(), Vec::new());
    let listener = |update| match update {
        Update::Previewed(_) if steps.is_empty() => {
            let proposal = propose(&wallet, 100_000);
            let sent = wallet.send(&proposal, &SEED, 0, &Cancel::new(), |step| steps.push(step));
            assert_eq!(world.mempool(), [sent.unwrap().txid]);
            assert_eq!(wallet.snapshot().scanned_through, None);
            assert_eq!(standing(&disk.copy().open(world.url())), ([left, 0, left], vec![Pending]));
            fault.send_replace(Fault::None);
        }
        Update::Changed(snapshot) => heard.push(snapshot.balance.unwrap().pending_change),
        _ => {}
    };
    wallet.sync_with(options, &Cancel::new(), listener).unwrap();

    let names = Vec::from_iter(steps.into_iter().map(SendStep::as_str));
    assert_eq!(names, ["syncing", "building", "proving", "saving", "broadcasting"]);
    assert_eq!(heard.last(), Some(&left));
    // The scan's own saves came after the send's, and kept it.
    let reopened = disk.open(world.url());
    assert_eq!(standing(&reopened), ([left + 7, 7, left], vec![Pending]));
    world.after(DemoChain::mine_mempool);
    assert_eq!(synced(&reopened), ([left + 7, left + 7, 0], vec![Mined]));
}

#[test]
fn a_scan_holds_up_no_proposal_when_it_is_resumed_nor_when_its_preview_is_old() {
    let world = World::with_notes(&[500_000]);
    let (relay, fault) = faulty_relay(world.url(), "/GetBlockRange");
    fault.send_replace(Fault::Hold);
    let (mut disk, mut options) = (Disk::default(), SyncOptions::default());
    options.download_threshold = 0;
    let servers = open(&relay.url(), |_| ());
    servers
        .sync_with(&mut wallet(), options, &mut disk, &Cancel::after_preview(), drop)
        .unwrap_err();

    let (wallet, cancel) = (OpenWallet::new(disk.wallet(), disk, servers, options), Cancel::new());
    let listener = |_| {
        if !cancel.is_cancelled() {
            let all = || try_propose(&wallet, Amount::Max).unwrap().total();
            assert_eq!(all(), 500_000);
            world.chain.pay(&faucet::Payment::new(keys().address(0).unwrap(), 200_000)).unwrap();
            world.after(DemoChain::mine_mempool);
            thread::sleep(Duration::from_secs(30));
            assert_eq!((all(), wallet.snapshot().scanned_through), (700_000, None));
            cancel.cancel();
        }
    };
    wallet.sync_with(options, &cancel, listener).unwrap_err();
    assert!(cancel.is_cancelled());
}
