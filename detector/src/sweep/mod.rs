//! Linear digests and private fetches.
//!
//! Most of their cost is reading a table and transforming it, which is the same for every wallet. So one thread
//! sweeps over the tables, a **leg** at a time, for the requests under way, its **riders**. One joins wherever the
//! sweep is, and gets the rest on the next lap.
//!
//! A step of one rider takes about a tenth of a second. Each round gives steps to the clients that have had the least.

mod request;
mod rider;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    net::{IpAddr, Ipv4Addr},
    panic,
    sync::{Mutex, mpsc::Receiver},
    time::{Duration, Instant},
};

use rayon::prelude::*;
pub(crate) use request::Request;
use request::Work;
pub(crate) use rider::Rider;
use rider::{LEG_RUNS, Leg};

use crate::{
    background,
    error::Result,
    item_file::Advice,
    usage::{Client, Usage},
};

/// The riders aboard at once. A fetch of details holds 30 MB while it is.
const SEATS: usize = 16;
/// Further seats, for clients that have none.
const SPARE_SEATS: usize = 4;
/// A client rides along with the one that has had the least, if it has had no more than this beyond that.
const LEEWAY: Duration = Duration::from_millis(250);

/// Answers requests until their sender is dropped.
pub(crate) fn run(arrivals: &Receiver<Rider>, usage: &Usage) {
    // A panic fails the requests under way, and must not fail all later ones.
    while panic::catch_unwind(panic::AssertUnwindSafe(|| sweep(arrivals, usage))).is_err() {}
}

fn sweep(arrivals: &Receiver<Rider>, usage: &Usage) {
    let (mut riders, mut lap) = (Vec::<Rider>::new(), Lap::default());
    loop {
        riders.extend(arrivals.try_iter());
        riders.retain(|rider| !rider.is_gone());
        if riders.is_empty() {
            let Ok(rider) = arrivals.recv() else { return };
            (riders, lap.read_ahead) = (vec![rider], None);
        } else {
            round(&mut riders, &mut lap, usage);
        }
    }
}

/// Takes one step for each rider whose turn it is.
fn round(riders: &mut [Rider], lap: &mut Lap, usage: &Usage) {
    let chosen = choose(riders, usage);
    if chosen.iter().all(|rider| usage.is_heavy(rider.client)) {
        background::POOL.install(|| step_all(chosen, lap, usage));
    } else {
        step_all(chosen, lap, usage);
    }
}

fn step_all(riders: Vec<&mut Rider>, lap: &mut Lap, usage: &Usage) {
    let (on_legs, alone): (Vec<_>, Vec<_>) =
        riders.into_iter().partition(|rider| rider.needs_leg());
    let step = |rider: &mut Rider| {
        let began = Instant::now();
        rider.step_alone();
        (rider.client, began.elapsed().as_nanos() as u64 + 1)
    };
    charge(usage, || alone.into_par_iter().map(step).collect());
    charge(usage, || lap.advance(on_legs));
}

/// Shares the time that `work` takes among the clients that it gives, by their weights.
fn charge(usage: &Usage, work: impl FnOnce() -> Vec<(Client, u64)>) {
    let (began, weights) = (Instant::now(), work());
    let (time, total) = (began.elapsed(), weights.iter().map(|(_, weight)| weight).sum::<u64>());
    for (client, weight) in weights {
        usage.charge(client, time.mul_f64(weight as f64 / total as f64));
    }
}

/// The riders whose turn it is. A client that has the detector to itself moves all of its own at once. Beside
/// others it moves its oldest, so that none waits long for a round to end.
fn choose<'a>(riders: &'a mut [Rider], usage: &Usage) -> Vec<&'a mut Rider> {
    let is_shared = usage.present(2) > 1;
    let mut aboard = riders.iter().filter(|rider| rider.is_aboard()).count();
    let seats = if is_shared { SEATS + SPARE_SEATS } else { SEATS };
    let mut clients = HashSet::new();
    let mut candidates: Vec<_> = (riders.iter_mut())
        .filter(|rider| rider.is_aboard() || aboard < seats)
        .filter(|rider| clients.insert(rider.client) || !is_shared)
        .map(|rider| (usage.of(rider.client), rider))
        .collect();
    let least = candidates.iter().map(|(used, _)| *used).min().unwrap_or_default();
    candidates.retain(|(used, rider)| {
        let is_chosen = *used <= least + LEEWAY && (rider.is_aboard() || aboard < seats);
        aboard += usize::from(is_chosen && !rider.is_aboard());
        is_chosen
    });
    candidates.into_iter().map(|(_, rider)| rider).collect()
}

