//! The limits on each client. An address stays in memory until its allowance has filled up again.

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
use crate::Error;

const FORGET_EVERY: Duration = Duration::from_secs(10);

pub(super) struct Limiter {
    clients: Arc<DefaultKeyedRateLimiter<IpAddr>>,
    /// The limit, in words.
    rule: String,
    behind_proxy: bool,
}

impl Limiter {
    /// Needs a runtime.
    pub(super) fn new(quota: Quota, unit: &str, behind_proxy: bool) -> Self {
        let clients = Arc::new(DefaultKeyedRateLimiter::keyed(quota));
        tokio::spawn(forget(Arc::downgrade(&clients)));
        let rule = format!("this detector takes {} {unit} from each client", quota.burst_size());
        Self { clients, rule, behind_proxy }
    }

    /// Counts `cost` against a client's allowance.
    pub(super) fn admit(&self, client: IpAddr, cost: u32) -> Result<(), Refusal> {
        match self.clients.check_key_n(&client, NonZero::new(cost).unwrap_or(NonZero::<u32>::MIN)) {
            Ok(Ok(())) => Ok(()),
            Ok(Err(until)) => {
                let wait = until.wait_time_from(self.clients.clock().now());
                Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", &self.rule)
                    .retry_after(wait.as_secs() + 1))
            }
            Err(_) => Err(Error::BadRequest(self.rule.clone()).into()),
        }
    }

    pub(super) fn client(&self, request: &Request) -> IpAddr {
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
    let Err(refusal) = limiter.admit(limiter.client(&request), 1) else {
        return next.run(request).await;
    };
    discard(request.into_body()).await;
    refusal.into_response()
}
