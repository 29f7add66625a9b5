//! The loop of a sync: threads, listeners, cancelling, and saves that fail.

use std::net::TcpListener;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

use zcash_omr::{Birthday, ErrorCode, Wallet};
use zcash_omr_net::{Cancel, Error, OpenWallet, Storage, Update};

use crate::world::*;

#[test]
fn any_number_of_threads_gives_the_same_wallet_and_the_same_traffic() {
    let operator = Operator::of(&paying_chain());
    let [one, three] = [1, 3].map(|threads| {
        let servers = open(&operator.url, |options| options.threads = NonZeroUsize::new(threads));
        let (mut wallet, mut state) = (wallet(), Vec::new());
        let traffic = servers.sync(&mut wallet, small_pages(), &mut state).unwrap();
        assert_synced(&restore(&state));

        wallet.acknowledge(wallet.events().last().unwrap().id);
        state.save_changes(&mut wallet).unwrap();
        assert!(restore(&state).events().is_empty());
        traffic
    });
    assert_eq!(one, three);
    assert!(one.requests > 24 && one.download_bytes > 240 * 148, "{one:?}");
}

#[test]
fn a_sync_runs_to_its_end_while_its_listener_is_stuck() {
    let (chain, (reached, has_reached)) = (paying_chain(), mpsc::channel());
    let (operator, tip) = (Operator::of(&chain), chain.height());
    let mut storage = Watched::new(|saved: &Wallet| {
        if saved.scanned_through() == Some(tip) {
            reached.send(()).unwrap();
        }
        Ok(())
    });
    let mut updates = Vec::new();
    let listener = |update| {
        if updates.is_empty() {
            has_reached.recv_timeout(PATIENCE).unwrap();
        }
        updates.push(update);
    };
    (open(&operator.url, |_| ()))
        .sync_with(&mut wallet(), small_pages(), &mut storage, &Cancel::new(), listener)
        .unwrap();
    let Some(Update::Changed(last)) = updates.last() else { panic!("{updates:?}") };
    assert_eq!((last.balance.unwrap().total, last.scanned_through), (TOTAL, Some(tip)));
    assert!(matches!(updates[0], Update::Progress(_)));
}

#[test]
fn what_a_stretch_found_is_shown_before_the_sync_ends() {
    let (chain, (shown, was_shown)) = (paying_chain(), mpsc::channel());
    let (operator, tip) = (Operator::of(&chain), chain.height());
    // The last save waits until the listener has had an earlier snapshot.
    let mut was_shown = Some(was_shown);
    let mut storage = Watched::new(|saved: &Wallet| {
        if let Some(was_shown) = was_shown.take_if(|_| saved.scanned_through() == Some(tip)) {
            let total = was_shown.recv_timeout(PATIENCE).unwrap();
            assert!((100..=TOTAL).contains(&total));
        }
        Ok(())
    });
    let listener = |update| {
        if let Update::Changed(snapshot) = update
            && let Some(balance) = snapshot.balance.filter(|balance| !balance.is_final)
        {
            let _ = shown.send(balance.total);
        }
    };
    (open(&operator.url, |_| ()))
        .sync_with(&mut wallet(), small_pages(), &mut storage, &Cancel::new(), listener)
        .unwrap();
    assert!(was_shown.is_none());
}

#[test]
fn a_cancelled_sync_keeps_what_it_scanned_and_the_next_goes_on() {
    let (chain, cancel) = (paying_chain(), Cancel::new());
    let operator = Operator::of(&chain);
    let servers = open(&operator.url, |_| ());
    let mut storage = Watched::new(|saved: &Wallet| {
        if saved.scanned_through().is_some() {
            cancel.cancel();
        }
        Ok(())
    });
    let outcome = servers.sync_with(&mut wallet(), small_pages(), &mut storage, &cancel, drop);
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");

    let mut wallet = restore(&storage.state);
    assert!((1..chain.height()).contains(&wallet.scanned_through().unwrap()));
    let outcome = servers.sync_with(&mut wallet, small_pages(), &mut storage, &cancel, drop);
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
    let rest = servers.sync(&mut wallet, small_pages(), &mut storage).unwrap();
    assert_synced(&restore(&storage.state));
    assert!(rest.download_bytes < sync(&servers).unwrap().download_bytes);
}

