//! One request on its way through the sweep.

use std::{collections::BTreeSet, mem, ops::Range, sync::Arc};

use rayon::prelude::*;
use tokio::sync::oneshot;

use super::{Request, request::Work};
use crate::{
    error::{Error, Result},
    table::Words,
    usage::Client,
};

/// The runs between two chances to join or leave.
pub(super) const LEG_RUNS: u64 = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Leg {
    /// The address of its table's files, which is the same for all who share them.
    pub(super) table: usize,
    pub(super) number: u64,
}

enum Stage {
    Waiting,
    Riding(Box<Work>),
    Gone,
}

/// A request that waits for its answer, a whole message. Dropping the other end of `reply` cancels it.
pub(crate) struct Rider {
    pub(super) client: Client,
    pub(super) request: Request,
    reply: Option<oneshot::Sender<Result<Vec<u8>>>>,
    stage: Stage,
    /// The runs left that are not stored, which it shares with nobody.
    unstored: Range<u64>,
    pub(super) legs_left: BTreeSet<Leg>,
}

impl Rider {
    pub(crate) fn new(
        client: Client,
        request: Request,
    ) -> (Self, oneshot::Receiver<Result<Vec<u8>>>) {
        let (Request { table, runs, .. }, (reply, answer)) = (&request, oneshot::channel());
        let address = table.stored.as_ref().map_or(0, |stored| Arc::as_ptr(stored).addr());
        let stored = runs.start..runs.end.min(table.stored_end);
        let legs_left = stored.map(|run| Leg { table: address, number: run / LEG_RUNS }).collect();
        let (unstored, stage) = (runs.start.max(table.stored_end)..runs.end, Stage::Waiting);
        (Self { client, request, reply: Some(reply), stage, unstored, legs_left }, answer)
    }

    pub(super) fn is_aboard(&self) -> bool {
        matches!(self.stage, Stage::Riding(_))
    }

    /// Whether its next step is a leg, and not [one of its own](Self::step_alone).
    pub(super) fn needs_leg(&self) -> bool {
        self.is_aboard() && self.unstored.is_empty() && !self.legs_left.is_empty()
    }

    pub(super) fn is_gone(&self) -> bool {
        self.reply.as_ref().is_none_or(oneshot::Sender::is_closed)
    }

    pub(super) fn work(&mut self) -> Option<&mut Work> {
        match &mut self.stage {
            Stage::Riding(work) => Some(work),
            Stage::Waiting | Stage::Gone => None,
        }
    }

    /// The stored runs that it needs of a leg.
    pub(super) fn part_of(&self, leg: Leg) -> Range<u64> {
        let Request { table, runs, .. } = &self.request;
        let first = leg.number * LEG_RUNS;
        runs.start.max(first)..runs.end.min(table.stored_end).min(first + LEG_RUNS)
    }

    /// Expands the request's key, or does some runs that are not stored, or finishes the answer.
    pub(super) fn step_alone(&mut self) {
        let work = match mem::replace(&mut self.stage, Stage::Gone) {
            Stage::Waiting => self.request.begin().map(Box::new),
            Stage::Riding(mut work) if !self.unstored.is_empty() => {
                self.add_unstored(&mut work).map(|()| work)
            }
            Stage::Riding(work) => return self.alight(Ok(self.request.reply.seal(&work.finish()))),
            Stage::Gone => return,
        };
        match work {
            Ok(work) => self.stage = Stage::Riding(work),
            Err(error) => self.fail(error),
        }
    }

    /// One run for each thread.
    fn add_unstored(&mut self, work: &mut Work) -> Result<()> {
        let first = self.unstored.start;
        let runs = first..self.unstored.end.min(first + rayon::current_num_threads() as u64);
        self.unstored.start = runs.end;
        let encode = &self.request.table.encode;
        let encoded: Vec<Words> =
            runs.clone().into_par_iter().map(encode).collect::<Result<_>>()?;
        Work::sweep([work], runs, |run, block, words| {
            let blocks = &encoded[(run - first) as usize];
            words.copy_from_slice(&blocks[block * words.len()..][..words.len()]);
        });
        Ok(())
    }

    pub(super) fn fail(&mut self, error: Error) {
        self.alight(Err(error));
    }

    fn alight(&mut self, answer: Result<Vec<u8>>) {
        self.stage = Stage::Gone;
        if let Some(reply) = self.reply.take() {
            let _ = reply.send(answer);
        }
    }
}
