//! Tells whether the node that we follow is itself following the network.

use std::time::{Duration, Instant};

use zcash_omr::Network;
use zcash_omr_protocol::NodeProblem;

use crate::{
    error::Error,
    metrics::Metrics,
    source::{ChainInfo, Node},
    store::Store,
};

/// A node that is behind, and has had no block for this long, is not syncing.
const STALL: Duration = Duration::from_secs(600);
/// A node whose tip stays put is asked about the network again after this many polls.
const POLLS_BETWEEN_QUESTIONS: u32 = 30;

/// What is wrong with the node.
#[derive(Clone)]
pub(crate) struct Trouble {
    pub(crate) problem: NodeProblem,
    /// For the operator. It names no file and no URL.
    pub(crate) cause: String,
}

/// The node's tip, and when it got there.
#[derive(Clone, Copy)]
struct Tip {
    height: u32,
    since: Instant,
}

impl Tip {
    /// The trouble of a node that is far behind the network at this tip.
    fn lag(self, now: Instant, estimate: Option<u32>) -> Trouble {
        let (height, idle) = (self.height, now - self.since);
        let of = estimate.map(|estimate| format!(" of about {estimate}")).unwrap_or_default();
        if idle < STALL {
            let cause = format!("the node is still syncing: at height {height}{of}");
            return Trouble { problem: NodeProblem::Syncing, cause };
        }
        let cause = format!(
            "the node has stalled at height {height}{of}, with no block for {} minutes: check its \
             peers, its version and its clock",
            idle.as_secs() / 60
        );
        Trouble { problem: NodeProblem::Stalled, cause }
    }
}

pub(crate) struct NodeWatch<'a> {
    node: Node,
    store: &'a Store,
    metrics: &'a Metrics,
    interval: Duration,
    tip: Option<Tip>,
    /// When the node was last asked. `None` if it is due to be.
    asked: Option<Instant>,
    /// The node's last answer, unless the last question failed.
    info: Option<ChainInfo>,
    /// Outlives a failed question, since only an upgrade of a program ends it.
    disagreement: Option<String>,
    has_logged_failure: bool,
}

impl<'a> NodeWatch<'a> {
    pub(crate) fn new(node: Node, store: &'a Store, metrics: &'a Metrics, poll: Duration) -> Self {
        Self {
            node,
            store,
            metrics,
            interval: poll.saturating_mul(POLLS_BETWEEN_QUESTIONS),
            tip: None,
            asked: None,
            info: None,
            disagreement: None,
            has_logged_failure: false,
        }
    }

    /// Takes the outcome of asking the node for its tip.
    pub(crate) fn see(&mut self, tip_height: Result<u32, &Error>) {
        let cause = match tip_height {
            Ok(height) => return self.judge(height),
            Err(Error::NodeNotReady(cause)) => cause.clone(),
            Err(_) => "the node cannot be used: the log has the cause".into(),
        };
        self.asked = None;
        self.store.set_node_trouble(Some(Trouble { problem: NodeProblem::Unreachable, cause }));
    }

    fn judge(&mut self, height: u32) {
        let now = Instant::now();
        let unmoved = self.tip.filter(|tip| tip.height == height);
        let tip = *self.tip.insert(unmoved.unwrap_or(Tip { height, since: now }));
        if unmoved.is_none() || self.asked.is_none_or(|asked| now - asked >= self.interval) {
            match self.node.chain_info() {
                Ok(info) => self.take(info),
                // It holds up no block: a hosted node may bar the call.
                Err(error) => {
                    self.info = None;
                    if !std::mem::replace(&mut self.has_logged_failure, true) {
                        tracing::warn!(%error, "judging the node by its last block's time alone");
                    }
                }
            }
            self.asked = Some(now);
        }
        let trouble = self.trouble(tip, now);
        let problem = |trouble: &Option<Trouble>| trouble.as_ref().map(|trouble| trouble.problem);
        if problem(&trouble) != problem(&self.store.node_trouble()) {
            match &trouble {
                Some(trouble) => tracing::warn!("{}", trouble.cause),
                None => tracing::info!("the node is well again"),
            }
        }
        self.store.set_node_trouble(trouble);
    }

    fn take(&mut self, info: ChainInfo) {
        let network = self.store.network();
        let upgrade = i64::from(info.unknown_upgrade_height().unwrap_or(0));
        if self.metrics.unknown_upgrade_height.set(upgrade) != upgrade && upgrade != 0 {
            tracing::warn!(
                height = upgrade,
                "the node knows a network upgrade that this release does not: upgrade the detector"
            );
        }
        let estimate = info.estimated_height.filter(|_| network != Network::Regtest);
        self.metrics.node_estimated_height.set(estimate.unwrap_or(0).into());
        self.disagreement = info.disagreement(network);
        (self.info, self.has_logged_failure) = (Some(info), false);
    }

    fn trouble(&self, tip: Tip, now: Instant) -> Option<Trouble> {
        if let Some(cause) = self.disagreement.clone() {
            return Some(Trouble { problem: NodeProblem::UnknownUpgrade, cause });
        }
        let estimate = self.info.as_ref().and_then(|info| info.estimated_height);
        let is_behind = match &self.info {
            _ if self.store.network() == Network::Regtest => false,
            Some(info) if estimate.is_some() => !info.is_at_networks_tip(),
            // We know the time of the node's tip only once we have that block. Until then, the last
            // verdict stands.
            _ if self.store.tip().height < tip.height => {
                (self.store.node_trouble()).is_some_and(|last| {
                    matches!(last.problem, NodeProblem::Syncing | NodeProblem::Stalled)
                })
            }
            _ => self.store.status().is_stale,
        };
        is_behind.then(|| tip.lag(now, estimate))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_is_behind_is_syncing_until_it_has_had_no_block_for_ten_minutes() {
        let tip = Tip { height: 7, since: Instant::now() };
        let after = |seconds| tip.lag(tip.since + Duration::from_secs(seconds), Some(900));
        assert_eq!(after(599).problem, NodeProblem::Syncing);
        let Trouble { problem, cause } = after(600);
        assert_eq!(problem, NodeProblem::Stalled);
        assert!(
            cause.contains("at height 7 of about 900, with no block for 10 minutes"),
            "{cause}"
        );
    }
}