#[test]
fn a_sync_that_waits_on_a_silent_server_ends_at_a_cancel_or_at_its_listeners_panic() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let (servers, cancel) = (open(&url, |options| options.timeout = Duration::MAX), Cancel::new());
    let run = |cancel: &Cancel, listener: fn(Update)| {
        servers.sync_with(&mut wallet(), small_pages(), &mut Vec::new(), cancel, listener)
    };
    thread::scope(|scope| {
        let sync = scope.spawn(|| run(&cancel, drop));
        let _connection = silent.accept().unwrap();
        cancel.cancel();
        assert!(matches!(sync.join().unwrap(), Err(Error::Cancelled)));
    });
    let panicking = AssertUnwindSafe(|| run(&Cancel::new(), |_| panic!("the app's own")));
    assert_eq!(panic::catch_unwind(panicking).unwrap_err().downcast_ref(), Some(&"the app's own"));
}

#[test]
fn a_full_disk_stops_the_sync_and_the_next_save_makes_up_for_it() {
    let operator = Operator::of(&paying_chain());
    let (servers, mut wallet) = (open(&operator.url, |_| ()), wallet());
    let mut full = Watched::new(|saved: &Wallet| match saved.payments().len() {
        0 | 1 => Ok(()),
        _ => Err(io::ErrorKind::StorageFull.into()),
    });
    let mut most_shown = 0;
    let outcome =
        servers.sync_with(&mut wallet, small_pages(), &mut full, &Cancel::new(), |update| {
            if let Update::Changed(snapshot) = update {
                most_shown = most_shown.max(snapshot.payments.len());
            }
        });
    assert!(matches!(outcome, Err(Error::Save(_))), "{outcome:?}");
    assert!(most_shown <= 1, "what was not saved was shown");

    servers.sync(&mut wallet, small_pages(), &mut full.state).unwrap();
    assert_synced(&restore(&full.state));
}

#[test]
fn operators_of_different_chains_credit_nothing() {
    let (first, second) = (Operator::of(&paying_chain()), Operator::of(&paying_chain()));
    let servers = open(&first.url, |options| options.lightwalletd = Some(second.url.clone()));
    let mut wallet = wallet();
    let error = servers.sync(&mut wallet, small_pages(), &mut Vec::new()).unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::ServersDisagree), "{error}");
    assert_eq!((wallet.balance().unwrap().total, wallet.payments().len()), (0, 0));
}

#[test]
fn servers_can_be_used_and_dropped_inside_an_apps_runtime() {
    let operator = Operator::of(&paying_chain());
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async { sync(&open(&operator.url, |_| ())) }).unwrap();
}

#[test]
fn a_refused_birthday_is_corrected_in_storage_and_in_an_open_wallet() {
    let (operator, keys) = (Operator::of(&paying_chain()), wallet().keys().clone());
    let (mistaken, servers) = (Wallet::new(keys.clone(), 20_261_229), open(&operator.url, |_| ()));
    let mistaken = OpenWallet::new(mistaken, Vec::<u8>::new(), servers, small_pages());
    let message = mistaken.sync().unwrap_err().to_string();
    assert!(message.contains("the birthday, height 20261229"), "{message}");
    let (mistaken, left) = mistaken.close();

    let right = Birthday::Height(wallet().birthday());
    let (mut reopened, mut state) = (Wallet::open(keys, Some(&left), right).unwrap(), left.clone());
    open(&operator.url, |_| ()).sync(&mut reopened, small_pages(), &mut state).unwrap();
    assert_synced(&restore(&state));

    let corrected = OpenWallet::new(mistaken, left, open(&operator.url, |_| ()), small_pages());
    corrected.correct_birthday(right).unwrap();
    corrected.sync().unwrap();
    assert_synced(&restore(&corrected.close().1));
}
