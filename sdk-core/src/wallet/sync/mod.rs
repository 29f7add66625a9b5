//! The sync state machine.
//!
//! A sync reads the detector's status, and pins every later request to that tip. It checks the
//! wallet's last block against the chain, and then covers the rest in pages: each is downloaded
//! whole, or gets a linear digest and a fetch, or a constant digest. At the tip it recovers a
//! gap and scans, if the app asked, and then looks up what has become of the notes. Only checks on
//! public bytes can stop or repeat a step.

mod download;
mod look_up;
mod options;
mod pages;
mod questions;
mod replies;
mod subscription;

use look_up::LookUp;
use omr_ring::Xof;
pub use options::{Digest, Phase, Progress, SyncOptions};
use pages::{Page, Purpose, Retrieval};
use pirana::Layout;
use replies::Chain;
use subscription::Subscription;

use super::ledger::Ledger;
use crate::{
    Keys, Request, Result,
    error::error,
    protocol::{
        CHAIN_CHANGED, MAX_MARKS, REORG_DEPTH, VERSION,
        effects::{Detail, Effects},
        http::get,
        messages::{Kind, Mark, Span},
        tables::MAX_SPEND_BATCH,
    },
    record::Record,
    retrieval::{Detection, Fetch},
};

/// A digest starts at a multiple of this, so that it does not show the wallet's exact birthday or
/// last sync.
const ROUNDING: u32 = 1000;
/// A wallet this close to the tip nearly always downloads, which shows its height anyway.
const NEAR_TIP: u32 = 100;
/// How often the chain may change under a sync before it gives up. Each time, a detector could put
/// another crafted page to the wallet.
const MAX_RESTARTS: u32 = 8;
/// With the largest batch, the most witnesses that one query can fetch.
const MAX_SPEND_ROUNDS: usize = pirana::MAX_BATCH / MAX_SPEND_BATCH;

/// The response that a session waits for.
enum Step {
    Status,
    Subscribe,
    KeyChunk,
    Unsubscribe(usize),
    /// Marks around the wallet's last block.
    Head {
        from: u32,
        to: u32,
    },
    /// Marks among which a reorg's fork lies.
    Fork {
        from: u32,
        to: u32,
    },
    /// Marks below the tip, whose hashes the wallet will keep.
    Tail {
        from: u32,
        cursor: Mark,
    },
    /// Where a page ends.
    Page {
        from: u32,
        to: u32,
        purpose: Purpose,
    },
    /// The nullifiers and tree nodes of a page that is being downloaded.
    Effects(Page, Purpose),
    Records(Page, Purpose, Option<Box<Effects>>),
    Digest(Retrieval, Box<Detection>),
    Fetch(Retrieval, Box<Fetch>),
    ConstantDigest(Page, Purpose),
    /// The public top of the trees, and whether the rounds follow.
    Top {
        from: u32,
        look_up: bool,
    },
    LookUp(Box<LookUp>, Box<Fetch>),
}

/// A step and the request that starts it, or `None` at the end of the sync.
type Next = Option<(Step, Request)>;

pub(super) struct Session {
    options: SyncOptions,
    layout: Layout,
    subscription: Option<Subscription>,
    random: Xof,
    step: Step,
    request: Request,
    chain: Option<Chain>,
    /// The marks that lead up to the tip.
    recent: Vec<Mark>,
    /// What saves are padded to, so that the time they take does not show what pages held.
    pub(super) save_bytes: usize,
    /// The work that may be waiting for the end of the sync, counted in notes to open.
    pub(super) unopened: usize,
    /// The work that the last response may have caused, likewise.
    pub(super) opened: usize,
    restarts: u32,
    bytes_sent: u64,
    bytes_received: u64,
}

fn ask_status() -> (Step, Request) {
    (Step::Status, get(format!("/v{VERSION}/status"), 0))
}

