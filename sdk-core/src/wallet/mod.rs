//! The wallet: what it knows (`model`), how that is stored (`saved`), and how it learns more (`sync`).

mod accounts;
mod birthday;
mod confirmations;
mod events;
mod fees;
mod funds;
mod history;
mod model;
mod outgoing;
mod saved;
mod sending;
mod spendable;
mod sync;
#[cfg(test)]
mod tests;
mod verify;

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    task::{Context, Poll, Waker},
    time::Duration,
};

pub use accounts::Balance;
pub use birthday::Birthday;
pub use confirmations::Confirmations;
pub use events::{Event, EventKind, Gap};
pub use funds::Funds;
pub use history::{HistoryEntry, TransactionStatus};
use model::{Coverage, Ledger};
pub use outgoing::{Outgoing, Recipient};
use rand_core::CryptoRng;
pub use saved::Save;
use saved::{Journal, Restored};
pub use spendable::SpendableNote;
pub use sync::{Digest, Job, Operators, Part, Phase, Progress, Step, SyncOptions};
use sync::{Session, State};
use zcash_protocol::consensus::BlockHeight;
use zeroize::Zeroizing;

use crate::{Error, Keys, Payment, Request, Result, error::error};

/// An account's shielded funds, kept up to date through servers that do not learn which they are.
///
/// It does no I/O. The `zcash-omr-net` crate supplies that, and an app can do so itself in two ways.
/// [`Self::poll`] has several requests under way, uses any number of threads, and saves only what has
/// changed. Or, more simply, one request at a time:
///
/// ```no_run
/// # use zcash_omr::*;
/// # fn send(_: &Request) -> (u16, Vec<u8>) { unimplemented!() }
/// # fn store(_: &[u8]) {}
/// # fn run(keys: Keys) -> Result<()> {
/// let mut wallet = Wallet::new(keys, 4_200_000);
/// wallet.start_sync(SyncOptions::default(), &mut rand::rng())?;
/// while let Some(request) = wallet.request() {
///     let (status, body) = send(request);
///     let outcome = wallet.respond(status, &body);
///     store(&wallet.save());
///     outcome?;
///     std::thread::sleep(wallet.pause());
/// }
/// for event in wallet.events() {
///     println!("{:?}", event.kind);
///     wallet.acknowledge(event.id);
/// }
/// # Ok(()) }
/// ```
///
/// The number, order, sizes and timing of the requests depend on the range and the options, never on
/// anything decrypted. The app must keep that so: let no reaction to an event hold up a request, and start
/// syncs on a fixed clock.
pub struct Wallet {
    keys: Keys,
    state: Arc<Mutex<State>>,
    sync: Option<Running>,
    /// What the sync has asked of the app, and the app has not yet taken.
    steps: VecDeque<Step>,
    /// Why the last sync ended, until the app is told.
    failure: Option<Error>,
}

struct Running {
    session: Arc<Session>,
    task: Pin<Box<dyn Future<Output = Result<()>> + Send + Sync>>,
    /// Whether the requests are over, and only local work is left.
    is_finishing: bool,
}

/// Opening, saving and reading.
impl Wallet {
    /// A wallet that looks for payments from the block at `birthday` on.
    pub fn new(keys: Keys, birthday: u32) -> Self {
        let (ledger, journal) = (Ledger::new(birthday), Journal::default());
        Self::around(keys, Restored { ledger, journal, pages: Vec::new() })
    }

    /// A wallet that looks for payments from a time on, in seconds since 1970. Its first sync finds the
    /// block, and starts some hours early to be safe. Save it at once, so that it keeps the time.
    pub fn born_at(keys: Keys, time: u64) -> Self {
        let wallet = Self::new(keys, 0);
        wallet.state().ledger.coverage = Coverage::born_at(time);
        wallet
    }

    /// Opens what [`Self::save`] gave, or what [`Save`]s have written, in this release or an earlier one.
    /// [`Self::open`] also puts right what a failed first sync has left.
    ///
    /// If the keys show more than those that it was synced with, its next sync scans from the birthday.
    /// If those were clue-only and these are not, it scans the blocks that were only previewed.
    pub fn restore(keys: Keys, saved: &[u8]) -> Result<Self> {
        let wallet = saved::restore(&keys, saved).map(|restored| Self::around(keys, restored))?;
        wallet.state().is_unused = saved::is_unused(saved);
        Ok(wallet)
    }

