//! The routes of a new detector that waits for its node, and so has no chain to serve yet.

use std::sync::Arc;

use axum::{
    Router,
    http::{StatusCode, header::RETRY_AFTER},
    middleware::from_fn,
    routing::get,
};
use tokio::sync::watch;
use tower_http::cors::{AllowHeaders, CorsLayer};

use super::{grpc, operations, problem::Refusal};
use crate::metrics::Metrics;

/// How the wait is going.
#[derive(Clone)]
pub(crate) enum Wait {
    /// It goes on, for this reason.
    For(String),
    /// It has ended in a failure that only a restart can mend.
    Failed,
}

pub(crate) fn router(metrics: Arc<Metrics>, wait: watch::Receiver<Wait>) -> Router {
    let not_ready =
        |cause: String| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "not_ready", cause);
    let cause = move || match &*wait.borrow() {
        Wait::For(cause) => Ok(format!("waiting for the node: {cause}")),
        Wait::Failed => Err(Refusal::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal",
            "the detector could not start: its log has the cause",
        )),
    };
    let health = {
        let (cause, metrics) = (cause.clone(), metrics.clone());
        move || async move { cause().and_then(|_| operations::health_of(&metrics)) }
    };
    let for_wallets = move || async move {
        not_ready("the detector is waiting for its node: try again later".into())
    };
    let cors = CorsLayer::permissive()
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([RETRY_AFTER]);
    Router::new()
        .fallback(for_wallets)
        .layer(from_fn(grpc::translate_refusal))
        .layer(cors)
        // The operator's routes, which no page may read.
        .route("/healthz", get(health))
        .route(
            "/readyz",
            get(move || async move { cause().map_or_else(|failed| failed, not_ready) }),
        )
        .route("/metrics", get(move || async move { operations::exposition(&metrics) }))
}
