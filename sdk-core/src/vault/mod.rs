//! A private backup of what a seed cannot restore, such as contacts and labels.
//!
//! A vault keeps named values on a detector. The detector learns neither the names nor the values,
//! nor which one is used, nor whether it is read or written. The seed and the detector's URL open
//! the vault on any device.
//!
//! A [`Vault`] does no I/O. Send its requests as below, or have `Detector::run_vault` in
//! `zcash-omr-net` do so.
//!
//! ```no_run
//! # fn send(_: &zcash_omr::Request) -> (u16, Vec<u8>) { unimplemented!() }
//! use zcash_omr::{Network, vault::{Vault, VaultOptions}};
//!
//! let mut vault = Vault::new(&[7; 32], Network::Test, 0, VaultOptions::default())?;
//! vault.set_detector("https://omr.example")?;
//! vault.start_get("contacts", &mut rand::rng())?;
//! while let Some(request) = vault.request() {
//!     let (status, body) = send(request);
//!     vault.respond(status, &body)?;
//! }
//! println!("{:?}", vault.value());
//! # Ok::<(), zcash_omr::Error>(())
//! ```
//!
//! This module needs the `vault` feature. Its messages are in no draft: [Vaults] in the page on
//! formats describes them.
//!
//! [Vaults]: zcash_omr_protocol::drafts::formats#vaults

mod keys;
mod options;
mod progress;
mod requests;

use std::{fmt, time::Duration};

use keys::{AccountKeys, DetectorName, VaultKeys};
use omr_ring::Xof;
use onion_oram::{Call, Client, Operation, Outcome, Shape};
pub use options::VaultOptions;
pub use progress::{VaultPhase, VaultProgress};
use rand_core::CryptoRng;
use requests::{ask, ask_terms, ask_ticket, payload, standing, translate};
use zcash_omr_protocol::vault::{Route, Standing, Terms, with_ticket};
use zeroize::Zeroizing;

use crate::{Error, ErrorCode, Network, Request, Result, error::error, keys::check_account};

/// One account's vault on one detector. It keeps nothing that needs saving.
///
/// Start an operation with one of the `start_` methods. Then send each [`Self::request`] and pass
/// the response to [`Self::respond`], until there is no request left. Starting another operation
/// gives up the first, which loses no write that had succeeded. A write that ends in an error may
/// still have been made.
pub struct Vault {
    account: AccountKeys,
    shape: Shape,
    original: Option<DetectorName>,
    detector: Option<DetectorName>,
    expiry: Option<Duration>,
    store: Option<Store>,
    pending: Option<(Stage, Request)>,
    outcome: Outcome,
}

/// The vault that the detector has, or the place of a new one.
struct Store {
    client: Client,
    keys: VaultKeys,
}

/// An operation that waits to learn which keys are the vault's.
struct Task {
    kind: TaskKind,
    entropy: Zeroizing<[u8; 32]>,
}

type Bytes = Zeroizing<Vec<u8>>;

enum TaskKind {
    List,
    Get(Bytes),
    Put(Bytes, Bytes),
    Delete(Bytes),
}

impl TaskKind {
    fn operation(&self) -> Operation<'_> {
        match self {
            Self::List => Operation::List,
            Self::Get(name) => Operation::Get(name),
            Self::Put(name, value) => Operation::Put(name, value),
            Self::Delete(name) => Operation::Delete(name),
        }
    }
}

/// What the pending request asks for.
enum Stage {
    /// The terms, to find the vault.
    Terms(Task),
    /// Whether there is a vault under these keys, which comes before one under the shared keys.
    Choice(Task, Box<VaultKeys>),
    /// A ticket, to make the vault.
    CreationTicket,
    /// What the store's client asks.
    Store,
    /// The terms, to find what to erase.
    ErasureTerms,
    /// A ticket, to erase the last of these.
    ErasureTicket(Vec<VaultKeys>),
    /// An erasure, after which these are left.
    Erasure(Vec<VaultKeys>),
}

/// The request that a reply leads to, unless it ends the operation.
type Next = Option<(Stage, Request)>;

fn copy(bytes: impl AsRef<[u8]>) -> Bytes {
    Zeroizing::new(bytes.as_ref().to_vec())
}

fn unnamed_detector() -> Error {
    error!(
        InvalidArgument,
        "a vault's keys depend on its detector's URL: give that to `Vault::set_detector`"
    )
}

impl Vault {
    /// The vault of a ZIP 32 account, from a seed of 32 to 252 bytes. No viewing key opens it. Call
    /// [`Self::set_detector`] next.
    pub fn new(seed: &[u8], network: Network, account: u32, options: VaultOptions) -> Result<Self> {
        let (seed, _) = check_account(seed, account)?;
        let original = options.original_url.as_deref();
        let original = original.map(|url| DetectorName::parse("the vault's original URL", url));
        Ok(Self {
            account: AccountKeys::new(seed, network, account),
            shape: options.shape()?,
            original: original.transpose()?,
            detector: None,
            expiry: None,
            store: None,
            pending: None,
            outcome: Outcome::default(),
        })
    }

