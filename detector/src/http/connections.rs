//! Accepting connections, and closing those that only hold on or crowd others out.

use std::{convert::Infallible, net::IpAddr, pin::pin, sync::Arc, time::Duration};

use axum::{Router, http::Request};
use hyper::service::{Service, service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::{conn::auto, graceful::GracefulShutdown},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Semaphore, oneshot},
};

use super::{
    activity::{Activity, Patience},
    pool::Pool,
    slices::Sliced,
};

/// Under the usual limit of 1,024 open files, so that the store can still open its own.
const MAX_CONNECTIONS: usize = 900;
/// Connections that have been evicted, and are not closed yet.
const MAX_CLOSING: usize = 16;
/// The requests under way on one HTTP/2 connection.
const MAX_STREAMS: u32 = 8;
/// What an HTTP/2 connection may send ahead of its handlers, and each stream may queue for sending.
const HTTP2_BUFFER_BYTES: u32 = 256 << 10;
/// What an HTTP/1.1 connection may buffer each way, and so the longest head of a request.
const HTTP1_BUFFER_BYTES: usize = 64 << 10;
/// The idle time is over the two minutes for which proxies keep a connection.
const PATIENCE: Patience =
    Patience { idle: Duration::from_secs(125), lag: Duration::from_secs(30) };
/// How long requests under way get to finish when the detector stops.
const GRACE: Duration = Duration::from_secs(10);

/// The other end of a request's connection.
#[derive(Clone, Copy)]
pub(super) struct Peer(pub(super) IpAddr);

/// Serves HTTP/1.1, and HTTP/2 by prior knowledge, until the sender of `stop` is dropped.
pub(crate) async fn serve(listener: TcpListener, router: Router, stop: oneshot::Receiver<()>) {
    serve_with(PATIENCE, MAX_CONNECTIONS, listener, router, stop).await;
}

async fn serve_with(
    patience: Patience,
    max_connections: usize,
    listener: TcpListener,
    router: Router,
    stop: oneshot::Receiver<()>,
) {
    let (open, mut stop) = (GracefulShutdown::new(), pin!(stop));
    let places = Pool::new(max_connections);
    let sockets = Arc::new(Semaphore::new(max_connections + MAX_CLOSING));
    let mut http = auto::Builder::new(TokioExecutor::new());
    // `Activity` keeps the time for both versions.
    http.http1().header_read_timeout(None).max_buf_size(HTTP1_BUFFER_BYTES);
    http.http2()
        .max_concurrent_streams(MAX_STREAMS)
        .initial_connection_window_size(HTTP2_BUFFER_BYTES)
        .initial_stream_window_size(HTTP2_BUFFER_BYTES)
        .max_send_buf_size(HTTP2_BUFFER_BYTES as usize);
    loop {
        let accept = async { (sockets.clone().acquire_owned().await, listener.accept().await) };
        let (socket, stream, peer) = tokio::select! {
            _ = &mut stop => break,
            (socket, accepted) = accept => match accepted {
                Ok((stream, peer)) => (socket, stream, Peer(peer.ip())),
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            },
        };
        let (routes, activity) = (TowerToHyperService::new(router.clone()), Activity::new());
        let Some(place) = places.take(peer.0.into(), 1, activity.clone()) else { continue };
        tune(&stream);
        let watched = activity.clone();
        let service = service_fn(move |mut request: Request<_>| {
            request.extensions_mut().insert(peer);
            let exchange = activity.begin();
            request.extensions_mut().insert(exchange.watch());
            let response = routes.call(request);
            async move { Ok::<_, Infallible>(response.await?.map(|body| Sliced::new(exchange, body))) }
        });
        let connection =
            open.watch(http.serve_connection(TokioIo::new(stream), service).into_owned());
        tokio::spawn(async move {
            let _held = (socket, place);
            tokio::select! {
                _ = connection => {}
                () = watched.outlasts(patience) => {}
            }
        });
    }
    drop(listener);
    if tokio::time::timeout(GRACE, open.shutdown()).await.is_err() {
        tracing::warn!("stopping with requests unfinished");
    }
}

fn tune(stream: &TcpStream) {
    let _ = stream.set_nodelay(true);
    // Or the kernel would take megabytes of each answer that nobody reads, and hide how slowly one is read.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(stream).set_tcp_notsent_lowat(128 << 10);
}

#[cfg(test)]
mod tests;
