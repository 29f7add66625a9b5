//! The request for each step, and what its reply leads to.

use omr_ring::{DecodeError, Xof};
use zeroize::Zeroizing;

use super::{
    Change, Next, Outcome, Request, Run,
    secrets::{Bytes, Secrets, Stamp},
    state::{self, State},
};
use crate::{
    Call, Error,
    shape::{Head, SEED_BYTES, Step, encode_numbers},
    take, waksman,
};

/// A store that exists, or is being made.
pub(super) struct Store {
    pub(super) secrets: Secrets,
    pub(super) state: State,
}

impl Store {
    /// Takes a page of the log, and returns whether it was the last.
    pub(super) fn catch_up(&mut self, mut page: &[u8]) -> Result<bool, Error> {
        let (shape, known) = (self.state.shape(), self.state.version);
        let (version, head): (_, Head) = (u64::from_le_bytes(take(&mut page)?), take(&mut page)?);
        let mut next = known.max(shape.base(version));
        while !page.is_empty() && next < version {
            let entry = page.split_off(..shape.entry_bytes(&shape.step(next)));
            self.apply(next, entry.ok_or(Error::TamperedLog)?)?;
            next += 1;
        }
        let reached = self.state.version;
        let is_last = reached == version && self.state.head == head && version > 0;
        let is_sound = page.is_empty() && (is_last || (known < reached && reached < version));
        is_sound.then_some(is_last).ok_or(Error::TamperedLog)
    }

    fn apply(&mut self, version: u64, entry: &[u8]) -> Result<(), Error> {
        let shape = self.state.shape();
        let note = &entry[..shape.note_bytes(&shape.step(version))];
        let note = self.secrets.open(&self.state.link(version), note).ok_or(Error::TamperedLog)?;
        self.state.apply(version, entry, &note)
    }

    fn request(&self, call: Call, parts: &[&[u8]], max_reply_bytes: usize) -> Request {
        let mut message = [&self.state.shape().to_bytes()[..], &self.state.head].concat();
        parts.iter().for_each(|part| message.extend(*part));
        Request { call, message, max_reply_bytes }
    }

    /// Commits the next step. `block` gives the block of an entry that has one.
    fn commit(
        &self,
        run: &mut Run,
        content: &[u8],
        arguments: &[u8],
        block: impl FnOnce(&Stamp, &mut Xof) -> Vec<u8>,
    ) -> Request {
        let (seed, version) = (run.random.bytes(SEED_BYTES), self.state.version);
        let note = Zeroizing::new([&seed, content].concat());
        run.entry = self.secrets.seal(&self.state.link(version), &note, &mut run.random);
        run.entry.extend(block(&state::stamp(&seed), &mut run.random));
        let call = if version == 0 { Call::Create } else { Call::Commit };
        self.request(call, &[&run.entry, arguments], 0)
    }

    fn read(&self, bucket: usize, slots: &[usize], replies: usize) -> Request {
        let numbers = encode_numbers([&bucket].into_iter().chain(slots).copied());
        self.request(Call::Read, &[&numbers], replies * self.state.shape().reply_bytes())
    }

    /// The request that starts the next step.
    pub(super) fn next(&self, run: &mut Run) -> Result<Request, Error> {
        let (state, step) = (&self.state, self.state.step());
        let (content, arguments) = match step {
            Step::Store(_) => {
                let (leaf, slots) = state.touches()?;
                return Ok(self.read(leaf, &slots, 1));
            }
            Step::Refresh { leaf, blocks } => {
                return Ok(self.read(leaf, &state.refreshing[blocks.clone()], blocks.len()));
            }
            Step::Key(number) => {
                (Bytes::default(), self.secrets.switching_key(number, &mut run.random))
            }
            Step::Announce => {
                run.is_announced = true;
                (run.name.as_ref().expect("an access has a name").to_vec().into(), Vec::new())
            }
            Step::Root | Step::Merge { .. } | Step::Leaf(_) => {
                let (shape, shuffle) = (state.shape(), state.shuffle()?);
                let mut bits = Zeroizing::new(Vec::with_capacity(shape.bits(&step)));
                bits.extend((0..shape.uploads(&step)).map(|input| shuffle.is_real(input)));
                waksman::route(&shuffle.order, &mut bits);
                let mut arguments = encode_numbers(shuffle.picks.iter().copied());
                arguments.extend(self.secrets.pack(&bits, &mut run.random));
                match step {
                    Step::Leaf(leaf) => (state.checkpoint(leaf, &shuffle), arguments),
                    _ => (Bytes::default(), arguments),
                }
            }
        };
        Ok(self.commit(run, &content, &arguments, |_, _| Vec::new()))
    }

