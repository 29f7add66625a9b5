//! Servers on loopback that stand between a wallet and a detector, or in a server's place.

use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::http::request::Parts;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

type Log<T> = Arc<Mutex<Vec<T>>>;

/// A listener, and what it has seen. It stops when it is dropped.
pub struct Mock<T> {
    pub port: u16,
    log: Log<T>,
    _runtime: Runtime,
}

impl<T: Clone + Send + 'static> Mock<T> {
    fn listen<F>(serve: impl Fn(TcpStream, Log<T>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = io::Result<()>> + Send + 'static,
    {
        let runtime = (tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all())
            .build()
            .unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (port, log) = (listener.local_addr().unwrap().port(), Log::default());
        let shared = log.clone();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                tokio::spawn(serve(stream, shared.clone()));
            }
        });
        Self { port, log, _runtime: runtime }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn seen(&self) -> Vec<T> {
        self.log.lock().unwrap().clone()
    }
}

pub fn port_of(address: &str) -> u16 {
    address.rsplit(':').next().unwrap().parse().unwrap()
}

async fn pipe(mut stream: impl AsyncRead + AsyncWrite + Unpin, port: u16) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    server.set_nodelay(true)?;
    copy_bidirectional(&mut stream, &mut server).await.map(drop)
}

/// Passes connections on to `url`, and notes the first byte of each.
pub fn relay(url: &str) -> Mock<u8> {
    let port = port_of(url);
    Mock::listen(move |stream, log| async move {
        let mut first = [0];
        stream.peek(&mut first).await?;
        log.lock().unwrap().push(first[0]);
        pipe(stream, port).await
    })
}

/// A relay whose first connection takes requests and never answers.
pub fn relay_with_a_dead_connection(url: &str) -> Mock<()> {
    let port = port_of(url);
    Mock::listen(move |mut stream, log| async move {
        log.lock().unwrap().push(());
        if log.lock().unwrap().len() == 1 {
            return tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop);
        }
        pipe(stream, port).await
    })
}

/// What a [`faulty_relay`] does to a request for its route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    None,
    /// It waits, for as long as this is the fault.
    Hold,
    LoseRequest,
    /// The server acts on it, and the connection then breaks.
    LoseReply,
}

/// A relay to `url` that notes each request for `route`, with the fault that it met.
pub fn faulty_relay(url: &str, route: &'static str) -> (Mock<Fault>, watch::Sender<Fault>) {
    let (port, (switch, fault)) = (port_of(url), watch::channel(Fault::None));
    let relay = Mock::listen(move |mut client, log| {
        let mut fault = fault.clone();
        async move {
            let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
            server.set_nodelay(true)?;
            let (mut up, mut down, mut met) = (vec![0; 1 << 16], vec![0; 1 << 16], Fault::None);
            loop {
                tokio::select! {
                    length = client.read(&mut up) => {
                        let bytes = &up[..length?];
                        if bytes.windows(route.len()).any(|part| part == route.as_bytes()) {
                            met = *fault.borrow();
                            log.lock().unwrap().push(met);
                            let _ = fault.wait_for(|&fault| fault != Fault::Hold).await;
                        }
                        if bytes.is_empty() || met == Fault::LoseRequest {
                            return Ok(());
                        }
                        server.write_all(bytes).await?;
                    }
                    length = server.read(&mut down) => {
                        let bytes = &down[..length?];
                        if bytes.is_empty() || met == Fault::LoseReply {
                            return Ok(());
                        }
                        client.write_all(bytes).await?;
                    }
                }
            }
        }
    });
    (relay, switch)
}

/// Ends TLS before `url`, and notes the protocol that each connection agrees on.
pub fn tls_relay(url: &str, identity: &rcgen::CertifiedKey<rcgen::KeyPair>) -> Mock<String> {
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let mut config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key.into())
        .unwrap();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    let (acceptor, port) = (TlsAcceptor::from(Arc::new(config)), port_of(url));
    Mock::listen(move |stream, log| {
        let handshake = acceptor.accept(stream);
        async move {
            let stream = handshake.await?;
            let protocol = stream.get_ref().1.alpn_protocol().unwrap_or(b"http/1.1");
            log.lock().unwrap().push(String::from_utf8_lossy(protocol).into());
            pipe(stream, port).await
        }
    })
}

/// An HTTP proxy that notes each `CONNECT`'s head, and takes every host for loopback.
pub fn http_proxy() -> Mock<String> {
    Mock::listen(|mut stream, log| async move {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(stream.read_u8().await?.into());
        }
        let port = port_of(head.strip_prefix("CONNECT ").unwrap().split(' ').next().unwrap());
        log.lock().unwrap().push(head);
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        pipe(stream, port).await
    })
}

/// A SOCKS5 proxy for names that notes each port, and takes every host for loopback.
pub fn socks_proxy() -> Mock<u16> {
    Mock::listen(|mut stream, log| async move {
        stream.read_exact(&mut [0; 3]).await?; // The version, and one way to authenticate.
        stream.write_all(&[5, 0]).await?;
        stream.read_exact(&mut [0; 4]).await?; // The command, and the kind of address.
        let mut name = vec![0; stream.read_u8().await?.into()];
        stream.read_exact(&mut name).await?;
        let port = stream.read_u16().await?;
        log.lock().unwrap().push(port);
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
        pipe(stream, port).await
    })
}

/// Answers HTTP/1.1 and HTTP/2 with `answer`, and notes each request's head.
pub fn server<B>(
    answer: impl Fn() -> hyper::Response<B> + Clone + Send + Sync + 'static,
) -> Mock<Parts>
where
    B: Body<Data = Bytes, Error = Infallible> + Send + 'static,
{
    Mock::listen(move |stream, log| {
        let answer = answer.clone();
        let service = service_fn(move |request: hyper::Request<Incoming>| {
            let ((head, body), response) = (request.into_parts(), answer());
            log.lock().unwrap().push(head);
            async { body.collect().await.map(|_| response) }
        });
        async move {
            let builder = auto::Builder::new(TokioExecutor::new());
            builder.serve_connection(TokioIo::new(stream), service).await.map_err(io::Error::other)
        }
    })
}

/// A server that gives every request this status and these headers, with no body.
pub fn answering(status: u16, headers: &[(&'static str, &str)]) -> Mock<Parts> {
    let mut response = hyper::Response::builder().status(status);
    for &(name, value) in headers {
        response = response.header(name, value);
    }
    let response = response.body(Full::<Bytes>::default()).unwrap();
    server(move || response.clone())
}

/// Reads the start of each request, answers with `bytes`, and closes the connection.
pub fn raw(bytes: &'static [u8]) -> Mock<()> {
    Mock::listen(move |mut stream, _| async move {
        stream.read_u8().await?;
        stream.write_all(bytes).await?;
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop)
    })
}
