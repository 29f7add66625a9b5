//! The limit on each client's requests. Addresses stay in memory, for about a minute.

use std::{
    net::{IpAddr, Ipv6Addr, SocketAddr},
    num::NonZero,
    sync::{Arc, Weak},
    time::Duration,
};

use axum::{
    extract::{Request, State},
    http::StatusCode,
    middleware::Next,
    response::{IntoResponse, Response},
};
use governor::{DefaultKeyedRateLimiter, Quota, clock::Clock};

use super::{Shared, connections::Peer, problem::Refusal, work::discard};

const FORGET_EVERY: Duration = Duration::from_secs(10);

pub(super) struct Limiter {
    clients: Arc<DefaultKeyedRateLimiter<IpAddr>>,
    per_minute: NonZero<u32>,
    behind_proxy: bool,
}

impl Limiter {
    /// Needs a runtime.
    pub(super) fn new(per_minute: NonZero<u32>, behind_proxy: bool) -> Self {
        let clients = Arc::new(DefaultKeyedRateLimiter::keyed(Quota::per_minute(per_minute)));
        tokio::spawn(forget(Arc::downgrade(&clients)));
        Self { clients, per_minute, behind_proxy }
    }

    fn client(&self, request: &Request) -> IpAddr {
        // Only the last address is the proxy's own word.
        let forwarded = || {
            let header = request.headers().get_all("x-forwarded-for").iter().next_back()?;
            let last = header.to_str().ok()?.rsplit(',').next()?.trim();
            last.parse().or_else(|_| last.parse().map(|socket: SocketAddr| socket.ip())).ok()
        };
        let Peer(peer) = *request.extensions().get().expect("every connection sets it");
        match self.behind_proxy.then(forwarded).flatten().unwrap_or(peer).to_canonical() {
            // One client has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }
    }
}

async fn forget(clients: Weak<DefaultKeyedRateLimiter<IpAddr>>) {
    while let Some(clients) = clients.upgrade() {
        clients.retain_recent();
        clients.shrink_to_fit();
        tokio::time::sleep(FORGET_EVERY).await;
    }
}

pub(super) async fn limit(State(app): Shared, request: Request, next: Next) -> Response {
    let Some(limiter) = &app.limiter else { return next.run(request).await };
    let Err(until) = limiter.clients.check_key(&limiter.client(&request)) else {
        return next.run(request).await;
    };
    let wait = until.wait_time_from(limiter.clients.clock().now());
    discard(request.into_body()).await;
    let cause =
        format!("this detector takes {} requests a minute from each client", limiter.per_minute);
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", cause)
        .retry_after(wait.as_secs() + 1)
        .into_response()
}
