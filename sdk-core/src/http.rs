//! Requests for the app to send, and what a response's status means.

use std::fmt;

use super::messages::Problem;
use crate::{Error, Result, error::error, text};

/// Room for a status or an error message.
const SMALL_RESPONSE: usize = 4096;

/// An HTTP request for the app to send to the detector.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// `GET` or `POST`.
    pub method: &'static str,
    /// The path and query, to append to the detector's base URL.
    pub path: String,
    /// The body of a `POST`, as `application/octet-stream`.
    pub body: Vec<u8>,
    /// No valid response is longer. Stop reading after this many bytes.
    pub max_response_bytes: usize,
}

impl Request {
    /// Fails unless a response is a success of a size that is allowed.
    pub(crate) fn check(&self, status: u16, body: &[u8]) -> Result<()> {
        match status {
            200 if body.len() > self.max_response_bytes => Err(error!(
                BadResponse,
                "the response is longer than the protocol allows: check the detector's URL"
            )),
            200 => Ok(()),
            _ => Err(failure(status, body)),
        }
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} ({} bytes)", self.method, self.path, self.body.len())
    }
}

pub(crate) fn get(path: String, response_bytes: usize) -> Request {
    Request {
        method: "GET",
        path,
        body: Vec::new(),
        max_response_bytes: response_bytes.max(SMALL_RESPONSE),
    }
}

pub(crate) fn post(path: String, body: Vec<u8>, response_bytes: usize) -> Request {
    Request { method: "POST", body, ..get(path, response_bytes) }
}

/// The error for an HTTP status that is not success.
fn failure(status: u16, body: &[u8]) -> Error {
    let cause = serde_json::from_slice::<Problem>(body)
        .map(|problem| format!(": {}", text::excerpt(&problem.message, 300)));
    let cause = cause.unwrap_or_default();
    match status {
        408 | 429 | 500.. => {
            error!(DetectorUnavailable, "the detector is unavailable (HTTP {status}){cause}")
        }
        _ => error!(DetectorRefused, "the detector refused the request (HTTP {status}){cause}"),
    }
}
