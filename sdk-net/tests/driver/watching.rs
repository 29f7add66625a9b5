//! A wallet that keeps syncing on a clock.

use std::thread;
use std::time::{Duration, Instant};

use demo_chain::{DemoChain, faucet};
use zcash_omr::ErrorCode;
use zcash_omr_net::{Cancel, Update};

use crate::mocks::{Fault, faulty_relay};
use crate::payer::{Disk, World};
use crate::world::{PATIENCE, keys};

const TICK: Duration = Duration::from_millis(100);

fn wait_until(is_met: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_met() {
        assert!(started.elapsed() < PATIENCE);
        thread::sleep(TICK / 10);
    }
}

#[test]
fn a_watch_outlives_a_failure_and_shows_a_payment_from_the_mempool_to_its_block() {
    let (world, disk) = (World::with_notes(&[1]), Disk::default());
    let (relay, fault) = faulty_relay(world.url(), "/v1/status");
    fault.send_replace(Fault::LoseRequest);
    let (wallet, cancel, mut seen) = (disk.open(&relay.url()), Cancel::new(), Vec::new());
    let started = Instant::now();
    let listener = |update| {
        assert!(started.elapsed() < PATIENCE, "{seen:?}");
        let news = match update {
            Update::Failed(error) => Err(error.code()),
            Update::Synced(_) => {
                Ok(wallet.snapshot().balance.map(|b| (b.total, b.unconfirmed)).unwrap())
            }
            _ => return,
        };
        if seen.contains(&news) {
            return;
        }
        seen.push(news);
        match seen.len() {
            1 => _ = fault.send_replace(Fault::None),
            2 => {
                _ = world.chain.pay(&faucet::Payment::new(keys().address(0).unwrap(), 20)).unwrap()
            }
            3 => world.after(DemoChain::mine_mempool),
            _ if news == Ok((21, 0)) => cancel.cancel(),
            _ => {}
        }
    };
    wallet.watch(TICK, &cancel, listener).unwrap();
    assert_eq!(
        seen,
        [Err(Some(ErrorCode::DetectorUnavailable)), Ok((1, 0)), Ok((1, 20)), Ok((21, 0))]
    );

    wallet.acknowledge(wallet.snapshot().events[0].id).unwrap();
    assert_eq!((wallet.snapshot().events.len(), disk.wallet().events().len()), (1, 1));
    wallet.rescan(1).unwrap();
    assert_eq!((wallet.snapshot().scanned_through, disk.wallet().scanned_through()), (None, None));
    assert!(wallet.watch(Duration::ZERO, &Cancel::new(), drop).is_err());
}

#[test]
fn ticks_are_skipped_during_a_sync_and_never_wait_for_the_listener() {
    let world = World::with_notes(&[1]);
    let (relay, fault) = faulty_relay(world.url(), "/v1/status");
    fault.send_replace(Fault::Hold);
    let (wallet, cancel) = (Disk::default().open(&relay.url()), Cancel::new());
    let mut has_been_stuck = false;
    let listener = |_| {
        if std::mem::replace(&mut has_been_stuck, true) {
            return;
        }
        wait_until(|| !relay.seen().is_empty());
        thread::sleep(5 * TICK);
        assert_eq!(relay.seen(), [Fault::Hold]);
        fault.send_replace(Fault::None);
        wait_until(|| relay.seen().len() > 5);
        // A cancel also ends a sync that hangs.
        fault.send_replace(Fault::Hold);
        wait_until(|| relay.seen().last() == Some(&Fault::Hold));
        cancel.cancel();
    };
    wallet.watch(TICK, &cancel, listener).unwrap();
    assert_eq!(wallet.snapshot().balance.unwrap().total, 1);
}