/// Where the sweep is.
#[derive(Default)]
struct Lap {
    position: Leg,
    read_ahead: Option<Leg>,
}

impl Lap {
    /// Computes the next leg that any of these riders needs, and gives the client and the runs of each that did.
    fn advance(&mut self, mut riders: Vec<&mut Rider>) -> Vec<(Client, u64)> {
        let Some(leg) = next_leg(&riders, self.position) else { return Vec::new() };
        if self.read_ahead != Some(leg) {
            prefetch(&riders, leg);
        }
        self.position = Leg { number: leg.number + 1, ..leg };
        self.read_ahead = next_leg(&riders, self.position).filter(|&next| next != leg);
        // So the disk works while the processors do.
        self.read_ahead.inspect(|&next| prefetch(&riders, next));
        riders.retain_mut(|rider| rider.legs_left.remove(&leg));
        ride(&mut riders, leg);
        riders.iter().map(|rider| (rider.client, rider.part_of(leg).count() as u64)).collect()
    }
}

/// The first leg from `position` on that anyone needs, or else the first of the next lap.
fn next_leg(riders: &[&mut Rider], position: Leg) -> Option<Leg> {
    let first = |from| riders.iter().filter_map(|rider| rider.legs_left.range(from..).next()).min();
    first(position).or_else(|| first(Leg::default())).copied()
}

fn prefetch(riders: &[&mut Rider], leg: Leg) {
    let riders = || riders.iter().filter(|rider| rider.legs_left.contains(&leg));
    let runs: BTreeSet<u64> = riders().flat_map(|rider| rider.part_of(leg)).collect();
    if let Some(stored) = riders().find_map(|rider| rider.request.table.stored.as_ref()) {
        runs.into_iter().for_each(|run| stored.advise(run..run + 1, Advice::WillNeed));
    }
}

/// Computes a leg for these riders.
fn ride(riders: &mut [&mut Rider], leg: Leg) {
    // By where their parts end. A rider that came when its last run was open has done that one, and must not do it
    // again beside a rider for whom it is stored.
    let mut parties = BTreeMap::<u64, Vec<&mut Rider>>::new();
    for rider in riders {
        let end = rider.request.table.stored_end.min((leg.number + 1) * LEG_RUNS);
        parties.entry(end).or_default().push(rider);
    }
    for mut party in parties.into_values() {
        let parts = party.iter().map(|rider| rider.part_of(leg));
        let runs = parts
            .reduce(|x, y| x.start.min(y.start)..x.end.max(y.end))
            .expect("a party has a rider");
        let stored = party[0].request.table.stored.clone().expect("only stored runs are in legs");
        let failed = Mutex::new(BTreeMap::new());
        let works = party.iter_mut().filter_map(|rider| rider.work());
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
                rider.fail(stored.corrupt(run, block));
            }
        }
    }
}

/// The answers to one client's requests that come at once, computed on the caller's threads.
pub(crate) fn together(requests: impl IntoIterator<Item = Request>) -> Vec<Result<Vec<u8>>> {
    let (sender, arrivals) = std::sync::mpsc::channel();
    let order = move |request| {
        let (rider, answer) = Rider::new(IpAddr::V4(Ipv4Addr::LOCALHOST).into(), request);
        sender.send(rider).expect("the receiver is here");
        answer
    };
    let answers: Vec<_> = requests.into_iter().map(order).collect();
    sweep(&arrivals, &Usage::default());
    answers.into_iter().map(|mut answer| answer.try_recv().expect("all are answered")).collect()
}

/// The answer to one request, computed on the caller's threads.
pub(crate) fn alone(request: Request) -> Result<Vec<u8>> {
    together([request]).remove(0)
}

#[cfg(test)]
mod tests;