impl Chain {
    fn path(&self, route: &str, from: u32, to: u32) -> String {
        Span::new(from, to, &self.tip).path(route)
    }

    fn ask_marks(&self, from: u32, to: u32) -> Request {
        get(self.path("blocks", from, to), MAX_MARKS as usize * Mark::BYTES + Kind::OVERHEAD)
    }

    /// Asks for effects that have at most this many leaves and nullifiers.
    fn ask_effects(
        &self,
        from: u32,
        to: u32,
        detail: Detail,
        leaves: u64,
        nullifiers: u64,
    ) -> Request {
        let name = if detail == Detail::All { "all" } else { "top" };
        let path = format!("{}&detail={name}", self.path("effects", from, to));
        get(path, detail.max_bytes(leaves, nullifiers) + Kind::OVERHEAD)
    }

    /// Fails unless the detector has the block at `needed`.
    fn require_start(&self, needed: u32) -> Result<()> {
        let start = self.start;
        if start <= needed {
            return Ok(());
        }
        Err(error!(
            BirthdayTooEarly,
            "the wallet needs blocks from height {needed}, but this detector starts at {start}: use one that starts at or before the wallet's birthday"
        ))
    }

    /// The round boundary at or below `height`.
    fn round(&self, height: u32) -> u32 {
        (height - height % ROUNDING).max(self.start)
    }

    /// The lowest block that a reorg of a chain ending at `height` could fork from.
    fn deepest_fork(&self, height: u32) -> u32 {
        height.saturating_sub(REORG_DEPTH).max(self.start - 1)
    }
}

impl Session {
    pub(super) fn new(
        mut options: SyncOptions,
        keys: &Keys,
        ledger: &mut Ledger,
        mut random: Xof,
    ) -> Result<Self> {
        if options.spend_rounds > MAX_SPEND_ROUNDS
            || !(1..=MAX_SPEND_BATCH).contains(&options.spend_batch)
        {
            return Err(error!(
                InvalidArgument,
                "spends take 0 to {MAX_SPEND_ROUNDS} rounds, and a batch of 1 to {MAX_SPEND_BATCH}"
            ));
        }
        if options.unsubscribe && options.digest != Digest::Linear {
            return Err(error!(
                InvalidArgument,
                "a sync that unsubscribes takes the linear digest"
            ));
        }
        if !keys.are_full() {
            options.spend_rounds = 0;
        }
        // Only a gap that the user has seen: a new one could be a question about the clue secret.
        options.recover &= ledger.first_pending().is_some();
        let layout = Layout::multi(Record::ENTRY_BYTES, options.batch)
            .map_err(|cause| error!(InvalidArgument, "{cause}"))?;
        let (step, request) = ask_status();
        Ok(Self {
            options,
            layout,
            subscription: Subscription::new(options.digest, ledger, &mut random)?,
            random,
            step,
            request,
            chain: None,
            recent: Vec::new(),
            save_bytes: super::saved::size(ledger),
            unopened: 0,
            opened: 0,
            restarts: 0,
            bytes_sent: 0,
            bytes_received: 0,
        })
    }

    pub(super) fn request(&self) -> &Request {
        &self.request
    }

    pub(super) fn progress(&self, ledger: &Ledger) -> Progress {
        let phase = match self.step {
            Step::Page { purpose: Purpose::Scan, .. }
            | Step::Effects(_, Purpose::Scan)
            | Step::Records(_, Purpose::Scan, _) => Phase::Scanning,
            Step::Effects(..) | Step::Records(..) => Phase::Downloading,
            Step::LookUp(..) => Phase::Tracking,
            Step::Digest(..) | Step::ConstantDigest(..) => Phase::Detecting,
            Step::KeyChunk => Phase::Uploading,
            Step::Fetch(..) => Phase::Fetching,
            _ => Phase::Checking,
        };
        let tip_height = self.chain.map(|chain| chain.tip.height);
        Progress {
            phase,
            height: if phase == Phase::Scanning { ledger.scanned() } else { ledger.cursor() },
            tip_height,
            bytes_sent: self.bytes_sent,
            bytes_received: self.bytes_received,
            key_bytes_left: self.subscription.as_ref().map_or(0, Subscription::key_bytes_left),
        }
    }

