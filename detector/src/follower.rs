//! Keeps the store on the source's chain.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::Duration,
};

use rayon::prelude::*;

use crate::{
    block::Block,
    error::{Error, Result},
    metrics::Metrics,
    node_watch::NodeWatch,
    source::{Node, Source},
    store::Store,
};

/// Blocks are committed up to this many at a time, which bounds memory and spreads the cost of syncing.
const BATCH_BLOCKS: u32 = 48;
const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// The pause before another try of the source, after a failure that followed a pause of `last`.
pub(crate) fn backoff(last: Duration, poll: Duration) -> Duration {
    (2 * last).clamp(poll, MAX_BACKOFF.max(poll))
}

/// Follows `source` until the sender of `stop` is dropped. Errors are logged and retried, and
/// meanwhile the detector serves what it has.
pub(crate) fn follow(
    store: &Store,
    source: &mut dyn Source,
    node: Option<Node>,
    metrics: &Metrics,
    poll: Duration,
    stop: &Receiver<()>,
) {
    let (mut pause, mut is_checked, mut batch) = (Duration::ZERO, false, BATCH_BLOCKS);
    let mut watch = node.map(|node| NodeWatch::new(node, store, metrics, poll));
    while stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        // A node that comes back may be another.
        let checked = if is_checked { Ok(()) } else { meet(store, source) };
        let theirs = checked.and_then(|()| source.tip_height());
        // Before any block is read, since one from after an unknown upgrade may not parse.
        if let Some(watch) = &mut watch {
            watch.see(theirs.as_ref().copied());
        }
        let outcome = theirs.and_then(|theirs| step(store, source, theirs, batch, metrics));
        // A hosted node may allow fewer calls in a row than a whole batch takes.
        batch = if outcome.is_ok() { batch + 1 } else { batch / 2 }.clamp(1, BATCH_BLOCKS);
        is_checked = outcome.is_ok();
        metrics.following.set(outcome.is_ok().into());
        pause = match outcome {
            Ok(true) => Duration::ZERO,
            Ok(false) => poll,
            Err(error) => {
                tracing::error!(%error, "cannot follow the chain; will try again");
                backoff(pause, poll)
            }
        };
    }
}

fn meet(store: &Store, source: &mut dyn Source) -> Result<()> {
    source.check_network(store.network())?;
    read_fee(store, source);
    Ok(())
}

/// A failure keeps the last rate, and holds up no block: a proxy before the node may bar the call.
fn read_fee(store: &Store, source: &mut dyn Source) {
    match source.marginal_fee() {
        Ok(fee) => store.set_marginal_fee(fee),
        Err(error) => tracing::warn!(%error, "cannot read the fee rate"),
    }
}

/// Rolls back, adds one batch, or with nothing new warms the cache. Returns whether there may be more to do.
fn step(
    store: &Store,
    source: &mut dyn Source,
    theirs: u32,
    batch: u32,
    metrics: &Metrics,
) -> Result<bool> {
    let ours = store.tip();
    metrics.node_height.set(theirs.into());
    let common = ours.height.min(theirs);
    // A node that is only behind, as after a restart, is no reason to forget anything.
    let Some(hash) = store.hash_at(common) else { return Ok(false) };
    if source.hash(common)? != hash {
        let fork = find_fork(store, source, common)?;
        tracing::warn!(fork, depth = ours.height - fork, "reorg");
        metrics.reorgs.inc();
        store.roll_back(fork)?;
        return Ok(true);
    }
    if theirs <= ours.height {
        return store.warm();
    }
    let first = ours.height + 1;
    let raw = source.blocks(first..=theirs.min(ours.height + batch))?;
    let parse = |(offset, bytes): (usize, &Vec<u8>)| {
        let height = first + offset as u32;
        Block::parse(bytes, height)
            .map_err(|cause| Error::Source(format!("block {height} cannot be read: {cause}")))
    };
    let blocks: Vec<Block> = raw.par_iter().enumerate().map(parse).collect::<Result<_>>()?;
    let parents = std::iter::once(ours.hash).chain(blocks.iter().map(|block| block.hash));
    if !blocks.iter().zip(parents).all(|(block, parent)| block.parent == parent) {
        // The source reorganised while we read. The next step sees where.
        return Ok(false);
    }
    if first + blocks.len() as u32 > theirs {
        // The rate depends on the height, and whoever sees the new tip must see its rate.
        read_fee(store, source);
    }
    store.append(blocks)?;
    let tip = store.tip();
    let share = |height: u32| u64::from(height + 1 - store.start_height());
    tracing::info!(
        height = tip.height,
        of = theirs,
        percent = 100 * share(tip.height) / share(theirs),
        rows = tip.rows,
        outputs = store.status().records,
        "indexed"
    );
    Ok(tip.height < theirs)
}

/// The highest block that both chains have, given that they differ at `differing`.
fn find_fork(store: &Store, source: &mut dyn Source, mut differing: u32) -> Result<u32> {
    let mut agrees = |height| Ok::<_, Error>(Some(source.hash(height)?) == store.hash_at(height));
    let mut agreeing = store.start_height() - 1;
    if !agrees(agreeing)? {
        return Err(Error::Config(format!(
            "the source's chain forks from ours below the start height, {}: use a new data folder",
            agreeing + 1
        )));
    }
    while differing - agreeing > 1 {
        let middle = agreeing.midpoint(differing);
        *if agrees(middle)? { &mut agreeing } else { &mut differing } = middle;
    }
    Ok(agreeing)
}
