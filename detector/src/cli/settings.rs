//! The settings of `serve` and `worker`. A flag overrides the environment, and that the file.

use std::{net::SocketAddr, num::NonZero, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum, builder::BoolishValueParser};
use serde::{Deserialize, Serialize};

use super::values::{Count, Days, Milliseconds, NetworkName, Within, path};
use crate::{Config, SourceConfig};

/// A scan makes three requests for each page of 1,000 blocks or 8,192 outputs.
const PUBLIC_RATE_LIMIT: u32 = 600;

#[derive(Clone, Copy, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LogFormat {
    Text,
    Json,
}

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Common {
    /// A TOML file whose keys are these flags.
    #[arg(long, env = "OMR_CONFIG", value_name = "FILE", value_parser = path())]
    #[serde(skip)]
    pub(super) config: Option<PathBuf>,
    /// How to write the log on standard error [default: text].
    #[arg(long, env = "OMR_LOG_FORMAT")]
    pub(super) log_format: Option<LogFormat>,
    /// The NATS servers that carry constant-digest jobs, with commas between them.
    #[arg(long, env = "OMR_NATS_URL", hide_env_values = true)]
    pub(super) nats_url: Option<String>,
}

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[group(skip)]
pub(super) struct Serve {
    /// main, test or regtest.
    #[arg(long, env = "OMR_NETWORK")]
    network: Option<NetworkName>,
    /// Where to keep the chain's outputs and their indexes.
    #[arg(long, env = "OMR_DATA_DIR", value_parser = path())]
    data_dir: Option<PathBuf>,
    /// A Zebra node's JSON-RPC endpoint, such as http://127.0.0.1:8232.
    #[arg(long, env = "OMR_RPC_URL", hide_env_values = true)]
    rpc_url: Option<String>,
    /// The node's cookie file, if it has cookie authentication on.
    #[arg(long, env = "OMR_RPC_COOKIE_FILE", value_parser = path())]
    rpc_cookie_file: Option<PathBuf>,
    /// A header for each call to the node, as "Name: value", such as a hosted node's API key.
    #[arg(long, env = "OMR_RPC_HEADER", hide_env_values = true)]
    rpc_header: Option<String>,
    /// Milliseconds to wait for each of the node's replies [default: 60000].
    #[arg(long, env = "OMR_RPC_TIMEOUT_MS")]
    rpc_timeout_ms: Option<Milliseconds>,
    /// Read a folder of consecutive raw blocks, in hex or binary, in place of a node.
    #[arg(long, env = "OMR_BLOCKS_DIR", value_parser = path())]
    blocks_dir: Option<PathBuf>,
    /// A file with z_gettreestate's result for the block before the folder's first.
    #[arg(long, env = "OMR_TREE_STATE", value_parser = path())]
    tree_state: Option<PathBuf>,
    /// The first block to index [default: where Ironwood starts].
    #[arg(long, env = "OMR_START_HEIGHT")]
    start_height: Option<Count>,
    /// A file with 32 secret bytes in hex, the same for all replicas [default: random].
    #[arg(long, env = "OMR_DECOY_SEED_FILE", value_parser = path())]
    decoy_seed_file: Option<PathBuf>,
    /// The address to serve HTTP and gRPC on [default: 127.0.0.1:8237].
    #[arg(long, env = "OMR_LISTEN")]
    listen: Option<SocketAddr>,
    /// Take a client's address from the end of X-Forwarded-For. Only the proxy may reach the detector.
    #[arg(long, env = "OMR_BEHIND_PROXY", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    behind_proxy: Option<bool>,
    /// Requests a minute for each client, or 0 for any [default: 600, but 0 on loopback with no proxy].
    #[arg(long, env = "OMR_RATE_LIMIT")]
    rate_limit: Option<Count>,
    /// How many requests may upload, wait or compute at once [default: 64].
    #[arg(long, env = "OMR_MAX_QUEUE")]
    max_queue: Option<Within<1, 512>>,
    /// Milliseconds between looks for new blocks [default: 1000].
    #[arg(long, env = "OMR_POLL_MS")]
    poll_ms: Option<Milliseconds>,
    /// Megabytes of the newest tables to read into the page cache after a start [default: a third of what is free].
    #[arg(long, env = "OMR_CACHE_MB")]
    cache_mb: Option<Count>,
    /// How many wallets may subscribe to the constant digest [default: 8].
    #[arg(long, env = "OMR_MAX_SUBSCRIPTIONS")]
    max_subscriptions: Option<Count>,
    /// After how many days without use a subscription is deleted [default: 90].
    #[arg(long, env = "OMR_SUBSCRIPTION_DAYS")]
    subscription_days: Option<Days>,
    /// A file of tokens, one a line, of which a subscription or a new vault needs one. Changes take effect at once.
    #[arg(long, env = "OMR_TOKENS_FILE", value_parser = path())]
    tokens_file: Option<PathBuf>,
    /// Names an hour that each client may look up in the directory, or 0 for any [default: 1024].
    #[arg(long, env = "OMR_NAMES_LIMIT")]
    names_limit: Option<Count>,
    /// How many vaults to host [default: 0, which turns them off].
    #[arg(long, env = "OMR_MAX_VAULTS")]
    max_vaults: Option<Count>,
    /// Megabytes of disk that one vault may take [default: 300].
    #[arg(long, env = "OMR_VAULT_MB")]
    vault_mb: Option<Count>,
    /// After how many days without use a vault is deleted [default: never].
    #[arg(long, env = "OMR_VAULT_DAYS")]
    vault_days: Option<Days>,
}

