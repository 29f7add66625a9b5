//! Starting and stopping a detector.

use std::{
    net::{SocketAddr, TcpListener},
    panic::{self, AssertUnwindSafe},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use tokio::sync::oneshot;

use crate::{
    Config,
    cluster::Dispatcher,
    directory::Directory,
    error::{Error, Result},
    follower, http,
    metrics::Metrics,
    migration,
    source::Source,
    store::{Lock, Manifest, Store, manifest},
    subscriptions::{Subscriptions, worker},
    sweep, text,
    usage::Usage,
};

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
            let _ = thread.join();
        }
    }
}

/// Opens the data folder, and starts to follow the chain and to serve, on threads of its own.
pub fn start(config: &Config) -> Result<Running> {
    config.require_paths()?;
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

    let mut source = config.source.open(config.rpc_timeout)?;
    let node = config.source.node(config.rpc_timeout)?;
    let (store, metrics) = (Arc::new(open_store(config, &mut *source)?), Arc::new(Metrics::new()));
    let subscriptions = Arc::new(Subscriptions::open(config, store.clone(), metrics.clone())?);
    let directory = Directory::open(&config.data_dir, config.network);
    let dispatcher = config.nats_url.as_ref().map(|url| Dispatcher::open(url, &config.data_dir));
    let dispatcher = dispatcher.transpose()?;
    // A pool of its own, so that a request never queues behind a minute of phase 1.
    let pool = rayon::ThreadPoolBuilder::new()
        .build()
        .map_err(|cause| Error::Config(format!("cannot start threads: {cause}")))?;

    let ((stop_following, following), (stop_serving, serving)) =
        (mpsc::channel(), oneshot::channel());
    let ((stop_working, working), (orders, ordered)) = (mpsc::channel(), mpsc::channel());
    let usage = Arc::new(Usage::default());
    let router = {
        let _context = runtime.enter();
        http::router(
            config,
            store.clone(),
            subscriptions.clone(),
            (orders, usage.clone()),
            metrics.clone(),
            directory,
            node,
        )
    };
    let (watched, poll) = (metrics.clone(), config.poll_interval);
    let threads = vec![
        spawn(&watched, move || match dispatcher {
            Some(dispatcher) => dispatcher.run(&subscriptions, poll, &working),
            None => worker::work(&subscriptions, &pool, poll, working),
        }),
        spawn(&watched, move || follower::follow(&store, &mut *source, &metrics, poll, &following)),
        spawn(&watched, move || runtime.block_on(http::serve(listener, router, serving))),
        spawn(&watched, move || sweep::run(&ordered, &usage)),
    ];
    Ok(Running { address, stop: Some(([stop_following, stop_working], stop_serving)), threads })
}

/// Starts a thread whose panic shows in the detector's health.
fn spawn(metrics: &Metrics, work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    let panics = metrics.panics.clone();
    thread::spawn(move || {
        if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
            panics.inc();
        }
    })
}

fn open_store(config: &Config, source: &mut dyn Source) -> Result<Store> {
    let (folder, network) = (&config.data_dir, config.network);
    match source.check_network(network) {
        // The follower checks again.
        Err(error @ Error::Source(_)) if manifest::is_in(folder) => {
            tracing::warn!(%error, "starting without the node");
        }
        checked => checked?,
    }
    let decoy_seed = config.decoy_seed_file.as_deref().map(text::read_seed).transpose()?;
    let decoy_seed = decoy_seed.as_deref();
    let lock = Lock::take(folder)?;
    if let Some(old) = migration::read_manifest(folder, network)? {
        old.require_settings(config.start_height, decoy_seed)?;
        migration::migrate(config, &old, source)?;
    }
    let manifest = match <Manifest>::read(folder, network)? {
        Some(manifest) => manifest,
        None => {
            Store::require_none_in(folder)?;
            let base = source.base(network, config.start_height)?;
            Manifest::create(folder, network, base, decoy_seed)?
        }
    };
    manifest.require_settings(config.start_height, decoy_seed)?;
    Store::open(folder, lock, network, &manifest, config.cache_bytes)
}
