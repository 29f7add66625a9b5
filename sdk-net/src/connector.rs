//! Opens connections: directly or through a proxy, and then with TLS if the URL says so.

use std::env;
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use hyper::Uri;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tower_service::Service;

use crate::error::Cause;
use crate::{Error, Options, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const PROXY_VARIABLES: [&str; 6] =
    ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
const SOCKS_PORT: u16 = 1080;

pub(crate) type Connector = HttpsConnector<Route>;

/// What lies between us and a server.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "node"), expect(dead_code))]
pub(crate) struct Proxying {
    pub is_proxied: bool,
    /// Whether a proxy that was not chosen for this program can read what is sent.
    pub is_read_by_environments_proxy: bool,
}

/// Connects to the server at `url`, and offers it the one version of HTTP that it is spoken to in.
pub(crate) fn connector(
    is_http2: bool,
    url: &Uri,
    options: &Options,
) -> Result<(Connector, Proxying)> {
    let proxy = proxy_for(url, options)?;
    let is_read = |proxy: &Intercept| !is_https(url) && !is_onion_route(url, proxy.uri());
    let proxying = Proxying {
        is_proxied: proxy.is_some(),
        is_read_by_environments_proxy: options.proxy.is_none()
            && proxy.as_ref().is_some_and(is_read),
    };
    let has_tls = is_https(url) || proxy.as_ref().is_some_and(|proxy| is_https(proxy.uri()));
    let tls = tls(has_tls, options.root_certificates.as_deref())?;
    let route = Route { proxy, tls: tls.clone() };
    let builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    let connector = match is_http2 {
        true => builder.enable_http2().wrap_connector(route),
        false => builder.enable_http1().wrap_connector(route),
    };
    Ok((connector, proxying))
}

fn is_https(url: &Uri) -> bool {
    url.scheme_str() == Some("https")
}

/// Tor on this machine encrypts all the way to an onion service.
fn is_onion_route(url: &Uri, proxy: &Uri) -> bool {
    url.host().is_some_and(|host| host.ends_with(".onion")) && is_loopback(proxy)
}

/// Trusts Mozilla's roots, so that a machine needs no store of its own, and the system's if `is_used`.
fn tls(is_used: bool, extra_roots: Option<&str>) -> Result<ClientConfig> {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    if is_used {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    if let Some(pem) = extra_roots {
        let invalid = || Error::InvalidOption("the root certificates are not X.509 in PEM".into());
        let mut certificates = CertificateDer::pem_slice_iter(pem.as_bytes()).peekable();
        certificates.peek().ok_or_else(invalid)?;
        for certificate in certificates {
            roots.add(certificate.map_err(|_| invalid())?).map_err(|_| invalid())?;
        }
    }
    // Named, since rustls has no default in a program that links two providers.
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    Ok(ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("the default provider supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth())
}

/// A proxy that cannot be used is an error: going round it would show the server who is asking.
fn proxy_for(url: &Uri, options: &Options) -> Result<Option<Intercept>> {
    // A proxy would take this for its own loopback.
    if is_loopback(url) {
        return Ok(None);
    }
    let first_set = |names: &[&str]| {
        let value = names.iter().filter_map(env::var_os).find(|value| !value.is_empty())?;
        Some(value.to_string_lossy().into_owned())
    };
    let (proxy, exempt) = match &options.proxy {
        Some(proxy) => (Some(proxy.clone()), None),
        None => (first_set(&PROXY_VARIABLES), first_set(&["NO_PROXY", "no_proxy"])),
    };
    let Some(proxy) = proxy else { return Ok(None) };

    // Asked of a proxy that is known to be well formed, so that only the exemption can say no.
    let exemptions = Matcher::builder().all("http://localhost").no(exempt.unwrap_or_default());
    if exemptions.build().intercept(url).is_none() {
        return Ok(None);
    }
    let proxy = Matcher::builder().all(proxy).build().intercept(url);
    let usable = proxy.filter(|proxy| {
        matches!(proxy.uri().scheme_str(), Some("http" | "https" | "socks5" | "socks5h"))
    });
    usable.map(Some).ok_or_else(|| {
        Error::InvalidOption(
            "the proxy's URL must start with http://, https://, socks5:// or socks5h://: check \
             ALL_PROXY, HTTPS_PROXY and HTTP_PROXY"
                .into(),
        )
    })
}

/// Whether a connection to `url` stays on this machine, as one to an unspecified address does too.
fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse().map(|ip: IpAddr| ip.to_canonical());
    is_localhost(host) || address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// `localhost` and the names under it (RFC 6761, section 6.3).
fn is_localhost(host: &str) -> bool {
    let last_label = host.trim_end_matches('.').rsplit('.').next();
    last_label.is_some_and(|label| label.eq_ignore_ascii_case("localhost"))
}

/// `server`, with plain `localhost` for a name under it. Some resolvers would ask DNS for that, and
/// whoever answered would get a connection that has gone round the proxy.
fn pinned_to_localhost(server: Uri) -> std::result::Result<Uri, Cause> {
    if !is_localhost(server.host().unwrap_or_default()) {
        return Ok(server);
    }
    let scheme = server.scheme_str().unwrap_or("http");
    let port = server.port().map(|port| format!(":{port}")).unwrap_or_default();
    Ok(format!("{scheme}://localhost{port}").parse()?)
}

/// The way to a server, under its TLS. An HTTP proxy is always asked for a tunnel, since it would not pass
/// on plaintext HTTP/2.
#[derive(Clone)]
pub(crate) struct Route {
    proxy: Option<Intercept>,
    /// For an `https` proxy.
    tls: ClientConfig,
}

type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;

impl Route {
    async fn connect(self, server: Uri) -> std::result::Result<Stream, Cause> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let Some(proxy) = self.proxy else {
            let server = pinned_to_localhost(server)?;
            return Ok(Stream::Http(tcp.call(server).await?));
        };
        let address = proxy.uri();
        if matches!(address.scheme_str(), Some("http" | "https")) {
            let mut tunnel = Tunnel::new(address.clone(), HttpsConnector::from((tcp, self.tls)));
            if let Some(credentials) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(credentials.clone());
            }
            return Ok(tunnel.call(server).await?);
        }
        let host = address.host().unwrap_or_default();
        let address = format!("socks5://{host}:{}", address.port_u16().unwrap_or(SOCKS_PORT));
        let mut socks = SocksV5::new(address.parse()?, tcp);
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.into(), password.into());
        }
        Ok(Stream::Http(socks.call(server).await?))
    }
}

