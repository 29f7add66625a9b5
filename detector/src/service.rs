//! Starting and stopping a detector.

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
};

use tokio::sync::watch;
use zeroize::Zeroizing;

#[cfg(feature = "cluster")]
use crate::cluster::Dispatcher;
use crate::{
    Config,
    error::{Error, Result},
    follower,
    http::{
        self,
        waiting::{self, Wait},
    },
    metrics::Metrics,
    migration,
    source::{self, Node, Source},
    store::{Lock, Manifest, Store, manifest},
    subscriptions::{Subscriptions, worker},
    sweep, text,
    threads::Threads,
    tokens::Tokens,
    usage::Usage,
};

/// A detector at work. Dropping it stops it gracefully.
pub struct Running {
    address: SocketAddr,
    /// Of a detector that had to wait for its node.
    wait: Option<watch::Receiver<Wait>>,
    _threads: Threads,
}

impl Running {
    /// The base URL for wallets.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Ends if the detector fails to start after it has waited for its node.
    pub(crate) fn failure(&self) -> impl Future<Output = ()> + use<> {
        let wait = self.wait.clone();
        async {
            if let Some(mut wait) = wait
                && wait.wait_for(|wait| matches!(wait, Wait::Failed)).await.is_ok()
            {
                return;
            }
            std::future::pending().await
        }
    }
}

/// Opens the data folder, and starts to follow the chain and to serve, on threads of its own.
///
/// A new data folder needs the node's state at the start height. If the node is not up yet, or is below
/// that height, this returns a detector that waits for it: until then `/readyz` and every route for wallets
/// give 503.
pub fn start(config: &Config) -> Result<Running> {
    config.require_paths()?;
    config.require_features()?;
    let listener = TcpListener::bind(config.listen).map_err(cannot_listen(config))?;
    let address = listener.local_addr().map_err(cannot_listen(config))?;
    listener.set_nonblocking(true).map_err(cannot_listen(config))?;

    let (mut source, node) = source::open(config)?;
    let (folder, is_new) = (&config.data_dir, !manifest::is_in(&config.data_dir));
    let met = match source.check_network(config.network) {
        // The follower checks again.
        Err(error @ (Error::Source(_) | Error::NodeNotReady(_))) if !is_new => {
            tracing::warn!(%error, "starting without the node");
            Ok(())
        }
        met @ (Ok(()) | Err(Error::NodeNotReady(_))) => met,
        Err(error) => return Err(error),
    };
    // All that can be checked without the node is, so that no mistake shows only after a wait.
    let decoy_seed = config.decoy_seed_file.as_deref().map(text::read_seed).transpose()?;
    let lock = Lock::take(folder)?;
    if is_new {
        Store::require_none_in(folder)?;
    }
    Tokens::read(config.tokens_file.as_deref())?;
    #[cfg(feature = "cluster")]
    let dispatcher = config.nats_url.as_ref().map(|url| Dispatcher::open(url, folder));
    let mut parts = Parts {
        config: config.clone(),
        listener,
        source,
        node,
        decoy_seed,
        lock,
        #[cfg(feature = "cluster")]
        dispatcher: dispatcher.transpose()?,
        metrics: Arc::new(Metrics::new()),
    };
    let (threads, wait) = match met.and_then(|()| parts.manifest()) {
        Err(Error::NodeNotReady(cause)) => {
            parts.run_later(cause).map(|(threads, wait)| (threads, Some(wait)))?
        }
        manifest => (parts.run(&manifest?, || ())?, None),
    };
    Ok(Running { address, wait, _threads: threads })
}

fn cannot_listen(config: &Config) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Config(format!("cannot listen on {}: {cause}", config.listen))
}

/// What a detector has before it has a store.
struct Parts {
    config: Config,
    listener: TcpListener,
    source: Box<dyn Source>,
    node: Option<Node>,
    decoy_seed: Option<Zeroizing<[u8; 32]>>,
    lock: Lock,
    #[cfg(feature = "cluster")]
    dispatcher: Option<Dispatcher>,
    metrics: Arc<Metrics>,
}

