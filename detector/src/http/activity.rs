//! Tells when a connection only holds on: it asks for nothing, or does not read what it asked for.
//!
//! The socket cannot show either under HTTP/2, where a client may ping for ever, or stall one stream by
//! flow control. So a response goes out in slices, each of which reports when it has been written.

use std::{
    collections::HashMap,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    task::{Context, Poll, ready},
    time::{Duration, Instant},
};

use axum::body::{Body, Bytes, HttpBody};
use hyper::body::{Frame, SizeHint};

/// One frame of HTTP/2.
const SLICE_BYTES: usize = 16 << 10;
/// How often a connection is looked at within [`Patience::stall`].
const LOOKS: u32 = 12;

#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// The wait for a request's head, with no other under way.
    pub(super) idle: Duration,
    /// The wait for a client to read more of an answer.
    pub(super) stall: Duration,
}

/// How far one response has got.
struct Sending {
    unwritten_slices: usize,
    moved: Instant,
}

struct State {
    /// The requests so far.
    count: u64,
    under_way: HashMap<u64, Sending>,
    last_ended: Instant,
}

/// What one connection is doing.
#[derive(Clone)]
pub(super) struct Activity(Arc<Mutex<State>>);

impl Activity {
    pub(super) fn new() -> Self {
        let state = State { count: 0, under_way: HashMap::new(), last_ended: Instant::now() };
        Self(Arc::new(Mutex::new(state)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing panics under this lock")
    }

    pub(super) fn begin(&self) -> Exchange {
        let mut state = self.state();
        let number = state.count;
        state.count += 1;
        state.under_way.insert(number, Sending { unwritten_slices: 0, moved: Instant::now() });
        Exchange { activity: self.clone(), number }
    }

    /// Returns when the connection should be closed.
    pub(super) async fn outlasts(&self, patience: Patience) {
        loop {
            tokio::time::sleep(patience.stall / LOOKS).await;
            let state = self.state();
            let is_stalled = |sending: &Sending| {
                sending.unwritten_slices > 0 && sending.moved.elapsed() > patience.stall
            };
            let is_idle = state.under_way.is_empty() && state.last_ended.elapsed() > patience.idle;
            if is_idle || state.under_way.values().any(is_stalled) {
                return;
            }
        }
    }
}

/// A request, until the last slice of its response has been written.
pub(super) struct Exchange {
    activity: Activity,
    number: u64,
}

impl Exchange {
    pub(super) fn send(self, body: Body) -> Sliced {
        Sliced { exchange: Arc::new(self), body, rest: Bytes::new() }
    }

    fn update(&self, change: impl FnOnce(&mut Sending)) {
        self.activity.state().under_way.get_mut(&self.number).map(change);
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut state = self.activity.state();
        state.under_way.remove(&self.number);
        state.last_ended = Instant::now();
    }
}

/// hyper drops it when it has been written.
struct Slice {
    exchange: Arc<Exchange>,
    bytes: Bytes,
}

impl Slice {
    fn new(exchange: Arc<Exchange>, bytes: Bytes) -> Self {
        exchange.update(|sending| {
            if sending.unwritten_slices == 0 {
                sending.moved = Instant::now();
            }
            sending.unwritten_slices += 1;
        });
        Self { exchange, bytes }
    }
}

impl AsRef<[u8]> for Slice {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Slice {
    fn drop(&mut self) {
        self.exchange.update(|sending| {
            sending.unwritten_slices -= 1;
            sending.moved = Instant::now();
        });
    }
}

/// A response's body, in slices.
pub(super) struct Sliced {
    exchange: Arc<Exchange>,
    body: Body,
    /// What is left of the body's last frame.
    rest: Bytes,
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
        let slice = Slice::new(self.exchange.clone(), self.rest.split_to(length));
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