    /// Returns whether the sync goes on.
    pub(super) fn respond(
        &mut self,
        keys: &Keys,
        ledger: &mut Ledger,
        status: u16,
        body: &[u8],
    ) -> Result<bool> {
        self.bytes_sent += self.request.body.len() as u64;
        self.bytes_received += body.len() as u64;
        let next = match status {
            CHAIN_CHANGED => self.restart()?,
            _ => {
                self.request.check(status, body).and_then(|()| self.advance(keys, ledger, body))?
            }
        };
        let Some(next) = next else { return Ok(false) };
        (self.step, self.request) = next;
        Ok(true)
    }

    fn restart(&mut self) -> Result<Next> {
        self.restarts += 1;
        if self.restarts > MAX_RESTARTS {
            return Err(error!(
                BadResponse,
                "the detector's chain keeps changing during the sync: try again later"
            ));
        }
        Ok(Some(ask_status()))
    }

    fn advance(&mut self, keys: &Keys, ledger: &mut Ledger, body: &[u8]) -> Result<Next> {
        let step = std::mem::replace(&mut self.step, Step::Status);
        if matches!(step, Step::Status) {
            self.chain = Some(replies::chain(body, keys.network())?);
        }
        let chain = &self.chain.expect("the status comes first");
        match step {
            Step::Status => self.on_status(chain, ledger),
            Step::Subscribe | Step::KeyChunk => {
                let subscription = self.subscription.as_mut().expect("it made the request");
                match step {
                    Step::Subscribe => subscription.on_subscribed(chain, body)?,
                    _ => subscription.on_chunk_stored(),
                }
                subscription
                    .ask_chunk(keys)
                    .map_or_else(|| self.check_cursor(chain, ledger), |next| Ok(Some(next)))
            }
            Step::Unsubscribe(number) => subscription::ask_unsubscribe(ledger, number + 1)
                .map_or_else(|| self.check_cursor(chain, ledger), |next| Ok(Some(next))),
            Step::ConstantDigest(page, purpose) => {
                self.on_constant_digest(chain, ledger, page, purpose, body)
            }
            Step::Head { from, to } => {
                self.on_head(chain, ledger, replies::consecutive_marks(body, chain, from, to)?)
            }
            Step::Fork { from, to } => {
                let marks = replies::consecutive_marks(body, chain, from, to)?;
                let fork = ledger.fork_among(&marks);
                // Nothing is forgotten that this detector could not give back.
                chain.require_start(fork.map_or(ledger.birthday(), |fork| fork.height + 1))?;
                ledger.roll_back(fork);
                self.options.recover &= ledger.first_pending().is_some();
                self.restart()
            }
            Step::Tail { from, cursor } => {
                self.recent = replies::consecutive_marks(body, chain, from, chain.tip.height)?;
                self.plan(chain, ledger, cursor)
            }
            Step::Page { from, to, purpose } => {
                let page = Page::new(&replies::marks(body, chain)?, from, to, purpose)?;
                self.on_page(chain, keys, ledger, page, purpose)
            }
            Step::Effects(page, purpose) => Self::on_effects(chain, page, purpose, body),
            Step::Records(page, purpose, effects) => {
                let records = replies::records(body, &page.base, &page.end)?;
                download::take(keys, ledger, &records, effects.as_deref());
                self.finish_download(chain, ledger, page, purpose)
            }
            Step::Top { from, look_up } => {
                let top = replies::effects(body, from, &chain.tip, Detail::Top)?;
                self.on_top(chain, keys, ledger, top, look_up)
            }
            Step::LookUp(look_up, fetch) => {
                self.on_look_up(chain, keys, ledger, look_up, &fetch, body)
            }
            Step::Digest(retrieval, detection) => {
                self.on_digest(chain, retrieval, &detection, body)
            }
            Step::Fetch(retrieval, fetch) => {
                self.on_fetch(chain, ledger, retrieval, fetch.entries(body)?.ok())
            }
        }
    }

