//! The vaults' routes.

use std::sync::Arc;

use axum::{Router, body::Body, extract::State, http::HeaderMap, routing::post};
use onion_oram::Call;

use super::{Answer, App, Shared, bearer, work::briefly};

pub(super) fn routes() -> Router<Arc<App>> {
    let vault = |call| post(move |app, headers, body| answer(app, call, headers, body));
    Router::new()
        .route("/v1/vault/log", vault(Call::Log))
        .route("/v1/vault/create", vault(Call::Create))
        .route("/v1/vault/read", vault(Call::Read))
        .route("/v1/vault/commit", vault(Call::Commit))
}

async fn answer(State(app): Shared, call: Call, headers: HeaderMap, body: Body) -> Answer {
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
