//! What an app hears of a preview, and stopping after it.

use std::sync::mpsc;
use std::time::Instant;

use demo_chain::{DemoChain, unproved};
use zcash_omr::{AttachOptions, Carrier, Progress, SyncOptions, Wallet, attach_clues};
use zcash_omr_net::{Cancel, Error, Snapshot, Update};

use crate::world::*;

/// The one payment that a preview finds.
const CLUED: u64 = 50;

fn chain() -> DemoChain {
    let (chain, address) = (paying_chain(), keys().address(0).unwrap());
    let pczt = unproved::payment_pczt(&[(&address.to_string(), CLUED, "")], 3, 15_000);
    let pczt = attach_clues(&pczt, &[address], &AttachOptions::new(Carrier::Shielded)).unwrap();
    chain.mine(vec![unproved::transaction(&pczt)]);
    chain
}

fn previewing() -> SyncOptions {
    let mut options = SyncOptions::default().with_page_sizes(50, 1_000, 1_000);
    options.download_threshold = 0;
    options
}

#[track_caller]
fn assert_is_preview(snapshot: &Snapshot) {
    let notes = Vec::from_iter(snapshot.spendable_notes.iter().map(|note| note.payment().amount()));
    assert_eq!((snapshot.balance.unwrap().spendable, notes), (CLUED, vec![CLUED]));
    assert_eq!(snapshot.scanned_through, None);
}

#[test]
fn a_listener_that_is_stuck_until_the_scan_has_ended_still_gets_the_preview_as_it_was() {
    let (chain, (reached, has_reached)) = (chain(), mpsc::channel());
    let (operator, tip) = (Operator::of(&chain), chain.height());
    let mut storage = Watched::new(|saved: &Wallet| {
        if saved.scanned_through() == Some(tip) {
            reached.send(Instant::now()).unwrap();
        }
        Ok(())
    });
    let (mut scanned_at, mut updates) = (None, Vec::new());
    let listener = |update| {
        scanned_at.get_or_insert_with(|| has_reached.recv_timeout(PATIENCE).unwrap());
        updates.push(update);
    };
    let traffic = (open(&operator.url, |_| ()))
        .sync_with(&mut wallet(), previewing(), &mut storage, &Cancel::new(), listener)
        .unwrap();

    let previews = Vec::from_iter(updates.iter().filter_map(|update| match update {
        Update::Previewed(snapshot) => Some(snapshot),
        _ => None,
    }));
    let ([preview], Some(Update::Changed(last))) = (&previews[..], updates.last()) else {
        panic!("{updates:?}")
    };
    assert_is_preview(preview);
    assert!(preview.taken_at < scanned_at.unwrap() && preview.traffic.requests < traffic.requests);
    assert_eq!((last.spendable_notes.len(), last.traffic), (4, traffic));
}

#[test]
fn a_sync_stops_after_its_preview_and_the_next_only_scans() {
    let operator = Operator::of(&chain());
    let (servers, cancel) = (open(&operator.url, |_| ()), Cancel::after_preview());
    let (mut state, mut updates) = (Vec::new(), Vec::new());
    let listener = |update| updates.push(update);
    let outcome = servers.sync_with(&mut wallet(), previewing(), &mut state, &cancel, listener);
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
    let Some(Update::Changed(last)) = updates.last() else { panic!("{updates:?}") };
    assert_is_preview(last);

    let mut wallet = restore(&state);
    assert_eq!(wallet.spendable_notes(), last.spendable_notes);
    servers.sync_with(&mut wallet, previewing(), &mut state, &cancel, drop).unwrap();
    let balance = wallet.balance().unwrap();
    assert_eq!((balance.spendable, balance.is_final), (TOTAL + CLUED, true));
}

#[test]
fn the_preview_and_the_scan_each_report_progress_before_they_are_saved() {
    let (chain, (told, heard)) = (chain(), mpsc::channel::<Progress>());
    let (operator, tip) = (Operator::of(&chain), chain.height());
    // Those saves wait for the listener, which could otherwise miss all but the last progress.
    let wait_for = move |has_moved: fn(Progress) -> bool| {
        while !has_moved(heard.recv_timeout(PATIENCE).unwrap()) {}
    };
    let mut waits = 0;
    let count = &mut waits;
    let mut storage = Watched::new(move |saved: &Wallet| {
        if *count == 0 && !saved.spendable_notes().is_empty() {
            wait_for(|progress| progress.preview.done > 0 && progress.scan.done == 0);
            *count += 1;
        } else if *count == 1 && saved.scanned_through() == Some(tip) {
            wait_for(|Progress { preview, scan, .. }| {
                preview.done == preview.total && scan.done > 0
            });
            *count += 1;
        }
        Ok(())
    });
    let listener = |update| {
        if let Update::Progress(progress) = update {
            told.send(progress).unwrap();
        }
    };
    (open(&operator.url, |_| ()))
        .sync_with(&mut wallet(), previewing(), &mut storage, &Cancel::new(), listener)
        .unwrap();
    assert_eq!(waits, 2);
}
