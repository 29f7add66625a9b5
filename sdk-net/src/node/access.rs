//! Carries a call to a node with its credentials, and names what stops it.

use std::error::Error as StdError;
use std::io::{self, ErrorKind};
use std::iter::successors;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper_util::client::legacy;
use percent_encoding::percent_decode_str;
use zeroize::Zeroizing;

use super::bad_answer;
use crate::endpoint::{Endpoint, Response, basic_credentials, secret_value};
use crate::error::Cause;
use crate::{Error, Options, Result, secrets};

const TOO_MANY_REQUESTS: u16 = 429;
/// The most of a `Retry-After` that is heeded.
const LONGEST_REST: Duration = Duration::from_secs(600);
/// Shorter parts of a URL or a header are words such as `v1` and `Bearer`.
const SHORTEST_SECRET: usize = 8;
/// A call that tells nothing and changes nothing.
const PROBE: &str = r#"{"jsonrpc":"2.0","id":0,"method":"getblockcount","params":[]}"#;

pub(super) struct Access {
    endpoint: Endpoint,
    cookie_file: Option<PathBuf>,
    /// The header of the options, if there is one.
    headers: HeaderMap,
    /// What may be a key or a password, in the URL and the header.
    secrets: Vec<Zeroizing<String>>,
    /// The status with which the node last asked for a rest, and when that ends.
    rest: Mutex<Option<(u16, Instant)>>,
}

impl Access {
    pub fn new(url: &str, cookie_file: Option<PathBuf>, options: &Options) -> Result<Self> {
        let endpoint = Endpoint::of_node(url, options)?;
        let line = options.rpc_header.as_ref().map(|line| line.as_str());
        let headers: HeaderMap = line.map(parse_header).into_iter().collect::<Result<_>>()?;
        let has_password = cookie_file.is_some() || endpoint.has_credentials();
        if has_password && headers.contains_key(header::AUTHORIZATION) {
            return Err(Error::InvalidOption(
                "the node's header is Authorization, which a cookie file or a password in the URL \
                 also sets: give only one of them"
                    .into(),
            ));
        }
        let secrets = secrets_in(url, line);
        if (has_password || !headers.is_empty() || !secrets.is_empty())
            && endpoint.proxying().is_read_by_environments_proxy
        {
            return Err(Error::InvalidOption(
                "the node's credentials would go unencrypted through the proxy in ALL_PROXY, \
                 HTTPS_PROXY or HTTP_PROXY: add the node's host to NO_PROXY, or use https"
                    .into(),
            ));
        }
        Ok(Self { endpoint, cookie_file, headers, secrets, rest: Mutex::default() })
    }

    /// Posts `json` once. A response has a status that JSON-RPC may come with, and at most `max_bytes`.
    pub async fn post(&self, json: String, max_bytes: usize) -> Result<Response> {
        self.require_rested()?;
        let mut headers = self.headers.clone();
        match self.cookie() {
            Ok(cookie) => headers.extend(cookie.map(|value| (header::AUTHORIZATION, value))),
            // Zebra has the file only while it runs, so the file is at fault only if the node is there.
            Err(unreadable) => {
                let probe = self.endpoint.post_json(PROBE.into(), headers, 0).await;
                return Err(match probe.map_err(|cause| self.unanswered(cause)) {
                    Err(absent @ Error::NodeUnreachable(_)) => absent,
                    _ => unreadable,
                });
            }
        }
        let response = self.endpoint.post_json(json, headers, max_bytes).await;
        let response = response.map_err(|cause| self.unanswered(cause))?;
        match response.status {
            // zcashd gives its own errors the status 500.
            200 | 500 if response.body.len() <= max_bytes => Ok(response),
            200 => Err(bad_answer(format!("the node's answer is over {} MiB", max_bytes >> 20))),
            status @ (401 | 403) => Err(Error::NodeDenied { status, advice: self.advice() }),
            status @ (408 | TOO_MANY_REQUESTS | 500..) => {
                let retry_after = response.retry_after.min(LONGEST_REST);
                let rest = &mut *self.rest();
                let ends = Instant::now() + retry_after;
                if rest.is_none_or(|(_, earlier)| earlier < ends) {
                    *rest = Some((status, ends));
                }
                Err(Error::NodeBusy { status, retry_after })
            }
            status @ 300..=399 => Err(bad_answer(format!(
                "the node's URL redirects (HTTP {status}), which is never followed: give the final URL"
            ))),
            status => Err(bad_answer(format!(
                "the node's answer (HTTP {status}) is not JSON-RPC: check its URL"
            ))),
        }
    }

    /// The node's `words`, which may quote the request, with no secret of the URL or the header.
    pub fn without_secrets(&self, words: String) -> String {
        self.secrets.iter().fold(words, |words, secret| words.replace(secret.as_str(), "***"))
    }