    fn around(keys: Keys, Restored { mut ledger, journal, pages }: Restored) -> Self {
        ledger.confirmations = Confirmations::standard(keys.network());
        let state = State::new(ledger, pages, journal);
        Self {
            keys,
            state: Arc::new(Mutex::new(state)),
            sync: None,
            steps: VecDeque::new(),
            failure: None,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        sync::lock(&self.state)
    }

    /// The wallet's whole state, encrypted under a key from the viewing key. In mid-sync it is padded to a
    /// size that follows from the range. Keep this and [`Save`]s on different storage.
    pub fn save(&self) -> Vec<u8> {
        let state = &*self.state();
        let State { ledger, backlog, journal, .. } = state;
        let mut bytes = journal.whole(&self.keys, ledger, backlog, self.sync.is_some());
        state.mark_if_unused(&mut bytes);
        bytes
    }

    /// What has changed since the last [`Save`], as by [`Self::acknowledge`]. In mid-sync there is nothing,
    /// since the sync's own saves will carry it.
    pub fn save_changes(&mut self) -> Option<Save> {
        if self.sync.is_some() || !self.steps.is_empty() {
            return None;
        }
        self.state().save_changes(&self.keys)
    }

    /// Tells the wallet that a [`Save`] was not written. That cancels any sync, and the next save replaces
    /// the state whole.
    pub fn save_failed(&mut self) {
        self.cancel_sync();
        self.steps.clear();
        self.state().journal.detach();
    }

    /// The wallet's keys.
    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    /// The first block that the wallet looks at, or 0 while it [awaits that](Self::awaits_birthday).
    pub fn birthday(&self) -> u32 {
        if self.awaits_birthday() { 0 } else { self.state().ledger.coverage.birthday.into() }
    }

    /// The time that [`Self::born_at`] was given, until a sync has found its block.
    pub fn birth_time(&self) -> Option<u64> {
        self.state().ledger.coverage.birth_time
    }

    /// Whether it has only a [time of birth](Self::birth_time).
    pub fn awaits_birthday(&self) -> bool {
        self.birth_time().is_some()
    }

    /// Whether it has no block, note or event, so that one with another birthday can take its place with
    /// nothing lost. After [`Self::rescan`] a wallet shows none of those, but still has its notes.
    pub fn is_blank(&self) -> bool {
        self.state().is_blank()
    }

    fn covered(&self, height: BlockHeight) -> Option<u32> {
        Some(u32::from(height)).filter(|_| height >= self.state().ledger.coverage.birthday)
    }

    /// The height up to which every payment **with a clue** is in [`Self::payments`], but for any
    /// [`Self::gaps`]. `None` until a sync has covered a block.
    pub fn detected_through(&self) -> Option<u32> {
        let height = self.state().ledger.coverage.detected_through();
        self.covered(height)
    }

    /// The height up to which every payment and spend is known, with a clue or without. A clue-only
    /// account's preview moves it too, but for any [`Self::gaps`].
    pub fn scanned_through(&self) -> Option<u32> {
        let height = self.state().ledger.coverage.scanned.height;
        self.covered(height)
    }

    /// The account's shielded balance, or `None` if its keys are from an incoming viewing key.
    pub fn balance(&self) -> Option<Balance> {
        self.keys.are_full().then(|| self.state().ledger.balance())
    }

    /// The transactions that paid the account or spent its notes, oldest first. Those in no block come
    /// last.
    pub fn history(&self) -> Vec<HistoryEntry> {
        self.state().ledger.history()
    }

    /// The notes that [`Balance::spendable`] counts, oldest first, for an app with a builder of its own.
    /// A note stays listed until a sync sees it spent, in the mempool or in a block.
    pub fn spendable_notes(&self) -> Vec<SpendableNote> {
        if self.keys.are_full() { self.state().ledger.spendable_notes() } else { Vec::new() }
    }

    /// The payments found so far, oldest first. Spent ones stay listed, and change is not. During a long
    /// scan it also has those that the preview found: see [`Payment::is_scanned`].
    pub fn payments(&self) -> Vec<Payment> {
        self.state().ledger.payments()
    }

    /// The ranges that lack memos, or notes that a preview did not get. See [`SyncOptions::recover`].
    pub fn gaps(&self) -> Vec<Gap> {
        let ledger = &self.state().ledger;
        ledger.gaps.iter().map(|gap| ledger.describe(gap)).collect()
    }

    /// The events that have not been acknowledged, oldest first. They are part of the saved state.
    pub fn events(&self) -> Vec<Event> {
        self.state()
            .ledger
            .events
            .iter()
            .map(|(&id, kind)| Event { id, kind: kind.clone() })
            .collect()
    }

    /// Forgets the events up to and including the one with this id.
    pub fn acknowledge(&mut self, id: u64) {
        self.state().ledger.events.remove_where(|&other, _| other <= id);
    }

    /// Stops any sync, and forgets the chain from `height` on, so that the next sync scans it again. An
    /// earlier height than the birthday becomes the birthday.
    ///
    /// Memos are kept, and a payment that is found again raises no second event. Those that are not found
    /// are reported as dropped, once the scan has reached the tip. A clue-only account scans these blocks too.
    pub fn rescan(&mut self, height: u32) -> Result<()> {
        if height >= zcash_omr_protocol::MAX_HEIGHT {
            return Err(error!(InvalidArgument, "the height must be below 2^31, not {height}"));
        }
        self.stop_sync();
        let state = &mut *self.state();
        state.backlog.clear();
        state.ledger.rescan(height);
        state.journal.detach();
        Ok(())
    }
}

/// Syncing.
impl Wallet {
    /// Starts a sync to the servers' tip, stopping any that is under way.
    pub fn start_sync(&mut self, options: SyncOptions, rng: &mut impl CryptoRng) -> Result<()> {
        let mut entropy = Zeroizing::new([0; 32]);
        rng.fill_bytes(&mut entropy[..]);
        // Mixed with a secret, so that a weak generator does not give the clue secret away.
        let random = self.keys.derive("zcash-omr/sync", &entropy[..]);
        self.stop_sync();
        let session = Arc::new(Session::new(&self.state, &self.keys, options, random)?);
        // The process may be killed, with no later save.
        self.state().note_unfinished_sync();
        let save = self.save_changes();
        self.steps.extend(save.map(Step::Save));
        self.sync =
            Some(Running { task: Box::pin(session.clone().run()), session, is_finishing: false });
        self.advance();
        Ok(())
    }

