//! What a sync tells the app, through a channel that never makes the sync wait.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use zcash_omr::{Balance, Event, Gap, HistoryEntry, Payment, Progress, Wallet};

/// News of a sync that is under way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Update {
    /// How far it has come.
    Progress(Progress),
    /// The wallet has more to show, and has saved it. The last of these is how the sync left the wallet.
    Changed(Snapshot),
}

/// What the [`Wallet`]'s methods of the same names gave at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// The shielded balance, unless the key is an incoming viewing key.
    pub balance: Option<Balance>,
    /// The transactions.
    pub history: Vec<HistoryEntry>,
    /// The payments, with those that a digest has found and the scan has not reached.
    pub payments: Vec<Payment>,
    /// The ranges whose details are not all known.
    pub gaps: Vec<Gap>,
    /// Every event that is not acknowledged, so a later snapshot repeats an earlier one's.
    pub events: Vec<Event>,
    /// The height through which payments with clues are found.
    pub detected_through: Option<u32>,
    /// The height through which all payments are found.
    pub scanned_through: Option<u32>,
}

impl Snapshot {
    fn of(wallet: &Wallet) -> Self {
        Self {
            balance: wallet.balance(),
            history: wallet.history(),
            payments: wallet.payments(),
            gaps: wallet.gaps(),
            events: wallet.events(),
            detected_through: wallet.detected_through(),
            scanned_through: wallet.scanned_through(),
        }
    }
}

/// The newest update of each kind that the listener has not had.
#[derive(Default)]
struct Unread {
    progress: Option<Progress>,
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

    pub fn changed(&self, wallet: &Wallet) {
        let snapshot = Snapshot::of(wallet);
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
            let Unread { progress, snapshot } =
                std::mem::take(&mut *self.unread.lock().unwrap_or_else(PoisonError::into_inner));
            let updates = [progress.map(Update::Progress), snapshot.map(Update::Changed)];
            updates.into_iter().flatten().for_each(&mut on_update);
        }
    }
}
