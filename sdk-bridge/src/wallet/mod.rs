//! The wallet's calls. `ts/sync.ts` drives them.

pub(crate) mod history;
pub(crate) mod outbox;
pub(crate) mod settings;
pub(crate) mod shown;
pub(crate) mod steps;

use std::mem;

use settings::{SyncSettings, WalletSettings};
use shown::{Snapshot, SpendableNote};
use steps::{SaveHead, Step, SyncPlace};
use zcash_omr::{Confirmations, Job, Operators, Save};

use crate::{Keys, Result, json, rng};

/// See [`zcash_omr::Wallet`].
pub struct Wallet {
    core: zcash_omr::Wallet,
    operators: Operators,
    /// Those of the last request or save.
    bytes: Vec<u8>,
    /// Those that the core has given, and the binding has yet to take.
    jobs: Vec<Job>,
}

impl Wallet {
    /// Restores `saved`, or with none starts at the birthday in the `WalletSettings`.
    pub fn open(keys: &Keys, settings: &str, saved: Option<Vec<u8>>) -> Result<Self> {
        let WalletSettings { birthday, confirmations, detector, lightwalletd, trust_detector } =
            json::read(settings)?;
        let operators =
            Operators::new(keys.0.network(), &detector, lightwalletd.as_deref(), trust_detector)?;
        let mut core = zcash_omr::Wallet::open(keys.0.clone(), saved.as_deref(), birthday.into())?;
        if let Some(settings::Confirmations { change, others }) = confirmations {
            core.set_confirmations(Confirmations::new(change, others)?);
        }
        Ok(Self { core, operators, bytes: Vec::new(), jobs: Vec::new() })
    }

    /// Starts a sync with `SyncSettings`, and randomness from the operating system.
    pub fn start_sync(&mut self, settings: &str) -> Result<()> {
        let mut options = json::read::<SyncSettings>(settings)?.options();
        options.operators = self.operators;
        self.jobs.clear();
        Ok(self.core.start_sync(options, &mut rng()?)?)
    }

    /// The next `Step`. One step gathers up to `most_jobs` jobs, since each call costs a phone a trip
    /// to the JavaScript thread.
    pub fn poll(&mut self, most_jobs: usize) -> Result<String> {
        let step = loop {
            match self.core.poll()? {
                zcash_omr::Step::Run(job) => {
                    self.jobs.push(job);
                    if self.jobs.len() >= most_jobs {
                        break Step::Run { progress: self.progress() };
                    }
                }
                zcash_omr::Step::Wait if self.jobs.is_empty() => {
                    break Step::Wait { progress: self.progress() };
                }
                zcash_omr::Step::Wait => break Step::Run { progress: self.progress() },
                zcash_omr::Step::Send(request) => {
                    let step = Step::Send { request: (&request).into(), progress: self.progress() };
                    self.bytes = request.body;
                    break step;
                }
                zcash_omr::Step::Save(save) => break Step::Save { save: self.hold(save) },
                zcash_omr::Step::Show => break Step::Show,
                zcash_omr::Step::Previewed => break Step::Previewed,
                zcash_omr::Step::Done => break Step::Done,
            }
        };
        Ok(json::write(&step))
    }

    fn progress(&self) -> Option<SyncPlace> {
        self.core.progress().map(Into::into)
    }

    fn hold(&mut self, save: Save) -> SaveHead {
        self.bytes = save.bytes;
        SaveHead { keep: save.keep }
    }

    /// The body of the last request, or the bytes of the last save.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        mem::take(&mut self.bytes)
    }

    /// The jobs of a `run` step. The binding runs them all before it polls again.
    pub fn take_jobs(&mut self) -> Vec<Job> {
        mem::take(&mut self.jobs)
    }

    /// Takes a response. After a failure the request stands, to be sent again.
    pub fn receive(&mut self, id: u32, status: u16, body: &[u8]) -> Result<()> {
        Ok(self.core.receive(id.into(), status, body)?)
    }

    /// Has the sync ask nothing more. It still has steps.
    pub fn cancel_sync(&mut self) {
        self.core.cancel_sync();
    }

    /// A `SaveHead`, if there is something to save outside a sync.
    pub fn save_changes(&mut self) -> Option<String> {
        let save = self.core.save_changes()?;
        Some(json::write(&self.hold(save)))
    }

    /// Says that the last save was not written.
    pub fn save_failed(&mut self) {
        self.core.save_failed();
    }

    /// Forgets the chain from this height.
    pub fn rescan(&mut self, height: u32) -> Result<()> {
        Ok(self.core.rescan(height)?)
    }

    /// The `Snapshot`, with the events after this one.
    pub fn snapshot(&self, last_event: u32) -> String {
        json::write(&Snapshot::new(&self.core, last_event.into()))
    }

    /// An array of `SpendableNote`.
    pub fn spendable_notes(&self) -> String {
        let notes: Vec<SpendableNote> =
            self.core.spendable_notes().iter().map(Into::into).collect();
        json::write(&notes)
    }

    /// Forgets the events up to this one.
    pub fn acknowledge(&mut self, id: u32) {
        self.core.acknowledge(id.into());
    }
}