    pub(super) fn after_commit(&mut self, run: &mut Run, reply: &[u8]) -> Result<Next, Error> {
        DecodeError::check_length(reply, 0)?;
        let is_last = run.is_announced && matches!(self.state.step(), Step::Store(_));
        self.apply(self.state.version, &run.entry)?;
        if is_last { Ok(Next::Done) } else { self.next(run).map(Next::Send) }
    }

    pub(super) fn after_read(&self, run: &mut Run, reply: &[u8]) -> Result<Request, Error> {
        let size = self.state.shape().reply_bytes();
        let Step::Refresh { leaf, blocks } = self.state.step() else {
            DecodeError::check_length(reply, size)?;
            return Ok(self.store(run, &self.secrets.decrypt(reply)));
        };
        DecodeError::check_length(reply, blocks.len() * size)?;
        let mut sealed = Vec::new();
        for (reply, &slot) in reply.chunks_exact(size).zip(&self.state.refreshing[blocks]) {
            let stamp = self.state.record(leaf, slot).map(|record| record.stamp);
            let value = self.open(run, stamp, &self.secrets.decrypt(reply));
            let value = value.as_ref().map(|value| &value[..]);
            sealed.extend(self.secrets.seal_block(
                &stamp.unwrap_or_default(),
                value,
                &mut run.random,
            ));
        }
        Ok(self.commit(run, &[], &sealed, |_, _| Vec::new()))
    }

    fn open(&self, run: &mut Run, stamp: Option<Stamp>, slot: &[u8]) -> Option<Bytes> {
        let (is_intact, value) = self.secrets.open_slot(stamp, slot);
        if !is_intact {
            run.failure = Some(Error::TamperedBlock);
        }
        value
    }

    /// Algorithm 1, lines 22 to 25. An access that another client announced is finished as a read.
    fn store(&self, run: &mut Run, sum: &[u8]) -> Request {
        let record = self.state.announced();
        let (stamp, in_root) =
            record.map_or((None, None), |(record, block)| (Some(record.stamp), block));
        let from_tree = self.open(run, stamp.filter(|_| in_root.is_none()), sum);
        let from_root = self.open(run, in_root.and(stamp), in_root.unwrap_or(&vec![0; sum.len()]));
        let old = from_tree.or(from_root);
        let change = match run.is_announced {
            true => std::mem::replace(&mut run.change, Change::Keep),
            false => Change::Keep,
        };
        if run.is_announced && record.is_some() && old.is_none() && matches!(change, Change::Keep) {
            run.failure = Some(Error::TamperedBlock);
        }
        let (is_kept, value) = match &change {
            Change::Keep => (record.is_some(), old.as_ref()),
            Change::Set(value) if record.is_some() || self.state.has_room() => (true, Some(value)),
            Change::Set(_) => {
                run.failure = Some(Error::Full(self.state.shape().capacity()));
                (false, None)
            }
            Change::Remove => (false, None),
        };
        let value = value.map(|value| &value[..]);
        let block = |stamp: &Stamp, random: &mut Xof| self.secrets.seal_block(stamp, value, random);
        let request = self.commit(run, &[is_kept.into()], &[], block);
        let value = old.filter(|_| matches!(change, Change::Keep));
        run.outcome = Outcome { existed: record.is_some(), value };
        request
    }
}
