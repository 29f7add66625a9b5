//! A TCP relay in front of a server. It sees what the network would: bytes, and when requests start.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

const HTTP2_PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const FRAME_HEADER_BYTES: usize = 9;
const HEADERS_FRAME: u8 = 1;

/// What has passed.
#[derive(Default)]
pub struct Log {
    /// Both ways, with HTTP's own.
    pub bytes: usize,
    /// The start of each request.
    pub requests: Vec<Request>,
}

pub struct Request {
    pub time: Instant,
    /// Its path without the query, or `gRPC`, whose paths are compressed.
    pub route: String,
}

/// Relays a new loopback port to `server` for as long as the process lives, and returns its URL.
pub fn start(server: SocketAddr, log: Arc<Mutex<Log>>) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for client in listener.incoming() {
            connect(client?, TcpStream::connect(server)?, &log)?;
        }
        io::Result::Ok(())
    });
    Ok(url)
}

fn connect(client: TcpStream, server: TcpStream, log: &Arc<Mutex<Log>>) -> io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (from_client, to_server) = (client.try_clone()?, server.try_clone()?);
    let (up, down, mut finder) = (log.clone(), log.clone(), RequestFinder::default());
    thread::spawn(move || {
        copy(from_client, to_server, |bytes| {
            let (time, mut log) = (Instant::now(), up.lock().unwrap());
            log.bytes += bytes.len();
            log.requests
                .extend(finder.read(bytes).into_iter().map(|route| Request { time, route }));
        });
    });
    thread::spawn(move || copy(server, client, |bytes| down.lock().unwrap().bytes += bytes.len()));
    Ok(())
}

fn copy(mut from: TcpStream, mut to: TcpStream, mut observe: impl FnMut(&[u8])) {
    let mut buffer = vec![0; 1 << 18];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        observe(&buffer[..length]);
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}

/// Finds the requests in what a client sends on one connection.
#[derive(Default)]
struct RequestFinder {
    /// On HTTP/2, the start of a frame that is not whole yet.
    frames: Option<Vec<u8>>,
}

impl RequestFinder {
    fn read(&mut self, mut bytes: &[u8]) -> Vec<String> {
        if let Some(rest) = bytes.strip_prefix(HTTP2_PREFACE) {
            (self.frames, bytes) = (Some(Vec::new()), rest);
        }
        let Some(frames) = &mut self.frames else {
            // An HTTP/1.1 client waits for each response, so a request starts a read.
            let target = bytes.strip_prefix(b"GET /").or(bytes.strip_prefix(b"POST /"));
            let path = target.and_then(|target| target.split(|byte| b" ?".contains(byte)).next());
            return Vec::from_iter(path.map(|path| format!("/{}", String::from_utf8_lossy(path))));
        };
        frames.extend(bytes);
        let mut routes = Vec::new();
        while let Some(&[high, middle, low, kind]) = frames.first_chunk() {
            let end = FRAME_HEADER_BYTES + u32::from_be_bytes([0, high, middle, low]) as usize;
            if frames.len() < end {
                break;
            }
            if kind == HEADERS_FRAME {
                routes.push("gRPC".into());
            }
            frames.drain(..end);
        }
        routes
    }
}
