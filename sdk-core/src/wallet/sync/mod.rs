//! One sync, from the first request to the last save. It implements the draft's [Syncing], and
//! `Session::attempt` lists the steps in order.
//!
//! # How it is driven
//!
//! A sync does no I/O. [`Wallet::start_sync`](crate::Wallet::start_sync) makes a [`Session`], and
//! keeps the future of [`Session::run`]. Where that needs a response or some computing, it queues a
//! [`Step`] on the [`Scheduler`] and awaits the result. [`Wallet::poll`](crate::Wallet::poll) runs
//! the future as far as it can go, and hands the queued steps to the app. The results come back
//! through [`Wallet::receive`](crate::Wallet::receive) and [`Job::run`], and the next poll goes on
//! from there. However `run` ends, even by a cancel, [`Session::finish`] then does the local work
//! that is left.
//!
//! # The rule
//!
//! **A wallet's requests, their number, sizes and timing depend on the range and the settings,
//! never on anything that it decrypted** ([Request shapes]). So the tasks plan from a [`Coverage`]
//! alone, which says only which blocks are done. They leave what they learn, as [`Observation`]s,
//! in a queue called the **backlog**. `settle` moves those into the ledger, with the same work
//! whatever they hold.
//!
//! # The tasks
//!
//! | Module | Does |
//! |---|---|
//! | `head` | Finds a tip that the servers agree on, and where the wallet's chain joins it |
//! | `birthday` | Refuses a birthday that is yet to come, and finds the block for a time |
//! | `terms` | Gets the anchor that a transaction needs |
//! | `subscription` | Keeps the constant digest's key on the detector |
//! | `preview` | Finds what can be spent, ahead of a long scan. Its steps are the next three |
//! | `detect` | Gets the outputs with the account's clues |
//! | `markers` | Gets every spend, and the account's tagged change |
//! | `paths` | Gets the tree nodes that prove those notes, and that update older notes' paths |
//! | `scan` | Checks and trial-decrypts every compact block |
//! | `details` | Gets memos, and the recipients of sends |
//! | `recover` | Fills a gap, if the app asked |
//! | `mempool` | Finds unconfirmed payments, and broadcasts again what is not there |
//! | `settle` | Opens what was found, applies it to the ledger, and saves |
//!
//! They share `calls` for requests, `trial` for trial decryption and `hashing` for the trees.
//!
//! # Words
//!
//! - A **mark** is a block's height, hash and time, with the detector's counts up to its end.
//! - A **page** is a run of consecutive blocks that is asked for and checked as one.
//! - A **stretch** is the pages of 2^17 outputs after which a long scan shows what it has.
//! - A **hit** is an output that passed trial decryption's cheap filter. To **open** it is to do
//!   the rest of the work, which shows whether it is a note of the account's.
//! - A **piece** is 16 neighbouring leaves of a note commitment tree, and a **shard** is 1,024.
//! - A **gap** is a range of blocks in which memos or notes are missing.
//! - The **block server** is the light-wallet server if there is one, and otherwise the detector.
//!
//! [Syncing]: zcash_omr_protocol::drafts::detector_protocol#syncing
//! [Request shapes]: zcash_omr_protocol::drafts::detector_protocol#request-shapes

mod birthday;
mod calls;
mod details;
mod detect;
mod hashing;
mod head;
mod markers;
mod mempool;
mod operators;
mod options;
mod paths;
mod preview;
mod progress;
mod recover;
mod scan;
mod scheduler;
mod settle;
mod subscription;
mod terms;
mod trial;

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, OnceLock},
    time::Duration,
};

use omr_ring::Xof;
pub use operators::Operators;
pub use options::{Digest, SyncOptions};
use progress::Meter;
pub use progress::{Part, Phase, Progress};
use scan::Length;
use scheduler::Promise;
use scheduler::Scheduler;
pub(super) use scheduler::lock;
pub use scheduler::{Job, Step};
pub(super) use settle::open;
use subscription::Subscription;
pub(super) use trial::Candidate;
use zcash_omr_protocol::PerPool;
use zeroize::Zeroizing;

use super::{
    Confirmations,
    model::{BirthdayStatus, Coverage, Hole, Ledger, Observation},
    saved::{Journal, Save, UNUSED, UNUSED_NEW},
};
use crate::{
    Error, Keys, Result,
    decrypt::{Decryptor, Dummy},
    error::error,
};

/// How often the chain may change under a sync before it gives up. Each time, a detector could put
/// another crafted page to the wallet.
const MAX_RESTARTS: u32 = 8;
/// How long servers that differ get to agree, since a new block or a reorg reaches one of them first.
const PATIENCE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];

