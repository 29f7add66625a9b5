//! Starting and stopping a detector.

use std::{
    net::{SocketAddr, TcpListener},
    path::PathBuf,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

use tokio::sync::oneshot;
use zcash_omr::Network;

use crate::{
    SourceConfig,
    error::{Error, Result},
    follower, http, memory,
    store::Store,
    subscriptions::{Subscriptions, worker},
};

/// How long requests under way get to finish when the detector stops.
const GRACE: Duration = Duration::from_secs(10);

/// A detector's settings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// The network that the source and the data folder must be on.
    pub network: Network,
    /// Where rows, records and indexes are kept.
    pub data_dir: PathBuf,
    /// Where blocks come from.
    pub source: SourceConfig,
    /// The first block of a new data folder. With a node, the default is where Ironwood starts.
    pub start_height: Option<u32>,
    /// Where to serve HTTP. The default is `127.0.0.1:8237`.
    pub listen: SocketAddr,
    /// How often to ask the source for new blocks. The default is each second.
    pub poll_interval: Duration,
    /// How much of the newest index to keep in memory. The default is a third of what is free.
    pub cache_bytes: u64,
    /// How many wallets may subscribe to the constant digest. The default is 8.
    pub max_subscriptions: usize,
}

impl Config {
    /// The defaults.
    pub fn new(network: Network, data_dir: PathBuf, source: SourceConfig) -> Self {
        let listen = SocketAddr::from(([127, 0, 0, 1], 8237));
        Self {
            network,
            data_dir,
            source,
            start_height: None,
            listen,
            poll_interval: Duration::from_secs(1),
            cache_bytes: memory::available() / 3,
            max_subscriptions: 8,
        }
    }
}

/// A detector at work. Dropping it stops it gracefully.
pub struct Running {
    address: SocketAddr,
    stop: Option<([mpsc::Sender<()>; 2], oneshot::Sender<()>)>,
    threads: Vec<JoinHandle<()>>,
}

impl Running {
    /// The base URL for wallets.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop = None;
        for thread in self.threads.drain(..) {
            // A panic has been printed already.
            let _ = thread.join();
        }
    }
}

/// Opens the data folder, and starts to follow the chain and to serve, on threads of its own.
pub fn start(config: &Config) -> Result<Running> {
    let cannot_listen =
        |cause| Error::Config(format!("cannot listen on {}: {cause}", config.listen));
    let listener = TcpListener::bind(config.listen).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    listener.set_nonblocking(true).map_err(cannot_listen)?;
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(cannot_listen)?;
    let listener = {
        let _context = runtime.enter();
        tokio::net::TcpListener::from_std(listener).map_err(cannot_listen)?
    };

    let mut source = config.source.open()?;
    source.check_network(config.network)?;
    let store =
        Arc::new(Store::open(&config.data_dir, config.network, config.cache_bytes, || {
            source.base(config.network, config.start_height)
        })?);
    if config.start_height.is_some_and(|start| start.max(1) != store.start_height()) {
        let start = store.start_height();
        return Err(Error::Config(format!(
            "the data folder starts at height {start}: use a new one for another start height"
        )));
    }

    let ((stop_following, following), (stop_serving, serving)) =
        (mpsc::channel(), oneshot::channel());
    let (stop_working, working) = mpsc::channel();
    let subscriptions =
        Arc::new(Subscriptions::open(&config.data_dir, config.max_subscriptions, store.clone())?);
    // A pool of its own, so that a request never queues behind a minute of phase 1.
    let pool = rayon::ThreadPoolBuilder::new()
        .build()
        .map_err(|cause| Error::Config(format!("cannot start threads: {cause}")))?;
    let (router, poll) = (http::router(store.clone(), subscriptions.clone()), config.poll_interval);
    let threads = vec![
        thread::spawn(move || worker::work(&subscriptions, &pool, poll, working)),
        thread::spawn(move || follower::follow(&store, &mut *source, poll, &following)),
        thread::spawn(move || runtime.block_on(serve(listener, router, serving))),
    ];
    Ok(Running { address, stop: Some(([stop_following, stop_working], stop_serving)), threads })
}

async fn serve(
    listener: tokio::net::TcpListener,
    router: axum::Router,
    stop: oneshot::Receiver<()>,
) {
    let (drain, draining) = oneshot::channel::<()>();
    let server =
        axum::serve(listener, router).with_graceful_shutdown(async { drop(draining.await) });
    let server = tokio::spawn(server.into_future());
    // Both channels signal by being dropped.
    let _ = stop.await;
    drop(drain);
    if tokio::time::timeout(GRACE, server).await.is_err() {
        tracing::warn!("stopping with requests unfinished");
    }
}
