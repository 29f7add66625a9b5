//! The HTTP requests that this crate hands to the app to send, and what a response's status means.
//!
//! Which statuses allow another try follows [Errors] and [Light-wallet calls] in the detector
//! protocol draft.
//!
//! [Errors]: zcash_omr_protocol::drafts::detector_protocol#errors
//! [Light-wallet calls]: zcash_omr_protocol::drafts::detector_protocol#light-wallet-calls

use std::{fmt, time::Duration};

use zcash_omr_protocol::{
    Problem,
    lightwalletd::{
        SERVICE,
        grpc::{self, Outcome, code},
    },
};

use crate::{Error, ErrorCode, Result, error::error, text};

/// Room for a status or an error message.
const SMALL_RESPONSE: usize = 4096;

/// Which of a wallet's two servers a [`Request`] goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Server {
    /// The detector, which finds payments without learning which they are.
    Detector,
    /// The second operator's light-wallet server. Only with [`Operators::Two`](crate::Operators::Two).
    Lightwalletd,
}

impl Server {
    /// `detector` or `lightwalletd`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Detector => "detector",
            Self::Lightwalletd => "lightwalletd",
        }
    }

    pub(crate) fn unavailable(self, cause: &str) -> Error {
        let code = match self {
            Self::Detector => ErrorCode::DetectorUnavailable,
            Self::Lightwalletd => ErrorCode::LightwalletdUnavailable,
        };
        Error::new(code, format!("the {self} is unavailable {cause}"))
    }

    fn refused(self, cause: &str) -> Error {
        let code = match self {
            Self::Detector => ErrorCode::DetectorRefused,
            Self::Lightwalletd => ErrorCode::LightwalletdRefused,
        };
        Error::new(code, format!("the {self} refused the request {cause}"))
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Detector => "detector",
            Self::Lightwalletd => "light-wallet server",
        })
    }
}

/// An HTTP request for the app to send, since this crate does no I/O.
///
/// Wait for [`Self::delay`], send it to the base URL of its [`Self::server`], and hand back the
/// response's status and body, whatever the status is. The `zcash-omr-net` crate does all this for
/// you.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The id to give [`Wallet::receive`](crate::Wallet::receive) with the response.
    pub id: u64,
    /// Where it goes.
    pub server: Server,
    /// `GET` or `POST`.
    pub method: &'static str,
    /// The path and query, to append to the server's base URL.
    pub path: String,
    /// The body of a `POST`, of [`Self::content_type`].
    pub body: Vec<u8>,
    /// No valid response is longer. Stop reading one byte after this many.
    pub max_response_bytes: usize,
    /// How long to wait before sending it. It is zero unless servers are being given time to agree.
    pub delay: Duration,
}

impl Request {
    /// Whether it is a call of the light-wallet protocol.
    ///
    /// The body and the response are those of gRPC-web, which a detector speaks. Most light-wallet servers
    /// speak only gRPC: send the same body over HTTP/2, and append the trailers to the response as
    /// gRPC-web's last frame.
    pub fn is_grpc(&self) -> bool {
        self.path.starts_with(SERVICE)
    }

    /// The content type of a `POST`.
    pub fn content_type(&self) -> &'static str {
        if self.is_grpc() { grpc::WEB_CONTENT_TYPE } else { "application/octet-stream" }
    }

    /// Fails unless a response is a success of a size that is allowed.
    pub(crate) fn check(&self, status: u16, body: &[u8]) -> Result<()> {
        let server = self.server;
        if status != 200 {
            let problem = serde_json::from_slice::<Problem>(body);
            let cause = format!(
                "(HTTP {status}){}",
                quote(&problem.map(|p| p.message).unwrap_or_default())
            );
            let is_transient = matches!(status, 408 | 429 | 500..);
            return Err(if is_transient {
                server.unavailable(&cause)
            } else {
                server.refused(&cause)
            });
        }
        if body.len() > self.max_response_bytes {
            return Err(error!(
                BadResponse,
                "the response is longer than the protocol allows: check the {server}'s URL"
            ));
        }
        if !self.is_grpc() {
            return Ok(());
        }
        let (_, outcome) = grpc::split(body)
            .map_err(|cause| error!(BadResponse, "{cause}: check the {server}'s URL"))?;
        let Some(Outcome { code, message }) = outcome else {
            return Err(server.unavailable("(its answer broke off)"));
        };
        let cause = format!("(gRPC status {code}){}", quote(&message.replace("%20", " ")));
        match code {
            code::OK => Ok(()),
            _ if code::is_transient(code) => Err(server.unavailable(&cause)),
            _ => Err(server.refused(&cause)),
        }
    }
}

/// A server's own words, to end a message with.
fn quote(message: &str) -> String {
    if message.is_empty() { String::new() } else { format!(": {}", text::excerpt(message, 300)) }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} ({} bytes)", self.method, self.path, self.body.len())
    }
}

pub(crate) fn get(path: String, response_bytes: usize) -> Request {
    Request {
        id: 0,
        server: Server::Detector,
        method: "GET",
        path,
        body: Vec::new(),
        max_response_bytes: response_bytes.max(SMALL_RESPONSE),
        delay: Duration::ZERO,
    }
}

pub(crate) fn post(path: String, body: Vec<u8>, response_bytes: usize) -> Request {
    Request { method: "POST", body, ..get(path, response_bytes) }
}
