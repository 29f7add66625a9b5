//! The client, as a state machine that yields requests and takes replies.
//!
//! An operation reads the log, does the steps that are due (another client's unfinished access, or an
//! eviction), and then makes its own access. What it sends never depends on whether a block opened.

pub(crate) mod secrets;
pub(crate) mod state;
mod store;

use omr_ring::Xof;
use secrets::{Bytes, Secrets};
use state::{Name, State};
use store::Store;
use zeroize::Zeroizing;

use crate::{
    Call, Error, MAX_NAME_BYTES, MAX_VALUE_BYTES, Shape,
    shape::{NAME_BYTES, PAGE_BYTES, Step},
    take,
};

/// A full page, and then the checkpoint of the deepest tree.
const MAX_LOG_BYTES: usize = 2 * PAGE_BYTES;

/// What to do. The server cannot tell the last three apart.
#[derive(Clone, Copy)]
pub enum Operation<'a> {
    /// Only reads the log, which has the names.
    List,
    /// Reads a name's value.
    Get(&'a [u8]),
    /// Sets a name's value. The first makes the store.
    Put(&'a [u8], &'a [u8]),
    /// Removes a name.
    Delete(&'a [u8]),
}

impl Operation<'_> {
    /// Fails if no store would take its name or its value.
    pub fn check(&self) -> Result<(), Error> {
        match *self {
            Self::List => Ok(()),
            Self::Put(_, value) if value.len() > MAX_VALUE_BYTES => {
                Err(Error::Value(MAX_VALUE_BYTES))
            }
            Self::Get(name) | Self::Put(name, _) | Self::Delete(name) => pad(name).map(drop),
        }
    }
}

/// How an operation ended.
#[derive(Default)]
pub struct Outcome {
    /// Whether the name had a record.
    pub existed: bool,
    /// Its value, after a `Get`.
    pub value: Option<Zeroizing<Vec<u8>>>,
}

/// What an operation is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Reading the log.
    Opening,
    /// Uploading keys.
    Creating,
    /// An access.
    Accessing,
    /// An eviction.
    Evicting,
}

/// A message for the server. It is safe to send again.
pub struct Request {
    /// Its kind.
    pub call: Call,
    /// Its content.
    pub message: Vec<u8>,
    /// No valid reply is longer.
    pub max_reply_bytes: usize,
}

enum Change {
    Keep,
    Set(Bytes),
    Remove,
}

/// An operation under way.
struct Run {
    name: Option<Zeroizing<Name>>,
    change: Change,
    random: Xof,
    call: Call,
    /// The entry that is being committed.
    entry: Vec<u8>,
    is_announced: bool,
    outcome: Outcome,
    /// Held back until the end, so that the server does not see it.
    failure: Option<Error>,
}

/// What a reply leads to.
enum Next {
    Send(Request),
    Done,
}

/// A client of one store.
pub struct Client {
    secret: Zeroizing<[u8; 32]>,
    /// The shape of the store, if this client makes it.
    shape: Shape,
    store: Option<Store>,
    run: Option<Run>,
    request: Option<Request>,
}

impl Client {
    /// A client with this secret. A store that exists keeps its own shape.
    pub fn new(secret: &[u8; 32], shape: Shape) -> Self {
        Self { secret: Zeroizing::new(*secret), shape, store: None, run: None, request: None }
    }

    /// Starts an operation, giving up any that is under way.
    pub fn start(&mut self, operation: Operation, random: Xof) -> Result<(), Error> {
        operation.check()?;
        let (name, change) = match operation {
            Operation::List => (None, Change::Keep),
            Operation::Get(name) => (Some(name), Change::Keep),
            Operation::Put(name, value) => (Some(name), Change::Set(value.to_vec().into())),
            Operation::Delete(name) => (Some(name), Change::Remove),
        };
        self.run = Some(Run {
            name: name.map(pad).transpose()?,
            change,
            random,
            call: Call::Log,
            entry: Vec::new(),
            is_announced: false,
            outcome: Outcome::default(),
            failure: None,
        });
        // A store whose first step was not taken may have been made since, in another shape.
        self.store.take_if(|store| store.state.version == 0);
        self.request = Some(ask_log(self.store.as_ref().map_or(0, |store| store.state.version)));
        Ok(())
    }

