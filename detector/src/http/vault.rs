//! The vaults' routes.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    routing::post,
};
use onion_oram::Call;

use super::{Answer, App, Shared, bearer};

pub(super) fn routes() -> Router<Arc<App>> {
    let vault = |call| post(move |app, request| answer(app, call, request));
    Router::new()
        .route("/v1/vault/log", vault(Call::Log))
        .route("/v1/vault/create", vault(Call::Create))
        .route("/v1/vault/read", vault(Call::Read))
        .route("/v1/vault/commit", vault(Call::Commit))
}

async fn answer(State(app): Shared, call: Call, request: Request) -> Answer {
    let token = bearer(request.headers());
    let upload = app.queue.receive(request).await?;
    let (vaults, message) = (app.vaults.clone(), upload.bytes.clone());
    let signed = app.queue.briefly(&upload.caller, move || vaults.verify(call, &message)).await?;
    let (vaults, lock) = (app.vaults.clone(), signed.lock.clone().lock_owned().await);
    let respond = move |_: &[u8], cancelled: &_| {
        let _lock = lock;
        vaults.respond(signed, token, cancelled)
    };
    app.queue.run(upload, respond).await
}
