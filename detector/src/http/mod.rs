//! The detector's routes.

mod constant;
mod problem;
mod work;

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{Query, State, rejection::QueryRejection},
    http::{StatusCode, header::CACHE_CONTROL},
    response::IntoResponse,
    routing::{get, post},
};
use problem::Refusal;
use serde::Deserialize;
use tower_http::cors::CorsLayer;
use work::Queue;
use zcash_omr::internals::{Detail, Span};

use crate::{
    store::{LookUp, Store, Unit, board},
    subscriptions::Subscriptions,
};

struct App {
    store: Arc<Store>,
    subscriptions: Arc<Subscriptions>,
    queue: Queue,
}

type Shared = State<Arc<App>>;
type Parameters<T> = Result<Query<T>, QueryRejection>;
type Answer = Result<Vec<u8>, Refusal>;

pub(crate) fn router(store: Arc<Store>, subscriptions: Arc<Subscriptions>) -> Router {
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
        // Any page may ask: nothing here depends on cookies or on who is asking.
        .layer(CorsLayer::permissive().max_age(Duration::from_secs(86_400)))
        .with_state(Arc::new(App { store, subscriptions, queue: Queue::new() }))
}

async fn status(State(app): Shared) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-store")], Json(app.store.status()))
}

async fn blocks(State(app): Shared, span: Parameters<Span>) -> Answer {
    Ok(app.store.marks(&span?.0)?)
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
    Ok(app.store.page(&span?.0, parameters?.unit)?)
}

async fn records(State(app): Shared, span: Parameters<Span>) -> Result<Bytes, Refusal> {
    let (store, view) = (app.store.clone(), app.store.view(&span?.0, Unit::Records)?);
    app.queue.download(view.records(), move || store.download(&view)).await
}

async fn digest(State(app): Shared, span: Parameters<Span>, body: Body) -> Answer {
    let key = app.queue.receive(body).await?;
    let (store, view) = (app.store.clone(), app.store.view(&span?.0, Unit::Rows)?);
    board::key_in(&key.bytes)?;
    app.queue.run(key, move |key, cancelled| store.digest(&view, key, cancelled)).await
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
) -> Result<Bytes, Refusal> {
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
