//! Runs the SDK's sync, and a vault's operations, against a detector, over HTTP.

use std::io::Read;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use zcash_omr::vault::{Vault, VaultProgress};
use zcash_omr::{ErrorCode, Progress, Request, SyncOptions, Wallet};
use zeroize::Zeroizing;

use crate::{http, state_file::StateFile};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const TOKEN_ROUTES: [&str; 2] = ["/v1/subscribe?", "/v1/vault/create"];

/// What a sync sent and received, in request and response bodies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// The requests that were answered.
    pub requests: u64,
    /// The bytes of those requests.
    pub upload_bytes: u64,
    /// The bytes of their responses.
    pub download_bytes: u64,
}

/// A detector, and how patient to be with it.
pub struct Detector {
    agent: ureq::Agent,
    url: String,
    retries: u32,
    token: Option<Zeroizing<String>>,
}

impl Detector {
    /// A request that fails or takes over `timeout` is sent again, up to `retries` times.
    pub fn new(url: &str, timeout: Duration, retries: u32) -> Result<Self> {
        Ok(Self {
            agent: http::agent("detector", url, timeout)?,
            url: url.trim_end_matches('/').to_owned(),
            retries,
            token: None,
        })
    }

    /// For a detector that asks for a token. It is sent only to subscribe or to make a vault, so that
    /// it links nothing that those do not.
    pub fn with_token(self, token: Option<Zeroizing<String>>) -> Self {
        Self { token, ..self }
    }

    /// Syncs `wallet` to the detector's tip, saving it after each step and after a failure.
    pub fn sync(
        &self,
        wallet: &mut Wallet,
        options: SyncOptions,
        state: &StateFile,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Traffic> {
        wallet.start_sync(options, &mut rand::rng())?;
        let mut traffic = Traffic::default();
        while let Some((progress, request)) = wallet.progress().zip(wallet.request().cloned()) {
            on_progress(progress);
            let mut arrived = Instant::now();
            let outcome = self.step(&request, |status, body| {
                arrived = Instant::now();
                traffic.requests += 1;
                traffic.upload_bytes += request.body.len() as u64;
                traffic.download_bytes += body.len() as u64;
                wallet.respond(status, body)
            });
            if outcome.is_err() && wallet.request().is_some() {
                arrived = Instant::now();
                wallet.stop_sync();
            }
            state.save(&wallet.save())?;
            thread::sleep(wallet.pause().saturating_sub(arrived.elapsed()));
            outcome?;
        }
        Ok(traffic)
    }

    /// Runs the operation that `vault` has started.
    pub fn finish(
        &self,
        vault: &mut Vault,
        mut on_progress: impl FnMut(VaultProgress),
    ) -> Result<()> {
        while let Some((progress, request)) = vault.progress().zip(vault.request().cloned()) {
            on_progress(progress);
            self.step(&request, |status, body| vault.respond(status, body))?;
        }
        Ok(())
    }

    /// Gets a request answered. Whether it is repeated depends only on public bytes.
    fn step(
        &self,
        request: &Request,
        mut respond: impl FnMut(u16, &[u8]) -> zcash_omr::Result<()>,
    ) -> Result<()> {
        let (mut retries, mut pause) = (self.retries, FIRST_PAUSE);
        loop {
            let mut asked = Duration::ZERO;
            let failure = match self.exchange(request, &mut asked) {
                Err(failure) => failure,
                Ok((status, body)) => match respond(status, &body) {
                    Err(error) if error.code() == ErrorCode::DetectorUnavailable => error.into(),
                    outcome => return Ok(outcome?),
                },
            };
            if retries == 0 {
                return Err(failure);
            }
            // Jittered, so that wallets turned away together do not come back together.
            thread::sleep(asked.min(LONGEST_PAUSE) + pause.mul_f64(rand::random_range(0.5..1.0)));
            (retries, pause) = (retries - 1, LONGEST_PAUSE.min(2 * pause));
        }
    }

    /// Sets `asked` to the pause that the response asks for, if any.
    fn exchange(&self, request: &Request, asked: &mut Duration) -> Result<(u16, Vec<u8>)> {
        let url = format!("{}{}", self.url, request.path);
        let takes_token = TOKEN_ROUTES.iter().any(|route| request.path.starts_with(route));
        let response = match request.method {
            "GET" => self.agent.get(url).call(),
            _ => {
                let post = self.agent.post(url).content_type("application/octet-stream");
                match self.token.as_ref().filter(|_| takes_token) {
                    Some(token) => post.header("Authorization", format!("Bearer {}", **token)),
                    None => post,
                }
                .send(&request.body)
            }
        };
        let response = response.context("no answer from the detector")?;
        let status = response.status().as_u16();
        let seconds = response.headers().get("retry-after");
        let seconds = seconds.and_then(|value| value.to_str().ok()?.parse().ok());
        *asked = Duration::from_secs(seconds.unwrap_or(0));
        // One byte past the limit lets the SDK see, and name, a response that is too long.
        let limit = request.max_response_bytes as u64 + 1;
        let mut body = Vec::new();
        (response.into_body().into_reader().take(limit).read_to_end(&mut body))
            .context("the detector's answer broke off")?;
        Ok((status, body))
    }
}