/// What a wallet shares with the tasks of its sync.
pub(super) struct State {
    /// What the app sees.
    pub(super) ledger: Ledger,
    /// What has been learnt and not yet applied to the ledger, oldest first.
    pub(super) backlog: VecDeque<Observation>,
    pub(super) journal: Journal,
    pub(super) scheduler: Scheduler,
    /// Whether the ledger has taken the last page of a preview, and the app has yet to hear of it.
    has_previewed: bool,
    /// Whether a sync has started or ended early while the wallet had nothing to lose.
    pub(super) is_unused: bool,
}

impl State {
    pub(super) fn new(ledger: Ledger, backlog: Vec<Observation>, journal: Journal) -> Self {
        let scheduler = Scheduler::default();
        Self {
            ledger,
            backlog: backlog.into(),
            journal,
            scheduler,
            has_previewed: false,
            is_unused: false,
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        let has_blocks = |observation: &Observation| {
            matches!(observation, Observation::Page(_) | Observation::Preview(_))
        };
        self.ledger.coverage.is_blank()
            && !self.backlog.iter().any(has_blocks)
            && self.ledger.notes.is_empty()
            && self.ledger.next_event == 1
    }

    fn has_nothing_to_lose(&self) -> bool {
        self.is_blank() && !self.ledger.coverage.is_settled()
    }

    /// Notes that a sync may end before it covers a block. If the wallet has nothing to lose, its
    /// saves then say that other keys may replace it.
    pub(super) fn note_unfinished_sync(&mut self) {
        self.is_unused = self.has_nothing_to_lose();
        if self.is_unused {
            self.journal.detach();
        }
    }

    /// Appends the unencrypted text by which a save says that other keys may replace it.
    pub(super) fn mark_if_unused(&self, saved: &mut Vec<u8>) {
        if self.is_unused && self.has_nothing_to_lose() {
            let is_new = self.ledger.coverage.birthday_status == BirthdayStatus::New;
            saved.extend(if is_new { UNUSED_NEW } else { UNUSED });
        }
    }

    /// What has changed since the last save. Saved pages stay for as long as they are in the backlog.
    pub(super) fn save_changes(&mut self, keys: &Keys) -> Option<Save> {
        let mut save = self.journal.changes(keys, &mut self.ledger, !self.backlog.is_empty())?;
        self.mark_if_unused(&mut save.bytes);
        Some(save)
    }

    /// The whole ledger, in place of all that is stored.
    pub(super) fn save_whole(&mut self, keys: &Keys) -> Save {
        self.journal.restart(keys, &mut self.ledger)
    }

    /// Saves the page that was just observed, with room for `batch` hits.
    fn save_last_page(&mut self, keys: &Keys, batch: usize) {
        if let Some(Observation::Page(page)) = self.backlog.back() {
            self.scheduler.push(Step::Save(self.journal.page(keys, page, batch)));
        }
    }
}

/// Why a task did not finish.
enum Interrupt {
    /// The tip that requests are pinned to has left the detector's chain.
    ChainChanged,
    /// The servers differ in a way that time may mend.
    Unsettled(Error),
    Failed(Error),
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<zcash_omr_protocol::Error> for Interrupt {
    fn from(error: zcash_omr_protocol::Error) -> Self {
        Self::Failed(error.into())
    }
}

type Outcome<T> = std::result::Result<T, Interrupt>;

/// The part of a sync's state that follows from the range and the settings alone, so that requests
/// may depend on it.
struct Public {
    /// The ledger's coverage, as it will be once the backlog is applied.
    coverage: Coverage,
    /// The outputs that have been covered, which bound the hits that there can be.
    outputs_seen: PerPool<u64>,
    /// Whether the backlog has had a page of the scan, and so could have hits from blocks.
    has_scanned: bool,
    /// What is left of [`SyncOptions::scan`].
    scan_budget: u64,
    /// Whether the sync has gone back to the start of the gap that it recovers. A restart must not
    /// do that again.
    is_rewound: bool,
    phase: Phase,
    meter: Meter,
    tip_height: Option<u32>,
    key_bytes_left: u64,
}

/// One sync: its options, keys and progress. Each task is a method of this type, in a module of its
/// own.
pub(super) struct Session {
    state: Arc<Mutex<State>>,
    public: Mutex<Public>,
    options: SyncOptions,
    confirmations: Confirmations,
    decryptor: Arc<Decryptor>,
    dummies: PerPool<OnceLock<Option<Arc<Dummy>>>>,
    random: Mutex<Xof>,
    subscription: Option<Subscription>,
    /// The gap to fill. It is one that the wallet had when the sync began: a detector could cause a
    /// new one to see whether the wallet asks for it.
    recovery: Option<Hole>,
}

impl Session {
    pub(super) fn new(
        shared: &Arc<Mutex<State>>,
        keys: &Keys,
        options: SyncOptions,
        mut random: Xof,
    ) -> Result<Self> {
        options.check(keys.network())?;
        let state = &mut *lock(shared);
        let subscription = Subscription::new(options.digest, &mut state.ledger, &mut random)?;
        (state.scheduler.bytes_sent, state.scheduler.bytes_received) = (0, 0);
        let mut coverage = state.ledger.coverage.clone();
        state.backlog.iter().for_each(|observation| coverage.apply(observation));
        let public = Public {
            coverage,
            outputs_seen: PerPool::default(),
            has_scanned: !state.backlog.is_empty(),
            scan_budget: options.scan,
            is_rewound: false,
            phase: Phase::Checking,
            meter: Meter::default(),
            tip_height: None,
            key_bytes_left: 0,
        };
        Ok(Self {
            state: shared.clone(),
            public: Mutex::new(public),
            options,
            confirmations: state.ledger.confirmations,
            decryptor: Arc::new(Decryptor::new(keys)),
            dummies: PerPool::default(),
            random: Mutex::new(random),
            subscription,
            recovery: state.ledger.gaps.first().filter(|_| options.recover).cloned(),
        })
    }