impl Parts {
    /// Reads the data folder's manifest, after migrating or creating it if need be.
    fn manifest(&mut self) -> Result<Manifest> {
        let (config, decoy_seed) = (&self.config, self.decoy_seed.as_deref());
        let (folder, network) = (&config.data_dir, config.network);
        if let Some(old) = migration::read_manifest(folder, network)? {
            old.require_settings(config.start_height, decoy_seed)?;
            migration::migrate(config, &old, &mut *self.source)?;
        }
        let manifest = match <Manifest>::read(folder, network)? {
            Some(manifest) => manifest,
            None => {
                let base = self.source.base(network, config.start_height)?;
                Manifest::create(folder, network, base, decoy_seed)?
            }
        };
        manifest.require_settings(config.start_height, decoy_seed)?;
        Ok(manifest)
    }

    /// Opens the store, and starts all threads. `on_ready` is called just before the routes are served.
    fn run(self, manifest: &Manifest, on_ready: impl FnOnce()) -> Result<Threads> {
        let Self { config, listener, mut source, node, lock, metrics, .. } = self;
        let (folder, network, poll) = (&config.data_dir, config.network, config.poll_interval);
        let store = Arc::new(Store::open(folder, lock, network, manifest, config.cache_bytes)?);
        let subscriptions = Arc::new(Subscriptions::open(&config, store.clone(), metrics.clone())?);
        // A pool of its own, so that a request never queues behind a minute of phase 1.
        let pool = rayon::ThreadPoolBuilder::new()
            .build()
            .map_err(|cause| Error::Config(format!("cannot start threads: {cause}")))?;

        let ((orders, ordered), usage) = (mpsc::channel(), Arc::new(Usage::default()));
        let mut threads = Threads::new(&metrics);
        let router = || {
            let (store, subscriptions, node) = (store.clone(), subscriptions.clone(), node.clone());
            let router = http::router(
                &config,
                store,
                subscriptions,
                orders,
                usage.clone(),
                metrics.clone(),
                node,
            );
            on_ready();
            router
        };
        threads.serve(listener, router).map_err(cannot_listen(&config))?;
        threads.spawn_stoppable(move |stop| {
            #[cfg(feature = "cluster")]
            if let Some(dispatcher) = self.dispatcher {
                return dispatcher.run(&subscriptions, poll, &stop);
            }
            worker::work(&subscriptions, &pool, poll, stop);
        });
        threads.spawn_stoppable(move |stop| {
            follower::follow(&store, &mut *source, node, &metrics, poll, &stop);
        });
        // It ends with the routes, which hold its sender.
        threads.spawn(move || sweep::run(&ordered, &usage));
        Ok(threads)
    }

    /// Serves the routes of a detector that waits, and runs once the node can give the first state.
    fn run_later(mut self, cause: String) -> Result<(Threads, watch::Receiver<Wait>)> {
        tracing::warn!(%cause, "waiting for the node");
        let (wait, shown) = watch::channel(Wait::For(cause));
        let mut interim = Threads::new(&self.metrics);
        let router = || waiting::router(self.metrics.clone(), shown.clone());
        (self.listener.try_clone().and_then(|listener| interim.serve(listener, router)))
            .map_err(cannot_listen(&self.config))?;

        let mut threads = Threads::new(&self.metrics);
        threads.spawn_stoppable(move |stop| {
            let Some(manifest) = self.wait_for_manifest(&wait, &stop) else { return };
            let running = self.run(&manifest, || interim.tell_to_stop());
            if let Err(error) = &running {
                tracing::error!(%error, "cannot start");
                wait.send_replace(Wait::Failed);
            }
            let _ = stop.recv();
        });
        Ok((threads, shown))
    }

    /// Tries until it has the manifest, or the sender of `stop` is dropped. As in following the chain, no
    /// failure is final: the node that comes up next may be the right one.
    fn wait_for_manifest(
        &mut self,
        wait: &watch::Sender<Wait>,
        stop: &Receiver<()>,
    ) -> Option<Manifest> {
        let poll = self.config.poll_interval;
        let mut pause = poll;
        while stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let met = self.source.check_network(self.config.network);
            let cause = match met.and_then(|()| self.manifest()) {
                Ok(manifest) => return Some(manifest),
                Err(Error::NodeNotReady(cause)) => {
                    tracing::warn!(%cause, "waiting for the node");
                    cause
                }
                // It can name the operator's files, and so is only for the log.
                Err(error) => {
                    tracing::error!(%error, "cannot start; will try again");
                    "the log has the cause".into()
                }
            };
            wait.send_replace(Wait::For(cause));
            pause = follower::backoff(pause, poll);
        }
        None
    }
}