    fn on_status(&mut self, chain: &Chain, ledger: &mut Ledger) -> Result<Next> {
        let cursor = ledger.cursor();
        chain.require_start(cursor + 1)?;
        if std::mem::take(&mut self.options.unsubscribe)
            && let Some(next) = subscription::ask_unsubscribe(ledger, 0)
        {
            return Ok(Some(next));
        }
        match &self.subscription {
            Some(subscription) => Ok(subscription.ask_subscribe(chain.round(cursor + 1))),
            None => self.check_cursor(chain, ledger),
        }
    }

    /// Starts to check the wallet's last block against the chain.
    fn check_cursor(&mut self, chain: &Chain, ledger: &mut Ledger) -> Result<Next> {
        let (cursor, tip) = (ledger.cursor(), chain.tip.height);
        if tip <= cursor {
            return match ledger.agrees_with(&chain.tip) {
                Some(false) => Ok(ask_fork(chain, ledger)),
                Some(true) if tip == cursor => self.at_tip(chain, ledger),
                // The detector is behind the wallet, which is no reason to forget anything.
                _ => Ok(None),
            };
        }
        let from = if tip - cursor <= NEAR_TIP { cursor } else { chain.round(cursor + 1) - 1 };
        let to = tip.min(from + ROUNDING);
        Ok(Some((Step::Head { from, to }, chain.ask_marks(from, to))))
    }

    fn on_head(&mut self, chain: &Chain, ledger: &mut Ledger, marks: Vec<Mark>) -> Result<Next> {
        let cursor = *marks
            .iter()
            .find(|mark| mark.height == ledger.cursor())
            .ok_or_else(replies::inconsistent)?;
        if ledger.agrees_with(&cursor) == Some(false) {
            return Ok(ask_fork(chain, ledger));
        }
        if marks.last() != Some(&chain.tip) {
            let from = chain.deepest_fork(chain.tip.height);
            return Ok(Some((
                Step::Tail { from, cursor },
                chain.ask_marks(from, chain.tip.height),
            )));
        }
        self.recent = marks;
        self.plan(chain, ledger, cursor)
    }

    /// Chooses between a download and a digest, from the range alone.
    fn plan(&mut self, chain: &Chain, ledger: &mut Ledger, cursor: Mark) -> Result<Next> {
        if chain.tip.items_since(&cursor) <= self.options.download_threshold {
            self.download_after(chain, ledger, cursor)
        } else {
            Ok(self.detect_from(
                chain,
                chain.round(cursor.height + 1),
                cursor.height,
                Purpose::Detect { first_row: cursor.rows },
            ))
        }
    }

    /// Turns to the next of the things that follow once every block is covered.
    fn at_tip(&mut self, chain: &Chain, ledger: &mut Ledger) -> Result<Next> {
        if let Some(next) = self.recover(chain, ledger)? {
            return Ok(Some(next));
        }
        if self.options.scan > 0 && ledger.scanned() < chain.tip.height {
            chain.require_start(ledger.scanned() + 1)?;
            return Ok(pages::ask_page(
                chain,
                ledger.scanned() + 1,
                chain.tip.height,
                Purpose::Scan,
            ));
        }
        self.ask_top(chain, ledger)
    }
}

fn ask_fork(chain: &Chain, ledger: &Ledger) -> Next {
    let to = ledger.cursor().min(chain.tip.height);
    let from = chain.deepest_fork(to);
    Some((Step::Fork { from, to }, chain.ask_marks(from, to)))
}
