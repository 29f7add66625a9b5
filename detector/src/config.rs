use std::{net::SocketAddr, num::NonZero, path::PathBuf, time::Duration};

use zcash_omr::Network;

use crate::{Error, SourceConfig, memory};

/// A detector's settings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// The network that the source and the data folder must be on.
    pub network: Network,
    /// Where the chain's outputs and their indexes are kept.
    pub data_dir: PathBuf,
    /// Where blocks come from.
    pub source: SourceConfig,
    /// The first block of a new data folder. With a node, the default is where Ironwood starts.
    pub start_height: Option<u32>,
    /// A file with the wildcard screen's secret seed, 32 bytes in hex. Replicas need the same one. By
    /// default a new data folder draws its own.
    pub decoy_seed_file: Option<PathBuf>,
    /// Where to serve HTTP and gRPC. The default is `127.0.0.1:8237`.
    pub listen: SocketAddr,
    /// Whether a client's address is the last one in `X-Forwarded-For`.
    pub behind_proxy: bool,
    /// The requests that one client may make in a minute. By default there is no limit.
    pub rate_limit: Option<NonZero<u32>>,
    /// How many requests may upload, wait or compute at once. The default is 64.
    pub max_queue: u16,
    /// How often to ask the source for new blocks. The default is each second.
    pub poll_interval: Duration,
    /// How long to wait for each of a node's replies. The default is a minute.
    pub rpc_timeout: Duration,
    /// A header for each call to the node, as `Name: value`, such as a hosted node's API key.
    pub rpc_header: Option<String>,
    /// How much of the newest tables to read into the page cache after a start. The default is a third of what is free.
    pub cache_bytes: u64,
    /// How many wallets may subscribe to the constant digest. The default is 8.
    pub max_subscriptions: usize,
    /// After how long without use a subscription is deleted. The default is 90 days.
    pub subscription_expiry: Duration,
    /// A file of tokens, one a line, of which a subscription or a new vault needs one. By default neither does.
    pub tokens_file: Option<PathBuf>,
    /// The NATS servers through which workers get the constant digest's jobs, with commas between
    /// them. By default the jobs run in this process.
    pub nats_url: Option<String>,
    /// The names that one client may look up in the directory in an hour. The default is 1,024.
    pub names_limit: Option<NonZero<u32>>,
    /// How many vaults to host. The default is none.
    pub max_vaults: usize,
    /// The disk that one vault may take. The default is 300 MB, which fits the wallets' default.
    pub vault_bytes: u64,
    /// After how long without use a vault is deleted. By default none is.
    pub vault_expiry: Option<Duration>,
}

impl Config {
    /// The defaults.
    pub fn new(network: Network, data_dir: PathBuf, source: SourceConfig) -> Self {
        Self {
            network,
            data_dir,
            source,
            start_height: None,
            decoy_seed_file: None,
            listen: SocketAddr::from(([127, 0, 0, 1], 8237)),
            behind_proxy: false,
            rate_limit: None,
            max_queue: 64,
            poll_interval: Duration::from_secs(1),
            rpc_timeout: Duration::from_secs(60),
            rpc_header: None,
            cache_bytes: memory::available() / 3,
            max_subscriptions: 8,
            subscription_expiry: Duration::from_secs(90 * 24 * 3600),
            tokens_file: None,
            nats_url: None,
            names_limit: NonZero::new(1024),
            max_vaults: 0,
            vault_bytes: 300_000_000,
            vault_expiry: None,
        }
    }

    /// Fails on a setting that this build cannot honour.
    pub(crate) fn require_features(&self) -> Result<(), Error> {
        let (setting, feature) = if self.nats_url.is_some() && !cfg!(feature = "cluster") {
            ("nats-url", "cluster")
        } else if self.max_vaults > 0 && !cfg!(feature = "vault") {
            ("max-vaults", "vault")
        } else {
            return Ok(());
        };
        Err(Error::Config(format!("{setting} needs a build with the cargo feature `{feature}`")))
    }

    /// Fails on an empty path, which would stand for the current folder.
    pub(crate) fn require_paths(&self) -> Result<(), Error> {
        let mut paths = vec![
            ("data_dir", Some(&self.data_dir)),
            ("decoy_seed_file", self.decoy_seed_file.as_ref()),
            ("tokens_file", self.tokens_file.as_ref()),
        ];
        match &self.source {
            SourceConfig::Node { cookie_file, .. } => {
                paths.push(("cookie_file", cookie_file.as_ref()));
            }
            SourceConfig::Folder { blocks, tree_state } => {
                paths.extend([("blocks", Some(blocks)), ("tree_state", Some(tree_state))]);
            }
        }
        match paths.iter().find(|(_, path)| path.is_some_and(|path| path.as_os_str().is_empty())) {
            Some((name, _)) => Err(Error::Config(format!("{name}: the path is empty"))),
            None => Ok(()),
        }
    }
}
