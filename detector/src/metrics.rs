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

type Labelled<M, const N: usize> = Family<[(&'static str, String); N], M>;

pub(crate) struct Metrics {
    registry: Registry,
    pub(crate) tip_height: Gauge,
    pub(crate) rows: Gauge,
    pub(crate) node_height: Gauge,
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

    /// All of them, in the OpenMetrics text format.
    pub(crate) fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
