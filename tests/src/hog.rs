//! A client that takes all that it can of a detector on loopback.
//!
//! It calls from 127.0.0.2, which Linux has by default. On macOS, add it with `ifconfig lo0 alias 127.0.0.2`.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use socket2::{Domain, Socket, Type};
use zcash_omr::Wallet;
use zcash_omr_protocol::{
    PAGE_OUTPUTS,
    lightwalletd::{BlockId, BlockRange, GET_BLOCK_RANGE, grpc},
    routes::{self, Outputs},
};

use crate::{Client, account, oblivious, route};

/// A way to crowd others out.
pub struct Abuse {
    /// What the hog has.
    pub name: &'static str,
    connections: usize,
    /// What it sends on each.
    bytes: Vec<u8>,
    habit: Habit,
}

#[derive(Clone, Copy)]
enum Habit {
    /// It does nothing more.
    Stall,
    /// It waits for each answer to start, and reads none of it.
    Ignore,
    /// It reads each answer, and asks again.
    Repeat,
}

fn request(path: &str, length: usize, body: &[u8]) -> Vec<u8> {
    let method = if length == 0 { "GET" } else { "POST" };
    let headers = format!("Host: a\r\nConnection: close\r\nContent-Length: {length}");
    [format!("{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes(), body].concat()
}

/// The path of the largest download: a whole page of details.
pub fn page_of_details(detector: &Client) -> String {
    Outputs::new(0..PAGE_OUTPUTS, &detector.status().tip().unwrap()).path(routes::DETAILS)
}

impl Abuse {
    /// Every kind, for a detector whose chain has at least a page of outputs.
    pub fn all(detector: &Client) -> Vec<Self> {
        let details = request(&page_of_details(detector), 0, &[]);
        let block = |height: u32| Some(BlockId { height: height.into(), hash: Vec::new() });
        let range = BlockRange { start: block(1), end: block(detector.status().tip_height) };
        let range = grpc::frame(&range);
        let blocks = request(GET_BLOCK_RANGE, range.len(), &range);
        let upload = request(routes::DIGEST, 1 << 20, b"x");
        let new = |name, connections, bytes, habit| Self { name, connections, bytes, habit };
        vec![
            new("64 stalled uploads", 64, upload, Habit::Stall),
            new("32 unread pages of details", 32, details.clone(), Habit::Ignore),
            new("200 unread ranges of blocks", 200, blocks, Habit::Ignore),
            new("900 silent connections", 900, Vec::new(), Habit::Stall),
            new("16 fetches at batch=1024", 16, largest_fetch(detector), Habit::Repeat),
            new("16 downloads of details", 16, details, Habit::Repeat),
        ]
    }
}

fn largest_fetch(detector: &Client) -> Vec<u8> {
    let (mut wallet, mut options) = (Wallet::new(account(1), 1), oblivious());
    options.batch = 1024;
    wallet.start_sync(options, &mut rand::rng()).unwrap();
    loop {
        let next = wallet.request().expect("a preview has a fetch");
        if route(&next.path) == "fetch" {
            return request(&next.path, next.body.len(), &next.body);
        }
        let (status, body) = detector.answer(next);
        wallet.respond(status, &body).unwrap();
    }
}

fn send(detector: SocketAddr, bytes: &[u8]) -> TcpStream {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 2], 0)).into()).expect("loopback has 127.0.0.2");
    socket.connect(&detector.into()).unwrap();
    let mut stream = TcpStream::from(socket);
    // The detector may have closed it.
    let _ = stream.write_all(bytes);
    stream
}

/// It lets go when it is dropped.
pub struct Hog {
    _streams: Vec<TcpStream>,
    stop: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Hog {
    /// Returns once it has made all of its connections.
    pub fn start(detector: &Client, abuse: &Abuse) -> Self {
        let address: SocketAddr = detector.0["http://".len()..].parse().unwrap();
        let (stop, mut streams, mut threads) = (Arc::<AtomicBool>::default(), vec![], vec![]);
        for _ in 0..abuse.connections {
            let mut stream = send(address, &abuse.bytes);
            match abuse.habit {
                Habit::Stall => streams.push(stream),
                Habit::Ignore => {
                    let _ = stream.peek(&mut [0]);
                    streams.push(stream);
                }
                Habit::Repeat => {
                    let (stop, bytes) = (stop.clone(), abuse.bytes.clone());
                    threads.push(thread::spawn(move || {
                        while read_answer(&mut stream, &stop) {
                            thread::sleep(Duration::from_millis(200));
                            stream = send(address, &bytes);
                        }
                    }));
                }
            }
        }
        Self { _streams: streams, stop, threads }
    }
}

/// Reads to the end, and tells whether to go on.
fn read_answer(stream: &mut TcpStream, stop: &AtomicBool) -> bool {
    stream.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    let mut buffer = vec![0; 1 << 16];
    while !stop.load(Ordering::Relaxed) {
        match stream.read(&mut buffer) {
            Ok(1..) => {}
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {}
            Ok(0) | Err(_) => return true,
        }
    }
    false
}

impl Drop for Hog {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
