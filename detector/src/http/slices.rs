//! A response goes out in slices, each of which reports when it has been written.
//!
//! The socket cannot show that under HTTP/2, where a client may ping for ever, or stall one stream by flow control.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use axum::body::{Body, Bytes, HttpBody};
use hyper::body::{Frame, SizeHint};

use super::activity::Exchange;

/// One frame of HTTP/2.
const SLICE_BYTES: usize = 16 << 10;

/// hyper drops it when it has been written.
struct Slice {
    exchange: Arc<Exchange>,
    bytes: Bytes,
}

impl AsRef<[u8]> for Slice {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Slice {
    fn drop(&mut self) {
        self.exchange.written(self.bytes.len());
    }
}

/// A response's body, in slices.
pub(super) struct Sliced {
    exchange: Arc<Exchange>,
    body: Body,
    /// What is left of the body's last frame.
    rest: Bytes,
}

impl Sliced {
    pub(super) fn new(exchange: Exchange, body: Body) -> Self {
        exchange.answer();
        Self { exchange: Arc::new(exchange), body, rest: Bytes::new() }
    }
}

impl HttpBody for Sliced {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        if self.rest.is_empty() {
            match ready!(Pin::new(&mut self.body).poll_frame(context)) {
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(data) => self.rest = data,
                    Err(trailers) => return Poll::Ready(Some(Ok(trailers))),
                },
                end => return Poll::Ready(end),
            }
        }
        let length = self.rest.len().min(SLICE_BYTES);
        self.exchange.writing();
        let slice = Slice { exchange: self.exchange.clone(), bytes: self.rest.split_to(length) };
        Poll::Ready(Some(Ok(Frame::data(Bytes::from_owner(slice)))))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let exact = self.body.size_hint().exact().map(|body| body + self.rest.len() as u64);
        exact.map(SizeHint::with_exact).unwrap_or_default()
    }
}
