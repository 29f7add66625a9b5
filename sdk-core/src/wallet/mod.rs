//! [`Wallet`], which keeps one account's shielded funds up to date. Start with that type's comment:
//! it says how an app drives a wallet, and what a preview and a scan are.
//!
//! This module and those below it implement the draft's [Wallets] section.
//!
//! | Module | Job |
//! |---|---|
//! | `sync` | Asks the servers for what is new, and turns their answers into observations |
//! | `verify` | Checks compact blocks before anything is taken from them |
//! | `model` | The **ledger**: all that the wallet knows. Observations are applied to it |
//! | `saved` | Encrypts the ledger for storage, and reads it back |
//! | `accounts`, `history`, `events`, `spendable` | What the app sees of the ledger |
//! | `birthday` | Opens a wallet, and decides at which block it starts |
//! | `sending`, `funds`, `outgoing`, `confirmations`, `fees` | The wallet's part in a send |
//!
//! [Wallets]: zcash_omr_protocol::drafts::detector_protocol#wallets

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
/// A wallet does no I/O, reads no clock and starts no thread. It tells the app what to send,
/// compute and store, and the app hands back the results. The `zcash-omr-net` crate does all of
/// that for you.
///
/// # How to use it
///
/// 1. Open it with [`Self::open`], giving the stored state if there is any.
/// 2. Call [`Self::start_sync`], and drive the sync to its end in one of the two ways below.
/// 3. Read [`Self::balance`], [`Self::history`] and [`Self::events`]. These work in mid-sync too.
/// 4. Act on each event, [`acknowledge`](Self::acknowledge) it, and store what
///    [`Self::save_changes`] gives. An app that stores the whole state calls [`Self::save`]
///    instead.
/// 5. To pay, build a transaction from [`Self::funds`], and store what [`Self::add_outgoing`] gives
///    before you broadcast it.
///
/// The number, order, sizes and timing of a sync's requests depend on the range of blocks and the
/// options, never on anything that the wallet decrypted. **The app must keep that so.** Let no
/// reaction to an event hold up a request, start syncs on a fixed clock, and never ask a server
/// about a transaction that the wallet has found.
///
/// # Driving a sync
///
/// Call [`Self::poll`] in a loop, and do what each [`Step`] says, until it gives [`Step::Done`] or
/// an error. Several requests can then be under way at once, the computing can use any number of
/// threads, and a save writes only what has changed.
///
/// It is simpler, and slower, to make one request at a time and to store the whole state after
/// each:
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
/// # What a sync does
///
/// A sync talks to a **detector**, which can search the chain for the account's payments without
/// learning which they are. It usually talks to a light-wallet server too: see [`Operators`]. It
/// works through the chain in **pages**, which are runs of consecutive blocks, and has three parts.
///
/// **The preview** comes first after a long absence. It asks the detector for the payments that
/// carry a **clue**, which a sender makes from the recipient's address, and for the change that has
/// a [tag](crate::tag_change). It proves that each of those notes is in the note commitment tree
/// that the server of the blocks gives, so they can be spent within seconds. It also finds every
/// spend of a note that the wallet knows, whichever wallet made it. A previewed note is real, but
/// its height, its txid and whether it is spent are the detector's word. So it raises no event, and
/// [`Payment::is_scanned`] is false, until the scan reaches it. If the detector hid a spend, the
/// node refuses a transaction that uses the note. [`SyncOptions`] says when a preview runs.
///
/// **The scan** trial-decrypts every compact block since the [`Birthday`], in Sapling, Orchard and
/// Ironwood. It adds payments with no clue and change with no tag, corrects the preview, and makes
/// the balance [final](Balance::is_final). A long scan is cut into **stretches** of 2^17 outputs.
/// After each, the wallet updates the balance and the history, and brings the preview up to the
/// chain's new tip so that a send has a fresh anchor.
///
/// **The details** are what compact blocks leave out: memos, and the recipients of the account's
/// sends. Asking for a transaction would give it away, so the wallet either downloads every output
/// or makes a **private fetch**, in which the detector cannot see which items it returns. What does
/// not fit that fetch becomes a [`Gap`].
///
/// Last, a sync reads [the mempool](Balance::unconfirmed), and broadcasts again each pending send
/// that is missing from it.
///
/// # What the keys decide
///
/// With a seed or a full viewing key, a wallet finds every payment, which notes are spent, their
/// change, and a Merkle path for each unspent note. With an incoming viewing key it finds only
/// payments, and has no balance and no spendable notes. Transparent funds are not tracked.
///
/// A [clue-only](Keys::clue_only) account takes the preview in place of the scan, and scans only
/// ranges that are too short to preview. When a preview ends, its notes count as scanned and raise
/// their events, and the balance is final unless the preview left a [`Gap`]. Such an account's
/// detector can leave out a payment or a spend. With a second operator it cannot invent a note.
pub struct Wallet {
    keys: Keys,
    state: Arc<Mutex<State>>,
    sync: Option<Running>,
    /// What the sync has asked of the app, and the app has not yet taken.
    steps: VecDeque<Step>,
    /// Why the last sync ended, until the app is told.
    failure: Option<Error>,
}

