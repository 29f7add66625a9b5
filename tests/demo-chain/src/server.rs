//! The HTTP server, on a thread of its own.

use std::io;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::LazyLock;
use std::thread::{self, JoinHandle};

use axum::extract::{DefaultBodyLimit, State};
use axum::routing::{get, post};
use axum::{Json, Router, body::Bytes, http::StatusCode};
use serde_json::Value;
use tokio::sync::oneshot;
use tower_http::cors::CorsLayer;

use crate::{DemoChain, rpc};

/// A transaction that fills a 2 MB block, in hex.
const MAX_REQUEST_BYTES: usize = 4 << 20;

/// Those of spends, and those of outputs.
static SAPLING_PARAMETERS: LazyLock<(Vec<u8>, Vec<u8>)> =
    LazyLock::new(wagyu_zcash_parameters::load_sapling_parameters);

/// A running JSON-RPC server. Dropping it stops it.
pub struct Server {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub(crate) fn start(chain: DemoChain, address: impl ToSocketAddrs) -> io::Result<Self> {
        let addresses: Vec<_> = address.to_socket_addrs()?.collect();
        if !addresses.iter().all(|address| address.ip().is_loopback()) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "the demo chain has no authentication, so it listens only on loopback",
            ));
        }
        let listener = TcpListener::bind(&addresses[..])?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;

        let runtime = (tokio::runtime::Builder::new_current_thread().enable_all()).build()?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let router = Router::new()
            .route("/", post(answer))
            .route("/sapling/sapling-spend.params", get(async || &SAPLING_PARAMETERS.0[..]))
            .route("/sapling/sapling-output.params", get(async || &SAPLING_PARAMETERS.1[..]))
            .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
            .layer(CorsLayer::permissive())
            .with_state(chain);
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            runtime.spawn(axum::serve(listener, router).into_future());
            // Ends when the sender is dropped. Dropping the runtime then closes every socket.
            let _ = runtime.block_on(stopped);
        });
        Ok(Self { address, running: Some((stop, thread)) })
    }

    /// Where the server listens, as `http://ADDRESS`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn answer(State(chain): State<DemoChain>, body: Bytes) -> Result<Json<Value>, StatusCode> {
    tokio::task::spawn_blocking(move || Json(rpc::answer(&chain, &body)))
        .await
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
