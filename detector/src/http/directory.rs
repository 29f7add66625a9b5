//! The directory's routes.

use axum::{
    body::Body,
    extract::{Request, State},
};
use serde::Deserialize;

use super::{Answer, Parameters, Shared};
use crate::directory;

/// The base transfers cost about as much as this many names, so no look-up counts as fewer.
const LEAST_NAMES: usize = 8;

pub(super) async fn start(State(app): Shared, request: Request) -> Answer {
    let limit = app.names_limiter.as_ref().map(|limiter| (limiter, limiter.client(&request)));
    let upload = app.queue.receive(request.into_body()).await?;
    let (directory, names) = (app.directory.clone(), directory::batch_in(&upload.bytes)?);
    if let Some((limiter, client)) = limit {
        limiter.admit(client, names.max(LEAST_NAMES) as u32)?;
    }
    app.queue.run(upload, move |_, _| directory.start(names)).await
}

#[derive(Deserialize)]
pub(super) struct Step {
    step: u8,
}

pub(super) async fn step(State(app): Shared, query: Parameters<Step>, body: Body) -> Answer {
    let upload = app.queue.receive(body).await?;
    let (directory, step) = (app.directory.clone(), query?.step);
    if step == directory::QUERY_STEP {
        let answer = app.sweep(directory.query(&upload.bytes)?).await??;
        return Ok(upload.answer(answer));
    }
    app.queue.run(upload, move |message, _| directory.step(step, message)).await
}
