//! What a sync tells the app, through a channel that never makes the sync wait.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use zcash_omr::{Balance, Event, Gap, HistoryEntry, Payment, Progress, SpendableNote, Wallet};

use crate::Traffic;

/// News of a sync that is under way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Update {
    /// How far it has come.
    Progress(Progress),
    /// A preview has ended and is saved, so its notes can be spent while the scan goes on. However slow
    /// the listener is, it gets this, and then a [`Self::Changed`] that is no older.
    Previewed(Snapshot),
    /// The wallet has more to show, and has saved it. The last of these is how the sync left the wallet.
    Changed(Snapshot),
}

/// What the [`Wallet`]'s methods of the same names gave at one moment, and what had been used by then.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// The shielded balance, unless the key is an incoming viewing key.
    pub balance: Option<Balance>,
    /// The transactions.
    pub history: Vec<HistoryEntry>,
    /// The payments, with those that a preview has found and the scan has not reached.
    pub payments: Vec<Payment>,
    /// The notes that can be spent, with their witnesses.
    pub spendable_notes: Vec<SpendableNote>,
    /// The ranges that are not fully known.
    pub gaps: Vec<Gap>,
    /// Every event that is not acknowledged, so a later snapshot repeats an earlier one's.
    pub events: Vec<Event>,
    /// The height through which payments with clues are found.
    pub detected_through: Option<u32>,
    /// The height through which all payments are found.
    pub scanned_through: Option<u32>,
    /// What this sync had sent and received.
    pub traffic: Traffic,
    /// The moment itself, which can be long before a slow listener hears of it.
    pub taken_at: Instant,
    /// The CPU time that the whole process had used, if the system tells.
    pub cpu_time: Option<Duration>,
}

impl Snapshot {
    fn of(wallet: &Wallet, traffic: Traffic) -> Self {
        Self {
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
}

pub(crate) struct Publisher {
    unread: Arc<Mutex<Unread>>,
    bell: mpsc::SyncSender<()>,
}

pub(crate) struct Listener {
    unread: Arc<Mutex<Unread>>,
    bell: mpsc::Receiver<()>,
}

pub(crate) fn channel() -> (Publisher, Listener) {
    let (unread, (ring, hear)) = (Arc::<Mutex<Unread>>::default(), mpsc::sync_channel(1));
    (Publisher { unread: unread.clone(), bell: ring }, Listener { unread, bell: hear })
}

impl Publisher {
    pub fn progress(&self, progress: Progress) {
        self.publish(|unread| unread.progress = Some(progress));
    }

    pub fn previewed(&self, wallet: &Wallet, traffic: Traffic) {
        let snapshot = Snapshot::of(wallet, traffic);
        self.publish(|unread| {
            unread.previews.push(snapshot);
            unread.snapshot = None;
        });
    }

    pub fn changed(&self, wallet: &Wallet, traffic: Traffic) {
        let snapshot = Snapshot::of(wallet, traffic);
        self.publish(|unread| unread.snapshot = Some(snapshot));
    }

    fn publish(&self, change: impl FnOnce(&mut Unread)) {
        change(&mut self.unread.lock().unwrap_or_else(PoisonError::into_inner));
        // If the bell is ringing already, the listener has yet to look.
        let _ = self.bell.try_send(());
    }
}

impl Listener {
    /// Passes on updates until the publisher is dropped.
    pub fn listen(self, mut on_update: impl FnMut(Update)) {
        for () in &self.bell {
            let Unread { progress, previews, snapshot } =
                std::mem::take(&mut *self.unread.lock().unwrap_or_else(PoisonError::into_inner));
            let newest = snapshot.or_else(|| previews.last().cloned());
            (progress.map(Update::Progress).into_iter())
                .chain(previews.into_iter().map(Update::Previewed))
                .chain(newest.map(Update::Changed))
                .for_each(&mut on_update);
        }
    }
}
