//! The wallet.

mod accounts;
mod events;
mod ledger;
mod purse;
pub(crate) mod saved;
mod spendable;
mod sync;
mod witness;

use std::time::Duration;

use accounts::Accounts;
pub use accounts::{Balance, HistoryEntry};
pub use events::{Event, EventKind, Gap};
use ledger::Ledger;
use rand_core::CryptoRng;
pub use spendable::SpendableNote;
use sync::Session;
pub use sync::{Digest, Phase, Progress, SyncOptions};
use zeroize::Zeroizing;

use crate::{ErrorCode, Keys, Payment, Request, Result, error::error};

/// Over the time that opening one note takes, which in WebAssembly is about 15 ms.
const PAUSE_PER_NOTE: Duration =
    Duration::from_millis(if cfg!(target_family = "wasm") { 20 } else { 10 });

/// Finds an account's payments through a detector, and what has become of them. The app supplies
/// transport and storage:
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
///     let arrived = std::time::Instant::now();
///     let outcome = wallet.respond(status, &body);
///     store(&wallet.save());
///     std::thread::sleep(wallet.pause().saturating_sub(arrived.elapsed()));
///     outcome?;
/// }
/// for event in wallet.events() {
///     println!("{:?}", event.kind);
///     wallet.acknowledge(event.id);
/// }
/// # Ok(()) }
/// ```
///
/// The number, order and sizes of the requests depend on the range and the options, never on
/// anything decrypted. So that neither the wallet's timing nor the app's reactions do either, what
/// a sync finds is reported only when it ends or is stopped, and [`Self::pause`] covers the time that
/// opening it takes.
pub struct Wallet {
    keys: Keys,
    ledger: Ledger,
    accounts: Accounts,
    session: Option<Session>,
    pause: Duration,
}

impl Wallet {
    /// A wallet that looks for payments from the block at `birthday` on.
    pub fn new(keys: Keys, birthday: u32) -> Self {
        Self::open(keys, Ledger::new(birthday))
    }

    /// Opens what [`Self::save`] gave, at any step of any earlier sync.
    pub fn restore(keys: Keys, saved: &[u8]) -> Result<Self> {
        saved::open(&keys, saved).map(|ledger| Self::open(keys, ledger))
    }

    fn open(keys: Keys, mut ledger: Ledger) -> Self {
        ledger.adopt(&keys);
        let accounts = ledger.settle(&keys);
        Self { keys, ledger, accounts, session: None, pause: Duration::ZERO }
    }

    /// The wallet's state, encrypted under a key from the viewing key.
    pub fn save(&self) -> Vec<u8> {
        saved::seal(
            &self.keys,
            &self.ledger,
            self.session.as_ref().map_or(0, |session| session.save_bytes),
        )
    }

    /// The wallet's keys.
    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    /// The first block that the wallet looks at.
    pub fn birthday(&self) -> u32 {
        self.ledger.birthday()
    }

    /// The height up to which every payment **with a clue** is in [`Self::payments`], but for any
    /// [`Self::gaps`]. `None` until a sync has covered a block.
    pub fn detected_through(&self) -> Option<u32> {
        self.accounts.detected_through
    }

    /// The height up to which every payment is, with a clue or without. See [`SyncOptions::scan`].
    pub fn scanned_through(&self) -> Option<u32> {
        self.accounts.scanned_through
    }

    /// What the account holds, or `None` if its keys are from an incoming viewing key.
    pub fn balance(&self) -> Option<Balance> {
        self.keys.are_full().then(|| self.accounts.balance())
    }

    /// The transactions that paid the account or spent its notes, oldest first.
    pub fn history(&self) -> Vec<HistoryEntry> {
        self.accounts.history()
    }

    /// The notes that [`Balance::spendable`] counts, oldest first, with paths to the trees of the last
    /// block covered. A note stays listed until a sync sees the block that spends it.
    pub fn spendable_notes(&self) -> Vec<SpendableNote> {
        if self.keys.are_full() { self.accounts.spendable_notes() } else { Vec::new() }
    }

    /// The payments found so far, oldest first. Spent ones stay listed, and change is not.
    pub fn payments(&self) -> Vec<Payment> {
        self.accounts.payments()
    }

    /// The ranges that may hold more payments. See [`SyncOptions::recover`].
    pub fn gaps(&self) -> Vec<Gap> {
        self.ledger.gaps()
    }

    /// The events that have not been acknowledged, oldest first. They are part of the saved state.
    pub fn events(&self) -> Vec<Event> {
        self.ledger.events()
    }

    /// Forgets the events up to and including the one with this id.
    pub fn acknowledge(&mut self, id: u64) {
        self.ledger.acknowledge(id);
    }

    /// Starts a sync to the detector's tip, stopping any that is under way.
    pub fn start_sync(&mut self, options: SyncOptions, rng: &mut impl CryptoRng) -> Result<()> {
        let mut entropy = Zeroizing::new([0; 32]);
        rng.fill_bytes(&mut entropy[..]);
        // Mixed with a secret, so that a weak generator does not give the clue secret away.
        let random = self.keys.derive("zcash-omr/sync", &entropy[..]);
        let session = Session::new(options, &self.keys, &mut self.ledger, random)?;
        self.stop_sync();
        self.session = Some(session);
        Ok(())
    }

    /// The request to send next, or `None` when no sync is under way. It is safe to send it again.
    pub fn request(&self) -> Option<&Request> {
        self.session.as_ref().map(Session::request)
    }

    /// Takes the HTTP status and body of the response to [`Self::request`].
    ///
    /// After [`ErrorCode::DetectorUnavailable`] the request stands, to be sent again after a pause.
    /// Any other error ends the sync. Finished pages are kept either way.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        let session =
            self.session.as_mut().ok_or_else(|| error!(InvalidArgument, "no sync is under way"))?;
        let running = session.respond(&self.keys, &mut self.ledger, status, body);
        self.pause = PAUSE_PER_NOTE * std::mem::take(&mut session.opened) as u32;
        if !running
            .as_ref()
            .map_or_else(|error| error.code() == ErrorCode::DetectorUnavailable, |running| *running)
        {
            let pause = self.pause;
            self.stop_sync();
            self.pause += pause;
        }
        running.map(drop)
    }

    /// How long the detector should hear nothing, from this sync or the next, counted from the start
    /// of the last call to [`Self::respond`] or [`Self::stop_sync`].
    ///
    /// Opening a note takes longer than discarding a stranger's row. This is the time that the most
    /// notes could have taken, so that the next request does not show how many there were.
    pub fn pause(&self) -> Duration {
        self.pause
    }

    /// How far the sync under way has come.
    pub fn progress(&self) -> Option<Progress> {
        self.session.as_ref().map(|session| session.progress(&self.ledger))
    }

    /// Ends the sync under way, if any, and reports what it has found.
    pub fn stop_sync(&mut self) {
        if let Some(session) = self.session.take() {
            self.pause = PAUSE_PER_NOTE * session.unopened as u32;
            self.accounts = self.ledger.settle(&self.keys);
        }
    }
}
