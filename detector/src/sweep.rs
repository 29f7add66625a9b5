//! Linear digests. Reading the index costs more than computing on it, so one thread sweeps over it for
//! all the digests under way. A digest joins wherever the sweep is, and gets the rest on the next lap.

use std::{collections::BTreeSet, ops::Range, panic, sync::mpsc::Receiver};

use axum::body::Bytes;
use omr::linear::{DetectionKey, PACK_DIGEST_BYTES};
use rayon::prelude::*;
use tokio::sync::oneshot;
use zcash_omr_protocol::{Kind, retrieval::Detection};

use crate::{
    error::{Error, Result},
    store::board::Board,
};

/// The digests that share a sweep. Each key takes a megabyte of the processor's cache.
const MAX_RIDERS: usize = 16;
/// The packs that a thread reads and then gives to each key in turn: half a megabyte each.
const GROUP: usize = 16;
/// The packs for each thread between two chances to join or leave.
const LEG: u64 = 64;

/// A request for a digest. Dropping the other end of `reply` cancels it.
pub(crate) struct Order {
    pub(crate) rows: Range<u64>,
    /// The detection key message.
    pub(crate) key: Bytes,
    pub(crate) reply: oneshot::Sender<Result<Vec<u8>>>,
}

struct Rider {
    order: Order,
    key: DetectionKey,
    packs: Range<u64>,
    legs_left: BTreeSet<u64>,
    digest: Result<Vec<u8>>,
}

/// Answers orders until their sender is dropped. `committed` gives the rows that the board holds.
pub(crate) fn run(board: &Board, committed: impl Fn() -> u64, orders: &Receiver<Order>) {
    // A panic fails the digests under way, and must not fail all later ones.
    while panic::catch_unwind(panic::AssertUnwindSafe(|| sweep(board, &committed, orders))).is_err()
    {
    }
}

fn sweep(board: &Board, committed: &impl Fn() -> u64, orders: &Receiver<Order>) {
    let leg_packs = LEG * rayon::current_num_threads() as u64;
    let (mut waiting, mut riders, mut position) = (Vec::<Order>::new(), Vec::<Rider>::new(), 0);
    loop {
        if waiting.is_empty() && riders.is_empty() {
            let Ok(order) = orders.recv() else { return };
            waiting.push(order);
        }
        waiting.extend(orders.try_iter());
        waiting.retain(|order| !order.reply.is_closed());
        let joining: Vec<Order> =
            waiting.drain(..waiting.len().min(MAX_RIDERS - riders.len())).collect();
        riders.par_extend(
            joining.into_par_iter().filter_map(|order| Rider::new(board, order, leg_packs)),
        );

        let next =
            |from| riders.iter().filter_map(|rider| rider.legs_left.range(from..).next()).min();
        if let Some(&leg) = next(position).or_else(|| next(0)) {
            let (committed, mut aboard) = (committed(), Vec::new());
            for rider in &mut riders {
                if rider.order.rows.end > committed {
                    rider.digest = Err(Error::ChainChanged);
                } else if rider.legs_left.remove(&leg) {
                    aboard.push(rider);
                }
            }
            ride(board, leg * leg_packs..(leg + 1) * leg_packs, committed, &mut aboard);
            position = leg + 1;
        }
        let is_done = |rider: &mut Rider| {
            rider.legs_left.is_empty() || rider.digest.is_err() || rider.order.reply.is_closed()
        };
        for Rider { order, digest, .. } in riders.extract_if(.., is_done) {
            let _ = order.reply.send(digest.map(|digest| Kind::Digest.seal(&digest)));
        }
    }
}

impl Rider {
    fn new(board: &Board, order: Order, leg_packs: u64) -> Option<Self> {
        let key = match board.detection_key(&order.key) {
            Ok(key) => key,
            Err(error) => {
                let _ = order.reply.send(Err(error));
                return None;
            }
        };
        let packs = Detection::packs_of(&order.rows);
        let legs_left = (packs.start / leg_packs..packs.end.div_ceil(leg_packs)).collect();
        let digest = Ok(vec![0; packs.clone().count() * PACK_DIGEST_BYTES]);
        Some(Self { order, key, packs, legs_left, digest })
    }

    fn part_of(&self, leg: &Range<u64>) -> Range<u64> {
        self.packs.start.max(leg.start)..self.packs.end.min(leg.end)
    }
}

/// Computes each rider's part of one leg.
fn ride(board: &Board, leg: Range<u64>, committed: u64, riders: &mut [&mut Rider]) {
    let keys: Vec<_> = riders.iter().map(|rider| (&rider.key, rider.part_of(&leg))).collect();
    let Some(start) = keys.iter().map(|(_, part)| part.start).min() else { return };
    let end = keys.iter().map(|(_, part)| part.end).fold(start, u64::max);
    // Alone, a pack is best used as soon as it has been read.
    let size = if riders.len() == 1 { 1 } else { GROUP };
    let firsts: Vec<u64> = (start..end).step_by(size).collect();
    let group = |first| board.digests(first..end.min(first + size as u64), committed, &keys);
    match (firsts.into_par_iter().map(group).collect::<Result<Vec<_>>>(), riders) {
        (Ok(groups), riders) => {
            for (number, rider) in riders.iter_mut().enumerate() {
                let skipped = rider.part_of(&leg).start - rider.packs.start;
                let mut at = skipped as usize * PACK_DIGEST_BYTES;
                let Ok(digest) = &mut rider.digest else { continue };
                for part in groups.iter().map(|group| &group[number]) {
                    digest[at..][..part.len()].copy_from_slice(part);
                    at += part.len();
                }
            }
        }
        (Err(error), [only]) => only.digest = Err(error),
        // A damaged pack fails only those who need it.
        (Err(_), riders) => {
            riders.chunks_mut(1).for_each(|alone| ride(board, leg.clone(), committed, alone));
        }
    }
}

/// The digests of these rows and keys, asked for at once, on the caller's threads.
pub(crate) fn together(
    board: &Board,
    committed: u64,
    requests: impl IntoIterator<Item = (Range<u64>, Bytes)>,
) -> Vec<Result<Vec<u8>>> {
    let (sender, orders) = std::sync::mpsc::channel();
    let order = move |(rows, key)| {
        let (reply, answer) = oneshot::channel();
        sender.send(Order { rows, key, reply }).expect("the receiver is here");
        answer
    };
    let answers: Vec<_> = requests.into_iter().map(order).collect();
    sweep(board, &|| committed, &orders);
    answers.into_iter().map(|mut answer| answer.try_recv().expect("all are answered")).collect()
}
