//! A wallet that threads share: one syncs it, while others read it and send from it.

#[cfg(feature = "send")]
mod broadcast;
#[cfg(feature = "send")]
mod sending;
mod syncing;

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

#[cfg(feature = "send")]
pub use sending::{SendStep, Sent};
use zcash_omr::{Birthday, Keys, Phase, Progress, SyncOptions, Wallet};

use crate::updates::{Observer, Publisher, lock};
use crate::{Cancel, Error, Result, Servers, Snapshot, Storage, Traffic, Update};

/// How often a call that waits for its turn looks at its [`Cancel`].
const CANCEL_CHECK: Duration = Duration::from_millis(50);

/// A wallet together with its storage and its servers, for threads to share. It is the counterpart of what
/// JavaScript's `openWallet` gives. [The crate's first page](crate) has an example.
///
/// | To | Call |
/// |---|---|
/// | Sync once | [`sync`](Self::sync), or [`sync_with`](Self::sync_with) for progress and cancelling |
/// | Keep syncing | [`watch`](Self::watch) |
/// | Read the balance, the history and the events | [`snapshot`](Self::snapshot), and then [`acknowledge`](Self::acknowledge) |
/// | Pay | [`propose`](Self::propose), and then [`send`](Self::send) |
/// | Have a hardware signer sign | [`export_pczt`](Self::export_pczt), and then [`send_pczt`](Self::send_pczt) |
/// | Broadcast through your own node | [`broadcasting_through`](Self::broadcasting_through) |
/// | Forget the chain from a height | [`rescan`](Self::rescan) |
///
/// # Threads
///
/// Calls block, and take `&self`. Syncs take turns, and so do sends. A send can run beside a sync, on
/// another thread or in the sync's listener.
///
/// A listener runs on the thread that made the call, and never holds up a request. If it is slow it skips
/// to the newest updates, as [`Servers::sync_with`] describes.
pub struct OpenWallet<S> {
    keys: Keys,
    servers: Servers,
    options: SyncOptions,
    /// Locked before `activity`, when both are.
    stored: Mutex<Stored<S>>,
    activity: Mutex<Activity>,
    activity_changed: Condvar,
    #[cfg(feature = "send")]
    node: Option<crate::Node>,
}

/// Under one lock, so that saves are written in the order in which they were made.
struct Stored<S> {
    wallet: Wallet,
    storage: S,
}

struct Activity {
    snapshot: Arc<Snapshot>,
    listeners: Vec<Publisher>,
    sync: Option<Running>,
    /// When a sync or a preview last reached the tip. Unlike an `Instant`, it ages while the machine sleeps.
    #[cfg_attr(not(feature = "send"), allow(dead_code))]
    fresh_at: Option<SystemTime>,
    #[cfg(feature = "send")]
    is_sending: bool,
}

/// The sync that has the turn.
#[derive(Default)]
struct Running {
    #[cfg_attr(not(feature = "send"), allow(dead_code))]
    stop: Cancel,
    has_previewed: bool,
    /// Whether it was stopped only to start again from today's tip.
    is_restarting: bool,
    /// Why a save from outside it failed, which ends it.
    failed_save: Option<io::Error>,
}

impl Running {
    fn ends_preview(&self, update: &Update, shown: &Snapshot) -> bool {
        match update {
            Update::Previewed(_) => true,
            // A scan that is resumed before another block has come has nothing to preview.
            Update::Progress(Progress {
                phase: Phase::Scanning, tip_height: Some(tip), ..
            }) => !self.has_previewed && shown.detected_through == Some(*tip),
            _ => false,
        }
    }
}

impl<S: Storage> OpenWallet<S> {
    /// Puts the parts together, and makes no request yet. `storage` must hold the state that `wallet` was
    /// restored from or last saved to. To change the confirmations that notes need, call
    /// [`Wallet::set_confirmations`] first.
    ///
    /// `options` are for every sync but those of [`Self::sync_with`]. Their
    /// [`recover`](SyncOptions::recover) and [`unsubscribe`](SyncOptions::unsubscribe) are ignored, since a
    /// server sees both, and neither should ever repeat by itself.
    pub fn new(wallet: Wallet, storage: S, servers: Servers, mut options: SyncOptions) -> Self {
        (options.recover, options.unsubscribe) = (false, false);
        let activity = Activity {
            snapshot: Arc::new(Snapshot::of(&wallet, Traffic::default())),
            listeners: Vec::new(),
            sync: None,
            fresh_at: None,
            #[cfg(feature = "send")]
            is_sending: false,
        };
        Self {
            keys: wallet.keys().clone(),
            servers,
            options,
            stored: Mutex::new(Stored { wallet, storage }),
            activity: Mutex::new(activity),
            activity_changed: Condvar::new(),
            #[cfg(feature = "send")]
            node: None,
        }
    }

