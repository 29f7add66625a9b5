//! Health, readiness and metrics.

use std::time::Instant;

use axum::{
    extract::{MatchedPath, Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{Shared, problem::Refusal};
use crate::metrics::Metrics;

/// A detector this many blocks from its node is still ready.
const MAX_LAG: i64 = 10;

pub(super) async fn health(State(app): Shared) -> Result<&'static str, Refusal> {
    health_of(&app.metrics)
}

pub(super) fn health_of(metrics: &Metrics) -> Result<&'static str, Refusal> {
    let cause = "part of the detector has stopped: restart it, and report what its log says";
    let failed = || Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", cause);
    (metrics.panics.get() == 0).then_some("ok\n").ok_or_else(failed)
}

pub(super) async fn readiness(State(app): Shared) -> Result<&'static str, Refusal> {
    health(State(app.clone())).await?;
    let (ours, theirs) = (i64::from(app.store.tip().height), app.metrics.node_height.get());
    let cause = if let Some(trouble) = app.store.node_trouble() {
        trouble.cause
    } else if theirs - ours > MAX_LAG {
        format!("indexing: at height {ours} of {theirs}")
    } else if app.metrics.following.get() == 0 {
        "not following the chain: the log has the cause".into()
    } else if ours - theirs > MAX_LAG {
        format!("the node is behind: at height {theirs} of {ours}")
    } else {
        return Ok("ready\n");
    };
    Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "not_ready", cause))
}

pub(super) async fn metrics(State(app): Shared) -> impl IntoResponse {
    let (metrics, tip) = (&app.metrics, app.store.tip());
    metrics.tip_height.set(tip.height.into());
    metrics.rows.set(tip.rows as i64);
    metrics.queued.set(app.queue.admitted() as i64);
    metrics.set_node_problem(app.store.node_trouble().map(|trouble| trouble.problem));
    exposition(metrics)
}

pub(super) fn exposition(metrics: &Metrics) -> Response {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(CONTENT_TYPE, kind)], metrics.encode()).into_response()
}

/// Counts an answer under its route, which is one of ours and never the client's text.
pub(super) async fn count(
    State(app): Shared,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Response {
    let start = Instant::now();
    let response = next.run(request).await;
    app.metrics.answered(route.as_str(), response.status().as_u16(), start.elapsed());
    response
}