    /// The request to send next, while an operation is under way.
    pub fn request(&self) -> Option<&Request> {
        self.request.as_ref()
    }

    /// The phase of the operation under way, its steps that are done, and all of its steps.
    pub fn progress(&self) -> Option<(Phase, usize, usize)> {
        let (Some(Store { state, .. }), false) =
            (&self.store, self.run.as_ref()?.call == Call::Log)
        else {
            return Some((Phase::Opening, 0, 1));
        };
        let shape = state.shape();
        Some(match (state.step(), shape.evicted(state.version)) {
            (_, Some(done)) => (Phase::Evicting, done, shape.eviction_steps()),
            (Step::Key(done), _) => (Phase::Creating, done, shape.key_steps()),
            (step, _) => (Phase::Accessing, usize::from(step != Step::Announce), 2),
        })
    }

    /// Whether the client has seen its store, or made it.
    pub fn has_store(&self) -> bool {
        self.store.as_ref().is_some_and(|store| store.state.version > 0)
    }

    /// The names, as of the last operation.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.store.iter().flat_map(|store| store.state.names())
    }

    /// Gives up the operation under way. The next one finishes what it must.
    pub fn stop(&mut self) {
        (self.run, self.request) = (None, None);
    }

    /// Takes the reply to [`Self::request`], and gives the outcome if it was the last. An error ends the
    /// operation.
    pub fn respond(&mut self, reply: &[u8]) -> Result<Option<Outcome>, Error> {
        self.request = None;
        let mut run = self.run.take().ok_or(Error::Unscheduled)?;
        let next = match (run.call, &mut self.store) {
            (Call::Read, Some(store)) => Next::Send(store.after_read(&mut run, reply)?),
            (Call::Create | Call::Commit, Some(store)) => store.after_commit(&mut run, reply)?,
            _ => self.after_log(&mut run, reply)?,
        };
        let Next::Send(request) = next else {
            return run.failure.map_or(Ok(Some(run.outcome)), Err);
        };
        run.call = request.call;
        (self.run, self.request) = (Some(run), Some(request));
        Ok(None)
    }

    fn after_log(&mut self, run: &mut Run, mut reply: &[u8]) -> Result<Next, Error> {
        let exists = !reply.is_empty();
        let shape = if exists { Shape::from_bytes(take(&mut reply)?)? } else { self.shape };
        if self.store.as_ref().is_some_and(|store| !exists || store.state.shape() != shape) {
            return Err(if exists { Error::TamperedLog } else { Error::Gone });
        }
        let store = self.store.get_or_insert_with(|| Store {
            secrets: Secrets::new(&self.secret, shape),
            state: State::new(shape),
        });
        if exists && !store.catch_up(reply)? {
            return Ok(Next::Send(ask_log(store.state.version)));
        }
        match &run.change {
            Change::Set(value) if value.len() > shape.value_bytes() => {
                Err(Error::Value(shape.value_bytes()))
            }
            Change::Keep | Change::Remove if !exists || run.name.is_none() => Ok(Next::Done),
            _ => store.next(run).map(Next::Send),
        }
    }
}

fn pad(name: &[u8]) -> Result<Zeroizing<Name>, Error> {
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        return Err(Error::Name(name.len()));
    }
    let mut padded = Zeroizing::new([0; NAME_BYTES]);
    padded[0] = name.len() as u8;
    padded[1..][..name.len()].copy_from_slice(name);
    Ok(padded)
}

fn ask_log(since: u64) -> Request {
    Request { call: Call::Log, message: since.to_le_bytes().into(), max_reply_bytes: MAX_LOG_BYTES }
}
