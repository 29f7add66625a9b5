//! An open wallet's syncs: when asked, on a clock, and before a send.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use zcash_omr::{SyncOptions, Wallet};

use super::{Activity, OpenWallet, Running, Stored, Undo};
use crate::sync::{Access, Driver};
use crate::updates::{self, Observer, Publisher, lock};
use crate::{Cancel, Error, Result, Storage, Traffic, Update};

/// Longer than any app means, and short enough to add to any `Instant`.
const LONGEST_INTERVAL: Duration = Duration::from_secs(366 * 24 * 60 * 60);
/// A send needs no sync of its own for this long after one: a block's time, and a little.
#[cfg(feature = "send")]
const FRESH_FOR: Duration = Duration::from_secs(30);

impl<S: Storage> Access for &Mutex<Stored<S>> {
    fn with<T>(&mut self, work: impl FnOnce(&mut Wallet, &mut dyn Storage) -> T) -> T {
        let Stored { wallet, storage } = &mut *lock(self);
        work(wallet, storage)
    }
}

impl<S: Storage> OpenWallet<S> {
    /// Syncs to the servers' newest block, after waiting for any sync that is under way. Read the result
    /// with [`Self::snapshot`].
    pub fn sync(&self) -> Result<Traffic> {
        let cancel = Cancel::new();
        self.run_sync(self.sync_turn(&cancel)?, self.options, &cancel)
    }

    /// Like [`Self::sync`], but with its own `options`, a way to stop it and a listener, as in
    /// [`Servers::sync_with`](crate::Servers::sync_with).
    pub fn sync_with(
        &self,
        options: SyncOptions,
        cancel: &Cancel,
        on_update: impl FnMut(Update),
    ) -> Result<Traffic> {
        updates::listen_to(cancel, on_update, |publisher, cancel| {
            let turn = self.sync_turn(cancel)?;
            let _listening = self.add_listener(publisher);
            self.run_sync(turn, options, cancel)
        })
    }

    /// Syncs at once and then at each `interval`, and returns when `cancel` is cancelled. A new block comes
    /// about every 25 seconds. The interval must be above zero, and at most a year.
    ///
    /// Syncs start on a fixed clock, so that their timing shows a server nothing of what the last one
    /// found. A tick that comes during a sync is skipped.
    ///
    /// `on_update` runs on this thread, and holds up nothing. It hears of every sync and send, whoever
    /// started it. After each of the watch's own syncs it gets [`Update::Synced`] or [`Update::Failed`]. A
    /// failure does not end the watch: the next tick tries again.
    pub fn watch(
        &self,
        interval: Duration,
        cancel: &Cancel,
        on_update: impl FnMut(Update),
    ) -> Result<()> {
        if interval.is_zero() || interval > LONGEST_INTERVAL {
            return Err(Error::InvalidOption(
                "the interval must be above 0, and at most a year".into(),
            ));
        }
        updates::listen_to(cancel, on_update, |publisher, cancel| {
            let (_listening, start) = (self.add_listener(publisher), Instant::now());
            loop {
                self.tick(publisher, cancel);
                let next = next_tick(start, interval, Instant::now());
                let sleep = async move { tokio::time::sleep_until(next.into()).await };
                if self.servers.network_thread.wait_or_cancel(cancel, sleep).is_err() {
                    return Ok(());
                }
            }
        })
    }

    fn tick(&self, publisher: &Publisher, cancel: &Cancel) {
        let activity = lock(&self.activity);
        if activity.sync.is_some() {
            return;
        }
        match self.run_sync(self.take_sync_turn(activity), self.options, cancel) {
            Ok(traffic) => publisher.tell(Update::Synced(traffic)),
            Err(Error::Cancelled) => {}
            Err(error) => publisher.tell(Update::Failed(Arc::new(error))),
        }
    }

    /// Syncs, unless the wallet has just done so. Beside another sync, it waits only for that one's preview.
    #[cfg(feature = "send")]
    pub(super) fn freshen(&self, cancel: &Cancel) -> Result<()> {
        let mut is_fresh = false;
        let activity = self.wait_until(cancel, |activity| {
            let age = activity.fresh_at.and_then(|time| time.elapsed().ok());
            is_fresh = age.is_some_and(|age| age < FRESH_FOR);
            let Some(sync) = activity.sync.as_mut().filter(|_| !is_fresh) else { return true };
            // A scan can go on for hours. A transaction built on its preview's tip would by then stand out
            // by its anchor, or have expired.
            if sync.has_previewed {
                sync.is_restarting = true;
                sync.stop.cancel();
            }
            false
        })?;
        if is_fresh {
            return Ok(());
        }
        self.run_sync(self.take_sync_turn(activity), self.options, cancel).map(drop)
    }

    pub(super) fn sync_turn(&self, cancel: &Cancel) -> Result<Undo<'_>> {
        Ok(self.take_sync_turn(self.wait_until(cancel, |activity| activity.sync.is_none())?))
    }

    fn take_sync_turn(&self, mut activity: MutexGuard<'_, Activity>) -> Undo<'_> {
        activity.sync = Some(Running::default());
        self.until_dropped(|activity| activity.sync = None)
    }

    fn add_listener(&self, publisher: &Publisher) -> impl Drop {
        lock(&self.activity).listeners.push(publisher.clone());
        self.until_dropped(|activity| activity.listeners.retain(|other| !other.is_same(publisher)))
    }

    fn run_sync(&self, _turn: Undo, mut options: SyncOptions, cancel: &Cancel) -> Result<Traffic> {
        let mut traffic = Traffic::default();
        loop {
            let stop = cancel.child();
            lock(&self.activity).sync = Some(Running { stop: stop.clone(), ..Running::default() });
            let driver = Driver::new(&self.servers, &stop, Some(self), &mut traffic);
            let outcome = driver.run(&self.stored, options);

            let activity = &mut *lock(&self.activity);
            let ended = activity.sync.replace(Running::default()).expect("this sync has the turn");
            let outcome = ended.failed_save.map_or(outcome, |cause| Err(Error::Save(cause)));
            match outcome {
                Err(Error::Cancelled) if ended.is_restarting => {
                    options.unsubscribe = false;
                    continue;
                }
                Err(Error::Cancelled) => {}
                Err(_) => activity.fresh_at = None,
                Ok(()) => activity.fresh_at = Some(SystemTime::now()),
            }
            return outcome.map(|()| traffic);
        }
    }
}

/// The first time after `now` that is a whole number of intervals from `start`.
fn next_tick(start: Instant, interval: Duration, now: Instant) -> Instant {
    let past_the_last = (now - start).as_nanos() % interval.as_nanos();
    now + interval - Duration::from_nanos(past_the_last as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_keep_to_the_clock_however_long_a_sync_takes() {
        let (start, ms) = (Instant::now(), Duration::from_millis);
        let next = |now| (next_tick(start, ms(25_000), start + ms(now)) - start).as_secs();
        assert_eq!([0, 3_001, 24_999, 25_000, 80_500].map(next), [25, 25, 25, 50, 100]);
    }
}