/// The sync that is under way.
struct Running {
    session: Arc<Session>,
    task: Pin<Box<dyn Future<Output = Result<()>> + Send + Sync>>,
    /// Whether the requests are over, and only local work is left.
    is_finishing: bool,
}

/// Opening, saving and reading.
impl Wallet {
    /// A new wallet that looks for payments from the block at height `birthday` on.
    pub fn new(keys: Keys, birthday: u32) -> Self {
        let (ledger, journal) = (Ledger::new(birthday), Journal::default());
        Self::around(keys, Restored { ledger, journal, pages: Vec::new() })
    }

    /// A new wallet that looks for payments from a time on, in seconds since 1970. Its first sync
    /// finds the block, as [`Birthday::Time`] describes. Save it at once, so that it keeps the
    /// time.
    pub fn born_at(keys: Keys, time: u64) -> Self {
        let wallet = Self::new(keys, 0);
        wallet.state().ledger.coverage = Coverage::born_at(time);
        wallet
    }

    /// Opens what [`Self::save`] gave, or what [`Save`]s have written, in this release or an
    /// earlier one. Most apps should call [`Self::open`], which also copes with the state that a
    /// failed first sync leaves.
    ///
    /// If the keys show more than those that the state was synced with, such as a seed in place of
    /// an Orchard-only viewing key, the next sync scans again from the birthday. If the earlier
    /// keys were clue-only and these are not, it scans the blocks that were only previewed.
    ///
    /// # Errors
    ///
    /// - [`InvalidState`](crate::ErrorCode::InvalidState) if the state is damaged, is from a later
    ///   release, or belongs to another account or network.
    /// - [`TooLarge`](crate::ErrorCode::TooLarge) if it is over 1 GiB.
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

    /// The wallet's whole state, encrypted under a key that is derived from the viewing key. In
    /// mid-sync it is padded to a size that follows from the range, so that its size does not show
    /// what was found.
    ///
    /// Store either these bytes or [`Save`]s, and never both in one place. A `Save` builds on what
    /// the earlier ones wrote.
    pub fn save(&self) -> Vec<u8> {
        let state = &*self.state();
        let State { ledger, backlog, journal, .. } = state;
        let mut bytes = journal.whole(&self.keys, ledger, backlog, self.sync.is_some());
        state.mark_if_unused(&mut bytes);
        bytes
    }

    /// What has changed since the last [`Save`]. Call it after [`Self::acknowledge`] or
    /// [`Self::rescan`], and write the result.
    ///
    /// It is `None` if nothing has changed. It is also `None` in mid-sync, since the sync's own
    /// saves will carry the changes.
    pub fn save_changes(&mut self) -> Option<Save> {
        if self.sync.is_some() || !self.steps.is_empty() {
            return None;
        }
        self.state().save_changes(&self.keys)
    }

    /// Tells the wallet that a [`Save`] was not written. That [cancels](Self::cancel_sync) any
    /// sync, and the next save replaces the whole state.
    pub fn save_failed(&mut self) {
        self.cancel_sync();
        self.steps.clear();
        self.state().journal.detach();
    }

    /// The wallet's keys.
    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    /// The height of the first block that the wallet looks at, or 0 while it
    /// [has only a time](Self::awaits_birthday).
    pub fn birthday(&self) -> u32 {
        if self.awaits_birthday() { 0 } else { self.state().ledger.coverage.birthday.into() }
    }

    /// The time that the wallet was given as its birthday, in seconds since 1970. It is `None` once
    /// a sync has found the block for that time.
    pub fn birth_time(&self) -> Option<u64> {
        self.state().ledger.coverage.birth_time
    }

    /// Whether the birthday is still a [time](Self::birth_time), which the next sync will turn into
    /// a height.
    pub fn awaits_birthday(&self) -> bool {
        self.birth_time().is_some()
    }

    /// Whether the wallet has covered no block, holds no note and has raised no event, so that one
    /// with another birthday can take its place with nothing lost.
    ///
    /// A wallet that [`Self::rescan`] has taken back to its birthday looks empty, but is not blank
    /// if it still keeps notes.
    pub fn is_blank(&self) -> bool {
        self.state().is_blank()
    }