    /// Takes the base URL that the requests go to. The keys depend on it, so that detectors cannot link an
    /// account's vaults. Without it, or [`VaultOptions::original_url`], only a vault of format 1 opens.
    pub fn set_detector(&mut self, url: &str) -> Result<()> {
        let name = DetectorName::parse("the detector's URL", url)?;
        if self.original.is_none() && self.detector.as_ref().is_some_and(|known| *known != name) {
            return Err(error!(
                InvalidArgument,
                "this vault is in use with another detector: open one for each detector"
            ));
        }
        self.detector = Some(name);
        Ok(())
    }

    /// Starts to read a name's [`Self::value`]. A name has 1 to 128 bytes, and is matched exactly.
    pub fn start_get(&mut self, name: &str, rng: &mut impl CryptoRng) -> Result<()> {
        self.start(Operation::Get(name.as_bytes()), rng)
    }

    /// Starts to set a name's value. The first time, this makes the vault.
    pub fn start_put(&mut self, name: &str, value: &[u8], rng: &mut impl CryptoRng) -> Result<()> {
        self.start(Operation::Put(name.as_bytes(), value), rng)
    }

    /// Starts to remove a name.
    pub fn start_delete(&mut self, name: &str, rng: &mut impl CryptoRng) -> Result<()> {
        self.start(Operation::Delete(name.as_bytes()), rng)
    }

    /// Starts to bring [`Self::names`], [`Self::exists`] and [`Self::expiry`] up to date. The
    /// detector can tell this from a get, a put or a delete.
    pub fn start_list(&mut self, rng: &mut impl CryptoRng) -> Result<()> {
        self.start(Operation::List, rng)
    }

    /// Starts to erase the whole vault, even a damaged one. [`Self::existed`] then says whether there was
    /// one, and the next put makes another.
    pub fn start_erase(&mut self) {
        self.stop();
        self.pending = Some((Stage::ErasureTerms, ask_terms()));
    }

    fn start(&mut self, operation: Operation, rng: &mut impl CryptoRng) -> Result<()> {
        self.stop();
        operation.check().map_err(translate)?;
        let kind = match operation {
            Operation::List => TaskKind::List,
            Operation::Get(name) => TaskKind::Get(copy(name)),
            Operation::Put(name, value) => TaskKind::Put(copy(name), copy(value)),
            Operation::Delete(name) => TaskKind::Delete(copy(name)),
        };
        let mut task = Task { kind, entropy: Zeroizing::new([0; 32]) };
        rng.fill_bytes(&mut task.entropy[..]);
        self.pending = if self.exists() && !matches!(task.kind, TaskKind::List) {
            self.run(&task)?
        } else {
            Some((Stage::Terms(task), ask_terms()))
        };
        Ok(())
    }

    fn stop(&mut self) {
        if let Some(store) = &mut self.store {
            store.client.stop();
        }
        (self.pending, self.outcome) = (None, Outcome::default());
    }

    /// The request to send next, or `None` when no operation is under way. It is safe to send it again.
    pub fn request(&self) -> Option<&Request> {
        self.pending.as_ref().map(|(_, request)| request)
    }