impl Serve {
    pub(super) fn into_config(self, common: Common) -> Result<Config> {
        let source = match (self.rpc_url, self.rpc_cookie_file, self.blocks_dir, self.tree_state) {
            (Some(url), cookie_file, None, None) => SourceConfig::Node { url, cookie_file },
            (None, None, Some(blocks), Some(tree_state)) => {
                SourceConfig::Folder { blocks, tree_state }
            }
            _ => bail!("name one source of blocks: --rpc-url, or --blocks-dir with --tree-state"),
        };
        let network = self.network.context("name the network with --network")?.0;
        let data_dir = self.data_dir.context("name the data folder with --data-dir")?;
        let defaults = Config::new(network, data_dir, source);
        let (listen, behind_proxy) =
            (self.listen.unwrap_or(defaults.listen), self.behind_proxy.unwrap_or(false));
        let is_public = behind_proxy || !listen.ip().is_loopback();
        let (rate_limit, names_limit) =
            (self.rate_limit.map(Count::get), self.names_limit.map(Count::get));
        ensure!(
            !matches!(names_limit, Some(1..64)),
            "--names-limit must be 0, or at least the largest batch of 64"
        );
        let days = |days: Days| Duration::from_secs(u64::from(days.get()) * 24 * 3600);
        let milliseconds = |ms: Milliseconds| Duration::from_millis(ms.get().into());
        let megabytes = |mb: Count| u64::from(mb.get()) * 1_000_000;
        let count = |count: Count| count.get() as usize;
        Ok(Config {
            start_height: self.start_height.map(Count::get),
            decoy_seed_file: self.decoy_seed_file,
            listen,
            behind_proxy,
            rate_limit: rate_limit
                .or(is_public.then_some(PUBLIC_RATE_LIMIT))
                .and_then(NonZero::new),
            max_queue: self.max_queue.map_or(defaults.max_queue, |queue| queue.get() as u16),
            poll_interval: self.poll_ms.map_or(defaults.poll_interval, milliseconds),
            rpc_timeout: self.rpc_timeout_ms.map_or(defaults.rpc_timeout, milliseconds),
            rpc_header: self.rpc_header,
            cache_bytes: self.cache_mb.map_or(defaults.cache_bytes, megabytes),
            max_subscriptions: self.max_subscriptions.map_or(defaults.max_subscriptions, count),
            subscription_expiry: self.subscription_days.map_or(defaults.subscription_expiry, days),
            tokens_file: self.tokens_file,
            nats_url: common.nats_url,
            names_limit: names_limit.map_or(defaults.names_limit, NonZero::new),
            max_vaults: self.max_vaults.map_or(defaults.max_vaults, count),
            vault_bytes: self.vault_mb.map_or(defaults.vault_bytes, megabytes),
            vault_expiry: self.vault_days.map(days),
            ..defaults
        })
    }
}