    fn covered(&self, height: BlockHeight) -> Option<u32> {
        Some(u32::from(height)).filter(|_| height >= self.state().ledger.coverage.birthday)
    }

    /// The height up to which every payment **with a clue** is in [`Self::payments`], except in any
    /// [`Self::gaps`]. It is `None` until a sync has covered a block.
    pub fn detected_through(&self) -> Option<u32> {
        let height = self.state().ledger.coverage.detected_through();
        self.covered(height)
    }

    /// The height up to which every payment, with a clue or without, and every spend is known. It
    /// is `None` until a block has been scanned.
    ///
    /// A clue-only account's preview moves it too, though notes may then be missing in
    /// [`Self::gaps`].
    pub fn scanned_through(&self) -> Option<u32> {
        let height = self.state().ledger.coverage.scanned.height;
        self.covered(height)
    }

    /// The account's shielded balance, or `None` if its keys are from an incoming viewing key.
    pub fn balance(&self) -> Option<Balance> {
        self.keys.are_full().then(|| self.state().ledger.balance())
    }

    /// An entry for each transaction that paid the account or spent its notes, oldest first. Those
    /// that are in no block come last. With an incoming viewing key it has only payments.
    pub fn history(&self) -> Vec<HistoryEntry> {
        self.state().ledger.history()
    }

    /// The notes that [`Balance::spendable`] counts, oldest first, for an app with a transaction
    /// builder of its own. With an incoming viewing key there are none.
    ///
    /// The wallet does not know of a transaction that the app builds by itself. So a note stays
    /// listed until a sync sees it spent, in the mempool or in a block.
    pub fn spendable_notes(&self) -> Vec<SpendableNote> {
        if self.keys.are_full() { self.state().ledger.spendable_notes() } else { Vec::new() }
    }

    /// The payments found so far, oldest first. Spent ones stay listed, and change is never listed.
    ///
    /// During a long scan the list also has payments that only the preview has found. Check
    /// [`Payment::is_scanned`] before you give anything for one.
    pub fn payments(&self) -> Vec<Payment> {
        self.state().ledger.payments()
    }

    /// The ranges of blocks in which memos, recipients or notes are missing, in the order in which
    /// [`SyncOptions::recover`] fills them.
    pub fn gaps(&self) -> Vec<Gap> {
        let ledger = &self.state().ledger;
        ledger.gaps.iter().map(|gap| ledger.describe(gap)).collect()
    }

    /// The events that have not been [acknowledged](Self::acknowledge), oldest first. They are part
    /// of the saved state, so they are listed again after a restart.
    pub fn events(&self) -> Vec<Event> {
        self.state()
            .ledger
            .events
            .iter()
            .map(|(&id, kind)| Event { id, kind: kind.clone() })
            .collect()
    }

    /// Forgets the events up to and including the one with this id. Store what
    /// [`Self::save_changes`] then gives, or they come back after a restart.
    pub fn acknowledge(&mut self, id: u64) {
        self.state().ledger.events.remove_where(|&other, _| other <= id);
    }

    /// Stops any sync, and forgets the chain from `height` on, so that the next sync scans it
    /// again. A height before the birthday becomes the birthday. Store what [`Self::save_changes`]
    /// then gives.
    ///
    /// Memos are kept, and a payment that is found again raises no second event. Those that are not
    /// found again come in an [`EventKind::Reorg`], once the scan has reached the tip. A clue-only
    /// account scans these blocks too.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorCode::InvalidArgument) if the height is 2^31 or more.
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

/// Syncing by [`Wallet::poll`].
///
/// A sync is a state machine that moves only when it is called. Start it with
/// [`Wallet::start_sync`], and call [`Wallet::poll`] in a loop. Each call gives one [`Step`]: a
/// request to send, a job to run, bytes to store, or news for the app. Give each response to
/// [`Wallet::receive`]. After [`Step::Wait`], poll again once a response has come or a job has
/// ended. The sync is over when `poll` gives [`Step::Done`] or an error. To end it early, call
/// [`Wallet::cancel_sync`] and keep polling.
impl Wallet {
    /// Starts a sync to the servers' tip, [stopping](Self::stop_sync) any that is under way. Drive
    /// it with [`Self::poll`], or with [`Self::request`] and [`Self::respond`].
    ///
    /// `rng` gives the randomness for the fresh keys under which the wallet asks the detector.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorCode::InvalidArgument) if the batch or the constant digest's
    /// capacity is out of range, if [`SyncOptions::unsubscribe`] is set with the constant digest,
    /// or if the wallet is on mainnet and has [`Operators::Detector`].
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