    fn rest(&self) -> MutexGuard<'_, Option<(u16, Instant)>> {
        self.rest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn require_rested(&self) -> Result<()> {
        let now = Instant::now();
        match *self.rest() {
            Some((status, ends)) if now < ends => {
                Err(Error::NodeBusy { status, retry_after: ends - now })
            }
            _ => Ok(()),
        }
    }

    /// Read for each call, since the node writes a new cookie whenever it starts.
    fn cookie(&self) -> Result<Option<HeaderValue>> {
        let Some(path) = &self.cookie_file else { return Ok(None) };
        basic_credentials(secrets::read_text("cookie file", path)?.trim().as_bytes()).map(Some)
    }

    /// What to do about a node that does not let us in.
    fn advice(&self) -> &'static str {
        if self.cookie_file.is_some() {
            "check that the cookie file is this node's"
        } else if !self.headers.is_empty() {
            "check the key in its header, and that the key allows this call"
        } else if self.endpoint.has_credentials() {
            "check the user and the password in its URL"
        } else {
            "check any key in its URL, or give the password or the header that it asks for"
        }
    }

    fn unanswered(&self, cause: Cause) -> Error {
        match find::<rustls::Error>(&cause) {
            Some(error @ rustls::Error::InvalidCertificate(_)) => {
                return Error::NodeCertificate(error.clone().into());
            }
            Some(rustls::Error::InvalidMessage(_)) => {
                return bad_answer("the node does not speak TLS: check its URL's scheme".into());
            }
            _ => {}
        }
        if find::<hyper::Error>(&cause).is_some_and(hyper::Error::is_parse) {
            return bad_answer("the node's answer is not HTTP: check its URL".into());
        }
        // It was connected, and no response began.
        if find::<legacy::Error>(&cause).is_some_and(|error| !error.is_connect()) {
            let advice = match self.cookie_file {
                Some(_) => "Zebra does so if the cookie file is not its own",
                None if self.endpoint.is_like_zebras() && self.headers.is_empty() => {
                    "Zebra does so if it is not given its cookie file"
                }
                None => "try again later",
            };
            return Error::NodeHungUp { advice };
        }
        let is_proxied = self.endpoint.proxying().is_proxied;
        let is = |kind| {
            causes(&cause).filter_map(|e| e.downcast_ref::<io::Error>()).any(|e| e.kind() == kind)
        };
        Error::NodeUnreachable(match (is(ErrorKind::ConnectionRefused), is_proxied) {
            (true, false) => "the connection was refused (is it running, at that URL?)".into(),
            (true, true) => "the proxy refused the connection (is it running?)".into(),
            _ if is(ErrorKind::TimedOut) => "the timeout for connecting has passed".into(),
            _ => cause,
        })
    }
}

fn causes(cause: &Cause) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    let first: &(dyn StdError + 'static) = &**cause;
    // The `source` of an I/O error passes over the error that it holds.
    successors(Some(first), |&error| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &(dyn StdError + 'static)),
        None => error.source(),
    })
}

fn find<E: StdError + 'static>(cause: &Cause) -> Option<&E> {
    causes(cause).find_map(|error| error.downcast_ref())
}

fn parse_header(line: &str) -> Result<(HeaderName, HeaderValue)> {
    let parse = || {
        let (name, value) = line.split_once(':')?;
        let value = Some(value.trim()).filter(|value| !value.is_empty())?;
        let value = secret_value(Zeroizing::new(value.as_bytes().to_vec()))?;
        Some((name.trim().parse::<HeaderName>().ok()?, value))
    };
    let invalid = |why: &str| Error::InvalidOption(format!("the node's header {why}"));
    let (name, value) =
        parse().ok_or_else(|| invalid("must be one line that looks like `Name: value`"))?;
    if [header::CONTENT_LENGTH, header::TRANSFER_ENCODING].contains(&name) {
        return Err(invalid("cannot be one that gives a request's length"));
    }
    Ok((name, value))
}

/// The long parts of a header's value, and of a URL but for its host, as written and decoded.
fn secrets_in(url: &str, header: Option<&str>) -> Vec<Zeroizing<String>> {
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, target) = url.split_at(url.find(['/', '?']).unwrap_or(url.len()));
    let user = authority.rsplit_once('@').map_or("", |(user, _)| user);
    let value = header.and_then(|line| line.split_once(':')).map_or("", |(_, value)| value);
    let is_delimiter = |c: char| c.is_whitespace() || "/?&=:".contains(c);
    ([user, target, value].into_iter())
        .flat_map(|text| text.split(is_delimiter))
        .flat_map(|part| [part.to_owned(), percent_decode_str(part).decode_utf8_lossy().into()])
        .map(Zeroizing::new)
        .filter(|part| part.len() >= SHORTEST_SECRET)
        .collect()
}
