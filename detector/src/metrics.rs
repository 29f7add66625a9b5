//! What an operator can watch. Nothing here tells one client from another.

use std::time::Duration;

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};
use zcash_omr_protocol::NodeProblem;

/// By their names in the status.
const NODE_PROBLEMS: [(NodeProblem, &str); 4] = [
    (NodeProblem::Unreachable, "unreachable"),
    (NodeProblem::Syncing, "syncing"),
    (NodeProblem::Stalled, "stalled"),
    (NodeProblem::UnknownUpgrade, "unknown_upgrade"),
];

type Labelled<M, const N: usize> = Family<[(&'static str, String); N], M>;

pub(crate) struct Metrics {
    registry: Registry,
    pub(crate) tip_height: Gauge,
    pub(crate) rows: Gauge,
    pub(crate) node_height: Gauge,
    pub(crate) node_estimated_height: Gauge,
    pub(crate) unknown_upgrade_height: Gauge,
    node_problem: Labelled<Gauge, 1>,
    pub(crate) following: Gauge,
    pub(crate) reorgs: Counter,
    pub(crate) panics: Counter,
    pub(crate) queued: Gauge,
    pub(crate) subscriptions: Gauge,
    pub(crate) jobs_due: Gauge,
    pub(crate) jobs_done: Counter,
    requests: Labelled<Counter, 2>,
    seconds: Labelled<Histogram, 1>,
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("omr");
        let seconds: Labelled<Histogram, 1> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 10)));
        let all = &mut registry;
        all.register("request_seconds", "The time to an answer, by route", seconds.clone());
        Self {
            tip_height: add(all, "tip_height", "The last block indexed"),
            rows: add(all, "rows", "The rows indexed"),
            node_height: add(all, "node_height", "The node's last block"),
            node_estimated_height: add(
                all,
                "node_estimated_height",
                "The node's estimate of the network's last block",
            ),
            unknown_upgrade_height: add(
                all,
                "unknown_upgrade_height",
                "The height of a network upgrade that only the node knows, or 0",
            ),
            node_problem: add(all, "node_problem", "1 for what is wrong with the node"),
            following: add(all, "following", "1 if the last step after the node went well"),
            reorgs: add(all, "reorgs", "Rollbacks"),
            panics: add(all, "panics", "Threads that a bug has ended"),
            queued: add(all, "queued_requests", "Requests that upload, wait, compute or download"),
            subscriptions: add(all, "subscriptions", "Subscriptions to the constant digest"),
            jobs_due: add(all, "jobs_due", "Match vectors that are still to compute"),
            jobs_done: add(all, "jobs_done", "Match vectors stored"),
            requests: add(all, "requests", "Answers, by route and status"),
            seconds,
            registry,
        }
    }

    pub(crate) fn answered(&self, route: &str, status: u16, time: Duration) {
        let route = || ("route", route.to_owned());
        self.seconds.get_or_create(&[route()]).observe(time.as_secs_f64());
        self.requests.get_or_create(&[route(), ("status", status.to_string())]).inc();
    }

    pub(crate) fn set_node_problem(&self, current: Option<NodeProblem>) {
        for (problem, name) in NODE_PROBLEMS {
            let is_current = current == Some(problem);
            self.node_problem.get_or_create(&[("problem", name.to_owned())]).set(is_current.into());
        }
    }

    /// All of them, in the OpenMetrics text format.
    pub(crate) fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
