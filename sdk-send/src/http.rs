//! The HTTP client settings that the node and detector connections share.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Result, bail};
use ureq::{Agent, http::Uri};

/// A client for `url` that gives up on a request after `timeout`, follows no redirect, and hands
/// back every status code. `what` names the server in errors, which never repeat the URL.
pub(crate) fn agent(what: &str, url: &str, timeout: Duration) -> Result<Agent> {
    let uri = url.parse::<Uri>().unwrap_or_default();
    let (Some("http" | "https"), Some(host)) = (uri.scheme_str(), uri.host()) else {
        bail!("the {what}'s URL must look like http://HOST:PORT or https://HOST");
    };
    let mut config = Agent::config_builder()
        .timeout_global(Some(timeout))
        .timeout_connect(Some(timeout.min(Duration::from_secs(15))))
        .max_redirects(0)
        .http_status_as_error(false);
    let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
    if host == "localhost" || ip.is_ok_and(|ip| ip.is_loopback()) {
        // A proxy from the environment would take this for its own loopback.
        config = config.proxy(None);
    }
    Ok(config.build().into())
}
