//! The directory's routes.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    routing::post,
};
use serde::Deserialize;
use zcash_omr_protocol::directory::{START, STEP};

use super::{Answer, App, Parameters, Shared};
use crate::directory;

/// The base transfers cost about as much as this many names, so no look-up counts as fewer.
const LEAST_NAMES: usize = 8;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new().route(START, post(start)).route(STEP, post(step))
}

async fn start(State(app): Shared, request: Request) -> Answer {
    let upload = app.queue.receive(request).await?;
    let (directory, names) = (app.directory.clone(), directory::batch_in(&upload.bytes)?);
    if let Some(limiter) = &app.names_limiter {
        limiter.admit(upload.caller.client, names.max(LEAST_NAMES) as u32)?;
    }
    app.queue.run(upload, move |_, _| directory.start(names)).await
}

#[derive(Deserialize)]
struct Step {
    step: u8,
}

async fn step(State(app): Shared, query: Parameters<Step>, request: Request) -> Answer {
    let upload = app.queue.receive(request).await?;
    let (directory, step) = (app.directory.clone(), query?.step);
    if step == directory::QUERY_STEP {
        let answer = app.sweep(&upload, directory.query(&upload.bytes)?).await??;
        return Ok(upload.answer(answer));
    }
    app.queue.run(upload, move |message, _| directory.step(step, message)).await
}
