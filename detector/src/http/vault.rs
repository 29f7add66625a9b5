//! The vaults' routes, and the task that expires vaults.

use std::{
    sync::{Arc, Weak},
    time::{Duration, SystemTime},
};

use axum::{
    Router,
    extract::{Request, State},
    routing::post,
};
use zcash_omr_protocol::vault::Route;

use super::{Answer, App, Shared, bearer};
use crate::vaults::Vaults;

const SWEEP_EVERY: Duration = Duration::from_secs(3600);

/// Needs a runtime.
pub(super) fn routes(vaults: &Arc<Vaults>) -> Router<Arc<App>> {
    tokio::spawn(sweep(Arc::downgrade(vaults)));
    Route::ALL.into_iter().fold(Router::new(), |all, route| {
        all.route(&route.path(), post(move |app, request| answer(app, route, request)))
    })
}

async fn sweep(vaults: Weak<Vaults>) {
    while let Some(vaults) = vaults.upgrade() {
        tokio::task::spawn_blocking(move || {
            if let Err(error) = vaults.sweep(SystemTime::now()) {
                tracing::warn!(%error, "cannot look for vaults that have expired");
            }
        });
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}

async fn answer(State(app): Shared, route: Route, request: Request) -> Answer {
    let token = bearer(request.headers());
    let upload = app.queue.receive(request).await?;
    let (vaults, message) = (app.vaults.clone(), upload.bytes.clone());
    let signed = app.queue.briefly(&upload.caller, move || vaults.verify(route, &message)).await?;
    let (vaults, lock) = (app.vaults.clone(), signed.lock.clone().lock_owned().await);
    let respond = move |_: &[u8], cancelled: &_| {
        let _lock = lock;
        vaults.respond(signed, token, cancelled)
    };
    app.queue.run(upload, respond).await
}
