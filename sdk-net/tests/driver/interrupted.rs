//! Sends that are cut off: by a kill, a full disk, the network, a cancel, an expiry or a reorg.

use demo_chain::{DemoChain, Orphans};
use zcash_omr::TransactionStatus::{self, Expired, Mined, Pending};
use zcash_omr::{ErrorCode, Network, SyncOptions};
use zcash_omr_net::{Cancel, Error, Node, SendStep, Update};
use zcash_omr_send::{SaplingParameters, prove, sign};

use crate::mocks::{Fault, faulty_relay};
use crate::payer::*;
use crate::world::SEED;

const NOTE: u64 = 500_000;
const PAID: u64 = 100_000;
const LEFT: u64 = NOTE - PAID - FEE;

type Standing = ([u64; 3], Vec<TransactionStatus>);

fn untouched() -> Standing {
    ([NOTE, NOTE, 0], vec![])
}

fn pending() -> Standing {
    ([LEFT, 0, LEFT], vec![Pending])
}

fn mined() -> Standing {
    ([LEFT, LEFT, 0], vec![Mined])
}

/// A listener that acts just before one step.
fn at(wanted: SendStep, act: impl Fn()) -> impl Fn(SendStep) {
    move |step| {
        if step == wanted {
            act();
        }
    }
}

#[test]
fn a_kill_at_any_step_a_reorg_and_an_expiry_each_leave_the_right_balance_and_history() {
    let (world, disk) = (World::with_notes(&[NOTE]), Disk::default());
    let wallet = disk.open(world.url());
    let (proposal, mut kills) = (propose(&wallet, PAID), Vec::new());
    let copy = |step| kills.push((step, disk.copy(), world.mempool().len()));
    let txid = wallet.send(&proposal, &SEED, 0, &Cancel::new(), copy).unwrap().txid;
    drop(wallet);

    // After the broadcast.
    assert_eq!(synced(&disk.copy().open(world.url())), pending());
    assert_eq!((world.mempool(), kills.len()), (vec![txid.clone()], 5));
    for (step, disk, broadcasts) in kills {
        assert_eq!(broadcasts, 0);
        world.empty_mempool();
        let wallet = disk.open(world.url());
        if step == SendStep::Broadcasting {
            assert_eq!((standing(&wallet), synced(&wallet)), (pending(), pending()));
            assert_eq!(world.mempool(), [&*txid], "a sync broadcasts what was saved");
            assert_eq!(send(&wallet, &proposal).txid, txid);
        } else {
            assert_eq!(synced(&wallet), untouched(), "{step:?}");
            assert!(world.mempool().is_empty() && wallet.sent_for(&proposal.id()).is_none());
        }
    }

    // It is mined while the wallet is closed.
    world.after(DemoChain::mine_mempool);
    let wallet = disk.open(world.url());
    assert_eq!((synced(&wallet), world.received()), (mined(), vec![PAID]));

    world.after(|chain| chain.reorg(1, Orphans::Dropped));
    assert_eq!((synced(&wallet), world.received()), (pending(), vec![]));
    assert_eq!(world.mempool(), [&*txid]);
    world.after(DemoChain::mine_mempool);
    assert_eq!(synced(&wallet), mined());
    let entry = wallet.snapshot().history.last().cloned().unwrap();
    assert_eq!((entry.height, entry.confirmations), (world.chain.height(), 1));

    // Its notes stay locked for as long as a block can hold it.
    let expiry = entry.expiry_height.unwrap();
    world.after(|chain| chain.reorg(1, Orphans::Dropped));
    world.after(|chain| chain.mine_empty(expiry - 1 - chain.height()));
    assert_eq!(synced(&wallet), pending());
    world.after(|chain| chain.mine_empty(1));
    let expired = ([NOTE, NOTE, 0], vec![Expired]);
    assert_eq!(synced(&wallet), expired);
    assert_eq!(standing(&disk.copy().open(world.url())), expired);
    assert!(wallet.sent_for(&proposal.id()).is_none() && world.received().is_empty());
    assert_eq!(propose(&wallet, NOTE - FEE).fee(), FEE);
}