    /// What the sync needs next. Call it until it says to wait, and again after each response and job.
    ///
    /// A sync that fails first finishes its local work, so that what it had checked is shown and saved. Its
    /// error then comes once, in place of [`Step::Done`].
    pub fn poll(&mut self) -> Result<Step> {
        if self.steps.is_empty() {
            self.advance();
        }
        let job = || sync::lock(&self.state).scheduler.next_job().map(Step::Run);
        match self.steps.pop_front().or_else(job) {
            Some(step) => Ok(step),
            None if self.sync.is_some() => Ok(Step::Wait),
            None => self.failure.take().map_or(Ok(Step::Done), Err),
        }
    }

    /// Takes the HTTP status and body of the response to the request with this id.
    ///
    /// An error here is always [transient](Error::is_transient): send the request again after a pause, or
    /// give up with [`Self::cancel_sync`]. Any other comes from [`Self::poll`].
    pub fn receive(&mut self, id: u64, status: u16, body: &[u8]) -> Result<()> {
        self.state().scheduler.receive(id, status, body)
    }

    /// Makes no more requests. Poll on until the sync is done, so that it shows and saves what it has.
    pub fn cancel_sync(&mut self) {
        if self.sync.as_ref().is_some_and(|running| !running.is_finishing) {
            self.state().note_unfinished_sync();
            self.start_finishing();
        }
    }

    /// How far the sync under way has come.
    pub fn progress(&self) -> Option<Progress> {
        self.sync.as_ref().map(|running| running.session.progress())
    }

    fn start_finishing(&mut self) {
        let Some(running) = &mut self.sync else { return };
        let finish = running.session.clone().finish();
        running.task = Box::pin(async move {
            finish.await;
            Ok(())
        });
        running.is_finishing = true;
        self.steps.retain(|step| !matches!(step, Step::Send(_)));
        self.state().scheduler.abandon();
    }

    /// Runs the sync's tasks as far as they can go.
    fn advance(&mut self) {
        while let Some(running) = &mut self.sync {
            let polled = running.task.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            self.steps.extend(sync::lock(&self.state).scheduler.take_steps());
            match polled {
                Poll::Pending => break,
                Poll::Ready(_) if running.is_finishing => self.sync = None,
                Poll::Ready(outcome) => {
                    self.failure = outcome.err();
                    if self.failure.is_some() {
                        self.state().note_unfinished_sync();
                    }
                    self.start_finishing();
                }
            }
        }
    }
}

/// Syncing one request at a time, on the caller's thread, with [`Wallet::save`] for storage.
impl Wallet {
    /// The request to send next, or `None` when no sync is under way. It is safe to send it again.
    pub fn request(&self) -> Option<&Request> {
        self.steps.iter().find_map(|step| match step {
            Step::Send(request) => Some(request),
            _ => None,
        })
    }

    /// Takes the HTTP status and body of the response to [`Self::request`].
    ///
    /// After a [transient](Error::is_transient) error the request stands, to be sent again after a pause.
    /// Any other error ends the sync. Finished pages are kept either way.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        let id = self.request().ok_or_else(|| error!(InvalidArgument, "no sync is under way"))?.id;
        self.receive(id, status, body)?;
        self.steps.retain(|step| !matches!(step, Step::Send(request) if request.id == id));
        self.work();
        self.failure.take().map_or(Ok(()), Err)
    }

    /// How long to wait before sending [`Self::request`]: its [`Request::delay`].
    pub fn pause(&self) -> Duration {
        self.request().map_or(Duration::ZERO, |request| request.delay)
    }

    /// Ends the sync under way, if any, and shows what it has found.
    pub fn stop_sync(&mut self) {
        self.cancel_sync();
        self.start_finishing();
        self.work();
        self.failure = None;
    }

    /// Runs jobs until only requests are left, and passes over the saves.
    fn work(&mut self) {
        loop {
            self.advance();
            let Some(job) = self.state().scheduler.next_job() else { break };
            job.run();
        }
        if self.steps.iter().any(|step| matches!(step, Step::Save(_))) {
            self.state().journal.detach();
        }
        self.steps.retain(|step| matches!(step, Step::Send(_)));
    }
}
