//! Reading requests' bodies.

use std::time::Duration;

use axum::{
    body::{Body, Bytes, HttpBody},
    extract::Request,
    http::StatusCode,
};
use futures_util::StreamExt;

use super::{caller::Caller, problem::Refusal};

/// Over the largest key chunk, of 3.4 MB.
pub(super) const MAX_BODY_BYTES: usize = 4 << 20;
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);

/// Reads a body of up to `limit` bytes. If it comes too slowly, the request is dismissed.
pub(super) async fn read(request: Request, limit: usize) -> Result<Bytes, Refusal> {
    let too_large = || {
        let cause = format!("the body is cut off, or over the limit of {limit} bytes");
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", cause)
    };
    let (watch, body) = (Caller::of(&request).watch, request.into_body());
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let (mut parts, mut bytes) = (body.into_data_stream(), Vec::new());
    loop {
        watch.receiving();
        let part = parts.next().await.transpose().map_err(|_| too_large())?;
        watch.received(part.as_ref().map_or(0, Bytes::len));
        match part {
            Some(part) if bytes.len() + part.len() > limit => return Err(too_large()),
            Some(part) => bytes.extend_from_slice(&part),
            None => return Ok(bytes.into_boxed_slice().into()),
        }
    }
}

/// Lets the body of a refused request arrive, if it is quick, so that the client gets to read the cause.
pub(super) async fn discard(body: Body) {
    let (mut parts, mut bytes) = (body.into_data_stream(), 0);
    let all = async {
        while let (Some(Ok(part)), ..=MAX_BODY_BYTES) = (parts.next().await, bytes) {
            bytes += part.len();
        }
    };
    let _ = tokio::time::timeout(DISCARD_TIMEOUT, all).await;
}
