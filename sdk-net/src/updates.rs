//! What a sync tells the app, through a channel that never makes the sync wait.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{panic, thread};

use cpu_time::ProcessTime;
use zcash_omr::{Balance, Event, Gap, HistoryEntry, Payment, Progress, SpendableNote, Wallet};

use crate::{Cancel, Error, Result, Traffic};

/// What a listener is told during [`Servers::sync_with`](crate::Servers::sync_with),
/// [`OpenWallet::sync_with`](crate::OpenWallet::sync_with) or
/// [`OpenWallet::watch`](crate::OpenWallet::watch).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Update {
    /// How far the sync has come.
    Progress(Progress),
    /// A preview has ended and is saved. That is the quick first part of a long sync, which finds payments
    /// with clues and tagged change. Those notes can now be spent while the scan goes on.
    ///
    /// However slow the listener is, it gets this, and then a [`Self::Changed`] that is no older.
    Previewed(Snapshot),
    /// The wallet has more to show, and has saved it. The last of these is how the sync left the wallet.
    Changed(Snapshot),
    /// One of a watch's syncs has reached the tip.
    Synced(Traffic),
    /// One of a watch's syncs has failed. The next tick tries again.
    Failed(Arc<Error>),
}

/// A copy of what a wallet showed at one moment, which can be read while a sync goes on.
///
/// The fields down to [`Self::scanned_through`] are what the [`Wallet`]'s methods of the same names gave.
/// The rest say when that was, and what the sync had cost by then.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// The first block that the wallet looks at, unless a first sync has yet to find that from a time.
    pub birthday: Option<u32>,
    /// The shielded balance, unless the key is an incoming viewing key.
    pub balance: Option<Balance>,
    /// The transactions.
    pub history: Vec<HistoryEntry>,
    /// The payments, with those that a preview has found and the scan has not reached.
    pub payments: Vec<Payment>,
    /// The notes that can be spent, with the Merkle paths that a transaction builder needs.
    pub spendable_notes: Vec<SpendableNote>,
    /// The ranges of blocks that lack memos, or notes that a preview did not get.
    pub gaps: Vec<Gap>,
    /// Every event that is not acknowledged, so a later snapshot repeats an earlier one's.
    pub events: Vec<Event>,
    /// The height through which payments with clues are found.
    pub detected_through: Option<u32>,
    /// The height through which all payments are found.
    pub scanned_through: Option<u32>,
    /// What this sync had sent and received.
    pub traffic: Traffic,
    /// When the copy was made, which can be long before a slow listener gets it.
    pub taken_at: Instant,
    /// The CPU time that the whole process had used, if the system tells.
    pub cpu_time: Option<Duration>,
}

impl Snapshot {
    pub(crate) fn of(wallet: &Wallet, traffic: Traffic) -> Self {
        Self {
            birthday: (!wallet.awaits_birthday()).then(|| wallet.birthday()),
            balance: wallet.balance(),
            history: wallet.history(),
            payments: wallet.payments(),
            spendable_notes: wallet.spendable_notes(),
            gaps: wallet.gaps(),
            events: wallet.events(),
            detected_through: wallet.detected_through(),
            scanned_through: wallet.scanned_through(),
            traffic,
            taken_at: Instant::now(),
            cpu_time: ProcessTime::try_now().ok().map(|time| time.as_duration()),
        }
    }
}

/// What the listener has not had: every preview, and the newest of the rest.
#[derive(Default)]
struct Unread {
    progress: Option<Progress>,
    previews: Vec<Snapshot>,
    /// Later than any of `previews`.
    snapshot: Option<Snapshot>,
    /// How a watch's last sync ended.
    ending: Option<Update>,
}

/// Whom a sync tells how it is going. It never makes the sync wait.
pub(crate) trait Observer {
    fn tell(&self, update: Update);
}

/// The sync's end of the channel to one listener, who listens until its last clone is dropped.
#[derive(Clone)]
pub(crate) struct Publisher {
    unread: Arc<Mutex<Unread>>,
    bell: mpsc::SyncSender<()>,
}

impl Publisher {
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.unread, &other.unread)
    }
}

impl Observer for Publisher {
    fn tell(&self, update: Update) {
        let mut unread = lock(&self.unread);
        match update {
            Update::Progress(progress) => unread.progress = Some(progress),
            Update::Previewed(snapshot) => {
                unread.previews.push(snapshot);
                unread.snapshot = None;
            }
            Update::Changed(snapshot) => unread.snapshot = Some(snapshot),
            Update::Synced(_) | Update::Failed(_) => {
                // Or a stuck listener of a watch would have them pile up without end.
                let older = unread.previews.len().saturating_sub(1);
                unread.previews.drain(..older);
                unread.ending = Some(update);
            }
        }
        // If the bell is ringing already, the listener has yet to look.
        let _ = self.bell.try_send(());
    }
}

/// Runs `work` on a thread of its own, and `on_update` on this one. A panic there cancels the work.
pub(crate) fn listen_to<T: Send>(
    cancel: &Cancel,
    mut on_update: impl FnMut(Update),
    work: impl FnOnce(&Publisher, &Cancel) -> Result<T> + Send,
) -> Result<T> {
    let (unread, (bell, rings)) = (Arc::<Mutex<Unread>>::default(), mpsc::sync_channel(1));
    let (publisher, cancel) = (Publisher { unread: unread.clone(), bell }, &cancel.child());
    thread::scope(|scope| {
        let _if_listener_panics = CancelOnDrop(cancel);
        let worker = (thread::Builder::new().name("zcash-omr-sync".into()))
            .spawn_scoped(scope, move || work(&publisher, cancel))
            .map_err(Error::Threads)?;
        for () in rings {
            let Unread { progress, previews, snapshot, ending } =
                std::mem::take(&mut *lock(&unread));
            let newest = snapshot.or_else(|| previews.last().cloned());
            (progress.map(Update::Progress).into_iter())
                .chain(previews.into_iter().map(Update::Previewed))
                .chain(newest.map(Update::Changed))
                .chain(ending)
                .for_each(&mut on_update);
        }
        worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

struct CancelOnDrop<'a>(&'a Cancel);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// A panic elsewhere is reported by its own thread.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