    /// Makes all of a sync's requests. [`Self::finish`] follows, however this ends.
    pub(super) async fn run(self: Arc<Self>) -> Result<()> {
        let (mut restarts, mut patience) = (0, PATIENCE.into_iter());
        loop {
            let scanned = self.public().coverage.scanned.height;
            let outcome = self.attempt().await;
            if self.public().coverage.scanned.height > scanned {
                patience = PATIENCE.into_iter();
            }
            match outcome {
                Ok(()) => return Ok(()),
                Err(Interrupt::Failed(error)) => {
                    self.note_refused_birthday(&error);
                    return Err(error);
                }
                Err(Interrupt::Unsettled(error)) => {
                    self.observe(Observation::Tip { is_reached: false });
                    self.state().scheduler.delay_next_request(patience.next().ok_or(error)?);
                }
                Err(Interrupt::ChainChanged) if restarts < MAX_RESTARTS => restarts += 1,
                Err(Interrupt::ChainChanged) => {
                    return Err(error!(
                        BadResponse,
                        "the detector's chain keeps changing during the sync: try again later"
                    ));
                }
            }
        }
    }

    /// One try at the draft's steps. `run` tries again if the chain changes or the servers differ.
    async fn attempt(&self) -> Outcome<()> {
        let mut chain = self.find_tip().await?;
        let constant_through = self.subscribe(&chain).await?;
        if self.keys().is_clue_only() {
            self.scan_what_no_preview_can(&chain).await?;
        }
        self.preview(&chain, constant_through).await?;
        // The chain grows during a long scan.
        while self.scan(&chain, &chain.tip).await? == Length::Stretches
            && self.public().scan_budget > 0
        {
            chain = self.find_tip().await?;
        }
        // The balance can be final whether or not the last memos come.
        let freshness = self.conclude(&chain);
        self.ask_details(&chain).await?;
        freshness?;
        self.recover_memos(&chain).await?;
        self.follow_mempool(&chain).await;
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn public(&self) -> MutexGuard<'_, Public> {
        lock(&self.public)
    }

    fn keys(&self) -> &Keys {
        self.decryptor.keys()
    }

    /// Puts an observation in the backlog. The coverage that the tasks plan from takes it at once.
    fn observe(&self, observation: Observation) {
        self.public().coverage.apply(&observation);
        self.public().has_scanned |= matches!(observation, Observation::Page(_));
        self.state().backlog.push_back(observation);
    }

    /// Queues computing for the app to run.
    fn job<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + Sync + 'static,
    ) -> Promise<T> {
        self.state().scheduler.run(work)
    }

    /// Randomness for one job.
    fn fresh_random(&self) -> Xof {
        let seed = Zeroizing::new(lock(&self.random).array::<32>());
        Xof::new("zcash-omr/job", &[&seed[..]])
    }

    /// Counts the outputs between two sizes of the trees as covered.
    fn count_outputs(&self, before: &PerPool<u64>, after: &PerPool<u64>) {
        let seen = &mut self.public().outputs_seen;
        *seen = PerPool::from_fn(|pool| seen[pool] + (after[pool] - before[pool]));
    }
}