/// One proof serves every case, since a PCZT that has it is not proved again.
#[test]
fn a_failure_before_the_save_sends_nothing_and_one_after_it_loses_nothing() {
    let (world, start) = (World::with_notes(&[NOTE]), Disk::default());
    let (wallet, rng) = (start.open(world.url()), &mut rand::rng());
    let proposal = propose(&wallet, PAID);
    let exported = wallet.export_pczt(&proposal, &Cancel::new()).unwrap();
    let unsigned = wallet.send_pczt(&exported, None, &Cancel::new(), drop).unwrap_err();
    let wrong_seed = wallet.send(&proposal, &[9; 32], 0, &Cancel::new(), drop).unwrap_err();
    assert_eq!(
        (unsigned.code(), wrong_seed.code()),
        (Some(ErrorCode::InvalidPczt), Some(ErrorCode::InvalidKey))
    );
    let signed = sign(&exported, &SEED, Network::Regtest, 0, rng).unwrap();
    let pczt = prove(&signed, &SaplingParameters::none(), rng).unwrap();

    let (relay, fault) = faulty_relay(world.url(), "/SendTransaction");
    let begin = || {
        world.empty_mempool();
        let disk = start.copy();
        (disk.open(&relay.url()), disk, Cancel::new())
    };
    let assert_nothing_sent = |wallet: &Open, disk: &Disk| {
        assert_eq!(synced(&disk.copy().open(world.url())), untouched());
        assert_eq!((standing(wallet), synced(wallet)), (untouched(), untouched()));
        assert!(world.mempool().is_empty());
    };

    // The write fails; it is made, and reports failure; the withdrawal fails too.
    for failures in [&[false][..], &[true], &[false, false]] {
        let (wallet, disk, cancel) = begin();
        let fail = at(SendStep::Saving, || disk.fail_next(failures));
        let error = wallet.send_pczt(&pczt, None, &cancel, fail).unwrap_err();
        assert!(matches!(error, Error::Save(_)), "{error}");
        assert_nothing_sent(&wallet, &disk);
    }
    for last in [SendStep::Syncing, SendStep::Proving, SendStep::Saving] {
        let (wallet, disk, cancel) = begin();
        let stop = at(last, || cancel.cancel());
        let error = wallet.send_pczt(&pczt, None, &cancel, stop).unwrap_err();
        assert!(matches!(error, Error::Cancelled), "{error}");
        assert_nothing_sent(&wallet, &disk);
    }
    assert!(relay.seen().is_empty());

    // Beside a scan, which must not pass for finished.
    let (slow, hold) = faulty_relay(world.url(), "/GetBlockRange");
    hold.send_replace(Fault::Hold);
    let (disk, mut options) = (Disk::default(), SyncOptions::default());
    options.download_threshold = 0;
    let wallet = disk.open(&slow.url());
    let outcome = wallet.sync_with(options, &Cancel::new(), |update| {
        if let Update::Previewed(_) = update {
            let fail = at(SendStep::Saving, || disk.fail_next(&[false, false]));
            wallet.send_pczt(&pczt, None, &Cancel::new(), fail).unwrap_err();
        }
    });
    assert!(matches!(outcome, Err(Error::Save(_))), "{outcome:?}");
    hold.send_replace(Fault::None);
    assert_nothing_sent(&wallet, &disk);

    // The node of another chain knows no such anchor.
    let (other, (wallet, disk, cancel)) = (World::with_notes(&[1]), begin());
    let wallet = wallet.broadcasting_through(Node::new(&other.operator.rpc_url, None).unwrap());
    let refusal = wallet.send_pczt(&pczt, None, &cancel, drop).unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::TransactionRefused), "{refusal}");
    assert_nothing_sent(&wallet, &disk);

    for (met, arrivals) in [(Fault::None, 0), (Fault::LoseRequest, 0), (Fault::LoseReply, 1)] {
        let (wallet, disk, cancel) = begin();
        fault.send_replace(met);
        let is_cancelled = met == Fault::None;
        let stop = |step| {
            if is_cancelled && step == SendStep::Broadcasting {
                cancel.cancel();
            }
        };
        let sent = wallet.send_pczt(&pczt, Some(&exported), &cancel, stop).unwrap();
        assert!(!sent.is_broadcast && sent.broadcast_error.is_some(), "{met:?}");
        assert_eq!((world.mempool().len(), standing(&wallet)), (arrivals, pending()), "{met:?}");
        assert_eq!(standing(&disk.copy().open(world.url())), pending());

        // A second tap.
        fault.send_replace(Fault::None);
        let again = send(&wallet, &proposal);
        assert!(again.is_broadcast, "{again:?}");
        assert_eq!((world.mempool(), again.txid), (vec![sent.txid.clone()], sent.txid));
    }
    world.after(DemoChain::mine_mempool);
    assert_eq!(world.received(), [PAID]);
}
