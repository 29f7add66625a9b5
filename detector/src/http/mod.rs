//! The detector's routes.

mod connections;
mod constant;
mod operations;
mod problem;
mod rate;
mod work;

use std::{
    sync::{Arc, mpsc::Sender},
    time::Duration,
};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{Query, State, rejection::QueryRejection},
    http::{
        StatusCode,
        header::{CACHE_CONTROL, RETRY_AFTER},
    },
    middleware::from_fn_with_state,
    response::IntoResponse,
    routing::{get, post},
};
pub(crate) use connections::serve;
use problem::Refusal;
use rate::Limiter;
use serde::Deserialize;
use tokio::sync::oneshot;
use tower_http::cors::{AllowHeaders, CorsLayer};
use work::Queue;
use zcash_omr::internals::{Detail, Span};

use crate::{
    Config,
    metrics::Metrics,
    store::{LookUp, Store, Unit, board},
    subscriptions::Subscriptions,
    sweep::Order,
};

struct App {
    store: Arc<Store>,
    subscriptions: Arc<Subscriptions>,
    digests: Sender<Order>,
    metrics: Arc<Metrics>,
    queue: Queue,
    limiter: Option<Limiter>,
}

type Shared = State<Arc<App>>;
type Parameters<T> = Result<Query<T>, QueryRejection>;
type Answer = Result<Bytes, Refusal>;

pub(crate) fn router(
    config: &Config,
    store: Arc<Store>,
    subscriptions: Arc<Subscriptions>,
    digests: Sender<Order>,
    metrics: Arc<Metrics>,
) -> Router {
    let limiter = config.rate_limit.map(|limit| Limiter::new(limit, config.behind_proxy));
    let queue = Queue::new(config.max_queue.into());
    let app = Arc::new(App { store, subscriptions, digests, metrics, queue, limiter });
    // Any page may ask: nothing here depends on cookies. A wildcard would not cover `Authorization`.
    let cors = CorsLayer::permissive()
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([RETRY_AFTER])
        .max_age(Duration::from_secs(86_400));
    Router::new()
        .route("/v1/status", get(status))
        .route("/v1/blocks", get(blocks))
        .route("/v1/page", get(page))
        .route("/v1/records", get(records))
        .route("/v1/effects", get(effects))
        .route("/v1/look-up", post(look_up))
        .route("/v1/digest", post(digest))
        .route("/v1/fetch", post(fetch))
        .route("/v1/subscribe", post(constant::subscribe))
        .route("/v1/key-chunk", post(constant::key_chunk))
        .route("/v1/constant-digest", post(constant::digest))
        .route("/v1/unsubscribe", post(constant::unsubscribe))
        .route_layer(from_fn_with_state(app.clone(), rate::limit))
        .route_layer(from_fn_with_state(app.clone(), operations::count))
        .fallback(async || {
            Refusal::new(
                StatusCode::NOT_FOUND,
                "not_found",
                "no such route: check the detector's URL",
            )
        })
        .method_not_allowed_fallback(async || {
            Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "wrong_method",
                "the route takes another method",
            )
        })
        .layer(cors)
        // The operator's routes, which no page may read.
        .route("/healthz", get(operations::health))
        .route("/readyz", get(operations::readiness))
        .route("/metrics", get(operations::metrics))
        .with_state(app)
}

async fn status(State(app): Shared) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-store")], Json(app.store.status()))
}

async fn blocks(State(app): Shared, span: Parameters<Span>) -> Answer {
    Ok(app.store.marks(&span?.0)?.into())
}

#[derive(Deserialize)]
pub(crate) struct PageParameters {
    pub(crate) unit: Unit,
}

async fn page(
    State(app): Shared,
    span: Parameters<Span>,
    parameters: Parameters<PageParameters>,
) -> Answer {
    Ok(app.store.page(&span?.0, parameters?.unit)?.into())
}

async fn records(State(app): Shared, span: Parameters<Span>) -> Answer {
    let (store, view) = (app.store.clone(), app.store.view(&span?.0, Unit::Records)?);
    app.queue.download(view.records(), move || store.download(&view)).await
}

async fn digest(State(app): Shared, span: Parameters<Span>, body: Body) -> Answer {
    let key = app.queue.receive(body).await?;
    let view = app.store.view(&span?.0, Unit::Rows)?;
    board::key_in(&key.bytes)?;
    let (reply, digest) = oneshot::channel();
    let order = Order { rows: view.rows(), key: key.bytes.clone(), reply };
    app.digests.send(order).map_err(Refusal::internal)?;
    let digest = digest.await.map_err(Refusal::internal)?;
    Ok(key.answer(app.store.unless_rolled_back(&view, digest)?))
}

#[derive(Deserialize)]
pub(crate) struct FetchParameters {
    pub(crate) batch: usize,
}

async fn fetch(
    State(app): Shared,
    span: Parameters<Span>,
    parameters: Parameters<FetchParameters>,
    body: Body,
) -> Answer {
    let query = app.queue.receive(body).await?;
    let (store, view, batch) =
        (app.store.clone(), app.store.view(&span?.0, Unit::Rows)?, parameters?.batch);
    store.check_query(&view, batch, &query.bytes)?;
    app.queue.run(query, move |query, cancelled| store.fetch(&view, batch, query, cancelled)).await
}

#[derive(Deserialize)]
pub(crate) struct EffectsParameters {
    pub(crate) detail: Detail,
}

async fn effects(
    State(app): Shared,
    span: Parameters<Span>,
    parameters: Parameters<EffectsParameters>,
) -> Answer {
    let (store, detail) = (app.store.clone(), parameters?.detail);
    let view =
        store.view(&span?.0, if detail == Detail::All { Unit::Records } else { Unit::Blocks })?;
    app.queue.download(view.effects_weight(), move || store.effects(&view, detail)).await
}

async fn look_up(
    State(app): Shared,
    span: Parameters<Span>,
    look_up: Parameters<LookUp>,
    body: Body,
) -> Answer {
    let query = app.queue.receive(body).await?;
    let (store, view, look_up) =
        (app.store.clone(), app.store.view(&span?.0, Unit::Blocks)?, look_up?.0);
    look_up.read(&view, &query.bytes)?;
    app.queue
        .run(query, move |query, cancelled| store.look_up(&view, &look_up, query, cancelled))
        .await
}
