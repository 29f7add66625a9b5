//! The detector's routes.

mod connections;
mod constant;
mod directory;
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
        HeaderMap, StatusCode,
        header::{AUTHORIZATION, CACHE_CONTROL, RETRY_AFTER},
    },
    middleware::from_fn_with_state,
    response::IntoResponse,
    routing::{get, post},
};
pub(crate) use connections::serve;
use governor::Quota;
use onion_oram::Call;
use problem::Refusal;
use rate::Limiter;
use serde::Deserialize;
use tokio::sync::oneshot;
use tower_http::cors::{AllowHeaders, CorsLayer};
use work::{Queue, briefly};
use zcash_omr::internals::{Detail, Span};

use crate::{
    Config,
    directory::Directory,
    metrics::Metrics,
    store::{LookUp, Store, Unit, board},
    subscriptions::Subscriptions,
    sweep::Order,
    tokens::Token,
    vaults::Vaults,
};

struct App {
    store: Arc<Store>,
    subscriptions: Arc<Subscriptions>,
    digests: Sender<Order>,
    metrics: Arc<Metrics>,
    queue: Queue,
    limiter: Option<Limiter>,
    directory: Arc<Directory>,
    names_limiter: Option<Limiter>,
    vaults: Arc<Vaults>,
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
    directory: Directory,
) -> Router {
    let limiter = |quota, unit| Limiter::new(quota, unit, config.behind_proxy);
    let app = Arc::new(App {
        store,
        subscriptions,
        digests,
        metrics,
        queue: Queue::new(config.max_queue.into()),
        limiter: config.rate_limit.map(|n| limiter(Quota::per_minute(n), "requests a minute")),
        directory: Arc::new(directory),
        names_limiter: config.names_limit.map(|n| limiter(Quota::per_hour(n), "names an hour")),
        vaults: Arc::new(Vaults::new(config)),
    });
    let vault = |call| post(move |app, headers, body| vault(app, call, headers, body));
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
        .route("/v1/directory/start", post(directory::start))
        .route("/v1/directory/step", post(directory::step))
        .route("/v1/vault/log", vault(Call::Log))
        .route("/v1/vault/create", vault(Call::Create))
        .route("/v1/vault/read", vault(Call::Read))
        .route("/v1/vault/commit", vault(Call::Commit))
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

fn bearer(headers: &HeaderMap) -> Option<Token> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Token::new(token))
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

async fn vault(State(app): Shared, call: Call, headers: HeaderMap, body: Body) -> Answer {
    let upload = app.queue.receive(body).await?;
    let (vaults, message) = (app.vaults.clone(), upload.bytes.clone());
    let signed = briefly(move || vaults.verify(call, &message)).await?;
    let (vaults, token, lock) =
        (app.vaults.clone(), bearer(&headers), signed.lock.clone().lock_owned().await);
    let respond = move |_: &[u8], cancelled: &_| {
        let _lock = lock;
        vaults.respond(signed, token, cancelled)
    };
    app.queue.run(upload, respond).await
}
