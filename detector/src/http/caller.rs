//! Who made a request. Every route that wallets call passes through here first.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Weak,
    time::Duration,
};

use axum::{
    extract::{Request, State},
    http::StatusCode,
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{
    App, Shared,
    activity::{Dismissal, Watch},
    connections::Peer,
    problem::Refusal,
    upload::discard,
};
use crate::usage::Client;

const FORGET_EVERY: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(super) struct Caller {
    pub(super) client: Client,
    pub(super) watch: Watch,
}

impl Caller {
    pub(super) fn new(request: &Request, behind_proxy: bool) -> Self {
        let Peer(peer) = *extension(request);
        let forwarded = behind_proxy.then(|| forwarded_for(request)).flatten();
        Self {
            client: forwarded.unwrap_or(peer).into(),
            watch: extension::<Watch>(request).clone(),
        }
    }

    /// The one that [`admit`] has found.
    pub(super) fn of(request: &Request) -> Self {
        extension::<Self>(request).clone()
    }
}

fn extension<T: Send + Sync + 'static>(request: &Request) -> &T {
    request.extensions().get().expect("it is set before a handler runs")
}

/// Only the last address is the proxy's own word.
fn forwarded_for(request: &Request) -> Option<IpAddr> {
    let header = request.headers().get_all("x-forwarded-for").iter().next_back()?;
    let last = header.to_str().ok()?.rsplit(',').next()?.trim();
    last.parse().or_else(|_| last.parse().map(|socket: SocketAddr| socket.ip())).ok()
}

/// Holds a request to its client's rate, and gives it up if it is dismissed before it has an answer.
pub(super) async fn admit(State(app): Shared, mut request: Request, next: Next) -> Response {
    let caller = Caller::new(&request, app.behind_proxy);
    if let Some(Err(refusal)) = app.limiter.as_ref().map(|limit| limit.admit(caller.client, 1)) {
        discard(request.into_body()).await;
        return refusal.into_response();
    }
    app.usage.charge(caller.client, Duration::ZERO);
    request.extensions_mut().insert(caller.clone());
    tokio::select! {
        response = next.run(request) => response,
        dismissal = caller.watch.dismissed() => match dismissal {
            Dismissal::Crowded => Refusal::busy(),
            Dismissal::Slow => {
                Refusal::new(StatusCode::REQUEST_TIMEOUT, "timeout", "the body arrived too slowly")
            }
        }
        .into_response(),
    }
}

/// Keeps an address in memory no longer than the limits need it.
pub(super) async fn forget_old(app: Weak<App>) {
    loop {
        tokio::time::sleep(FORGET_EVERY).await;
        let Some(app) = app.upgrade() else { return };
        app.usage.forget_old();
        app.limiter.iter().chain(&app.names_limiter).for_each(|limiter| limiter.forget_old());
    }
}
