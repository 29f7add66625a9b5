use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    sync::{atomic::Ordering, mpsc},
};

use axum::{
    body::{Body, Bytes},
    routing::{get, post},
};
use tokio::runtime::Runtime;

use super::*;
use crate::{
    Error,
    http::{caller::Caller, work::Queue},
};

#[test]
fn a_client_that_disconnects_cancels_its_work() {
    let (events, seen) = mpsc::channel();
    let queue = Arc::new(Queue::new(1, &Arc::default()));
    let endless = async move |mut request: Request<Body>| {
        let caller = Caller::new(&request, false);
        request.extensions_mut().insert(caller);
        let work = move |_: &[u8], cancelled: &std::sync::atomic::AtomicBool| {
            events.send("started").unwrap();
            while !cancelled.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(1));
            }
            events.send("cancelled").unwrap();
            Err(Error::Cancelled)
        };
        queue.run(queue.receive(request).await?, work).await
    };
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (_stop, stopped) = oneshot::channel();
    runtime.spawn(serve(listener, Router::new().route("/", post(endless)), stopped));

    client.write_all(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nx").unwrap();
    let next = || seen.recv_timeout(Duration::from_secs(600));
    assert_eq!(next(), Ok("started"));
    drop(client);
    assert_eq!(next(), Ok("cancelled"));
}

const SHORT: Patience =
    Patience { idle: Duration::from_millis(300), lag: Duration::from_millis(300) };
const CONNECTIONS: usize = 4;
const NEVER: Duration = Duration::from_secs(3600);
/// HTTP/2's preface, and settings that give each stream a window of 0.
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\x06\x04\0\0\0\0\0\0\x04\0\0\0\0";
/// `GET /` on stream 1.
const GET: &[u8] = b"\0\0\x06\x01\x05\0\0\0\x01\x82\x86\x84\x01\x01a";
const PING: &[u8] = b"\0\0\x08\x06\0\0\0\0\0pingping";

/// Tells when the response that holds it is dropped.
struct Held {
    bytes: Vec<u8>,
    _dropped: mpsc::Sender<()>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A server, and a client that has sent it something.
struct Scene {
    client: TcpStream,
    _stop: oneshot::Sender<()>,
    _runtime: Runtime,
}

impl Scene {
    fn new(patience: Patience, router: Router, sent: &[u8]) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (stop, stopped) = oneshot::channel();
        client.set_read_timeout(Some(Duration::from_secs(600))).unwrap();
        client.write_all(sent).unwrap();
        runtime.spawn(serve_with(patience, CONNECTIONS, listener, router, stopped));
        Self { client, _stop: stop, _runtime: runtime }
    }

    /// All that the server sends until it closes the connection.
    fn rest(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        if let Err(error) = self.client.read_to_end(&mut bytes) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset);
        }
        bytes
    }
}

#[test]
fn a_connection_that_asks_for_nothing_is_closed() {
    for sent in [&b""[..], b"PRI * HT", b"GET / HTTP/1.1\r\nHost", PREFACE] {
        Scene::new(SHORT, Router::new(), sent).rest();
    }

    let mut scene = Scene::new(SHORT, Router::new(), PREFACE);
    let mut pinging = scene.client.try_clone().unwrap();
    let pings = std::thread::spawn(move || {
        while pinging.write_all(PING).is_ok() {
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    scene.rest();
    pings.join().unwrap();
}

#[test]
fn an_answer_that_is_not_read_is_given_up_in_either_version() {
    for sent in [b"GET / HTTP/1.1\r\nHost: a\r\n\r\n".to_vec(), [PREFACE, GET].concat()] {
        let (asked, was_asked) = mpsc::channel();
        let large = async move || {
            let (_dropped, dropped) = mpsc::channel();
            asked.send(dropped).unwrap();
            Bytes::from_owner(Held { bytes: vec![0; 64 << 20], _dropped })
        };
        let router = Router::new().route("/", get(large));
        let mut scene = Scene::new(Patience { idle: NEVER, ..SHORT }, router, &sent);
        let dropped = was_asked.recv_timeout(Duration::from_secs(600)).unwrap();
        let outcome = dropped.recv_timeout(Duration::from_secs(600));
        assert_eq!(outcome, Err(mpsc::RecvTimeoutError::Disconnected));
        assert!(scene.rest().len() < 64 << 20);
    }
}

#[test]
fn a_slow_answer_is_waited_for() {
    let patience = Patience { idle: Duration::from_secs(2), lag: Duration::from_secs(2) };
    let slow = async move || {
        tokio::time::sleep(patience.idle + patience.lag).await;
        "at last"
    };
    let sent = b"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";
    let mut scene = Scene::new(patience, Router::new().route("/", get(slow)), sent);
    assert!(scene.rest().ends_with(b"\r\n\r\nat last"));
}

#[test]
fn a_transfer_that_only_trickles_is_dismissed() {
    let reading = async |mut request: Request<Body>| {
        let caller = Caller::new(&request, false);
        request.extensions_mut().insert(caller.clone());
        tokio::select! {
            _ = crate::http::upload::read(request, 1 << 20) => "read",
            _ = caller.watch.dismissed() => "dismissed",
        }
    };
    let sent = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n\r\n";
    let patience = Patience { idle: NEVER, lag: Duration::from_secs(2) };
    let mut scene = Scene::new(patience, Router::new().route("/", post(reading)), sent);
    let mut trickling = scene.client.try_clone().unwrap();
    std::thread::spawn(move || {
        while trickling.write_all(b"x").is_ok() {
            std::thread::sleep(Duration::from_millis(100));
        }
    });
    assert!(scene.rest().ends_with(b"dismissed"));
}

#[test]
fn silent_connections_make_way_for_one_that_asks() {
    let router = Router::new().route("/", get(async || "here"));
    let mut oldest = Scene::new(Patience { idle: NEVER, lag: NEVER }, router, b"");
    let connect = || TcpStream::connect(oldest.client.peer_addr().unwrap()).unwrap();
    let _silent: Vec<_> = (0..10 * CONNECTIONS).map(|_| connect()).collect();
    let (mut asking, mut answer) = (connect(), String::new());
    asking.write_all(b"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n").unwrap();
    asking.read_to_string(&mut answer).unwrap();
    assert!(answer.ends_with("here"));
    assert_eq!(oldest.rest(), b"");
}
