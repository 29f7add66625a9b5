//! Accepting connections, and closing those that only hold on.

use std::{net::IpAddr, pin::pin, sync::Arc, time::Duration};

use axum::{Router, http::Request};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{
    net::TcpListener,
    sync::{Semaphore, oneshot},
};
use tokio_io_timeout::TimeoutWriter;

/// Under the usual limit of 1,024 open files, so that the store can still open its own.
const MAX_CONNECTIONS: usize = 900;
/// The wait for a request's head. It is over the two minutes for which proxies keep an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(125);
/// The wait for a client to read more of its answer.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
/// How long requests under way get to finish when the detector stops.
const GRACE: Duration = Duration::from_secs(10);

/// The other end of a request's connection.
#[derive(Clone, Copy)]
pub(super) struct Peer(pub(super) IpAddr);

/// Serves until the sender of `stop` is dropped.
pub(crate) async fn serve(listener: TcpListener, router: Router, stop: oneshot::Receiver<()>) {
    let (open, mut stop) = (GracefulShutdown::new(), pin!(stop));
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    loop {
        let accept = async { (places.clone().acquire_owned().await, listener.accept().await) };
        let (place, stream, peer) = tokio::select! {
            _ = &mut stop => break,
            (place, accepted) = accept => match accepted {
                Ok((stream, peer)) => (place, stream, Peer(peer.ip())),
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            },
        };
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(STALL_TIMEOUT));
        let routes = TowerToHyperService::new(router.clone());
        let service = service_fn(move |mut request: Request<_>| {
            request.extensions_mut().insert(peer);
            routes.call(request)
        });
        let connection = open.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
        tokio::spawn(async move { drop((connection.await, place)) });
    }
    drop(listener);
    if tokio::time::timeout(GRACE, open.shutdown()).await.is_err() {
        tracing::warn!("stopping with requests unfinished");
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::Write,
        sync::{atomic::Ordering, mpsc},
    };

    use axum::{body::Body, routing::post};

    use super::*;
    use crate::{Error, http::work::Queue};

    #[test]
    fn a_client_that_disconnects_cancels_its_work() {
        let (events, seen) = mpsc::channel();
        let queue = Arc::new(Queue::new(1));
        let endless = async move |body: Body| {
            let work = move |_: &[u8], cancelled: &std::sync::atomic::AtomicBool| {
                events.send("started").unwrap();
                while !cancelled.load(Ordering::Relaxed) {
                    std::thread::sleep(Duration::from_millis(1));
                }
                events.send("cancelled").unwrap();
                Err(Error::Cancelled)
            };
            queue.run(queue.receive(body).await?, work).await
        };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (_stop, stopped) = oneshot::channel();
        runtime.spawn(serve(listener, Router::new().route("/", post(endless)), stopped));

        client.write_all(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nx").unwrap();
        let next = || seen.recv_timeout(Duration::from_secs(600));
        assert_eq!(next(), Ok("started"));
        drop(client);
        assert_eq!(next(), Ok("cancelled"));
    }
}
