//! The constant digest's routes. A subscription's handle travels in bodies, which proxies do not log.

use axum::{
    Json,
    extract::{Request, State},
};
use serde::Deserialize;
use zcash_omr_protocol::{Subscribed, routes::Span};

use super::{Answer, Parameters, Shared, bearer, problem::Refusal};

#[derive(Deserialize)]
pub(super) struct Subscribe {
    parameters: String,
    from: u32,
}

pub(super) async fn subscribe(
    State(app): Shared,
    query: Parameters<Subscribe>,
    request: Request,
) -> Result<Json<Subscribed>, Refusal> {
    let token = bearer(request.headers());
    let upload = app.queue.receive(request).await?;
    let (subscriptions, query, handle) = (app.subscriptions.clone(), query?, upload.bytes.clone());
    app.queue
        .briefly(&upload.caller, move || {
            subscriptions.subscribe(&query.parameters, query.from, token, &handle)
        })
        .await
        .map(Json)
}

pub(super) async fn unsubscribe(State(app): Shared, request: Request) -> Result<(), Refusal> {
    let upload = app.queue.receive(request).await?;
    let (subscriptions, handle) = (app.subscriptions.clone(), upload.bytes.clone());
    app.queue.briefly(&upload.caller, move || subscriptions.unsubscribe(&handle)).await
}

#[derive(Deserialize)]
pub(super) struct KeyChunk {
    chunk: usize,
}

pub(super) async fn key_chunk(
    State(app): Shared,
    query: Parameters<KeyChunk>,
    request: Request,
) -> Result<(), Refusal> {
    let upload = app.queue.receive(request).await?;
    let (subscriptions, chunk, message) =
        (app.subscriptions.clone(), query?.chunk, upload.bytes.clone());
    app.queue.briefly(&upload.caller, move || subscriptions.store_chunk(chunk, &message)).await
}

#[derive(Deserialize)]
pub(super) struct Digest {
    capacity: usize,
}

pub(super) async fn digest(
    State(app): Shared,
    span: Parameters<Span>,
    query: Parameters<Digest>,
    request: Request,
) -> Answer {
    let upload = app.queue.receive(request).await?;
    let (view, capacity) = (app.store.rows(&span?.0)?, query?.capacity);
    let (subscriptions, handle) = (app.subscriptions.clone(), upload.bytes.clone());
    let order = app
        .queue
        .briefly(&upload.caller, move || subscriptions.order(view, capacity, &handle))
        .await?;
    let subscriptions = app.subscriptions.clone();
    app.queue.run(upload, move |_, cancelled| subscriptions.digest(&order, cancelled)).await
}