    /// What the sync needs next. Call it until it gives [`Step::Wait`], and again after each
    /// response and each job.
    ///
    /// # Errors
    ///
    /// A sync that fails first finishes its local work, so that what it had checked is shown and
    /// saved. Its error then comes once, in place of [`Step::Done`].
    ///
    /// - [`ServersDisagree`](crate::ErrorCode::ServersDisagree) means that the two servers gave
    ///   different blocks, three times in three seconds. The wallet took nothing from those blocks.
    ///   Sync later, and replace one server if it lasts.
    /// - [`Stale`](crate::ErrorCode::Stale) means that a server is behind the wallet or its
    ///   birthday, or over 2 blocks behind the other server. Except on regtest, it can also mean
    ///   that the tip is over 90 minutes old. The wallet scanned what there was, and its balance is
    ///   not final. Sync later, or use another server.
    /// - [`DifferentChain`](crate::ErrorCode::DifferentChain) means that the servers' chain forks
    ///   from the wallet's over 1,000 blocks back, or shares no block with it. The wallet forgot
    ///   nothing. Check the URLs, or call [`Self::rescan`].
    /// - [`BirthdayTooEarly`](crate::ErrorCode::BirthdayTooEarly) means that the wallet needs
    ///   blocks from before the detector's first. Use a detector that starts earlier, or add a
    ///   light-wallet server.
    /// - [`BirthdayTooLate`](crate::ErrorCode::BirthdayTooLate) means that the chain cannot have
    ///   reached the [`Birthday`]. Give another to [`Self::correct_birthday`].
    /// - [`WrongNetwork`](crate::ErrorCode::WrongNetwork) means that a server is on another network
    ///   than the keys.
    /// - [`DetectorRefused`](crate::ErrorCode::DetectorRefused),
    ///   [`LightwalletdRefused`](crate::ErrorCode::LightwalletdRefused) and
    ///   [`BadResponse`](crate::ErrorCode::BadResponse) mean that a server refused a request, or
    ///   broke the protocol.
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

    /// Takes the HTTP status and body of the response to the request with this id. A response that
    /// the wallet no longer needs is ignored.
    ///
    /// If no response came at all, give status 503 and an empty body. The wallet can then go on
    /// without a request that it does not depend on, such as the one for the mempool.
    ///
    /// # Errors
    ///
    /// An error here is always [transient](Error::is_transient): send the request again after a
    /// pause, or give up with [`Self::cancel_sync`]. Every other error comes from [`Self::poll`].
    pub fn receive(&mut self, id: u64, status: u16, body: &[u8]) -> Result<()> {
        self.state().scheduler.receive(id, status, body)
    }

    /// Has the sync make no more requests, and ignore the responses to those that are under way.
    /// Keep polling until [`Step::Done`], so that it shows and saves what it has found.
    pub fn cancel_sync(&mut self) {
        if self.sync.as_ref().is_some_and(|running| !running.is_finishing) {
            self.state().note_unfinished_sync();
            self.start_finishing();
        }
    }

    /// How far the sync has come, or `None` if none is under way.
    pub fn progress(&self) -> Option<Progress> {
        self.sync.as_ref().map(|running| running.session.progress())
    }

    /// Drops the sync's requests, and replaces its task by the local work that ends every sync.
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
    /// The request to send next, or `None` when no sync is under way. It is safe to send it more
    /// than once.
    pub fn request(&self) -> Option<&Request> {
        self.steps.iter().find_map(|step| match step {
            Step::Send(request) => Some(request),
            _ => None,
        })
    }

    /// Takes the HTTP status and body of the response to [`Self::request`], and does all the
    /// computing that follows from it.
    ///
    /// # Errors
    ///
    /// After a [transient](Error::is_transient) error, send the same request again after a pause.
    /// Any other error is one that [`Self::poll`] lists, and ends the sync. The pages that the sync
    /// has finished are kept either way.
    ///
    /// With no sync under way it gives [`InvalidArgument`](crate::ErrorCode::InvalidArgument).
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

    /// Ends the sync under way, if any, and finishes its local work on this thread, so that the
    /// wallet shows what it has found. To store that, call [`Self::save`] or
    /// [`Self::save_changes`].
    pub fn stop_sync(&mut self) {
        self.cancel_sync();
        self.start_finishing();
        self.work();
        self.failure = None;
    }

    /// Runs jobs until only requests are left. It drops the sync's saves, so the next one must
    /// replace the whole state.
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