    /// Takes the HTTP status and body of the response to [`Self::request`].
    ///
    /// After [`ErrorCode::DetectorUnavailable`] the request stands, to be sent again after a pause. Any
    /// other error ends the operation.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        let pending = self.pending.take();
        let (stage, request) =
            pending.ok_or_else(|| error!(InvalidArgument, "no operation is under way"))?;
        let next = match payload(&request, status, body) {
            Err(error) if error.code() == ErrorCode::DetectorUnavailable => {
                self.pending = Some((stage, request));
                return Err(error);
            }
            reply => reply.and_then(|reply| self.advance(stage, reply)),
        };
        self.pending = next.inspect_err(|_| self.stop())?;
        Ok(())
    }

    fn advance(&mut self, stage: Stage, reply: &[u8]) -> Result<Next> {
        match stage {
            Stage::Terms(task) => match self.candidates(reply)? {
                _ if self.exists() => self.run(&task),
                (Some(own), Some(_)) => {
                    let request = ask_ticket(&own);
                    Ok(Some((Stage::Choice(task, own.into()), request)))
                }
                (own, shared) => self.open(own.or(shared).ok_or_else(unnamed_detector)?, &task),
            },
            Stage::Choice(task, own) => {
                let keys = if standing(reply)?.exists { *own } else { self.account.shared.clone() };
                self.open(keys, &task)
            }
            Stage::CreationTicket => {
                let Store { client, keys } = self.store();
                let step = client.request().expect("its first step waits for the ticket");
                let message = with_ticket(&standing(reply)?.ticket, &step.message);
                Ok(Some((Stage::Store, ask(keys, Route::Store(Call::Create), &message, 0))))
            }
            Stage::Store => {
                self.outcome =
                    self.store().client.respond(reply).map_err(translate)?.unwrap_or_default();
                self.next_of_store()
            }
            Stage::ErasureTerms => match self.candidates(reply)? {
                (None, None) => Err(unnamed_detector()),
                (own, shared) => Ok(self.erase(own.into_iter().chain(shared).collect())),
            },
            Stage::ErasureTicket(mut left) => {
                let Standing { exists, ticket } = standing(reply)?;
                let keys = left.pop().expect("the ticket is for the last");
                if !exists {
                    return Ok(self.erase(left));
                }
                Ok(Some((Stage::Erasure(left), ask(&keys, Route::Erase, &ticket, 0))))
            }
            Stage::Erasure(left) => {
                self.outcome.existed = true;
                Ok(self.erase(left))
            }
        }
    }

    /// Takes the terms, and gives the keys that the detector may be shown: its own, and the shared ones.
    fn candidates(&mut self, terms: &[u8]) -> Result<(Option<VaultKeys>, Option<VaultKeys>)> {
        let terms = Terms::from_bytes(terms)
            .ok_or_else(|| error!(BadResponse, "the detector's terms for vaults are malformed"))?;
        self.expiry = terms.expiry;
        let own =
            self.original.as_ref().or(self.detector.as_ref()).map(|name| self.account.at(name));
        let shared = &self.account.shared;
        Ok((own, terms.lists(&shared.id()).then(|| shared.clone())))
    }

    fn store(&mut self) -> &mut Store {
        self.store.as_mut().expect("the keys have been chosen")
    }

    fn open(&mut self, keys: VaultKeys, task: &Task) -> Result<Next> {
        self.store = Some(Store { client: Client::new(&keys.secret, self.shape), keys });
        self.run(task)
    }

    fn run(&mut self, task: &Task) -> Result<Next> {
        let Store { client, keys } = self.store();
        let random = Xof::new("zcash-omr/vault/operation", &[&keys.hedge[..], &task.entropy[..]]);
        client.start(task.kind.operation(), random).map_err(translate)?;
        self.next_of_store()
    }

    fn next_of_store(&mut self) -> Result<Next> {
        let shared = self.account.shared.id();
        let Store { client, keys } = self.store();
        let Some(next) = client.request() else { return Ok(None) };
        match next.call {
            // The vault went after the terms had listed it. Another try makes one under the detector's keys.
            Call::Create if keys.id() == shared => Err(translate(onion_oram::Error::Conflict)),
            Call::Create => Ok(Some((Stage::CreationTicket, ask_ticket(keys)))),
            call => {
                let request = ask(keys, Route::Store(call), &next.message, next.max_reply_bytes);
                Ok(Some((Stage::Store, request)))
            }
        }
    }

    fn erase(&mut self, left: Vec<VaultKeys>) -> Next {
        let Some(request) = left.last().map(ask_ticket) else {
            self.store = None;
            return None;
        };
        Some((Stage::ErasureTicket(left), request))
    }

    /// How far the operation under way has come.
    pub fn progress(&self) -> Option<VaultProgress> {
        let (phase, done, total) = match self.pending.as_ref()?.0 {
            Stage::CreationTicket | Stage::Store => self.store.as_ref()?.client.progress()?,
            Stage::Erasure(_) => (onion_oram::Phase::Accessing, 0, 1),
            _ => (onion_oram::Phase::Opening, 0, 1),
        };
        let phase = match phase {
            onion_oram::Phase::Opening => VaultPhase::Opening,
            onion_oram::Phase::Creating => VaultPhase::Creating,
            onion_oram::Phase::Evicting => VaultPhase::Evicting,
            onion_oram::Phase::Accessing => VaultPhase::Accessing,
        };
        Some(VaultProgress { phase, done, total })
    }

    /// Whether the detector had the vault, as of the last operation that ended well.
    pub fn exists(&self) -> bool {
        self.store.as_ref().is_some_and(|store| store.client.has_store())
    }

    /// After how long without an operation the detector deletes a vault, if it does. It is as of the first
    /// operation, or the last list.
    pub fn expiry(&self) -> Option<Duration> {
        self.expiry
    }

    /// The value that a get has just read, if the name had one.
    pub fn value(&self) -> Option<&[u8]> {
        self.outcome.value.as_ref().map(|value| &value[..])
    }

    /// Whether the name of the get, put or delete that has just ended had a value before it, or an
    /// erasure found a vault.
    pub fn existed(&self) -> bool {
        self.outcome.existed
    }

    /// The names as of the last operation, in order.
    pub fn names(&self) -> Vec<String> {
        let names = self.store.iter().flat_map(|store| store.client.names());
        let names = names.map(|name| String::from_utf8_lossy(name).into_owned());
        let mut names: Vec<String> = names.collect();
        names.sort();
        names
    }
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Vault").finish_non_exhaustive()
    }
}
