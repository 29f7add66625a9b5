//! How often one client may ask.

use std::num::NonZero;

use axum::http::StatusCode;
use governor::{DefaultKeyedRateLimiter, Quota, clock::Clock};

use super::problem::Refusal;
use crate::{Error, usage::Client};

pub(super) struct Limiter {
    clients: DefaultKeyedRateLimiter<Client>,
    /// The limit, in words.
    rule: String,
}

impl Limiter {
    pub(super) fn new(quota: Quota, unit: &str) -> Self {
        let rule = format!("this detector takes {} {unit} from each client", quota.burst_size());
        Self { clients: DefaultKeyedRateLimiter::keyed(quota), rule }
    }

    /// Counts `cost` against a client's allowance.
    pub(super) fn admit(&self, client: Client, cost: u32) -> Result<(), Refusal> {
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

    /// Forgets each client whose allowance has filled up again.
    pub(super) fn forget_old(&self) {
        self.clients.retain_recent();
        self.clients.shrink_to_fit();
    }
}
