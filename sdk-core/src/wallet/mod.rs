//! The receiving wallet.

mod events;
mod ledger;
pub(crate) mod saved;
mod sync;

use std::time::Duration;

pub use events::{Event, EventKind, Gap};
use ledger::Ledger;
use rand_core::CryptoRng;
use sync::Session;
pub use sync::{Digest, Phase, Progress, SyncOptions};
use zeroize::Zeroizing;

use crate::{ErrorCode, Keys, Payment, Request, Result, error::error};

/// Over the time that opening one note takes, also in WebAssembly.
const PAUSE_PER_NOTE: Duration = Duration::from_millis(10);

/// Finds an account's payments through a detector. The app supplies transport and storage:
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
    session: Option<Session>,
    pause: Duration,
}

impl Wallet {
    /// A wallet that looks for payments from the block at `birthday` on.
    pub fn new(keys: Keys, birthday: u32) -> Self {
        Self { keys, ledger: Ledger::new(birthday), session: None, pause: Duration::ZERO }
    }

    /// Opens what [`Self::save`] gave, at any step of any earlier sync.
    pub fn restore(keys: Keys, saved: &[u8]) -> Result<Self> {
        let mut ledger = saved::open(&keys, saved)?;
        ledger.settle(&keys);
        Ok(Self { keys, ledger, session: None, pause: Duration::ZERO })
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
        self.ledger.detected_through()
    }

    /// The payments found so far, oldest first. Spent ones stay listed.
    pub fn payments(&self) -> Vec<Payment> {
        self.ledger.payments()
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
        let session = Session::new(options, &mut self.ledger, random)?;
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
        self.pause = Duration::ZERO;
        let running = session.respond(&self.keys, &mut self.ledger, status, body);
        if !running
            .as_ref()
            .map_or_else(|error| error.code() == ErrorCode::DetectorUnavailable, |running| *running)
        {
            self.stop_sync();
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
        }
        self.ledger.settle(&self.keys);
    }
}