impl Service<Uri> for Route {
    type Response = Stream;
    type Error = Cause;
    type Future = Pin<Box<dyn Future<Output = std::result::Result<Stream, Cause>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<std::result::Result<(), Cause>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, server: Uri) -> Self::Future {
        Box::pin(self.clone().connect(server))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_without_the_proxy() {
        let options = Options { proxy: Some("socks5h://127.0.0.1:1".into()), ..Options::default() };
        let is_direct = |host: &str| {
            proxy_for(&format!("http://{host}:1").parse().unwrap(), &options).unwrap().is_none()
        };
        let local = "127.0.0.1 127.9.9.9 [::1] [::ffff:127.0.0.1] 0.0.0.0 [::] [::ffff:0.0.0.0] \
                     localhost LocalHost. zebra.localhost a.b.LOCALHOST.";
        let remote = "192.0.2.1 [2001:db8::1] [::ffff:192.0.2.1] notlocalhost localhost.example \
                      127.0.0.1.example";
        local.split(' ').for_each(|host| assert!(is_direct(host), "{host}"));
        remote.split(' ').for_each(|host| assert!(!is_direct(host), "{host}"));
    }

    #[test]
    fn no_name_under_localhost_is_resolved() {
        let pinned = |url: &str| pinned_to_localhost(url.parse().unwrap()).unwrap().to_string();
        assert_eq!(pinned("http://zebra.localhost:8232"), "http://localhost:8232/");
        assert_eq!(pinned("https://zebra.localhost."), "https://localhost/");
        assert_eq!(pinned("https://localhost.example"), "https://localhost.example/");
    }

    #[test]
    fn only_tor_on_this_machine_hides_plain_http_to_an_onion_service() {
        let is_hidden =
            |url: &str, proxy: &str| is_onion_route(&url.parse().unwrap(), &proxy.parse().unwrap());
        assert!(is_hidden("http://node.onion", "socks5h://127.0.0.1:9050"));
        assert!(!is_hidden("http://node.onion", "socks5h://192.0.2.1:9050"));
        assert!(!is_hidden("http://node.example", "socks5h://127.0.0.1:9050"));
    }
}