    /// Gives back the wallet and its storage.
    pub fn close(self) -> (Wallet, S) {
        let stored = self.stored.into_inner().unwrap_or_else(PoisonError::into_inner);
        (stored.wallet, stored.storage)
    }

    /// The wallet's keys.
    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    /// The balance, the history and the events, as the wallet last showed them. It makes no request, and
    /// never holds up a sync.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        lock(&self.activity).snapshot.clone()
    }

    /// Forgets the events up to and including the one with this id, and saves that. Call it once you have
    /// handled them. During a sync, the change is saved and shown with the sync's next update.
    pub fn acknowledge(&self, id: u64) -> Result<()> {
        let Stored { wallet, storage } = &mut *lock(&self.stored);
        wallet.acknowledge(id);
        // Work here would hold up the sync's next request, and show a server that there was an event.
        if wallet.progress().is_none() {
            storage.save_changes(wallet)?;
            self.show(wallet);
        }
        Ok(())
    }

    /// Forgets the chain from `height` on, so that the next sync scans it again. It waits for any sync to
    /// end first. See [`Wallet::rescan`].
    pub fn rescan(&self, height: u32) -> Result<()> {
        self.change_start(|wallet| wallet.rescan(height))
    }

    /// Changes where a wallet that has found nothing yet starts. It waits for any sync to end first. See
    /// [`Wallet::correct_birthday`].
    pub fn correct_birthday(&self, birthday: Birthday) -> Result<()> {
        self.change_start(|wallet| wallet.correct_birthday(birthday))
    }

    fn change_start(
        &self,
        change: impl FnOnce(&mut Wallet) -> zcash_omr::Result<()>,
    ) -> Result<()> {
        let _turn = self.sync_turn(&Cancel::new())?;
        let Stored { wallet, storage } = &mut *lock(&self.stored);
        change(wallet)?;
        lock(&self.activity).fresh_at = None;
        storage.save_changes(wallet)?;
        self.show(wallet);
        Ok(())
    }

    /// Tells the listeners of a change that no sync made.
    fn show(&self, wallet: &Wallet) {
        self.tell(Update::Changed(Snapshot::of(wallet, self.snapshot().traffic)));
    }

    /// Waits until `is_ready`, and returns with the lock still held.
    fn wait_until(
        &self,
        cancel: &Cancel,
        mut is_ready: impl FnMut(&mut Activity) -> bool,
    ) -> Result<MutexGuard<'_, Activity>> {
        let mut activity = lock(&self.activity);
        while !cancel.is_cancelled() {
            if is_ready(&mut activity) {
                return Ok(activity);
            }
            let woken = self.activity_changed.wait_timeout(activity, CANCEL_CHECK);
            activity = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        Err(Error::Cancelled)
    }

    /// Has `undo` run when the result is dropped, even by a panic.
    fn until_dropped<F: FnMut(&mut Activity)>(&self, undo: F) -> Undo<'_, F> {
        Undo { activity: &self.activity, changed: &self.activity_changed, undo }
    }
}

impl<S> Observer for OpenWallet<S> {
    fn tell(&self, update: Update) {
        let activity = &mut *lock(&self.activity);
        // What is not saved is not shown.
        if activity.sync.as_ref().is_some_and(|sync| sync.failed_save.is_some()) {
            return;
        }
        if let Update::Previewed(snapshot) | Update::Changed(snapshot) = &update {
            activity.snapshot = Arc::new(snapshot.clone());
        }
        if let Some(sync) = &mut activity.sync
            && sync.ends_preview(&update, &activity.snapshot)
        {
            sync.has_previewed = true;
            activity.fresh_at = Some(SystemTime::now());
            self.activity_changed.notify_all();
        }
        activity.listeners.iter().for_each(|listener| listener.tell(update.clone()));
    }
}

struct Undo<'a, F: FnMut(&mut Activity) = fn(&mut Activity)> {
    activity: &'a Mutex<Activity>,
    changed: &'a Condvar,
    undo: F,
}

impl<F: FnMut(&mut Activity)> Drop for Undo<'_, F> {
    fn drop(&mut self) {
        (self.undo)(&mut lock(self.activity));
        self.changed.notify_all();
    }
}
