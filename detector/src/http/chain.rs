//! The routes that read the chain: its marks, markers, tree nodes, summaries and details, digests and private
//! fetches.

use axum::{
    Extension, Json,
    extract::{Request, State},
    http::header::CACHE_CONTROL,
    response::IntoResponse,
};
use zcash_omr_protocol::{
    Detail, MARKER_ITEMS, MAX_MARKS, Mark, PAGE_OUTPUTS, PAGE_ROWS,
    routes::{Batch, Limit, Outputs, Span},
};

use super::{Answer, App, Parameters, Shared, caller::Caller, work::Upload};
use crate::sweep;

/// The answer to a request about the chain as it was in this generation.
async fn sweep(app: &App, upload: Upload, generation: u64, request: sweep::Request) -> Answer {
    let answer = app.sweep(&upload, request).await?;
    Ok(upload.answer(app.store.require_generation(generation).and(answer)?))
}

pub(super) async fn status(State(app): Shared) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-store")], Json(app.store.status()))
}

pub(super) async fn blocks(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    span: Parameters<Span>,
) -> Answer {
    let (store, span) = (app.store.clone(), span?.0);
    app.queue.download(&caller, MAX_MARKS as usize * Mark::BYTES, move || store.marks(&span)).await
}

pub(super) async fn page(
    State(app): Shared,
    span: Parameters<Span>,
    limit: Parameters<Limit>,
) -> Answer {
    Ok(app.store.page(&span?.0, limit?.limit)?.into())
}

pub(super) async fn markers(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    span: Parameters<Span>,
    limit: Parameters<Limit>,
) -> Answer {
    let (store, page) = (app.store.clone(), app.store.marker_page(&span?.0, limit?.limit)?);
    app.queue.download(&caller, page.memory(), move || store.markers(&page)).await
}

pub(super) async fn shards(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    span: Parameters<Span>,
) -> Answer {
    let (store, ends) = (app.store.clone(), app.store.ends(&span?.0, PAGE_ROWS)?);
    app.queue.download(&caller, ends.shards_memory(), move || store.shards(&ends)).await
}

pub(super) async fn pieces(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    span: Parameters<Span>,
) -> Answer {
    let (store, ends) = (app.store.clone(), app.store.ends(&span?.0, MARKER_ITEMS)?);
    app.queue.download(&caller, ends.pieces_memory(), move || store.pieces(&ends)).await
}

pub(super) async fn fetch_pieces(
    State(app): Shared,
    span: Parameters<Span>,
    batch: Parameters<Batch>,
    request: Request,
) -> Answer {
    let query = app.queue.receive(request).await?;
    let ends = app.store.ends(&span?.0, PAGE_ROWS)?;
    let request = app.store.fetch_pieces(&ends, batch?.batch, &query.bytes)?;
    sweep(&app, query, ends.generation, request).await
}

pub(super) async fn summary(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    span: Parameters<Span>,
    limit: Parameters<Limit>,
) -> Answer {
    let (store, page) = (app.store.clone(), app.store.scan_page(&span?.0, limit?.limit)?);
    app.queue.download(&caller, page.memory(), move || Ok(store.summary(&page)?.seal())).await
}

pub(super) async fn details(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    outputs: Parameters<Outputs>,
) -> Answer {
    let outputs = outputs?.0;
    let (store, view) = (app.store.clone(), app.store.outputs(&outputs, PAGE_OUTPUTS)?);
    // A stored run is held both encoded and decoded, however few of its details are wanted.
    let memory = (outputs.count as usize + 2 * pirana::RUN_ENTRIES) * Detail::BYTES;
    app.queue.download(&caller, memory, move || store.details(&view)).await
}

pub(super) async fn fetch_details(
    State(app): Shared,
    outputs: Parameters<Outputs>,
    batch: Parameters<Batch>,
    request: Request,
) -> Answer {
    let query = app.queue.receive(request).await?;
    let view = app.store.outputs(&outputs?.0, PAGE_ROWS)?;
    let request = app.store.fetch_details(&view, batch?.batch, &query.bytes)?;
    sweep(&app, query, view.generation, request).await
}

pub(super) async fn digest(State(app): Shared, span: Parameters<Span>, request: Request) -> Answer {
    let key = app.queue.receive(request).await?;
    let view = app.store.rows(&span?.0)?;
    let request = app.store.digest(&view, &key.bytes)?;
    sweep(&app, key, view.generation, request).await
}

pub(super) async fn fetch(
    State(app): Shared,
    span: Parameters<Span>,
    batch: Parameters<Batch>,
    request: Request,
) -> Answer {
    let query = app.queue.receive(request).await?;
    let view = app.store.rows(&span?.0)?;
    let request = app.store.fetch(&view, batch?.batch, &query.bytes)?;
    sweep(&app, query, view.generation, request).await
}
