//! One server, and one try of a request to it. It follows no redirect.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Uri, body::Incoming};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use percent_encoding::percent_decode_str;
use zcash_omr::{Request, Server};
use zcash_omr_protocol::lightwalletd::grpc;
use zeroize::Zeroizing;

use crate::connector::{Connector, Proxying, connector};
use crate::error::Cause;
use crate::{Error, Options, Result, retry};

const USER_AGENT: &str = "zcash-omr";
const TOKEN_ROUTES: [&str; 2] = ["/v1/subscribe", "/v1/vault/create"];
/// Shorter than servers and routers commonly keep an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
/// Enough of a `grpc-message` for an error.
const MAX_GRPC_MESSAGE_BYTES: usize = 512;

type Client = legacy::Client<Connector, Full<Bytes>>;
type Tried = std::result::Result<Response, Cause>;

pub(crate) struct Response {
    pub status: u16,
    /// At most one byte over the request's limit. That of a gRPC call is in gRPC-web's form.
    pub body: Vec<u8>,
    /// The pause that the server asks for before another try.
    pub retry_after: Duration,
}

/// A detector is spoken to in HTTP/1.1 and gRPC-web, and a light-wallet server in gRPC over HTTP/2.
pub(crate) struct Endpoint {
    is_http2: bool,
    /// The URL, with no credentials and no last slash.
    base: String,
    credentials: Option<HeaderValue>,
    token: Option<HeaderValue>,
    timeout: Duration,
    connector: Connector,
    #[cfg_attr(not(feature = "node"), expect(dead_code))]
    proxying: Proxying,
    client: Mutex<Client>,
}

impl Endpoint {
    pub fn new(server: Server, url: &str, options: &Options) -> Result<Self> {
        let token = options.token.as_ref().filter(|_| server == Server::Detector);
        let token = token.map(|token| authorization("Bearer", token)).transpose()?;
        let is_http2 = server == Server::Lightwalletd;
        Ok(Self { token, ..Self::named(&server.to_string(), is_http2, url, options)? })
    }

    fn named(name: &str, is_http2: bool, url: &str, options: &Options) -> Result<Self> {
        let invalid = || invalid_url(name);
        let uri: Uri = url.parse().map_err(|_| invalid())?;
        let (Some(scheme @ ("http" | "https")), Some(authority), None) =
            (uri.scheme_str(), uri.authority(), uri.query())
        else {
            return Err(invalid());
        };
        let (user, address) = match authority.as_str().rsplit_once('@') {
            Some((user, address)) => (Some(user), address),
            None => (None, authority.as_str()),
        };
        // A port that is no number would be taken for the scheme's own.
        let has_bad_port = address != authority.host() && authority.port().is_none();
        if authority.host().is_empty() || has_bad_port {
            return Err(invalid());
        }
        let (connector, proxying) = connector(is_http2, &uri, options)?;
        let user = user.map(|user| Zeroizing::new(percent_decode_str(user).collect::<Vec<u8>>()));
        Ok(Self {
            is_http2,
            base: format!("{scheme}://{address}{}", uri.path().trim_end_matches('/')),
            credentials: user.map(|user| basic_credentials(&user)).transpose()?,
            token: None,
            timeout: options.timeout,
            client: Mutex::new(client(is_http2, &connector)),
            connector,
            proxying,
        })
    }

    /// Sends `request` once. Any whole response is a success, whatever its status.
    pub async fn exchange(&self, request: &Request) -> Result<Response> {
        let outcome = self.in_time(self.send(request)).await;
        outcome.map_err(|source| Error::Unreachable { server: request.server, source })
    }

    async fn in_time(&self, exchange: impl Future<Output = Tried>) -> Tried {
        let cause = match tokio::time::timeout(self.timeout, exchange).await {
            Ok(Ok(response)) => return Ok(response),
            Ok(Err(cause)) => cause,
            Err(_) => format!("the timeout of {:?} has passed", self.timeout).into(),
        };
        // An HTTP/2 connection that has died in silence would be given every later try as well.
        *self.client() = client(self.is_http2, &self.connector);
        Err(cause)
    }

    fn client(&self) -> MutexGuard<'_, Client> {
        self.client.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn send(&self, request: &Request) -> Tried {
        let mut message = hyper::Request::builder()
            .method(request.method)
            .uri(format!("{}{}", self.base, request.path))
            .header(header::USER_AGENT, USER_AGENT);
        if self.is_http2 {
            message = message.header(header::CONTENT_TYPE, grpc::CONTENT_TYPE);
            message = message.header(header::TE, "trailers");
        } else if request.method == "POST" {
            message = message.header(header::CONTENT_TYPE, request.content_type());
        }
        let route = request.path.split('?').next().unwrap_or_default();
        let token = self.token.as_ref().filter(|_| TOKEN_ROUTES.contains(&route));
        if let Some(value) = token.or(self.credentials.as_ref()) {
            message = message.header(header::AUTHORIZATION, value);
        }
        let message = message.body(Full::new(Bytes::copy_from_slice(&request.body)))?;

        let sending = self.client().request(message);
        read(sending.await?, request.max_response_bytes, request.is_grpc()).await
    }
}

