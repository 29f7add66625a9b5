//! Linear digests and private fetches.
//!
//! Most of their cost is reading a table and transforming it, which is the same for every wallet. So one thread
//! sweeps over the tables, a **leg** at a time, for all the requests under way. A request joins wherever the sweep is,
//! and gets the rest on the next lap.

mod request;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    panic,
    sync::{Arc, Mutex, mpsc::Receiver},
};

use rayon::prelude::*;
pub(crate) use request::Request;
use request::Work;
use tokio::sync::oneshot;

use crate::{
    error::{Error, Result},
    item_file::Advice,
    table::Words,
};

/// The requests that share a sweep. A fetch of details holds 30 MB while it does.
const MAX_RIDERS: usize = 16;
/// The runs between two chances to join or leave.
const LEG_RUNS: u64 = 16;

/// A request that waits for its answer, a whole message. Dropping the other end of `reply` cancels it.
pub(crate) struct Order {
    request: Request,
    reply: oneshot::Sender<Result<Vec<u8>>>,
}

impl Order {
    pub(crate) fn new(request: Request) -> (Self, oneshot::Receiver<Result<Vec<u8>>>) {
        let (reply, answer) = oneshot::channel();
        (Self { request, reply }, answer)
    }

    /// Expands the request's key, and does the runs that are not stored, which it shares with nobody.
    fn begin(&self) -> Result<Work> {
        let (Request { table, runs, .. }, mut work) = (&self.request, self.request.begin()?);
        let encode = |run| match self.reply.is_closed() {
            true => Err(Error::Cancelled),
            false => (table.encode)(run),
        };
        for first in (runs.start.max(table.stored_end)..runs.end).step_by(LEG_RUNS as usize) {
            let leg = first..runs.end.min(first + LEG_RUNS);
            let encoded: Vec<Words> =
                leg.clone().into_par_iter().map(encode).collect::<Result<_>>()?;
            Work::sweep([&mut work], leg, |run, block, words| {
                let blocks = &encoded[(run - first) as usize];
                words.copy_from_slice(&blocks[block * words.len()..][..words.len()]);
            });
        }
        Ok(work)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Leg {
    /// The address of its table's files, which is the same for all who share them.
    table: usize,
    number: u64,
}

/// A request that has joined the sweep.
struct Rider {
    order: Order,
    work: Result<Work>,
    legs_left: BTreeSet<Leg>,
}

impl Rider {
    fn board(order: Order) -> Self {
        let (Request { table, runs, .. }, work) = (&order.request, order.begin());
        let address = table.stored.as_ref().map_or(0, |stored| Arc::as_ptr(stored).addr());
        let stored = runs.start..runs.end.min(table.stored_end);
        let legs_left = stored.map(|run| Leg { table: address, number: run / LEG_RUNS }).collect();
        Self { order, work, legs_left }
    }

    /// The stored runs that it needs of a leg.
    fn part_of(&self, leg: Leg) -> Range<u64> {
        let Request { table, runs, .. } = &self.order.request;
        let first = leg.number * LEG_RUNS;
        runs.start.max(first)..runs.end.min(table.stored_end).min(first + LEG_RUNS)
    }

    fn is_done(&self) -> bool {
        self.legs_left.is_empty() || self.work.is_err() || self.order.reply.is_closed()
    }

    fn alight(self) {
        let Order { request, reply } = self.order;
        if !reply.is_closed() {
            let _ = reply.send(self.work.map(|work| request.reply.seal(&work.finish())));
        }
    }
}

/// Answers orders until their sender is dropped.
pub(crate) fn run(orders: &Receiver<Order>) {
    // A panic fails the requests under way, and must not fail all later ones.
    while panic::catch_unwind(panic::AssertUnwindSafe(|| sweep(orders))).is_err() {}
}

fn sweep(orders: &Receiver<Order>) {
    let (mut waiting, mut riders) = (Vec::<Order>::new(), Vec::<Rider>::new());
    let (mut position, mut read_ahead) = (Leg::default(), None);
    loop {
        if waiting.is_empty() && riders.is_empty() {
            let Ok(order) = orders.recv() else { return };
            (waiting, read_ahead) = (vec![order], None);
        }
        waiting.extend(orders.try_iter());
        waiting.retain(|order| !order.reply.is_closed());
        let boarding = waiting.len().min(MAX_RIDERS - riders.len());
        riders.par_extend(waiting.par_drain(..boarding).map(Rider::board));

        if let Some(leg) = next_leg(&riders, position) {
            if read_ahead != Some(leg) {
                prefetch(&riders, leg);
            }
            position = Leg { number: leg.number + 1, ..leg };
            read_ahead = next_leg(&riders, position).filter(|&next| next != leg);
            // So the disk works while the processors do.
            read_ahead.inspect(|&next| prefetch(&riders, next));
            ride(&mut riders, leg);
        }
        let done: Vec<Rider> = riders.extract_if(.., |rider| rider.is_done()).collect();
        done.into_par_iter().for_each(Rider::alight);
    }
}

/// The first leg from `position` on that anyone needs, or else the first of the next lap.
fn next_leg(riders: &[Rider], position: Leg) -> Option<Leg> {
    let first = |from| riders.iter().filter_map(|rider| rider.legs_left.range(from..).next()).min();
    first(position).or_else(|| first(Leg::default())).copied()
}

fn prefetch(riders: &[Rider], leg: Leg) {
    let riders = || riders.iter().filter(|rider| rider.legs_left.contains(&leg));
    let runs: BTreeSet<u64> = riders().flat_map(|rider| rider.part_of(leg)).collect();
    if let Some(stored) = riders().find_map(|rider| rider.order.request.table.stored.as_ref()) {
        runs.into_iter().for_each(|run| stored.advise(run..run + 1, Advice::WillNeed));
    }
}

/// Computes a leg for each rider that needs it.
fn ride(riders: &mut [Rider], leg: Leg) {
    // By where their parts end. A rider that came when its last run was open has done that one, and must not do it
    // again beside a rider for whom it is stored.
    let mut parties = BTreeMap::<u64, Vec<&mut Rider>>::new();
    for rider in riders {
        if rider.legs_left.remove(&leg) {
            let end = rider.order.request.table.stored_end.min((leg.number + 1) * LEG_RUNS);
            parties.entry(end).or_default().push(rider);
        }
    }
    for mut party in parties.into_values() {
        let parts = party.iter().map(|rider| rider.part_of(leg));
        let runs = parts
            .reduce(|x, y| x.start.min(y.start)..x.end.max(y.end))
            .expect("a party has a rider");
        let stored =
            party[0].order.request.table.stored.clone().expect("only stored runs are in legs");
        let failed = Mutex::new(BTreeMap::new());
        let works = party.iter_mut().filter_map(|rider| rider.work.as_mut().ok());
        Work::sweep(works, runs, |run, block, words| {
            if let Err(error) = stored.read_block(run, block, words) {
                let mut failed = failed.lock().expect("nothing panics under this lock");
                failed.entry(run).or_insert((block, error));
            }
        });
        // A damaged run fails only those who need it.
        for (run, (block, error)) in failed.into_inner().expect("nothing panics under this lock") {
            tracing::warn!(%error, "cannot read a table");
            for rider in party.iter_mut().filter(|rider| rider.part_of(leg).contains(&run)) {
                rider.work = Err(stored.corrupt(run, block));
            }
        }
    }
}

/// The answers to requests that come at once, computed on the caller's threads.
pub(crate) fn together(requests: impl IntoIterator<Item = Request>) -> Vec<Result<Vec<u8>>> {
    let (sender, orders) = std::sync::mpsc::channel();
    let order = move |request| {
        let (order, answer) = Order::new(request);
        sender.send(order).expect("the receiver is here");
        answer
    };
    let answers: Vec<_> = requests.into_iter().map(order).collect();
    sweep(&orders);
    answers.into_iter().map(|mut answer| answer.try_recv().expect("all are answered")).collect()
}

/// The answer to one request, computed on the caller's threads.
pub(crate) fn alone(request: Request) -> Result<Vec<u8>> {
    together([request]).remove(0)
}

#[cfg(test)]
mod tests;
