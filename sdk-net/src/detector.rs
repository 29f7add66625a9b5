//! Runs what needs only a detector, one request at a time: a vault's operations, and look-ups of names.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

#[cfg(feature = "directory")]
use zcash_omr::directory::LookUp;
#[cfg(feature = "vault")]
use zcash_omr::vault::{Vault, VaultProgress};
use zcash_omr::{Request, Server};

use crate::endpoint::{Endpoint, Response};
use crate::network_thread::NetworkThread;
use crate::retry::Backoff;
use crate::{Options, Result, Traffic};

/// A connection to a detector, for its vaults (private backups) and its directory of names.
///
/// Neither needs a second operator. To sync a wallet, use [`Servers`](crate::Servers).
pub struct Detector {
    endpoint: Arc<Endpoint>,
    #[cfg(feature = "vault")]
    url: String,
    retries: u32,
    network_thread: NetworkThread,
}

/// A password may hold characters that the core's stricter parser refuses.
#[cfg(feature = "vault")]
fn without_credentials(url: &str) -> String {
    let uri = url.parse::<hyper::Uri>().unwrap_or_default();
    match uri.authority().and_then(|authority| authority.as_str().rsplit_once('@')) {
        Some((credentials, _)) => url.replacen(&format!("{credentials}@"), "", 1),
        None => url.into(),
    }
}

impl Detector {
    /// Checks the URL and the options, and makes no request yet.
    pub fn open(url: &str, options: &Options) -> Result<Self> {
        Ok(Self {
            endpoint: Arc::new(Endpoint::new(Server::Detector, url, options)?),
            #[cfg(feature = "vault")]
            url: without_credentials(url),
            retries: options.retries,
            network_thread: NetworkThread::start()?,
        })
    }

    /// Runs the operation that `vault` has started to its end, against this detector. `on_progress` is
    /// called before each request.
    #[cfg(feature = "vault")]
    pub fn run_vault(
        &self,
        vault: &mut Vault,
        mut on_progress: impl FnMut(VaultProgress),
    ) -> Result<Traffic> {
        vault.set_detector(&self.url)?;
        let mut traffic = Traffic::default();
        while let Some((progress, request)) = vault.progress().zip(vault.request().cloned()) {
            on_progress(progress);
            self.answer(request, &mut traffic, |status, body| vault.respond(status, body))?;
        }
        Ok(traffic)
    }

    /// Runs a look-up to its end. The addresses that were found are then in `look_up`.
    #[cfg(feature = "directory")]
    pub fn run_look_up(&self, look_up: &mut LookUp) -> Result<Traffic> {
        let mut traffic = Traffic::default();
        while let Some(request) = look_up.request().cloned() {
            self.answer(request, &mut traffic, |status, body| look_up.respond(status, body))?;
        }
        Ok(traffic)
    }

    /// Sends `request` until `respond` takes its response, or the tries run out.
    fn answer(
        &self,
        request: Request,
        traffic: &mut Traffic,
        mut respond: impl FnMut(u16, &[u8]) -> zcash_omr::Result<()>,
    ) -> Result<()> {
        let (request, mut backoff) = (Arc::new(request), Backoff::new(self.retries));
        thread::sleep(request.delay);
        loop {
            let mut asked = Duration::ZERO;
            let outcome = self.exchange(&request).and_then(|response| {
                traffic.count(&request, &response.body);
                asked = response.retry_after;
                Ok(respond(response.status, &response.body)?)
            });
            match outcome {
                Err(error) if error.is_transient() => {
                    thread::sleep(backoff.next_pause(asked).ok_or(error)?);
                }
                outcome => return outcome,
            }
        }
    }

    fn exchange(&self, request: &Arc<Request>) -> Result<Response> {
        let (endpoint, request) = (self.endpoint.clone(), request.clone());
        self.network_thread.wait_for(async move { endpoint.exchange(&request).await })
    }
}