#[cfg(feature = "node")]
impl Endpoint {
    pub fn of_node(url: &str, options: &Options) -> Result<Self> {
        // A hosted node can have its key in the path or the query, and nothing is ever appended.
        let (url, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let mut endpoint = Self::named("node", false, url, options)?;
        endpoint.base.extend(url.ends_with('/').then_some("/").into_iter().chain([query]));
        endpoint.base.parse::<Uri>().map_err(|_| invalid_url("node"))?;
        Ok(endpoint)
    }

    pub fn proxying(&self) -> Proxying {
        self.proxying
    }

    /// Whether the URL has a user.
    pub fn has_credentials(&self) -> bool {
        self.credentials.is_some()
    }

    /// Whether the URL is plain HTTP with no path or query, as that of Zebra itself is.
    pub fn is_like_zebras(&self) -> bool {
        let rest = self.base.strip_prefix("http://");
        rest.is_some_and(|rest| !rest.trim_end_matches('/').contains(['/', '?']))
    }

    /// Posts `json` to the URL itself. Credentials in `headers` take the place of the URL's.
    pub async fn post_json(
        &self,
        json: String,
        headers: HeaderMap,
        max_response_bytes: usize,
    ) -> Tried {
        let mut message = hyper::Request::post(&self.base)
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::USER_AGENT, USER_AGENT);
        if let Some(value) = &self.credentials {
            message = message.header(header::AUTHORIZATION, value);
        }
        let mut message = message.body(Full::from(json))?;
        message.headers_mut().extend(headers);
        let sending = self.client().request(message);
        self.in_time(async { read(sending.await?, max_response_bytes, false).await }).await
    }
}

fn invalid_url(name: &str) -> Error {
    Error::InvalidOption(format!(
        "the {name}'s URL must look like http://HOST:PORT or https://HOST"
    ))
}

fn client(is_http2: bool, connector: &Connector) -> Client {
    legacy::Client::builder(TokioExecutor::new())
        .http2_only(is_http2)
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .build(connector.clone())
}

async fn read(response: hyper::Response<Incoming>, max_bytes: usize, is_grpc: bool) -> Tried {
    let (head, mut incoming) = response.into_parts();
    // One byte past the limit lets the wallet see, and name, a response that is too long.
    let limit = max_bytes.saturating_add(1);
    let (mut body, mut trailers) = (Vec::new(), None);
    while body.len() < limit
        && let Some(frame) = incoming.frame().await
    {
        match frame?.into_data() {
            Ok(data) => body.extend_from_slice(&data[..data.len().min(limit - body.len())]),
            Err(frame) => trailers = frame.into_trailers().ok(),
        }
    }
    if is_grpc {
        // A call that fails before its first message has its status in the headers.
        let ending = trailers.iter().chain([&head.headers]).find_map(trailers_frame);
        body.extend(ending.unwrap_or_default());
        body.truncate(limit);
    }
    let retry_after = text(&head.headers, "retry-after")
        .and_then(|value| retry::retry_after(value, SystemTime::now()));
    Ok(Response {
        status: head.status.as_u16(),
        body,
        retry_after: retry_after.unwrap_or_default(),
    })
}

/// The frame with which gRPC-web would end a call that has these trailers.
fn trailers_frame(fields: &HeaderMap) -> Option<Vec<u8>> {
    let code = text(fields, "grpc-status")?.parse().ok()?;
    let message = text(fields, "grpc-message").unwrap_or_default();
    Some(grpc::trailers(code, message.get(..MAX_GRPC_MESSAGE_BYTES).unwrap_or(message)))
}

fn text<'a>(fields: &'a HeaderMap, name: &str) -> Option<&'a str> {
    fields.get(name)?.to_str().ok()
}

/// `user` is a name, or a name, a colon and a password.
pub(crate) fn basic_credentials(user: &[u8]) -> Result<HeaderValue> {
    let colon: &[u8] = if user.contains(&b':') { b"" } else { b":" };
    let pair = Zeroizing::new([user, colon].concat());
    authorization("Basic", &Zeroizing::new(BASE64_STANDARD.encode(&*pair)))
}

fn authorization(scheme: &str, secret: &str) -> Result<HeaderValue> {
    secret_value(Zeroizing::new([scheme.as_bytes(), b" ", secret.as_bytes()].concat()))
        .ok_or_else(|| Error::InvalidOption("the token must be one line of text".into()))
}

/// The header shares these bytes, which are wiped when its last clone is dropped.
pub(crate) fn secret_value(bytes: Zeroizing<Vec<u8>>) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_maybe_shared(Bytes::from_owner(bytes)).ok()?;
    value.set_sensitive(true);
    Some(value)
}
